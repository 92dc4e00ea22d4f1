/* SPDX-License-Identifier: GPL-2.0 */
/* Why pauses were long. */
#ifndef MUTASTAT_CLI_CAUSES_H
#define MUTASTAT_CLI_CAUSES_H

#include "base/model.h"

enum cause { CAUSE_RUNNING, CAUSE_STOPPING, CAUSE_THROTTLED, CAUSE_WAITING, CAUSE_BLOCKED, NR_CAUSES };

/* Adds to @to the report's form of a pause, as the module gave it. */
void causes_describe(json_object *to, json_object *pause);
/* Adds the longest pauses, the sum of all, and the largest cause to a report's @pauses. */
void causes_report(json_object *pauses, json_object *watch);

/* Both take an array of pauses in the report's form. */
enum cause causes_largest(json_object *pauses);
/* The name that was last to stop for the most time, or NULL. */
const char *causes_slowest_thread(json_object *pauses);

#endif
