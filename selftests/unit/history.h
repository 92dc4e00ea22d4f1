/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_UNIT_HISTORY_H
#define SELFTESTS_UNIT_HISTORY_H

#include <stddef.h>

#include "curves.h"

/* Time passes in slots, few enough that every window can be tried. */
#define SLOT_SHIFT	14
#define QUANTUM_SHIFT	18
#define QUANTUM_SLOTS	(1 << (QUANTUM_SHIFT - SLOT_SHIFT))
/* As in the module, a millisecond is no whole number of quanta. */
#define MS		153UL
#define SECOND		(1000 * MS)

struct slot {
	u8 running, waiting, collecting, stalled;
	bool paused;
};

/* What a process did, in full. */
struct history {
	unsigned int cpus;
	size_t period;		/* the slots over which counts are averaged */
	size_t length;
	struct slot *slots;
};

static inline u64 ticks(u64 slots)
{
	return slots << SLOT_SHIFT;
}

struct history history_new(size_t length, unsigned int cpus);
void history_fill(struct history *history, size_t from, size_t length, struct slot slot);
void history_play(const struct history *history, size_t from, size_t to,
		  struct mutastat_curves *curves);

double *oracle_integrate(const struct history *history, enum mutastat_curve curve);
double oracle_mean(const double *integral, size_t start, size_t window);
double oracle_mmu(const double *integral, size_t end, size_t window);

#endif
