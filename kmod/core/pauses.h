/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_CORE_PAUSES_H
#define MUTASTAT_CORE_PAUSES_H

#include "types.h"

#define MUTASTAT_PAUSES_KEPT	4096

struct mutastat_pauses {
	const struct mutastat_windows *windows;
	u64 count;
	u64 paused;		/* ticks, in all */
	u64 dropped_end;	/* the end of the last pause to leave the ring */
	u32 overfull;		/* a bit for each window that has held too many */
	u64 oldest[MUTASTAT_MAX_WINDOWS];	/* the first pause that may be in each */
	struct mutastat_worst worst[MUTASTAT_MAX_WINDOWS];
	struct {
		u64 start;
		u64 paused_before;
	} ring[MUTASTAT_PAUSES_KEPT];
};

void mutastat_pauses_init(struct mutastat_pauses *pauses, const struct mutastat_windows *windows);
void mutastat_pauses_add(struct mutastat_pauses *pauses, u64 start, u64 end);
bool mutastat_pauses_worst(const struct mutastat_pauses *pauses, unsigned int window,
			   u64 now, u64 paused, struct mutastat_worst *worst);

static inline void mutastat_pauses_forget_worst(struct mutastat_pauses *pauses)
{
	memset(pauses->worst, 0, sizeof(pauses->worst));
}

#endif
