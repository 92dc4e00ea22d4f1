/* SPDX-License-Identifier: GPL-2.0 */
/* What is written only to a terminal: colour, and a line of progress. */
#ifndef MUTASTAT_CLI_PAINT_H
#define MUTASTAT_CLI_PAINT_H

#include <stdio.h>

#include "base/util.h"

enum paint { PAINT_NONE, PAINT_BOLD = 1, PAINT_RED = 31, PAINT_YELLOW = 33, PAINT_CYAN = 36 };

/* As fprintf(), and in colour if @out is a terminal and NO_COLOR is not set. */
__printf(3, 4) void paint(FILE *out, enum paint colour, const char *format, ...);

bool progress_is_shown(void);
void progress_show(int64_t done_ns, int64_t total_ns);
void progress_clear(void);

#endif
