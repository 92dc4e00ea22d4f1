/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_METER_H
#define MUTASTAT_METER_H

#include "cells.h"
#include "clock.h"
#include "core/curves.h"

struct mutastat_watch;

/* All under the watch's mutex. */
struct mutastat_meter {
	u64 lanes[NR_LANES];		/* with every cell taken so far */
	u64 judged;			/* the quanta before this one are accounted for */
	u64 judged_lanes[NR_LANES];	/* the lanes at its start */
	s64 cycles[NR_CPU_LANES];	/* on a CPU, until then */
	u64 shown_cycles[NR_CPU_LANES];	/* the most that a reader was told */

	unsigned int cpus;
	unsigned int cpus_override;
	unsigned long cpus_due;		/* jiffies */

	u64 curves_origin;		/* cycles */
	struct mutastat_curves curves;
};

void mutastat_meter_reset(struct mutastat_watch *watch, const struct mutastat_windows *windows);
void mutastat_meter_count_cpus(struct mutastat_watch *watch);
bool mutastat_meter_run(struct mutastat_watch *watch);
void mutastat_meter_flush(struct mutastat_watch *watch);
void mutastat_meter_cycles(struct mutastat_watch *watch, u64 *cycles);

#endif
