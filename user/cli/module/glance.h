/* SPDX-License-Identifier: GPL-2.0 */
/* The few figures of a watch that top lists. A whole report would cost ten times as much. */
#ifndef MUTASTAT_CLI_GLANCE_H
#define MUTASTAT_CLI_GLANCE_H

#include <linux/mutastat.h>
#include <sys/types.h>

#include "base/util.h"

/* Running totals. NAN is unavailable. */
struct totals {
	double elapsed_ns, cpu_ns, gc_ns, pause_ns, stall_ns;
};

struct glance {
	pid_t pid;
	char comm[16];
	char label[MUTASTAT_MAX_TEXT_LEN + 1];
	struct totals totals;
	/* The longest window up to a second, or else the first, filled or not. */
	int64_t window_ns;
	/* The first of curve_names that has a value there, or NULL, and its recent MMU. */
	const char *curve;
	double recent_mmu;
};

/* Returns 0 or -errno. */
int glance_take(uint32_t watch_id, struct glance *glance);

#endif
