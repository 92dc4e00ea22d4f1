/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_CORE_TIMELINE_H
#define MUTASTAT_CORE_TIMELINE_H

#include "types.h"

#define MUTASTAT_FIRST_BIN_NS	10000000ULL
#define MUTASTAT_UNSET		(~0ULL)

struct mutastat_series {
	u8 style;
	u64 capacity;		/* of a second; 0 unless it is a smoothed counter */
	u64 bins[MUTASTAT_BINS];
};

/* Times are nanoseconds from the start of bin 0, and below 2^63. */
struct mutastat_timeline {
	u64 bin_ns;
	unsigned int folds;
	unsigned int first_changed;	/* since its owner last set it to MUTASTAT_BINS */
	unsigned int nr_series;
	struct mutastat_series *series;	/* the owner's array */
};

void mutastat_timeline_init(struct mutastat_timeline *timeline, struct mutastat_series *room,
			    u64 bin_ns);
struct mutastat_series *mutastat_timeline_new_series(struct mutastat_timeline *timeline,
						     enum mutastat_style style, u64 capacity);
void mutastat_timeline_reach(struct mutastat_timeline *timeline, u64 time);
void mutastat_timeline_add(struct mutastat_timeline *timeline, struct mutastat_series *series,
			   u64 from, u64 to, u64 value);
u64 mutastat_series_between(const struct mutastat_series *series, u64 bin_ns, u64 from, u64 to,
			    u64 now);

#endif
