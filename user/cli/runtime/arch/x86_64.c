// SPDX-License-Identifier: GPL-2.0
#include <asm/ptrace.h>
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "runtime/arch.h"

/* A large frame's check has a lea and a cmp before its branch. */
#define STACK_CHECK_LATEST 2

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

struct location arch_register(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		int width = name_index(registers[i].names, name);

		if (width >= 0)
			return (struct location){ .reg = registers[i].offset, .size = 1 << width };
	}
	return (struct location){};
}

static const uint8_t c_arguments[] = { AT(rdi), AT(rsi), AT(rdx), AT(rcx), AT(r8), AT(r9) };
static const uint8_t go_arguments[] = {
	AT(rax), AT(rbx), AT(rcx), AT(rdi), AT(rsi), AT(r8), AT(r9), AT(r10), AT(r11)
};

const struct arch arch = {
	.elf_machine = EM_X86_64,
	.result_register = "rax",
	.stack_pointer = AT(rsp),
	.return_address_bytes = sizeof(uint64_t),
	.c = { c_arguments, ARRAY_SIZE(c_arguments) },
	.go = { go_arguments, ARRAY_SIZE(go_arguments) },
};

/* "%ebx" or "16(%rsp)" */
struct location arch_note_operand(char *text)
{
	long displacement = strtol(text, &text, 0);
	char *end = strchr(text, ')');

	if (*text == '%')
		return arch_register(text + 1);
	if (strncmp(text, "(%", 2) || !end)
		return (struct location){};
	*end = '\0';
	return location_in_memory(arch_register(text + 2), displacement);
}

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
	bool leaves = instruction.target && !extent_holds(function, instruction.target);

	if (decoded->id == X86_INS_CALL)
		instruction.kind = INSTRUCTION_CALL;
	else if (decoded->id == X86_INS_RET || (decoded->id == X86_INS_JMP && leaves))
		instruction.kind = INSTRUCTION_EXIT;
	else if (decoded->id == X86_INS_JBE && index <= STACK_CHECK_LATEST)
		instruction.kind = INSTRUCTION_STACK_CHECK;
	return instruction;
}

bool arch_walk(const uint8_t *bytes, struct extent function, instruction_visitor visit,
	       void *context)
{
	uint64_t address = function.address;
	size_t left = function.size;

	if (!has_capstone())
		return false;
	for (unsigned int i = 0;
	     capstone.next(capstone.handle, &bytes, &left, &address, capstone.decoded); i++) {
		struct instruction instruction = classify(capstone.decoded, i, function);

		visit(context, &instruction);
	}
	return !left;
}
