// SPDX-License-Identifier: GPL-2.0
/*
 * The three utilization curves, and their minima over windows of time.
 *
 * Let P be the CPUs that the process may use, g the threads on a CPU for the
 * collector, s the stalled mutators and, of the other mutators, m those on a
 * CPU and w those waiting for one. In a pause u = 0. Outside it:
 *
 *   pause      u = 1
 *   cpu        u = max(0, 1 - g/P)
 *   effective  u = 1 - lost / max(1, m + lost),
 *              lost = min(s + min(w, g), max(0, P - m))
 *
 * on the counts' means over a period, which is one quantum or a run of quanta
 * in which nothing changed. With P = 2, one collector thread and one running
 * mutator, cpu is 1/2; effective is 1 until a second mutator has to wait.
 *
 * MMU(W) is the least mean of u over any window of length W. For u = 1, 0, 1,
 * 0, 1, a second each, it is 0, 1/2, 1/3, 1/2 and 3/5 at 1 to 5 seconds.
 * BMU(W) is the least MMU from W up.
 *
 * A pause enters the minima only once it has ended, because a process may die
 * in it, as a JVM always does. Until then a reader adds it on the fly.
 */
#include "curves.h"

void mutastat_curves_init(struct mutastat_curves *curves, const struct mutastat_windows *windows,
			  unsigned int quantum_shift)
{
	int curve;

	curves->windows = *windows;
	curves->quantum_shift = quantum_shift;
	curves->coarse_quanta = 0;
	curves->quota_ppm = 0;
	curves->now = 0;
	curves->in_pause = false;
	curves->period_start = 0;
	curves->period_paused = 0;
	curves->period_load = (struct mutastat_load){};
	curves->held_quanta = 0;
	curves->held_paused_quanta = 0;
	memset(curves->earlier, 0, sizeof(curves->earlier));
	memset(curves->last_epoch_lost, 0, sizeof(curves->last_epoch_lost));
	memset(curves->opening_lost, 0, sizeof(curves->opening_lost));
	mutastat_pauses_init(&curves->pauses, &curves->windows);
	for (curve = 0; curve < MUTASTAT_NR_CURVES; curve++)
		mutastat_grid_init(&curves->grids[curve], &curves->windows, quantum_shift);
}

static u32 loss_of(u64 part, u64 whole)
{
	if (part >= whole)
		return MUTASTAT_LOSS_ALL;
	return part ? mul_u64_u64_div_u64(part, MUTASTAT_LOSS_ALL, whole) : 0;
}

/* The loss of a period that was @paused for part of its time and lost @rest of the remainder. */
static u32 compound(u32 paused, u32 rest)
{
	return paused + ((u64)(MUTASTAT_LOSS_ALL - paused) * rest >> MUTASTAT_LOSS_SHIFT);
}

/*
 * The collector's time outside pauses. What the CPUs could do within them, which
 * is @capacity in the whole period, is already charged as pause. Time beyond that
 * was spent outside them, or out of a quota that is then missing outside them.
 */
static u64 collecting_outside(const struct mutastat_curves *curves, u64 capacity, u64 outside)
{
	return sub_or_zero(curves->period_load.collecting, capacity - outside);
}

static void judge_period(const struct mutastat_curves *curves, unsigned int cpus, u32 *loss)
{
	const struct mutastat_load *load = &curves->period_load;
	u64 length = curves->now - curves->period_start;
	u64 one = sub_or_zero(length, curves->period_paused), all = one * cpus;
	u32 paused = loss_of(curves->period_paused, length);
	u64 g = collecting_outside(curves, length * cpus, all);
	u64 s = paused ? mul_u64_u64_div_u64(load->stalled, one, length) : load->stalled;
	u64 lost;

	loss[MUTASTAT_CURVE_PAUSE] = paused;
	loss[MUTASTAT_CURVE_CPU] = compound(paused, loss_of(g, all));

	/* The application could never have had more than the quota, which P rounds up. */
	if (curves->quota_ppm && curves->quota_ppm < (u64)cpus * MUTASTAT_PPM) {
		all = mul_u64_u64_div_u64(one, curves->quota_ppm, MUTASTAT_PPM);
		one = min(one, all);
		g = collecting_outside(curves,
				       mul_u64_u64_div_u64(length, curves->quota_ppm, MUTASTAT_PPM), all);
	}
	lost = min(s + min(load->waiting, g), sub_or_zero(all, load->running));
	loss[MUTASTAT_CURVE_EFFECTIVE] = compound(paused,
						  loss_of(lost, max(one, load->running + lost)));
}

static void feed(struct mutastat_curves *curves, u64 quanta, const u32 *loss)
{
	int curve;

	for (curve = 0; curve < MUTASTAT_NR_CURVES; curve++)
		mutastat_grid_feed(&curves->grids[curve], quanta, loss[curve]);
}

static void close_period(struct mutastat_curves *curves, unsigned int cpus)
{
	u64 quanta = (curves->now - curves->period_start) >> curves->quantum_shift;
	u32 loss[MUTASTAT_NR_CURVES];

	if (!curves->in_pause) {
		judge_period(curves, cpus, loss);
		feed(curves, quanta, loss);
	} else if (!curves->held_quanta) {
		judge_period(curves, cpus, curves->held_loss);
		curves->held_quanta = quanta;
	} else {
		curves->held_paused_quanta += quanta;
	}
	curves->period_start = curves->now;
	curves->period_paused = 0;
	curves->period_load = (struct mutastat_load){};
}

/* A pause's edges are given in order, each before the advance that passes it. */
void mutastat_curves_pause_begin(struct mutastat_curves *curves, u64 time)
{
	curves->in_pause = true;
	curves->pause_start = time;
}

void mutastat_curves_pause_end(struct mutastat_curves *curves, u64 time)
{
	static const u32 all[] = { MUTASTAT_LOSS_ALL, MUTASTAT_LOSS_ALL, MUTASTAT_LOSS_ALL };

	curves->in_pause = false;
	curves->period_paused += time - max(curves->pause_start, curves->now);
	mutastat_pauses_add(&curves->pauses, curves->pause_start, time);
	if (curves->held_quanta)
		feed(curves, curves->held_quanta, curves->held_loss);
	if (curves->held_paused_quanta)
		feed(curves, curves->held_paused_quanta, all);
	curves->held_quanta = 0;
	curves->held_paused_quanta = 0;
}

static void gather(struct mutastat_curves *curves, u64 quanta, const struct mutastat_load *load,
		   unsigned int cpus)
{
	u64 until = curves->now + (quanta << curves->quantum_shift);

	if (curves->in_pause)
		curves->period_paused += sub_or_zero(until, max(curves->pause_start, curves->now));
	curves->now = until;
	curves->period_load.running += load->running;
	curves->period_load.waiting += load->waiting;
	curves->period_load.collecting += load->collecting;
	curves->period_load.stalled += load->stalled;
	if ((until - curves->period_start) >> curves->quantum_shift >= curves->coarse_quanta)
		close_period(curves, cpus);
}

static u64 take_share(u64 *amount, u64 part, u64 whole)
{
	u64 share = mul_u64_u64_div_u64(*amount, part, whole);

	*amount -= share;
	return share;
}

/* Gathers the first @part of a steady run, and leaves the rest in @quanta and @load. */
static void gather_part(struct mutastat_curves *curves, u64 part, u64 *quanta,
			struct mutastat_load *load, unsigned int cpus)
{
	struct mutastat_load share;

	if (!part || part >= *quanta)
		return;
	share.running = take_share(&load->running, part, *quanta);
	share.waiting = take_share(&load->waiting, part, *quanta);
	share.collecting = take_share(&load->collecting, part, *quanta);
	share.stalled = take_share(&load->stalled, part, *quanta);
	*quanta -= part;
	gather(curves, part, &share, cpus);
}

/*
 * Moves on by @quanta, at least one, that held @load between them. Nothing
 * changes within a run of several, and no pause begins or ends past its first.
 */
void mutastat_curves_advance(struct mutastat_curves *curves, u64 quanta,
			     const struct mutastat_load *load, unsigned int cpus)
{
	u64 period = curves->coarse_quanta;
	struct mutastat_load rest = *load;

	/* Cut at the periods' edges, or a long quiet run would dilute the burst before it. */
	if (period) {
		u64 gathered = (curves->now - curves->period_start) >> curves->quantum_shift;

		gather_part(curves, period > gathered ? period - gathered : 1, &quanta, &rest, cpus);
		gather_part(curves, div64_u64(quanta, period) * period, &quanta, &rest, cpus);
	}
	gather(curves, quanta, &rest, cpus);
}

/* This epoch's worst windows of one length. Returns whether the pause curve's is exact. */
static bool find_worst(struct mutastat_curves *curves, unsigned int window, u64 now, u64 paused,
		       struct mutastat_worst *worst)
{
	struct mutastat_worst exact, rounded;
	bool is_exact;
	int curve;

	is_exact = mutastat_pauses_worst(&curves->pauses, window, now, paused, &exact);
	for (curve = 0; curve < MUTASTAT_NR_CURVES; curve++) {
		/* No curve is above the pause curve, whose edges are not rounded. */
		worst[curve] = exact;
		if (curve == MUTASTAT_CURVE_PAUSE && is_exact)
			continue;
		rounded = mutastat_grid_worst(&curves->grids[curve], window, now, paused);
		mutastat_worst_offer(&worst[curve], rounded.lost, rounded.end);
	}
	return is_exact;
}

/* Ends an epoch, so that the one before it no longer counts as recent. */
void mutastat_curves_new_epoch(struct mutastat_curves *curves)
{
	u64 now = curves->in_pause ? curves->pause_start : curves->now;
	struct mutastat_worst worst[MUTASTAT_NR_CURVES];
	unsigned int window;
	int curve;

	for (window = 0; window < curves->windows.count; window++) {
		find_worst(curves, window, now, 0, worst);
		for (curve = 0; curve < MUTASTAT_NR_CURVES; curve++) {
			mutastat_worst_offer(&curves->earlier[window][curve], worst[curve].lost,
					     worst[curve].end);
			curves->last_epoch_lost[window][curve] =
				max(worst[curve].lost, curves->opening_lost[window][curve]);
		}
	}
	mutastat_pauses_forget_worst(&curves->pauses);
	for (curve = 0; curve < MUTASTAT_NR_CURVES; curve++)
		mutastat_grid_forget_worst(&curves->grids[curve]);
	for (window = 0; window < curves->windows.count; window++) {
		find_worst(curves, window, now, 0, worst);
		for (curve = 0; curve < MUTASTAT_NR_CURVES; curve++)
			curves->opening_lost[window][curve] = worst[curve].lost;
	}
}

static void read_window(struct mutastat_curves *curves, unsigned int window, u64 now, u64 paused,
			struct mutastat_point *points)
{
	struct mutastat_worst epoch[MUTASTAT_NR_CURVES];
	bool is_exact = find_worst(curves, window, now, paused, epoch);
	u64 length = curves->windows.ticks[window];
	int curve;

	for (curve = 0; curve < MUTASTAT_NR_CURVES; curve++) {
		u64 recent = max(epoch[curve].lost, curves->last_epoch_lost[window][curve]);
		struct mutastat_worst worst = curves->earlier[window][curve];
		bool of_pauses = curve == MUTASTAT_CURVE_PAUSE;

		if (!of_pauses && length >> curves->quantum_shift < curves->coarse_quanta)
			continue;
		mutastat_worst_offer(&worst, epoch[curve].lost, epoch[curve].end);
		points[curve].valid = true;
		points[curve].approximate = of_pauses && !is_exact;
		points[curve].mmu_ppm = MUTASTAT_PPM - ppm_of(worst.lost, length);
		points[curve].recent_ppm = MUTASTAT_PPM - ppm_of(recent, length);
		points[curve].start = sub_or_zero(worst.end, length);
	}
}

/**
 * mutastat_curves_read() - the minima so far
 * @curves: the curves
 * @with_open_pause: count a pause in progress, rather than stop where it began
 * @points: the result, a row for each window
 */
void mutastat_curves_read(struct mutastat_curves *curves, bool with_open_pause,
			  struct mutastat_point points[][MUTASTAT_NR_CURVES])
{
	u32 least[MUTASTAT_NR_CURVES] = { MUTASTAT_PPM, MUTASTAT_PPM, MUTASTAT_PPM };
	u64 now = curves->in_pause && !with_open_pause ? curves->pause_start : curves->now;
	u64 paused = curves->in_pause ? now - curves->pause_start : 0;
	unsigned int window = curves->windows.count;
	int curve;

	while (window--) {
		memset(points[window], 0, sizeof(points[window]));
		if (curves->windows.ticks[window] > now)
			continue;
		read_window(curves, window, now, paused, points[window]);
		for (curve = 0; curve < MUTASTAT_NR_CURVES; curve++) {
			struct mutastat_point *point = &points[window][curve];

			if (point->valid)
				least[curve] = min(least[curve], point->mmu_ppm);
			point->bmu_ppm = least[curve];
		}
	}
}
