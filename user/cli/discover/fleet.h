/* SPDX-License-Identifier: GPL-2.0 */
/* A watch on every process with a known runtime that the caller may measure. */
#ifndef MUTASTAT_CLI_FLEET_H
#define MUTASTAT_CLI_FLEET_H

#include "commands/commands.h"

typedef void (*fleet_visitor)(void *context, pid_t pid, uint32_t watch_id);

/*
 * Call it about once a second. It watches new runtimes and drops those that ended.
 * It prints nothing, and leaves to the next call what does not fit in half a second.
 */
void fleet_scan(const struct invocation *call);
/* Visits the watched processes in order of pid. One may have ended since the scan. */
void fleet_each(fleet_visitor visit, void *context);
/* Counts the runtimes that the module refused to watch. If any, sets *@reason to its last. */
unsigned int fleet_refused(const char **reason);

#endif
