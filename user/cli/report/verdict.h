/* SPDX-License-Identifier: GPL-2.0 */
/* What holds the application up, and why, in plain words. */
#ifndef MUTASTAT_CLI_VERDICT_H
#define MUTASTAT_CLI_VERDICT_H

#include "base/model.h"

/* The caller frees it. */
char *verdict_of(struct json_object *report);

#endif
