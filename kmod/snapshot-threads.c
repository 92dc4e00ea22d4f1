// SPDX-License-Identifier: GPL-2.0
/* A reading of a watch's threads, one at a time, since there may be very many. */
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "counts.h"
#include "phases.h"
#include "snapshot.h"

/* Returns false for a thread that is gone. */
static bool read_thread(struct mutastat_thread *thread, struct mutastat_thread_snapshot *out)
{
	struct mutastat_watch *watch = thread->watch;
	u8 state = data_race(READ_ONCE(thread->record.state));

	out->tid = task_pid_vnr(thread->record.task);
	out->state = state == THREAD_UNKNOWN ? THREAD_SLEEPING : state;
	out->usage.valid = true;
	out->usage.threads = 1;
	mutastat_thread_account(thread, &out->usage.account);
	out->usage.counts = data_race(thread->counts);

	raw_spin_lock_irq(&watch->lock);
	memcpy(out->comm, thread->comm, sizeof(out->comm));
	if (thread->final) {
		out->state = MUTASTAT_THREAD_STATE_EXITED;
		out->tid = task_active_pid_ns(current) == watch->owner_ns ? thread->tid : 0;
	} else if (state == THREAD_DEAD) {
		out->tid = 0;
	}
	out->generation = thread->generation;
	out->rule = thread->rule;
	out->usage.role = thread->role;
	out->usage.cycles = mutastat_thread_cycles(thread, mutastat_now());
	raw_spin_unlock_irq(&watch->lock);
	out->usage.cpu_ns = mutastat_cycles_to_ns(out->usage.cycles);
	return out->tid;
}

static void read_thread_phases(struct mutastat_client *client, const struct task_struct *task,
			       struct mutastat_thread_snapshot *out)
{
	const struct mutastat_phase_slot *slot = client ? mutastat_phases_of(client, task) : NULL;
	unsigned int i, count;
	u64 longest_span;

	out->nr_phases = 0;
	out->longest_phase = NULL;
	if (!slot)
		return;
	/* Pairs with mutastat_span_intern(). */
	count = smp_load_acquire(&client->nr_spans);
	longest_span = READ_ONCE(slot->longest_span);
	out->longest_ns = mutastat_nonzero_ns(READ_ONCE(slot->longest));
	for (i = 0; i < count; i++) {
		struct mutastat_phase phase = mutastat_phase_of(&client->spans[i], &slot->spans[i]);

		phase.max_ns = 0;
		if (phase.wall_ns)
			out->phases[out->nr_phases++] = phase;
		if (i == longest_span && out->longest_ns)
			out->longest_phase = client->spans[i].name;
	}
}

static bool is_listed(const struct mutastat_thread *thread)
{
	return data_race(thread->record.state != THREAD_DEAD || thread->final);
}

/* Sets the cursor's threshold, so that the others cost a comparison and not a message. */
static void find_busiest(struct mutastat_watch *watch, struct mutastat_thread_cursor *cursor)
{
	unsigned int count = cursor->busiest, i;
	u64 most[MUTASTAT_MAX_BUSIEST] = {};
	struct mutastat_thread *thread;
	u64 now = mutastat_now();

	for_each_watched_thread(thread, watch) {
		u64 cycles = mutastat_thread_cycles(thread, now);

		if (cycles <= most[count - 1] || !is_listed(thread))
			continue;
		for (i = count - 1; i && most[i - 1] < cycles; i--)
			most[i] = most[i - 1];
		most[i] = cycles;
	}
	cursor->least_cycles = most[count - 1];
	for (cursor->ties = 0; count && most[count - 1] == cursor->least_cycles; count--)
		cursor->ties++;
}

/* A thread that has run since the threshold was set can pass it too. */
static bool is_wanted(const struct mutastat_thread_cursor *cursor, u64 cycles)
{
	return !cursor->busiest || cycles > cursor->least_cycles ||
	       (cycles == cursor->least_cycles && cursor->ties);
}

/* The place in the list to go on from. Without the bookmark, a long dump would be quadratic. */
static struct list_head *resume_at(struct mutastat_threads *threads, u64 serial)
{
	return threads->bookmark && threads->bookmark->serial <= serial ? &threads->bookmark->list :
									  &threads->list;
}

/* Visits the live threads from @cursor on, until @visit returns nonzero. */
int mutastat_snapshot_threads(struct mutastat_watch *watch, struct mutastat_thread_cursor *cursor,
			      mutastat_thread_visitor *visit, void *arg)
{
	struct mutastat_thread_snapshot *snapshot = kzalloc(sizeof(*snapshot), GFP_KERNEL);
	struct mutastat_threads *threads = &watch->threads;
	struct mutastat_client *client;
	struct mutastat_thread *thread;
	int ret = 0;
	u64 now;

	if (!snapshot)
		return -ENOMEM;
	client = mutastat_client_get(watch->pid, NULL);
	mutex_lock(&watch->mutex);
	snapshot->usage.counted = mutastat_counts_update(watch) == MUTASTAT_PMU_COUNTING;
	if (cursor->busiest && !cursor->serial)
		find_busiest(watch, cursor);
	/* After the threshold, which a running thread would otherwise fall short of. */
	now = mutastat_now();
	thread = list_entry(resume_at(threads, cursor->serial), struct mutastat_thread, list);
	list_for_each_entry_continue_rcu(thread, &threads->list, list) {
		u64 cycles = mutastat_thread_cycles(thread, now);

		if (thread->serial <= cursor->serial || !is_wanted(cursor, cycles) ||
		    !read_thread(thread, snapshot))
			continue;
		read_thread_phases(client, thread->record.task, snapshot);
		ret = visit(snapshot, arg);
		if (ret)
			break;
		cursor->serial = thread->serial;
		cursor->ties -= cycles == cursor->least_cycles;
		threads->bookmark = thread;
		cond_resched();
	}
	mutex_unlock(&watch->mutex);
	mutastat_client_put(client);
	kfree(snapshot);
	return ret;
}
