// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "format/chart.h"
#include "format/html.h"
#include "format/render.h"
#include "report/history.h"
#include "report/recording.h"
#include "report/report.h"

/* Half of a histogram's narrowest bucket, as a share of its midpoint. */
#define HALF_BUCKET 0.016

static const struct part {
	const char *name, *key;
	enum colour colour;
} parts[] = {
	{ "stopping", "stopping_ns", PURPLE }, { "running", "running_ns", ORANGE },
	{ "waiting", "waiting_ns", BLUE }, { "blocked", "blocked_ns", GREY },
};

static void add_card(FILE *out, const char *title, const char *value, const char *detail)
{
	fputs("<div>", out);
	page_element(out, "small", "%s", title);
	page_element(out, "b", "%s", value ?: "unavailable");
	page_element(out, "small", "%s", value ? detail : "");
	fputs("</div>", out);
}

static void add_tally_card(FILE *out, const char *title, json_object *tally)
{
	char *detail __scoped = format_text("of %s, %s in all", text_of(tally, "count").text,
					    duration_of(tally, "total_ns").text);

	if (get_int(tally, "count"))
		add_card(out, title, duration_of(tally, "max_ns").text, detail);
	else
		add_card(out, title, tally ? "none" : NULL, "");
}

static void add_cards(FILE *out, json_object *report)
{
	char *cpu __scoped = NULL;
	char *window __scoped = NULL;
	json_object *row = report_headline_row(report);

	cpu = format_text("of %s", duration_of(report, "cpu_ns").text);
	window = format_text("%s, in the worst %s", report_headline(row) ?: "",
			     duration_of(row, "window_ns").text);
	fputs("<div class='cards'>", out);
	add_card(out, "MMU", row ? percent_of(row, report_headline(row)).text : NULL, window);
	add_card(out, "GC share of CPU time",
		 get(report, "gc_share") ? percent_of(report, "gc_share").text : NULL, cpu);
	add_tally_card(out, "Longest pause", get(report, "pauses"));
	add_tally_card(out, "Longest stall", get(report, "stalls"));
	fputs("</div>\n", out);
}

static void add_summary(FILE *out, json_object *report)
{
	page_element(out, "p class='dim'", "%s%s%s%s CPU%s, watched for %s",
		     get_text(report, "label"), get(report, "label") ? ", " : "",
		     get_flag(report, "self_reported") ? "with self-reported figures, " : "",
		     text_of(report, "cpus").text, plural(get_int(report, "cpus")),
		     duration_of(report, "elapsed_ns").text);
	page_element(out, "p class='verdict'", "%s", get_text(report, "verdict"));
	add_cards(out, report);
	/* Whatever is blind takes the effective curve with it, for the one reason. */
	page_unavailable(out, report, "effective");
	if (get_int(report, "lost_events"))
		page_element(out, "p class='note'", "Lost events: %s, so the figures may be off.",
			     text_of(report, "lost_events").text);
}

static void add_mmu(FILE *out, json_object *report)
{
	static const char *const meanings[] = {
		"pauses, stalls and waiting behind the collector", "pauses and GC CPU time",
		"pauses alone"
	};
	static const enum colour colours[] = { BLUE, ORANGE, RED };
	struct chart chart = {};

	page_section(out, "Minimum mutator utilization",
		     "The share left to the application in the worst window of each length. Higher is better.");
	for (size_t i = ARRAY_SIZE(colours); i--;) {
		char *key __scoped = NULL;
		bool blind = get(get(report, "unavailable"), curve_names[i]);

		key = format_text("%s: %s", curve_names[i],
				  blind ? "unavailable" : meanings[i]);
		page_key(out, blind ? GREY : colours[i], key);
		chart_fit_mmu(&chart, report, curve_names[i]);
	}
	if (!chart_begin_mmu(&chart, out, 200)) {
		if (!page_unavailable(out, report, "pause"))
			page_element(out, "p", "No window has passed yet.");
		return;
	}
	/* The headline is drawn last, so that it is never covered. */
	for (size_t i = ARRAY_SIZE(colours); i--;)
		chart_mmu(&chart, report, curve_names[i], colours[i]);
	chart_end(&chart);
}

static void draw_histogram(FILE *out, json_object *distribution, enum colour colour)
{
	json_object *midpoints = get(distribution, "midpoints_ns");
	json_object *counts = get(distribution, "counts");
	struct chart chart = { out, "distribution", 110, .logarithmic = true, .top = 3,
			       .label = chart_number };

	chart.from_ns = json_object_get_double(item_at(midpoints, 0)) / 2;
	chart.to_ns = json_object_get_double(item_at(midpoints, count_items(midpoints) - 1)) * 2;
	for (size_t i = 0; i < count_items(counts); i++)
		chart.top = MAX(chart.top, json_object_get_double(item_at(counts, i)));
	chart_begin(&chart);
	for (size_t i = 0; i < count_items(midpoints); i++) {
		char *tip __scoped = NULL;
		double ns = json_object_get_double(item_at(midpoints, i));
		double count = json_object_get_double(item_at(counts, i));

		tip = format_text("%.0f of about %s", count, duration(ns).text);
		if (count)
			chart_box(&chart, colour, ns * (1 - HALF_BUCKET), ns * (1 + HALF_BUCKET), 0,
				  count, tip);
	}
	chart_end(&chart);
}

static void add_distribution(FILE *out, json_object *report, const char *title, const char *key,
			     enum colour colour)
{
	json_object *lengths = get(get(report, "distributions"), key);

	page_element(out, "h2", "%s", title);
	if (page_unavailable(out, report, key))
		return;
	if (!get_int(lengths, "count")) {
		page_element(out, "p class='dim'", "None was recorded.");
		return;
	}
	page_element(out, "p class='dim'",
		     "%s by length: median %s, 90%% within %s, 99%% within %s, longest %s.",
		     text_of(lengths, "count").text,
		     duration(history_quantile_ns(report, key, "p50_ns")).text,
		     duration(history_quantile_ns(report, key, "p90_ns")).text,
		     duration(history_quantile_ns(report, key, "p99_ns")).text,
		     duration_of(lengths, "max_ns").text);
	draw_histogram(out, lengths, colour);
}

static void add_bar_part(FILE *out, enum colour colour, double ns, double whole_ns)
{
	fprintf(out, "<i class='c%d' style='width:%.1f%%'></i>", colour, 100 * ns / MAX(whole_ns, 1));
}

static void add_pause(FILE *out, const char *at, json_object *pause, double whole_ns)
{
	page_row(out, at, duration_of(pause, "duration_ns").text, text_of(pause, "cause").text,
		 part_of(pause, "throttled_ns").text, text_of(get(pause, "last_to_stop"), "comm").text);
	fputs("<td><div class='bar' title='", out);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		fprintf(out, "%s%s %s", i ? ", " : "", parts[i].name, part_of(pause, parts[i].key).text);
	fputs("'>", out);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		add_bar_part(out, parts[i].colour, get_int(pause, parts[i].key), whole_ns);
	fputs("</div></td>\n", out);
}

static void add_causes(FILE *out, json_object *report)
{
	json_object *longest = get(get(report, "pauses"), "longest"), *pause;
	json_object *all = get(get(report, "pauses"), "by_cause");

	if (!count_items(longest))
		return;
	page_section(out, "Longest pauses by cause",
		     "Stopping the threads, then the collector running, waiting for a CPU, or blocked.");
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		page_key(out, parts[i].colour, parts[i].name);
	fputs("<table id='pauses'>", out);
	page_head(out, "At", "Length", "Cause", "Throttled", "Last to stop", "");
	for (size_t i = 0; (pause = item_at(longest, i)); i++) {
		char *at __scoped = format_text("+%.2f s", (double)recording_since_ns(report, pause,
								"start_ns") / NS_PER_S);

		add_pause(out, at, pause, get_int(item_at(longest, 0), "duration_ns"));
	}
	add_pause(out, "all pauses", all, get_int(all, "duration_ns"));
	fputs("</table>\n", out);
}

static void add_threads(FILE *out, json_object *report)
{
	json_object *threads = get(report, "threads"), *row;
	double rest_ns = get_int(report, "cpu_ns");

	if (!count_items(threads))
		return;
	page_section(out, "Threads", "The busiest first. Of a process that ended, those that ended with it.");
	fputs("<table id='threads'>", out);
	page_head(out, "Name", "TID", "Role", "Switches", "Waited for a CPU", "CPU", "");
	for (size_t i = 0; (row = item_at(threads, i)); i++) {
		const char *role = get_text(row, "role");

		page_row(out, text_of(row, "comm").text, text_of(row, "tid").text, role,
			 text_of(row, "switches").text, duration_of(row, "wait_ns").text,
			 duration_of(row, "cpu_ns").text);
		fputs("<td><div class='bar'>", out);
		add_bar_part(out, !strcmp(role, "gc") ? ORANGE : !strcmp(role, "mutator") ? BLUE :
			     !strcmp(role, "jit") ? GREEN : GREY, get_int(row, "cpu_ns"),
			     get_int(item_at(threads, 0), "cpu_ns"));
		fputs("</div></td>\n", out);
		rest_ns -= get_int(row, "cpu_ns");
	}
	fputs("</table>\n", out);
	if (rest_ns >= NS_PER_MS)
		page_element(out, "p class='note'",
			     "Other threads, which ended earlier or are less busy, used %s of CPU time.",
			     duration(rest_ns).text);
}

static void add_phases(FILE *out, json_object *phases)
{
	json_object *row;

	/* They are sorted, so if the first never ran, none did. */
	if (!get_int(item_at(phases, 0), "wall_ns"))
		return;
	page_section(out, "Phases", "Spans that the profile or the program itself marked.");
	fputs("<table id='phases'>", out);
	page_head(out, "Name", "Kind", "Source", "Count", "Wall", "CPU", "Longest");
	for (size_t i = 0; (row = item_at(phases, i)); i++)
		if (get_int(row, "count") || get_int(row, "wall_ns"))
			page_row(out, text_of(row, "name").text, text_of(row, "kind").text,
				 get_flag(row, "self_reported") ? "self-reported" : "probes",
				 text_of(row, "count").text, duration_of(row, "wall_ns").text,
				 duration_of(row, "cpu_ns").text, duration_of(row, "max_ns").text);
	fputs("</table>\n", out);
}

/* Brings the quota, the advice, the probes and every caveat, in the same words. */
static void add_text(FILE *out, json_object *report)
{
	char *text __scoped = NULL;
	size_t length;
	FILE *memory = must(open_memstream(&text, &length));

	render_report(memory, report);
	if (fclose(memory))
		must(NULL);
	fputs("<h2>As text</h2><pre style='white-space:pre-wrap'>", out);
	for (char *rest = text; rest && *rest;)
		page_element(out, "span", "%s", strsep(&rest, "\n"));
	fputs("</pre>\n", out);
}

void html_report(FILE *out, json_object *report)
{
	char *title __scoped = format_text("%s (%s)", get_text(report, "comm"),
					   text_of(report, "pid").text);

	page_begin(out, title);
	add_summary(out, report);
	add_mmu(out, report);
	html_timeline(out, report);
	add_distribution(out, report, "Pauses", "pauses", RED);
	add_causes(out, report);
	add_distribution(out, report, "Stalls", "stalls", PURPLE);
	add_threads(out, report);
	add_phases(out, get(report, "phases"));
	add_text(out, report);
	page_end(out);
}
