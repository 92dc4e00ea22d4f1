// SPDX-License-Identifier: GPL-2.0
/*
 * Slots: each is a thread's place in its client's pages.
 *
 * A thread only ever takes a slot for itself, with the hooks in place, so its
 * last switch is certain to be seen, and the slot needs no reference to it.
 */
#include <linux/slab.h>

#include "clock.h"
#include "hooks.h"
#include "phases.h"
#include "slot.h"

#define SLOT_BYTES (sizeof(struct mutastat_slot) + sizeof(struct mutastat_clock_slot) + \
		    sizeof(struct mutastat_phase_slot))

/* Needs RCU. */
struct mutastat_slot *mutastat_slot_find(const struct mutastat_client *client,
					 const struct task_struct *task)
{
	struct mutastat_slot *slot;

	for_each_slot_of(slot, task) {
		if (slot->client == client)
			return slot;
	}
	return NULL;
}

/* The packed role that @task gave itself, or 0. Needs RCU. */
u32 mutastat_slot_role(const struct task_struct *task)
{
	struct mutastat_slot *slot;
	u32 role = 0;

	for_each_slot_of(slot, task)
		role = role ?: READ_ONCE(slot->role);
	return role;
}

/*
 * Another process can keep the old program's pages, and must learn nothing of
 * the new one, which may be privileged. Needs RCU.
 */
void mutastat_slot_exec(void)
{
	struct mutastat_slot *slot;
	unsigned long flags;

	local_irq_save(flags);
	for_each_slot_of(slot, current)
		mutastat_slot_died(slot);
	local_irq_restore(flags);
}

static void start_clock(struct mutastat_slot *slot)
{
	struct mutastat_clock_slot *clock = slot->clock;
	u64 cycles;

	clock->switches = 0;
	local_irq_disable();
	cycles = mutastat_ns_to_cycles(data_race(current->se.sum_exec_runtime));
	clock->born = mutastat_counter() - cycles;
	WRITE_ONCE(clock->cycles, -clock->born);
	mutastat_record_hash(&slot->record);
	local_irq_enable();
	/* Another thread finds the slot by this, and must then find the clock started. */
	smp_store_release(&clock->tid, task_pid_vnr(current));
}

/* Charged in advance, since refusing a page when it is touched would kill the program. */
static int pay_for(struct mutastat_client *client, u32 index)
{
	if (index < client->paid_slots)
		return 0;
	if (!mutastat_client_pay(client, SLOT_BYTES))
		return -EDQUOT;
	client->paid_slots++;
	return 0;
}

static struct mutastat_slot *create(struct mutastat_client *client)
{
	struct mutastat_slot *slot = kzalloc(sizeof(*slot), GFP_KERNEL_ACCOUNT);
	unsigned long offset;
	int err;

	if (!slot)
		return ERR_PTR(-ENOMEM);
	mutastat_slots_reap(client);
	/* The lowest free index, so the paid slots are the first ones. */
	err = xa_alloc(&client->slots, &slot->index, NULL, XA_LIMIT(0, MUTASTAT_MAX_SLOTS - 1),
		       GFP_KERNEL);
	if (err) {
		kfree(slot);
		return ERR_PTR(err == -EBUSY ? -ENOSPC : err);
	}
	offset = MUTASTAT_CLOCKS_OFFSET + slot->index * sizeof(*slot->clock);
	err = pay_for(client, slot->index);
	if (!err && !mutastat_client_page(client, offset >> PAGE_SHIFT))
		err = -ENOMEM;
	if (err) {
		xa_erase(&client->slots, slot->index);
		kfree(slot);
		return ERR_PTR(err);
	}
	xa_store(&client->slots, slot->index, slot, GFP_KERNEL);
	slot->record.task = current;
	slot->record.state = RECORD_IS_SLOT;
	slot->client = client;
	slot->clock = mutastat_client_peek(client, offset);
	start_clock(slot);
	return slot;
}

/* The caller's slot, made if need be, or an ERR_PTR(). It lasts while the caller holds @client. */
struct mutastat_slot *mutastat_slot_own(struct mutastat_client *client)
{
	struct mutastat_slot *slot;
	int err = 0;

	mutex_lock(&client->mutex);
	if (client->closed)
		err = -ENOTCONN;
	else if (!client->hooked)
		err = mutastat_hooks_get();
	if (err) {
		slot = ERR_PTR(err);
	} else {
		client->hooked = true;
		rcu_read_lock();
		slot = mutastat_slot_find(client, current);
		rcu_read_unlock();
		slot = slot ?: create(client);
	}
	mutex_unlock(&client->mutex);
	return slot;
}

/* At the thread's last switch, or its exec. */
void mutastat_slot_died(struct mutastat_slot *slot)
{
	mutastat_slot_out(slot, mutastat_counter());
	WRITE_ONCE(slot->clock->tid, 0);
	mutastat_record_unhash(&slot->record);
	llist_add(&slot->dead, &slot->client->dead_slots);
}

/* Makes exited threads' slots free for others. */
void mutastat_slots_reap(struct mutastat_client *client)
{
	struct mutastat_slot *slot, *next;

	lockdep_assert_held(&client->mutex);
	llist_for_each_entry_safe(slot, next, llist_del_all(&client->dead_slots), dead) {
		mutastat_phases_retire(client, slot->index);
		xa_erase(&client->slots, slot->index);
		kfree_rcu(slot, rcu);
	}
}

void mutastat_slots_close(struct mutastat_client *client)
{
	struct mutastat_slot *slot;
	unsigned long index;

	lockdep_assert_held(&client->mutex);
	xa_for_each(&client->slots, index, slot) {
		local_irq_disable();
		mutastat_record_unhash(&slot->record);
		local_irq_enable();
	}
}

/* A grace period after mutastat_slots_close(). */
void mutastat_slots_free(struct mutastat_client *client)
{
	struct mutastat_slot *slot;
	unsigned long index;

	xa_for_each(&client->slots, index, slot)
		kfree(slot);
	xa_destroy(&client->slots);
}
