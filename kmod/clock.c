// SPDX-License-Identifier: GPL-2.0
/*
 * The time base: the hardware counter where it is trustworthy, or else the monotonic clock.
 *
 * The kernel can lose faith in the counter at any time, and a suspend either resets
 * it or lets it run on alone. The monotonic clock then takes over, scaled to the
 * counter's rate and starting where that had got to, so running watches carry on.
 * After a suspend the counter returns once nothing is being measured.
 */
#include <linux/cache.h>
#include <linux/clocksource.h>
#include <linux/log2.h>
#include <linux/smp.h>
#include <linux/suspend.h>
#include <linux/time_namespace.h>

#include "clock.h"
#include "core/types.h"

#define MIN_QUANTUM_NS (80 * NSEC_PER_USEC)

struct mutastat_clock_info mutastat_clock __ro_after_init;
DEFINE_STATIC_KEY_FALSE(mutastat_clock_is_monotonic);

/* Held to change the source, and for @suspending. */
static DEFINE_MUTEX(source_mutex);
static bool suspending;
static u64 monotonic_offset __read_mostly;
/* The furthest that any counter is known to have got. */
static atomic64_t furthest;

bool mutastat_counter_is_broken(void)
{
	return !mutastat_counter_khz();
}

static u64 scaled_monotonic(void)
{
	return mul_u64_u32_shr(ktime_get_mono_fast_ns(), mutastat_clock.cycles_mult,
			       mutastat_clock.cycles_shift);
}

notrace u64 mutastat_monotonic_cycles(void)
{
	return scaled_monotonic() + READ_ONCE(monotonic_offset);
}

static void note_counter(void *unused)
{
	s64 now = mutastat_counter(), known = atomic64_read(&furthest);

	while (known < now && !atomic64_try_cmpxchg(&furthest, &known, now))
		;
}

static void leave_counter(void)
{
	u64 monotonic;

	lockdep_assert_held(&source_mutex);
	if (!mutastat_counter_works())
		return;
	/* The CPUs may disagree by now, and time must not go back for any of them. */
	on_each_cpu(note_counter, NULL, true);
	local_irq_disable();
	monotonic = scaled_monotonic();
	note_counter(NULL);
	local_irq_enable();
	WRITE_ONCE(monotonic_offset, atomic64_read(&furthest) - monotonic);
	static_branch_enable(&mutastat_clock_is_monotonic);
}

/* The source from now on. The kernel tells nobody when it gives up on the counter. May sleep. */
enum mutastat_clock mutastat_clock_poll(void)
{
	if (!mutastat_counter_works())
		return MUTASTAT_CLOCK_MONOTONIC;
	if (!mutastat_counter_is_broken()) {
		note_counter(NULL);
		return MUTASTAT_CLOCK_COUNTER;
	}
	mutex_lock(&source_mutex);
	leave_counter();
	mutex_unlock(&source_mutex);
	return MUTASTAT_CLOCK_MONOTONIC;
}

/* Returns to the counter if that is sound. Time jumps, so nothing may be being measured. */
void mutastat_clock_renew(void)
{
	mutex_lock(&source_mutex);
	if (!mutastat_counter_works() && !suspending && !mutastat_counter_is_broken()) {
		atomic64_set(&furthest, 0);
		static_branch_disable(&mutastat_clock_is_monotonic);
	}
	mutex_unlock(&source_mutex);
}

static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	mutex_lock(&source_mutex);
	suspending = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE;
	if (suspending)
		leave_counter();
	mutex_unlock(&source_mutex);
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };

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

int __init mutastat_clock_init(void)
{
	struct mutastat_clock_info *info = &mutastat_clock;
	u32 khz = mutastat_counter_khz();

	if (!khz) {
		khz = NSEC_PER_MSEC;
		static_branch_enable(&mutastat_clock_is_monotonic);
	}
	info->cycles_per_second = (u64)khz * MSEC_PER_SEC;
	clocks_calc_mult_shift(&info->ns_mult, &info->ns_shift, khz, NSEC_PER_MSEC, 0);
	clocks_calc_mult_shift(&info->cycles_mult, &info->cycles_shift, NSEC_PER_MSEC, khz, 0);
	info->quantum_shift = order_base_2(mutastat_ns_to_cycles(MIN_QUANTUM_NS));
	return register_pm_notifier(&power_notifier);
}

void mutastat_clock_exit(void)
{
	unregister_pm_notifier(&power_notifier);
}
