/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_CLOCK_H
#define MUTASTAT_CLOCK_H

#include <linux/jump_label.h>
#include <linux/math64.h>
#include <linux/mutastat.h>
#include <linux/timekeeping.h>

#include "counter.h"

struct mutastat_clock_info {
	u64 cycles_per_second;
	u32 ns_mult, ns_shift;
	u32 cycles_mult, cycles_shift;
	/* A quantum is the power of two of cycles that lasts 80 to 160 us. */
	unsigned int quantum_shift;
};

extern struct mutastat_clock_info mutastat_clock;
DECLARE_STATIC_KEY_FALSE(mutastat_clock_is_monotonic);

static __always_inline bool mutastat_counter_works(void)
{
	return !static_branch_unlikely(&mutastat_clock_is_monotonic);
}

u64 mutastat_monotonic_cycles(void);

/* Cycles. Every use is under a lock or with interrupts off, so it needs no barrier. */
static __always_inline u64 mutastat_now(void)
{
	return mutastat_counter_works() ? mutastat_counter() : mutastat_monotonic_cycles();
}

static inline u64 mutastat_cycles_to_ns(u64 cycles)
{
	return mul_u64_u32_shr(cycles, mutastat_clock.ns_mult, mutastat_clock.ns_shift);
}

static inline u64 mutastat_ns_to_cycles(u64 ns)
{
	return mul_u64_u64_div_u64(ns, mutastat_clock.cycles_per_second, NSEC_PER_SEC);
}

/* One moment on both clocks. */
struct mutastat_moment {
	u64 cycles;
	u64 ns;
};

static inline struct mutastat_moment mutastat_moment_now(void)
{
	return (struct mutastat_moment){ mutastat_now(), ktime_get_mono_fast_ns() };
}

u64 mutastat_timestamp(const struct mutastat_moment *first, const struct mutastat_moment *last,
		       u64 cycles);
bool mutastat_counter_is_broken(void);
enum mutastat_clock mutastat_clock_poll(void);
void mutastat_clock_renew(void);
int mutastat_clock_init(void);
void mutastat_clock_exit(void);

#endif
