/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_SPAN_H
#define MUTASTAT_SPAN_H

#include <linux/list.h>
#include <linux/mutastat_device.h>

#include "core/histogram.h"
#include "marks.h"

#define MAX_OPEN_SPANS	8
/* A profile's, and a program's own. */
#define NR_SPANS	(2 * MUTASTAT_MAX_SPANS)

struct mutastat_thread;
struct mutastat_watch;

struct mutastat_span {
	char name[MUTASTAT_MAX_NAME_LEN + 1];
	u8 kind;
	u8 flags;
	u8 generation;
	bool self_reported;
	unsigned int orphans;	/* open pauses whose thread has exited */
};

/* What one thread has open, outermost first. */
struct mutastat_open_spans {
	u8 count;
	u8 pauses;
	struct {
		u8 span, kind, generation, idle;
	} what[MAX_OPEN_SPANS];
	struct {
		u64 time, cycles;
	} since[MAX_OPEN_SPANS];
	struct list_head pausing;	/* on the watch's list, while it has @pauses */
};

struct mutastat_activity {
	bool pausing, stalled, working, idling;
	u8 generation;
};

/* A watch's spans. All is under its lock, except that the worker takes from @marks. */
struct mutastat_spans {
	unsigned int count;
	struct mutastat_span table[NR_SPANS];	/* only ever added to */
	struct mutastat_phase_counters phases[NR_SPANS];
	bool self_reported;

	/* Overlapping pauses are one. */
	struct {
		unsigned int depth;
		u64 start;
		u64 throttled_ns;	/* the cgroup's figure then */
		bool stopped;
		bool collection;
		bool marked;
		struct list_head threads;
	} pause;

	struct mutastat_histogram pauses, stalls;
	u64 collection_pauses;
	u64 next_collection_id;
	u8 collection_kind;	/* of the one in progress */
	u64 throttled_ns;	/* the cgroup's figure at the latest edge of a pause */
	u64 hurried;	/* when the worker was last run for a follower's sake */
	struct mutastat_marks marks;
};

enum mutastat_abandon {
	SPANS_THREAD_EXIT,
	SPANS_PROCESS_EXIT,
	SPANS_EXEC,
};

struct mutastat_action {
	u8 verb;
	u8 span;
	/* For a collection. */
	bool has_kind, has_id, flag;
	u8 kind;
	u64 id;
};

static inline void mutastat_phase_add(struct mutastat_phase_counters *sum,
				      const struct mutastat_phase_counters *more)
{
	sum->count += more->count;
	sum->wall += more->wall;
	sum->cpu += more->cpu;
	sum->max = max(sum->max, more->max);
}

int mutastat_span_intern(struct mutastat_span *table, unsigned int *count,
			 const struct mutastat_span *span);
void mutastat_span_report(struct mutastat_watch *watch, const struct mutastat_span *span,
			  const struct mutastat_phase_counters *news);
void mutastat_spans_mark(struct mutastat_thread *thread, const struct mutastat_span *span,
			 enum mutastat_verb verb);
void mutastat_spans_clear_maxima(struct mutastat_watch *watch);
void mutastat_spans_init(struct mutastat_spans *spans);
int mutastat_span_define(struct mutastat_watch *watch, const struct mutastat_span *span);
struct mutastat_activity mutastat_spans_activity(const struct mutastat_open_spans *open);
void mutastat_spans_act(struct mutastat_thread *thread, const struct mutastat_action *actions,
			unsigned int count);
void mutastat_spans_abandon(struct mutastat_thread *thread, enum mutastat_abandon why, u64 now);
void mutastat_spans_end_for(struct mutastat_thread *thread, unsigned int span, u64 now);
void mutastat_spans_exec(struct mutastat_thread *thread);

#endif
