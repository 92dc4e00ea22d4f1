/* SPDX-License-Identifier: GPL-2.0 */
/* Walks a function's instructions. */
#ifndef MUTASTAT_CLI_CODE_H
#define MUTASTAT_CLI_CODE_H

#include "runtime/segments.h"

enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_CALL,
	/* A return, or a jump to another function. */
	INSTRUCTION_EXIT,
	/* The branch of the stack check that opens a Go function. */
	INSTRUCTION_STACK_CHECK,
};

struct instruction {
	enum instruction_kind kind;
	uint64_t address;
	/* Of a direct call. */
	uint64_t target;
};

typedef void (*instruction_visitor)(void *context, const struct instruction *instruction);

/* Returns false unless all of @function could be decoded. */
bool code_walk(const struct segments *segments, struct extent function, instruction_visitor visit,
	       void *context);

#endif
