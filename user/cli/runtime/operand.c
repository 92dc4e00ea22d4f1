// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "runtime/arch.h"

bool operand_parse(const char *word, struct operand *operand)
{
	unsigned long number;
	char *rest;

	*operand = (struct operand){ .fixed = arch_register(word + (*word == '%')) };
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

struct location location_in_memory(struct location base, long displacement)
{
	if (!base.size || displacement != (int32_t)displacement)
		return (struct location){};
	return (struct location){ (int32_t)displacement, base.reg, base.size, true };
}

/* Constants, indexed memory and symbols are beyond the module, and get no size. */
static struct location parse_argument(char *word)
{
	long size = strtol(word, &word, 10);
	struct location location;

	if (*word++ != '@' || size < -8 || size > 8)
		return (struct location){};
	location = arch_note_operand(word);
	location.size = location.size ? labs(size) : 0;
	return location;
}

/* Spaces part the arguments, except inside brackets. */
static char *next_argument(char **rest)
{
	char *word = *rest, *end = word + strcspn(word, " [");

	if (*end == '[')
		end = strchrnul(strchrnul(end, ']'), ' ');
	*rest = end + !!*end;
	*end = '\0';
	return word;
}

void arguments_from_note(const char *text, struct location arguments[static MAX_ARGUMENTS])
{
	char *copy __scoped = must(strdup(text));
	char *rest = copy;

	for (int i = 0; i < MAX_ARGUMENTS; i++)
		arguments[i] = parse_argument(next_argument(&rest));
}

static void arguments_in(const struct convention *convention, struct location *arguments)
{
	for (int i = 0; i < convention->count && i < MAX_ARGUMENTS; i++)
		arguments[i] = (struct location){ .reg = convention->registers[i],
						  .size = sizeof(uint64_t) };
}

void arguments_from_abi(struct location arguments[static MAX_ARGUMENTS], bool entered)
{
	const int word = sizeof(uint64_t), first = entered ? arch.return_address_bytes : 0;

	arguments_in(&arch.c, arguments);
	/* The rest lie on the stack. */
	for (int i = arch.c.count; i < MAX_ARGUMENTS; i++)
		arguments[i] = (struct location){ first + (i - arch.c.count) * word,
						  arch.stack_pointer, word, true };
}

void arguments_from_go(struct location arguments[static MAX_ARGUMENTS])
{
	arguments_in(&arch.go, arguments);
}
