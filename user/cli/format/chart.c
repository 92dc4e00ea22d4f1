// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "format/chart.h"

#define WIDTH 960
#define LEFT 64
#define RIGHT 28
#define ABOVE 10
#define BELOW 24
#define LEAST_BOX_WIDTH 2.5
#define TIME_TICKS 10
#define PIXELS_PER_TICK 36
#define LOGARITHM_BITS 16

/* Squaring doubles a logarithm, which yields its bits in turn. Spares every start loading libm. */
static double binary_log(double value)
{
	double result = 0;

	for (; value >= 2; result++)
		value /= 2;
	for (int bit = 1; bit <= LOGARITHM_BITS; bit++) {
		value *= value;
		if (value >= 2) {
			value /= 2;
			result += 1.0 / (1 << bit);
		}
	}
	return result;
}

/* The least of 1, 2, 5, 10, 20... thousandths that is not under @least. */
static double round_step(double least)
{
	double decade = 0.001;

	while (decade * 5 < least)
		decade *= 10;
	return decade * (least <= decade ? 1 : least <= 2 * decade ? 2 : 5);
}

double chart_x(const struct chart *chart, double ns)
{
	double from = chart->from_ns, to = chart->to_ns;

	ns = MAX(from, MIN(ns, to));
	return LEFT + (WIDTH - LEFT - RIGHT) *
	       (chart->logarithmic ? binary_log(ns / from) / binary_log(to / from) :
				     (ns - from) / (to - from));
}

double chart_y(const struct chart *chart, double value)
{
	return ABOVE + chart->height * (1 - MAX(0, MIN(value / chart->top, 1)));
}

static void draw_time_tick(const struct chart *chart, double ns)
{
	double x = chart_x(chart, ns);

	fprintf(chart->out, "<path class='grid' d='M%.1f %dv%d'/>", x, ABOVE, chart->height + 4);
	fprintf(chart->out, "<text x='%.1f' y='%d' text-anchor='middle'>", x,
		ABOVE + chart->height + 18);
	/* Three digits cannot tell apart the ticks of a late, short range. */
	if (ns >= NS_PER_S)
		fprintf(chart->out, "%.9g s</text>\n", ns / NS_PER_S);
	else
		fprintf(chart->out, "%s</text>\n", duration(ns).text);
}

static void draw_time_axis(const struct chart *chart)
{
	double step_ns = round_step(MAX(1, (chart->to_ns - chart->from_ns) / TIME_TICKS));
	bool few_decades = chart->to_ns < 5000 * chart->from_ns;

	for (double ns = 1; chart->logarithmic && ns <= chart->to_ns;
	     ns = few_decades ? round_step(ns * 1.5) : ns * 10)
		if (ns >= chart->from_ns)
			draw_time_tick(chart, ns);
	for (int i = 0; !chart->logarithmic && i <= TIME_TICKS + 1; i++) {
		double ns = ((int64_t)(chart->from_ns / step_ns) + i) * step_ns;

		if (ns >= chart->from_ns && ns <= chart->to_ns)
			draw_time_tick(chart, ns);
	}
}

static void draw_value_axis(struct chart *chart)
{
	double step = round_step(chart->top / MAX(2, chart->height / PIXELS_PER_TICK));
	int ticks = MAX(1, (int)(chart->top / step + 0.98));

	chart->top = ticks * step;
	for (int i = 0; i <= ticks; i++) {
		double y = chart_y(chart, i * step);

		fprintf(chart->out, "<path class='grid' d='M%d %.1fH%d'/>", LEFT, y, WIDTH - RIGHT);
		fprintf(chart->out, "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n", LEFT - 8,
			y + 4, chart->label(i * step).text);
	}
}

void chart_begin(struct chart *chart)
{
	chart->from_ns = MAX(chart->from_ns, chart->logarithmic);
	if (chart->to_ns <= chart->from_ns * 1.000001)
		chart->to_ns = 2 * chart->from_ns + 1;
	chart->top = chart->top > 0 ? MIN(chart->top, 1e30) : 1;
	fprintf(chart->out, "<svg role='img' aria-label='%s' viewBox='0 0 %d %d'>\n", chart->name,
		WIDTH, ABOVE + chart->height + BELOW);
	draw_time_axis(chart);
	if (chart->label)
		draw_value_axis(chart);
}

void chart_end(const struct chart *chart)
{
	fputs("</svg>\n", chart->out);
}

void chart_box(const struct chart *chart, enum colour colour, double from_ns, double to_ns,
	       double low, double high, const char *tip)
{
	double x = chart_x(chart, from_ns), y = chart_y(chart, high);

	if (to_ns < chart->from_ns || from_ns > chart->to_ns)
		return;
	fprintf(chart->out, "<rect class='fill c%d' x='%.1f' y='%.1f' width='%.1f' height='%.1f'>",
		colour, x, y, MAX(chart_x(chart, to_ns) - x, LEAST_BOX_WIDTH),
		chart_y(chart, low) - y);
	page_element(chart->out, "title", "%s", tip);
	fputs("</rect>", chart->out);
}

struct cell chart_number(double value)
{
	const char *prefix = " kMGTPE";
	struct cell cell;

	for (; value >= 999.5 && prefix[1]; prefix++)
		value /= 1000;
	snprintf(cell.text, sizeof(cell.text), "%.3g%.*s", value, *prefix != ' ', prefix);
	return cell;
}

struct cell chart_percent(double ratio)
{
	struct cell cell;

	snprintf(cell.text, sizeof(cell.text), "%.3g%%", 100 * ratio);
	return cell;
}

void chart_fit_mmu(struct chart *chart, json_object *report, const char *curve)
{
	json_object *row;

	for (size_t i = 0; (row = item_at(get(report, "mmu"), i)); i++) {
		double window_ns = get_int(row, "window_ns");

		if (!get(row, curve))
			continue;
		chart->from_ns = chart->from_ns ? MIN(chart->from_ns, window_ns) : window_ns;
		chart->to_ns = MAX(chart->to_ns, window_ns);
	}
}

bool chart_begin_mmu(struct chart *chart, FILE *out, int height)
{
	if (!chart->to_ns)
		return false;
	*chart = (struct chart){ out, "MMU by window", height, chart->from_ns, chart->to_ns,
				 .logarithmic = true, .top = 1, .label = chart_percent };
	chart_begin(chart);
	return true;
}

void chart_mmu(const struct chart *chart, json_object *report, const char *curve,
	       enum colour colour)
{
	json_object *rows = get(report, "mmu"), *row;

	fprintf(chart->out, "<g class='c%d' data-curve='%s'><polyline class='line' points='", colour,
		curve);
	for (size_t i = 0; (row = item_at(rows, i)); i++)
		if (get(row, curve))
			fprintf(chart->out, "%.1f,%.1f ", chart_x(chart, get_int(row, "window_ns")),
				chart_y(chart, get_ratio(row, curve)));
	fputs("'/>\n", chart->out);
	for (size_t i = 0; (row = item_at(rows, i)); i++) {
		if (!get(row, curve))
			continue;
		fprintf(chart->out, "<circle class='fill' r='3.5' cx='%.1f' cy='%.1f'>",
			chart_x(chart, get_int(row, "window_ns")),
			chart_y(chart, get_ratio(row, curve)));
		page_element(chart->out, "title", "%s over %s: %s%s", curve,
			     duration_of(row, "window_ns").text,
			     get_flag(get(row, "approximate"), curve) ? "about " : "",
			     percent_of(row, curve).text);
		fputs("</circle>", chart->out);
	}
	fputs("</g>\n", chart->out);
}
