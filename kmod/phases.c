// SPDX-License-Identifier: GPL-2.0
/*
 * The phases that a program times in its own pages, with no system call.
 *
 * Whenever a watch starts, is reset or is read, and when the client closes, the
 * slots are summed and every watch of the process is told what has been added.
 * So each watch has its own totals and maxima, and they survive a crash.
 *
 * The program may write anything there at any time. The numbers are only ever
 * added up, and none is a length or a divisor.
 */
#include "phases.h"
#include "slot.h"
#include "watch.h"

/* Returns the span's index in the phase slots, or -E2BIG. */
int mutastat_phases_define(struct mutastat_client *client, const struct mutastat_span *span)
{
	int index;

	mutex_lock(&client->mutex);
	index = mutastat_span_intern(client->spans, &client->nr_spans, span);
	if (index >= 0 && span->kind != MUTASTAT_SPAN_KIND_PLAIN)
		WRITE_ONCE(client->self_reported, true);
	mutex_unlock(&client->mutex);
	return index;
}

static struct mutastat_phase_slot *slot_at(struct mutastat_client *client, unsigned long index)
{
	return mutastat_client_peek(client, MUTASTAT_PHASES_OFFSET +
					    index * sizeof(struct mutastat_phase_slot));
}

/* The task's phases, or NULL. They can be read for as long as the caller holds @client. */
const struct mutastat_phase_slot *mutastat_phases_of(struct mutastat_client *client,
						     const struct task_struct *task)
{
	const struct mutastat_phase_slot *phases;
	const struct mutastat_slot *slot;

	rcu_read_lock();
	slot = mutastat_slot_find(client, task);
	phases = slot ? slot_at(client, slot->index) : NULL;
	rcu_read_unlock();
	return phases;
}

static void add_slot(const struct mutastat_client *client, struct mutastat_phase_counters *sums,
		     struct mutastat_phase_slot *slot)
{
	unsigned int i;

	for (i = 0; i < client->nr_spans; i++) {
		struct mutastat_phase_counters *from = &slot->spans[i];
		struct mutastat_phase_counters read = {
			.count = READ_ONCE(from->count),
			.wall = READ_ONCE(from->wall),
			.cpu = READ_ONCE(from->cpu),
			.max = READ_ONCE(from->max) ? xchg(&from->max, 0) : 0,
		};

		mutastat_phase_add(&sums[i], &read);
	}
}

/* Keeps an exited thread's phases, and clears its slot for the next. */
void mutastat_phases_retire(struct mutastat_client *client, u32 index)
{
	struct mutastat_phase_slot *slot = slot_at(client, index);

	lockdep_assert_held(&client->mutex);
	if (!slot)
		return;
	add_slot(client, client->retired, slot);
	memset(slot, 0, offsetof(struct mutastat_phase_slot, reserved));
}

/* Leaves in @client->scratch what has been added since the last call. */
static void take_news(struct mutastat_client *client)
{
	struct mutastat_phase_counters *news = client->scratch;
	unsigned long index;
	unsigned int i;
	void *entry;

	mutastat_slots_reap(client);
	memcpy(news, client->retired, client->nr_spans * sizeof(*news));
	xa_for_each(&client->slots, index, entry) {
		struct mutastat_phase_slot *slot = slot_at(client, index);

		if (slot)
			add_slot(client, news, slot);
		cond_resched();
	}
	for (i = 0; i < client->nr_spans; i++) {
		news[i].count -= client->told[i].count;
		news[i].wall -= client->told[i].wall;
		news[i].cpu -= client->told[i].cpu;
		mutastat_phase_add(&client->told[i], &news[i]);
		client->retired[i].max = 0;
	}
}

static bool has_execed(const struct mutastat_client *client)
{
	struct task_struct *task;
	struct mm_struct *mm;

	rcu_read_lock();
	task = mutastat_live_thread(client->pid);
	mm = task ? READ_ONCE(task->mm) : NULL;
	rcu_read_unlock();
	return mm && mm != client->mm;
}

void mutastat_phases_tell(struct mutastat_client *client)
{
	struct mutastat_watch *watch;
	unsigned int i;

	mutex_lock(&client->mutex);
	if (client->muted) {
		mutex_unlock(&client->mutex);
		return;
	}
	client->muted = has_execed(client);
	if (client->nr_spans)
		take_news(client);
	rcu_read_lock();
	for_each_watch_of(watch, client->pid) {
		for (i = 0; i < client->nr_spans; i++)
			mutastat_span_report(watch, &client->spans[i], &client->scratch[i]);
		if (READ_ONCE(client->self_reported))
			WRITE_ONCE(watch->spans.self_reported, true);
	}
	rcu_read_unlock();
	mutex_unlock(&client->mutex);
}

/* The same for a process, if it is a client. */
void mutastat_phases_update(const struct pid *pid)
{
	struct mutastat_client *client = mutastat_client_get(pid, NULL);

	if (client)
		mutastat_phases_tell(client);
	mutastat_client_put(client);
}
