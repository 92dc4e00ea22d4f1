// SPDX-License-Identifier: GPL-2.0
/*
 * Shares the PMU's counts out among a watch's threads, and among its lanes. Like the
 * lanes themselves, the sums are kept by each CPU apart, so a switch takes no lock.
 */
#include <linux/smp.h>

#include "counts.h"
#include "watch.h"

void __mutastat_counts_take(struct mutastat_cpu *cpu, struct mutastat_thread *thread)
{
	struct mutastat_counts now;
	int i;

	if (!mutastat_pmu_read(&now)) {
		WRITE_ONCE(cpu->missed_counts, true);
		return;
	}
	for (i = 0; thread && i < NR_PMU_COUNTERS; i++) {
		u64 count = now.of[i] - cpu->counted.of[i];

		data_race(thread->counts.of[i] += count);
		data_race(cpu->counts[thread->running_lane].of[i] += count);
	}
	cpu->counted = now;
}

/* Before the watch has threads. Without counters it goes on, and says why. */
void mutastat_counts_start(struct mutastat_watch *watch)
{
	int cpu;

	/* The counters see every process, and there are few of them. */
	watch->pmu = watch->privileged ? mutastat_pmu_get() : MUTASTAT_PMU_DENIED;
	if (watch->pmu != MUTASTAT_PMU_COUNTING)
		return;
	atomic_set(&watch->holds_pmu, 1);
	for_each_possible_cpu(cpu)
		per_cpu_ptr(watch->cells.cpus, cpu)->counting = true;
}

/* Does nothing the second time. */
void mutastat_counts_stop(struct mutastat_watch *watch)
{
	if (atomic_xchg(&watch->holds_pmu, 0))
		mutastat_pmu_put();
}

static void take_current(void *watch)
{
	struct mutastat_thread *thread = mutastat_thread_find(watch, current);

	if (thread && thread->record.state == THREAD_RUNNING)
		__mutastat_counts_take(raw_cpu_ptr(thread->cpus), thread);
}

/* Brings in the slices in progress, and says whether the counts are whole. */
enum mutastat_pmu mutastat_counts_update(struct mutastat_watch *watch)
{
	int cpu;

	if (watch->pmu != MUTASTAT_PMU_COUNTING)
		return watch->pmu;
	if (!READ_ONCE(watch->exited))
		on_each_cpu(take_current, watch, true);
	for_each_possible_cpu(cpu)
		if (READ_ONCE(per_cpu_ptr(watch->cells.cpus, cpu)->missed_counts))
			return MUTASTAT_PMU_BUSY;
	return MUTASTAT_PMU_COUNTING;
}

/* Adds to @roles. */
void mutastat_counts_by_role(const struct mutastat_watch *watch, struct mutastat_counts *roles)
{
	int cpu, lane;

	for_each_possible_cpu(cpu)
		for (lane = 0; lane < NR_CPU_LANES; lane++)
			mutastat_counts_add(&roles[mutastat_lane_role(lane)],
					    &per_cpu_ptr(watch->cells.cpus, cpu)->counts[lane]);
}
