// SPDX-License-Identifier: GPL-2.0
/* The text report's lines on the timeline and the distributions. */
#include <sys/param.h>

#include "base/cell.h"
#include "base/names.h"
#include "base/paint.h"
#include "format/render.h"
#include "report/history.h"

#define SPARKLINE_COLUMNS 50

static double sum_bins(json_object *bins, size_t from, size_t to)
{
	double sum = 0;

	for (; from < to; from++)
		sum += json_object_get_double(item_at(bins, from));
	return sum;
}

/* Negative where the process used no CPU. */
static double gc_share_of(json_object *series, size_t from, size_t to)
{
	double total_ns = 0;

	for (const char *const *role = role_names; *role; role++) {
		char *name __scoped = format_text("%s_cpu_ns", *role);

		total_ns += sum_bins(get(series, name), from, to);
	}
	return total_ns > 0 ? sum_bins(get(series, "gc_cpu_ns"), from, to) / total_ns : -1;
}

void render_sparkline(FILE *out, json_object *report)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	json_object *series = get(get(report, "timeline"), "series");
	size_t bins = count_items(get(series, "gc_cpu_ns")), columns = MIN(bins, SPARKLINE_COLUMNS);
	const size_t tallest = ARRAY_SIZE(bars) - 1;
	double shares[SPARKLINE_COLUMNS], peak = 0;

	for (size_t i = 0; i < columns; i++) {
		shares[i] = gc_share_of(series, i * bins / columns, (i + 1) * bins / columns);
		peak = MAX(peak, shares[i]);
	}
	if (!(peak > 0 && peak <= 1))
		return;
	fputs("  over time  ", out);
	for (size_t i = 0; i < columns; i++)
		paint(out, PAINT_CYAN, "%s", !(shares[i] >= 0) ? " " :
		      bars[(size_t)(shares[i] / peak * tallest + 0.5)]);
	fprintf(out, "  peak %s\n", percent(peak).text);
}

void render_percentiles(FILE *out, json_object *report)
{
	static const struct { const char *title, *key; } quantiles[] = {
		{ "p50", "p50_ns" }, { "p90", "p90_ns" }, { "p99", "p99_ns" }, { "p99.9", "p999_ns" },
	};

	if (!get_int(get(get(report, "distributions"), "pauses"), "count"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(quantiles); i++)
		fprintf(out, "%s%s %s", i ? "   " : "  ", quantiles[i].title,
			duration(history_quantile_ns(report, "pauses", quantiles[i].key)).text);
	fputc('\n', out);
}

static void render_own_values(FILE *out, json_object *timeline)
{
	json_object *values = get(get(timeline, "range"), "own"), *own;

	for (size_t i = 0; (own = item_at(get(timeline, "own"), i)); i++)
		fprintf(out, "  %s %s (self-reported)\n", text_of(own, "name").text,
			text_of(values, get_text(own, "name")).text);
}

void render_range(FILE *out, json_object *report)
{
	json_object *timeline = get(report, "timeline"), *range = get(timeline, "range");
	json_object *values = get(range, "values");
	const char *separator = "  CPU: ";
	double total_ns = 0;

	if (!range)
		return;
	fprintf(out, "Range    +%s to +%s, from bins of %s; the rest is of the whole watch\n",
		duration_of(range, "from_ns").text, duration_of(range, "to_ns").text,
		duration_of(timeline, "bin_ns").text);
	for (const char *const *role = role_names; *role; role++) {
		char *name __scoped = format_text("%s_cpu_ns", *role);

		total_ns += get_int(values, name);
		fprintf(out, "%s%s %s", separator, *role, duration_of(values, name).text);
		separator = ", ";
	}
	if (total_ns && get(values, "gc_cpu_ns"))
		fprintf(out, "; GC share %s", percent(get_int(values, "gc_cpu_ns") / total_ns).text);
	fprintf(out, "\n  paused %s, stalled %s, %s switches", duration_of(values, "pause_ns").text,
		duration_of(values, "stall_ns").text, text_of(values, "switches").text);
	if (get(values, "rss_bytes"))
		fprintf(out, "; mean of %s threads, %.1f MiB", text_of(values, "threads").text,
			get_ratio(values, "rss_bytes") / (1 << 20));
	fputc('\n', out);
	render_own_values(out, timeline);
}
