/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_PROBE_H
#define MUTASTAT_PROBE_H

#include <linux/mutex.h>
#include <linux/path.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "span.h"

struct netlink_ext_ack;

/* A value that the program has at hand when a probe is hit. */
struct mutastat_operand {
	u8 size;		/* 0 if there is no operand */
	bool in_memory;
	u16 reg;		/* an offset in struct pt_regs */
	s32 displacement;
	u64 mask;
	u64 equals;
};

/* An action, and the operands that complete it at each hit. */
struct mutastat_probe_action {
	struct mutastat_action action;
	struct mutastat_operand when, id, flag;
};

/* A probe as it is asked for. */
struct mutastat_probe_request {
	char name[MUTASTAT_MAX_TEXT_LEN + 1];
	int fd;
	u64 offset;
	u64 semaphore;
	bool at_return;
	u32 max_rate;
	u32 blind;
	unsigned int nr_actions;
	struct mutastat_probe_action actions[MUTASTAT_MAX_ACTIONS];
	struct mutastat_span spans[MUTASTAT_MAX_ACTIONS];
};

struct mutastat_probe {
	struct compat_uprobe uprobe;
	struct mutastat_watch *watch;
	struct path path;
	atomic64_t hits;
	unsigned int nr_actions;
	struct mutastat_probe_action actions[MUTASTAT_MAX_ACTIONS];
	u32 max_rate;
	u32 blind;
	/* Under the probes' mutex. */
	u64 hits_then;
	bool capped;
	char name[];
};

/* Only ever added to, so a reader needs just mutastat_probes_count(). */
struct mutastat_probes {
	struct mutex mutex;	/* not the watch's: placing a probe is too slow to keep the worker out */
	struct work_struct capping;	/* queued only by the worker */
	bool closed;
	unsigned long then;	/* when rates were last taken, in jiffies */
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
void mutastat_probes_init(struct mutastat_probes *probes);
void mutastat_probes_cap(struct mutastat_probes *probes);
void mutastat_probes_close(struct mutastat_probes *probes);
void mutastat_probes_free(struct mutastat_probes *probes);

#endif
