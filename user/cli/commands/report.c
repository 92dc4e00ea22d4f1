// SPDX-License-Identifier: GPL-2.0
#include "commands/commands.h"
#include "format/html.h"
#include "format/render.h"
#include "format/trace.h"
#include "report/budget.h"
#include "report/recording.h"
#include "report/report.h"

int command_report(const struct invocation *call)
{
	const struct options *options = &call->options;
	json_object *report;
	int status = 0;

	recording_check_exports(options);
	report = recording_load(options->files[0]);
	if (options->from_ns || options->to_ns)
		report_add_range(report, options->from_ns, options->to_ns);
	if (options->html)
		recording_export(options->html, html_report, report);
	if (options->trace)
		recording_export(options->trace, trace_report, report);
	if (options->json || (!options->html && !options->trace))
		status = output(options, stdout, render_report, json_object_get(report));
	status = status ?: budgets_check(options, report);
	json_object_put(report);
	return status;
}
