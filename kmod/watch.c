// SPDX-License-Identifier: GPL-2.0
/*
 * A watch's life.
 *
 * Readers find it by id and hold a reference. Hooks find it through the watch
 * table or a thread's record, and hold only RCU; probes through their consumer.
 * So it ends in this order: unpublish it from all of these; wait for a grace
 * period, after which nothing can ask for the worker; drain the worker; free the
 * threads; drop the registry's reference. The last reference frees the rest, so
 * a reader of a deleted watch sees stale figures and nothing worse.
 */
#include <linux/memcontrol.h>
#include <linux/netlink.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>
#include <linux/xarray.h>

#include "counts.h"
#include "hooks.h"
#include "phases.h"
#include "watch.h"

DEFINE_HASHTABLE(mutastat_watch_table, WATCH_TABLE_BITS);

/* Held to change the table or the ids. Nests inside a watch's mutex. */
static DEFINE_MUTEX(registry_mutex);
static DEFINE_XARRAY_ALLOC1(watches);
static u32 next_id;

static const struct mutastat_window_list default_windows = {
	.count = 15,
	.ns = {
		1 * NSEC_PER_MSEC, 2 * NSEC_PER_MSEC, 5 * NSEC_PER_MSEC,
		10 * NSEC_PER_MSEC, 20 * NSEC_PER_MSEC, 50 * NSEC_PER_MSEC,
		100 * NSEC_PER_MSEC, 200 * NSEC_PER_MSEC, 500 * NSEC_PER_MSEC,
		1 * NSEC_PER_SEC, 2 * NSEC_PER_SEC, 5 * NSEC_PER_SEC,
		10 * NSEC_PER_SEC, 20 * NSEC_PER_SEC, 50 * NSEC_PER_SEC,
	},
};

/* Once the process has exited, or the watch is deleted, nothing need stay hooked for it. */
static void unhook(struct mutastat_watch *watch)
{
	mutastat_probes_close(&watch->probes);
	mutastat_counts_stop(watch);
	if (atomic_xchg(&watch->hooked, 0))
		mutastat_hooks_put();
}

static void worker(struct work_struct *work)
{
	struct mutastat_watch *watch = container_of(work, struct mutastat_watch, cells.work.work);
	bool exited = READ_ONCE(watch->exited);
	bool busy;

	mutex_lock(&watch->mutex);
	mutastat_target_refresh(&watch->target, watch->pid);
	if (mutastat_events_wanted(&watch->events)) {
		mutastat_meter_flush(watch);
		busy = true;
	} else {
		busy = mutastat_meter_run(watch);
	}
	mutastat_series_announce(watch);
	mutastat_threads_reap(watch);
	busy = (!exited && (busy || READ_ONCE(watch->threads.missing))) ||
	       READ_ONCE(watch->pool.count);
	mutex_unlock(&watch->mutex);
	mutastat_events_announce(watch, exited);
	mutastat_cells_schedule(&watch->cells, busy);
	if (exited)
		unhook(watch);
	else
		mutastat_probes_cap(&watch->probes);
}

/* With room for all that it can be given later, except threads. Only root adds probes. */
static long watch_bytes(void)
{
	return sizeof(struct mutastat_watch) + mutastat_cells_bytes() +
	       NR_EVENTS * sizeof(struct mutastat_event) +
	       MUTASTAT_MAX_RULES * sizeof(struct mutastat_rule);
}

static enum mutastat_resource counts_as(const struct mutastat_watch *watch)
{
	return watch->own ? USE_OWN_WATCHES : USE_WATCHES;
}

static void release(struct kref *refs)
{
	struct mutastat_watch *watch = container_of(refs, struct mutastat_watch, refs);

	mutastat_probes_free(&watch->probes);
	mutastat_cells_free(&watch->cells);
	mutastat_rules_put(watch->rules);
	kvfree(watch->events.ring);
	mutastat_target_free(&watch->target);
	mem_cgroup_put(watch->memcg);
	put_pid(watch->pid);
	mutastat_user_uncharge(watch->user, USE_BYTES, watch_bytes());
	vfree(watch);
}

/* May sleep. */
void mutastat_watch_put(struct mutastat_watch *watch)
{
	kref_put(&watch->refs, release);
}

static void teardown(struct work_struct *work)
{
	struct mutastat_watch *watch = container_of(work, struct mutastat_watch, teardown.work);

	mutastat_cells_stop(&watch->cells);
	cancel_work_sync(&watch->probes.capping);
	/* Now, since a subscriber can keep the watch long after these tasks have ended. */
	mutex_lock(&watch->mutex);
	mutastat_threads_free(watch);
	mutex_unlock(&watch->mutex);
	mutastat_watch_put(watch);
}

static struct pid *find_process(pid_t nr)
{
	struct task_struct *task;
	struct pid *pid;

	rcu_read_lock();
	task = pid_task(find_vpid(nr), PIDTYPE_PID);
	pid = task ? get_pid(task_tgid(task)) : NULL;
	rcu_read_unlock();
	return pid;
}

static int find_target(const struct file *opener, pid_t nr, struct pid **pid,
		       struct mutastat_target *target, struct netlink_ext_ack *extack)
{
	*pid = find_process(nr);
	mutastat_target_init(target, *pid);
	if (!target->cred) {
		NL_SET_ERR_MSG(extack, "there is no such process, or it is a zombie or a kernel thread");
		return -ESRCH;
	}
	if (opener && !mutastat_may_measure(opener, target, *pid)) {
		NL_SET_ERR_MSG(extack, "measuring that process takes its own user, or CAP_PERFMON");
		return -EACCES;
	}
	return 0;
}

/**
 * mutastat_watch_alloc() - make a watch that nothing can find yet
 * @opener: the file that the request came through; NULL for a process's own watch
 * @nr: the process, in the caller's namespace
 * @extack: for the reason of a refusal
 *
 * Return: the watch, for the caller to put, or an ERR_PTR().
 */
struct mutastat_watch *mutastat_watch_alloc(const struct file *opener, pid_t nr,
					    struct netlink_ext_ack *extack)
{
	bool privileged = mutastat_is_privileged(opener);
	struct mutastat_target target = {};
	struct mutastat_watch *watch;
	struct mutastat_user *user;
	struct pid *pid;
	int err;

	err = find_target(opener, nr, &pid, &target, extack);
	if (err)
		goto err_target;
	user = mutastat_user_charge(privileged, USE_BYTES, watch_bytes());
	err = PTR_ERR_OR_ZERO(user);
	if (err == -EDQUOT)
		NL_SET_ERR_MSG(extack, OUT_OF_MEMORY_MESSAGE);
	if (err)
		goto err_target;
	err = -ENOMEM;
	watch = __vmalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!watch)
		goto err_user;
	if (mutastat_cells_init(&watch->cells, worker))
		goto err_watch;

	watch->pid = pid;
	watch->target = target;
	spin_lock_init(&watch->target.lock);
	watch->owner_uid = current_euid();
	watch->privileged = opener && privileged;
	watch->user = user;
	watch->own = !opener;
	watch->memcg = get_mem_cgroup_from_mm(current->mm);
	watch->windows = default_windows;
	watch->owner_ns = task_active_pid_ns(current);
	kref_init(&watch->refs);
	raw_spin_lock_init(&watch->lock);
	mutex_init(&watch->mutex);
	mutastat_probes_init(&watch->probes);
	INIT_RCU_WORK(&watch->teardown, teardown);
	mutastat_threads_init(&watch->threads);
	INIT_LIST_HEAD(&watch->pool.spares);
	mutastat_spans_init(&watch->spans);
	mutastat_capacity_init(&watch->capacity);
	mutastat_meter_init(&watch->meter);
	mutastat_series_init(&watch->history);
	init_waitqueue_head(&watch->events.readers);
	return watch;

err_watch:
	vfree(watch);
err_user:
	mutastat_user_uncharge(user, USE_BYTES, watch_bytes());
err_target:
	mutastat_target_free(&target);
	put_pid(pid);
	return ERR_PTR(err);
}

static int take_room(const struct mutastat_watch *watch, struct netlink_ext_ack *extack)
{
	unsigned int of_process = 0, unprivileged = 0;
	struct mutastat_watch *other;

	lockdep_assert_held(&registry_mutex);
	rcu_read_lock();
	for_each_watch_of(other, watch->pid) {
		of_process++;
		unprivileged += !other->privileged;
	}
	rcu_read_unlock();
	if (of_process == MUTASTAT_MAX_WATCHES_PER_PROCESS ||
	    (!watch->privileged && unprivileged == MUTASTAT_MAX_WATCHES_PER_PROCESS - 1)) {
		NL_SET_ERR_MSG(extack, "a process can have four watches, one of them kept for privileged callers");
		return -EBUSY;
	}
	if (!mutastat_user_take(watch->user, counts_as(watch), 1)) {
		NL_SET_ERR_MSG(extack, "a user can have 64 watches, or 8192 with CAP_PERFMON");
		return -EDQUOT;
	}
	return 0;
}

/* Lets the hooks find the watch, and reserves its id. */
static int enter(struct mutastat_watch *watch, struct netlink_ext_ack *extack)
{
	int err;
	u32 id;

	mutex_lock(&registry_mutex);
	err = take_room(watch, extack);
	if (err)
		goto out;
	err = xa_alloc_cyclic(&watches, &id, NULL, xa_limit_31b, &next_id, GFP_KERNEL);
	if (err < 0) {
		mutastat_user_return(watch->user, counts_as(watch), 1);
		goto out;
	}
	err = 0;
	watch->id = id;
	kref_get(&watch->refs);
	hash_add_rcu(mutastat_watch_table, &watch->node, (unsigned long)watch->pid);
out:
	mutex_unlock(&registry_mutex);
	return err;
}

static void restart_curves(struct mutastat_watch *watch)
{
	struct mutastat_windows windows = { .count = watch->windows.count };
	unsigned int i;

	for (i = 0; i < windows.count; i++)
		windows.ticks[i] = mutastat_ns_to_cycles(watch->windows.ns[i]);
	mutastat_meter_reset(watch, &windows);
}

static int attach(struct mutastat_watch *watch, struct netlink_ext_ack *extack)
{
	int err;

	lockdep_assert_held(&watch->mutex);
	/* What the program timed before now is for the other watches only. */
	mutastat_phases_update(watch->pid);
	watch->meter.clock = mutastat_clock_poll();
	watch->start = mutastat_moment_now();
	watch->cells.origin = watch->start.cycles;
	watch->meter.collections.sampled.time = watch->start.cycles;
	mutastat_meter_schedule(watch);
	restart_curves(watch);
	err = enter(watch, extack);
	if (err)
		return err;
	/* A new thread or program is either seen by its hook, or found below. */
	smp_mb();
	if (watch->pid != task_tgid(current))
		mutastat_target_recheck(&watch->target, watch->pid, !watch->privileged);
	err = mutastat_threads_attach(watch);
	if (err == -E2BIG)
		NL_SET_ERR_MSG(extack, "a watch can have 262144 threads");
	if (err == -EDQUOT)
		NL_SET_ERR_MSG(extack, OUT_OF_MEMORY_MESSAGE);
	mutastat_capacity_update(watch);
	mutastat_series_sample(watch);
	return err;
}

static void unpublish(struct mutastat_watch *watch)
{
	lockdep_assert_held(&registry_mutex);
	xa_erase(&watches, watch->id);
	hash_del_rcu(&watch->node);
	mutastat_user_return(watch->user, counts_as(watch), 1);
}

static void dismantle(struct mutastat_watch *watch)
{
	mutastat_debugfs_remove(watch);
	mutex_lock(&watch->mutex);
	mutastat_threads_close(watch);
	mutex_unlock(&watch->mutex);
	mutastat_events_announce(watch, true);
	unhook(watch);
	queue_rcu_work(mutastat_wq, &watch->teardown);
}

/* Starts measuring, and gives the watch its id. It then lasts until it is deleted. */
int mutastat_watch_start(struct mutastat_watch *watch, bool pmu, struct netlink_ext_ack *extack)
{
	int err = mutastat_hooks_get();

	if (err)
		return err;
	atomic_set(&watch->hooked, 1);
	if (pmu)
		mutastat_counts_start(watch);

	mutex_lock(&watch->mutex);
	err = attach(watch, extack);
	mutex_unlock(&watch->mutex);
	if (!err) {
		mutastat_debugfs_add(watch);
		xa_store(&watches, watch->id, watch, GFP_KERNEL);
	} else if (watch->id) {
		mutex_lock(&registry_mutex);
		unpublish(watch);
		mutex_unlock(&registry_mutex);
		dismantle(watch);
	} else {
		unhook(watch);
	}
	return err;
}

/* The caller holds a reference. Deleting twice does nothing. */
void mutastat_watch_delete(struct mutastat_watch *watch)
{
	bool published;

	mutex_lock(&registry_mutex);
	published = xa_load(&watches, watch->id) == watch;
	if (published)
		unpublish(watch);
	mutex_unlock(&registry_mutex);
	if (published)
		dismantle(watch);
}

static struct mutastat_watch *get_first(unsigned long *id, unsigned long last)
{
	struct mutastat_watch *watch;

	xa_lock(&watches);
	watch = xa_find(&watches, id, last, XA_PRESENT);
	if (watch)
		kref_get(&watch->refs);
	xa_unlock(&watches);
	return watch;
}

struct mutastat_watch *mutastat_watch_get(u32 id)
{
	unsigned long index = id;

	return get_first(&index, id);
}

/* Gets the watch with the least id from *@id up, and sets *@id to that. */
struct mutastat_watch *mutastat_watch_get_next(unsigned long *id)
{
	return get_first(id, ULONG_MAX);
}

/* Deletes the watches that live by @owner, or with NULL those that are pinned. */
void mutastat_watches_delete(const struct file *owner)
{
	struct mutastat_watch *watch;
	unsigned long id;

	for (id = 0; (watch = mutastat_watch_get_next(&id)); id++) {
		if (watch->owner == owner)
			mutastat_watch_delete(watch);
		mutastat_watch_put(watch);
	}
}

/* Takes over the caller's reference to @rules. */
void mutastat_watch_set_rules(struct mutastat_watch *watch, struct mutastat_rules *rules)
{
	lockdep_assert_held(&watch->mutex);
	raw_spin_lock_irq(&watch->lock);
	swap(watch->rules, rules);
	raw_spin_unlock_irq(&watch->lock);
	mutastat_rules_put(rules);
	if (watch->id)
		mutastat_threads_apply_rules(watch);
}

/* Clears minima and maxima. NULL @windows keeps the lengths. */
void mutastat_watch_reset(struct mutastat_watch *watch, const struct mutastat_window_list *windows)
{
	lockdep_assert_held(&watch->mutex);
	if (windows)
		watch->windows = *windows;
	if (!watch->id)
		return;
	mutastat_meter_flush(watch);
	restart_curves(watch);
	mutastat_phases_update(watch->pid);
	mutastat_spans_clear_maxima(watch);
	mutastat_cells_clear_maxima(&watch->cells);
}
