/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_MARKS_H
#define MUTASTAT_MARKS_H

#include <asm/barrier.h>

#include "events.h"

#define NR_MARKS 1024

enum mutastat_mark_type {
	MARK_PAUSE_BEGIN,
	MARK_PAUSE_STOPPED,
	MARK_PAUSE_END,
	MARK_COLLECTED,
};

/* Something rare that keeps its exact time, on its way to the worker. */
struct mutastat_mark {
	u64 time;
	u8 type;
	u8 kind;	/* of a collection */
	bool flag;	/* a collection's, or that a pause is one */
	union {
		struct mutastat_who last_to_stop;
		u64 throttled_ns;
		u64 id;
	};
};

/*
 * Filled under the watch's lock, and emptied by the worker without it. A kfifo orders
 * only its stores, which is not enough for a reader on another CPU of every machine.
 */
struct mutastat_marks {
	unsigned int head, tail;
	struct mutastat_mark ring[NR_MARKS];
};

/* For the writer. */
static inline unsigned int mutastat_marks_used(const struct mutastat_marks *marks)
{
	/* Pairs with mutastat_marks_skip(): the slot has been read. */
	return marks->head - smp_load_acquire(&marks->tail);
}

/* There must be room. */
static inline void mutastat_marks_put(struct mutastat_marks *marks, const struct mutastat_mark *mark)
{
	marks->ring[marks->head % NR_MARKS] = *mark;
	/* Pairs with mutastat_marks_peek(). */
	smp_store_release(&marks->head, marks->head + 1);
}

/* The oldest, or NULL. */
static inline const struct mutastat_mark *mutastat_marks_peek(const struct mutastat_marks *marks)
{
	/* Pairs with mutastat_marks_put(). */
	return smp_load_acquire(&marks->head) == marks->tail ? NULL :
							       &marks->ring[marks->tail % NR_MARKS];
}

static inline void mutastat_marks_skip(struct mutastat_marks *marks)
{
	/* Pairs with mutastat_marks_used(). */
	smp_store_release(&marks->tail, marks->tail + 1);
}

#endif
