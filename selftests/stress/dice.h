/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded choices. Each thread has its own sequence, so a seed repeats all but the interleaving. */
#ifndef STRESS_DICE_H
#define STRESS_DICE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
/* One of its arguments, as the type of the first. */
#define pick(first, ...) ({							\
	__typeof__(1 ? (first) : (first)) __from[] = { first, __VA_ARGS__ };	\
										\
	__from[below(ARRAY_SIZE(__from))];					\
})

extern __thread unsigned short dice[3];

static inline void seed_dice(uint64_t seed)
{
	/* Or neighbouring seeds would begin alike. */
	seed *= 0x9e3779b97f4a7c15ULL;
	for (int i = 0; i < 3; i++)
		dice[i] = seed >> (16 * (i + 1));
}

static inline uint64_t roll(void)
{
	uint64_t high = (uint32_t)jrand48(dice);

	return high << 32 | (uint32_t)jrand48(dice);
}

static inline uint64_t below(uint64_t bound)
{
	return (__uint128_t)roll() * bound >> 64;
}

static inline bool one_in(uint64_t odds)
{
	return !below(odds);
}

/* Beside a power of two or of ten, of either sign; or anything. */
static inline uint64_t edge(void)
{
	uint64_t base = 1;

	switch (below(5)) {
	case 0:
		return roll() >> below(64);
	case 1:
		for (int digits = below(20); digits; digits--)
			base *= 10;
		break;
	case 2:
		base = 1ULL << below(64);
		break;
	default:
		base = pick(0ULL, 4ULL, 8ULL, 1ULL << 31, 1ULL << 32, 1ULL << 63);
	}
	return (one_in(8) ? -base : base) + below(3) - 1;
}

/* @length bytes that are awkward in a glob or a line of text, and a NUL. */
static inline void awkward_text(char *text, size_t length)
{
	static const char special[] = "*?[]!-\\%\n gc";

	for (size_t i = 0; i < length; i++)
		text[i] = one_in(4) ? (char)(1 + below(255)) : special[below(sizeof(special) - 1)];
	text[length] = 0;
}

#endif
