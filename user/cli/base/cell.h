/* SPDX-License-Identifier: GPL-2.0 */
/* Single values as text that is safe for a terminal. */
#ifndef MUTASTAT_CLI_CELL_H
#define MUTASTAT_CLI_CELL_H

#include <stdio.h>

#include "base/model.h"

#define COMM_WIDTH 15

/* Returned by value, so that one printf() can hold several. */
struct cell {
	char text[320];
};

struct cell printable(const char *bytes);
struct cell integer(uint64_t value);
struct cell amount(uint64_t count);
struct cell ipc(uint64_t instructions, uint64_t cycles);
struct cell duration(int64_t ns);
struct cell percent(double ratio);
/* These give "-" for a member that is null. */
struct cell text_of(json_object *object, const char *key);
struct cell duration_of(json_object *object, const char *key);
struct cell percent_of(json_object *object, const char *key);
/* A part of a pause, of which less than a microsecond is only rounding. */
struct cell part_of(json_object *pause, const char *key);

const char *plural(int64_t count);
void print_padded(FILE *out, const char *text, int width);
/* The same into memory. Returns the end, where there is no NUL. */
char *put_padded(char *to, const char *text, int width);

#endif
