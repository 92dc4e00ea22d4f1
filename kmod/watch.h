/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_WATCH_H
#define MUTASTAT_WATCH_H

#include <linux/hashtable.h>
#include <linux/kref.h>

#include "access.h"
#include "capacity.h"
#include "debugfs.h"
#include "meter.h"
#include "pool.h"
#include "probe.h"
#include "rules.h"
#include "series.h"
#include "thread.h"
#include "user.h"

#define WATCH_TABLE_BITS 10

/* What the owner says of the runtime. */
struct mutastat_description {
	char profile[MUTASTAT_MAX_NAME_LEN + 1];
	char label[MUTASTAT_MAX_TEXT_LEN + 1];
	char blind_reason[MUTASTAT_MAX_TEXT_LEN + 1];
	u32 blind;
};

struct mutastat_window_list {
	unsigned int count;
	u64 ns[MUTASTAT_MAX_WINDOWS];	/* ascending */
};

/* One owner's measurement of one process. */
struct mutastat_watch {
	/* Fixed once it is published. */
	struct pid *pid;
	struct hlist_node node;
	u32 id;
	const void *owner;	/* a file or a client, only compared; NULL if pinned */
	kuid_t owner_uid;
	struct pid_namespace *owner_ns;	/* the process is in it, so @pid keeps it */
	bool privileged;
	bool own;		/* the process started it through the library */
	enum mutastat_pmu pmu;
	struct mutastat_user *user;
	struct mem_cgroup *memcg;
	struct mutastat_debugfs debugfs;
	struct mutastat_moment start;

	struct kref refs;
	struct rcu_work teardown;
	atomic_t hooked;
	atomic_t holds_pmu;
	atomic64_t lost_events;
	struct mutastat_cells cells;
	struct mutastat_probes probes;
	struct mutastat_target target;

	/* Taken by hooks, also under a run-queue lock: wake nothing while holding it. */
	raw_spinlock_t lock ____cacheline_aligned;
	struct mutastat_rules *rules;	/* changed under the mutex too */
	bool exited;
	struct mutastat_moment end;
	struct mutastat_threads threads;
	struct mutastat_pool pool;
	struct mutastat_spans spans;
	struct mutastat_events events;

	/* Taken by the worker, by readers and by the owner. */
	struct mutex mutex ____cacheline_aligned;
	struct mutastat_description description;
	u32 capped_blind;
	struct mutastat_window_list windows;
	struct mutastat_capacity capacity;
	struct mutastat_meter meter;
	struct mutastat_history history;
};

extern DECLARE_HASHTABLE(mutastat_watch_table, WATCH_TABLE_BITS);

/* Every watch of the process @tgid. Needs RCU. */
#define for_each_watch_of(watch, tgid)							\
	hash_for_each_possible_rcu(mutastat_watch_table, watch, node, (unsigned long)(tgid))	\
		for_each_if((watch)->pid == (tgid))

/* What cannot be seen. A program that describes itself hides nothing. Needs the mutex. */
static inline u32 mutastat_watch_blind(const struct mutastat_watch *watch)
{
	if (READ_ONCE(watch->spans.self_reported) && !watch->description.profile[0])
		return 0;
	return watch->description.blind | watch->capped_blind;
}

struct mutastat_watch *mutastat_watch_alloc(const struct file *opener, pid_t nr,
					    struct netlink_ext_ack *extack);
int mutastat_watch_start(struct mutastat_watch *watch, bool pmu, struct netlink_ext_ack *extack);
void mutastat_watch_delete(struct mutastat_watch *watch);
void mutastat_watch_put(struct mutastat_watch *watch);
struct mutastat_watch *mutastat_watch_get(u32 id);
struct mutastat_watch *mutastat_watch_get_next(unsigned long *id);
void mutastat_watch_set_rules(struct mutastat_watch *watch, struct mutastat_rules *rules);
void mutastat_watch_reset(struct mutastat_watch *watch, const struct mutastat_window_list *windows);
void mutastat_watches_delete(const struct file *owner);

#endif
