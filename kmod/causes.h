/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_CAUSES_H
#define MUTASTAT_CAUSES_H

#include "events.h"

#define NR_LONGEST_PAUSES 16

/* The collector's time in a period that no pause has yet been charged with. */
struct mutastat_effort {
	u64 running, waiting;
};

struct mutastat_causes {
	struct mutastat_pause open;
	u64 charged_until;
	struct mutastat_pause sum;
	unsigned int nr_longest;
	struct mutastat_pause longest[NR_LONGEST_PAUSES];
};

void mutastat_causes_begin(struct mutastat_causes *causes, u64 time);
void mutastat_causes_charge(struct mutastat_causes *causes, u64 until,
			    struct mutastat_effort *effort);
void mutastat_causes_stopped(struct mutastat_causes *causes, u64 time,
			     const struct mutastat_who *last);
const struct mutastat_pause *mutastat_causes_end(struct mutastat_causes *causes, u64 time,
						 bool collection, u64 throttled);
struct mutastat_who mutastat_last_to_stop(struct mutastat_watch *watch, u64 start, u64 now);

#endif
