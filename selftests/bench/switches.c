// SPDX-License-Identifier: GPL-2.0
/*
 * usage: switches THREADS [preempt] [clock]
 *
 * Threads on one CPU pass a byte round a ring of pipes, so each hop is one
 * wake-up and one context switch. Prints the mean nanoseconds per hop. Being a
 * mean, it includes whatever else used the CPU, such as a tracer's worker.
 * Every other thread is called "odd", for a rule to match. With "clock", every
 * thread has the library's clock, which the module must then keep current.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "timing.h"

#define MAX_THREADS	500
#define SETTLE_US	300000
#define WARM_UP_HOPS	2000
#define TIMED_NS	400e6
#define HOPS_PER_LOOK	1000

static int pipes[MAX_THREADS][2];
static long threads;
static bool with_clock;

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void take(long self)
{
	char byte;

	if (read(pipes[self][0], &byte, 1) != 1)
		err(1, "read");
}

static void pass_on(long self)
{
	if (write(pipes[(self + 1) % threads][1], "", 1) != 1)
		err(1, "write");
}

static void *relay(void *arg)
{
	long self = (long)arg;

	if (self % 2)
		pthread_setname_np(pthread_self(), "odd");
	if (with_clock)
		require_source("module");
	for (;;) {
		take(self);
		pass_on(self);
	}
	return NULL;
}

/* Goes round whole laps, and returns the hops made. */
static long circulate(long least_hops)
{
	long hops;

	for (hops = 0; hops < least_hops; hops += threads) {
		pass_on(0);
		take(0);
	}
	return hops;
}

/*
 * Under the default policy a woken thread often preempts its waker, which then
 * needs no wake-up to run again. SCHED_BATCH threads never preempt, so every
 * switch has its wake-up.
 */
static void start_ring(bool preempt)
{
	struct sched_param no_priority = { 0 };
	pthread_t thread;
	cpu_set_t first;

	CPU_ZERO(&first);
	CPU_SET(0, &first);
	if (sched_setaffinity(0, sizeof(first), &first) ||
	    sched_setscheduler(0, preempt ? SCHED_OTHER : SCHED_BATCH, &no_priority))
		err(1, "cannot set the scheduling policy");
	for (long i = 0; i < threads; i++)
		if (pipe(pipes[i]))
			err(1, "pipe");
	for (long i = 1; i < threads; i++)
		if (pthread_create(&thread, NULL, relay, (void *)i))
			errx(1, "cannot start thread %ld", i);
}

int main(int argc, char **argv)
{
	double start_ns, elapsed_ns;
	long hops = 0, switches;

	threads = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	if (threads < 2 || threads > MAX_THREADS)
		errx(2, "usage: switches THREADS [preempt] [clock], with 2 to %d threads",
		     MAX_THREADS);

	with_clock = !strcmp(argv[argc - 1], "clock");
	if (with_clock)
		require_source("module");
	start_ring(argc > 2 && !strcmp(argv[2], "preempt"));
	/* Let the tool under test finish starting. */
	usleep(SETTLE_US);
	circulate(WARM_UP_HOPS);

	switches = switches_so_far();
	start_ns = clock_ns(CLOCK_MONOTONIC);
	do {
		hops += circulate(HOPS_PER_LOOK);
		elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
	} while (elapsed_ns < TIMED_NS);
	switches = switches_so_far() - switches;

	if (labs(switches - hops) > hops / 50)
		errx(1, "%ld hops took %ld switches; is the CPU busy?", hops, switches);
	printf("%.1f\n", elapsed_ns / hops);
	return 0;
}
