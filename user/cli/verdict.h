/* SPDX-License-Identifier: GPL-2.0 */
/* One sentence on what holds the application up. */
#ifndef MUTASTAT_CLI_VERDICT_H
#define MUTASTAT_CLI_VERDICT_H

#include "model.h"

const char *verdict_of(struct json_object *report);

#endif
