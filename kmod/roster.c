// SPDX-License-Identifier: GPL-2.0
/*
 * A watch's set of threads: finding them, and their birth and death.
 *
 * A record holds a reference to its task, so the key cannot be reused while it
 * is in the table. It leaves the table at the task's last switch, or when the
 * watch is closed, and is freed or reused a grace period later, since every hook
 * runs under RCU or with preemption off.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "watch.h"

/* Dead records, and so their tasks, wait for the worker in batches of this many. */
#define REAP_BATCH 256
/* Enough for those born between two batches, and for those still in their grace period. */
#define MAX_SPARES (4 * REAP_BATCH)
#define ADOPT_BATCH 64
#define MAX_FINAL_THREADS 1024
/* A thread that stays in the results keeps its task for as long as the watch lasts. */
#define FINAL_THREAD_BYTES sizeof(struct task_struct)

/* A thread of the process @pid that still has its mm, or NULL. Needs RCU. */
struct task_struct *mutastat_live_thread(struct pid *pid)
{
	struct task_struct *leader = pid_task(pid, PIDTYPE_TGID), *task;

	if (leader) {
		compat_for_each_thread(leader, task)
			if (READ_ONCE(task->mm))
				return task;
	}
	return NULL;
}

static void unhash(struct mutastat_thread *thread)
{
	mutastat_record_unhash(&thread->record);
}

static void drop_alive(struct mutastat_watch *watch)
{
	if (--watch->threads.alive)
		return;
	watch->end = mutastat_moment_now();
	WRITE_ONCE(watch->exited, true);
	mutastat_cells_hurry(&watch->cells);
}

/* At its last switch, under the watch's lock. */
void mutastat_thread_retire(struct mutastat_thread *thread, u64 now)
{
	struct mutastat_watch *watch = thread->watch;
	struct mutastat_threads *threads = &watch->threads;
	bool last = threads->alive == 1 ||
		    data_race(thread->record.task->signal->flags) & SIGNAL_GROUP_EXIT;

	mutastat_spans_abandon(thread, last ? SPANS_PROCESS_EXIT : SPANS_THREAD_EXIT, now);
	mutastat_thread_settle(thread, THREAD_DEAD, now);
	unhash(thread);
	threads->by_role[thread->role]--;
	thread->final = last && threads->finals < MAX_FINAL_THREADS &&
			mutastat_user_take(watch->user, USE_BYTES, FINAL_THREAD_BYTES);
	threads->finals += thread->final;
	threads->last_to_die = thread->serial;
	llist_add(&thread->dead, &threads->dead);
	drop_alive(watch);
	if (threads->records - threads->alive == REAP_BATCH)
		mutastat_cells_hurry(&watch->cells);
}

/* Returns false if the task needs no record after all, or cannot have one. */
static bool insert(struct mutastat_watch *watch, struct mutastat_thread *thread,
		   const struct mutastat_thread *parent)
{
	struct mutastat_threads *threads = &watch->threads;

	if (threads->closed || watch->exited || mutastat_thread_find(watch, thread->record.task))
		return false;
	get_task_struct(thread->record.task);
	thread->serial = ++threads->last_serial;
	threads->records++;
	threads->alive++;
	mutastat_threads_count_in(threads, thread->role);
	list_add_tail_rcu(&thread->list, &threads->list);
	mutastat_record_hash(&thread->record);

	/* From here on the hooks see the record. Catch up with what they did not. */
	smp_mb();
	data_race(memcpy(thread->comm, thread->record.task->comm, sizeof(thread->comm) - 1));
	if (parent)
		mutastat_thread_inherit(thread, parent);
	else
		mutastat_thread_apply_rules(thread);
	if (data_race(thread->record.task->flags) & PF_EXITING)
		mutastat_thread_retire(thread, mutastat_now());
	return true;
}

/*
 * Gives @task a record, unless it has one. @parent is the caller's own record if it has
 * just made @task. Without that, the state is unknown. Called under RCU.
 */
static int adopt(struct mutastat_watch *watch, struct task_struct *task,
		 const struct mutastat_thread *parent)
{
	struct mutastat_thread *thread;
	bool inserted;

	if (data_race(task->flags) & PF_EXITING)
		return 0;
	if (data_race(watch->threads.records) >= MAX_THREADS_PER_WATCH)
		return -E2BIG;
	thread = mutastat_pool_take(watch);
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	mutastat_thread_init(thread, watch, task, parent);

	/*
	 * A rename holds the task lock from its hook until the name has changed. Where it does
	 * not, as in 7.3, one that is between the two just now is missed.
	 */
	task_lock(task);
	raw_spin_lock_irq(&watch->lock);
	inserted = insert(watch, thread, parent);
	raw_spin_unlock_irq(&watch->lock);
	task_unlock(task);
	if (!inserted)
		mutastat_pool_free(watch, thread);
	return 0;
}

/* Called under RCU. A thread that gets no record now is looked for again by the worker. */
void mutastat_thread_born(struct mutastat_watch *watch, struct task_struct *task)
{
	/* A search for threads may have met it first. */
	if (!adopt(watch, task, mutastat_thread_find(watch, current)) ||
	    mutastat_thread_find(watch, task))
		return;
	atomic64_inc(&watch->lost_events);
	raw_spin_lock_irq(&watch->lock);
	/* While a thread is missing, no death is the last. */
	if (!watch->exited && !watch->threads.missing++)
		watch->threads.alive++;
	raw_spin_unlock_irq(&watch->lock);
	mutastat_cells_hurry(&watch->cells);
}

/* Calls @fn under the lock for each thread, except those that @skip, if given, picks without it. */
static __always_inline void visit_locked(struct mutastat_watch *watch,
					 void (*fn)(struct mutastat_thread *),
					 bool (*skip)(const struct mutastat_thread *))
{
	struct mutastat_thread *thread;

	lockdep_assert_held(&watch->mutex);
	for_each_watched_thread(thread, watch) {
		if (!skip || !skip(thread)) {
			raw_spin_lock_irq(&watch->lock);
			fn(thread);
			raw_spin_unlock_irq(&watch->lock);
		}
		cond_resched();
	}
}

/* Leaves RCU for a moment. Returns whether @task is still on its process's list. */
static bool take_breath(struct task_struct *task)
{
	bool listed;

	get_task_struct(task);
	rcu_read_unlock();
	cond_resched();
	rcu_read_lock();
	listed = pid_alive(task);
	put_task_struct(task);
	return listed;
}

/* Returns -EAGAIN if it lost its place. Called under RCU. */
static int adopt_listed(struct mutastat_watch *watch)
{
	struct task_struct *member = pid_task(watch->pid, PIDTYPE_TGID), *task;
	unsigned int adopted = 0;
	int err;

	if (!member)
		return 0;
	compat_for_each_thread(member, task) {
		if (mutastat_thread_find(watch, task))
			continue;
		err = adopt(watch, task, NULL);
		if (err)
			return err;
		if (++adopted % ADOPT_BATCH)
			continue;
		if (!take_breath(task))
			return -EAGAIN;
		member = task;
	}
	return 0;
}

static int adopt_all(struct mutastat_watch *watch)
{
	int err;

	rcu_read_lock();
	do {
		err = adopt_listed(watch);
	} while (err == -EAGAIN);
	rcu_read_unlock();
	mutastat_thread_settle_running();
	visit_locked(watch, mutastat_thread_seed, NULL);
	return err;
}

/* Finds the process's threads. The hooks must already know the watch. */
int mutastat_threads_attach(struct mutastat_watch *watch)
{
	int err = adopt_all(watch);

	raw_spin_lock_irq(&watch->lock);
	if (!err && !watch->threads.last_serial)
		err = -ESRCH;
	drop_alive(watch);
	raw_spin_unlock_irq(&watch->lock);
	return err;
}

static void reapply_rules(struct mutastat_thread *thread)
{
	mutastat_thread_apply_rules(thread);
}

void mutastat_threads_apply_rules(struct mutastat_watch *watch)
{
	visit_locked(watch, reapply_rules, NULL);
	mutastat_thread_settle_running();
}

/* Closes a span wherever it is open, since its end can no longer be seen. */
void mutastat_threads_end_span(struct mutastat_watch *watch, unsigned int span)
{
	struct mutastat_thread *thread;

	lockdep_assert_held(&watch->mutex);
	for_each_watched_thread(thread, watch) {
		raw_spin_lock_irq(&watch->lock);
		if (!watch->threads.closed)
			mutastat_spans_end_for(thread, span, mutastat_now());
		raw_spin_unlock_irq(&watch->lock);
	}
	mutastat_thread_settle_running();
}

/* Brings the roles' accounts up to date. */
void mutastat_threads_fold(struct mutastat_watch *watch)
{
	visit_locked(watch, mutastat_thread_fold, mutastat_thread_is_folded);
}

/* While a thread is missing, the process can end before the watch knows. */
static bool is_over(const struct mutastat_watch *watch)
{
	bool over;

	rcu_read_lock();
	over = READ_ONCE(watch->exited) || !mutastat_live_thread(watch->pid);
	rcu_read_unlock();
	return over;
}

/* Folds a dead thread into its role. Unless it is final, the record is not ours afterwards. */
static void bury(struct mutastat_watch *watch, struct mutastat_thread *thread, unsigned long grace)
{
	struct mutastat_threads *threads = &watch->threads;
	struct task_struct *task = thread->record.task;
	bool final, last;

	raw_spin_lock_irq(&watch->lock);
	mutastat_thread_fold(thread);
	last = thread->serial == threads->last_to_die;
	final = thread->final;
	if (!final) {
		if (threads->bookmark == thread)
			threads->bookmark = NULL;
		threads->records--;
		mutastat_pool_keep(watch, thread, grace);
	}
	raw_spin_unlock_irq(&watch->lock);
	if (last && is_over(watch))
		mutastat_target_died(&watch->target, task);
	if (!final)
		put_task_struct(task);
}

/* Buries dead threads, and looks for live ones that have no record. */
void mutastat_threads_reap(struct mutastat_watch *watch)
{
	struct mutastat_threads *threads = &watch->threads;
	struct llist_node *dead = llist_del_all(&threads->dead);
	/* Spares that still wait ask again: a period that overlaps an expedited one may not count. */
	unsigned long grace = dead || READ_ONCE(watch->pool.count) ? start_poll_synchronize_rcu() : 0;
	struct mutastat_thread *thread, *next;
	unsigned int missing;

	lockdep_assert_held(&watch->mutex);
	llist_for_each_entry_safe(thread, next, dead, dead)
		bury(watch, thread, grace);
	mutastat_pool_trim(watch, dead ? MAX_SPARES : 0);
	missing = READ_ONCE(threads->missing);
	if (!missing || adopt_all(watch))
		return;
	raw_spin_lock_irq(&watch->lock);
	threads->missing -= missing;
	if (!threads->missing)
		drop_alive(watch);
	raw_spin_unlock_irq(&watch->lock);
}

/* Takes every record out of the hooks' sight, for good. */
void mutastat_threads_close(struct mutastat_watch *watch)
{
	raw_spin_lock_irq(&watch->lock);
	watch->threads.closed = true;
	raw_spin_unlock_irq(&watch->lock);
	visit_locked(watch, unhash, NULL);
}

/* A grace period after mutastat_threads_close(). */
void mutastat_threads_free(struct mutastat_watch *watch)
{
	struct mutastat_thread *thread, *next;

	list_for_each_entry_safe(thread, next, &watch->threads.list, list) {
		put_task_struct(thread->record.task);
		if (thread->final)
			mutastat_user_return(watch->user, USE_BYTES, FINAL_THREAD_BYTES);
		mutastat_pool_free(watch, thread);
		cond_resched();
	}
	INIT_LIST_HEAD(&watch->threads.list);
	watch->threads.bookmark = NULL;
	mutastat_pool_drain(watch);
}

void mutastat_threads_init(struct mutastat_threads *threads)
{
	INIT_LIST_HEAD(&threads->list);
	/* Until mutastat_threads_attach() is done, no death is the last. */
	threads->alive = 1;
}
