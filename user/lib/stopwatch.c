// SPDX-License-Identifier: MIT
/* Stopwatches, which keep cycles and convert only when read. */
#include <math.h>

#include "clock.h"

static inline uint64_t now(const struct mutastat_stopwatch *watch)
{
	return watch->time == MUTASTAT_CPU_TIME ? mutastat_thread_cycles() : wall_cycles();
}

static inline bool runs_elsewhere(const struct mutastat_stopwatch *watch)
{
	return watch->time == MUTASTAT_CPU_TIME && watch->thread != current_thread()->serial;
}

int mutastat_stopwatch_init(struct mutastat_stopwatch *watch, enum mutastat_time what)
{
	if (what != MUTASTAT_WALL_TIME && what != MUTASTAT_CPU_TIME)
		return -EINVAL;
	*watch = (struct mutastat_stopwatch){ .time = what };
	return 0;
}

int mutastat_stopwatch_start(struct mutastat_stopwatch *watch)
{
	if (unlikely(watch->running))
		return runs_elsewhere(watch) ? -EPERM : 0;
	if (watch->time == MUTASTAT_CPU_TIME)
		watch->thread = current_thread()->serial;
	watch->running = 1;
	watch->started = now(watch);
	return 0;
}

int mutastat_stopwatch_stop(struct mutastat_stopwatch *watch)
{
	if (unlikely(!watch->running))
		return 0;
	if (unlikely(runs_elsewhere(watch)))
		return -EPERM;
	watch->total += sub_or_zero(now(watch), watch->started);
	watch->running = 0;
	return 0;
}

void mutastat_stopwatch_reset(struct mutastat_stopwatch *watch)
{
	watch->total = 0;
	watch->running = 0;
}

void mutastat_stopwatch_restart(struct mutastat_stopwatch *watch)
{
	mutastat_stopwatch_reset(watch);
	mutastat_stopwatch_start(watch);
}

double mutastat_stopwatch_seconds(const struct mutastat_stopwatch *watch)
{
	uint64_t cycles = watch->total;

	if (watch->running) {
		if (runs_elsewhere(watch))
			return NAN;
		cycles += sub_or_zero(now(watch), watch->started);
	}
	return (double)cycles / (double)mutastat_cycles_per_second();
}
