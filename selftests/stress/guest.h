/* SPDX-License-Identifier: GPL-2.0 */
/* What the stress test and the fuzzers do to their guest: processes, files and the module. */
#ifndef STRESS_GUEST_H
#define STRESS_GUEST_H

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "dice.h"
#include "link.h"
#include "tally.h"
#include "timing.h"
#include "victim.h"

#define DEBUGFS		"/sys/kernel/debug/mutastat"
/* For anything that must happen, on a loaded debug kernel under emulation. */
#define PATIENCE_NS	(120 * SECOND)

/* Says whether @condition came true in time. */
#define eventually(condition) ({					\
	int64_t __until_ns = wall_ns() + PATIENCE_NS;			\
	bool __held;							\
									\
	while (!(__held = (condition)) && wall_ns() < __until_ns)	\
		nap(10 * MS);						\
	__held;								\
})

/* The run's private copy of victim.c. */
extern struct victim {
	char path[PATH_MAX], profile[PATH_MAX];
	int fd;
	struct victim_sites sites;
} victim;

/* Refuses to run outside a guest. Takes AMOUNT [SEED], and returns the amount. */
long guest_start(int argc, char **argv, const char *usage);
/* Returns the exit status. */
int guest_finish(void);

void *shared_memory(size_t size);
/* The child has dice and a socket of its own, and dies with the calling thread. */
pid_t fork_child(void);
/* Holds none of the caller's descriptors, so that it keeps no watch alive. */
pid_t spawn(void (*body)(void));
/* A process group with its output on @output, or nowhere if that is -1. */
pid_t spawn_program(const char *const *argv, int output);
/* As nobody. Returns once it runs; *@output, if wanted, gives its later bytes. */
pid_t spawn_victim(const char *mode, int *output);
/* Kills and reaps it, and returns its wait status. */
int finish(pid_t child);
void become_nobody(void);
void start_thread_with_dice(pthread_t *thread, void (*body)(void));

int open_device(void);
int write_file(const char *path, const char *text);
/* Reads it to the end, in pieces of one random size. */
int read_all(int fd);
/* Calls @visit with the path of each debugfs file of the watches that @folders matches. */
void visit_views(const char *folders, void (*visit)(const char *path));
int read_view(const char *path);

void load_module(void);
int unload_module(void);
void check_no_watch_is_left(void);

#endif
