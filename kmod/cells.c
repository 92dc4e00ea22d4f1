// SPDX-License-Identifier: GPL-2.0
/*
 * Per-CPU cells: how the hooks tell the worker how many threads were in each
 * state, and when, without a lock or a shared cache line.
 *
 * A lane is one 64-bit word for each CPU. A thread enters it at time t by
 * adding (t << 20) + 1, and leaves by subtracting the same. Summed over CPUs,
 * the low 20 bits are the number n of threads inside, the rest is the signed
 * sum S of their times, and n * T - S is the integral of n up to T. A thread
 * that enters at 10 and leaves at 14 gives n = 0 and S = -4; one that is still
 * inside at 20 gives 1 * 20 - 10. It may leave on another CPU than it entered
 * on, so migration needs no hook, and neither does a thread that never stops.
 *
 * At its first step in a new quantum a CPU copies its lanes to a ring, as the
 * cell of the old one. Cells hold running totals, so a step that comes late is
 * picked up with the next cell. When the ring is full the live cell grows to
 * cover several quanta: their detail is lost, and counted, but no total is.
 */
#include <linux/cpumask.h>
#include <linux/limits.h>
#include <linux/vmalloc.h>

#include "cells.h"
#include "clock.h"
#include "core/types.h"

#define WORKER_PERIOD (HZ / 10)
/*
 * A ring is what lets the worker be late. Each CPU's own share keeps it under 32 KB. The
 * rest is divided among them, since the worker waits longest where there are few.
 */
#define CELLS_PER_CPU	216
#define CELLS_TO_SHARE	640

struct workqueue_struct *mutastat_wq;

static void copy_live(struct mutastat_cell *cell, const struct mutastat_cpu *cpu)
{
	cell->quantum = data_race(cpu->quantum);
	cell->merged = data_race(cpu->merged);
	data_race(memcpy(cell->lanes, cpu->lanes, sizeof(cell->lanes)));
}

static struct mutastat_cell *ring_at(const struct mutastat_cpu *cpu, u64 index)
{
	return &cpu->ring[index % cpu->cells->ring_cells];
}

void mutastat_cpu_roll(struct mutastat_cpu *cpu, u64 now)
{
	struct mutastat_cells *cells = cpu->cells;
	unsigned int shift = mutastat_clock.quantum_shift;
	u64 quantum = sub_or_zero(now, cells->origin) >> shift;
	/* Pairs with the release in take_cells(): the slot has been read. */
	u64 used = cpu->head - smp_load_acquire(&cpu->tail);

	if (likely(used < cells->ring_cells)) {
		copy_live(ring_at(cpu, cpu->head), cpu);
		/* Pairs with the acquire in open_cpu(). */
		smp_store_release(&cpu->head, cpu->head + 1);
		cpu->merged = 0;
	} else {
		cpu->merged = min_t(u64, cpu->merged + quantum - cpu->quantum, U32_MAX);
	}
	/* Pairs with open_cpu(): whoever sees the new quantum sees the new head. */
	smp_wmb();
	WRITE_ONCE(cpu->quantum, quantum);
	/* Pairs with open_cpu(): whoever sees a new step sees the new quantum. */
	smp_wmb();
	cpu->deadline = cells->origin + ((quantum + 1) << shift);
	cpu->quick_until = cpu->counting ? 0 : cpu->deadline;

	if (unlikely(used == cells->hurry_at))
		mutastat_cells_hurry(cells);
	else if (unlikely(READ_ONCE(cells->asleep)) && xchg(&cells->asleep, 0))
		irq_work_queue(&cells->soon);
}

/* Has the worker run now. Safe under the run-queue lock. */
void mutastat_cells_hurry(struct mutastat_cells *cells)
{
	irq_work_queue(&cells->at_once);
}

static void run_soon(struct irq_work *work)
{
	queue_delayed_work(mutastat_wq, &container_of(work, struct mutastat_cells, soon)->work,
			   WORKER_PERIOD);
}

static void run_at_once(struct irq_work *work)
{
	mod_delayed_work(mutastat_wq, &container_of(work, struct mutastat_cells, at_once)->work, 0);
}

/*
 * The worker's last act. A hook can miss that it went to sleep, which only
 * leaves a cell unread until the next quantum with a step, or the next reader.
 */
void mutastat_cells_schedule(struct mutastat_cells *cells, bool busy)
{
	WRITE_ONCE(cells->asleep, !busy);
	if (busy)
		run_soon(&cells->soon);
}

static void open_cpu(struct mutastat_cpu *cpu)
{
	u64 quantum;

	do {
		quantum = READ_ONCE(cpu->quantum);
		smp_rmb();	/* The head is no older than the quantum. */
		cpu->last = smp_load_acquire(&cpu->head);	/* See mutastat_cpu_roll(). */
		/* A step seen in part is made whole by this CPU's next cell. */
		copy_live(&cpu->open, cpu);
		smp_rmb();	/* See mutastat_cpu_roll(). */
	} while (READ_ONCE(cpu->quantum) != quantum || READ_ONCE(cpu->head) != cpu->last);
	cpu->cell = cpu->tail == cpu->last ? &cpu->open : ring_at(cpu, cpu->tail);
	cpu->stirs_at = 0;
}

/* The cell after @cell, which is number @index, or NULL at the end of the pass. */
static const struct mutastat_cell *cell_after(const struct mutastat_cpu *cpu,
					      const struct mutastat_cell *cell, u64 index)
{
	if (index + 1 >= cpu->last)
		return index == cpu->last ? NULL : &cpu->open;
	return ++cell == cpu->ring + cpu->cells->ring_cells ? cpu->ring : cell;
}

static u64 first_quantum(const struct mutastat_cell *cell)
{
	return cell->quantum - cell->merged;
}

/* Begins a pass over what is unread. Returns its first quantum, or U64_MAX. */
u64 mutastat_cells_open(struct mutastat_cells *cells)
{
	u64 first = U64_MAX;
	int i;

	cells->unread = NULL;
	for_each_possible_cpu(i) {
		struct mutastat_cpu *cpu = per_cpu_ptr(cells->cpus, i);

		open_cpu(cpu);
		if (cpu->tail == cpu->last &&
		    !memcmp(cpu->open.lanes, cpu->taken, sizeof(cpu->taken)))
			continue;
		cpu->next_unread = cells->unread;
		cells->unread = cpu;
		first = min(first, first_quantum(cpu->cell));
	}
	return first;
}

static bool is_quiet(const struct mutastat_cpu *cpu, const struct mutastat_cell *cell)
{
	u64 changed = cell->merged;
	int lane;

#pragma GCC unroll 16
	for (lane = LANE_GC; lane <= LANE_STALLED; lane++)
		changed |= cell->lanes[lane] ^ cpu->taken[lane];
	return !changed;
}

static u64 first_stir(const struct mutastat_cpu *cpu)
{
	const struct mutastat_cell *cell = cpu->cell;
	u64 index = cpu->tail;

	while (cell && is_quiet(cpu, cell))
		cell = cell_after(cpu, cell, index++);
	return cell ? first_quantum(cell) : U64_MAX;
}

/*
 * The first quantum of this pass with a step of the collector's or an overflow, or U64_MAX.
 * A CPU's answer holds until that cell is taken, so each cell is looked at once.
 */
u64 mutastat_cells_quiet_until(struct mutastat_cells *cells)
{
	struct mutastat_cpu *cpu;
	u64 until = U64_MAX;

	for (cpu = cells->unread; cpu; cpu = cpu->next_unread) {
		if (!cpu->cell)
			continue;
		if (cpu->stirs_at < first_quantum(cpu->cell))
			cpu->stirs_at = first_stir(cpu);
		until = min(until, cpu->stirs_at);
	}
	return until;
}

/* Takes the cells that begin by @quantum. They hold running totals, so the last stands for all. */
static void take_cells(struct mutastat_cells *cells, struct mutastat_cpu *cpu, u64 quantum,
		       u64 *steps)
{
	const struct mutastat_cell *cell, *next = cpu->cell;
	u64 index = cpu->tail;
	int lane;

	do {
		cell = next;
		next = cell_after(cpu, cell, index++);
		if (unlikely(cell->merged) && cell->quantum >= cells->blurred_until) {
			cells->blurred_until = cell->quantum + 1;
			cells->overflows++;
		}
	} while (next && first_quantum(next) <= quantum);
#pragma GCC unroll 16
	for (lane = 0; lane < NR_LANES; lane++) {
		u64 value = cell->lanes[lane];

		steps[lane] += value - cpu->taken[lane];
		cpu->taken[lane] = value;
	}
	cpu->cell = next;
	/* Pairs with the acquire in mutastat_cpu_roll(). The open cell has no slot. */
	smp_store_release(&cpu->tail, min(index, cpu->last));
}

/*
 * Adds to @steps every cell that begins by @quantum.
 * Returns the first quantum of what is still unread in this pass, or U64_MAX.
 */
u64 mutastat_cells_take(struct mutastat_cells *cells, u64 quantum, u64 *steps)
{
	struct mutastat_cpu **link = &cells->unread, *cpu;
	u64 next = U64_MAX;

	while ((cpu = *link)) {
		if (!cpu->cell) {
			*link = cpu->next_unread;
		} else if (first_quantum(cpu->cell) <= quantum) {
			take_cells(cells, cpu, quantum, steps);
		} else {
			next = min(next, first_quantum(cpu->cell));
			link = &cpu->next_unread;
		}
	}
	return next;
}

/* The lanes of the threads on a CPU, as they are now. Each CPU's own balance. */
void mutastat_cells_sum(const struct mutastat_cells *cells, u64 *lanes)
{
	int cpu, lane;

	memset(lanes, 0, NR_CPU_LANES * sizeof(*lanes));
	for_each_possible_cpu(cpu)
		for (lane = 0; lane < NR_CPU_LANES; lane++)
			lanes[lane] += data_race(per_cpu_ptr(cells->cpus, cpu)->lanes[lane]);
}

void mutastat_cells_clear_maxima(struct mutastat_cells *cells)
{
	int cpu, which;

	for_each_possible_cpu(cpu)
		for (which = 0; which < NR_LENGTHS; which++)
			mutastat_lengths_clear_max(&per_cpu_ptr(cells->cpus, cpu)->lengths[which]);
}

static unsigned int ring_cells(void)
{
	return CELLS_PER_CPU + CELLS_TO_SHARE / num_possible_cpus();
}

static size_t ring_bytes(void)
{
	return L1_CACHE_ALIGN(ring_cells() * sizeof(struct mutastat_cell));
}

size_t mutastat_cells_bytes(void)
{
	return num_possible_cpus() * (sizeof(struct mutastat_cpu) + ring_bytes());
}

int mutastat_cells_init(struct mutastat_cells *cells, work_func_t worker)
{
	void *ring;
	int cpu;

	ring = __vmalloc(num_possible_cpus() * ring_bytes(), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!ring)
		return -ENOMEM;
	cells->cpus = alloc_percpu_gfp(struct mutastat_cpu, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!cells->cpus) {
		vfree(ring);
		return -ENOMEM;
	}
	cells->rings = ring;
	cells->ring_cells = ring_cells();
	cells->hurry_at = max_t(unsigned int, CELLS_PER_CPU / 2, cells->ring_cells / 4);
	for_each_possible_cpu(cpu) {
		per_cpu_ptr(cells->cpus, cpu)->cells = cells;
		per_cpu_ptr(cells->cpus, cpu)->ring = ring;
		ring += ring_bytes();
	}
	cells->asleep = 1;
	init_irq_work(&cells->soon, run_soon);
	init_irq_work(&cells->at_once, run_at_once);
	INIT_DELAYED_WORK(&cells->work, worker);
	return 0;
}

/* No hook may be able to reach @cells any more. */
void mutastat_cells_stop(struct mutastat_cells *cells)
{
	irq_work_sync(&cells->soon);
	irq_work_sync(&cells->at_once);
	cancel_delayed_work_sync(&cells->work);
}

void mutastat_cells_free(struct mutastat_cells *cells)
{
	free_percpu(cells->cpus);
	vfree(cells->rings);
}
