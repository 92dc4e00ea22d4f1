/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_SERIES_H
#define MUTASTAT_SERIES_H

#include <linux/mutastat_device.h>
#include <linux/spinlock.h>

#include "core/timeline.h"

struct mutastat_watch;

enum mutastat_builtin_series {
	/* Counters. The first four are by role. */
	SERIES_PAUSE = __MUTASTAT_ROLE_MAX,
	SERIES_STALL,
	SERIES_SWITCHES,
	NR_COUNTER_SERIES,
	SERIES_THREADS = NR_COUNTER_SERIES,
	SERIES_RSS,
	NR_BUILTIN_SERIES,
	NR_SERIES = NR_BUILTIN_SERIES + MUTASTAT_MAX_OWN_SERIES,
};

/* A watch's timeline. */
struct mutastat_history {
	/* The worker's, under the watch's mutex. */
	u64 fed_until_ns;
	u64 fed[NR_COUNTER_SERIES];
	u64 sampled_at_ns;
	u64 sampled[NR_BUILTIN_SERIES - NR_COUNTER_SERIES];
	unsigned int announced_folds, announced_bins;

	/* Not the watch's mutex, for which a program should not wait. Nests inside it. */
	spinlock_t lock;
	struct mutastat_timeline timeline;
	char own_names[MUTASTAT_MAX_OWN_SERIES][MUTASTAT_MAX_NAME_LEN + 1];
	struct mutastat_series series[NR_SERIES];
};

/* One series, at one moment. */
struct mutastat_series_snapshot {
	char name[MUTASTAT_MAX_NAME_LEN + 1];
	bool self_reported;
	u64 bin_ns;
	u64 now_ns;
	struct mutastat_series series;
};

void mutastat_series_init(struct mutastat_history *history);
u64 mutastat_series_feed(struct mutastat_watch *watch, u64 time, const u64 *totals);
void mutastat_series_add_pause(struct mutastat_watch *watch, u64 start, u64 end, u64 total);
void mutastat_series_sample(struct mutastat_watch *watch);
void mutastat_series_announce(struct mutastat_watch *watch);
void mutastat_series_add_own(struct mutastat_watch *watch, const struct mutastat_device_value *value);
unsigned int mutastat_series_read(struct mutastat_watch *watch, u32 blind,
				  struct mutastat_series_snapshot *snapshots);

#endif
