/* SPDX-License-Identifier: GPL-2.0 */
/* Starting, finding and reading watches. */
#ifndef MUTASTAT_CLI_WATCH_H
#define MUTASTAT_CLI_WATCH_H

#include "module/kernel.h"
#include "module/threads.h"

/* As kernel_apply(), but goes on without probes, and says why, if they are refused. */
int watch_arm(struct plan *plan, bool pinned, uint32_t *id);
/* Looks for the runtime's variant again. Returns whether it needs no further look. */
bool watch_refine(struct plan *plan, uint32_t id);
/* Reads a watch whose process has just died, once its results are final. */
json_object *watch_read_final(uint32_t id);
json_object *watch_read(uint32_t id);
/* The whole report on a watch that has just been read. Frees @watch. */
json_object *watch_report(json_object *watch);
/* The same, for a caller that has read the threads. */
json_object *watch_report_with(json_object *watch, const struct threads *busiest);
/* The identity of the best watch of @pid, the caller's own pinned one first, or NULL. */
json_object *watch_find(pid_t pid);
json_object *watch_list(void);
__noreturn void watch_die(pid_t pid, int err);

#endif
