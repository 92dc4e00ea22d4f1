// SPDX-License-Identifier: GPL-2.0
/* P, the CPUs that a process may use: its threads' affinities, united, or its quota if less. */
#include <linux/cpumask.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "watch.h"

/* Looking at affinities gets about a thousandth of the time, however many threads there are. */
#define AFFINITY_THREADS_PER_SECOND 10000

void mutastat_capacity_init(struct mutastat_capacity *capacity)
{
	capacity->affinity = num_online_cpus();
	capacity->cpus = capacity->affinity;
	capacity->affinity_due = jiffies;
}

static void update_affinity(struct mutastat_watch *watch)
{
	struct mutastat_capacity *capacity = &watch->capacity;
	struct mutastat_thread *thread;
	unsigned long seen = 0;
	cpumask_var_t allowed;

	if (time_before(jiffies, capacity->affinity_due) || !zalloc_cpumask_var(&allowed, GFP_KERNEL))
		return;
	for_each_watched_thread(thread, watch) {
		cpumask_or(allowed, allowed, &thread->record.task->cpus_mask);
		if (cpumask_subset(cpu_online_mask, allowed))
			break;
		seen++;
	}
	if (cpumask_and(allowed, allowed, cpu_online_mask))
		capacity->affinity = cpumask_weight(allowed);
	capacity->affinity_due = jiffies + seen * HZ / AFFINITY_THREADS_PER_SECOND;
	free_cpumask_var(allowed);
}

static void update_quota(struct mutastat_watch *watch)
{
	struct mutastat_capacity *capacity = &watch->capacity;
	struct mutastat_quota quota = capacity->quota;
	struct task_struct *task;

	rcu_read_lock();
	task = mutastat_live_thread(watch->pid);
	if (task)
		quota = mutastat_quota_of(task);
	rcu_read_unlock();

	/* Another cgroup's past, or that of one which had no quota, is not this process's. */
	if (quota.cgroup == capacity->quota.cgroup && quota.quota_ns && capacity->quota.quota_ns)
		capacity->throttled_ns += sub_or_zero(quota.throttled_ns,
						      capacity->quota.throttled_ns);
	if (capacity->throttled_ns && quota.quota_ns)
		capacity->coarse_ns = quota.period_ns;
	capacity->quota = quota;
	WRITE_ONCE(capacity->has_quota, quota.quota_ns);
}

void mutastat_capacity_update(struct mutastat_watch *watch)
{
	struct mutastat_capacity *capacity = &watch->capacity;
	u64 cpus;

	lockdep_assert_held(&watch->mutex);
	update_affinity(watch);
	update_quota(watch);
	cpus = capacity->affinity;
	if (capacity->quota.quota_ns)
		cpus = min(cpus, DIV64_U64_ROUND_UP(capacity->quota.quota_ns,
						    capacity->quota.period_ns));
	capacity->cpus = capacity->override ?: cpus;
	capacity->quota_ppm = 0;
	if (capacity->coarse_ns && capacity->quota.quota_ns && !capacity->override)
		capacity->quota_ppm = mul_u64_u64_div_u64(capacity->quota.quota_ns, MUTASTAT_PPM,
							  capacity->quota.period_ns);
}
