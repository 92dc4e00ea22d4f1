/* SPDX-License-Identifier: GPL-2.0 */
/* What depends on the processor: registers, conventions and instructions. arch/ has a file for each. */
#ifndef MUTASTAT_CLI_ARCH_H
#define MUTASTAT_CLI_ARCH_H

#include "runtime/code.h"
#include "runtime/operand.h"

struct convention {
	/* Offsets in struct pt_regs, in order. */
	const uint8_t *registers;
	int count;
};

extern const struct arch {
	uint16_t elf_machine;
	/* For messages. */
	const char *result_register;
	uint8_t stack_pointer;
	/* What a call pushes. */
	uint8_t return_address_bytes;
	struct convention c, go;
} arch;

/* These two give a size of 0 for what they do not know. */
struct location arch_register(const char *name);
/* What follows the '@' in a USDT note. May change @text. */
struct location arch_note_operand(char *text);

/* @bytes holds all of @function. Returns false unless all of it could be decoded. */
bool arch_walk(const uint8_t *bytes, struct extent function, instruction_visitor visit,
	       void *context);

#endif
