/* SPDX-License-Identifier: GPL-2.0 */
/* Where a value is when a probe is hit. */
#ifndef MUTASTAT_CLI_OPERAND_H
#define MUTASTAT_CLI_OPERAND_H

#include "base/util.h"

#define MAX_ARGUMENTS 12

struct location {
	int32_t displacement;
	/* The register's offset in struct pt_regs. */
	uint8_t reg;
	/* In bytes; 0 if the value cannot be read. */
	uint8_t size;
	bool in_memory;
};

/* As a profile names it. All zero is none. */
struct operand {
	/* From 1, or 0 for @fixed. */
	unsigned int argument;
	struct location fixed;
};

/* What is @displacement past the register @base. */
struct location location_in_memory(struct location base, long displacement);

/* Takes "argN" or a register's name. Returns false for anything else. */
bool operand_parse(const char *word, struct operand *operand);
struct location operand_locate(const struct operand *operand,
			       const struct location arguments[static MAX_ARGUMENTS]);

/* From a USDT note's text, such as "-4@%ebx 8@16(%rsp)". */
void arguments_from_note(const char *text, struct location arguments[static MAX_ARGUMENTS]);
/* At a C function's first instruction if it is @entered, and else at the call. */
void arguments_from_abi(struct location arguments[static MAX_ARGUMENTS], bool entered);
/* In Go, the words that are passed in registers. The others are left as they are. */
void arguments_from_go(struct location arguments[static MAX_ARGUMENTS]);

#endif
