/* SPDX-License-Identifier: GPL-2.0 */
/* Documents as text for a terminal. Nothing but the document is consulted. */
#ifndef MUTASTAT_CLI_RENDER_H
#define MUTASTAT_CLI_RENDER_H

#include <stdio.h>

#include "base/model.h"

void render_report(FILE *out, struct json_object *report);
void render_list(FILE *out, struct json_object *report);
void render_clocks(FILE *out, struct json_object *report);

/* Parts of render_report(). The last three print nothing if they have nothing to say. */
void render_mmu(FILE *out, struct json_object *report);
void render_sparkline(FILE *out, struct json_object *report);
void render_percentiles(FILE *out, struct json_object *report);
void render_range(FILE *out, struct json_object *report);

/* Parts of the table of threads. @thread is the module's reply. */
void render_title(FILE *out, struct json_object *report);
void render_thread_phases(FILE *out, struct json_object *thread);
void render_no_pmu(FILE *out, struct json_object *report);

#endif
