/* SPDX-License-Identifier: GPL-2.0 */
/* A watch's threads, the busiest first, as JSON or as a table. */
#ifndef MUTASTAT_CLI_THREADS_H
#define MUTASTAT_CLI_THREADS_H

#include "base/model.h"

struct threads;

/* A @most of 0 means all. On failure, returns NULL and leaves a kernel_error(). */
struct threads *threads_read(json_object *watch, unsigned int most);
void threads_free(struct threads *threads);

/* An array, which is empty for NULL. */
json_object *threads_json(const struct threads *threads);
/* Takes @threads over, as an array that can be printed but not read. It costs nothing till then. */
json_object *threads_wrap(struct threads *threads);
const struct threads *threads_unwrap(json_object *array);

void threads_print(FILE *out, const struct threads *threads);

#endif
