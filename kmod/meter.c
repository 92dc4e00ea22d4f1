// SPDX-License-Identifier: GPL-2.0
/*
 * The worker's arithmetic: it merges the CPUs' cells and the pauses' marks in
 * time order, and turns them into CPU totals and the utilization curves.
 *
 * Its cost depends on the quanta in which something happened, and not on how
 * often threads switch. A quantum is judged by itself only if the collector
 * had a part in it; any other run of quanta is judged as one period.
 */
#include <linux/delay.h>

#include "watch.h"

#define DEFAULT_SAMPLE_PERIOD_NS	(5 * NSEC_PER_SEC)
#define DEFAULT_EPOCH_NS		(60 * NSEC_PER_SEC)
#define DEFAULT_GOAL_PPM		950000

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
	const struct mutastat_mark *mark = mutastat_marks_peek(&watch->spans.marks);

	return mark ? quantum_of(watch, mark->time) : U64_MAX;
}

static u64 quanta_in(u64 ns)
{
	return mutastat_ns_to_cycles(ns) >> mutastat_clock.quantum_shift;
}

/* A period being judged, whose CPU time is already in the totals. */
struct judgement {
	u64 from, to;
	u64 area[NR_LANES];
};

/* The totals at @time, taking the period's CPU time to be evenly spread. */
static struct mutastat_totals totals_at(const struct mutastat_meter *meter,
					const struct judgement *period, u64 time)
{
	struct mutastat_totals totals = { .time = time };
	int lane;

	for (lane = 0; lane < NR_CPU_LANES; lane++) {
		u64 cycles = sub_or_zero(max_t(s64, meter->cycles[lane], 0),
					 mul_u64_u64_div_u64(period->area[lane], period->to - time,
							     period->to - period->from));

		*(mutastat_lane_role(lane) == MUTASTAT_ROLE_GC ? &totals.gc : &totals.other) += cycles;
		if (lane == LANE_GC + MUTASTAT_GENERATION_YOUNG)
			totals.young = cycles;
		else if (lane == LANE_GC + MUTASTAT_GENERATION_OLD)
			totals.old = cycles;
	}
	return totals;
}

static void end_collection(struct mutastat_watch *watch, const struct judgement *period,
			   const struct mutastat_mark *mark)
{
	struct mutastat_meter *meter = &watch->meter;
	struct mutastat_totals totals = totals_at(meter, period, mark->time);
	struct mutastat_event event = {
		.type = EVENT_COLLECTION,
		.period = { .id = mark->id, .kind = mark->kind, .flag = mark->flag },
	};

	if (!mutastat_collections_end(&meter->collections, &totals, watch->capacity.cpus,
				      &event.period))
		return;
	meter->records[meter->nr_records++ % NR_RECORDS] = event.period;
	mutastat_event_add(watch, &event);
}

void mutastat_meter_schedule(struct mutastat_watch *watch)
{
	struct mutastat_meter *meter = &watch->meter;

	meter->sample_due = max(quantum_of(watch, meter->collections.sampled.time) +
				quanta_in(meter->sample_period_ns), meter->judged + 1);
	meter->epoch_due = max(meter->epoch_start + quanta_in(meter->epoch_ns), meter->judged + 1);
	meter->bin_due = max(meter->bin_due, meter->judged + 1);
	meter->due = min3(meter->bin_due, meter->sample_due, meter->epoch_due);
}

static void roles_from_lanes(u64 *roles, const s64 *lanes)
{
	s64 sums[__MUTASTAT_ROLE_MAX] = {};
	int i;

#pragma GCC unroll 16
	for (i = 0; i < NR_CPU_LANES; i++)
		sums[mutastat_lane_role(i)] += lanes[i];
	for (i = 0; i <= MUTASTAT_ROLE_MAX; i++)
		roles[i] = max_t(s64, sums[i], 0);
}

static void feed_timeline(struct mutastat_watch *watch)
{
	struct mutastat_meter *meter = &watch->meter;
	u64 totals[NR_COUNTER_SERIES] = {}, bin_end;
	int i;

	roles_from_lanes(totals, meter->cycles);
	totals[SERIES_STALL] = max_t(s64, meter->stalled_cycles, 0);
	for (i = 0; i < SERIES_SWITCHES; i++)
		totals[i] = mutastat_cycles_to_ns(totals[i]);
	totals[SERIES_SWITCHES] = meter->judged_lanes[LANE_SWITCHES];
	bin_end = mutastat_series_feed(watch, start_of(watch, meter->judged), totals);
	meter->bin_due = quantum_of(watch, bin_end) + 1;
}

static void take_sample(struct mutastat_watch *watch, const struct judgement *period)
{
	struct mutastat_meter *meter = &watch->meter;
	struct mutastat_totals totals = totals_at(meter, period, period->to);

	mutastat_collections_sample(&meter->collections, &totals, watch->capacity.cpus,
				    &meter->last_sample);
	mutastat_event_add(watch, &(struct mutastat_event){ EVENT_SAMPLE,
							    .period = meter->last_sample });
}

static noinline void do_what_is_due(struct mutastat_watch *watch, const struct judgement *period)
{
	struct mutastat_meter *meter = &watch->meter;

	if (meter->judged >= meter->bin_due)
		feed_timeline(watch);
	if (meter->judged >= meter->sample_due)
		take_sample(watch, period);
	if (meter->judged >= meter->epoch_due) {
		mutastat_curves_new_epoch(&meter->curves);
		meter->epoch_start = meter->judged;
	}
	mutastat_meter_schedule(watch);
}

static void take_mark(struct mutastat_watch *watch, const struct judgement *period,
		      const struct mutastat_mark *mark)
{
	struct mutastat_meter *meter = &watch->meter;
	struct mutastat_event event = { EVENT_PAUSE };

	switch (mark->type) {
	case MARK_PAUSE_BEGIN:
		mutastat_curves_pause_begin(&meter->curves, mark->time - meter->curves_origin);
		mutastat_causes_begin(&meter->causes, mark->time);
		break;
	case MARK_PAUSE_STOPPED:
		mutastat_causes_stopped(&meter->causes, mark->time, &mark->last_to_stop);
		break;
	case MARK_PAUSE_END:
		mutastat_curves_pause_end(&meter->curves, mark->time - meter->curves_origin);
		event.pause = *mutastat_causes_end(&meter->causes, mark->time, mark->flag,
						   mutastat_ns_to_cycles(mark->throttled_ns));
		mutastat_series_add_pause(watch, event.pause.start, mark->time,
					  meter->causes.sum.duration);
		mutastat_event_add(watch, &event);
		break;
	case MARK_COLLECTED:
		end_collection(watch, period, mark);
		break;
	}
}

static void take_marks(struct mutastat_watch *watch, const struct judgement *period, u64 collecting)
{
	struct mutastat_effort effort = {
		.running = collecting + period->area[LANE_PAUSING],
		.waiting = period->area[LANE_GC_WAITING],
	};
	struct mutastat_meter *meter = &watch->meter;
	const struct mutastat_mark *next;
	u64 time = period->from;

	while ((next = mutastat_marks_peek(&watch->spans.marks)) && next->time < period->to) {
		struct mutastat_mark mark = *next;

		mutastat_marks_skip(&watch->spans.marks);
		/* Another CPU's clock may be a little behind. */
		time = max(time, mark.time);
		mark.time = time;
		if (meter->curves.in_pause)
			mutastat_causes_charge(&meter->causes, time, &effort);
		take_mark(watch, period, &mark);
	}
	if (meter->curves.in_pause)
		mutastat_causes_charge(&meter->causes, period->to, &effort);
}

/* Accounts for the quanta before @until as one period. Their cells have all been taken. */
static void judge_period(struct mutastat_watch *watch, u64 until)
{
	struct mutastat_meter *meter = &watch->meter;
	struct mutastat_load load = {};
	struct judgement period;
	int lane;

	period.from = start_of(watch, meter->judged);
	period.to = start_of(watch, until);
#pragma GCC unroll 16
	for (lane = 0; lane < LANE_SWITCHES; lane++) {
		s64 cycles = 0;

		/* Most lanes are empty most of the time. */
		if (meter->lanes[lane] != meter->judged_lanes[lane] ||
		    mutastat_lane_count(meter->lanes[lane])) {
			cycles = mutastat_lane_area(meter->judged_lanes[lane], period.from,
						    meter->lanes[lane], period.to);
			meter->judged_lanes[lane] = meter->lanes[lane];
			if (lane < NR_CPU_LANES)
				meter->cycles[lane] += cycles;
			else if (lane == LANE_STALLED)
				meter->stalled_cycles += cycles;
		}
		/* A step that came late takes back what was counted in its absence. */
		period.area[lane] = max_t(s64, cycles, 0);
		if (lane >= LANE_GC && lane <= LANE_GC_LAST)
			load.collecting += period.area[lane];
	}
	meter->judged_lanes[LANE_SWITCHES] = meter->lanes[LANE_SWITCHES];
	load.running = period.area[LANE_MUTATOR];
	load.waiting = period.area[LANE_MUTATOR_WAITING];
	load.stalled = period.area[LANE_STALLED];

	if (meter->curves.in_pause || mutastat_marks_peek(&watch->spans.marks))
		take_marks(watch, &period, load.collecting);
	mutastat_curves_advance(&meter->curves, until - meter->judged, &load, watch->capacity.cpus);
	meter->judged = until;
	if (until >= meter->due)
		do_what_is_due(watch, &period);
}

/* Each thing that was due ends a period once, so a long sleep costs no more than a short one. */
static noinline void judge_up_to_dues(struct mutastat_watch *watch, u64 until)
{
	struct mutastat_meter *meter = &watch->meter;
	u64 first = meter->due, last = max3(meter->bin_due, meter->sample_due, meter->epoch_due);
	u64 middle = meter->bin_due + meter->sample_due + meter->epoch_due - first - last;
	u64 epoch = quanta_in(meter->epoch_ns);
	u64 dues[] = { first, middle, last };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(dues) && dues[i] < until; i++)
		if (dues[i] > meter->judged && dues[i] >= watch->cells.blurred_until)
			judge_period(watch, dues[i]);
	/* The last epoch of a long sleep is one of its own, so that nothing older counts as recent. */
	if (until > meter->epoch_due + epoch && meter->epoch_due >= watch->cells.blurred_until)
		judge_period(watch, until - epoch);
}

/* Accounts for the quanta before @until. No cell past what is due has been taken. */
static void judge(struct mutastat_watch *watch, u64 until)
{
	if (unlikely(until > watch->meter.due))
		judge_up_to_dues(watch, until);
	if (until > watch->meter.judged)
		judge_period(watch, until);
}

static bool collector_is_active(const struct mutastat_meter *meter)
{
	u64 counts = 0;
	int lane;

#pragma GCC unroll 16
	for (lane = LANE_GC; lane <= LANE_STALLED; lane++)
		counts |= meter->lanes[lane];
	return mutastat_lane_count(counts) || meter->curves.in_pause || meter->curves.coarse_quanta;
}

static bool collector_steps(const u64 *steps)
{
	u64 any = 0;
	int lane;

#pragma GCC unroll 16
	for (lane = LANE_GC; lane <= LANE_STALLED; lane++)
		any |= steps[lane];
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
		bool alone = collector_is_active(meter);
		int lane;

		/* Quanta that will be one period anyway are taken at once. */
		if (!alone)
			quantum = max(quantum + 1, min(min3(next_mark, meter->due, limit),
						       mutastat_cells_quiet_until(&watch->cells))) - 1;
		next_cell = mutastat_cells_take(&watch->cells, quantum, steps);
		alone |= next_mark <= quantum || collector_steps(steps) ||
			 blurred_until != watch->cells.blurred_until;
		if ((alone || quantum >= meter->due) && quantum >= blurred_until)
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

/* The counter was off for a while before the kernel noticed, which counts as a loss. */
static void follow_clock(struct mutastat_watch *watch)
{
	if (watch->meter.clock != MUTASTAT_CLOCK_COUNTER || READ_ONCE(watch->exited))
		return;
	watch->meter.clock = mutastat_clock_poll();
	if (watch->meter.clock != MUTASTAT_CLOCK_COUNTER && mutastat_counter_is_broken())
		atomic64_inc(&watch->lost_events);
}

/* Accounts for every whole quantum so far. Returns whether there will be more to do. */
bool mutastat_meter_run(struct mutastat_watch *watch)
{
	u64 first_event = READ_ONCE(watch->events.next);
	struct mutastat_meter *meter = &watch->meter;
	bool busy;
	u64 limit;
	int lane;

	lockdep_assert_held(&watch->mutex);
	follow_clock(watch);
	mutastat_capacity_update(watch);
	meter->curves.coarse_quanta = quanta_in(watch->capacity.coarse_ns);
	meter->curves.quota_ppm = watch->capacity.quota_ppm;
	/* Under the lock, so that no mark is still on its way. */
	raw_spin_lock_irq(&watch->lock);
	limit = watch->exited ? quantum_of(watch, watch->end.cycles) + 1 :
				quantum_of(watch, mutastat_now());
	raw_spin_unlock_irq(&watch->lock);

	busy = merge(watch, limit);
	feed_timeline(watch);
	mutastat_meter_schedule(watch);
	mutastat_series_sample(watch);
	/* Or a reader that polls often could fill the ring while its followers sleep. */
	if (READ_ONCE(watch->events.next) != first_event)
		mutastat_events_announce(watch, false);
	for (lane = 0; lane < NR_CPU_LANES; lane++)
		busy |= mutastat_lane_count(meter->lanes[lane]) != 0;
	return busy;
}

/* The same, but includes a pause that has only just ended. */
void mutastat_meter_flush(struct mutastat_watch *watch)
{
	u64 quantum_us = mutastat_cycles_to_ns(1ULL << mutastat_clock.quantum_shift) / NSEC_PER_USEC;

	mutastat_meter_run(watch);
	if (!mutastat_marks_peek(&watch->spans.marks))
		return;
	usleep_range(quantum_us + 1, 2 * quantum_us);
	mutastat_meter_run(watch);
}

/* Each role's total, with the slices in progress. */
void mutastat_meter_cycles(struct mutastat_watch *watch, u64 *cycles)
{
	struct mutastat_meter *meter = &watch->meter;
	u64 lanes[NR_CPU_LANES], now;
	s64 totals[NR_CPU_LANES];
	int lane, role;

	/* A switch between these two is not seen, so keep them close. */
	local_irq_disable();
	mutastat_cells_sum(&watch->cells, lanes);
	now = mutastat_now();
	local_irq_enable();
	for (lane = 0; lane < NR_CPU_LANES; lane++)
		totals[lane] = meter->cycles[lane] +
			       mutastat_lane_area(meter->judged_lanes[lane],
						  start_of(watch, meter->judged), lanes[lane], now);
	roles_from_lanes(cycles, totals);
	for (role = 0; role <= MUTASTAT_ROLE_MAX; role++) {
		cycles[role] = max(cycles[role], meter->shown_cycles[role]);
		meter->shown_cycles[role] = cycles[role];
	}
}

/* Starts the minima afresh. */
void mutastat_meter_reset(struct mutastat_watch *watch, const struct mutastat_windows *windows)
{
	struct mutastat_meter *meter = &watch->meter;
	bool in_pause = meter->curves.in_pause;

	meter->causes.nr_longest = 0;
	meter->curves_origin = start_of(watch, meter->judged);
	mutastat_curves_init(&meter->curves, windows, mutastat_clock.quantum_shift);
	if (in_pause)
		mutastat_curves_pause_begin(&meter->curves, 0);
}

void mutastat_meter_init(struct mutastat_meter *meter)
{
	meter->sample_period_ns = DEFAULT_SAMPLE_PERIOD_NS;
	meter->epoch_ns = DEFAULT_EPOCH_NS;
	meter->collections.goal_ppm = DEFAULT_GOAL_PPM;
}
