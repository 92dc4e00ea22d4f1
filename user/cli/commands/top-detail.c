// SPDX-License-Identifier: GPL-2.0

#include "base/cell.h"
#include "commands/top-detail.h"
#include "format/render.h"
#include "module/threads.h"
#include "module/watch.h"
#include "report/report.h"

#define BAR_WIDTH 30

/* Of the first curve that has a value. */
static void print_bar(FILE *out, json_object *recent)
{
	int filled = BAR_WIDTH * get_ratio(recent, report_headline(recent));

	for (int i = 0; i < BAR_WIDTH; i++)
		fputs(i < filled ? "#" : "-", out);
}

static void print_recent_mmu(FILE *out, json_object *report)
{
	json_object *row;
	bool any = false;

	fprintf(out, "\n%-10s", "Recent MMU");
	for (const char *const *curve = curve_names; *curve; curve++)
		fprintf(out, " %9s", *curve);
	fputc('\n', out);
	for (size_t i = 0; (row = item_at(get(report, "mmu"), i)); i++) {
		json_object *recent = get(row, "recent");

		if (!report_headline(recent))
			continue;
		fprintf(out, "%10s", duration_of(row, "window_ns").text);
		for (const char *const *curve = curve_names; *curve; curve++)
			fprintf(out, " %9s", percent_of(recent, *curve).text);
		fputs("  ", out);
		print_bar(out, recent);
		fputc('\n', out);
		any = true;
	}
	if (!any)
		fputs("  no window has a value\n", out);
}

char *detail_text(uint32_t watch_id)
{
	json_object *watch = kernel_watch(watch_id, false), *report;
	struct threads *threads;
	char *text = NULL;
	size_t size;
	FILE *out;

	if (!watch)
		return NULL;
	threads = threads_read(watch, MUTASTAT_MAX_BUSIEST);
	report = watch_report_with(watch, threads);
	out = must(open_memstream(&text, &size));
	render_report(out, report);
	print_recent_mmu(out, report);
	fputc('\n', out);
	threads_print(out, threads);
	fclose(out);
	threads_free(threads);
	json_object_put(report);
	return must(text);
}
