// SPDX-License-Identifier: GPL-2.0
/* From a snapshot to attributes. Each put function is true if the message is full. */
#include "netlink.h"

/* Every attribute set that has a u64 keeps its padding first. */
static bool put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, MUTASTAT_A_WATCH_PAD);
}

static bool put_flag(struct sk_buff *skb, int type, bool set)
{
	return set && nla_put_flag(skb, type);
}

static bool put_text(struct sk_buff *skb, int type, const char *text)
{
	return *text && nla_put_string(skb, type, text);
}

/* A nest that holds what the expression @full puts. */
#define put_nest(skb, type, full) ({				\
	struct nlattr *__nest = nla_nest_start(skb, type);	\
	bool __full = !__nest || (full);			\
								\
	if (!__full)						\
		nla_nest_end(skb, __nest);			\
	__full;							\
})

static bool put_usage(struct sk_buff *skb, int type, const struct mutastat_usage *usage)
{
	const struct mutastat_account *account = &usage->account;

	return usage->valid && put_nest(skb, type,
		nla_put_u32(skb, MUTASTAT_A_USAGE_ROLE, usage->role) ||
		nla_put_u32(skb, MUTASTAT_A_USAGE_THREADS, usage->threads) ||
		put_u64(skb, MUTASTAT_A_USAGE_CYCLES, usage->cycles) ||
		put_u64(skb, MUTASTAT_A_USAGE_CPU_NS, usage->cpu_ns) ||
		put_u64(skb, MUTASTAT_A_USAGE_RUNTIME_NS, account->runtime_ns) ||
		put_u64(skb, MUTASTAT_A_USAGE_USER_NS, account->user_ns) ||
		put_u64(skb, MUTASTAT_A_USAGE_SYSTEM_NS, account->system_ns) ||
		put_u64(skb, MUTASTAT_A_USAGE_WAIT_NS, account->wait_ns) ||
		put_u64(skb, MUTASTAT_A_USAGE_SWITCHES, account->switches) ||
		(usage->counted &&
		 (put_u64(skb, MUTASTAT_A_USAGE_CORE_CYCLES, usage->counts.of[PMU_CYCLES]) ||
		  put_u64(skb, MUTASTAT_A_USAGE_INSTRUCTIONS, usage->counts.of[PMU_INSTRUCTIONS]))));
}

static bool put_tally(struct sk_buff *skb, int type, const struct mutastat_intervals *intervals)
{
	return intervals->valid && put_nest(skb, type,
		put_u64(skb, MUTASTAT_A_TALLY_COUNT, intervals->count) ||
		put_u64(skb, MUTASTAT_A_TALLY_TOTAL_NS, intervals->total_ns) ||
		put_u64(skb, MUTASTAT_A_TALLY_MAX_NS, intervals->max_ns));
}

static bool put_point(struct sk_buff *skb, int type, const struct mutastat_point *point)
{
	return point->valid && put_nest(skb, type,
		nla_put_u32(skb, MUTASTAT_A_POINT_MMU, point->mmu_ppm) ||
		nla_put_u32(skb, MUTASTAT_A_POINT_BMU, point->bmu_ppm) ||
		nla_put_u32(skb, MUTASTAT_A_POINT_RECENT_MMU, point->recent_ppm) ||
		put_u64(skb, MUTASTAT_A_POINT_START_NS, point->start) ||
		put_flag(skb, MUTASTAT_A_POINT_APPROXIMATE, point->approximate));
}

static bool put_mmu(struct sk_buff *skb, u64 window_ns, const struct mutastat_point *points)
{
	return put_nest(skb, MUTASTAT_A_WATCH_MMU,
		put_u64(skb, MUTASTAT_A_MMU_WINDOW_NS, window_ns) ||
		put_point(skb, MUTASTAT_A_MMU_PAUSE, &points[MUTASTAT_CURVE_PAUSE]) ||
		put_point(skb, MUTASTAT_A_MMU_CPU, &points[MUTASTAT_CURVE_CPU]) ||
		put_point(skb, MUTASTAT_A_MMU_EFFECTIVE, &points[MUTASTAT_CURVE_EFFECTIVE]));
}

static bool put_rule(struct sk_buff *skb, const struct mutastat_rule *rule)
{
	return put_nest(skb, MUTASTAT_A_WATCH_RULE,
		(rule->pid ? nla_put_u32(skb, MUTASTAT_A_RULE_TID, pid_vnr(rule->pid)) :
			     nla_put_string(skb, MUTASTAT_A_RULE_GLOB, rule->glob)) ||
		nla_put_u32(skb, MUTASTAT_A_RULE_ROLE, rule->role) ||
		nla_put_u32(skb, MUTASTAT_A_RULE_GENERATION, rule->generation));
}

static bool put_probe(struct sk_buff *skb, const struct mutastat_probe *probe)
{
	return put_nest(skb, MUTASTAT_A_WATCH_PROBE,
		nla_put_string(skb, MUTASTAT_A_PROBE_NAME, probe->name) ||
		put_u64(skb, MUTASTAT_A_PROBE_HITS, atomic64_read(&probe->hits)) ||
		put_flag(skb, MUTASTAT_A_PROBE_CAPPED, READ_ONCE(probe->capped)));
}

static bool put_phases(struct sk_buff *skb, int type, const struct mutastat_phase *phase,
		       unsigned int count)
{
	bool full = false;

	for (; count && !full; count--, phase++)
		full = put_nest(skb, type,
			nla_put_string(skb, MUTASTAT_A_PHASE_NAME, phase->span->name) ||
			nla_put_u32(skb, MUTASTAT_A_PHASE_KIND, phase->span->kind) ||
			put_flag(skb, MUTASTAT_A_PHASE_SELF_REPORTED, phase->span->self_reported) ||
			put_u64(skb, MUTASTAT_A_PHASE_COUNT, phase->count) ||
			put_u64(skb, MUTASTAT_A_PHASE_WALL_NS, phase->wall_ns) ||
			put_u64(skb, MUTASTAT_A_PHASE_CPU_NS, phase->cpu_ns) ||
			(type == MUTASTAT_A_WATCH_PHASE &&
			 put_u64(skb, MUTASTAT_A_PHASE_MAX_NS, phase->max_ns)));
	return full;
}

static bool put_who(struct sk_buff *skb, int tid_type, int comm_type, const struct mutastat_who *who)
{
	return (who->tid && nla_put_u32(skb, tid_type, who->tid)) ||
	       put_text(skb, comm_type, who->comm);
}

static bool put_pause(struct sk_buff *skb, int type, const struct mutastat_pause *pause)
{
	return put_nest(skb, type,
		(pause->start && put_u64(skb, MUTASTAT_A_PAUSE_START_NS, pause->start)) ||
		put_u64(skb, MUTASTAT_A_PAUSE_DURATION_NS, pause->duration) ||
		(pause->stop_seen && put_u64(skb, MUTASTAT_A_PAUSE_STOPPING_NS, pause->stopping)) ||
		put_u64(skb, MUTASTAT_A_PAUSE_RUNNING_NS, pause->running) ||
		put_u64(skb, MUTASTAT_A_PAUSE_WAITING_NS, pause->waiting) ||
		put_u64(skb, MUTASTAT_A_PAUSE_BLOCKED_NS, pause->blocked) ||
		put_u64(skb, MUTASTAT_A_PAUSE_THROTTLED_NS, pause->throttled) ||
		put_flag(skb, MUTASTAT_A_PAUSE_COLLECTION, pause->collection) ||
		put_who(skb, MUTASTAT_A_PAUSE_TID, MUTASTAT_A_PAUSE_COMM, &pause->last_to_stop));
}

static bool put_stall(struct sk_buff *skb, int type, const struct mutastat_stall *stall)
{
	return put_nest(skb, type,
		put_u64(skb, MUTASTAT_A_STALL_START_NS, stall->start) ||
		put_u64(skb, MUTASTAT_A_STALL_DURATION_NS, stall->duration) ||
		put_text(skb, MUTASTAT_A_STALL_SPAN, stall->span) ||
		put_who(skb, MUTASTAT_A_STALL_TID, MUTASTAT_A_STALL_COMM, &stall->who));
}

static bool put_shares(struct sk_buff *skb, const struct mutastat_period *period)
{
	return nla_put_u32(skb, MUTASTAT_A_PERIOD_GCU, period->gcu_ppm) ||
	       nla_put_u32(skb, MUTASTAT_A_PERIOD_MU, period->mu_ppm) ||
	       (period->has_averages &&
		(nla_put_u32(skb, MUTASTAT_A_PERIOD_MEAN, period->mean_ppm) ||
		 nla_put_u32(skb, MUTASTAT_A_PERIOD_AVERAGE, period->average_ppm)));
}

static bool put_record(struct sk_buff *skb, const struct mutastat_period *record)
{
	return put_u64(skb, MUTASTAT_A_PERIOD_COLLECTION_ID, record->id) ||
	       nla_put_u32(skb, MUTASTAT_A_PERIOD_KIND, record->kind) ||
	       put_flag(skb, MUTASTAT_A_PERIOD_MARKING_DONE,
			record->flag && record->kind == MUTASTAT_COLLECTION_KIND_OLD_INCREMENT) ||
	       put_flag(skb, MUTASTAT_A_PERIOD_BOOTSTRAPS_OLD,
			record->flag && record->kind == MUTASTAT_COLLECTION_KIND_DEGENERATED) ||
	       (!record->unseen && nla_put_u32(skb, MUTASTAT_A_PERIOD_ADVICE, record->advice));
}

static bool put_period(struct sk_buff *skb, int type, const struct mutastat_period *period,
		       bool is_record)
{
	return period->end && put_nest(skb, type,
		put_u64(skb, MUTASTAT_A_PERIOD_END_NS, period->end) ||
		put_u64(skb, MUTASTAT_A_PERIOD_DURATION_NS, period->duration) ||
		(!period->unseen && put_shares(skb, period)) ||
		(is_record && put_record(skb, period)));
}

static bool put_history(struct sk_buff *skb, const struct mutastat_snapshot *snapshot)
{
	const struct mutastat_quota *quota = &snapshot->quota;
	bool full;

	full = (quota->quota_ns &&
		(put_u64(skb, MUTASTAT_A_WATCH_QUOTA_NS, quota->quota_ns) ||
		 put_u64(skb, MUTASTAT_A_WATCH_QUOTA_PERIOD_NS, quota->period_ns))) ||
	       put_u64(skb, MUTASTAT_A_WATCH_THROTTLED_NS, quota->throttled_ns) ||
	       put_u64(skb, MUTASTAT_A_WATCH_QUANTUM_NS, snapshot->quantum_ns) ||
	       put_u64(skb, MUTASTAT_A_WATCH_SAMPLE_PERIOD_NS, snapshot->sample_period_ns) ||
	       put_u64(skb, MUTASTAT_A_WATCH_EPOCH_NS, snapshot->epoch_ns) ||
	       nla_put_u32(skb, MUTASTAT_A_WATCH_GOAL, snapshot->goal_ppm) ||
	       put_u64(skb, MUTASTAT_A_WATCH_COLLECTIONS, snapshot->collections) ||
	       put_period(skb, MUTASTAT_A_WATCH_LAST_COLLECTION, &snapshot->last_collection, true) ||
	       put_period(skb, MUTASTAT_A_WATCH_LAST_SAMPLE, &snapshot->last_sample, false);
	return full || (snapshot->pauses.valid &&
			put_pause(skb, MUTASTAT_A_WATCH_ALL_PAUSES, &snapshot->all_pauses));
}

static bool put_identity(struct sk_buff *skb, const struct mutastat_identity *identity)
{
	const struct mutastat_description *description = &identity->description;

	return nla_put_u32(skb, MUTASTAT_A_WATCH_ID, identity->id) ||
	       nla_put_u32(skb, MUTASTAT_A_WATCH_PID, identity->pid) ||
	       nla_put_string(skb, MUTASTAT_A_WATCH_COMM, identity->comm) ||
	       nla_put_u32(skb, MUTASTAT_A_WATCH_OWNER_UID, identity->owner_uid) ||
	       put_flag(skb, MUTASTAT_A_WATCH_PINNED, identity->pinned) ||
	       put_flag(skb, MUTASTAT_A_WATCH_EXITED, identity->exited) ||
	       put_flag(skb, MUTASTAT_A_WATCH_SELF_REPORTED, identity->self_reported) ||
	       put_text(skb, MUTASTAT_A_WATCH_PROFILE, description->profile) ||
	       put_text(skb, MUTASTAT_A_WATCH_LABEL, description->label) ||
	       nla_put_u32(skb, MUTASTAT_A_WATCH_BLIND, description->blind) ||
	       (description->blind &&
		put_text(skb, MUTASTAT_A_WATCH_BLIND_REASON, description->blind_reason)) ||
	       put_u64(skb, MUTASTAT_A_WATCH_START_NS, identity->start_ns) ||
	       put_u64(skb, MUTASTAT_A_WATCH_ELAPSED_NS, identity->elapsed_ns);
}

static bool put_results(struct sk_buff *skb, const struct mutastat_snapshot *snapshot)
{
	unsigned int i;
	bool full;

	full = nla_put_u32(skb, MUTASTAT_A_WATCH_CPUS, snapshot->cpus) ||
	       nla_put_u32(skb, MUTASTAT_A_WATCH_CLOCK, snapshot->clock) ||
	       put_u64(skb, MUTASTAT_A_WATCH_CYCLES_PER_SECOND, mutastat_clock.cycles_per_second) ||
	       (snapshot->pmu && nla_put_u32(skb, MUTASTAT_A_WATCH_PMU_STATE, snapshot->pmu)) ||
	       put_u64(skb, MUTASTAT_A_WATCH_RESET_NS, snapshot->reset_ns) ||
	       put_u64(skb, MUTASTAT_A_WATCH_LOST_EVENTS, snapshot->lost_events) ||
	       put_tally(skb, MUTASTAT_A_WATCH_PAUSES, &snapshot->pauses) ||
	       (snapshot->pauses.valid &&
		put_u64(skb, MUTASTAT_A_WATCH_COLLECTION_PAUSES, snapshot->collection_pauses)) ||
	       (snapshot->final_pause_ns &&
		put_u64(skb, MUTASTAT_A_WATCH_FINAL_PAUSE_NS, snapshot->final_pause_ns)) ||
	       put_tally(skb, MUTASTAT_A_WATCH_STALLS, &snapshot->stalls) ||
	       put_history(skb, snapshot);
	for (i = 0; i <= MUTASTAT_ROLE_MAX; i++)
		full |= put_usage(skb, MUTASTAT_A_WATCH_USAGE, &snapshot->roles[i]);
	for (i = 0; i < snapshot->windows.count; i++)
		full |= put_mmu(skb, snapshot->windows.ns[i], snapshot->mmu[i]);
	return full;
}

/* What a lean reply goes without. */
static bool put_details(struct sk_buff *skb, const struct mutastat_snapshot *snapshot)
{
	unsigned int i, nr_probes = mutastat_probes_count(snapshot->probes);
	bool full = put_phases(skb, MUTASTAT_A_WATCH_PHASE, snapshot->phases, snapshot->nr_phases);

	for (i = 0; snapshot->pauses.valid && i < snapshot->nr_longest; i++)
		full |= put_pause(skb, MUTASTAT_A_WATCH_LONGEST_PAUSE, &snapshot->longest[i]);
	for (i = 0; snapshot->rules && i < snapshot->rules->count; i++)
		full |= put_rule(skb, &snapshot->rules->list[i]);
	for (i = 0; i < nr_probes; i++)
		full |= put_probe(skb, snapshot->probes->list[i]);
	return full;
}

/* At least the size of the watch's message. */
size_t mutastat_nl_watch_size(struct mutastat_watch *watch)
{
	unsigned int i, nr_probes = mutastat_probes_count(&watch->probes);
	/* Reading the watch may bring in a program's spans. */
	size_t size = 5 * SZ_1K +
		      (READ_ONCE(watch->spans.count) + MUTASTAT_MAX_SPANS) * NL_PHASE_SIZE;

	mutex_lock(&watch->mutex);
	size += watch->windows.count * 184 + (watch->rules ? watch->rules->count * 96 : 0);
	mutex_unlock(&watch->mutex);
	for (i = 0; i < nr_probes; i++)
		size += 36 + strlen(watch->probes.list[i]->name);
	return size;
}

int mutastat_nl_put_watch(struct sk_buff *skb, struct mutastat_watch *watch, struct nlattr **request)
{
	struct mutastat_identity identity;
	struct mutastat_snapshot *snapshot;
	bool full;

	if (request && request[MUTASTAT_A_WATCH_BRIEF]) {
		mutastat_identify(watch, &identity);
		return put_identity(skb, &identity) ? -EMSGSIZE : 0;
	}
	snapshot = mutastat_snapshot_take(watch);
	if (!snapshot)
		return -ENOMEM;
	full = put_identity(skb, &snapshot->identity) || put_results(skb, snapshot) ||
	       (!(request && request[MUTASTAT_A_WATCH_LEAN]) && put_details(skb, snapshot));
	mutastat_snapshot_free(snapshot);
	return full ? -EMSGSIZE : 0;
}

int mutastat_nl_put_thread(struct sk_buff *skb, const struct mutastat_thread_snapshot *thread)
{
	bool full = nla_put_u32(skb, MUTASTAT_A_THREAD_TID, thread->tid) ||
		    nla_put_string(skb, MUTASTAT_A_THREAD_COMM, thread->comm) ||
		    nla_put_u32(skb, MUTASTAT_A_THREAD_STATE, thread->state) ||
		    nla_put_u32(skb, MUTASTAT_A_THREAD_GENERATION, thread->generation) ||
		    put_flag(skb, MUTASTAT_A_THREAD_SELF_REPORTED,
			     thread->rule == MUTASTAT_OWN_RULE) ||
		    (thread->rule < MUTASTAT_MAX_RULES &&
		     nla_put_u32(skb, MUTASTAT_A_THREAD_RULE, thread->rule)) ||
		    put_usage(skb, MUTASTAT_A_THREAD_USAGE, &thread->usage) ||
		    put_phases(skb, MUTASTAT_A_THREAD_PHASE, thread->phases, thread->nr_phases) ||
		    (thread->longest_phase &&
		     (nla_put_string(skb, MUTASTAT_A_THREAD_LONGEST_PHASE, thread->longest_phase) ||
		      put_u64(skb, MUTASTAT_A_THREAD_LONGEST_NS, thread->longest_ns)));

	return full ? -EMSGSIZE : 0;
}

static bool put_news(struct sk_buff *skb, const struct mutastat_timeline_news *news, bool fold)
{
	return put_nest(skb, fold ? MUTASTAT_A_EVENT_FOLD : MUTASTAT_A_EVENT_BINS,
		put_u64(skb, MUTASTAT_A_TIMELINE_NEWS_BIN_NS, news->bin_ns) ||
		nla_put_u32(skb, MUTASTAT_A_TIMELINE_NEWS_FOLDS, news->folds) ||
		(!fold && (nla_put_u32(skb, MUTASTAT_A_TIMELINE_NEWS_FIRST_BIN, news->first_bin) ||
			   nla_put_u32(skb, MUTASTAT_A_TIMELINE_NEWS_COMPLETED, news->completed))));
}

int mutastat_nl_put_event(struct sk_buff *skb, u64 sequence, const struct mutastat_event *event)
{
	bool full = put_u64(skb, MUTASTAT_A_EVENT_SEQUENCE, sequence);

	if (event->type == EVENT_PAUSE)
		full |= put_pause(skb, MUTASTAT_A_EVENT_PAUSE, &event->pause);
	else if (event->type == EVENT_STALL)
		full |= put_stall(skb, MUTASTAT_A_EVENT_STALL, &event->stall);
	else if (event->type == EVENT_COLLECTION)
		full |= put_period(skb, MUTASTAT_A_EVENT_COLLECTION, &event->period, true);
	else if (event->type == EVENT_SAMPLE)
		full |= put_period(skb, MUTASTAT_A_EVENT_SAMPLE, &event->period, false);
	else
		full |= put_news(skb, &event->news, event->type == EVENT_FOLD);
	return full ? -EMSGSIZE : 0;
}

static bool put_array(struct sk_buff *skb, int type, const u64 *values, size_t count)
{
	return nla_put_64bit(skb, type, count * sizeof(*values), values, MUTASTAT_A_WATCH_PAD);
}

static bool put_between(struct sk_buff *skb, int type, const struct mutastat_series_snapshot *series,
			u64 from, u64 to)
{
	u64 value = mutastat_series_between(&series->series, series->bin_ns, from, to, series->now_ns);

	return value != MUTASTAT_UNSET && put_u64(skb, type, value);
}

int mutastat_nl_put_series(struct sk_buff *skb, const struct mutastat_series_snapshot *series,
			   u64 from, u64 to)
{
	u64 end = DIV64_U64_ROUND_UP(min(to, series->now_ns), series->bin_ns);
	u64 first = min(div64_u64(from, series->bin_ns), end);
	bool full;

	full = nla_put_string(skb, MUTASTAT_A_SERIES_NAME, series->name) ||
	       nla_put_u32(skb, MUTASTAT_A_SERIES_STYLE, series->series.style) ||
	       put_flag(skb, MUTASTAT_A_SERIES_SELF_REPORTED, series->self_reported) ||
	       (series->series.capacity &&
		put_u64(skb, MUTASTAT_A_SERIES_CAPACITY, series->series.capacity)) ||
	       put_u64(skb, MUTASTAT_A_SERIES_BIN_NS, series->bin_ns) ||
	       nla_put_u32(skb, MUTASTAT_A_SERIES_FIRST_BIN, first) ||
	       put_array(skb, MUTASTAT_A_SERIES_BINS, series->series.bins + first, end - first) ||
	       put_between(skb, MUTASTAT_A_SERIES_TOTAL, series, 0, U64_MAX) ||
	       put_between(skb, MUTASTAT_A_SERIES_VALUE, series, from, to);
	return full ? -EMSGSIZE : 0;
}

int mutastat_nl_put_distribution(struct sk_buff *skb, u32 id,
				 const struct mutastat_distribution *from)
{
	unsigned int i;
	bool full;

	full = nla_put_u32(skb, MUTASTAT_A_DISTRIBUTION_ID, id) ||
	       nla_put_u32(skb, MUTASTAT_A_DISTRIBUTION_INTERVAL, from->interval) ||
	       put_u64(skb, MUTASTAT_A_DISTRIBUTION_COUNT, from->count) ||
	       put_u64(skb, MUTASTAT_A_DISTRIBUTION_TOTAL_NS, from->total_ns) ||
	       put_u64(skb, MUTASTAT_A_DISTRIBUTION_MAX_NS, from->max_ns) ||
	       put_array(skb, MUTASTAT_A_DISTRIBUTION_MIDPOINTS_NS, from->midpoints_ns,
			 from->nr_buckets) ||
	       put_array(skb, MUTASTAT_A_DISTRIBUTION_COUNTS, from->counts, from->nr_buckets);
	for (i = 0; from->count && i < NR_QUANTILES; i++)
		full |= put_u64(skb, MUTASTAT_A_DISTRIBUTION_P50_NS + i, from->quantiles_ns[i]);
	return full ? -EMSGSIZE : 0;
}
