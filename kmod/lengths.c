// SPDX-License-Identifier: GPL-2.0
/*
 * The histograms that the switch hook keeps. One comparison covers all that is
 * unusual about a length: a new maximum, a long one, or one that is negative
 * because two CPUs' counters differ a little.
 */
#include <linux/limits.h>

#include "lengths.h"

/* On the CPU that owns @lengths, with interrupts off. */
void mutastat_length_add(struct mutastat_lengths *lengths, struct mutastat_long_lengths *shared,
			 s64 length)
{
	u64 cycles = max_t(s64, length, 0);

	if (cycles > READ_ONCE(lengths->max)) {
		WRITE_ONCE(lengths->max, cycles);
		WRITE_ONCE(lengths->quick_max, min_t(u64, cycles, U32_MAX));
	}
	if (cycles >> SHORT_LENGTH_BITS) {
		lengths->sum += cycles;
		atomic64_inc(&shared->buckets[mutastat_bucket_of(cycles) - NR_SHORT_BUCKETS]);
	} else {
		mutastat_length_add_quickly(lengths, cycles);
	}
}

/* From any CPU. A new maximum that races with it survives in one field or the other. */
void mutastat_lengths_clear_max(struct mutastat_lengths *lengths)
{
	WRITE_ONCE(lengths->quick_max, 0);
	WRITE_ONCE(lengths->max, 0);
}

void mutastat_lengths_gather(struct mutastat_histogram *sum, const struct mutastat_lengths *lengths)
{
	unsigned int i;

	if (!data_race(lengths->sum))
		return;
	sum->sum += data_race(lengths->sum);
	sum->max = max3(sum->max, READ_ONCE(lengths->max), READ_ONCE(lengths->quick_max));
	for (i = 0; i < NR_SHORT_BUCKETS; i++) {
		u64 count = data_race(lengths->buckets[i]);

		sum->buckets[i] += count;
		sum->count += count;
	}
}

void mutastat_long_lengths_gather(struct mutastat_histogram *sum,
				  const struct mutastat_long_lengths *shared)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(shared->buckets); i++) {
		sum->buckets[NR_SHORT_BUCKETS + i] = atomic64_read(&shared->buckets[i]);
		sum->count += sum->buckets[NR_SHORT_BUCKETS + i];
	}
}
