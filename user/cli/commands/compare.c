// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "commands/commands.h"
#include "format/chart.h"
#include "report/history.h"
#include "report/recording.h"
#include "report/report.h"

#define MAX_RUNS NR_COLOURS
#define TITLE_WIDTH 22
#define COLUMN_WIDTH 12
#define MAX_WINDOW_ROWS 6
#define OVERHEAD_NOTE \
	"Overhead is a run's total CPU over the least non-GC CPU of any: a lower bound, if all did the same work."

/* Text and HTML print the same rows. @cells is the title, a cell for each run, and NULL. */
typedef void (*row_printer)(FILE *out, const char *const *cells);

struct table {
	FILE *out;
	json_object *runs;
	row_printer print;
};

typedef struct cell (*formatter)(json_object *object, const char *key);

static const char *const letters[MAX_RUNS] = { "A", "B", "C", "D", "E", "F", "G", "H" };

static void add_run(json_object *runs, const char *path)
{
	static const char *const keys[] = {
		"comm", "label", "verdict", "cpus", "elapsed_ns", "cpu_ns", "gc_share", "mmu",
		"lost_events", "unavailable"
	};
	static const char *const tallies[] = { "pauses", "stalls" };
	json_object *report = recording_load(path), *run = append_object(runs);
	json_object *gc = get(get(report, "roles"), "gc");

	put(run, "file", new_text(path));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		copy_member(run, report, keys[i]);
	put(run, "non_gc_cpu_ns", NULL);
	if (get(gc, "cpu_ns") && get_int(report, "cpu_ns") > get_int(gc, "cpu_ns"))
		put_int(run, "non_gc_cpu_ns", get_int(report, "cpu_ns") - get_int(gc, "cpu_ns"));
	for (size_t i = 0; i < ARRAY_SIZE(tallies); i++) {
		json_object *from = get(report, tallies[i]);
		json_object *to = from ? put_object(run, tallies[i]) : put(run, tallies[i], NULL);

		if (!to)
			continue;
		copy_member(to, from, "count");
		copy_member(to, from, "total_ns");
		copy_member(to, from, "max_ns");
		put(to, "p99_ns", NULL);
		if (get_int(get(get(report, "distributions"), tallies[i]), "count"))
			put_int(to, "p99_ns", history_quantile_ns(report, tallies[i], "p99_ns"));
	}
	json_object_put(report);
}

/* A run whose collector cannot be seen neither sets the baseline nor is held to it. */
static void add_overheads(json_object *comparison)
{
	json_object *runs = get(comparison, "runs"), *run, *least = NULL;

	for (size_t i = 0; (run = item_at(runs, i)); i++)
		if (get(run, "non_gc_cpu_ns") &&
		    (!least || get_int(run, "non_gc_cpu_ns") < json_object_get_int64(least)))
			least = get(run, "non_gc_cpu_ns");
	put(comparison, "least_non_gc_cpu_ns", json_object_get(least));
	for (size_t i = 0; (run = item_at(runs, i)); i++)
		put(run, "lower_bound_overhead", !get(run, "non_gc_cpu_ns") ? NULL :
		    new_ratio(get_ratio(run, "cpu_ns") / json_object_get_double(least)));
}

static struct cell times_of(json_object *object, const char *key)
{
	struct cell cell;

	snprintf(cell.text, sizeof(cell.text), "%.2fx", get_ratio(object, key));
	return cell;
}

static void print_figure(const struct table *table, const char *title, const char *group,
			 const char *key, formatter format)
{
	const char *cells[MAX_RUNS + 2] = { title };
	struct cell values[MAX_RUNS];
	json_object *run;

	for (size_t i = 0; (run = item_at(table->runs, i)); i++) {
		json_object *from = group ? get(run, group) : run;

		values[i] = format(from, key);
		cells[i + 1] = get(from, key) ? values[i].text : group && from ? "-" : "unavailable";
	}
	table->print(table->out, cells);
}

static void print_window(const struct table *table, const char *curve, int64_t window_ns)
{
	char *title __scoped = format_text("MMU %s %s", curve, duration(window_ns).text);
	const char *cells[MAX_RUNS + 2] = { title };
	struct cell values[MAX_RUNS];
	bool any = false;
	json_object *run;

	for (size_t i = 0; (run = item_at(table->runs, i)); i++) {
		json_object *row = recording_window(run, window_ns);

		snprintf(values[i].text, sizeof(values[i].text), "%s%.8s",
			 get(row, curve) && get_flag(get(row, "approximate"), curve) ? "~" : "",
			 percent_of(row, curve).text);
		cells[i + 1] = get(get(run, "unavailable"), curve) ? "unavailable" : values[i].text;
		any |= !!get(row, curve);
	}
	if (any)
		table->print(table->out, cells);
}

/* The shortest window of any run that is at least @least_ns, or 0. */
static int64_t next_window_ns(json_object *runs, double least_ns)
{
	json_object *run, *row;
	int64_t next_ns = 0;

	for (size_t i = 0; (run = item_at(runs, i)); i++)
		for (size_t j = 0; (row = item_at(get(run, "mmu"), j)); j++)
			if (get_int(row, "window_ns") >= least_ns &&
			    (!next_ns || get_int(row, "window_ns") < next_ns))
				next_ns = get_int(row, "window_ns");
	return next_ns;
}

static void print_rows(const struct table *table)
{
	/* Few windows are all shown, and many a decade apart. */
	double step = count_items(get(item_at(table->runs, 0), "mmu")) > MAX_WINDOW_ROWS ? 10 : 1.01;

	print_figure(table, "CPUs", NULL, "cpus", text_of);
	print_figure(table, "Elapsed", NULL, "elapsed_ns", duration_of);
	print_figure(table, "Total CPU", NULL, "cpu_ns", duration_of);
	print_figure(table, "Non-GC CPU", NULL, "non_gc_cpu_ns", duration_of);
	print_figure(table, "GC share", NULL, "gc_share", percent_of);
	print_figure(table, "Lower-bound overhead", NULL, "lower_bound_overhead", times_of);
	print_figure(table, "Pauses", "pauses", "count", text_of);
	print_figure(table, "Pause total", "pauses", "total_ns", duration_of);
	print_figure(table, "Pause p99", "pauses", "p99_ns", duration_of);
	print_figure(table, "Longest pause", "pauses", "max_ns", duration_of);
	print_figure(table, "Stalls", "stalls", "count", text_of);
	print_figure(table, "Stall total", "stalls", "total_ns", duration_of);
	print_figure(table, "Longest stall", "stalls", "max_ns", duration_of);
	for (const char *const *curve = curve_names; *curve; curve++)
		for (int64_t ns = 0; (ns = next_window_ns(table->runs, ns * step));)
			print_window(table, *curve, ns);
}

static void print_heading(FILE *out, json_object *runs, row_printer print)
{
	const char *cells[MAX_RUNS + 2] = { "" };

	memcpy(cells + 1, letters, count_items(runs) * sizeof(*letters));
	print(out, cells);
}

static char *name_run(json_object *runs, size_t index)
{
	char *name __scoped = NULL;
	json_object *run = item_at(runs, index);

	name = format_text("%s  %s (%s)", letters[index], get_text(run, "file"),
			   get_text(run, get(run, "label") ? "label" : "comm"));
	return printable_text(name);
}

static char *describe_run(json_object *run)
{
	char *text __scoped = NULL;
	const char *reason = get_text(get(run, "unavailable"), "effective");

	text = format_text("%s%s%s%s%s", get_text(run, "verdict"),
			   *reason ? " Unavailable: " : "", reason, *reason ? "." : "",
			   get_int(run, "lost_events") ?
			   " Events were lost, so the figures may be off." : "");
	return printable_text(text);
}

static void text_row(FILE *out, const char *const *cells)
{
	fprintf(out, "%-*s", TITLE_WIDTH, *cells);
	while (*++cells)
		fprintf(out, " %*s", COLUMN_WIDTH, *cells);
	fputc('\n', out);
}

static void text_comparison(FILE *out, json_object *comparison)
{
	json_object *runs = get(comparison, "runs");

	for (size_t i = 0; i < count_items(runs); i++) {
		char *name __scoped = name_run(runs, i);
		char *description __scoped = describe_run(item_at(runs, i));

		fprintf(out, "%s\n   %s\n", name, description);
	}
	print_heading(out, runs, text_row);
	print_rows(&(struct table){ out, runs, text_row });
	fputs(OVERHEAD_NOTE "\n", out);
}

static void html_heading(FILE *out, const char *const *cells)
{
	page_cells(out, "th", cells);
}

static void html_row(FILE *out, const char *const *cells)
{
	page_cells(out, "td", cells);
}

static void html_overlay(FILE *out, json_object *runs, const char *curve)
{
	struct chart chart = {};
	json_object *run;

	page_element(out, "h2", "MMU: the %s curve", curve);
	for (size_t i = 0; (run = item_at(runs, i)); i++) {
		char *name __scoped = name_run(runs, i);
		char *key __scoped = format_text("%s%s", name, get(get(run, "unavailable"), curve) ?
						 ": unavailable" : "");

		page_key(out, i, key);
		chart_fit_mmu(&chart, run, curve);
	}
	if (!chart_begin_mmu(&chart, out, curve == *curve_names ? 220 : 180))
		return;
	for (size_t i = 0; (run = item_at(runs, i)); i++)
		chart_mmu(&chart, run, curve, i);
	chart_end(&chart);
}

static void html_comparison(FILE *out, json_object *comparison)
{
	json_object *runs = get(comparison, "runs");

	page_begin(out, "Runs compared");
	for (size_t i = 0; i < count_items(runs); i++) {
		char *name __scoped = name_run(runs, i);
		char *description __scoped = describe_run(item_at(runs, i));

		page_key(out, i, name);
		page_element(out, "p class='dim'", "%s", description);
	}
	html_overlay(out, runs, *curve_names);
	page_section(out, "Side by side", OVERHEAD_NOTE);
	fputs("<table id='figures'>", out);
	print_heading(out, runs, html_heading);
	print_rows(&(struct table){ out, runs, html_row });
	fputs("</table>\n", out);
	for (const char *const *curve = curve_names + 1; *curve; curve++)
		html_overlay(out, runs, *curve);
	page_end(out);
}

int command_compare(const struct invocation *call)
{
	const struct options *options = &call->options;
	json_object *comparison, *runs;
	size_t count = 0;

	recording_check_exports(options);
	while (options->files[count])
		count++;
	if (count < 2 || count > MAX_RUNS)
		die_usage("compare takes 2 to %d recordings; 'mutastat report' shows one", MAX_RUNS);
	comparison = new_document();
	runs = put_array(comparison, "runs");
	for (size_t i = 0; i < count; i++)
		add_run(runs, options->files[i]);
	add_overheads(comparison);
	if (options->html)
		recording_export(options->html, html_comparison, comparison);
	if (options->json || !options->html)
		return output(options, stdout, text_comparison, comparison);
	json_object_put(comparison);
	return 0;
}
