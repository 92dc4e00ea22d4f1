/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_THREAD_H
#define MUTASTAT_THREAD_H

#include <linux/hash.h>
#include <linux/llist.h>
#include <linux/rculist.h>
#include <linux/sched.h>

#include "cells.h"
#include "compat.h"
#include "span.h"

#define THREAD_TABLE_BITS	15
#define MAX_THREADS_PER_WATCH	(1U << (LANE_COUNT_BITS - 2))

enum mutastat_state {
	THREAD_SLEEPING = MUTASTAT_THREAD_STATE_SLEEPING,
	THREAD_WAITING = MUTASTAT_THREAD_STATE_WAITING,
	THREAD_RUNNING = MUTASTAT_THREAD_STATE_RUNNING,
	THREAD_UNKNOWN,
	THREAD_DEAD,
};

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
	struct hlist_node node;
	struct task_struct *task;
	struct mutastat_cpu __percpu *cpus;

	/*
	 * Written by the scheduler's hooks, which the task's run-queue lock
	 * serialises, and by the task itself with interrupts off. Anyone else
	 * sets @slow, which sends the next hook to mutastat_thread_settle().
	 */
	s64 cycles;		/* less the time now, and so negative, while on a CPU */
	u64 switches;
	union {
		struct {
			u8 state;
			u8 slow;
		};
		__le16 fast_state;
	};
	u8 running_lane;
	u8 waiting_lane;
	bool in_stalled_lane;
	bool in_pausing_lane;

	/* Under the watch's lock. */
	u8 role;
	u8 generation;
	u8 rule;
	char comm[TASK_COMM_LEN];	/* the rename hook runs before the task's own changes */
	struct mutastat_watch *watch;
	struct list_head list;
	u64 serial;
	struct mutastat_account first;	/* when the watch met it */
	struct mutastat_account folded;	/* when last added to its role */
	struct mutastat_open_spans spans;

	union {
		struct llist_node dead;
		struct rcu_head rcu;
	};
};

/* A watch's threads. */
struct mutastat_threads {
	struct list_head list;	/* in order of serial; adding takes the lock, removal the mutex too */
	struct llist_head dead;
	/* Under the watch's lock. */
	u64 last_serial;
	u64 last_to_die;
	unsigned int records;
	unsigned int alive;
	unsigned int by_role[__MUTASTAT_ROLE_MAX];
	struct mutastat_account accounts[__MUTASTAT_ROLE_MAX];
	unsigned int missing;	/* threads that could not be given a record */
	bool closed;
};

extern struct hlist_head mutastat_thread_table[1 << THREAD_TABLE_BITS];

/* Keyed on the task, since exec from a non-leader swaps ids. */
static __always_inline struct hlist_head *mutastat_thread_bucket(const struct task_struct *task)
{
	return &mutastat_thread_table[hash_32((unsigned long)task, THREAD_TABLE_BITS)];
}

/* Every watch's record of @of. Needs RCU, or preemption off. */
#define for_each_record(thread, of)						\
	hlist_for_each_entry_rcu(thread, mutastat_thread_bucket(of), node)	\
		for_each_if(likely((thread)->task == (of)))

/* Needs the watch's mutex, which keeps records from being removed. */
#define for_each_watched_thread(thread, watch) \
	list_for_each_entry_lockless(thread, &(watch)->threads.list, list)

static inline u64 mutastat_thread_cycles(const struct mutastat_thread *thread, u64 now)
{
	s64 cycles = data_race(READ_ONCE(thread->cycles));

	return cycles < 0 ? max_t(s64, cycles + now, 0) : cycles;
}

struct mutastat_thread *mutastat_thread_find(const struct mutastat_watch *watch,
					     const struct task_struct *task);
void mutastat_thread_settle(struct mutastat_thread *thread, enum mutastat_state state, u64 now);
void mutastat_thread_event(struct mutastat_thread *thread, enum mutastat_state state);
void mutastat_thread_woken(struct mutastat_thread *thread);
void mutastat_thread_born(struct mutastat_watch *watch, struct task_struct *task);
void mutastat_thread_renamed(struct task_struct *task, const char *comm);
void mutastat_thread_account(const struct mutastat_thread *thread,
			     struct mutastat_account *account);

void mutastat_threads_init(struct mutastat_threads *threads);
int mutastat_threads_attach(struct mutastat_watch *watch);
void mutastat_threads_apply_rules(struct mutastat_watch *watch);
void mutastat_threads_fold(struct mutastat_watch *watch);
void mutastat_threads_reap(struct mutastat_watch *watch);
void mutastat_threads_close(struct mutastat_watch *watch);
void mutastat_threads_free(struct mutastat_watch *watch);

int mutastat_thread_cache_init(void);
void mutastat_thread_cache_exit(void);

#endif
