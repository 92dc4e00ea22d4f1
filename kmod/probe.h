/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_PROBE_H
#define MUTASTAT_PROBE_H

#include <linux/mutex.h>
#include <linux/path.h>

#include "compat.h"
#include "span.h"

struct netlink_ext_ack;

/* A probe as it is asked for. */
struct mutastat_probe_request {
	char name[MUTASTAT_MAX_TEXT_LEN + 1];
	int fd;
	u64 offset;
	u64 semaphore;
	bool at_return;
	unsigned int nr_actions;
	struct {
		u8 verb;
		struct mutastat_span span;
	} actions[MUTASTAT_MAX_ACTIONS];
};

struct mutastat_probe {
	struct compat_uprobe uprobe;
	struct mutastat_watch *watch;
	struct path path;
	atomic64_t hits;
	unsigned int nr_actions;
	struct mutastat_action actions[MUTASTAT_MAX_ACTIONS];
	char name[];
};

/* Only ever added to, so a reader needs just mutastat_probes_count(). */
struct mutastat_probes {
	struct mutex mutex;	/* not the watch's: placing a probe is too slow to keep the worker out */
	bool closed;
	unsigned int count;
	struct mutastat_probe *list[MUTASTAT_MAX_PROBES];
};

static inline unsigned int mutastat_probes_count(const struct mutastat_probes *probes)
{
	/* Pairs with the release in mutastat_probe_add(). */
	return smp_load_acquire(&probes->count);
}

int mutastat_probe_add(struct mutastat_watch *watch, const struct mutastat_probe_request *request,
		       struct netlink_ext_ack *extack);
void mutastat_probes_close(struct mutastat_probes *probes);
void mutastat_probes_free(struct mutastat_probes *probes);

#endif
