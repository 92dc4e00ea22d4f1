/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_THREAD_H
#define MUTASTAT_THREAD_H

#include <linux/llist.h>

#include "cells.h"
#include "record.h"
#include "span.h"

#define MAX_THREADS_PER_WATCH	(1U << (LANE_COUNT_BITS - 2))

/* What is counted by the thread's role alone, whatever spans it is in. */
struct mutastat_account {
	u64 runtime_ns;
	u64 user_ns;
	u64 system_ns;
	u64 wait_ns;
	u64 switches;
};

/* One thread, as one watch sees it. */
struct mutastat_thread {
	struct mutastat_record record;
	struct mutastat_cpu __percpu *cpus;

	/* Written by whoever may write the record's state. */
	s64 cycles;		/* less the time now, and so negative, while on a CPU */
	u64 since;		/* its last change of state */
	u64 woken;
	u8 running_lane;
	u8 waiting_lane;
	bool in_stalled_lane;
	bool in_pausing_lane;
	struct mutastat_counts counts;

	/* Under the watch's lock. */
	u8 role;
	u8 generation;
	u8 rule;
	bool final;		/* it ended with the process, and stays in the results */
	pid_t tid;		/* in the owner's namespace, for when the task no longer has one */
	char comm[TASK_COMM_LEN];	/* the rename hook runs before the task's own changes */
	struct mutastat_watch *watch;
	struct list_head list;	/* the watch's, and then its pool's */
	u64 serial;
	struct mutastat_account first;	/* when the watch met it */
	struct mutastat_account folded;	/* when last added to its role */
	struct mutastat_open_spans spans;

	union {
		struct llist_node dead;
		unsigned long grace;	/* in the pool, the RCU state to wait for */
	};
};

/* A watch's threads. */
struct mutastat_threads {
	struct list_head list;	/* in order of serial; adding takes the lock, removal the mutex too */
	struct llist_head dead;
	struct mutastat_thread *bookmark;	/* where the last reader stopped; under the mutex */
	/* Under the watch's lock. */
	u64 last_serial;
	u64 last_to_die;
	unsigned int records;
	unsigned int alive;
	unsigned int finals;
	unsigned int by_role[__MUTASTAT_ROLE_MAX];
	unsigned int most_by_role[__MUTASTAT_ROLE_MAX];
	struct mutastat_account accounts[__MUTASTAT_ROLE_MAX];
	unsigned int missing;	/* threads that could not be given a record */
	bool closed;
};

/* Every watch's view of @task. */
#define for_each_view_of(thread, task) for_each_record(thread, task, false)

/* Needs the watch's mutex, which keeps records from being removed. */
#define for_each_watched_thread(thread, watch) \
	list_for_each_entry_lockless(thread, &(watch)->threads.list, list)

static inline u64 mutastat_thread_cycles(const struct mutastat_thread *thread, u64 now)
{
	s64 cycles = data_race(READ_ONCE(thread->cycles));

	return cycles < 0 ? max_t(s64, cycles + now, 0) : cycles;
}

static inline void mutastat_threads_count_in(struct mutastat_threads *threads, u8 role)
{
	threads->by_role[role]++;
	threads->most_by_role[role] = max(threads->most_by_role[role], threads->by_role[role]);
}

/* thread.c */
void mutastat_thread_init(struct mutastat_thread *thread, struct mutastat_watch *watch,
			  struct task_struct *task, bool is_new);
void mutastat_thread_seed(struct mutastat_thread *thread);
void mutastat_thread_fold(struct mutastat_thread *thread);
bool mutastat_thread_is_folded(const struct mutastat_thread *thread);
bool mutastat_thread_apply_rules(struct mutastat_thread *thread);
void mutastat_thread_inherit(struct mutastat_thread *thread, const struct mutastat_thread *parent);
void mutastat_thread_settle_running(void);
void mutastat_thread_poke_init(void);
void mutastat_thread_poke_exit(void);
struct mutastat_thread *mutastat_thread_find(const struct mutastat_watch *watch,
					     const struct task_struct *task);
void mutastat_thread_settle(struct mutastat_thread *thread, enum mutastat_state state, u64 now);
void mutastat_thread_event(struct mutastat_thread *thread, enum mutastat_state state);
void mutastat_thread_woken(struct mutastat_thread *thread);
void mutastat_thread_reconsider(struct task_struct *task, const char *comm);
void mutastat_thread_account(const struct mutastat_thread *thread,
			     struct mutastat_account *account);
struct mutastat_who mutastat_thread_who(const struct mutastat_thread *thread);

/* roster.c */
void mutastat_thread_born(struct mutastat_watch *watch, struct task_struct *task);
void mutastat_thread_retire(struct mutastat_thread *thread, u64 now);
struct task_struct *mutastat_live_thread(struct pid *pid);

void mutastat_threads_end_span(struct mutastat_watch *watch, unsigned int span);
void mutastat_threads_init(struct mutastat_threads *threads);
int mutastat_threads_attach(struct mutastat_watch *watch);
void mutastat_threads_apply_rules(struct mutastat_watch *watch);
void mutastat_threads_fold(struct mutastat_watch *watch);
void mutastat_threads_reap(struct mutastat_watch *watch);
void mutastat_threads_close(struct mutastat_watch *watch);
void mutastat_threads_free(struct mutastat_watch *watch);

#endif
