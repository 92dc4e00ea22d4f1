/* SPDX-License-Identifier: GPL-2.0 */
/* Printing a document, and saving it whole or not at all. */
#ifndef MUTASTAT_CLI_OUTPUT_H
#define MUTASTAT_CLI_OUTPUT_H

#include <stdio.h>

#include "base/model.h"
#include "base/options.h"

typedef void (*renderer)(FILE *out, struct json_object *document);

/* Ends the program if @path could not be saved, before there is a measurement to lose. */
void output_check(const char *path);
/* Saves @text and a newline. Returns 0 or an errno. */
int output_save(const char *path, const char *text);
/* Follows -j and -o, and frees @document. Returns an exit status. */
int output(const struct options *options, FILE *out, renderer render, struct json_object *document);

#endif
