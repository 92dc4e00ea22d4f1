// SPDX-License-Identifier: GPL-2.0
/*
 * The worker's arithmetic: it merges the CPUs' cells and the pauses' marks in
 * time order, and turns them into CPU totals and the utilization curves.
 *
 * Its cost depends on the quanta in which something happened, and not on how
 * often threads switch. A quantum is judged by itself only if the collector
 * had a part in it; any other run of quanta is judged as one period.
 */
#include <linux/cpumask.h>
#include <linux/delay.h>
#include <linux/slab.h>

#include "watch.h"

/* Looking at affinities gets about a thousandth of the time, however many threads there are. */
#define AFFINITY_THREADS_PER_SECOND 10000

static u64 start_of(const struct mutastat_watch *watch, u64 quantum)
{
	return watch->cells.origin + (quantum << mutastat_clock.quantum_shift);
}

static u64 quantum_of(const struct mutastat_watch *watch, u64 time)
{
	return sub_or_zero(time, watch->cells.origin) >> mutastat_clock.quantum_shift;
}

static u64 next_marked_quantum(struct mutastat_watch *watch)
{
	struct mutastat_mark mark;

	return kfifo_peek(&watch->spans.marks, &mark) ? quantum_of(watch, mark.time) : U64_MAX;
}

/* Takes the marks before @to. Another CPU's clock may put one a little before @from. */
static void take_marks(struct mutastat_watch *watch, u64 from, u64 to)
{
	struct mutastat_meter *meter = &watch->meter;
	struct mutastat_mark mark;

	while (kfifo_peek(&watch->spans.marks, &mark) && mark.time < to) {
		kfifo_skip(&watch->spans.marks);
		from = max(from, mark.time);
		if (mark.type == MARK_PAUSE_BEGIN)
			mutastat_curves_pause_begin(&meter->curves, from - meter->curves_origin);
		else
			mutastat_curves_pause_end(&meter->curves, from - meter->curves_origin);
	}
}

/* Accounts for the quanta before @until, whose cells have all been taken. */
static void judge(struct mutastat_watch *watch, u64 until)
{
	struct mutastat_meter *meter = &watch->meter;
	u64 from = start_of(watch, meter->judged), to = start_of(watch, until);
	struct mutastat_load load;
	u64 area[NR_LANES];
	int lane;

	if (until <= meter->judged)
		return;
	for (lane = 0; lane < NR_LANES; lane++) {
		s64 cycles = mutastat_lane_area(meter->judged_lanes[lane], from,
						meter->lanes[lane], to);

		meter->judged_lanes[lane] = meter->lanes[lane];
		/* A step that came late takes back what was counted in its absence. */
		area[lane] = max_t(s64, cycles, 0);
		if (lane < NR_CPU_LANES)
			meter->cycles[lane] += cycles;
	}
	load = (struct mutastat_load){
		.running = area[LANE_MUTATOR],
		.waiting = area[LANE_MUTATOR_WAITING],
		.stalled = area[LANE_STALLED],
	};
	for (lane = LANE_GC; lane <= LANE_GC_LAST; lane++)
		load.collecting += area[lane];

	take_marks(watch, from, to);
	mutastat_curves_advance(&meter->curves, until - meter->judged, &load, meter->cpus);
	meter->judged = until;
}

static bool involves_collector(const struct mutastat_meter *meter, const u64 *steps)
{
	u64 any = meter->curves.in_pause;
	int lane;

	for (lane = LANE_GC; lane <= LANE_STALLED; lane++)
		any |= steps[lane] | (meter->lanes[lane] & GENMASK_ULL(LANE_COUNT_BITS - 1, 0));
	return any;
}

/* Returns whether cells or marks are left for a later run. */
static bool merge(struct mutastat_watch *watch, u64 limit)
{
	struct mutastat_meter *meter = &watch->meter;
	u64 next_cell = mutastat_cells_open(&watch->cells);
	u64 next_mark = next_marked_quantum(watch);
	u64 done = meter->judged, quantum;

	while ((quantum = max(min(next_cell, next_mark), done)) < limit) {
		u64 blurred_until = watch->cells.blurred_until;
		u64 steps[NR_LANES] = {};
		bool alone;
		int lane;

		next_cell = mutastat_cells_take(&watch->cells, quantum, steps);
		alone = next_mark <= quantum || involves_collector(meter, steps) ||
			blurred_until != watch->cells.blurred_until;
		if (alone && quantum >= blurred_until)
			judge(watch, quantum);
#pragma GCC unroll 16
		for (lane = 0; lane < NR_LANES; lane++)
			meter->lanes[lane] += steps[lane];
		done = quantum + 1;
		if (alone && done >= watch->cells.blurred_until) {
			judge(watch, done);
			next_mark = next_marked_quantum(watch);
		}
	}
	if (limit >= watch->cells.blurred_until)
		judge(watch, limit);
	return min(next_cell, next_mark) != U64_MAX;
}

/* Works out P, the CPUs that the process may use. */
void mutastat_meter_count_cpus(struct mutastat_watch *watch)
{
	struct mutastat_meter *meter = &watch->meter;
	struct mutastat_thread *thread;
	unsigned long seen = 0;
	cpumask_var_t allowed;

	if (meter->cpus_override) {
		meter->cpus = meter->cpus_override;
		return;
	}
	if (!zalloc_cpumask_var(&allowed, GFP_KERNEL))
		return;
	for_each_watched_thread(thread, watch) {
		cpumask_or(allowed, allowed, &thread->record.task->cpus_mask);
		if (cpumask_subset(cpu_online_mask, allowed))
			break;
		seen++;
	}
	if (cpumask_and(allowed, allowed, cpu_online_mask))
		meter->cpus = cpumask_weight(allowed);
	meter->cpus_due = jiffies + seen * HZ / AFFINITY_THREADS_PER_SECOND;
	free_cpumask_var(allowed);
}

/* Accounts for every whole quantum so far. Returns whether there will be more to do. */
bool mutastat_meter_run(struct mutastat_watch *watch)
{
	struct mutastat_meter *meter = &watch->meter;
	bool busy;
	u64 limit;
	int lane;

	lockdep_assert_held(&watch->mutex);
	if (time_after_eq(jiffies, meter->cpus_due))
		mutastat_meter_count_cpus(watch);
	/* Under the lock, so that no mark is still on its way. */
	raw_spin_lock_irq(&watch->lock);
	limit = watch->exited ? quantum_of(watch, watch->end.cycles) + 1 :
				quantum_of(watch, mutastat_now());
	raw_spin_unlock_irq(&watch->lock);

	busy = merge(watch, limit);
	for (lane = 0; lane < NR_CPU_LANES; lane++)
		busy |= mutastat_lane_count(meter->lanes[lane]) != 0;
	return busy;
}

/* The same, but includes a pause that has only just ended. */
void mutastat_meter_flush(struct mutastat_watch *watch)
{
	u64 quantum_us = mutastat_cycles_to_ns(1ULL << mutastat_clock.quantum_shift) / NSEC_PER_USEC;

	mutastat_meter_run(watch);
	if (kfifo_is_empty(&watch->spans.marks))
		return;
	usleep_range(quantum_us + 1, 2 * quantum_us);
	mutastat_meter_run(watch);
}

/* Each CPU lane's total, with the slices in progress. */
void mutastat_meter_cycles(struct mutastat_watch *watch, u64 *cycles)
{
	struct mutastat_meter *meter = &watch->meter;
	u64 lanes[NR_CPU_LANES], now;
	int lane;

	/* A switch between these two is not seen, so keep them close. */
	local_irq_disable();
	mutastat_cells_sum(&watch->cells, lanes);
	now = mutastat_now();
	local_irq_enable();
	for (lane = 0; lane < NR_CPU_LANES; lane++) {
		s64 total = meter->cycles[lane] +
			    mutastat_lane_area(meter->judged_lanes[lane],
					       start_of(watch, meter->judged), lanes[lane], now);

		meter->shown_cycles[lane] = max_t(s64, total, meter->shown_cycles[lane]);
		cycles[lane] = meter->shown_cycles[lane];
	}
}

/* Starts the minima afresh. */
void mutastat_meter_reset(struct mutastat_watch *watch, const struct mutastat_windows *windows)
{
	struct mutastat_meter *meter = &watch->meter;
	bool in_pause = meter->curves.in_pause;

	meter->curves_origin = start_of(watch, meter->judged);
	mutastat_curves_init(&meter->curves, windows, mutastat_clock.quantum_shift);
	if (in_pause)
		mutastat_curves_pause_begin(&meter->curves, 0);
}
