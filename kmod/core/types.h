/* SPDX-License-Identifier: GPL-2.0 */
/* All that core/ needs of its surroundings, so that it builds unchanged on the host. */
#ifndef MUTASTAT_CORE_TYPES_H
#define MUTASTAT_CORE_TYPES_H

#include <linux/mutastat.h>

#ifdef __KERNEL__
#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;

#define min(a, b) ({ __auto_type min_a = (a); __auto_type min_b = (b); \
		     min_a < min_b ? min_a : min_b; })
#define max(a, b) ({ __auto_type max_a = (a); __auto_type max_b = (b); \
		     max_a > max_b ? max_a : max_b; })

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

static inline u64 mul_u64_u64_div_u64(u64 a, u64 b, u64 divisor)
{
	return (__uint128_t)a * b / divisor;
}

static inline int fls64(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}
#endif

static inline u64 sub_or_zero(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

/* @part of @whole in parts per million, and at most all of it. */
static inline u32 ppm_of(u64 part, u64 whole)
{
	return part >= whole ? MUTASTAT_PPM : mul_u64_u64_div_u64(part, MUTASTAT_PPM, whole);
}

/* Window lengths in ticks, ascending. */
struct mutastat_windows {
	unsigned int count;
	u64 ticks[MUTASTAT_MAX_WINDOWS];
};

/* The window of one length that lost the most. */
struct mutastat_worst {
	u64 lost;
	u64 end;
};

static inline void mutastat_worst_offer(struct mutastat_worst *worst, u64 lost, u64 end)
{
	if (lost > worst->lost) {
		worst->lost = lost;
		worst->end = end;
	}
}

#endif
