// SPDX-License-Identifier: GPL-2.0
/* The input is a Go program's memory, so that no mutation is spent on ELF headers. */
#include <string.h>

#include "fuzz.h"
#include "runtime/golang.h"

/* Where the Makefile links the seed. */
#define LOAD_ADDRESS 0x1000

static void visit(void *context, const char *name, struct extent code)
{
	assert(strlen(name) < 256 && code.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct segments segments = {
		.file = (const char *)data,
		.file_size = size,
		.items = { { .p_flags = PF_R | PF_W, .p_vaddr = LOAD_ADDRESS, .p_filesz = size } },
		.count = 1,
	};

	golang_each_function(&segments, (struct elf_table){ segments.file, size }, visit, NULL);
	return 0;
}
