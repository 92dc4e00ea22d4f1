/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_CELLS_H
#define MUTASTAT_CELLS_H

#include <linux/bitops.h>
#include <linux/cache.h>
#include <linux/irq_work.h>
#include <linux/mutastat.h>
#include <linux/percpu.h>
#include <linux/workqueue.h>

#include "lengths.h"
#include "pmu.h"

/* The counts that threads step in and out of. */
enum mutastat_lane {
	/* On a CPU, by where the time goes. The collector has one for each generation. */
	LANE_MUTATOR,
	LANE_JIT,
	LANE_SERVICE,
	LANE_GC_IDLE,	/* on CPUs that the application has no use for */
	LANE_GC,
	LANE_GC_LAST = LANE_GC + MUTASTAT_GENERATION_MAX,
	/* A mutator inside a stall, whatever its state. */
	LANE_STALLED,
	/* On a CPU and holding a pause, unless it is in a collector's lane. */
	LANE_PAUSING,
	/* Waiting for a CPU: a mutator; a collector thread, or one that holds a pause. */
	LANE_MUTATOR_WAITING,
	LANE_GC_WAITING,
	/* No count of threads, but a plain count of finished slices. */
	LANE_SWITCHES,
	NR_LANES,
	/* For threads that nobody counts, so that the hooks need no branch. */
	LANE_NONE = NR_LANES,
	NR_CPU_LANES = LANE_GC_LAST + 1,
};

#define LANE_COUNT_BITS	20

/* Of one of the first NR_CPU_LANES. */
static inline enum mutastat_role mutastat_lane_role(enum mutastat_lane lane)
{
	switch (lane) {
	case LANE_MUTATOR:
		return MUTASTAT_ROLE_MUTATOR;
	case LANE_JIT:
		return MUTASTAT_ROLE_JIT;
	case LANE_SERVICE:
		return MUTASTAT_ROLE_SERVICE;
	default:
		return MUTASTAT_ROLE_GC;
	}
}

enum { LENGTHS_SLICES, LENGTHS_WAITS, NR_LENGTHS };

struct mutastat_cell {
	u64 quantum;
	u32 merged;		/* the quanta before it that it also covers */
	u64 lanes[NR_LANES];
};

struct mutastat_cpu {
	/* Written by this CPU alone, with interrupts off. */
	u64 quick_until;	/* the deadline, or 0 if every step needs the PMU */
	u64 lanes[NR_LANES + 1];
	u64 deadline;		/* the end of the live quantum, in cycles */
	u64 quantum;
	u32 merged;
	u64 head;
	struct mutastat_cells *cells;
	struct mutastat_cell *ring;
	struct mutastat_lengths lengths[NR_LENGTHS];
	bool counting;		/* fixed before the first step */
	bool missed_counts;
	struct mutastat_counts counted;
	struct mutastat_counts counts[NR_CPU_LANES];

	/* Written by the reader alone. */
	u64 tail ____cacheline_aligned;
	u64 last;		/* head, when @open was copied */
	u64 stirs_at;		/* see mutastat_cells_quiet_until() */
	struct mutastat_cpu *next_unread;
	const struct mutastat_cell *cell;
	u64 taken[NR_LANES];
	struct mutastat_cell open;
};

struct mutastat_cells {
	struct mutastat_cpu __percpu *cpus;
	void *rings;
	unsigned int ring_cells;
	unsigned int hurry_at;	/* unread cells */
	u64 origin;		/* the start of quantum 0, in cycles */
	int asleep;		/* the worker is not scheduled */

	/* How a hook, which may not wake anything, has the worker run. */
	struct irq_work soon ____cacheline_aligned;
	struct irq_work at_once;
	struct delayed_work work;

	struct mutastat_long_lengths long_lengths[NR_LENGTHS];

	/* The reader's. */
	struct mutastat_cpu *unread;
	u64 blurred_until;	/* the lanes mean nothing before this quantum */
	u64 overflows;
};

extern struct workqueue_struct *mutastat_wq;

/* What a thread adds to a lane to enter it at @now, and subtracts to leave. */
static __always_inline u64 mutastat_step(u64 now)
{
	return (now << LANE_COUNT_BITS) + 1;
}

static inline s64 mutastat_lane_count(u64 lane)
{
	return sign_extend64(lane, LANE_COUNT_BITS - 1);
}

/* The count's integral, in thread-cycles, given the lane at two times. */
static inline s64 mutastat_lane_area(u64 before, u64 from, u64 after, u64 to)
{
	u64 steps = after - before;

	return mutastat_lane_count(before) * (to - from) +
	       ((s64)(mutastat_lane_count(steps) * mutastat_step(to) - steps) >> LANE_COUNT_BITS);
}

void mutastat_cpu_roll(struct mutastat_cpu *cpu, u64 now);

/* This CPU's lanes, ready for a step at @now. Interrupts must be off. */
static __always_inline struct mutastat_cpu *mutastat_cpu_at(struct mutastat_cpu __percpu *cpus,
							    u64 now)
{
	struct mutastat_cpu *cpu = raw_cpu_ptr(cpus);

	if (unlikely(now >= cpu->deadline))
		mutastat_cpu_roll(cpu, now);
	return cpu;
}

/* A slice or a wait has ended on @cpu. */
static inline void mutastat_cpu_add_length(struct mutastat_cpu *cpu, int which, u64 length)
{
	mutastat_length_add(&cpu->lengths[which], &cpu->cells->long_lengths[which], length);
}

void mutastat_cells_clear_maxima(struct mutastat_cells *cells);
size_t mutastat_cells_bytes(void);
int mutastat_cells_init(struct mutastat_cells *cells, work_func_t worker);
void mutastat_cells_stop(struct mutastat_cells *cells);
void mutastat_cells_free(struct mutastat_cells *cells);
void mutastat_cells_hurry(struct mutastat_cells *cells);
void mutastat_cells_schedule(struct mutastat_cells *cells, bool busy);
u64 mutastat_cells_open(struct mutastat_cells *cells);
u64 mutastat_cells_quiet_until(struct mutastat_cells *cells);
u64 mutastat_cells_take(struct mutastat_cells *cells, u64 quantum, u64 *steps);
void mutastat_cells_sum(const struct mutastat_cells *cells, u64 *lanes);

#endif
