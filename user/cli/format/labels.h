/* SPDX-License-Identifier: GPL-2.0 */
/* The labels that name a process in every one of its samples. */
#ifndef MUTASTAT_CLI_LABELS_H
#define MUTASTAT_CLI_LABELS_H

#include "module/reading.h"

struct labels {
	uint32_t id;
	int64_t made_ns;
	char *comm, *profile;
	char *text;		/* escaped, and without the braces */
	size_t len;
};

/* One for each of @readings, in their order. They last until the next call. */
const struct labels *labels_of(const struct readings *readings);

#endif
