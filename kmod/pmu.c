// SPDX-License-Identifier: GPL-2.0
/*
 * Core cycles and retired instructions, from two pinned perf counters on each CPU.
 *
 * They exist only while some watch wants them. The hooks read them at both ends
 * of a slice, so a thread needs no event of its own and the counts follow spans.
 *
 * A CPU's events are made and released by its own hotplug thread, and read only
 * on that CPU with interrupts off. So no reader can be between the two.
 */
#include <linux/cpu.h>
#include <linux/perf_event.h>

#include "pmu.h"

struct counters {
	struct perf_event *events[NR_PMU_COUNTERS];
	enum mutastat_pmu state;
};

static DEFINE_PER_CPU(struct counters, counters);

static DEFINE_MUTEX(pmu_mutex);
static unsigned int pmu_users;
static enum cpuhp_state hotplug_state;

/* This CPU's counts, or false if it has none. perf_event_read_local() is not exported. */
bool mutastat_pmu_read(struct mutastat_counts *counts)
{
	int i;

	lockdep_assert_irqs_disabled();
	for (i = 0; i < NR_PMU_COUNTERS; i++) {
		struct perf_event *event = __this_cpu_read(counters.events[i]);

		if (!event || event->oncpu != smp_processor_id())
			return false;
		event->pmu->read(event);
		counts->of[i] = local64_read(&event->count);
	}
	return true;
}

static enum mutastat_pmu open_counter(unsigned int cpu, int which)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = which == PMU_CYCLES ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = 1,
	};
	struct perf_event *event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);

	if (IS_ERR(event))
		return PTR_ERR(event) == -EBUSY || PTR_ERR(event) == -ENOMEM ? MUTASTAT_PMU_BUSY :
									       MUTASTAT_PMU_ABSENT;
	WRITE_ONCE(per_cpu(counters.events[which], cpu), event);
	return event->state == PERF_EVENT_STATE_ACTIVE ? MUTASTAT_PMU_COUNTING : MUTASTAT_PMU_BUSY;
}

/* Never fails, which would keep the CPU offline. A watch notices at its first slice there. */
static int open_counters(unsigned int cpu)
{
	enum mutastat_pmu state = MUTASTAT_PMU_COUNTING;
	int i;

	for (i = 0; i < NR_PMU_COUNTERS && state == MUTASTAT_PMU_COUNTING; i++)
		state = open_counter(cpu, i);
	per_cpu(counters.state, cpu) = state;
	return 0;
}

static int close_counters(unsigned int cpu)
{
	int i;

	for (i = 0; i < NR_PMU_COUNTERS; i++) {
		struct perf_event *event = xchg(&per_cpu(counters.events[i], cpu), NULL);

		if (event)
			perf_event_release_kernel(event);
	}
	return 0;
}

static enum mutastat_pmu worst_state(void)
{
	enum mutastat_pmu state = MUTASTAT_PMU_COUNTING;
	int cpu;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		if (per_cpu(counters.state, cpu) != MUTASTAT_PMU_COUNTING)
			state = per_cpu(counters.state, cpu);
	cpus_read_unlock();
	return state;
}

/* Only MUTASTAT_PMU_COUNTING is to be matched by mutastat_pmu_put(). */
enum mutastat_pmu mutastat_pmu_get(void)
{
	enum mutastat_pmu state = MUTASTAT_PMU_BUSY;
	int ret;

	mutex_lock(&pmu_mutex);
	if (!pmu_users) {
		ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "mutastat/pmu:online", open_counters,
					close_counters);
		if (ret < 0)
			goto out;
		hotplug_state = ret;
	}
	state = worst_state();
	if (state == MUTASTAT_PMU_COUNTING)
		pmu_users++;
	else if (!pmu_users)
		cpuhp_remove_state(hotplug_state);
out:
	mutex_unlock(&pmu_mutex);
	return state;
}

void mutastat_pmu_put(void)
{
	mutex_lock(&pmu_mutex);
	if (!--pmu_users)
		cpuhp_remove_state(hotplug_state);
	mutex_unlock(&pmu_mutex);
}
