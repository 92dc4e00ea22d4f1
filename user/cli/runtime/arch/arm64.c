// SPDX-License-Identifier: GPL-2.0
#include <asm/ptrace.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/arch.h"

#define NR_REGISTERS 31
#define X(n) offsetof(struct user_pt_regs, regs[n])
#define SP offsetof(struct user_pt_regs, sp)

#define WORD sizeof(uint32_t)
/* The largest frame's check loads the limit, subtracts, tests for a wrap and compares first. */
#define STACK_CHECK_LATEST 5

/* Go uses all sixteen, and C the first half. */
static const uint8_t arguments[] = {
	X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7),
	X(8), X(9), X(10), X(11), X(12), X(13), X(14), X(15),
};

const struct arch arch = {
	.elf_machine = EM_AARCH64,
	.result_register = "x0",
	.stack_pointer = SP,
	.c = { arguments, ARRAY_SIZE(arguments) / 2 },
	.go = { arguments, ARRAY_SIZE(arguments) },
};

struct location arch_register(const char *name)
{
	int size = strchr("xX", *name) ? sizeof(uint64_t) : strchr("wW", *name) ? WORD : 0;
	unsigned long number;

	if (!strcasecmp(name, "sp"))
		return (struct location){ .reg = SP, .size = sizeof(uint64_t) };
	if (!*name || !name[1] || name[1 + strspn(name + 1, "0123456789")])
		return (struct location){};
	number = strtoul(name + 1, NULL, 10);
	if (number >= NR_REGISTERS)
		return (struct location){};
	return (struct location){ .reg = number * sizeof(uint64_t), .size = size };
}

/* "x1", "[x1]" or "[sp, 16]" */
struct location arch_note_operand(char *text)
{
	long displacement = 0;
	char *comma, *end;

	if (*text != '[')
		return arch_register(text);
	comma = text + strcspn(text, ",]");
	end = comma;
	if (*comma == ',')
		displacement = strtol(comma + 1 + strspn(comma + 1, " #"), &end, 0);
	if (strcmp(end, "]"))
		return (struct location){};
	*comma = '\0';
	return location_in_memory(arch_register(text + 1), displacement);
}

/* The address that @bits bits from @shift up lead to, as a signed count of words. */
static uint64_t relative(uint64_t address, uint32_t word, int shift, int bits)
{
	return address + (int64_t)((int32_t)(word << (32 - shift - bits)) >> (32 - bits)) * WORD;
}

/* Every instruction is one word, and only four kinds matter, so this needs no disassembler. */
static struct instruction classify(uint32_t word, uint64_t address, struct extent function)
{
	struct instruction instruction = { .address = address, .target = relative(address, word, 0, 26) };
	bool is_b = (word & 0xfc000000) == 0x14000000, is_bl = (word & 0xfc000000) == 0x94000000;
	bool is_ret = (word & 0xfffffc1f) == 0xd65f0000, is_b_ls = (word & 0xff00001f) == 0x54000009;

	if (is_bl)
		instruction.kind = INSTRUCTION_CALL;
	else if (is_ret || (is_b && !extent_holds(function, instruction.target)))
		instruction.kind = INSTRUCTION_EXIT;
	else if (is_b_ls && address - function.address <= STACK_CHECK_LATEST * WORD)
		instruction.kind = INSTRUCTION_STACK_CHECK;
	return instruction;
}

/* What an LDR of a literal reads. For any other instruction it is empty. */
static struct extent literal_of(uint32_t word, uint64_t address)
{
	static const uint8_t sizes[2][4] = { { 4, 8, 4, 0 }, { 4, 8, 16, 0 } };

	if ((word & 0x3b000000) != 0x18000000)
		return (struct extent){};
	return (struct extent){ relative(address, word, 5, 19), sizes[word >> 26 & 1][word >> 30] };
}

/* Constants lie among the code, after their loads. A breakpoint in one would change it. */
bool arch_walk(const uint8_t *bytes, struct extent function, instruction_visitor visit,
	       void *context)
{
	size_t count = function.size / WORD;
	bool *is_data;

	if (function.address % WORD || function.size % WORD)
		return false;
	is_data = must(calloc(count, sizeof(*is_data)));
	for (size_t i = 0; i < count; i++) {
		uint64_t address = function.address + i * WORD;
		struct instruction instruction;
		struct extent literal;
		uint32_t word;

		if (is_data[i])
			continue;
		memcpy(&word, bytes + i * WORD, WORD);
		literal = literal_of(word, address);
		for (uint64_t at = literal.address; extent_holds(literal, at); at += WORD)
			if (extent_holds(function, at))
				is_data[(at - function.address) / WORD] = true;
		instruction = classify(word, address, function);
		visit(context, &instruction);
	}
	free(is_data);
	return true;
}
