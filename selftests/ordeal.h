/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a thread's CPU clock without pause while upsetting it, and holds it to the kernel's. */
#ifndef ORDEAL_H
#define ORDEAL_H

#include <sys/resource.h>

#include "timing.h"

enum { PREEMPTION = 1, MIGRATION = 2, SLEEPS = 4, SIGNALS = 8, EVERYTHING = 15 };

#define ORDEAL_ROUNDS	20
#define ORDEAL_ATTEMPTS	3

static int64_t (*tested_ns)(void);
/* For a clock that jumps to meet the kernel's: it is held to the wall only over the second. */
static bool may_catch_up;
static volatile int64_t latest_ns;
static volatile int signals_taken;

/* Whichever of the loop and the handler stored last, it read the clock before we do. */
static void read_forwards(void)
{
	int64_t before_ns = latest_ns, now_ns = tested_ns();

	require(now_ns >= before_ns);
	latest_ns = now_ns;
}

static void read_in_handler(int number)
{
	read_forwards();
	signals_taken += number == SIGALRM;
}

static void signal_every(int us)
{
	struct itimerval timer = { { 0, us }, { 0, us } };

	signal(SIGALRM, read_in_handler);
	require(!setitimer(ITIMER_REAL, &timer, NULL));
}

static pid_t start_rival(int cpu, int niceness)
{
	pid_t rival = fork();

	require(rival >= 0);
	if (!rival) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		move_to(cpu);
		setpriority(PRIO_PROCESS, 0, niceness);
		for (;;)
			;
	}
	return rival;
}

static void read_for(int64_t ns)
{
	for (int64_t until_ns = cpu_ns() + ns; cpu_ns() < until_ns;) {
		int64_t start_ns = wall_ns(), first_ns = tested_ns(), seen_ns;

		for (int i = 0; i < 1000; i++)
			read_forwards();
		seen_ns = latest_ns - first_ns;
		require(may_catch_up || between(seen_ns, 0, wall_ns() - start_ns, 0));
	}
}

static bool agrees_over_a_second(int upsets)
{
	int64_t start_ns = wall_ns(), outer_ns = cpu_ns(), seen_ns = tested_ns();
	int64_t inner_ns = cpu_ns();

	for (int round = 0; round < ORDEAL_ROUNDS; round++) {
		signal_every(upsets & SIGNALS ? 1000 : 0);
		read_for(SECOND / ORDEAL_ROUNDS);
		/* Or each signal would be one more wake-up. */
		signal_every(0);
		if (upsets & MIGRATION)
			move_to(!(round % 2));
		if (upsets & SLEEPS)
			nap(5 * MS);
	}
	inner_ns = cpu_ns() - inner_ns;
	seen_ns = tested_ns() - seen_ns;
	outer_ns = cpu_ns() - outer_ns;
	require(seen_ns <= (wall_ns() - start_ns) * 1.001);
	fprintf(stderr, "# %.2f ms against the kernel's %.2f (%+.3f%%)\n", seen_ns / 1e6,
		inner_ns / 1e6, 100.0 * seen_ns / inner_ns - 100);
	return between(seen_ns, inner_ns, may_catch_up ? outer_ns : with_interrupts(outer_ns), 0);
}

/*
 * A step back, or outrunning the wall, ends the process at once. Only the 1% is tried again:
 * a host that stalls the guest between a wake-up and its switch moves the kernel's figure alone.
 */
static bool survives(int64_t (*clock_ns)(void), int upsets)
{
	bool agreed = false;
	struct rusage usage;
	pid_t rivals[2];
	int nr_rivals = upsets & MIGRATION ? 2 : !!(upsets & PREEMPTION);

	tested_ns = clock_ns;
	/*
	 * A thread that takes a CPU on arrival is charged by the kernel for the wait, which for
	 * an idle virtual CPU can be a millisecond. A batch thread behind a rival is not.
	 */
	if (upsets & MIGRATION)
		require(!sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}));
	for (int cpu = 0; cpu < nr_rivals; cpu++)
		rivals[cpu] = start_rival(cpu, upsets & PREEMPTION ? 0 : 19);
	move_to(0);
	for (int i = 0; i < ORDEAL_ATTEMPTS && !agreed; i++)
		agreed = agrees_over_a_second(upsets);
	while (nr_rivals--) {
		kill(rivals[nr_rivals], SIGKILL);
		waitpid(rivals[nr_rivals], NULL, 0);
	}
	require(!sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}));
	getrusage(RUSAGE_THREAD, &usage);
	require(!(upsets & PREEMPTION) || usage.ru_nivcsw >= ORDEAL_ROUNDS / 2);
	require(!(upsets & SIGNALS) || signals_taken >= ORDEAL_ROUNDS);
	return agreed;
}

#endif
