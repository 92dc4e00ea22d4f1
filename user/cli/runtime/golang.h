/* SPDX-License-Identifier: GPL-2.0 */
/* The table of functions that a Go program keeps even when stripped. It may be hostile. */
#ifndef MUTASTAT_CLI_GOLANG_H
#define MUTASTAT_CLI_GOLANG_H

#include "runtime/segments.h"

typedef void (*function_visitor)(void *context, const char *name, struct extent code);

/* Knows the formats of Go 1.18 and later. Visits nothing unless the table is consistent. */
void golang_each_function(const struct segments *segments, struct elf_table relocations,
			  function_visitor visit, void *context);

#endif
