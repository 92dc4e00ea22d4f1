/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc tells about a process. One that is gone has nothing. */
#ifndef MUTASTAT_CLI_PROCESS_H
#define MUTASTAT_CLI_PROCESS_H

#include <sys/types.h>

#include "base/util.h"

struct mapping {
	uint64_t start, end;
	char *path;
};

/* The files mapped as code. */
struct mappings {
	struct mapping *items;
	size_t count;
	/* The library has mapped the device, so the process may describe itself. */
	bool has_device;
};

/* Returns 0 or -errno; either way @mappings is to be freed. */
int process_mappings(pid_t pid, struct mappings *mappings);
void mappings_free(struct mappings *mappings);
/* Opens a mapped file, or the executable if @mapping is NULL. Returns -1 on failure. */
int process_open(pid_t pid, const struct mapping *mapping);
/* Changes when the process runs another program. 0 if that cannot be told. */
uint64_t process_program_id(pid_t pid);
/* A number from the status file, such as "Tgid", or 0. */
uint64_t process_status(pid_t pid, const char *key, int base);

typedef void (*text_visitor)(void *context, const char *text);

void process_each_thread_name(pid_t pid, text_visitor visit, void *context);
void process_each_argument(pid_t pid, text_visitor visit, void *context);
/* Gives each child's pid in decimal. */
void process_each_child(pid_t pid, text_visitor visit, void *context);

#endif
