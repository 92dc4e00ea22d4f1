// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "runtime/segments.h"

static bool is_within(uint64_t offset, uint64_t size, uint64_t limit)
{
	return offset <= limit && size <= limit - offset;
}

const char *segments_bytes(const struct segments *segments, uint64_t offset, uint64_t size)
{
	return is_within(offset, size, segments->file_size) ? segments->file + offset : NULL;
}

void segments_read(struct segments *segments, Elf *elf)
{
	GElf_Phdr segment;

	segments->file = elf_rawfile(elf, &segments->file_size);
	segments->count = 0;
	for (int i = 0; segments->file && i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD &&
		    segments_bytes(segments, segment.p_offset, segment.p_filesz))
			segments->items[segments->count++] = segment;
}

uint64_t segments_offset(const struct segments *segments, struct extent extent, unsigned int flag)
{
	for (const GElf_Phdr *at = segments->items; at < segments->items + segments->count; at++)
		if (at->p_flags & flag &&
		    is_within(extent.address - at->p_vaddr, extent.size, at->p_filesz))
			return extent.address - at->p_vaddr + at->p_offset;
	return 0;
}

bool segments_copy(const struct segments *segments, uint64_t address, void *to, size_t size)
{
	uint64_t offset = segments_offset(segments, (struct extent){ address, size }, PF_R);

	if (offset)
		memcpy(to, segments->file + offset, size);
	return offset;
}
