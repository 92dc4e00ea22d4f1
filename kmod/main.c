// SPDX-License-Identifier: GPL-2.0
/*
 * mutastat: what garbage collection costs a process.
 *
 *   hooks.c, probe.c, ioctl.c     the scheduler's tracepoints, uprobes and the library's marks
 *   roster.c, thread.c, span.c    what each thread is doing, and for whom
 *   record.c, pool.c              where the hooks find that, and its memory
 *   client.c, slot.c, phases.c    the library's pages
 *   cells.c, lengths.c            per-CPU counts over time, and histograms
 *   pmu.c, counts.c               core cycles and instructions, if asked for
 *   meter.c, core/                the worker merges them into totals and curves,
 *   causes.c, series.c, events.c  pauses' causes, the timeline and events
 *   snapshot*.c                   one reading of it all
 *   netlink*.c, debugfs.c         which these print
 *   access.c, user.c              who may do what, and how much of it
 */
#include <linux/module.h>
#include <mutastat_version.h>

#include "device.h"
#include "hooks.h"
#include "netlink.h"

/* Descriptors hold the module, so only pinned watches can be left. */
static void delete_pinned_watches(void)
{
	mutastat_watches_delete(NULL);
	rcu_barrier();
	/* Their timers must be stopped before the queue starts refusing work. */
	flush_workqueue(mutastat_wq);
}

static int __init mutastat_init(void)
{
	int err;

	mutastat_users_init();
	mutastat_thread_poke_init();
	err = mutastat_hooks_init() ?: mutastat_clock_init();
	if (err)
		return err;
	err = mutastat_pool_cache_init();
	if (err)
		goto err_clock;
	/* High priority, since the cells' rings fill fastest on a saturated machine. */
	mutastat_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!mutastat_wq) {
		err = -ENOMEM;
		goto err_cache;
	}
	mutastat_debugfs_init();
	err = mutastat_netlink_init();
	if (err)
		goto err_debugfs;
	/* Last, since an open descriptor could not be taken back. */
	err = mutastat_device_init();
	if (err)
		goto err_netlink;
	return 0;

err_netlink:
	mutastat_netlink_exit();
	delete_pinned_watches();
err_debugfs:
	mutastat_debugfs_exit();
	destroy_workqueue(mutastat_wq);
	mutastat_hooks_exit();
	mutastat_thread_poke_exit();
	rcu_barrier();
err_cache:
	mutastat_pool_cache_exit();
err_clock:
	mutastat_clock_exit();
	return err;
}

static void __exit mutastat_exit(void)
{
	mutastat_device_exit();
	mutastat_netlink_exit();
	delete_pinned_watches();
	mutastat_debugfs_exit();
	destroy_workqueue(mutastat_wq);
	mutastat_hooks_exit();
	mutastat_thread_poke_exit();
	rcu_barrier();
	mutastat_pool_cache_exit();
	mutastat_clock_exit();
}

module_init(mutastat_init);
module_exit(mutastat_exit);
MODULE_LICENSE("GPL");
MODULE_VERSION(MUTASTAT_VERSION);
MODULE_DESCRIPTION("What garbage collection costs a process");
