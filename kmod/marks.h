/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_MARKS_H
#define MUTASTAT_MARKS_H

#include <linux/kfifo.h>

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

#endif
