/* SPDX-License-Identifier: GPL-2.0 */
/* The timeline and the distributions in the report model. */
#ifndef MUTASTAT_CLI_HISTORY_H
#define MUTASTAT_CLI_HISTORY_H

#include "base/model.h"

/* Both are null in @report unless kernel_add_history() has seen @watch. */
void history_report(struct json_object *report, struct json_object *watch);
/* A quantile of the distribution @name. A bucket's midpoint can exceed the longest; this cannot. */
int64_t history_quantile_ns(struct json_object *report, const char *name, const char *key);

#endif
