/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's clocks, which are the truth in the library's tests, and ways to upset a clock. */
#ifndef TIMING_H
#define TIMING_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS	1000000LL
#define SECOND	(1000 * MS)
/* The kernel starts a thread's clock at its wake-up, and cycles start at the switch. */
#define CPU_SLACK_NS	(3 * MS)

/* For code with no test's metadata at hand: threads, children and workloads. */
#define require(condition) do {								\
	if (!(condition)) {								\
		fprintf(stderr, "# %s:%d: failed: %s\n", __FILE__, __LINE__, #condition);\
		_exit(1);								\
	}										\
} while (0)

/* By system call, so that no preloaded library answers. */
static inline int64_t kernel_ns(clockid_t clock)
{
	struct timespec now;

	require(!syscall(SYS_clock_gettime, clock, &now));
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline int64_t wall_ns(void)
{
	return kernel_ns(CLOCK_MONOTONIC);
}

static inline int64_t cpu_ns(void)
{
	return kernel_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline void spin(int64_t ns)
{
	for (int64_t until_ns = cpu_ns() + ns; cpu_ns() < until_ns;)
		;
}

static inline void nap(int64_t ns)
{
	struct timespec left = { ns / SECOND, ns % SECOND };

	while (nanosleep(&left, &left))
		;
}

/* A host can stall a guest at any point, so the truth is a range. */
static inline bool between(int64_t seen_ns, int64_t least_ns, int64_t most_ns, int64_t slack_ns)
{
	if (seen_ns >= least_ns - least_ns / 100 - slack_ns &&
	    seen_ns <= most_ns + most_ns / 100 + slack_ns)
		return true;
	fprintf(stderr, "# %ld ns is outside %ld to %ld\n", seen_ns, least_ns, most_ns);
	return false;
}

/* The most cycles for a run time: some kernels leave out interrupts, which cycles include. */
static inline int64_t with_interrupts(int64_t runtime_ns)
{
	return runtime_ns + runtime_ns / 100 * atoi(getenv("INTERRUPT_PERCENT") ?: "0");
}

static inline bool cpu_between(int64_t seen_ns, int64_t least_ns, int64_t most_ns, int64_t slack_ns)
{
	return between(seen_ns, least_ns, with_interrupts(most_ns), slack_ns);
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 10);
	pthread_attr_setguardsize(&attributes, 0);
	require(!pthread_create(&thread, &attributes, function, argument));
	pthread_attr_destroy(&attributes);
	return thread;
}

static inline void in_thread(void *(*function)(void *), void *argument)
{
	require(!pthread_join(start_thread(function, argument), NULL));
}

static inline bool succeeds(pid_t child)
{
	int status = -1;

	if (child > 0 && waitpid(child, &status, 0) == child && !status)
		return true;
	fprintf(stderr, "# child %d: wait status %#x\n", child, status);
	return false;
}

static inline void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % sysconf(_SC_NPROCESSORS_ONLN), &set);
	require(!sched_setaffinity(0, sizeof(set), &set));
}

/* @if_equal and @otherwise are seccomp's verdicts on a system call, by the word at @offset. */
static inline void filter_calls(unsigned int offset, unsigned int value, unsigned int if_equal,
				unsigned int otherwise)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, if_equal),
		BPF_STMT(BPF_RET | BPF_K, otherwise),
	};
	struct sock_fprog program = { 4, code };

	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	require(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

#endif
