// SPDX-License-Identifier: GPL-2.0
/* What goes into a watch's timeline, whose times are nanoseconds since the watch began. */
#include <linux/mm.h>
#include <linux/sched/task.h>

#include "watch.h"

static const struct {
	const char *name;
	u32 needs;
} builtin[NR_BUILTIN_SERIES] = {
	[MUTASTAT_ROLE_MUTATOR] = { "mutator_cpu_ns" },
	[MUTASTAT_ROLE_GC] = { "gc_cpu_ns", MUTASTAT_BLIND_COLLECTOR },
	[MUTASTAT_ROLE_JIT] = { "jit_cpu_ns" },
	[MUTASTAT_ROLE_SERVICE] = { "service_cpu_ns" },
	[SERIES_PAUSE] = { "pause_ns", MUTASTAT_BLIND_PAUSES },
	[SERIES_STALL] = { "stall_ns", MUTASTAT_BLIND_STALLS },
	[SERIES_SWITCHES] = { "switches" },
	[SERIES_THREADS] = { "threads" },
	[SERIES_RSS] = { "rss_bytes" },
};

void mutastat_series_init(struct mutastat_history *history)
{
	int i;

	spin_lock_init(&history->lock);
	mutastat_timeline_init(&history->timeline, history->series, MUTASTAT_FIRST_BIN_NS);
	for (i = 0; i < NR_BUILTIN_SERIES; i++)
		mutastat_timeline_new_series(&history->timeline,
					     i < NR_COUNTER_SERIES ? MUTASTAT_STYLE_COUNTER :
								     MUTASTAT_STYLE_SAMPLED, 0);
}

static u64 ns_at(const struct mutastat_watch *watch, u64 time)
{
	return mutastat_cycles_to_ns(sub_or_zero(time, watch->start.cycles));
}

/* Goes by totals, so that rounding never adds up. */
static void add_growth(struct mutastat_history *history, int series, u64 from, u64 to, u64 total)
{
	if (total <= history->fed[series])
		return;
	mutastat_timeline_add(&history->timeline, &history->series[series], from, to,
			      total - history->fed[series]);
	history->fed[series] = total;
}

/* Brings the counters but pause_ns up to their @totals at @time. Returns when its bin ends. */
u64 mutastat_series_feed(struct mutastat_watch *watch, u64 time, const u64 *totals)
{
	struct mutastat_history *history = &watch->history;
	u64 now = ns_at(watch, time), bin_ns;
	int i;

	spin_lock(&history->lock);
	for (i = 0; i < NR_COUNTER_SERIES; i++)
		add_growth(history, i, history->fed_until_ns, now, totals[i]);
	mutastat_timeline_reach(&history->timeline, now);
	bin_ns = history->timeline.bin_ns;
	spin_unlock(&history->lock);
	history->fed_until_ns = now;
	return watch->start.cycles + mutastat_ns_to_cycles((div64_u64(now, bin_ns) + 1) * bin_ns);
}

/* @total is of all pauses so far. All are in cycles. */
void mutastat_series_add_pause(struct mutastat_watch *watch, u64 start, u64 end, u64 total)
{
	spin_lock(&watch->history.lock);
	add_growth(&watch->history, SERIES_PAUSE, ns_at(watch, start), ns_at(watch, end),
		   mutastat_cycles_to_ns(total));
	spin_unlock(&watch->history.lock);
}

static u64 resident_bytes(struct pid *pid)
{
	struct task_struct *task;
	u64 bytes = MUTASTAT_UNSET;

	rcu_read_lock();
	task = mutastat_live_thread(pid);
	if (task) {
		task_lock(task);
		if (task->mm)
			bytes = (u64)get_mm_rss(task->mm) << PAGE_SHIFT;
		task_unlock(task);
	}
	rcu_read_unlock();
	return bytes;
}

/* A sample holds until the next, since the worker rests only while the process does. */
void mutastat_series_sample(struct mutastat_watch *watch)
{
	struct mutastat_history *history = &watch->history;
	u64 values[] = { data_race(watch->threads.alive), resident_bytes(watch->pid) };
	u64 now = history->fed_until_ns;
	size_t i;

	spin_lock(&history->lock);
	for (i = 0; i < ARRAY_SIZE(values); i++) {
		struct mutastat_series *series = &history->series[NR_COUNTER_SERIES + i];

		if (history->sampled[i])
			mutastat_timeline_add(&history->timeline, series, history->sampled_at_ns, now,
					      history->sampled[i]);
		if (!values[i] || values[i] == MUTASTAT_UNSET)
			continue;
		mutastat_timeline_add(&history->timeline, series, now, now, values[i]);
		history->sampled[i] = values[i];
	}
	spin_unlock(&history->lock);
	history->sampled_at_ns = now;
}

/* Tells subscribers of each fold, and of completed bins by the earliest that has changed. */
void mutastat_series_announce(struct mutastat_watch *watch)
{
	struct mutastat_history *history = &watch->history;
	struct mutastat_timeline *timeline = &history->timeline;
	bool wanted = READ_ONCE(watch->events.timeline_subscribers);
	struct mutastat_timeline_news news;

	spin_lock(&history->lock);
	news = (struct mutastat_timeline_news){ timeline->bin_ns, timeline->folds,
						timeline->first_changed };
	timeline->first_changed = MUTASTAT_BINS;
	spin_unlock(&history->lock);

	while (history->announced_folds < news.folds) {
		struct mutastat_event fold = { EVENT_FOLD };

		fold.news.folds = ++history->announced_folds;
		fold.news.bin_ns = MUTASTAT_FIRST_BIN_NS << fold.news.folds;
		history->announced_bins /= 2;
		if (wanted)
			mutastat_event_add(watch, &fold);
	}
	news.completed = div64_u64(history->fed_until_ns, news.bin_ns);
	news.first_bin = min(news.first_bin, history->announced_bins);
	history->announced_bins = news.completed;
	if (wanted && news.first_bin < news.completed)
		mutastat_event_add(watch, &(struct mutastat_event){ EVENT_BINS, .news = news });
}

static struct mutastat_series *own_series(struct mutastat_history *history,
					  const struct mutastat_device_value *value)
{
	unsigned int i;

	for (i = NR_BUILTIN_SERIES; i < history->timeline.nr_series; i++)
		if (!strcmp(history->own_names[i - NR_BUILTIN_SERIES], value->name))
			return &history->series[i];
	if (i == NR_SERIES)
		return NULL;
	strscpy(history->own_names[i - NR_BUILTIN_SERIES], value->name, sizeof(value->name));
	return mutastat_timeline_new_series(&history->timeline, value->style, value->capacity);
}

/* @value has been checked. The part of a counter's from before the watch began is left out. */
void mutastat_series_add_own(struct mutastat_watch *watch, const struct mutastat_device_value *value)
{
	struct mutastat_history *history = &watch->history;
	struct mutastat_series *series;
	u64 amount = value->value, now;

	spin_lock(&history->lock);
	now = ns_at(watch, mutastat_now());
	series = own_series(history, value);
	if (series && series->style == MUTASTAT_STYLE_COUNTER && value->duration_ns > now)
		amount = mul_u64_u64_div_u64(amount, now, value->duration_ns);
	if (series)
		mutastat_timeline_add(&history->timeline, series,
				      sub_or_zero(now, value->duration_ns), now, amount);
	else
		atomic64_inc(&watch->lost_events);
	spin_unlock(&history->lock);
}

/* Copies every series that is not blind, at one moment. Returns how many. */
unsigned int mutastat_series_read(struct mutastat_watch *watch, u32 blind,
				  struct mutastat_series_snapshot *snapshots)
{
	struct mutastat_history *history = &watch->history;
	struct mutastat_series_snapshot *out = snapshots;
	unsigned int i;
	u64 now;

	lockdep_assert_held(&watch->mutex);
	spin_lock(&history->lock);
	/* A program's own values can be later than the worker's. */
	now = READ_ONCE(watch->exited) ? history->fed_until_ns : ns_at(watch, mutastat_now());
	mutastat_timeline_reach(&history->timeline, now);
	for (i = 0; i < history->timeline.nr_series; i++) {
		bool own = i >= NR_BUILTIN_SERIES;

		if (!own && builtin[i].needs & blind)
			continue;
		strscpy(out->name, own ? history->own_names[i - NR_BUILTIN_SERIES] : builtin[i].name,
			sizeof(out->name));
		out->self_reported = own;
		out->bin_ns = history->timeline.bin_ns;
		out->now_ns = now + 1;
		memcpy(&out->series, &history->series[i], sizeof(out->series));
		out++;
	}
	spin_unlock(&history->lock);
	return out - snapshots;
}
