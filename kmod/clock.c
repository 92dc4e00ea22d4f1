// SPDX-License-Identifier: GPL-2.0
/* The time base: the hardware counter where it is trustworthy, or else the monotonic clock. */
#include <linux/cache.h>
#include <linux/clocksource.h>
#include <linux/log2.h>
#include <linux/time_namespace.h>

#include "clock.h"
#include "core/types.h"

#define MIN_QUANTUM_NS (80 * NSEC_PER_USEC)

struct mutastat_clock_info mutastat_clock __ro_after_init;
DEFINE_STATIC_KEY_FALSE(mutastat_clock_is_monotonic);

static u32 __init counter_khz(void)
{
#ifdef CONFIG_X86
	if (!check_tsc_unstable())
		return tsc_khz;
#endif
	return 0;
}

/**
 * mutastat_timestamp() - a reading of the counter on the caller's CLOCK_MONOTONIC
 * @first: a moment at or before @cycles
 * @last: a moment at or after it
 * @cycles: the reading
 *
 * NTP steers the monotonic clock and not the counter, hence the interpolation.
 *
 * Return: nanoseconds, in the caller's time namespace.
 */
u64 mutastat_timestamp(const struct mutastat_moment *first, const struct mutastat_moment *last,
		       u64 cycles)
{
	u64 whole = sub_or_zero(last->cycles, first->cycles);
	u64 part = min(sub_or_zero(cycles, first->cycles), whole);
	struct timespec64 shift = {};

	timens_add_monotonic(&shift);
	return first->ns + timespec64_to_ns(&shift) +
	       mul_u64_u64_div_u64(part, sub_or_zero(last->ns, first->ns), whole ?: 1);
}

void __init mutastat_clock_init(void)
{
	struct mutastat_clock_info *info = &mutastat_clock;
	u32 khz = counter_khz();

	if (!khz) {
		khz = NSEC_PER_MSEC;
		info->source = MUTASTAT_CLOCK_MONOTONIC;
		static_branch_enable(&mutastat_clock_is_monotonic);
	}
	info->cycles_per_second = (u64)khz * MSEC_PER_SEC;
	clocks_calc_mult_shift(&info->ns_mult, &info->ns_shift, khz, NSEC_PER_MSEC, 0);
	info->quantum_shift = order_base_2(mutastat_ns_to_cycles(MIN_QUANTUM_NS));
}
