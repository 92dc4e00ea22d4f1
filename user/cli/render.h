/* SPDX-License-Identifier: GPL-2.0 */
/* Documents as text for a terminal. Nothing but the document is consulted. */
#ifndef MUTASTAT_CLI_RENDER_H
#define MUTASTAT_CLI_RENDER_H

#include <stdio.h>

#include "model.h"

void render_report(FILE *out, struct json_object *report);
void render_threads(FILE *out, struct json_object *report);
void render_list(FILE *out, struct json_object *report);
void render_clocks(FILE *out, struct json_object *report);

/* Parts of render_report(). Each prints nothing if it has nothing to say. */
void render_sparkline(FILE *out, struct json_object *report);
void render_percentiles(FILE *out, struct json_object *report);
void render_range(FILE *out, struct json_object *report);

#endif
