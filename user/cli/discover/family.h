/* SPDX-License-Identifier: GPL-2.0 */
/* The watches on a command and its descendants, of which the busiest is reported. */
#ifndef MUTASTAT_CLI_FAMILY_H
#define MUTASTAT_CLI_FAMILY_H

#include "base/model.h"
#include "commands/commands.h"

struct family {
	const struct invocation *call;
	pid_t root;
	int64_t start_ns;
	struct member *members;
	unsigned int nr_runtimes, armings;
	/* The best report among the members that are gone. */
	json_object *best;
	bool best_has_runtime;
	bool warned, found;
};

/* Watches @root, which has not called exec yet. Returns 0 or -errno. */
int family_start(struct family *family, const struct invocation *call, pid_t root);
/* For struct follower. */
bool family_examine(void *family, pid_t pid, bool threaded);
/* Finds runtimes that were not followed, and retires the dead. Returns true to be called soon. */
bool family_survey(struct family *family);
/* Ends the watches once the root has been reaped. Returns NULL if none could be read. */
json_object *family_finish(struct family *family);

#endif
