// SPDX-License-Identifier: GPL-2.0
/*
 * usage: calls OPERATION [SOURCE]
 *
 * Prints the mean nanoseconds of one operation in a loop. Fails unless the
 * library's clock has the SOURCE given, so that a fallback is never mistaken
 * for the fast path.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <mutastat.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "timing.h"

#define TIMED_NS	50e6
#define BATCH		2000

/* Makes the compiler compute @value, and assume nothing from one turn to the next. */
#define keep(value) ({ asm volatile("" : : "r"(value) : "memory"); })

static __thread const volatile struct perf_event_mmap_page *perf_page;
static struct mutastat_stopwatch stopwatch;
static int span;

/* The cheapest correct reader: capabilities are checked once, and the product is 128 bits. */
static inline uint64_t perf_task_clock_ns(void)
{
	const volatile struct perf_event_mmap_page *page = perf_page;
	uint32_t sequence;
	uint64_t ns;

	do {
		unsigned __int128 scaled;

		sequence = page->lock;
		scaled = (unsigned __int128)__builtin_ia32_rdtsc() * page->time_mult;
		ns = page->time_running + page->time_offset +
		     (uint64_t)(scaled >> (page->time_shift & 63));
	} while (page->lock != sequence);
	return ns;
}

/* Across a sleep and some work, the page must agree with the kernel. */
static void check_perf_page(void)
{
	double kernel_ns = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t page_ns = -perf_task_clock_ns();

	usleep(TIMED_NS / 1000);
	while (kernel_ns + clock_ns(CLOCK_THREAD_CPUTIME_ID) < TIMED_NS)
		;
	page_ns += perf_task_clock_ns();
	if (page_ns < 0.9 * TIMED_NS || page_ns > 1.5 * TIMED_NS)
		errx(1, "perf's page gave %lu ns for %.0f", page_ns, TIMED_NS);
}

static void map_perf_page(void)
{
	struct perf_event_attr task_clock = {
		.size = sizeof(task_clock),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
	};
	int fd = syscall(SYS_perf_event_open, &task_clock, 0, -1, -1, 0);

	if (fd < 0)
		err(1, "perf_event_open");
	perf_page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	if (perf_page == MAP_FAILED)
		err(1, "cannot map perf's page");
	/* The page is filled in at a switch. */
	usleep(1000);
	if (perf_page->cap_user_time)
		check_perf_page();
	else
		fputs("note: cap_user_time is off, so perf's page gives no time here; its reader's instructions are counted all the same\n",
		      stderr);
}

static void use_cpu_time(void)
{
	mutastat_stopwatch_init(&stopwatch, MUTASTAT_CPU_TIME);
}

static void make_span(enum mutastat_kind kind)
{
	span = mutastat_span("measured", kind);
	if (span < 0 || mutastat_begin(span) || mutastat_end(span))
		errx(1, "the library refuses the span");
}

static void make_plain(void)
{
	make_span(MUTASTAT_PLAIN);
}

static void make_work(void)
{
	make_span(MUTASTAT_WORK);
}

static void make_pause(void)
{
	make_span(MUTASTAT_PAUSE);
}

static inline void read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
}

static inline void read_monotonic_twice(void)
{
	read_clock(CLOCK_MONOTONIC);
	read_clock(CLOCK_MONOTONIC);
}

static inline void read_both_twice(void)
{
	read_monotonic_twice();
	read_clock(CLOCK_THREAD_CPUTIME_ID);
	read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static inline void start_and_stop(void)
{
	mutastat_stopwatch_start(&stopwatch);
	mutastat_stopwatch_stop(&stopwatch);
}

static inline void begin_and_end(void)
{
	mutastat_begin(span);
	mutastat_end(span);
}

/* Each operation has a loop of its own, so that what is inline for a program is inline here. */
#define DEFINE_LOOP(name, operation)			\
static void name(void)					\
{							\
	for (int i = 0; i < BATCH; i++) {		\
		operation;				\
		keep(i);				\
	}						\
}

DEFINE_LOOP(empty_loop, (void)0)
DEFINE_LOOP(cycles_loop, keep(mutastat_thread_cycles()))
DEFINE_LOOP(cpu_ns_loop, keep(mutastat_thread_cpu_ns()))
DEFINE_LOOP(perf_loop, keep(perf_task_clock_ns()))
DEFINE_LOOP(cputime_loop, read_clock(CLOCK_THREAD_CPUTIME_ID))
DEFINE_LOOP(monotonic_loop, read_monotonic_twice())
DEFINE_LOOP(both_loop, read_both_twice())
DEFINE_LOOP(stopwatch_loop, start_and_stop())
DEFINE_LOOP(span_loop, begin_and_end())
DEFINE_LOOP(collect_loop, collect())

static const struct operation {
	const char *name;
	void (*loop)(void);
	void (*prepare)(void);
} operations[] = {
	{ "nothing", empty_loop, NULL },
	{ "cycles", cycles_loop, NULL },
	{ "cpu-ns", cpu_ns_loop, NULL },
	{ "perf-page", perf_loop, map_perf_page },
	{ "cputime", cputime_loop, NULL },
	{ "monotonic-twice", monotonic_loop, NULL },
	{ "both-twice", both_loop, NULL },
	{ "wall-stopwatch", stopwatch_loop, NULL },
	{ "cpu-stopwatch", stopwatch_loop, use_cpu_time },
	{ "plain", span_loop, make_plain },
	{ "work", span_loop, make_work },
	{ "pause", span_loop, make_pause },
	{ "collect", collect_loop, NULL },
	{}
};

int main(int argc, char **argv)
{
	const struct operation *operation = operations;
	double start_ns, elapsed_ns;
	long count = 0;

	while (argc > 1 && operation->name && strcmp(operation->name, argv[1]))
		operation++;
	if (argc < 2 || !operation->name)
		errx(2, "usage: calls OPERATION [SOURCE]; calls.c lists the operations");
	if (argc > 2)
		require_source(argv[2]);
	if (operation->prepare)
		operation->prepare();
	operation->loop();

	start_ns = clock_ns(CLOCK_MONOTONIC);
	do {
		operation->loop();
		count += BATCH;
		elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
	} while (elapsed_ns < TIMED_NS);
	printf("%.2f\n", elapsed_ns / count);
	return 0;
}
