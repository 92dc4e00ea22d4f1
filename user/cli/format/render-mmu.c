// SPDX-License-Identifier: GPL-2.0
/* The text report's table of the three curves. */
#include "base/cell.h"
#include "base/paint.h"
#include "format/render.h"
#include "report/report.h"

#define MAX_COLUMNS 5
#define POOR_MMU 0.5
#define GOOD_MMU 0.9

static bool is_decade(int64_t window_ns)
{
	while (window_ns >= 10 && window_ns % 10 == 0)
		window_ns /= 10;
	return window_ns == 1;
}

/* Few windows are all shown. Of many, the powers of ten are, or else an even spread. */
static size_t choose_columns(json_object *rows, json_object **columns)
{
	size_t total = count_items(rows), count = 0;
	size_t step = (total + MAX_COLUMNS - 1) / MAX_COLUMNS;
	json_object *row;

	for (size_t i = 0; step > 1 && count < MAX_COLUMNS && (row = item_at(rows, i)); i++)
		if (report_headline(row) && is_decade(get_int(row, "window_ns")))
			columns[count++] = row;
	if (count)
		return count;
	for (size_t i = 0; (row = item_at(rows, i)); i += step)
		if (report_headline(row))
			columns[count++] = row;
	return count;
}

static enum paint colour_of(json_object *row, const char *curve)
{
	if (!get(row, curve) || get_ratio(row, curve) >= GOOD_MMU)
		return PAINT_NONE;
	return get_ratio(row, curve) < POOR_MMU ? PAINT_RED : PAINT_YELLOW;
}

static void render_curve(FILE *out, json_object *report, const char *curve, json_object **columns,
			 size_t count)
{
	json_object *row = report_headline_row(report);

	fprintf(out, "  %-9s", curve);
	if (get(get(report, "unavailable"), curve)) {
		fputs("  unavailable\n", out);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		char *value __scoped =
			format_text("%s%s",
				    get_flag(get(columns[i], "approximate"), curve) ? "~" : "",
				    percent(get_ratio(columns[i], curve)).text);

		paint(out, colour_of(columns[i], curve), " %7s",
		      get(columns[i], curve) ? value : "-");
	}
	if (curve == report_headline(row) && get_ratio(row, curve) < 1)
		fprintf(out, "   worst %s began at +%.1f s", duration_of(row, "window_ns").text,
			(double)(get_int(get(row, "worst_start_ns"), curve) -
				 get_int(report, "start_ns")) / NS_PER_S);
	fputc('\n', out);
}

void render_mmu(FILE *out, json_object *report)
{
	json_object *columns[MAX_COLUMNS];
	size_t count = choose_columns(get(report, "mmu"), columns);

	if (!count) {
		fprintf(out, "MMU      %s\n", get(get(report, "unavailable"), "pause") ?
			"unavailable" : "no window has passed yet");
		return;
	}
	fprintf(out, "%-11s", "MMU");
	for (size_t i = 0; i < count; i++)
		fprintf(out, " %7s", duration_of(columns[i], "window_ns").text);
	fputc('\n', out);
	for (const char *const *curve = curve_names; *curve; curve++)
		render_curve(out, report, *curve, columns, count);
}
