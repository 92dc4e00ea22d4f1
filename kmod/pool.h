/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_POOL_H
#define MUTASTAT_POOL_H

#include <linux/list.h>

struct mutastat_thread;
struct mutastat_watch;

/* Under the watch's lock. */
struct mutastat_pool {
	struct list_head spares;	/* oldest first */
	unsigned int count;
};

struct mutastat_thread *mutastat_pool_take(struct mutastat_watch *watch);
void mutastat_pool_keep(struct mutastat_watch *watch, struct mutastat_thread *thread,
			unsigned long grace);
void mutastat_pool_free(struct mutastat_watch *watch, struct mutastat_thread *thread);
void mutastat_pool_trim(struct mutastat_watch *watch, unsigned int most);
void mutastat_pool_drain(struct mutastat_watch *watch);

int mutastat_pool_cache_init(void);
void mutastat_pool_cache_exit(void);

#endif
