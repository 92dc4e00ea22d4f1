/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_CORE_CURVES_H
#define MUTASTAT_CORE_CURVES_H

#include "grid.h"
#include "pauses.h"

enum mutastat_curve {
	MUTASTAT_CURVE_PAUSE,
	MUTASTAT_CURVE_CPU,
	MUTASTAT_CURVE_EFFECTIVE,
	MUTASTAT_NR_CURVES
};

/* Each count of threads integrated over a period, in thread-ticks. */
struct mutastat_load {
	u64 running;		/* m */
	u64 waiting;		/* w */
	u64 collecting;		/* g */
	u64 stalled;		/* s */
};

struct mutastat_point {
	bool valid;
	bool approximate;
	u32 mmu_ppm;
	u32 bmu_ppm;
	u32 recent_ppm;		/* the MMU of this epoch and the one before */
	u64 start;
};

/* Times are ticks since mutastat_curves_init(). */
struct mutastat_curves {
	struct mutastat_windows windows;
	unsigned int quantum_shift;
	u64 coarse_quanta;	/* when set, periods are merged until this long */
	u64 quota_ppm;		/* when set, the CPUs that a throttled process really gets */
	u64 now;

	bool in_pause;
	u64 pause_start;

	/* The period being gathered. */
	u64 period_start;
	u64 period_paused;
	struct mutastat_load period_load;

	/* Periods that the open pause reaches into: the first, and the length of the rest. */
	u64 held_quanta, held_paused_quanta;
	u32 held_loss[MUTASTAT_NR_CURVES];

	/* The pauses and the grids keep this epoch's worst windows, and these the rest. */
	struct mutastat_worst earlier[MUTASTAT_MAX_WINDOWS][MUTASTAT_NR_CURVES];
	u64 last_epoch_lost[MUTASTAT_MAX_WINDOWS][MUTASTAT_NR_CURVES];
	/* Of the windows that ended as this epoch began, which no later loss need bring up. */
	u64 opening_lost[MUTASTAT_MAX_WINDOWS][MUTASTAT_NR_CURVES];

	struct mutastat_pauses pauses;
	struct mutastat_grid grids[MUTASTAT_NR_CURVES];
};

void mutastat_curves_init(struct mutastat_curves *curves, const struct mutastat_windows *windows,
			  unsigned int quantum_shift);
void mutastat_curves_pause_begin(struct mutastat_curves *curves, u64 time);
void mutastat_curves_pause_end(struct mutastat_curves *curves, u64 time);
void mutastat_curves_advance(struct mutastat_curves *curves, u64 quanta,
			     const struct mutastat_load *load, unsigned int cpus);
void mutastat_curves_new_epoch(struct mutastat_curves *curves);
void mutastat_curves_read(struct mutastat_curves *curves, bool with_open_pause,
			  struct mutastat_point points[][MUTASTAT_NR_CURVES]);

#endif
