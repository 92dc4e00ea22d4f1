// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "base/cell.h"
#include "base/names.h"
#include "core/timeline.h"
#include "report/history.h"
#include "report/report.h"

static const struct { const char *name; enum mutastat_style style; } module_series[] = {
	{ "mutator_cpu_ns", MUTASTAT_STYLE_COUNTER },
	{ "gc_cpu_ns", MUTASTAT_STYLE_COUNTER },
	{ "jit_cpu_ns", MUTASTAT_STYLE_COUNTER },
	{ "service_cpu_ns", MUTASTAT_STYLE_COUNTER },
	{ "pause_ns", MUTASTAT_STYLE_COUNTER },
	{ "stall_ns", MUTASTAT_STYLE_COUNTER },
	{ "switches", MUTASTAT_STYLE_COUNTER },
	{ "threads", MUTASTAT_STYLE_SAMPLED },
	{ "rss_bytes", MUTASTAT_STYLE_SAMPLED },
};

static void add_timeline(json_object *report, json_object *replies)
{
	json_object *timeline = put_object(report, "timeline"), *series, *own, *reply;

	copy_member(timeline, item_at(replies, 0), "bin_ns");
	series = put_object(timeline, "series");
	own = put_array(timeline, "own");
	for (size_t i = 0; i < ARRAY_SIZE(module_series); i++)
		put(series, module_series[i].name, NULL);
	for (size_t i = 0; (reply = item_at(replies, i)); i++) {
		json_object *row;

		if (!get_flag(reply, "self_reported")) {
			put(series, get_text(reply, "name"), json_object_get(get(reply, "bins")));
			continue;
		}
		row = append_object(own);
		copy_member(row, reply, "name");
		copy_member(row, reply, "style");
		copy_member(row, reply, "capacity");
		copy_member(row, reply, "bins");
	}
}

/* Also for what is read back, since a recording of format 1 may hold bare midpoints. */
int64_t history_quantile_ns(json_object *report, const char *name, const char *key)
{
	json_object *lengths = get(get(report, "distributions"), name);

	/* A reset clears the maximum, but not the buckets. */
	if (get_int(report, "reset_ns") > get_int(report, "start_ns"))
		return get_int(lengths, key);
	return MIN(get_int(lengths, key), get_int(lengths, "max_ns"));
}

static void clamp_quantiles(json_object *report, const char *name, json_object *lengths)
{
	static const char *const keys[] = { "p50_ns", "p90_ns", "p99_ns", "p999_ns" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (get(lengths, keys[i]))
			put_int(lengths, keys[i], history_quantile_ns(report, name, keys[i]));
}

static void add_distributions(json_object *report, json_object *replies)
{
	json_object *distributions = put_object(report, "distributions"), *reply;

	for (const char *const *name = interval_names; *name; name++)
		put(distributions, *name, NULL);
	for (size_t i = 0; (reply = item_at(replies, i)); i++) {
		put(distributions, get_text(reply, "interval"), json_object_get(reply));
		clamp_quantiles(report, get_text(reply, "interval"), reply);
		json_object_object_del(reply, "interval");
		json_object_object_del(reply, "id");
	}
}

void history_report(json_object *report, json_object *watch)
{
	put(report, "timeline", NULL);
	put(report, "distributions", NULL);
	if (get(watch, "series"))
		add_timeline(report, get(watch, "series"));
	if (get(watch, "distributions"))
		add_distributions(report, get(watch, "distributions"));
}

static json_object *value_between(json_object *report, json_object *bins, enum mutastat_style style,
				  u64 from_ns, u64 to_ns)
{
	struct mutastat_series room, *series;
	struct mutastat_timeline timeline;
	u64 value;

	if (!bins)
		return NULL;
	mutastat_timeline_init(&timeline, &room, get_int(get(report, "timeline"), "bin_ns"));
	series = mutastat_timeline_new_series(&timeline, style, 0);
	for (size_t bin = 0; bin < MUTASTAT_BINS; bin++)
		if (item_at(bins, bin))
			series->bins[bin] = json_object_get_uint64(item_at(bins, bin));
	value = mutastat_series_between(series, timeline.bin_ns, from_ns, to_ns,
					get_int(report, "elapsed_ns"));
	return value == MUTASTAT_UNSET ? NULL : must(json_object_new_uint64(value));
}

static void add_values(json_object *range, json_object *report, u64 from_ns, u64 to_ns)
{
	json_object *timeline = get(report, "timeline"), *values = put_object(range, "values");
	json_object *own_values = put_object(range, "own"), *own;

	for (size_t i = 0; i < ARRAY_SIZE(module_series); i++)
		put(values, module_series[i].name,
		    value_between(report, get(get(timeline, "series"), module_series[i].name),
				  module_series[i].style, from_ns, to_ns));
	/* Kept apart, since a program may use one of the module's names. */
	for (size_t i = 0; (own = item_at(get(timeline, "own"), i)); i++)
		put(own_values, get_text(own, "name"),
		    value_between(report, get(own, "bins"),
				  name_index(style_names, get_text(own, "style")), from_ns, to_ns));
}

void report_add_range(json_object *report, int64_t from_ns, int64_t to_ns)
{
	int64_t elapsed_ns = get_int(report, "elapsed_ns");
	json_object *timeline = get(report, "timeline"), *range;
	int64_t bin_ns = get_int(timeline, "bin_ns");

	if (!from_ns && !to_ns)
		return;
	if (bin_ns <= 0 || bin_ns > INT64_MAX / MUTASTAT_BINS)
		die("this report has no timeline; leave out --from and --to");
	if (from_ns >= elapsed_ns)
		die("--from: the timeline is only %s long; give an earlier time",
		    duration(elapsed_ns).text);
	if (!to_ns || to_ns > elapsed_ns)
		to_ns = elapsed_ns;
	range = put_object(timeline, "range");
	put_int(range, "from_ns", from_ns);
	put_int(range, "to_ns", to_ns);
	add_values(range, report, from_ns, to_ns);
}
