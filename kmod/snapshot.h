/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_SNAPSHOT_H
#define MUTASTAT_SNAPSHOT_H

#include "watch.h"

struct mutastat_usage {
	bool valid;
	u32 role;
	u32 threads;
	u64 cycles;
	u64 cpu_ns;
	struct mutastat_account account;
	bool counted;
	struct mutastat_counts counts;
};

struct mutastat_intervals {
	bool valid;
	u64 count;
	u64 total_ns;
	u64 max_ns;
};

struct mutastat_phase {
	const struct mutastat_span *span;
	u64 count;
	u64 wall_ns;
	u64 cpu_ns;
	u64 max_ns;
};

struct mutastat_identity {
	u32 id;
	pid_t pid;
	uid_t owner_uid;
	bool pinned;
	bool exited;
	bool self_reported;
	char comm[TASK_COMM_LEN];
	struct mutastat_description description;
	u64 start_ns;
	u64 elapsed_ns;
};

/* A watch's results, in the caller's namespaces. What is not valid is unavailable. */
struct mutastat_snapshot {
	struct mutastat_identity identity;
	u32 cpus;
	u64 reset_ns;
	enum mutastat_clock clock;
	enum mutastat_pmu pmu;
	u64 lost_events;
	struct mutastat_usage roles[__MUTASTAT_ROLE_MAX];
	struct mutastat_intervals pauses, stalls;
	u64 collection_pauses;
	u64 final_pause_ns;
	struct mutastat_pause all_pauses;
	unsigned int nr_longest;
	struct mutastat_pause longest[NR_LONGEST_PAUSES];
	struct mutastat_quota quota;	/* throttled while watched */
	u64 quantum_ns;
	u64 sample_period_ns;
	u64 epoch_ns;
	u32 goal_ppm;
	u64 collections;
	/* Each has no end unless it is valid. */
	struct mutastat_period last_collection, last_sample;
	struct mutastat_window_list windows;
	/* Each start is a timestamp. */
	struct mutastat_point mmu[MUTASTAT_MAX_WINDOWS][MUTASTAT_NR_CURVES];
	struct mutastat_rules *rules;
	/* Valid while the caller holds the watch. */
	const struct mutastat_probes *probes;
	unsigned int nr_phases;
	struct mutastat_phase phases[NR_SPANS];
};

/* Where a walk over the threads has got to. Zeroed, it begins one over them all. */
struct mutastat_thread_cursor {
	u64 serial;		/* of the last one visited */
	u32 busiest;		/* if set, only about this many are wanted */
	u32 ties;		/* those with just @least_cycles that are still wanted */
	u64 least_cycles;
};

struct mutastat_thread_snapshot {
	pid_t tid;
	char comm[TASK_COMM_LEN];
	u8 state;
	u8 generation;
	u8 rule;
	struct mutastat_usage usage;
	/* The library's spans that it has used. These have no maximum, but it has one. */
	const char *longest_phase;
	u64 longest_ns;
	unsigned int nr_phases;
	struct mutastat_phase phases[MUTASTAT_MAX_SPANS];
};

struct mutastat_timeline_snapshot {
	struct mutastat_user *reader;
	unsigned int count;
	struct mutastat_series_snapshot series[NR_SERIES];
};

#define NR_QUANTILES 4

struct mutastat_distribution {
	u32 interval;
	u64 count;
	u64 total_ns;
	u64 max_ns;
	u64 quantiles_ns[NR_QUANTILES];		/* 50, 90, 99 and 99.9% */
	unsigned int nr_buckets;		/* those that are not empty */
	u64 midpoints_ns[MUTASTAT_BUCKETS];
	u64 counts[MUTASTAT_BUCKETS];
	struct mutastat_histogram scratch;
};

/* Only a phase that never ran has a time of 0. */
static inline u64 mutastat_nonzero_ns(u64 cycles)
{
	return mutastat_cycles_to_ns(cycles) ?: !!cycles;
}

struct mutastat_phase mutastat_phase_of(const struct mutastat_span *span,
					const struct mutastat_phase_counters *counters);
struct mutastat_timeline_snapshot *mutastat_snapshot_timeline(struct mutastat_watch *watch,
							      const struct file *opener);
void mutastat_snapshot_timeline_free(struct mutastat_timeline_snapshot *snapshot);
bool mutastat_snapshot_distribution(struct mutastat_watch *watch, enum mutastat_interval interval,
				    struct mutastat_distribution *out);

typedef int mutastat_thread_visitor(const struct mutastat_thread_snapshot *thread, void *arg);

typedef int mutastat_event_visitor(u64 sequence, const struct mutastat_event *event, void *arg);

int mutastat_snapshot_events(struct mutastat_watch *watch, u64 first,
			     mutastat_event_visitor *visit, void *arg);
int mutastat_snapshot_collections(struct mutastat_watch *watch, u64 first,
				  mutastat_event_visitor *visit, void *arg);
void mutastat_identify(struct mutastat_watch *watch, struct mutastat_identity *identity);
struct mutastat_snapshot *mutastat_snapshot_take(struct mutastat_watch *watch);
void mutastat_snapshot_free(struct mutastat_snapshot *snapshot);
int mutastat_snapshot_threads(struct mutastat_watch *watch, struct mutastat_thread_cursor *cursor,
			      mutastat_thread_visitor *visit, void *arg);

#endif
