/* SPDX-License-Identifier: GPL-2.0 */
/* What the workloads share. */
#ifndef MUTASTAT_BENCH_TIMING_H
#define MUTASTAT_BENCH_TIMING_H

#include <err.h>
#include <mutastat.h>
#include <string.h>
#include <time.h>

static inline double clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

/* What collect.ini probes. Each starts with a push, as most functions do. */
#define __probed __attribute__((noipa, unused, optimize("no-omit-frame-pointer")))

static __probed void pause_begin(void)
{
	asm volatile("" : : "r"(__builtin_frame_address(0)));
}

static __probed void pause_end(void)
{
	asm volatile("" : : "r"(__builtin_frame_address(0)));
}

static inline void collect(void)
{
	pause_begin();
	pause_end();
}

/* Also gives the calling thread its clock. */
static inline void require_source(const char *source)
{
	mutastat_thread_cycles();
	if (strcmp(mutastat_clock_source(), source))
		errx(1, "the clock's source is %s, not %s", mutastat_clock_source(), source);
}

#endif
