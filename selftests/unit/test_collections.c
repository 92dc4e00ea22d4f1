// SPDX-License-Identifier: GPL-2.0
#include <kselftest_harness.h>

#include "collections.h"

#define KIND(name)	MUTASTAT_COLLECTION_KIND_##name
#define CPUS		2
#define PERCENT		10000

/* The harness forks for each test, so these start afresh. */
static struct mutastat_collections state = { .goal_ppm = 95 * PERCENT };
static struct mutastat_totals now;
static struct mutastat_period period;

static void pass(u64 time, u64 other, u64 young, u64 old)
{
	now.time += time;
	now.other += other;
	now.young += young;
	now.old += old;
	now.gc += young + old;
}

static bool end(u64 id, int kind)
{
	period = (struct mutastat_period){ .id = id, .kind = kind };
	return mutastat_collections_end(&state, &now, CPUS, &period);
}

static void sample(u64 other, u64 young, u64 old)
{
	pass(100, other, young, old);
	mutastat_collections_sample(&state, &now, CPUS, &period);
}

TEST(first_only_sets_the_baseline)
{
	pass(1000, 0, 2000, 0);
	EXPECT_FALSE(end(0, KIND(YOUNG)));
	pass(100, 120, 30, 10);
	ASSERT_TRUE(end(1, KIND(YOUNG)));
	EXPECT_EQ(100, period.duration);
	EXPECT_EQ(20 * PERCENT, period.gcu_ppm);
	EXPECT_EQ(60 * PERCENT, period.mu_ppm);
	EXPECT_EQ(2, state.count);
}

TEST(upgraded_collection_counts_once)
{
	end(0, KIND(YOUNG));
	EXPECT_TRUE(end(0, KIND(DEGENERATED)));
	EXPECT_TRUE(end(1, KIND(FULL)));
	pass(100, 0, 100, 0);
	EXPECT_FALSE(end(1, KIND(DEGENERATED)));
	pass(100, 0, 0, 0);
	ASSERT_TRUE(end(2, KIND(DEGENERATED)));
	EXPECT_EQ(25 * PERCENT, period.gcu_ppm);
	EXPECT_EQ(4, state.count);
}

TEST(old_increment_moves_no_baseline)
{
	EXPECT_FALSE(end(0, KIND(OLD_INCREMENT)));
	EXPECT_FALSE(end(0, KIND(BOOTSTRAP)));
	pass(100, 0, 0, 100);
	ASSERT_TRUE(end(1, KIND(OLD_INCREMENT)));
	EXPECT_EQ(50 * PERCENT, period.gcu_ppm);
	pass(100, 0, 0, 0);
	ASSERT_TRUE(end(2, KIND(MIXED)));
	EXPECT_EQ(25 * PERCENT, period.gcu_ppm);
	EXPECT_EQ(2, state.count);
}

TEST(samples_and_records_keep_separate_baselines)
{
	end(0, KIND(YOUNG));
	sample(0, 100, 0);
	pass(100, 100, 0, 0);
	end(1, KIND(YOUNG));
	EXPECT_EQ(200, period.duration);
	sample(100, 0, 0);
	EXPECT_EQ(200, period.duration);
	EXPECT_EQ(0, period.gcu_ppm);
	EXPECT_EQ(50 * PERCENT, period.mu_ppm);
}

TEST(averages)
{
	sample(0, 0, 0);
	EXPECT_FALSE(period.has_averages);
	sample(20, 80, 0);
	EXPECT_EQ(20 * PERCENT, period.average_ppm);
	sample(100, 0, 0);
	sample(0, 0, 0);
	sample(60, 0, 40);
	EXPECT_EQ(60 * PERCENT, period.average_ppm);
	EXPECT_EQ(60 * PERCENT, period.mean_ppm);
	for (int i = 0; i < 9; i++)
		sample(100, 0, 0);
	EXPECT_EQ(96 * PERCENT, period.mean_ppm);
}

static int advice(void)
{
	end(state.count, KIND(YOUNG));
	return period.advice;
}

TEST(advice_goes_by_cpu_since_the_last)
{
	end(0, KIND(YOUNG));
	pass(100, 0, 0, 100);
	EXPECT_EQ(MUTASTAT_ADVICE_NONE, advice());
	sample(0, 0, 100);
	end(1, KIND(OLD_INCREMENT));
	EXPECT_EQ(MUTASTAT_ADVICE_NONE, period.advice);
	EXPECT_EQ(MUTASTAT_ADVICE_GROW_OLD, advice());
	sample(0, 2, 1);
	EXPECT_EQ(MUTASTAT_ADVICE_GROW_YOUNG, advice());
	sample(0, 5, 5);
	EXPECT_EQ(MUTASTAT_ADVICE_GROW_YOUNG, advice());
}

TEST(meeting_the_goal_needs_no_advice)
{
	end(0, KIND(YOUNG));
	sample(95, 5, 0);
	EXPECT_EQ(MUTASTAT_ADVICE_NONE, advice());
	sample(94, 6, 0);
	EXPECT_EQ(MUTASTAT_ADVICE_GROW_YOUNG, advice());
}

TEST(no_time_between_collections)
{
	end(0, KIND(YOUNG));
	ASSERT_TRUE(end(1, KIND(YOUNG)));
	EXPECT_EQ(0, period.gcu_ppm);
}

TEST_HARNESS_MAIN
