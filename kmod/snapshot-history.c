// SPDX-License-Identifier: GPL-2.0
/* Readings of a watch that are too large to go with the rest: its timeline and distributions. */
#include <linux/slab.h>

#include "snapshot.h"

/* Or an ERR_PTR(). Charged to the reader, who can keep it by leaving a dump unfinished. */
struct mutastat_timeline_snapshot *mutastat_snapshot_timeline(struct mutastat_watch *watch,
							      const struct file *opener)
{
	struct mutastat_timeline_snapshot *snapshot;
	struct mutastat_user *reader;

	reader = mutastat_user_charge(mutastat_is_privileged(opener), USE_BYTES, sizeof(*snapshot));
	if (IS_ERR(reader))
		return ERR_CAST(reader);
	snapshot = kvmalloc(sizeof(*snapshot), GFP_KERNEL_ACCOUNT);
	if (!snapshot) {
		mutastat_user_uncharge(reader, USE_BYTES, sizeof(*snapshot));
		return ERR_PTR(-ENOMEM);
	}
	snapshot->reader = reader;
	mutex_lock(&watch->mutex);
	mutastat_meter_flush(watch);
	snapshot->count = mutastat_series_read(watch, mutastat_watch_blind(watch), snapshot->series);
	mutex_unlock(&watch->mutex);
	return snapshot;
}

void mutastat_snapshot_timeline_free(struct mutastat_timeline_snapshot *snapshot)
{
	mutastat_user_uncharge(snapshot->reader, USE_BYTES, sizeof(*snapshot));
	kvfree(snapshot);
}

static void gather(struct mutastat_watch *watch, enum mutastat_interval interval,
		   struct mutastat_histogram *histogram)
{
	int which = interval == MUTASTAT_INTERVAL_SLICES ? LENGTHS_SLICES : LENGTHS_WAITS;
	int cpu;

	if (interval == MUTASTAT_INTERVAL_PAUSES || interval == MUTASTAT_INTERVAL_STALLS) {
		raw_spin_lock_irq(&watch->lock);
		*histogram = interval == MUTASTAT_INTERVAL_PAUSES ? watch->spans.pauses :
								    watch->spans.stalls;
		raw_spin_unlock_irq(&watch->lock);
		return;
	}
	memset(histogram, 0, sizeof(*histogram));
	for_each_possible_cpu(cpu)
		mutastat_lengths_gather(histogram, &per_cpu_ptr(watch->cells.cpus, cpu)->lengths[which]);
	mutastat_long_lengths_gather(histogram, &watch->cells.long_lengths[which]);
}

/* Fills in @out, or returns false if the distribution is unavailable. */
bool mutastat_snapshot_distribution(struct mutastat_watch *watch, enum mutastat_interval interval,
				    struct mutastat_distribution *out)
{
	static const u32 quantiles_ppm[NR_QUANTILES] = { 500000, 900000, 990000, 999000 };
	static const u32 needs[__MUTASTAT_INTERVAL_MAX] = {
		[MUTASTAT_INTERVAL_PAUSES] = MUTASTAT_BLIND_PAUSES,
		[MUTASTAT_INTERVAL_STALLS] = MUTASTAT_BLIND_STALLS,
	};
	struct mutastat_histogram *histogram = &out->scratch;
	unsigned int i;
	u64 seen = 0;
	bool blind;

	mutex_lock(&watch->mutex);
	blind = mutastat_watch_blind(watch) & needs[interval];
	mutex_unlock(&watch->mutex);
	if (blind)
		return false;

	gather(watch, interval, histogram);
	out->interval = interval;
	out->count = histogram->count;
	out->total_ns = mutastat_cycles_to_ns(histogram->sum);
	out->max_ns = mutastat_cycles_to_ns(histogram->max);
	for (i = 0; i < NR_QUANTILES; i++)
		out->quantiles_ns[i] =
			mutastat_cycles_to_ns(mutastat_histogram_quantile(histogram, quantiles_ppm[i]));
	out->nr_buckets = 0;
	for (i = 0; i < MUTASTAT_BUCKETS && seen < histogram->count; i++) {
		if (!histogram->buckets[i])
			continue;
		seen += histogram->buckets[i];
		out->midpoints_ns[out->nr_buckets] = mutastat_cycles_to_ns(mutastat_bucket_midpoint(i));
		out->counts[out->nr_buckets++] = histogram->buckets[i];
	}
	return true;
}
