// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/mutastat.h>
#include <string.h>

#include "base/cell.h"
#include "base/names.h"
#include "base/paint.h"
#include "format/render.h"
#include "report/report.h"

#define SCREEN_LINES 24
#define LINE_WIDTH 80
#define PHASE_NAME_WIDTH 24

/* How much of the tables is shown. The first that fits a screen is used, or else the last. */
static const struct layout {
	size_t pause_rows;
	int phase_rows;
	bool pause_sum;
	bool probed_phases;
} layouts[] = {
	{ 3, 6, true, true },
	{ 1, 6, true, true },
	{ 1, 6, true, false },
	{ 1, 3, false, false },
};

void render_title(FILE *out, json_object *report)
{
	int64_t cpus = get_int(report, "cpus");

	fprintf(out, "%s (%" PRId64 "): ", text_of(report, "comm").text, get_int(report, "pid"));
	if (get(report, "label"))
		fprintf(out, "%s, ", text_of(report, "label").text);
	if (get_flag(report, "self_reported"))
		fputs(get(report, "profile") ? "partly self-reported, " : "self-reported, ", out);
	fprintf(out, "%" PRId64 " CPU%s, %s\n", cpus, plural(cpus),
		duration_of(report, "elapsed_ns").text);
}

static void render_cpu(FILE *out, json_object *report)
{
	double total_ns = get_int(report, "cpu_ns");
	const char *separator = "   (";

	if (!total_ns) {
		fputs("GC CPU   the process used no CPU time\n", out);
		return;
	}
	fprintf(out, "GC CPU   %s of the process's %s",
		get(report, "gc_share") ? percent(get_ratio(report, "gc_share")).text :
					  "an unavailable share",
		duration(total_ns).text);
	for (const char *const *role = role_names; *role && get(report, "gc_share"); role++) {
		int64_t ns = get_int(get(get(report, "roles"), *role), "cpu_ns");

		if (!ns || !strcmp(*role, "gc"))
			continue;
		fprintf(out, "%s%s %s", separator, *role, percent(ns / total_ns).text);
		separator = ", ";
	}
	fputs(*separator == ',' ? ")\n" : "\n", out);
}

static void render_pmu(FILE *out, json_object *report)
{
	json_object *pmu = get(report, "pmu");
	const char *separator = "   IPC";

	if (!get_int(pmu, "core_cycles"))
		return;
	fprintf(out, "Cycles   GC %s of %s",
		get(pmu, "gc_cycle_share") ? percent_of(pmu, "gc_cycle_share").text : "unavailable,",
		amount(get_int(pmu, "core_cycles")).text);
	for (const char *const *name = role_names; *name; name++) {
		json_object *role = get(get(report, "roles"), *name);

		if (!get(role, "ipc"))
			continue;
		fprintf(out, "%s %s %s", separator, *name,
			ipc(get_int(role, "instructions"), get_int(role, "core_cycles")).text);
		separator = ",";
	}
	fputc('\n', out);
}

void render_no_pmu(FILE *out, json_object *report)
{
	json_object *unavailable = get(report, "unavailable");

	if (get(unavailable, "pmu"))
		fprintf(out, "Core cycles are unavailable: %s.\n", text_of(unavailable, "pmu").text);
}

static void render_tally(FILE *out, const char *title, json_object *tally)
{
	char *counts __scoped = NULL;
	int64_t count = get_int(tally, "count"), collections = get_int(tally, "collections");

	if (!count) {
		fprintf(out, "%-8s %s\n", title, tally ? "none" : "unavailable");
		return;
	}
	if (get(tally, "collections"))
		counts = format_text("%" PRId64 " (%" PRId64 " collection%s)", count, collections,
				     plural(collections));
	else
		counts = format_text("%" PRId64, count);
	fprintf(out, "%-8s %-23s total %-9s longest %s\n", title, counts,
		duration_of(tally, "total_ns").text, duration_of(tally, "max_ns").text);
}

static void render_parts(FILE *out, const char *title, json_object *pause)
{
	fprintf(out, "  %-9s %8s %8s %8s %8s %8s %9s", title, duration_of(pause, "duration_ns").text,
		get_flag(pause, "stopping_seen") ? part_of(pause, "stopping_ns").text : "-",
		part_of(pause, "running_ns").text, part_of(pause, "waiting_ns").text,
		part_of(pause, "blocked_ns").text, part_of(pause, "throttled_ns").text);
	if (get(pause, "last_to_stop"))
		fprintf(out, "  %s", text_of(get(pause, "last_to_stop"), "comm").text);
	fputc('\n', out);
}

static void render_causes(FILE *out, json_object *report, const struct layout *layout)
{
	json_object *pauses = get(report, "pauses"), *longest = get(pauses, "longest"), *pause;

	if (!count_items(longest))
		return;
	fprintf(out, "  %-9s %8s %8s %8s %8s %8s %9s%s\n", "at", "length", "stopping", "running",
		"waiting", "blocked", "throttled",
		get_flag(get(pauses, "by_cause"), "stopping_seen") ? "  last to stop" : "");
	for (size_t i = 0; i < layout->pause_rows && (pause = item_at(longest, i)); i++) {
		double after_ns = get_int(pause, "start_ns") - get_int(report, "start_ns");
		struct cell title;

		snprintf(title.text, sizeof(title.text), "+%.1f s", after_ns / NS_PER_S);
		render_parts(out, title.text, pause);
	}
	if (layout->pause_sum)
		render_parts(out, "all", get(pauses, "by_cause"));
}

static void render_quota(FILE *out, json_object *report)
{
	json_object *quota = get(report, "quota");
	int64_t threads = get_int(get(get(report, "roles"), "gc"), "threads");
	double cpus = get_ratio(quota, "cpus");

	if (!quota)
		return;
	fprintf(out, "Quota    %.4g CPU%s (%s in every %s), throttled for %s\n", cpus,
		cpus == 1 ? "" : "s", duration_of(quota, "quota_ns").text,
		duration_of(quota, "period_ns").text, duration_of(report, "throttled_ns").text);
	if (threads > 1 && threads > cpus)
		fprintf(out, "  The collector has %" PRId64 " threads, more than the quota has CPUs; %s.\n",
			threads, "use fewer, or raise the quota");
	if (get_int(report, "quantum_ns") >= get_int(quota, "period_ns"))
		fprintf(out, "  Throttling comes after its cause, so effective and cpu have no value under %s.\n",
			duration_of(report, "quantum_ns").text);
}

static void render_collections(FILE *out, json_object *report)
{
	json_object *records = get(report, "collections"), *share = get(report, "mutator_share");
	json_object *last = item_at(records, count_items(records) - 1);
	struct cell advice = text_of(report, "advice");

	if (!get_int(report, "collection_count"))
		return;
	fprintf(out, "Collections %s", text_of(report, "collection_count").text);
	if (get(last, "gcu"))
		fprintf(out, "; the last (%s) GCU %s, MU %s", text_of(last, "kind").text,
			percent_of(last, "gcu").text, percent_of(last, "mu").text);
	if (get(share, "average"))
		fprintf(out, "; mutator's share %s, mean %s", percent_of(share, "average").text,
			percent_of(share, "mean").text);
	fputc('\n', out);
	if (!strncmp(advice.text, "grow-", strlen("grow-")))
		fprintf(out, "Advice   grow the %s generation: the mutator's share was under the goal of %.4g%%\n",
			advice.text + strlen("grow-"), 100 * get_ratio(share, "goal"));
}

/* Returns the column that follows @item. */
static int print_wrapped(FILE *out, int column, const char *item)
{
	if (!column)
		return fprintf(out, "%-8s %s", "Probes", item);
	if (column + strlen(item) + strlen(", ,") > LINE_WIDTH)
		return fprintf(out, ",\n%8s %s", "", item);
	return column + fprintf(out, ", %s", item);
}

/* Most probes that never fire are for another collector, so they are only counted. */
static void render_hits(FILE *out, json_object *probes)
{
	char *rest __scoped = NULL;
	int column = 0, unused = 0;
	json_object *probe;

	for (size_t i = 0; (probe = item_at(probes, i)); i++) {
		char *item __scoped = format_text("%s %s", text_of(probe, "name").text,
						  text_of(probe, "hits").text);

		if (get_int(probe, "hits"))
			column = print_wrapped(out, column, item);
		else
			unused++;
	}
	rest = format_text("%d with no hits", unused);
	if (unused)
		column = print_wrapped(out, column, rest);
	if (column)
		fputc('\n', out);
}

static void render_probes(FILE *out, json_object *probes)
{
	json_object *probe;

	render_hits(out, probes);
	for (size_t i = 0; (probe = item_at(probes, i)); i++) {
		if (get_flag(probe, "capped"))
			fprintf(out, "  %s was removed: probes were firing too often to be cheap.\n",
				text_of(probe, "name").text);
		if (get_flag(probe, "silent"))
			fprintf(out, "  %s should have fired and did not; %s.\n",
				text_of(probe, "name").text, "watch longer, or check the profile");
	}
}

static bool has_run(json_object *phase)
{
	return get_int(phase, "count") || get_int(phase, "wall_ns");
}

/* A profile's pauses and stalls have lines of their own. */
static bool adds_to_report(json_object *phase)
{
	int kind = name_index(span_kind_names, get_text(phase, "kind"));

	if (get_flag(phase, "self_reported"))
		return true;
	return kind != MUTASTAT_SPAN_KIND_PAUSE && kind != MUTASTAT_SPAN_KIND_STALL;
}

static void render_phase(FILE *out, json_object *phase)
{
	fputs("  ", out);
	print_padded(out, text_of(phase, "name").text, PHASE_NAME_WIDTH);
	fprintf(out, " %-5s %8s %8s %8s %8s%s\n", text_of(phase, "kind").text,
		text_of(phase, "count").text, duration_of(phase, "wall_ns").text,
		duration_of(phase, "cpu_ns").text, duration_of(phase, "max_ns").text,
		get_flag(phase, "self_reported") ? " self-reported" : "");
}

static void render_phases(FILE *out, json_object *phases, const struct layout *layout)
{
	json_object *phase;
	int rows = 0;

	for (size_t i = 0; (phase = item_at(phases, i)); i++) {
		if (!has_run(phase) || !adds_to_report(phase) ||
		    !(layout->probed_phases || get_flag(phase, "self_reported")))
			continue;
		if (!rows)
			fprintf(out, "%-*s %-5s %8s %8s %8s %8s\n", PHASE_NAME_WIDTH + 2, "Phases",
				"kind", "count", "wall", "CPU", "longest");
		if (rows++ < layout->phase_rows)
			render_phase(out, phase);
	}
	if (rows > layout->phase_rows)
		fprintf(out, "  and %d shorter; -j lists them all\n", rows - layout->phase_rows);
}

static void render_notes(FILE *out, json_object *report)
{
	json_object *unavailable = get(report, "unavailable"), *run = get(report, "run");
	int64_t reset_after_ns = get_int(report, "reset_ns") - get_int(report, "start_ns");

	/* Whatever is blind takes the effective curve with it, for the one reason. */
	if (get(unavailable, "effective"))
		fprintf(out, "Unavailable: %s.\n", text_of(unavailable, "effective").text);
	render_no_pmu(out, report);
	if (get_int(report, "lost_events"))
		fprintf(out, "Lost events: %" PRId64 ", so the figures may be off.\n",
			get_int(report, "lost_events"));
	if (!strcmp(get_text(report, "clock"), "monotonic"))
		fputs("The cycle counter is not trusted here; the kernel's clock stands in.\n",
		      out);
	if (reset_after_ns > 0)
		fprintf(out, "Minima and maxima were reset at +%s.\n",
			duration(reset_after_ns).text);
	if (get_int(run, "runtimes") > 1)
		fprintf(out, "Of %" PRId64 " processes watched, this one used the most CPU.\n",
			get_int(run, "runtimes"));
	if (run)
		fprintf(out, "Coverage began %s after the command started, %s.\n",
			duration_of(run, "coverage_delay_ns").text,
			get_flag(run, "from_start") ? "before the runtime ran" :
						      "with the runtime running");
}

static void render_laid_out(FILE *out, json_object *report, const struct layout *layout)
{
	render_title(out, report);
	paint(out, PAINT_BOLD, "%s", text_of(report, "verdict").text);
	fputc('\n', out);
	render_cpu(out, report);
	render_sparkline(out, report);
	render_pmu(out, report);
	render_tally(out, "Pauses", get(report, "pauses"));
	render_percentiles(out, report);
	render_causes(out, report, layout);
	render_tally(out, "Stalls", get(report, "stalls"));
	render_mmu(out, report);
	render_quota(out, report);
	render_collections(out, report);
	render_phases(out, get(report, "phases"), layout);
	render_probes(out, get(report, "probes"));
	render_notes(out, report);
	render_range(out, report);
}

static bool fits_a_screen(json_object *report, const struct layout *layout)
{
	char *text __scoped = NULL;
	size_t size, lines = 0;
	FILE *trial = must(open_memstream(&text, &size));

	render_laid_out(trial, report, layout);
	fclose(trial);
	for (size_t i = 0; i < size; i++)
		lines += text[i] == '\n';
	return lines <= SCREEN_LINES;
}

void render_report(FILE *out, json_object *report)
{
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(layouts) && !fits_a_screen(report, &layouts[i]))
		i++;
	render_laid_out(out, report, &layouts[i]);
}

void render_thread_phases(FILE *out, json_object *thread)
{
	json_object *phases = report_phases(thread), *phase;

	for (size_t i = 0; (phase = item_at(phases, i)); i++) {
		if (!has_run(phase))
			continue;
		fprintf(out, "%10s", "");
		print_padded(out, text_of(phase, "name").text, PHASE_NAME_WIDTH);
		fprintf(out, " count %-8s wall %-8s CPU %s\n", text_of(phase, "count").text,
			duration_of(phase, "wall_ns").text, duration_of(phase, "cpu_ns").text);
	}
	json_object_put(phases);
	if (get(thread, "longest_phase"))
		fprintf(out, "%10slongest increment %s, in %s (self-reported)\n", "",
			duration_of(thread, "longest_ns").text,
			text_of(thread, "longest_phase").text);
}
