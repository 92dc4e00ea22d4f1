/* SPDX-License-Identifier: GPL-2.0 */
/* Histograms with 16 buckets an octave. Below 32, each value has a bucket to itself. */
#ifndef MUTASTAT_CORE_HISTOGRAM_H
#define MUTASTAT_CORE_HISTOGRAM_H

#include "types.h"

/* The buckets that values below 2^bits need. */
#define MUTASTAT_BUCKETS_FOR(bits)	(((bits) - 3) * 16)
#define MUTASTAT_BUCKETS		MUTASTAT_BUCKETS_FOR(64)

struct mutastat_histogram {
	u64 count;
	u64 sum;
	u64 max;
	u64 buckets[MUTASTAT_BUCKETS];
};

/* The octave, and then the top five bits of a @value below 2^60. Written for the switch hook. */
static inline u64 mutastat_bucket_of_short(u64 value)
{
	unsigned int top = 63 ^ __builtin_clzll(value | 16);

	value = value << 4 >> top;
	return value + top * 16 - 64;
}

static inline u64 mutastat_bucket_of(u64 value)
{
	return value >> 60 ? mutastat_bucket_of_short(value >> 4) + 64 :
			     mutastat_bucket_of_short(value);
}

/* Within 1/32 of every value in the bucket. */
static inline u64 mutastat_bucket_midpoint(unsigned int bucket)
{
	unsigned int shift = bucket < 32 ? 0 : bucket / 16 - 1;

	return ((u64)(bucket - shift * 16) << shift) + (1ULL << shift >> 1);
}

static inline void mutastat_histogram_add(struct mutastat_histogram *histogram, u64 value)
{
	histogram->count++;
	histogram->sum += value;
	histogram->max = max(histogram->max, value);
	histogram->buckets[mutastat_bucket_of(value)]++;
}

/* The rank, from 1, of the least of @count values that has @ppm of them at or below it. */
static inline u64 mutastat_quantile_rank(u64 count, u32 ppm)
{
	return max(count - mul_u64_u64_div_u64(count, MUTASTAT_PPM - ppm, MUTASTAT_PPM), (u64)1);
}

/* Returns 0 if it is empty. */
static inline u64 mutastat_histogram_quantile(const struct mutastat_histogram *histogram, u32 ppm)
{
	u64 rank = mutastat_quantile_rank(histogram->count, ppm), seen = 0;
	unsigned int bucket;

	for (bucket = 0; histogram->count && bucket < MUTASTAT_BUCKETS; bucket++) {
		seen += histogram->buckets[bucket];
		if (seen >= rank)
			return mutastat_bucket_midpoint(bucket);
	}
	return 0;
}

#endif
