// SPDX-License-Identifier: GPL-2.0
#include "runtime/arch.h"

#define MAX_FUNCTION_BYTES (256 * 1024)

bool code_walk(const struct segments *segments, struct extent function, instruction_visitor visit,
	       void *context)
{
	uint64_t offset = segments_offset(segments, function, PF_X);

	return offset && function.size && function.size <= MAX_FUNCTION_BYTES &&
	       arch_walk((const uint8_t *)segments->file + offset, function, visit, context);
}
