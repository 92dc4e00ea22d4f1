/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_SLOT_H
#define MUTASTAT_SLOT_H

#include "client.h"
#include "record.h"

/* One thread, as its process's library sees it. */
struct mutastat_slot {
	struct mutastat_record record;
	struct mutastat_clock_slot *clock;
	struct mutastat_client *client;
	u32 index;
	u32 role;	/* 0, or what mutastat_pack_role() made of the role that it gave itself */
	union {
		struct llist_node dead;
		struct rcu_head rcu;
	};
};

#define for_each_slot_of(slot, task) for_each_record(slot, task, true)

static inline u32 mutastat_pack_role(u8 role, u8 generation)
{
	return BIT(16) | generation << 8 | role;
}

/*
 * The program cannot write the page, so what the hooks read back from it is their own.
 * @now is always the counter, which is what the program adds. A slice begins and ends
 * on one CPU, so that stays right even where the counter is no good for anything else.
 */
static __always_inline void mutastat_slot_in(struct mutastat_slot *slot, u64 now)
{
	struct mutastat_clock_slot *clock = slot->clock;

	clock->cycles -= now;
}

static __always_inline void mutastat_slot_out(struct mutastat_slot *slot, u64 now)
{
	struct mutastat_clock_slot *clock = slot->clock;

	clock->cycles += now;
	clock->switches++;
}

struct mutastat_slot *mutastat_slot_find(const struct mutastat_client *client,
					 const struct task_struct *task);
struct mutastat_slot *mutastat_slot_own(struct mutastat_client *client);
u32 mutastat_slot_role(const struct task_struct *task);
void mutastat_slot_exec(void);
void mutastat_slot_died(struct mutastat_slot *slot);
void mutastat_slots_reap(struct mutastat_client *client);
void mutastat_slots_close(struct mutastat_client *client);
void mutastat_slots_free(struct mutastat_client *client);

#endif
