// SPDX-License-Identifier: GPL-2.0
/*
 * The memory of threads' records. A hook may be looking at a dead thread's record for a
 * grace period, so it waits here, still charged to the watch. While threads come and go
 * it is then used again, which saves filling and emptying slabs.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "watch.h"

static struct kmem_cache *cache;

/* The oldest spare, if there are more than @leave and no hook can still see it. */
static struct mutastat_thread *take_spare(struct mutastat_watch *watch, unsigned int leave)
{
	struct mutastat_pool *pool = &watch->pool;
	struct mutastat_thread *thread;

	raw_spin_lock_irq(&watch->lock);
	thread = list_first_entry(&pool->spares, struct mutastat_thread, list);
	if (pool->count > leave && poll_state_synchronize_rcu(thread->grace)) {
		list_del(&thread->list);
		WRITE_ONCE(pool->count, pool->count - 1);
	} else {
		thread = NULL;
	}
	raw_spin_unlock_irq(&watch->lock);
	return thread;
}

/* Returns a zeroed record, or ERR_PTR() of -EDQUOT or -ENOMEM. Does not sleep. */
struct mutastat_thread *mutastat_pool_take(struct mutastat_watch *watch)
{
	struct mutastat_thread *thread = take_spare(watch, 0);
	struct mem_cgroup *outer;

	if (thread)
		return memset(thread, 0, sizeof(*thread));
	if (!mutastat_user_take(watch->user, USE_BYTES, sizeof(*thread)))
		return ERR_PTR(-EDQUOT);
	outer = set_active_memcg(watch->memcg);
	thread = kmem_cache_zalloc(cache, GFP_ATOMIC | __GFP_NOWARN);
	set_active_memcg(outer);
	if (thread)
		return thread;
	mutastat_user_return(watch->user, USE_BYTES, sizeof(*thread));
	return ERR_PTR(-ENOMEM);
}

/* Moves @thread here from the watch's list. It had left the table when @grace was taken. */
void mutastat_pool_keep(struct mutastat_watch *watch, struct mutastat_thread *thread,
			unsigned long grace)
{
	lockdep_assert_held(&watch->lock);
	thread->grace = grace;
	list_move_tail(&thread->list, &watch->pool.spares);
	WRITE_ONCE(watch->pool.count, watch->pool.count + 1);
}

/* For a record that no hook can see. */
void mutastat_pool_free(struct mutastat_watch *watch, struct mutastat_thread *thread)
{
	mutastat_user_return(watch->user, USE_BYTES, sizeof(*thread));
	kmem_cache_free(cache, thread);
}

/* Frees spares until @most are left, or only those that must wait. */
void mutastat_pool_trim(struct mutastat_watch *watch, unsigned int most)
{
	struct mutastat_thread *thread;

	while (READ_ONCE(watch->pool.count) > most && (thread = take_spare(watch, most))) {
		mutastat_pool_free(watch, thread);
		cond_resched();
	}
}

/* Frees them all, a grace period after the hooks last saw the watch. */
void mutastat_pool_drain(struct mutastat_watch *watch)
{
	struct mutastat_thread *thread, *next;

	list_for_each_entry_safe(thread, next, &watch->pool.spares, list) {
		mutastat_pool_free(watch, thread);
		cond_resched();
	}
	INIT_LIST_HEAD(&watch->pool.spares);
	WRITE_ONCE(watch->pool.count, 0);
}

int __init mutastat_pool_cache_init(void)
{
	cache = KMEM_CACHE(mutastat_thread, SLAB_HWCACHE_ALIGN | SLAB_ACCOUNT);
	return cache ? 0 : -ENOMEM;
}

void mutastat_pool_cache_exit(void)
{
	kmem_cache_destroy(cache);
}
