// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include <kselftest_harness.h>

#include "histogram.h"

#define MOST_VALUES 3000

/* The definition: halve it until five bits are left. */
static u64 model_bucket(u64 value)
{
	u64 octaves = 0;

	for (; value >= 32; value /= 2)
		octaves++;
	return 16 * octaves + value;
}

static bool is_close(u64 seen, u64 truth)
{
	return max(seen, truth) - min(seen, truth) <= truth / 32;
}

static bool has_its_bucket(u64 value)
{
	u64 bucket = mutastat_bucket_of(value);

	return bucket == model_bucket(value) && bucket < MUTASTAT_BUCKETS &&
	       is_close(mutastat_bucket_midpoint(bucket), value);
}

TEST(both_edges_of_every_bucket)
{
	u64 value = 0;

	while (value < 4096 && has_its_bucket(value))
		value++;
	ASSERT_EQ(4096, value);
	for (int shift = 0; shift < 60; shift++) {
		for (u64 top = 16; top < 32; top++) {
			ASSERT_TRUE(has_its_bucket(top << shift));
			ASSERT_TRUE(has_its_bucket(((top + 1) << shift) - 1));
		}
	}
}

static int ascending(const void *left, const void *right)
{
	u64 a = *(const u64 *)left, b = *(const u64 *)right;

	return (a > b) - (a < b);
}

TEST(quantiles_match_a_sorted_list)
{
	static const u32 ppms[] = { 0, 500000, 900000, 990000, 999000, MUTASTAT_PPM };
	static u64 values[MOST_VALUES];

	srand48(1);
	for (size_t count = 1; count < MOST_VALUES; count += 1 + count / 20) {
		struct mutastat_histogram histogram = {};
		u64 sum = 0;

		ASSERT_EQ(0, mutastat_histogram_quantile(&histogram, MUTASTAT_PPM / 2));
		for (size_t i = 0; i < count; i++) {
			values[i] = (u64)lrand48() << 16 >> lrand48() % 47;
			sum += values[i];
			mutastat_histogram_add(&histogram, values[i]);
		}
		qsort(values, count, sizeof(*values), ascending);
		ASSERT_EQ(count, histogram.count);
		ASSERT_EQ(sum, histogram.sum);
		ASSERT_EQ(values[count - 1], histogram.max);
		for (size_t i = 0; i < ARRAY_SIZE(ppms); i++) {
			size_t at = 0;

			while ((at + 1) * MUTASTAT_PPM < count * ppms[i])
				at++;
			ASSERT_TRUE(is_close(mutastat_histogram_quantile(&histogram, ppms[i]),
					     values[at]));
		}
	}
}

TEST_HARNESS_MAIN
