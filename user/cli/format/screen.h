/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, as lines of text and keys. It is given back however the program ends. */
#ifndef MUTASTAT_CLI_SCREEN_H
#define MUTASTAT_CLI_SCREEN_H

#include "base/util.h"

enum style { STYLE_PLAIN, STYLE_HEADING, STYLE_SELECTED, STYLE_WARNING };

/* Ends the program if there is no terminal that can do it. */
void screen_open(void);
void screen_close(void);
/* Shows the first line of @text, cut at the edge. A @y off the screen draws nothing. */
void screen_line(int y, enum style style, const char *text);
/* Returns ncurses' key, or ERR if none came by then. A fatal signal or a hangup ends it here. */
int screen_key(int64_t deadline_ns);

#endif
