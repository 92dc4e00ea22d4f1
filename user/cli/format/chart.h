/* SPDX-License-Identifier: GPL-2.0 */
/* Charts as inline SVG. All have one width, so that those above each other share an axis. */
#ifndef MUTASTAT_CLI_CHART_H
#define MUTASTAT_CLI_CHART_H

#include "base/cell.h"
#include "format/page.h"

struct chart {
	FILE *out;
	const char *name;
	int height;			/* of the plot, in pixels */
	double from_ns, to_ns;
	bool logarithmic;		/* in time */
	double top;			/* chart_begin() rounds it up */
	struct cell (*label)(double y);	/* NULL for no vertical axis */
};

/* Draws the axes. */
void chart_begin(struct chart *chart);
void chart_end(const struct chart *chart);
/* Pixels, kept within the plot. */
double chart_x(const struct chart *chart, double ns);
double chart_y(const struct chart *chart, double value);
/* At least wide enough to see. @tip shows under the pointer. */
void chart_box(const struct chart *chart, enum colour colour, double from_ns, double to_ns,
	       double low, double high, const char *tip);

struct cell chart_number(double value);
struct cell chart_percent(double ratio);

/* Widens @chart, which starts zeroed, to the windows for which @report has @curve. */
void chart_fit_mmu(struct chart *chart, json_object *report, const char *curve);
/* Returns false, having drawn nothing, if no curve was fitted. */
bool chart_begin_mmu(struct chart *chart, FILE *out, int height);
void chart_mmu(const struct chart *chart, json_object *report, const char *curve,
	       enum colour colour);

#endif
