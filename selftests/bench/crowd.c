// SPDX-License-Identifier: GPL-2.0
/*
 * The subjects and the yardsticks of scenes.py.
 *
 * These print a line once they are ready, and last until they are killed:
 *   crowd threads COUNT                 threads that sleep until a line of input, and again
 *   crowd watched|plain COUNT PERIOD_MS processes, with or without a watch, that wake so often
 *   crowd pauses PER_SECOND             calls collect()
 *   crowd births COUNT                  at each line of input, times creating and joining threads
 * These exit:
 *   crowd proc PID                      reads its threads from /proc
 *   crowd spin                          prints how long a fixed second or so of work takes
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "proc.h"
#include "timing.h"

#define SMALL_STACK 65536

static pthread_barrier_t turn;

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static void *take_turns(void *unused)
{
	for (;;)
		pthread_barrier_wait(&turn);
	return unused;
}

static void be_threads(int count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_barrier_init(&turn, NULL, count);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, SMALL_STACK);
	pthread_attr_setguardsize(&small, 0);
	for (int i = 1; i < count; i++)
		if (pthread_create(&thread, &small, take_turns, NULL))
			errx(1, "cannot start thread %d", i);
	for (say_ready(); getchar() != EOF; say_ready())
		pthread_barrier_wait(&turn);
}

static void *return_at_once(void *argument)
{
	return argument;
}

/* With no preemption at a wake-up, each takes two switches. */
static void be_parent(int count)
{
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}))
		err(1, "SCHED_BATCH");
	for (say_ready(); getchar() != EOF; fflush(stdout)) {
		double start_ns = clock_ns(CLOCK_MONOTONIC);
		pthread_t thread;

		for (int i = 0; i < count; i++)
			if (pthread_create(&thread, NULL, return_at_once, NULL) ||
			    pthread_join(thread, NULL))
				errx(1, "cannot run a thread");
		printf("%.0f\n", (clock_ns(CLOCK_MONOTONIC) - start_ns) / count);
	}
}

static void be_member(int ready, int is_watched, int period_ms)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (is_watched && (mutastat_set_role(MUTASTAT_GC) ||
			   mutastat_read_utilization(&(struct mutastat_utilization){})))
		errx(1, "cannot start a watch");
	if (write(ready, "", 1) != 1)
		err(1, "write");
	close(ready);
	while (period_ms)
		usleep(period_ms * 1000);
	pause();
	_exit(0);
}

static void be_processes(int is_watched, int count, int period_ms)
{
	while (count--) {
		int ends[2];
		char byte;

		if (pipe(ends))
			err(1, "pipe");
		if (!fork())
			be_member(ends[1], is_watched, period_ms);
		close(ends[1]);
		if (read(ends[0], &byte, 1) != 1)
			errx(1, "a process did not start");
		close(ends[0]);
	}
	say_ready();
	pause();
}

static void be_pausing(int per_second)
{
	struct timespec next;

	clock_gettime(CLOCK_MONOTONIC, &next);
	for (say_ready();; collect()) {
		next.tv_nsec += 1000000000 / per_second;
		next.tv_sec += next.tv_nsec / 1000000000;
		next.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

/* Whatever else runs makes it longer, interrupts too. Empty instructions are quick to emulate. */
static void spin(void)
{
	double start_ns = clock_ns(CLOCK_MONOTONIC);

	for (int i = 0; i < 2500000; i++)
		asm volatile(".rept 398\n nop\n .endr");
	printf("%.0f\n", clock_ns(CLOCK_MONOTONIC) - start_ns);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	int number = argc > 2 ? atoi(argv[2]) : 0;

	if (!strcmp(mode, "threads") && number)
		be_threads(number);
	else if ((!strcmp(mode, "watched") || !strcmp(mode, "plain")) && argc > 3)
		be_processes(*mode == 'w', number, atoi(argv[3]));
	else if (!strcmp(mode, "pauses") && number)
		be_pausing(number);
	else if (!strcmp(mode, "births") && number)
		be_parent(number);
	else if (!strcmp(mode, "proc"))
		read_tasks(number);
	else if (!strcmp(mode, "spin"))
		spin();
	else
		errx(2, "usage: see crowd.c");
	return 0;
}
