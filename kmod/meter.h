/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_METER_H
#define MUTASTAT_METER_H

#include "causes.h"
#include "cells.h"
#include "clock.h"
#include "core/curves.h"

#define NR_RECORDS 1024

struct mutastat_watch;

/* All under the watch's mutex. */
struct mutastat_meter {
	enum mutastat_clock clock;
	u64 lanes[NR_LANES];		/* with every cell taken so far */
	u64 judged;			/* the quanta before this one are accounted for */
	u64 judged_lanes[NR_LANES];	/* the lanes at its start */
	s64 cycles[NR_CPU_LANES];	/* on a CPU, until then */
	u64 shown_cycles[__MUTASTAT_ROLE_MAX];	/* the most that a reader was told */

	s64 stalled_cycles;

	/* Quanta at which a period must end, and the earliest of them. */
	u64 bin_due, sample_due, epoch_due, due;
	u64 epoch_ns;
	u64 epoch_start;		/* a quantum */

	struct mutastat_causes causes;

	struct mutastat_collections collections;
	u64 sample_period_ns;
	struct mutastat_period last_sample;
	u64 nr_records;
	struct mutastat_period records[NR_RECORDS];

	u64 curves_origin;		/* cycles */
	struct mutastat_curves curves;
};

void mutastat_meter_reset(struct mutastat_watch *watch, const struct mutastat_windows *windows);
void mutastat_meter_init(struct mutastat_meter *meter);
void mutastat_meter_schedule(struct mutastat_watch *watch);
bool mutastat_meter_run(struct mutastat_watch *watch);
void mutastat_meter_flush(struct mutastat_watch *watch);
void mutastat_meter_cycles(struct mutastat_watch *watch, u64 *cycles);

#endif
