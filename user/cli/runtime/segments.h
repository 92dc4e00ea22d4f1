/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file's bytes by the addresses that they load at, with every bound checked. */
#ifndef MUTASTAT_CLI_SEGMENTS_H
#define MUTASTAT_CLI_SEGMENTS_H

#include <gelf.h>

#include "base/util.h"

#define MAX_SEGMENTS 64
/* Of any one table that is read. A sparse file can claim terabytes at no cost to its owner. */
#define MAX_TABLE_MIB 512
#define MAX_TABLE_BYTES (MAX_TABLE_MIB << 20)

struct extent {
	uint64_t address, size;
};

static inline bool extent_holds(struct extent extent, uint64_t address)
{
	return address - extent.address < extent.size;
}

/* A section's bytes. */
struct elf_table {
	const char *bytes;
	size_t size;
};

struct segments {
	const char *file;
	size_t file_size;
	/* Those that are loaded, and lie wholly inside the file. */
	GElf_Phdr items[MAX_SEGMENTS];
	unsigned int count;
};

void segments_read(struct segments *segments, Elf *elf);
/* Returns NULL unless these bytes are all in the file. */
const char *segments_bytes(const struct segments *segments, uint64_t offset, uint64_t size);
/* Returns the file offset, or 0 unless one segment with the permission @flag holds it all. */
uint64_t segments_offset(const struct segments *segments, struct extent extent, unsigned int flag);
bool segments_copy(const struct segments *segments, uint64_t address, void *to, size_t size);

#endif
