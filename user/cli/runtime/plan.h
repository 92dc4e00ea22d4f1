/* SPDX-License-Identifier: GPL-2.0 */
/* A profile applied to one process: where its probes go, and what stays unseen. */
#ifndef MUTASTAT_CLI_PLAN_H
#define MUTASTAT_CLI_PLAN_H

#include "base/options.h"
#include "runtime/profile.h"

#define NO_RUNTIME_FOUND "no known runtime was found"
#define NO_RUNTIME_CURE "name the collector's threads with --gc GLOB, or give a --profile"

struct plan {
	pid_t pid;
	const struct options *options;
	/* NULL if no runtime is known. */
	const struct profile *profile;
	const struct variant *variant;
	bool uses_library;
	/* The runtime's file, or -1. */
	int fd;
	char file_name[MUTASTAT_MAX_NAME_LEN + 1];
	/* By the profile's probe. */
	struct query places[MAX_PROFILE_PROBES];
	/* Why no probe is placed, with the cure; empty if they are. */
	char refusal[MUTASTAT_MAX_TEXT_LEN + 1];

	/* Set by plan_describe(). */
	unsigned int blind;
	char blind_reason[MUTASTAT_MAX_TEXT_LEN + 1];
	char label[MUTASTAT_MAX_TEXT_LEN + 1];
};

/* Starts with what the options alone say. */
void plan_init(struct plan *plan, pid_t pid, const struct options *options,
	       const struct profile *profiles);
/* Returns 1 if the process holds one of the runtimes, 0 if not, or -errno. */
int plan_detect(struct plan *plan, const struct profile *profiles);
/* Returns whether the variant changed; a runtime that is starting shows none yet. */
bool plan_find_variant(struct plan *plan);
void plan_describe(struct plan *plan);
void plan_close_file(struct plan *plan);

#endif
