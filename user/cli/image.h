/* SPDX-License-Identifier: GPL-2.0 */
/* Finds places in an ELF file, which may be hostile. */
#ifndef MUTASTAT_CLI_IMAGE_H
#define MUTASTAT_CLI_IMAGE_H

#include "operand.h"

#define MAX_SITES 16

enum mark_kind { MARK_USDT, MARK_FUNCTION, MARK_SYMBOL, MARK_SECTION };

struct mark {
	enum mark_kind kind;
	const char *glob;
};

struct site {
	/* File offsets. A semaphore of 0 is none. */
	uint64_t offset, semaphore;
	struct location arguments[MAX_ARGUMENTS];
};

struct query {
	const struct mark *mark;
	/* For MARK_USDT and MARK_FUNCTION, which are not found if they have too many sites. */
	struct site sites[MAX_SITES];
	unsigned int nr_sites;
	bool found;
	/* Private. */
	bool overflowed;
	size_t literal_len;
};

/* Answers all the queries in one pass. A damaged file holds nothing. */
void image_search(int fd, struct query *queries, size_t count);

#endif
