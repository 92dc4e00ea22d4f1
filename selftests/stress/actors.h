/* SPDX-License-Identifier: GPL-2.0 */
/* The things that the stress test does at once. Each actor is a process that repeats one step. */
#ifndef STRESS_ACTORS_H
#define STRESS_ACTORS_H

#include <stdatomic.h>

#include "guest.h"
#include "witness.h"

#define NR_TARGETS	5
#define MAX_ACTORS	16

/* An actor's step is begun only in the phases that it has. */
enum phase {
	LOADED = 1,	/* the module is held, and stays until the step has ended */
	QUIET = 2,	/* whatever made a watch has stopped */
	UNLOADING = 4,	/* the module may go at any moment */
	OVER = 8,
};

struct actor {
	const char *name;
	void (*step)(void);
	int phases;
	int64_t most_rest_ns;
};

extern struct scene {
	atomic_int phase, family;
	atomic_bool in_step[MAX_ACTORS];
	pid_t targets[NR_TARGETS];	/* these live through every unload */
	int exec_output;		/* gives a byte for each exec of one of them */
	int witness_ids[NR_WITNESSES];
} *scene;

/* Ends with one that has no name. */
extern const struct actor actors[];
/* The phase in which this process's step began. */
extern enum phase step_phase;

void actors_declare(void);

#endif
