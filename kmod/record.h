/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_RECORD_H
#define MUTASTAT_RECORD_H

#include <linux/hash.h>
#include <linux/mutastat.h>
#include <linux/rculist.h>
#include <linux/sched.h>

#include "compat.h"

#define RECORD_TABLE_BITS 15

enum mutastat_state {
	THREAD_SLEEPING = MUTASTAT_THREAD_STATE_SLEEPING,
	THREAD_WAITING = MUTASTAT_THREAD_STATE_WAITING,
	THREAD_RUNNING = MUTASTAT_THREAD_STATE_RUNNING,
	THREAD_UNKNOWN,
	THREAD_DEAD,
	/* Not a watch's thread but a library's slot, which keeps no state. */
	RECORD_IS_SLOT,
};

/*
 * What the hooks find for a task. @state is written by the scheduler's hooks,
 * which the task's run-queue lock serialises, and by the task itself with
 * interrupts off. Anyone else sets @slow, which sends the next hook to thread.c.
 */
struct mutastat_record {
	struct hlist_node node;
	struct task_struct *task;
	union {
		struct {
			u8 state;
			u8 slow;
		};
		__le16 fast_state;
	};
};

extern struct hlist_head mutastat_record_table[1 << RECORD_TABLE_BITS];

/* Keyed on the task, since exec from a non-leader swaps ids. Needs RCU, or preemption off. */
static __always_inline struct hlist_head *mutastat_record_bucket(const struct task_struct *task)
{
	return &mutastat_record_table[hash_32((unsigned long)task, RECORD_TABLE_BITS)];
}

/* Each struct *@pos whose member "record" is for @of, and is or is not a slot. */
#define for_each_record(pos, of, is_slot)					\
	hlist_for_each_entry_rcu(pos, mutastat_record_bucket(of), record.node)	\
		for_each_if((pos)->record.task == (of) &&			\
			    (READ_ONCE((pos)->record.state) == RECORD_IS_SLOT) == (is_slot))

void mutastat_record_hash(struct mutastat_record *record);
void mutastat_record_unhash(struct mutastat_record *record);

#endif
