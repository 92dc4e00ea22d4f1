// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "base/names.h"
#include "format/chart.h"
#include "format/html.h"
#include "report/recording.h"
#include "report/report.h"

/* Narrower columns would show only the scheduler's noise. */
#define MAX_COLUMNS 250
#define MAX_LAYERS 4
#define MAX_MARKED_WINDOWS 4
#define LANE_HEIGHT 18

/* The bins that are shown, taken @step to a column. */
struct view {
	FILE *out;
	json_object *report;
	double from_ns, to_ns, bin_ns;
	size_t first, step;
	int columns;
};

/* Series that are stacked on each other. */
struct panel {
	const char *title;
	int height;
	/* A counter is drawn as its amount in this time; 0 for a sampled series. */
	double per_ns;
	struct cell (*label)(double y);
	struct layer {
		const char *name;
		json_object *bins;
		enum colour colour;
	} layers[MAX_LAYERS];
};

static double column_start_ns(const struct view *view, int column)
{
	return (view->first + column * view->step) * view->bin_ns;
}

/* Negative if no bin of the column is set. */
static double column_value(const struct view *view, const struct panel *panel, json_object *bins,
			   int column)
{
	/* The last bin is still filling. */
	double width_ns = MIN(column_start_ns(view, column + 1),
			      get_ratio(view->report, "elapsed_ns")) - column_start_ns(view, column);
	double sum = 0;
	int set = 0;

	for (size_t i = 0; i < view->step; i++) {
		json_object *bin = item_at(bins, view->first + column * view->step + i);

		sum += json_object_get_double(bin);
		set += !!bin;
	}
	if (!set || width_ns <= 0)
		return -1;
	return panel->per_ns ? sum * panel->per_ns / width_ns : sum / set;
}

/* Draws on top of @floors, and raises them. */
static void draw_layer(const struct view *view, const struct chart *chart,
		       const struct panel *panel, const struct layer *layer, double *floors)
{
	fprintf(view->out, "<path class='fill c%d' d='", layer->colour);
	for (int i = 0; i < view->columns; i++) {
		double value = column_value(view, panel, layer->bins, i);
		double left = chart_x(chart, column_start_ns(view, i));

		if (value <= 0)
			continue;
		fprintf(view->out, "M%.1f %.1fV%.1fH%.1fV%.1fz", left, chart_y(chart, floors[i]),
			chart_y(chart, floors[i] + value),
			chart_x(chart, column_start_ns(view, i + 1)), chart_y(chart, floors[i]));
		floors[i] += value;
	}
	fputs("'/>\n", view->out);
}

static void draw_panel(const struct view *view, const struct panel *panel)
{
	struct chart chart = { view->out, "timeline", panel->height, view->from_ns, view->to_ns,
			       .label = panel->label };
	const struct layer *layer, *end = panel->layers + MAX_LAYERS;
	double floors[MAX_COLUMNS] = {};

	for (int i = 0; i < view->columns; i++) {
		double total = 0;

		for (layer = panel->layers; layer < end; layer++)
			total += MAX(0, column_value(view, panel, layer->bins, i));
		chart.top = MAX(chart.top, total);
	}
	if (!chart.top)
		return;
	fputs("<div>", view->out);
	page_element(view->out, "b", "%s\u2003", panel->title);
	for (layer = panel->layers; layer < end; layer++)
		if (layer->name && layer->bins)
			page_key(view->out, layer->colour, layer->name);
	fputs("</div>", view->out);
	chart_begin(&chart);
	for (layer = panel->layers; layer < end; layer++)
		if (layer->bins)
			draw_layer(view, &chart, panel, layer, floors);
	chart_end(&chart);
}

static void label_lane(const struct chart *chart, int lane, const char *name)
{
	fprintf(chart->out, "<text x='56' y='%.1f' text-anchor='end'>%s</text>\n",
		chart_y(chart, lane + 0.3), name);
}

static void mark_pauses(const struct chart *chart, json_object *report, int lane)
{
	json_object *pause;

	label_lane(chart, lane, "pauses");
	for (size_t i = 0; (pause = item_at(get(get(report, "pauses"), "longest"), i)); i++) {
		char *tip __scoped = NULL;
		double at_ns = recording_since_ns(report, pause, "start_ns");

		tip = format_text("pause of %s: %s",
				  duration_of(pause, "duration_ns").text,
				  get_text(pause, "cause"));
		chart_box(chart, RED, at_ns, at_ns + get_int(pause, "duration_ns"), lane + 0.15,
			  lane + 0.85, tip);
	}
}

static void mark_window(const struct chart *chart, json_object *report, json_object *row, int lane)
{
	char *tip __scoped = NULL;
	const char *curve = report_headline(row);
	double at_ns = recording_since_ns(report, get(row, "worst_start_ns"), curve);

	tip = format_text("worst %s: %s MMU %s", duration_of(row, "window_ns").text,
			  curve, percent_of(row, curve).text);
	label_lane(chart, lane, duration_of(row, "window_ns").text);
	chart_box(chart, GOLD, at_ns, at_ns + get_int(row, "window_ns"), lane + 0.15, lane + 0.85,
		  tip);
}

/* Windows about a decade apart, from the headline's downwards. */
static int choose_windows(json_object *report, json_object **chosen)
{
	json_object *rows = get(report, "mmu");
	double most_ns = get_int(report_headline_row(report), "window_ns");
	int count = 0;

	for (size_t i = count_items(rows); i-- && count < MAX_MARKED_WINDOWS;) {
		json_object *row = item_at(rows, i);
		const char *curve = report_headline(row);

		if (!curve || get_ratio(row, curve) >= 1 || get_int(row, "window_ns") > most_ns)
			continue;
		chosen[count++] = row;
		most_ns = get_ratio(row, "window_ns") / 10;
	}
	return count;
}

static void draw_marks(const struct view *view)
{
	json_object *windows[MAX_MARKED_WINDOWS];
	bool paused = count_items(get(get(view->report, "pauses"), "longest"));
	int count = choose_windows(view->report, windows);
	struct chart chart = { view->out, "worst moments", (count + paused) * LANE_HEIGHT,
			       view->from_ns, view->to_ns, .top = count + paused };

	if (!chart.height)
		return;
	fputs("<div><b>Worst moments\u2003</b>\n", view->out);
	page_key(view->out, RED, "the longest pauses");
	page_key(view->out, GOLD, "the worst window of each length");
	fputs("</div>", view->out);
	chart_begin(&chart);
	if (paused)
		mark_pauses(&chart, view->report, count);
	for (int i = 0; i < count; i++)
		mark_window(&chart, view->report, windows[i], i);
	chart_end(&chart);
}

static void draw_series(const struct view *view, json_object *series)
{
	const struct panel panels[] = {
		{ "CPUs in use", 130, 1, chart_number, {
			{ "gc", get(series, "gc_cpu_ns"), ORANGE },
			{ get(series, "gc_cpu_ns") ? "mutator" : "mutator, and the unseen collector",
			  get(series, "mutator_cpu_ns"), BLUE },
			{ "jit", get(series, "jit_cpu_ns"), GREEN },
			{ "service", get(series, "service_cpu_ns"), GREY } } },
		{ "Time paused", 60, 1, chart_percent, { { NULL, get(series, "pause_ns"), RED } } },
		{ "Threads stalled", 60, 1, chart_number,
		  { { NULL, get(series, "stall_ns"), PURPLE } } },
		{ "Resident bytes", 50, 0, chart_number,
		  { { NULL, get(series, "rss_bytes"), GREY } } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(panels); i++)
		draw_panel(view, &panels[i]);
}

static void draw_own(const struct view *view, json_object *own)
{
	char *title __scoped = NULL;
	bool counter = !strcmp(get_text(own, "style"), "counter");

	title = format_text("%s%s (self-reported)", get_text(own, "name"),
			    counter ? ", a second" : "");
	draw_panel(view, &(struct panel){ title, 50, counter ? NS_PER_S : 0, chart_number,
					  { { NULL, get(own, "bins"), CYAN } } });
}

void html_timeline(FILE *out, json_object *report)
{
	json_object *timeline = get(report, "timeline"), *range = get(timeline, "range"), *own;
	struct view view = { out, report, get_int(range, "from_ns"), get_int(report, "elapsed_ns"),
			     .bin_ns = get_int(timeline, "bin_ns") };
	size_t bins;

	if (get_int(range, "to_ns"))
		view.to_ns = MIN(view.to_ns, get_int(range, "to_ns"));
	if (!view.bin_ns || view.to_ns <= view.from_ns) {
		page_section(out, "Timeline", "The recording has none for this time.");
		return;
	}
	view.first = view.from_ns / view.bin_ns;
	bins = MIN(view.to_ns / view.bin_ns - view.first + 1, MUTASTAT_BINS);
	view.step = howmany(bins, MAX_COLUMNS) ?: 1;
	view.columns = howmany(bins, view.step);
	page_element(out, "h2", "Timeline");
	page_element(out, "p class='dim'", "Since the watch began. Each column is the mean of %s.",
		     duration(MIN(view.step * view.bin_ns, view.to_ns)).text);
	draw_marks(&view);
	draw_series(&view, get(timeline, "series"));
	for (size_t i = 0; (own = item_at(get(timeline, "own"), i)); i++)
		draw_own(&view, own);
}
