/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_CLIENT_H
#define MUTASTAT_CLIENT_H

#include <linux/kref.h>
#include <linux/llist.h>
#include <linux/mutastat_device.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "span.h"
#include "user.h"

/* A process that uses the library, until it execs. */
struct mutastat_client {
	struct pid *pid;
	struct mm_struct *mm;
	struct mutastat_user *user;
	atomic_long_t paid_bytes;	/* beyond itself; given back at the end */
	struct kref refs;
	struct rcu_work teardown;
	struct xarray pages;		/* by offset in the device; only ever added to */
	struct llist_head dead_slots;

	/* Under clients_lock. */
	struct hlist_node node;
	unsigned int files;

	/* Nests inside a watch's mutex. */
	struct mutex mutex;
	bool closed;
	bool hooked;
	bool muted;			/* its program is gone, and has had its last word */
	bool self_reported;
	struct xarray slots;
	unsigned int paid_slots;	/* their pages stay until the end */
	struct mutastat_watch *watch;
	unsigned int nr_spans;		/* only grows, and is published by a release */
	struct mutastat_span spans[MUTASTAT_MAX_SPANS];
	/* What exited threads left, and the sums that the watches have been told. */
	struct mutastat_phase_counters retired[MUTASTAT_MAX_SPANS];
	struct mutastat_phase_counters told[MUTASTAT_MAX_SPANS];
	struct mutastat_phase_counters scratch[MUTASTAT_MAX_SPANS];
};

struct mutastat_client *mutastat_client_open(struct mutastat_client **held);
void mutastat_client_close(struct mutastat_client *client);
struct mutastat_client *mutastat_client_get(const struct pid *pid, const struct mm_struct *mm);
void mutastat_client_put(struct mutastat_client *client);
bool mutastat_client_pay(struct mutastat_client *client, long bytes);
struct page *mutastat_client_page(struct mutastat_client *client, pgoff_t index);
void *mutastat_client_peek(struct mutastat_client *client, unsigned long offset);
int mutastat_client_start_watch(struct mutastat_client *client);
struct mutastat_watch *mutastat_client_get_watch(struct mutastat_client *client);

#endif
