// SPDX-License-Identifier: GPL-2.0
/*
 * Why a pause was as long as it was.
 *
 * After the world has stopped, each period of a pause is running for as long as
 * the collector's threads and the pausing thread were on CPUs in it; then
 * waiting, for as long as they were runnable; and blocked for the rest. Threads
 * that overlap within one quantum are taken to have run in turn.
 */
#include "watch.h"

/* Finding the last thread to stop may add about a hundredth to the time that stopping took. */
#define STOPPING_NS_PER_THREAD (2 * NSEC_PER_USEC)
/* The search has interrupts off. */
#define MAX_THREADS_SEARCHED 2048

void mutastat_causes_begin(struct mutastat_causes *causes, u64 time)
{
	causes->open = (struct mutastat_pause){ .start = time };
	causes->charged_until = time;
}

static u64 take(u64 *from, u64 most)
{
	u64 amount = min(*from, most);

	*from -= amount;
	return amount;
}

void mutastat_causes_charge(struct mutastat_causes *causes, u64 until,
			    struct mutastat_effort *effort)
{
	u64 length = until - causes->charged_until;
	u64 running = take(&effort->running, length);

	causes->open.running += running;
	causes->open.waiting += take(&effort->waiting, length - running);
	causes->charged_until = until;
}

void mutastat_causes_stopped(struct mutastat_causes *causes, u64 time,
			     const struct mutastat_who *last)
{
	causes->open.stop_seen = true;
	causes->open.stopping = time - causes->open.start;
	causes->open.last_to_stop = *last;
	causes->open.running = 0;
	causes->open.waiting = 0;
}

static void keep_if_long(struct mutastat_causes *causes, const struct mutastat_pause *pause)
{
	unsigned int i = causes->nr_longest;

	if (i < NR_LONGEST_PAUSES)
		causes->nr_longest++;
	else if (pause->duration <= causes->longest[--i].duration)
		return;
	for (; i && causes->longest[i - 1].duration < pause->duration; i--)
		causes->longest[i] = causes->longest[i - 1];
	causes->longest[i] = *pause;
}

/* The pause must have been charged up to @time. Returns it, finished. */
const struct mutastat_pause *mutastat_causes_end(struct mutastat_causes *causes, u64 time,
						 bool collection, u64 throttled)
{
	struct mutastat_pause *pause = &causes->open, *sum = &causes->sum;

	pause->duration = time - pause->start;
	pause->blocked = pause->duration - pause->stopping - pause->running - pause->waiting;
	/* The cgroup's figure is summed over CPUs, so it can be longer than the pause. */
	pause->throttled = min(throttled, pause->stopping + pause->waiting);
	pause->collection = collection;
	keep_if_long(causes, pause);

	sum->duration += pause->duration;
	sum->stopping += pause->stopping;
	sum->running += pause->running;
	sum->waiting += pause->waiting;
	sum->blocked += pause->blocked;
	sum->throttled += pause->throttled;
	sum->stop_seen |= pause->stop_seen;
	return pause;
}

/*
 * A thread that held the world up went to sleep late, and was awake for long
 * before that; one that merely woke up late was not. One that is still awake may
 * be about to sleep, or may be in code that need not stop, so it scores less.
 */
static u64 lateness(const struct mutastat_thread *thread, u64 start, u64 now)
{
	u8 state = data_race(thread->record.state);
	u64 stopped = state == THREAD_SLEEPING ? data_race(thread->since) : now - (now - start) / 8;

	if (state > THREAD_RUNNING || stopped <= start)
		return 0;
	return stopped - start + sub_or_zero(stopped, max(start, data_race(thread->woken)));
}

/* For the caller's pause, which began at @start. Nobody, if stopping was too short to look. */
struct mutastat_who mutastat_last_to_stop(struct mutastat_watch *watch, u64 start, u64 now)
{
	struct mutastat_thread *thread, *last = NULL;
	u64 most = 0;

	lockdep_assert_held(&watch->lock);
	if (now <= start || watch->threads.records > MAX_THREADS_SEARCHED ||
	    mutastat_cycles_to_ns(now - start) < watch->threads.records * STOPPING_NS_PER_THREAD)
		return (struct mutastat_who){};
	list_for_each_entry(thread, &watch->threads.list, list) {
		u64 score = lateness(thread, start, now);

		if (score > most && thread->role == MUTASTAT_ROLE_MUTATOR &&
		    thread->record.task != current) {
			most = score;
			last = thread;
		}
	}
	return last ? mutastat_thread_who(last) : (struct mutastat_who){};
}
