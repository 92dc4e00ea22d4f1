/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_QUOTA_H
#define MUTASTAT_QUOTA_H

#include <linux/sched.h>

/* The CPU bandwidth limits over a task. */
struct mutastat_quota {
	u64 cgroup;		/* the serial number of the task's own */
	u64 quota_ns;		/* the tightest, or 0 */
	u64 period_ns;
	u64 throttled_ns;	/* of all that have a quota, since they were made */
};

struct mutastat_quota mutastat_quota_of(struct task_struct *task);

#endif
