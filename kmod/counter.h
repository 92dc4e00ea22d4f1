/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The constant-rate hardware counter, which a program can read too.
 *
 * mutastat_counter() may run ahead of earlier instructions where the CPU allows that.
 * mutastat_counter_khz() is 0 if the raw counter cannot be trusted.
 */
#ifndef MUTASTAT_COUNTER_H
#define MUTASTAT_COUNTER_H

#include <linux/cpumask.h>
#include <linux/timex.h>

#if defined(CONFIG_X86_64)
static __always_inline u64 mutastat_counter(void)
{
	return rdtsc();
}

static inline u32 mutastat_counter_khz(void)
{
	return check_tsc_unstable() ? 0 : tsc_khz;
}
#elif defined(CONFIG_ARM64)
/* Not get_cycles(): a host's kernel reads the physical counter, and programs the virtual one. */
static __always_inline u64 mutastat_counter(void)
{
	return __arch_counter_get_cntvct();
}

static inline u32 mutastat_counter_khz(void)
{
#ifdef CONFIG_ARM_ARCH_TIMER_OOL_WORKAROUND
	int cpu;

	/* On such a CPU one read can be wrong, and a program's read is a trap. */
	for_each_online_cpu(cpu) {
		const struct arch_timer_erratum_workaround *erratum =
			per_cpu(timer_unstable_counter_workaround, cpu);

		if (erratum && erratum->read_cntvct_el0)
			return 0;
	}
#endif
	return DIV_ROUND_CLOSEST(arch_timer_get_cntfrq(), 1000);
}
#else
#error "mutastat runs on x86-64 and arm64"
#endif

#endif
