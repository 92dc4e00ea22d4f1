/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a page that needs no script and no network. Every text given is escaped. */
#ifndef MUTASTAT_CLI_PAGE_H
#define MUTASTAT_CLI_PAGE_H

#include <stdio.h>

#include "base/model.h"

/* The style sheet's classes c0 to c7. */
enum colour { BLUE, ORANGE, GREEN, PURPLE, RED, GOLD, GREY, CYAN, NR_COLOURS };

void page_begin(FILE *out, const char *title);
void page_end(FILE *out);
/* @tag may hold attributes, and is the only text that is not escaped. */
__printf(3, 4) void page_element(FILE *out, const char *tag, const char *format, ...);
void page_section(FILE *out, const char *title, const char *explanation);
/* An entry of a legend. */
void page_key(FILE *out, enum colour colour, const char *name);
/* Says why @figure is unavailable, if it is. */
bool page_unavailable(FILE *out, json_object *report, const char *figure);

/* @cells ends in NULL. The row is left open, so that more can follow. */
void page_cells(FILE *out, const char *tag, const char *const *cells);
#define page_head(out, ...) page_cells(out, "th", (const char *const []){ __VA_ARGS__, NULL })
#define page_row(out, ...) page_cells(out, "td", (const char *const []){ __VA_ARGS__, NULL })

#endif
