/* SPDX-License-Identifier: GPL-2.0 */
/* A mapped file whose owner may rewrite or shorten it at any moment. */
#ifndef MUTASTAT_CLI_CONTENTS_H
#define MUTASTAT_CLI_CONTENTS_H

#include "base/util.h"

/* Only the first page keeps still. Anything else must be copied out before it is checked. */
struct contents {
	char *bytes;
	size_t size;
};

/* Returns false if @fd is empty or cannot be mapped. One file is mapped at a time. */
bool contents_map(struct contents *contents, int fd);
/* Returns false if the file was shortened, so that some of it read as zeros. */
bool contents_unmap(struct contents *contents);

#endif
