/* SPDX-License-Identifier: GPL-2.0 */
/* The doctor subcommand's checks. Each adds findings to the report, and changes nothing. */
#ifndef MUTASTAT_CLI_DOCTOR_H
#define MUTASTAT_CLI_DOCTOR_H

#include "base/model.h"
#include "base/options.h"

/* A limit is worth knowing of, but only a problem fails the command. */
enum health { HEALTH_OK, HEALTH_LIMIT, HEALTH_PROBLEM };

/* Adds a finding, and returns it. All but the healthy ones need a cure(). */
__printf(4, 5)
struct json_object *diagnose(struct json_object *report, const char *check, enum health health,
			     const char *format, ...);
__printf(2, 3) void cure(struct json_object *finding, const char *format, ...);
/* A small file's first line, to be freed, or NULL. */
char *first_line(const char *path);
/* In the initial user namespace, the only one whose capabilities count for the module. */
bool is_capable(int capability);

void check_module(struct json_object *report, bool loaded);
void check_process(struct json_object *report, const struct options *options);

#endif
