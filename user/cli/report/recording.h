/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a recording back, and writing files made from it. */
#ifndef MUTASTAT_CLI_RECORDING_H
#define MUTASTAT_CLI_RECORDING_H

#include "format/output.h"

/* Ends the program unless @path, or standard input for "-", is a sound recording. */
struct json_object *recording_load(const char *path);
/* Renders to @path whole or not at all, or to standard output for "-". Ends the program if not. */
void recording_export(const char *path, renderer render, json_object *document);
/* Ends the program if -j, --html and --trace would spoil each other, or a recording. */
void recording_check_exports(const struct options *options);

/* The row of "mmu" for this window, or NULL. */
json_object *recording_window(json_object *report, int64_t window_ns);
/* How long after the report's start @object's member @key is. */
int64_t recording_since_ns(json_object *report, json_object *object, const char *key);

#endif
