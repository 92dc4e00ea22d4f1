/* SPDX-License-Identifier: GPL-2.0 */
/* The timeline and the distributions in the report model. */
#ifndef MUTASTAT_CLI_HISTORY_H
#define MUTASTAT_CLI_HISTORY_H

#include "model.h"

/* Both are null in @report unless kernel_add_history() has seen @watch. */
void history_report(struct json_object *report, struct json_object *watch);

#endif
