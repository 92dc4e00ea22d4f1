/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_LENGTHS_H
#define MUTASTAT_LENGTHS_H

#include <linux/atomic.h>

#include "core/histogram.h"

#define SHORT_LENGTH_BITS	32
#define NR_SHORT_BUCKETS	MUTASTAT_BUCKETS_FOR(SHORT_LENGTH_BITS)

/* The lengths of slices, or of run-queue waits, that ended on one CPU. In cycles. */
struct mutastat_lengths {
	u64 quick_max;		/* the longest that is neither a new maximum nor long */
	u64 sum;
	u64 max;
	u64 buckets[NR_SHORT_BUCKETS];
};

/* Those of a second or so and more. They are rare, so all CPUs share them. */
struct mutastat_long_lengths {
	atomic64_t buckets[MUTASTAT_BUCKETS - NR_SHORT_BUCKETS];
};

static __always_inline bool mutastat_length_is_quick(const struct mutastat_lengths *lengths,
						     u64 length)
{
	return likely(length <= data_race(lengths->quick_max));
}

static __always_inline void mutastat_length_add_quickly(struct mutastat_lengths *lengths, u64 length)
{
	lengths->sum += length;
	lengths->buckets[mutastat_bucket_of_short(length)]++;
}

void mutastat_length_add(struct mutastat_lengths *lengths, struct mutastat_long_lengths *shared,
			 s64 length);
void mutastat_lengths_clear_max(struct mutastat_lengths *lengths);
void mutastat_lengths_gather(struct mutastat_histogram *sum, const struct mutastat_lengths *lengths);
void mutastat_long_lengths_gather(struct mutastat_histogram *sum,
				  const struct mutastat_long_lengths *shared);

#endif
