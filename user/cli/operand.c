// SPDX-License-Identifier: GPL-2.0
#include <asm/ptrace.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "operand.h"

#define AT(name) offsetof(struct pt_regs, name)
#define NUMBERED(name) { AT(name), { #name "b", #name "w", #name "d", #name } }

static const struct {
	uint8_t offset;
	/* Of its lowest 1, 2, 4 and 8 bytes. */
	const char *names[5];
} registers[] = {
	{ AT(rax), { "al", "ax", "eax", "rax" } },
	{ AT(rbx), { "bl", "bx", "ebx", "rbx" } },
	{ AT(rcx), { "cl", "cx", "ecx", "rcx" } },
	{ AT(rdx), { "dl", "dx", "edx", "rdx" } },
	{ AT(rsi), { "sil", "si", "esi", "rsi" } },
	{ AT(rdi), { "dil", "di", "edi", "rdi" } },
	{ AT(rbp), { "bpl", "bp", "ebp", "rbp" } },
	{ AT(rsp), { "spl", "sp", "esp", "rsp" } },
	NUMBERED(r8), NUMBERED(r9), NUMBERED(r10), NUMBERED(r11),
	NUMBERED(r12), NUMBERED(r13), NUMBERED(r14), NUMBERED(r15),
};

static struct location find_register(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		int width = name_index(registers[i].names, name);

		if (width >= 0)
			return (struct location){ .reg = registers[i].offset, .size = 1 << width };
	}
	return (struct location){};
}

bool operand_parse(const char *word, struct operand *operand)
{
	unsigned long number;
	char *rest;

	*operand = (struct operand){ .fixed = find_register(word + (*word == '%')) };
	if (strncasecmp(word, "arg", strlen("arg")))
		return operand->fixed.size;
	number = strtoul(word + strlen("arg"), &rest, 10);
	operand->argument = number;
	return !*rest && number && number <= MAX_ARGUMENTS;
}

struct location operand_locate(const struct operand *operand,
			       const struct location arguments[static MAX_ARGUMENTS])
{
	return operand->argument ? arguments[operand->argument - 1] : operand->fixed;
}

/* Constants, indexed memory and symbols are beyond the module, and get no size. */
static struct location parse_argument(char *word)
{
	long size = strtol(word, &word, 10), displacement;
	struct location location = {};
	char *end;

	if (*word++ != '@' || size < -8 || size > 8)
		return location;
	displacement = strtol(word, &word, 0);
	end = strchr(word, ')');
	if (*word == '%') {
		location = find_register(word + 1);
	} else if (!strncmp(word, "(%", 2) && end && displacement == (int32_t)displacement) {
		*end = '\0';
		location = find_register(word + 2);
		location.in_memory = true;
		location.displacement = (int32_t)displacement;
	}
	location.size = location.size ? labs(size) : 0;
	return location;
}

void arguments_from_note(const char *text, struct location arguments[static MAX_ARGUMENTS])
{
	char *copy __scoped = must(strdup(text));
	char *rest = copy;

	for (int i = 0; i < MAX_ARGUMENTS; i++)
		arguments[i] = rest ? parse_argument(strsep(&rest, " ")) : (struct location){};
}

void arguments_from_abi(struct location arguments[static MAX_ARGUMENTS], bool entered)
{
	static const uint8_t passed_in[] = { AT(rdi), AT(rsi), AT(rdx), AT(rcx), AT(r8), AT(r9) };
	const int count = ARRAY_SIZE(passed_in), word = sizeof(uint64_t);

	for (int i = 0; i < count; i++)
		arguments[i] = (struct location){ .reg = passed_in[i], .size = word };
	/* The rest lie on the stack, above the return address once that is pushed. */
	for (int i = count; i < MAX_ARGUMENTS; i++)
		arguments[i] = (struct location){ (i - count + entered) * word, AT(rsp), word, true };
}
