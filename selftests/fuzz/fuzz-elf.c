// SPDX-License-Identifier: GPL-2.0
/* The input is a process's file, searched for each kind of mark. */
#include <asm/ptrace.h>

#include "fuzz.h"
#include "runtime/image.h"

static const struct mark marks[] = {
	{ MARK_SECTION, ".go.*" },
	{ MARK_SYMBOL, "*heap" },
	{ MARK_USDT, "seed:*" },
	{ MARK_FUNCTION, "collect" },
	{ MARK_FUNCTION, "*" },
	{ MARK_FUNCTION, "col*", "*sweep" },
};

/* The module refuses all of a request for one probe that breaks these. */
static void check_site(const struct site *site, size_t file_size)
{
	assert(site->offset && site->offset < file_size && site->semaphore < file_size);
	for (const struct location *at = site->arguments; at < site->arguments + MAX_ARGUMENTS; at++) {
		assert(at->size <= sizeof(uint64_t));
		assert(at->reg % 8 == 0 && at->reg < sizeof(struct pt_regs));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct query queries[ARRAY_SIZE(marks)];

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		queries[i] = (struct query){ .mark = &marks[i], .needs_return = true };
	image_search(fuzz_file(data, size)->fd, queries, ARRAY_SIZE(queries));
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		for (unsigned int s = 0; queries[i].found && s < queries[i].nr_sites; s++)
			check_site(&queries[i].sites[s], size);
	return 0;
}
