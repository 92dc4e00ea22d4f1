/* SPDX-License-Identifier: GPL-2.0 */
/* The figures that are exported, for every live watched process at once. */
#ifndef MUTASTAT_CLI_READING_H
#define MUTASTAT_CLI_READING_H

#include <linux/mutastat.h>
#include <sys/types.h>

#include "base/util.h"

#define UNAVAILABLE UINT64_MAX

#define NR_ROLES (MUTASTAT_ROLE_MAX + 1)
#define NR_CAUSES 4
#define NR_CURVES 3
#define NR_BOUNDS 11
#define NR_USUAL_WINDOWS 4
#define MAX_EXPORTED_WINDOWS 6

/* Where a figure, or the first of a run of them, is in a reading. */
enum figure {
	FIGURE_ELAPSED,
	FIGURE_CPUS,
	FIGURE_LOST,
	FIGURE_COLLECTIONS,
	FIGURE_THROTTLED,
	FIGURE_PAUSE_THROTTLED,
	FIGURE_CAUSES,
	FIGURE_CPU = FIGURE_CAUSES + NR_CAUSES,
	FIGURE_WAIT = FIGURE_CPU + NR_ROLES,
	FIGURE_THREADS = FIGURE_WAIT + NR_ROLES,
	/* A cumulative count for each bound, then the count and the sum. */
	FIGURE_PAUSES = FIGURE_THREADS + NR_ROLES,
	FIGURE_STALLS = FIGURE_PAUSES + NR_BOUNDS + 2,
	/* By window, and within that by curve. */
	FIGURE_MMU = FIGURE_STALLS + NR_BOUNDS + 2,
	FIGURE_RECENT_MMU = FIGURE_MMU + MAX_EXPORTED_WINDOWS * NR_CURVES,
	NR_FIGURES = FIGURE_RECENT_MMU + MAX_EXPORTED_WINDOWS * NR_CURVES,
};

struct reading {
	uint32_t id;
	pid_t pid;
	unsigned int rank;
	char comm[16];
	char profile[MUTASTAT_MAX_NAME_LEN + 1];
	unsigned int nr_windows;
	uint64_t windows_ns[MAX_EXPORTED_WINDOWS];
	uint64_t figures[NR_FIGURES];
};

/* In order of id. */
struct readings {
	struct reading *items;
	size_t count, capacity;
};

extern const char *const pause_cause_names[NR_CAUSES + 1];
/* In the order of curve_names. */
extern const int curve_attributes[NR_CURVES];
extern const uint64_t bucket_bounds_ns[NR_BOUNDS];
/* What is exported of a watch that has too many windows. */
extern const int64_t usual_windows_ns[NR_USUAL_WINDOWS];

/* Replaces what @readings held with one for each process. Returns 0 or -errno. */
int readings_take(struct readings *readings);
/* For qsort() and bsearch() on anything that starts with a watch's id. */
int compare_ids(const void *left, const void *right);

#endif
