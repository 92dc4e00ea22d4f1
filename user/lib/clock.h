/* SPDX-License-Identifier: MIT */
#ifndef MUTASTAT_LIB_CLOCK_H
#define MUTASTAT_LIB_CLOCK_H

#include "attach.h"

__attribute__((visibility("hidden"))) uint64_t mutastat_counter_slow(void);

/* Only where mutastat_counter_hz is positive. The module runs on no other processor. */
static inline uint64_t hardware_counter(void)
{
#ifdef MUTASTAT_HAS_COUNTER
	return mutastat_fast_counter();
#else
	__builtin_trap();
#endif
}

static inline uint64_t wall_cycles(void)
{
	if (likely(READ_ONCE(mutastat_counter_hz) > 0))
		return hardware_counter();
	return mutastat_counter_slow();
}

#endif
