/* SPDX-License-Identifier: GPL-2.0 */
/* The report model: the JSON from which every other form is rendered. */
#ifndef MUTASTAT_CLI_REPORT_H
#define MUTASTAT_CLI_REPORT_H

#include "base/model.h"

/* The curves, the headline first; ends in NULL. */
extern const char *const curve_names[];

/* Each builds a document from the module's replies, which stay the caller's. */
json_object *report_watch(json_object *watch);
json_object *report_list(json_object *watches);
/* But this takes @threads over. */
json_object *report_threads(json_object *watch, json_object *threads);
/* Adds "range" to the timeline, unless both are 0. Ends the program if there is no such range. */
void report_add_range(json_object *report, int64_t from_ns, int64_t to_ns);

/* Whether the process gave roles, marks or phases of its own. */
bool report_uses_library(json_object *report);
/* The first curve that has a value in @row of "mmu", or NULL. */
const char *report_headline(json_object *row);
/* Of the first curve with values, the row of the longest window up to a second, or else its first. */
json_object *report_headline_row(json_object *report);
/* Those of a reply about a watch or a thread, the longest first. */
json_object *report_phases(json_object *reply);
/* The reason and its cure, or NULL unless @watch asked for the PMU and went without. */
const char *report_why_no_pmu(json_object *watch);

#endif
