/* SPDX-License-Identifier: GPL-2.0 */
/* A report in the Trace Event format, which Perfetto opens. */
#ifndef MUTASTAT_CLI_TRACE_H
#define MUTASTAT_CLI_TRACE_H

#include <stdio.h>

#include "base/model.h"

void trace_report(FILE *out, struct json_object *report);

#endif
