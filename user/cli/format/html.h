/* SPDX-License-Identifier: GPL-2.0 */
/* A report as one page. Nothing but the document is consulted. */
#ifndef MUTASTAT_CLI_HTML_H
#define MUTASTAT_CLI_HTML_H

#include <stdio.h>

#include "base/model.h"

void html_report(FILE *out, struct json_object *report);
/* The section of it that shares one axis of time. */
void html_timeline(FILE *out, struct json_object *report);

#endif
