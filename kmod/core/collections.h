/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_CORE_COLLECTIONS_H
#define MUTASTAT_CORE_COLLECTIONS_H

#include "types.h"

#define MUTASTAT_SAMPLES_IN_MEAN 10

/* A process's CPU totals at one time, all in ticks. */
struct mutastat_totals {
	u64 time;
	u64 gc;
	u64 young, old;		/* the parts of @gc that have a generation */
	u64 other;
};

/* A collection's record, or a periodic sample. */
struct mutastat_period {
	u64 end;
	u64 duration;
	u64 id;
	u32 gcu_ppm, mu_ppm;
	u32 mean_ppm, average_ppm;
	bool has_averages;
	u8 kind;
	bool flag;		/* marking is done, or a degenerated collection bootstraps it */
	u8 advice;
	bool unseen;		/* for a reader to set: the shares mean nothing */
};

/* Starts zeroed, apart from the goal and the time in @sampled. */
struct mutastat_collections {
	u32 goal_ppm;
	u64 count;
	u64 last_id;
	u8 last_kind;
	struct mutastat_totals recorded, sampled, advised;

	u64 nr_shares;
	u32 shares_ppm[MUTASTAT_SAMPLES_IN_MEAN];
	u32 mean_ppm, average_ppm;
};

bool mutastat_collections_end(struct mutastat_collections *state, const struct mutastat_totals *now,
			      unsigned int cpus, struct mutastat_period *record);
void mutastat_collections_sample(struct mutastat_collections *state,
				 const struct mutastat_totals *now, unsigned int cpus,
				 struct mutastat_period *sample);

#endif
