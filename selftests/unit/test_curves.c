// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include <kselftest_harness.h>

#include "history.h"

#define PAUSE		MUTASTAT_CURVE_PAUSE
#define CPU		MUTASTAT_CURVE_CPU
#define EFFECTIVE	MUTASTAT_CURVE_EFFECTIVE

#define EXACT		1.1e-6	/* results are whole parts per million */
#define CLOSE		0.02
#define SHORTEST_CLOSE	(10 * MS)

#define for_each_curve(curve) for (int curve = 0; curve < MUTASTAT_NR_CURVES; curve++)

static const struct slot paused = { .paused = true };
static const size_t series[] = {
	MS, 2 * MS, 5 * MS, 10 * MS, 20 * MS, 50 * MS, 100 * MS, 200 * MS, 500 * MS,
	SECOND, 2 * SECOND, 5 * SECOND, 10 * SECOND, 20 * SECOND, 50 * SECOND, 0
};

/* The harness forks for each test, so these start afresh. */
static struct mutastat_curves curves;
static struct mutastat_point points[MUTASTAT_MAX_WINDOWS][MUTASTAT_NR_CURVES];
static struct history history;
static double largest_error[MUTASTAT_NR_CURVES];
static unsigned int approximate_points;

/* @lengths are in slots, ascending, and end with 0. */
static void start(const size_t *lengths)
{
	struct mutastat_windows windows = {};

	while (*lengths)
		windows.ticks[windows.count++] = ticks(*lengths++);
	/* A reset reuses the memory, so nothing may depend on what was there. */
	memset(&curves, 0xa5, sizeof(curves));
	mutastat_curves_init(&curves, &windows, QUANTUM_SHIFT);
}

static void new_history(size_t length, unsigned int cpus)
{
	free(history.slots);
	history = history_new(length, cpus);
}

static size_t window_slots(unsigned int window)
{
	return curves.windows.ticks[window] >> SLOT_SHIFT;
}

static double mmu(unsigned int window, int curve)
{
	return (double)points[window][curve].mmu_ppm / MUTASTAT_PPM;
}

static size_t between(size_t low, size_t high)
{
	return low + lrand48() % (high - low + 1);
}

/* As often short as long. */
static size_t any_scale(size_t low, size_t high)
{
	return low * pow((double)high / low, drand48());
}

static bool near(double expected, double seen, double tolerance, int curve, unsigned int window)
{
	if (fabs(expected - seen) <= tolerance)
		return true;
	ksft_print_msg("curve %d, window %u: %f, not %f\n", curve, window, seen, expected);
	return false;
}

#define ASSERT_NEAR(expected, seen, tolerance) \
	ASSERT_TRUE(near(expected, seen, tolerance, curve, window))

static void check_point(struct __test_metadata *_metadata, const double *integral, size_t end,
			unsigned int window, int curve)
{
	const struct mutastat_point *point = &points[window][curve];
	size_t length = window_slots(window), began = point->start >> SLOT_SHIFT;
	double tolerance = curve == PAUSE && !point->approximate ? EXACT : CLOSE;
	double truth;

	if (curve != PAUSE && length < SHORTEST_CLOSE)
		return;
	truth = oracle_mmu(integral, end, length);
	ASSERT_NEAR(truth, mmu(window, curve), tolerance);
	ASSERT_LE(began + length, end);
	ASSERT_NEAR(truth, oracle_mean(integral, began, length), tolerance);
	largest_error[curve] = fmax(largest_error[curve], fabs(truth - mmu(window, curve)));
	approximate_points += point->approximate;
}

/* Holds every value, worst window and BMU to the oracle's view of the history up to @end. */
static void check(struct __test_metadata *_metadata, size_t end, bool with_open_pause)
{
	mutastat_curves_read(&curves, with_open_pause, points);
	for_each_curve(curve) {
		double *integral = oracle_integrate(&history, curve);
		size_t shortest = curve == PAUSE ? 0 : curves.coarse_quanta * QUANTUM_SLOTS;
		u32 least = MUTASTAT_PPM;

		for (unsigned int window = curves.windows.count; window--;) {
			const struct mutastat_point *point = &points[window][curve];
			size_t length = window_slots(window);

			ASSERT_EQ(length <= end && length >= shortest, point->valid);
			if (!point->valid)
				continue;
			check_point(_metadata, integral, end, window, curve);
			least = min(least, point->mmu_ppm);
			ASSERT_EQ(least, point->bmu_ppm);
			ASSERT_LE(point->mmu_ppm, points[window][PAUSE].mmu_ppm +
				  points[window][PAUSE].approximate * CLOSE * MUTASTAT_PPM);
		}
		free(integral);
	}
}

/* Reads at @readings moments along the way, since a reading must not disturb the next. */
static void play_and_check(struct __test_metadata *_metadata, unsigned int readings)
{
	for (size_t from = 0, to; readings; readings--, from = to) {
		to = from + (history.length - from) / history.period / readings * history.period;
		history_play(&history, from, to, &curves);
		check(_metadata, to, true);
	}
}

static void print_errors(void)
{
	ksft_print_msg("largest error: pause %.6f, cpu %.6f, effective %.6f\n",
		       largest_error[PAUSE], largest_error[CPU], largest_error[EFFECTIVE]);
}

static void add_load(size_t longest)
{
	for (size_t at = 0, length; at < history.length; at += length) {
		struct slot slot = { .collecting = between(0, history.cpus) * between(0, 1) };

		slot.running = between(0, history.cpus - slot.collecting);
		slot.waiting = between(0, 4) * between(0, 1);
		slot.stalled = between(0, 3) * !between(0, 3);
		length = any_scale(1, longest);
		history_fill(&history, at, length, slot);
	}
}

/* In each pause, from @fewest collector threads to one for each CPU are at work. */
static void add_pauses(size_t longest, size_t least_gap, size_t longest_gap, unsigned int fewest)
{
	for (size_t at = between(0, longest_gap); at < history.length;) {
		for (size_t end = at + any_scale(1, longest), g = between(fewest, history.cpus);
		     at < min(end, history.length); at++)
			history.slots[at] = (struct slot){ .paused = true, .collecting = g,
							   .stalled = history.slots[at].stalled };
		at += any_scale(least_gap, longest_gap);
	}
}

static void start_with_random_windows(void)
{
	size_t lengths[MUTASTAT_MAX_WINDOWS + 1] = { between(1, MS) };
	unsigned int count = between(1, MUTASTAT_MAX_WINDOWS);

	for (unsigned int i = 1; i < count; i++)
		lengths[i] = lengths[i - 1] + 1 + lengths[i - 1] * drand48() * 16 / (count + 4);
	start(lengths);
}

TEST(check_vector)
{
	static const size_t lengths[] = { SECOND, 2 * SECOND, 3 * SECOND, 4 * SECOND, 5 * SECOND, 0 };
	static const double mmus[] = { 0, 1. / 2, 1. / 3, 1. / 2, 3. / 5 };
	static const double bmus[] = { 0, 1. / 3, 1. / 3, 1. / 2, 3. / 5 };
	/* For each curve, what takes it to 0. */
	const struct slot causes[] = { paused, { .collecting = 2 }, { .stalled = 1 } };

	for_each_curve(curve) {
		double tolerance = curve == PAUSE ? EXACT : CLOSE;

		start(lengths);
		new_history(5 * SECOND, 2);
		history_fill(&history, SECOND, SECOND, causes[curve]);
		history_fill(&history, 3 * SECOND, SECOND, causes[curve]);
		play_and_check(_metadata, 1);
		for (unsigned int window = 0; window < ARRAY_SIZE(mmus); window++) {
			ASSERT_NEAR(mmus[window], mmu(window, curve), tolerance);
			ASSERT_NEAR(bmus[window], points[window][curve].bmu_ppm / 1e6, tolerance);
		}
	}
}

/* Worked by hand, so that the oracle is not the only reading of the definitions. */
TEST(steady_loads)
{
	static const struct {
		unsigned int cpus;
		struct slot slot;
		double u[MUTASTAT_NR_CURVES];
	} cases[] = {
		{ 2, {}, { 1, 1, 1 } },
		{ 2, { .waiting = 3 }, { 1, 1, 1 } },
		{ 8, { .stalled = 1 }, { 1, 1, 0 } },
		{ 2, { .running = 1, .collecting = 1 }, { 1, 0.5, 1 } },
		{ 2, { .running = 1, .collecting = 1, .waiting = 5 }, { 1, 0.5, 0.5 } },
		{ 4, { .running = 3, .collecting = 1, .stalled = 9 }, { 1, 0.75, 0.75 } },
		{ 2, { .running = 2, .stalled = 1 }, { 1, 1, 1 } },
		{ 1, { .collecting = 4 }, { 1, 0, 1 } },
	};
	unsigned int window = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		start((const size_t []){ 100 * MS, 0 });
		new_history(200 * MS, cases[i].cpus);
		history_fill(&history, 0, history.length, cases[i].slot);
		play_and_check(_metadata, 1);
		for_each_curve(curve) {
			ASSERT_NEAR(cases[i].u[curve], mmu(window, curve), 0.001);
		}
	}
}

TEST(pause_curve_is_exact)
{
	for (int seed = 0; seed < 100; seed++) {
		srand48(seed);
		start_with_random_windows();
		new_history(any_scale(MS, SECOND / 2), 2);
		add_pauses(any_scale(2, 100 * MS), 1, any_scale(MS, 100 * MS), 0);
		play_and_check(_metadata, 3);
	}
	ASSERT_EQ(0, approximate_points);
	print_errors();
}

TEST(approximate_only_past_the_pauses_kept)
{
	const size_t gap = 10, window = MUTASTAT_PAUSES_KEPT * gap;

	start((const size_t []){ window - 1, window + gap, 0 });
	new_history(3 * window, 1);
	for (size_t at = 0; at < history.length; at += gap)
		history_fill(&history, at, 3, paused);
	play_and_check(_metadata, 1);
	ASSERT_FALSE(points[0][PAUSE].approximate);
	ASSERT_TRUE(points[1][PAUSE].approximate);
}

TEST(storms_of_pauses)
{
	for (int seed = 0; seed < 4; seed++) {
		srand48(seed);
		start(series);
		new_history(3 * SECOND, 2);
		add_pauses(between(4, 30), 1, between(10, 60), 0);
		history_fill(&history, between(0, 2 * SECOND), between(0, SECOND / 2), (struct slot){});
		play_and_check(_metadata, 2);
		ASSERT_FALSE(points[0][PAUSE].approximate);
		ASSERT_TRUE(points[10][PAUSE].approximate);
	}
	print_errors();
}

TEST(cpu_and_effective_follow_their_definitions)
{
	for (int seed = 0; seed < 40; seed++) {
		srand48(seed);
		if (seed % 2)
			start(series);
		else
			start_with_random_windows();
		new_history(any_scale(50 * MS, 3 * SECOND), between(1, 8));
		add_load(any_scale(4, 200 * MS));
		if (seed % 4)
			add_pauses(any_scale(2, 20 * MS), 10 * MS, 500 * MS, 0);
		play_and_check(_metadata, 2);
	}
	print_errors();
}

TEST(longest_windows)
{
	srand48(1);
	start(series);
	new_history(52 * SECOND, 4);
	add_load(5 * SECOND);
	add_pauses(SECOND, 100 * MS, 10 * SECOND, 0);
	play_and_check(_metadata, 1);
	print_errors();
}

TEST(open_pause_counts_only_in_a_live_reading)
{
	for (int seed = 0; seed < 30; seed++) {
		size_t began, now;

		srand48(seed);
		start(series);
		new_history(600 * MS, 2);
		add_load(20 * MS);
		began = any_scale(MS, 300 * MS);
		now = (began / QUANTUM_SLOTS + any_scale(1, 2000)) * QUANTUM_SLOTS;
		history_fill(&history, began, now - began + between(1, MS), paused);
		history_play(&history, 0, now, &curves);
		check(_metadata, now, true);
		check(_metadata, began, false);
		history_play(&history, now, history.length, &curves);
		check(_metadata, history.length, false);
	}
}

static void advance_collecting(u64 quanta, unsigned int threads)
{
	struct mutastat_load load = { .collecting = threads * quanta << QUANTUM_SHIFT };

	mutastat_curves_advance(&curves, quanta, &load, 4);
}

/* A month in a few steps: each must cost little, and the 32-bit sums must survive wrapping. */
TEST(long_constant_and_idle_runs)
{
	const u64 week = 7 * 86400 * SECOND / QUANTUM_SLOTS, burst = SECOND / QUANTUM_SLOTS;
	const u64 burst_start = (3 * week + 1) << QUANTUM_SHIFT;
	const int curve = CPU;

	start(series);
	advance_collecting(week, 1);
	advance_collecting(week + 1, 0);
	advance_collecting(week, 1);
	advance_collecting(burst, 4);
	advance_collecting(week, 0);
	mutastat_curves_read(&curves, true, points);
	for (unsigned int window = 0; window < curves.windows.count; window++) {
		double length = curves.windows.ticks[window];
		double share = fmin(1, (burst << QUANTUM_SHIFT) / length);
		double lead = ((double)burst_start - points[window][CPU].start) / length;

		ASSERT_NEAR(0.75 * (1 - share), mmu(window, CPU), CLOSE);
		if (share < 1)
			ASSERT_NEAR(1 - share, lead, CLOSE);
		ASSERT_EQ(MUTASTAT_PPM, points[window][PAUSE].mmu_ppm);
		ASSERT_EQ(MUTASTAT_PPM, points[window][EFFECTIVE].mmu_ppm);
	}
}

static void start_coarse(size_t periods, unsigned int cpus)
{
	start(series);
	curves.coarse_quanta = 100 * MS / QUANTUM_SLOTS;
	new_history(periods * curves.coarse_quanta * QUANTUM_SLOTS, cpus);
	history.period = curves.coarse_quanta * QUANTUM_SLOTS;
}

/* Four threads burn a one-CPU quota in a quarter of its period, and then nothing runs. */
TEST(coarse_quantum_sees_a_burnt_quota)
{
	const unsigned int window = 6;
	const int curve = CPU;

	start_coarse(12, 1);
	history_fill(&history, 0, history.period / 4, (struct slot){ .collecting = 4 });
	play_and_check(_metadata, 1);
	ASSERT_NEAR(0, mmu(window, CPU), CLOSE);
	ASSERT_FALSE(points[window - 1][CPU].valid);
	ASSERT_TRUE(points[window - 1][PAUSE].valid);
}

TEST(coarse_quantum_follows_the_definitions)
{
	for (int seed = 0; seed < 10; seed++) {
		srand48(seed);
		start_coarse(between(2, 15), between(1, 4));
		add_load(any_scale(MS, SECOND));
		play_and_check(_metadata, 2);
	}
	print_errors();
}

TEST_HARNESS_MAIN
