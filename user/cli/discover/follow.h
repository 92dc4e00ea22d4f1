/* SPDX-License-Identifier: GPL-2.0 */
/* Holds a command's processes at the moments when a runtime can first be seen. */
#ifndef MUTASTAT_CLI_FOLLOW_H
#define MUTASTAT_CLI_FOLLOW_H

#include <sys/types.h>

#include "base/util.h"

struct follower {
	/* Called with @pid held. Returns true if it needs no more following. */
	bool (*examine)(void *context, pid_t pid, bool threaded);
	void *context;
	struct loader *loaders;
};

/* Does nothing where following is refused, or would cost the command its setuid. */
void follow_start(pid_t pid);
/* Takes a status from waitpid() for any task, and lets that task go on. */
void follow_event(struct follower *follower, pid_t tid, int status);

#endif
