/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_EVENTS_H
#define MUTASTAT_EVENTS_H

#include <linux/sched.h>
#include <linux/wait.h>

#include "core/collections.h"

#define NR_EVENTS 512

struct mutastat_watch;

/* A thread that may be gone by the time it is shown. The id is in the owner's namespace. */
struct mutastat_who {
	pid_t tid;
	char comm[TASK_COMM_LEN];
};

/* In cycles, until a snapshot makes them nanoseconds. */
struct mutastat_pause {
	u64 start;
	u64 duration;
	u64 stopping, running, waiting, blocked;
	u64 throttled;
	bool stop_seen;
	bool collection;
	struct mutastat_who last_to_stop;
};

struct mutastat_stall {
	u64 start;
	u64 duration;
	const char *span;
	struct mutastat_who who;
};

struct mutastat_timeline_news {
	u64 bin_ns;
	unsigned int folds;
	unsigned int first_bin, completed;
};

struct mutastat_event {
	enum { EVENT_PAUSE, EVENT_STALL, EVENT_COLLECTION, EVENT_SAMPLE, EVENT_FOLD, EVENT_BINS } type;
	union {
		struct mutastat_pause pause;
		struct mutastat_stall stall;
		struct mutastat_period period;
		struct mutastat_timeline_news news;
	};
};

/* Under the watch's lock. */
struct mutastat_events {
	struct mutastat_event *ring;	/* made for the first subscriber */
	u64 next;
	unsigned int subscribers;
	unsigned int timeline_subscribers;
	bool ended;
	wait_queue_head_t readers;
};

static inline bool mutastat_events_wanted(const struct mutastat_events *events)
{
	return READ_ONCE(events->subscribers);
}

void mutastat_event_add_locked(struct mutastat_watch *watch, const struct mutastat_event *event);
void mutastat_event_add(struct mutastat_watch *watch, const struct mutastat_event *event);
bool mutastat_event_get(struct mutastat_watch *watch, u64 *sequence, struct mutastat_event *event);
void mutastat_events_announce(struct mutastat_watch *watch, bool last);
int mutastat_events_subscribe(struct mutastat_watch *watch, bool timeline);
void mutastat_events_unsubscribe(struct mutastat_watch *watch, bool timeline);

#endif
