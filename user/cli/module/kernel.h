/* SPDX-License-Identifier: GPL-2.0 */
/* The only way to the module. Calls return 0 or -errno, and replies are JSON. */
#ifndef MUTASTAT_CLI_KERNEL_H
#define MUTASTAT_CLI_KERNEL_H

#include "base/model.h"
#include "runtime/plan.h"

/* Ends the program if the module is not loaded. */
void kernel_connect(void);
/* The version of the module's family, or 0 and a kernel_error(). Needs no kernel_connect(). */
int kernel_family_version(void);
/* The descriptor that unpinned watches die with. Ends the program if there is none. */
int kernel_own(void);
/* The module's own words for the last failure. */
const char *kernel_error(void);

/* Starts a watch if *@id is 0, and otherwise gives that watch the plan. */
int kernel_apply(const struct plan *plan, bool pinned, uint32_t *id);
/* Sends only the label and what is blind. */
int kernel_describe(const struct plan *plan, uint32_t id);
int kernel_reset(uint32_t id);
int kernel_delete(uint32_t id);
/* Makes kernel_own() readable at new events, and gives the number of the next one. */
int kernel_subscribe(uint32_t id, bool timeline, int64_t *sequence);
/* Adds to a reply of kernel_watch() its series and distributions, or else nulls. */
void kernel_add_history(json_object *watch);

/* These return NULL on failure. */
json_object *kernel_watch(uint32_t id, bool brief);
json_object *kernel_watches(void);
/* Those still kept, from @sequence on. */
json_object *kernel_events(uint32_t id, int64_t sequence);

struct nlmsghdr;
typedef void (*reply_visitor)(void *context, struct nlmsghdr *message);

/* Undecoded: every watch without its details, or every distribution of pauses and stalls. */
int kernel_dump(int command, reply_visitor visit, void *context);
/* Undecoded: one watch without its details. */
int kernel_lean_watch(uint32_t id, reply_visitor visit, void *context);
/* Undecoded: a watch's threads, or unless @busiest is 0, at least that many of the busiest. */
int kernel_threads(uint32_t id, unsigned int busiest, reply_visitor visit, void *context);

#endif
