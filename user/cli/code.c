// SPDX-License-Identifier: GPL-2.0
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "code.h"

#define MAX_FUNCTION_BYTES (256 * 1024)
/* A large frame's check has a lea and a cmp before its branch. */
#define STACK_CHECK_LATEST 2

static struct {
	csh handle;
	cs_insn *decoded;
	typeof(cs_disasm_iter) *next;
} capstone;

#define LOAD(library, function) ((typeof(function) *)must(dlsym(library, #function)))

/* Not linked, since relocating its tables would slow every command and few need it. */
static void load_capstone(void)
{
	char *name __scoped = format_text("libcapstone.so.%d", CS_API_MAJOR);
	void *library = dlopen(name, RTLD_LAZY);

	if (!library || LOAD(library, cs_open)(CS_ARCH_X86, CS_MODE_64, &capstone.handle)) {
		say("cannot load %s, which this profile's probes need; install Capstone", name);
		return;
	}
	capstone.decoded = must(LOAD(library, cs_malloc)(capstone.handle));
	capstone.next = LOAD(library, cs_disasm_iter);
}

static bool has_capstone(void)
{
	static bool tried;

	if (!tried)
		load_capstone();
	tried = true;
	return capstone.next;
}

static struct instruction classify(const cs_insn *decoded, unsigned int index,
				   struct extent function)
{
	/* An indirect target does not read as a number. */
	struct instruction instruction = {
		.address = decoded->address,
		.target = strncmp(decoded->op_str, "0x", 2) ? 0 : strtoull(decoded->op_str, NULL, 16),
	};
	bool leaves = instruction.target && instruction.target - function.address >= function.size;

	if (decoded->id == X86_INS_CALL)
		instruction.kind = INSTRUCTION_CALL;
	else if (decoded->id == X86_INS_RET || (decoded->id == X86_INS_JMP && leaves))
		instruction.kind = INSTRUCTION_EXIT;
	else if (decoded->id == X86_INS_JBE && index <= STACK_CHECK_LATEST)
		instruction.kind = INSTRUCTION_STACK_CHECK;
	return instruction;
}

bool code_walk(const struct segments *segments, struct extent function, instruction_visitor visit,
	       void *context)
{
	uint64_t offset = segments_offset(segments, function, PF_X), address = function.address;
	const uint8_t *bytes = (const uint8_t *)segments->file + offset;
	size_t left = function.size;

	if (!offset || !left || left > MAX_FUNCTION_BYTES || !has_capstone())
		return false;
	for (unsigned int i = 0;
	     capstone.next(capstone.handle, &bytes, &left, &address, capstone.decoded); i++) {
		struct instruction instruction = classify(capstone.decoded, i, function);

		visit(context, &instruction);
	}
	return !left;
}
