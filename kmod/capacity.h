/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_CAPACITY_H
#define MUTASTAT_CAPACITY_H

#include "quota.h"

struct mutastat_watch;

/* How much CPU the process may have. Under the watch's mutex. */
struct mutastat_capacity {
	unsigned int cpus;		/* P */
	unsigned int override;
	unsigned int affinity;
	unsigned long affinity_due;	/* jiffies */
	struct mutastat_quota quota;	/* as last read */
	bool has_quota;			/* for the probes, which hold no mutex */
	u64 throttled_ns;		/* while watched */
	u64 coarse_ns;			/* the quota's period, once it has been throttled */
	u64 quota_ppm;			/* and then its CPUs, unrounded, unless overridden */
};

void mutastat_capacity_init(struct mutastat_capacity *capacity);
void mutastat_capacity_update(struct mutastat_watch *watch);

#endif
