// SPDX-License-Identifier: GPL-2.0
/*
 * Spans: named intervals on a thread, and the process's pauses and stalls.
 *
 * They are rare beside switches, so all of it happens under the watch's lock.
 * The time is read under that lock too, which keeps the marks in order.
 */
#include <linux/sched/signal.h>

#include "watch.h"

/* The marks that one pause needs. Once begun, it must be able to end. */
#define MARKS_PER_PAUSE 3
/* For the thread that began a pause which another ends. Interrupts are off meanwhile. */
#define MAX_HOLDERS_SEARCHED 1024
#define EVENT_BATCH_NS (50 * NSEC_PER_MSEC)

void mutastat_spans_init(struct mutastat_spans *spans)
{
	INIT_LIST_HEAD(&spans->pause.threads);
}

/* Returns the index of the span with this name, which is added if it is new, or -E2BIG. */
int mutastat_span_intern(struct mutastat_span *table, unsigned int *count,
			 const struct mutastat_span *span)
{
	unsigned int i, alike = 0;

	for (i = 0; i < *count; i++) {
		if (table[i].self_reported != span->self_reported)
			continue;
		if (!strcmp(table[i].name, span->name))
			return i;
		alike++;
	}
	/* Counted apart, so that a program cannot crowd out a profile. */
	if (alike == MUTASTAT_MAX_SPANS)
		return -E2BIG;
	table[i] = *span;
	/* For readers that take no lock. */
	smp_store_release(count, i + 1);
	return i;
}

int mutastat_span_define(struct mutastat_watch *watch, const struct mutastat_span *span)
{
	unsigned long flags;
	int index;

	raw_spin_lock_irqsave(&watch->lock, flags);
	index = mutastat_span_intern(watch->spans.table, &watch->spans.count, span);
	raw_spin_unlock_irqrestore(&watch->lock, flags);
	return index;
}

/* Adds what a program has timed itself. */
void mutastat_span_report(struct mutastat_watch *watch, const struct mutastat_span *span,
			  const struct mutastat_phase_counters *news)
{
	int index = mutastat_span_define(watch, span);

	if (index < 0) {
		atomic64_add(!!news->count, &watch->lost_events);
		return;
	}
	raw_spin_lock_irq(&watch->lock);
	mutastat_phase_add(&watch->spans.phases[index], news);
	raw_spin_unlock_irq(&watch->lock);
}

void mutastat_spans_clear_maxima(struct mutastat_watch *watch)
{
	struct mutastat_spans *spans = &watch->spans;
	unsigned int i;

	raw_spin_lock_irq(&watch->lock);
	spans->pauses.max = 0;
	spans->stalls.max = 0;
	for (i = 0; i < spans->count; i++)
		spans->phases[i].max = 0;
	raw_spin_unlock_irq(&watch->lock);
}

struct mutastat_activity mutastat_spans_activity(const struct mutastat_open_spans *open)
{
	struct mutastat_activity doing = { .pausing = open->pauses };
	unsigned int i;

	for (i = 0; i < open->count; i++) {
		doing.stalled |= open->what[i].kind == MUTASTAT_SPAN_KIND_STALL;
		doing.working |= open->what[i].kind == MUTASTAT_SPAN_KIND_WORK && !open->what[i].idle;
		doing.idling |= open->what[i].kind == MUTASTAT_SPAN_KIND_WORK && open->what[i].idle;
		doing.generation = open->what[i].generation ?: doing.generation;
	}
	return doing;
}

/* A follower hears of a lone pause at once, and of frequent ones in batches that fit its ring. */
static bool is_urgent(struct mutastat_watch *watch, u64 now)
{
	struct mutastat_spans *spans = &watch->spans;
	unsigned int used = mutastat_marks_used(&spans->marks);

	if (!mutastat_events_wanted(&watch->events))
		return used >= NR_MARKS / 4;
	if (used < NR_EVENTS / 4 && mutastat_cycles_to_ns(now - spans->hurried) < EVENT_BATCH_NS)
		return false;
	spans->hurried = now;
	return true;
}

static void mark(struct mutastat_watch *watch, const struct mutastat_mark *mark)
{
	mutastat_marks_put(&watch->spans.marks, mark);
	/* Not as a pause begins, or the worker would make it longer. */
	if (mark->type >= MARK_PAUSE_END && is_urgent(watch, mark->time))
		mutastat_cells_hurry(&watch->cells);
}

/* Whether @count marks fit, and still leave an open pause its own. If not, that is a loss. */
static bool reserve_marks(struct mutastat_watch *watch, unsigned int count)
{
	if (mutastat_marks_used(&watch->spans.marks) + count + MARKS_PER_PAUSE <= NR_MARKS)
		return true;
	atomic64_inc(&watch->lost_events);
	return false;
}

static void pause_get(struct mutastat_watch *watch, u64 now)
{
	struct mutastat_spans *spans = &watch->spans;

	if (spans->pause.depth++)
		return;
	spans->pause.start = now;
	spans->pause.throttled_ns = spans->throttled_ns;
	spans->pause.stopped = false;
	spans->pause.collection = false;
	spans->pause.marked = reserve_marks(watch, 0);
	if (spans->pause.marked)
		mark(watch, &(struct mutastat_mark){ .time = now, .type = MARK_PAUSE_BEGIN });
}

static void pause_stopped(struct mutastat_thread *thread, u64 now)
{
	struct mutastat_watch *watch = thread->watch;
	struct mutastat_spans *spans = &watch->spans;

	if (!thread->spans.pauses || spans->pause.stopped || !spans->pause.marked)
		return;
	spans->pause.stopped = true;
	mark(watch, &(struct mutastat_mark){
		.time = now,
		.type = MARK_PAUSE_STOPPED,
		.last_to_stop = mutastat_last_to_stop(watch, spans->pause.start, now),
	});
}

static void pause_put(struct mutastat_watch *watch, u64 now)
{
	struct mutastat_spans *spans = &watch->spans;

	if (--spans->pause.depth)
		return;
	mutastat_histogram_add(&spans->pauses, sub_or_zero(now, spans->pause.start));
	spans->collection_pauses += spans->pause.collection;
	if (!spans->pause.marked)
		return;
	mark(watch, &(struct mutastat_mark){
		.time = now,
		.type = MARK_PAUSE_END,
		.flag = spans->pause.collection,
		.throttled_ns = sub_or_zero(spans->throttled_ns, spans->pause.throttled_ns),
	});
}

static void collected(struct mutastat_watch *watch, const struct mutastat_action *action, u64 now)
{
	struct mutastat_spans *spans = &watch->spans;
	struct mutastat_mark end = {
		.time = now,
		.type = MARK_COLLECTED,
		.kind = action->has_kind ? action->kind : spans->collection_kind,
		.flag = action->flag,
		.id = action->has_id ? action->id : spans->next_collection_id,
	};

	if (end.kind != MUTASTAT_COLLECTION_KIND_OLD_INCREMENT) {
		spans->collection_kind = MUTASTAT_COLLECTION_KIND_GLOBAL;
		spans->next_collection_id = end.id + 1;
	}
	if (reserve_marks(watch, 1))
		mark(watch, &end);
}

static void stall_ended(struct mutastat_thread *thread, const struct mutastat_span *span,
			u64 duration, u64 now)
{
	struct mutastat_watch *watch = thread->watch;

	mutastat_histogram_add(&watch->spans.stalls, duration);
	if (!mutastat_events_wanted(&watch->events))
		return;
	mutastat_event_add_locked(watch, &(struct mutastat_event){
		.type = EVENT_STALL,
		.stall = { now - duration, duration, span->name, mutastat_thread_who(thread) },
	});
	/* Stalls can be many, so they wait for the worker's next run unless the ring is filling. */
	if (!(watch->events.next % (NR_EVENTS / 8)))
		mutastat_cells_hurry(&watch->cells);
}

static int find_open(const struct mutastat_open_spans *open, unsigned int span)
{
	int i = open->count;

	while (i-- && open->what[i].span != span)
		;
	return i;
}

static void begin(struct mutastat_thread *thread, unsigned int index, u64 now)
{
	struct mutastat_open_spans *open = &thread->spans;
	struct mutastat_watch *watch = thread->watch;
	const struct mutastat_span *span = &watch->spans.table[index];
	unsigned int i = open->count;
	u8 kind = span->kind;

	/* A function's entry can be hit twice, as when Go grows a stack. */
	if (find_open(open, index) >= 0)
		return;
	if (i == MAX_OPEN_SPANS) {
		atomic64_inc(&watch->lost_events);
		return;
	}
	if (span->flags & MUTASTAT_SPAN_FLAG_MAIN_ONLY && !thread_group_leader(thread->record.task))
		kind = MUTASTAT_SPAN_KIND_STALL;
	open->count++;
	open->what[i].span = index;
	open->what[i].kind = kind;
	open->what[i].generation = span->generation;
	open->what[i].idle = span->flags & MUTASTAT_SPAN_FLAG_IDLE;
	open->since[i].time = now;
	open->since[i].cycles = mutastat_thread_cycles(thread, now);
	if (kind != MUTASTAT_SPAN_KIND_PAUSE)
		return;
	if (!open->pauses++)
		list_add_tail(&open->pausing, &watch->spans.pause.threads);
	pause_get(watch, now);
	watch->spans.pause.collection |= span->flags & MUTASTAT_SPAN_FLAG_COLLECTION;
}

static void forget(struct mutastat_open_spans *open, unsigned int i)
{
	if (open->what[i].kind == MUTASTAT_SPAN_KIND_PAUSE && !--open->pauses)
		list_del(&open->pausing);
	for (open->count--; i < open->count; i++) {
		open->what[i] = open->what[i + 1];
		open->since[i] = open->since[i + 1];
	}
}

static void close_span(struct mutastat_thread *thread, unsigned int i, u64 now)
{
	struct mutastat_open_spans *open = &thread->spans;
	struct mutastat_spans *spans = &thread->watch->spans;
	const struct mutastat_span *span = &spans->table[open->what[i].span];
	u64 wall = sub_or_zero(now, open->since[i].time);
	u64 cpu = sub_or_zero(mutastat_thread_cycles(thread, now), open->since[i].cycles);
	u8 kind = open->what[i].kind;

	/* The library times its own. A phase that ran counts at least one tick. */
	if (!span->self_reported)
		mutastat_phase_add(&spans->phases[open->what[i].span],
				   &(struct mutastat_phase_counters){ 1, wall ?: 1, cpu, wall ?: 1 });
	forget(open, i);
	if (kind == MUTASTAT_SPAN_KIND_PAUSE)
		pause_put(thread->watch, now);
	/* A stall inside another is part of it. */
	else if (kind == MUTASTAT_SPAN_KIND_STALL && !mutastat_spans_activity(open).stalled &&
		 (cpu < wall || !(span->flags & MUTASTAT_SPAN_FLAG_IF_OFF_CPU)))
		stall_ended(thread, span, wall, now);
}

/* Closes a span, if it is open, for another thread, which changes lanes at its next hook. */
void mutastat_spans_end_for(struct mutastat_thread *thread, unsigned int span, u64 now)
{
	int i = find_open(&thread->spans, span);

	if (i < 0)
		return;
	close_span(thread, i, now);
	WRITE_ONCE(thread->record.slow, true);
}

/* Returns whether there was one. */
static bool end_others_pause(struct mutastat_watch *watch, unsigned int index, u64 now)
{
	struct mutastat_span *span = &watch->spans.table[index];
	struct mutastat_thread *other;
	unsigned int searched = 0;

	if (span->orphans) {
		span->orphans--;
		pause_put(watch, now);
		return true;
	}
	list_for_each_entry(other, &watch->spans.pause.threads, spans.pausing) {
		if (++searched > MAX_HOLDERS_SEARCHED) {
			atomic64_inc(&watch->lost_events);
			break;
		}
		if (find_open(&other->spans, index) >= 0) {
			mutastat_spans_end_for(other, index, now);
			return true;
		}
	}
	return false;
}

static void end(struct mutastat_thread *thread, unsigned int index, u64 now)
{
	const struct mutastat_span *span = &thread->watch->spans.table[index];
	int i = find_open(&thread->spans, index);

	if (i >= 0)
		close_span(thread, i, now);
	else if (span->kind == MUTASTAT_SPAN_KIND_PAUSE &&
		 !(span->flags & MUTASTAT_SPAN_FLAG_MAIN_ONLY))
		end_others_pause(thread->watch, index, now);
}

static void act(struct mutastat_thread *thread, const struct mutastat_action *action, u64 now)
{
	switch (action->verb) {
	case MUTASTAT_VERB_BEGIN:
		begin(thread, action->span, now);
		break;
	case MUTASTAT_VERB_END:
		end(thread, action->span, now);
		break;
	case MUTASTAT_VERB_LABEL:
		thread->watch->spans.pause.collection = true;
		break;
	case MUTASTAT_VERB_STOPPED:
		pause_stopped(thread, now);
		break;
	case MUTASTAT_VERB_CLASSIFY:
		thread->watch->spans.collection_kind = action->kind;
		break;
	case MUTASTAT_VERB_COLLECTED:
		collected(thread->watch, action, now);
		break;
	}
}

/* The cgroup's throttled time if one of @actions is an edge of a pause under a quota, or 0. */
static u64 throttled_at_edge(const struct mutastat_watch *watch,
			     const struct mutastat_action *actions, unsigned int count)
{
	for (; count && READ_ONCE(watch->capacity.has_quota); count--, actions++)
		if (actions->verb <= MUTASTAT_VERB_END &&
		    watch->spans.table[actions->span].kind == MUTASTAT_SPAN_KIND_PAUSE)
			return mutastat_quota_of(current).throttled_ns;
	return 0;
}

/* Carries out @actions, all at one instant. @thread is the caller's own record. Needs RCU. */
void mutastat_spans_act(struct mutastat_thread *thread, const struct mutastat_action *actions,
			unsigned int count)
{
	struct mutastat_watch *watch = thread->watch;
	u64 throttled_ns = throttled_at_edge(watch, actions, count);
	unsigned long flags;
	u64 now;

	raw_spin_lock_irqsave(&watch->lock, flags);
	now = mutastat_now();
	watch->spans.throttled_ns = throttled_ns ?: watch->spans.throttled_ns;
	while (count--)
		act(thread, actions++, now);
	mutastat_thread_settle(thread, THREAD_RUNNING, now);
	raw_spin_unlock_irqrestore(&watch->lock, flags);
}

/* A mark from the library. @thread is the caller's own record. */
void mutastat_spans_mark(struct mutastat_thread *thread, const struct mutastat_span *span,
			 enum mutastat_verb verb)
{
	struct mutastat_watch *watch = thread->watch;
	int index = mutastat_span_define(watch, span);

	WRITE_ONCE(watch->spans.self_reported, true);
	if (index < 0)
		atomic64_inc(&watch->lost_events);
	else
		mutastat_spans_act(thread, &(struct mutastat_action){ .verb = verb, .span = index }, 1);
}

/* Closes what a thread has open, except a pause that the process dies in or that outlives it. */
void mutastat_spans_abandon(struct mutastat_thread *thread, enum mutastat_abandon why, u64 now)
{
	struct mutastat_open_spans *open = &thread->spans;

	lockdep_assert_held(&thread->watch->lock);
	while (open->count) {
		unsigned int i = open->count - 1;
		struct mutastat_span *span = &thread->watch->spans.table[open->what[i].span];
		bool outlives = span->flags & MUTASTAT_SPAN_FLAG_OUTLIVES_THREAD;

		if (open->what[i].kind == MUTASTAT_SPAN_KIND_PAUSE &&
		    (why == SPANS_PROCESS_EXIT || (why == SPANS_THREAD_EXIT && outlives))) {
			span->orphans++;
			forget(open, i);
		} else {
			close_span(thread, i, now);
		}
	}
}

/* The caller has a new program, in which nothing is open. */
void mutastat_spans_exec(struct mutastat_thread *thread)
{
	struct mutastat_watch *watch = thread->watch;
	unsigned long flags;
	unsigned int i;
	u64 now;

	raw_spin_lock_irqsave(&watch->lock, flags);
	now = mutastat_now();
	mutastat_spans_abandon(thread, SPANS_EXEC, now);
	for (i = 0; i < watch->spans.count; i++) {
		/* The other threads are gone, but may not have made their last switch yet. */
		while (end_others_pause(watch, i, now))
			;
	}
	mutastat_thread_settle(thread, THREAD_RUNNING, now);
	raw_spin_unlock_irqrestore(&watch->lock, flags);
}
