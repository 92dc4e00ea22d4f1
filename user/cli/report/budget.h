/* SPDX-License-Identifier: GPL-2.0 */
/* --require: limits on a report's figures, for a CI job. */
#ifndef MUTASTAT_CLI_BUDGET_H
#define MUTASTAT_CLI_BUDGET_H

#include "base/model.h"
#include "base/options.h"

#define EXIT_BUDGET 3

/* Ends the program on a malformed budget, before there is a measurement to lose. */
void budgets_parse(const struct options *options);
/* Says why each budget that fails does so. Returns 0 or EXIT_BUDGET. */
int budgets_check(const struct options *options, json_object *report);

#endif
