// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include <kselftest_harness.h>

#include "timeline.h"

#define SECOND_NS	1000000000ULL
#define MONTH_NS	(31 * 86400 * SECOND_NS)
#define FOLDS		12
#define SEEDS		20
#define VALUES		400
#define CAPACITY	50021

enum { COUNTER, SAMPLED, SMOOTHED, NR_SERIES };

static struct mutastat_series series[NR_SERIES];
static struct mutastat_timeline timeline;

/* The model works in long doubles, looks at every bin each time, and has -1 for unset. */
static long double model[NR_SERIES][MUTASTAT_BINS];
static u64 model_bin_ns, totals[NR_SERIES], now;

static u64 below(u64 limit)
{
	return ((u64)lrand48() << 31 | lrand48()) % limit;
}

static void start(long seed)
{
	srand48(seed);
	memset(series, 0xa5, sizeof(series));
	mutastat_timeline_init(&timeline, series, MUTASTAT_FIRST_BIN_NS);
	mutastat_timeline_new_series(&timeline, MUTASTAT_STYLE_COUNTER, 0);
	mutastat_timeline_new_series(&timeline, MUTASTAT_STYLE_SAMPLED, 0);
	mutastat_timeline_new_series(&timeline, MUTASTAT_STYLE_COUNTER, CAPACITY);
	model_bin_ns = MUTASTAT_FIRST_BIN_NS;
	now = 0;
	for (int which = 0; which < NR_SERIES; which++) {
		totals[which] = 0;
		for (int bin = 0; bin < MUTASTAT_BINS; bin++)
			model[which][bin] = which == SAMPLED ? -1 : 0;
	}
}

static void model_fold(void)
{
	for (int which = 0; which < NR_SERIES; which++) {
		long double *bins = model[which];

		for (int bin = 0; bin < MUTASTAT_BINS; bin += 2) {
			long double a = bins[bin], b = bins[bin + 1];

			if (which != SAMPLED)
				bins[bin / 2] = a + b;
			else
				bins[bin / 2] = a < 0 || b < 0 ? fmaxl(a, b) : rintl((a + b) / 2);
		}
		for (int bin = MUTASTAT_BINS / 2; bin < MUTASTAT_BINS; bin++)
			bins[bin] = which == SAMPLED ? -1 : 0;
	}
	model_bin_ns *= 2;
}

static long double inside(int bin, u64 from, u64 to)
{
	return fmaxl(0, fminl(to, (bin + 1) * model_bin_ns) - fmaxl(from, bin * model_bin_ns));
}

/* Rounding can leave a folded bin a little over, which stays so until a value reaches it. */
static void model_smooth(long double *bins, int first, int last)
{
	u64 room = (CAPACITY * model_bin_ns + SECOND_NS - 1) / SECOND_NS;

	for (int bin = last; bin; bin--) {
		if (bin <= first && bins[bin] <= room)
			return;
		bins[bin - 1] += fmaxl(0, bins[bin] - room);
		bins[bin] = fminl(bins[bin], room);
	}
}

static void add(int which, u64 from, u64 to, u64 value)
{
	long double left = value;
	int last = 0;

	mutastat_timeline_add(&timeline, &series[which], from, to, value);
	totals[which] += value;
	/* A point is the shortest interval. */
	to += to == from;
	while (to > MUTASTAT_BINS * model_bin_ns)
		model_fold();
	for (int bin = 0; bin < MUTASTAT_BINS; bin++) {
		u64 part = inside(bin, from, to), share = (__uint128_t)value * part / (to - from);

		if (!part)
			continue;
		model[which][bin] = which == SAMPLED ? value : model[which][bin] + share;
		left -= share;
		last = bin;
	}
	if (which != SAMPLED)
		model[which][last] += left;
	if (which == SMOOTHED)
		model_smooth(model[which], from / model_bin_ns, last);
	now = max(now, to);
}

/* Time grows by a steady factor. A third of the times are on an edge, and a quarter are points. */
static void add_any(unsigned int step)
{
	u64 to = SECOND_NS * pow(10 << FOLDS, (double)step / VALUES) * (0.9 + drand48() / 10);
	u64 length = below(4) ? below(to >> below(12)) : 0;
	int which = below(NR_SERIES);

	if (!below(3))
		to -= to % model_bin_ns;
	if (!below(3))
		length -= length % model_bin_ns;
	add(which, sub_or_zero(to, length), to,
	    below(which == SMOOTHED ? CAPACITY * to / SECOND_NS / 10 : 2ULL << below(48)));
}

static u64 sum(int which)
{
	u64 total = 0;

	for (int bin = 0; bin < MUTASTAT_BINS; bin++)
		total += series[which].bins[bin];
	return total;
}

static bool matches_model(void)
{
	for (int which = 0; which < NR_SERIES; which++) {
		for (int bin = 0; bin < MUTASTAT_BINS; bin++) {
			if ((s64)series[which].bins[bin] == model[which][bin])
				continue;
			ksft_print_msg("series %d, bin %d: %lu, not %.0Lf\n", which, bin,
				       series[which].bins[bin], model[which][bin]);
			return false;
		}
	}
	return timeline.bin_ns == model_bin_ns;
}

TEST(bins_match_the_model_and_totals_hold)
{
	for (long seed = 0; seed < SEEDS; seed++) {
		start(seed);
		for (unsigned int step = 0; step <= VALUES; step++) {
			add_any(step);
			ASSERT_TRUE(matches_model());
			ASSERT_EQ(totals[COUNTER], sum(COUNTER));
			ASSERT_EQ(totals[SMOOTHED], sum(SMOOTHED));
		}
		ASSERT_EQ(FOLDS, timeline.folds);
	}
}

static long double model_between(int which, u64 from, u64 to)
{
	long double total = 0, set_ns = 0;

	for (int bin = 0; bin < MUTASTAT_BINS; bin++) {
		long double part = inside(bin, from, min(to, now));

		if (!part || model[which][bin] < 0)
			continue;
		total += model[which][bin] * part / (which == SAMPLED ? 1 : inside(bin, 0, now));
		set_ns += part;
	}
	if (which != SAMPLED)
		return total;
	return set_ns ? total / set_ns : -1;
}

static s64 between(int which, u64 from, u64 to)
{
	return mutastat_series_between(&series[which], timeline.bin_ns, from, to, now);
}

TEST(ranges_match_the_model)
{
	for (long seed = 0; seed < SEEDS; seed++) {
		start(seed);
		for (unsigned int step = 0; step <= VALUES; step += 4) {
			u64 from, to;

			add_any(step);
			from = below(now);
			to = from + below(now >> below(12));
			/* A counter's two edge bins each round down, and a mean rounds to nearest. */
			for (int which = 0; which < NR_SERIES; which++) {
				long double error = between(which, from, to) -
						    model_between(which, from, to);

				ASSERT_TRUE(fabsl(error) < (which == SAMPLED ? 0.501 : 2));
			}
			ASSERT_EQ(totals[COUNTER], (u64)between(COUNTER, 0, UINT64_MAX));
		}
	}
}

TEST(rebuilt_from_its_bins_it_goes_on_alike)
{
	static struct mutastat_series saved[NR_SERIES];

	start(1);
	for (unsigned int step = 0; step <= VALUES; step++) {
		add_any(step);
		memcpy(saved, series, sizeof(saved));
		memset(series, 0xa5, sizeof(series));
		mutastat_timeline_init(&timeline, series, timeline.bin_ns);
		for (struct mutastat_series *from = saved; from < saved + NR_SERIES; from++)
			memcpy(mutastat_timeline_new_series(&timeline, from->style, from->capacity)->bins,
			       from->bins, sizeof(from->bins));
		ASSERT_TRUE(matches_model());
	}
}

TEST(no_change_lies_before_first_changed)
{
	static struct mutastat_series before[NR_SERIES];

	start(2);
	for (unsigned int step = 0; step <= VALUES; step++) {
		unsigned int folds = timeline.folds;

		memcpy(before, series, sizeof(before));
		timeline.first_changed = MUTASTAT_BINS;
		add_any(step);
		ASSERT_LT(timeline.first_changed, MUTASTAT_BINS);
		for (int which = 0; folds == timeline.folds && which < NR_SERIES; which++)
			ASSERT_EQ(0, memcmp(before[which].bins, series[which].bins,
					    timeline.first_changed * sizeof(u64)));
	}
}

TEST(bins_are_half_open)
{
	u64 end = MUTASTAT_BINS * MUTASTAT_FIRST_BIN_NS;

	start(0);
	add(COUNTER, 0, end, MUTASTAT_BINS + 7);
	ASSERT_EQ(0, timeline.folds);
	ASSERT_EQ(8, series[COUNTER].bins[MUTASTAT_BINS - 1]);
	add(COUNTER, end, end, 5);
	ASSERT_EQ(1, timeline.folds);
	ASSERT_EQ(5, series[COUNTER].bins[MUTASTAT_BINS / 2]);
}

/* The sanitizer's count of the heap. It also stops any write outside the series' array. */
size_t __sanitizer_get_current_allocated_bytes(void);

TEST(a_month_takes_the_memory_of_a_second)
{
	size_t heap_bytes = 0;

	start(0);
	for (now = SECOND_NS; now <= MONTH_NS; now += SECOND_NS) {
		mutastat_timeline_add(&timeline, &series[COUNTER], now - SECOND_NS, now, 1000003);
		mutastat_timeline_add(&timeline, &series[SAMPLED], now - SECOND_NS, now, 41);
		if (now == SECOND_NS)
			heap_bytes = __sanitizer_get_current_allocated_bytes();
	}
	now = MONTH_NS;
	ASSERT_EQ(heap_bytes, __sanitizer_get_current_allocated_bytes());
	ASSERT_TRUE(timeline.series == series);
	ASSERT_EQ(19, timeline.folds);
	ASSERT_EQ(MONTH_NS / SECOND_NS * 1000003, sum(COUNTER));
	ASSERT_EQ(41, between(SAMPLED, 0, now));
}

TEST_HARNESS_MAIN
