/* SPDX-License-Identifier: GPL-2.0 */
/* Finds places in an ELF file, which may be hostile. */
#ifndef MUTASTAT_CLI_IMAGE_H
#define MUTASTAT_CLI_IMAGE_H

#include "runtime/operand.h"
#include "runtime/segments.h"

#define MAX_SITES 16

enum mark_kind { MARK_USDT, MARK_FUNCTION, MARK_SYMBOL, MARK_SECTION };

struct mark {
	enum mark_kind kind;
	const char *glob;
	/* If set, a MARK_FUNCTION means the function's calls to those that match this. */
	const char *callee;
};

/* Which of a probe's actions belong at a site. */
enum site_kind {
	/* Those for the entry, and those for the return through a return probe. */
	SITE_WHOLE,
	/* Where stacks move, a return probe would kill the program. Each end has its own site. */
	SITE_ENTRY,
	SITE_EXIT,
};

struct site {
	enum site_kind kind;
	/* File offsets. A semaphore of 0 is none. */
	uint64_t offset, semaphore;
	struct location arguments[MAX_ARGUMENTS];
};

struct query {
	const struct mark *mark;
	bool needs_return;
	/* For MARK_USDT and MARK_FUNCTION, which are not found if they have too many sites. */
	struct site sites[MAX_SITES];
	unsigned int nr_sites;
	bool found;
	/* Private. */
	bool failed;
	size_t literal_len, callee_literal_len;
	struct extents {
		struct extent items[MAX_SITES];
		unsigned int count;
	} functions, callees;
};

/*
 * Answers all the queries in one pass. A damaged file holds nothing. Nor does one whose tables are
 * too large to read, and for that alone the result is false.
 */
bool image_search(int fd, struct query *queries, size_t count);

#endif
