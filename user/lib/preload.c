// SPDX-License-Identifier: MIT
/*
 * clock_gettime() for unmodified programs: the calling thread's CPU clock comes
 * from its slot, and every other clock from libc.
 *
 * Cycles include interrupts and steal time, which some kernels deduct. So the
 * answer is the cycles plus a bias, which a real system call sets anew after
 * every SYNC_NS of the thread's CPU time. That can lower it, and the clock then
 * stands still until it has caught up.
 */
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attach.h"

#define SYNC_NS		2000000
#define NS_SHIFT	32

/* Each word is good by itself, so a signal handler may come between any two stores. */
static __thread INITIAL_EXEC struct {
	uint64_t serial;	/* the rest is stale after a fork, unless this is the thread's */
	uint64_t sync_cycles;	/* when @bias_ns expires */
	uint64_t bias_ns;
	uint64_t latest_ns;
} state;

static uint64_t ns_multiplier;

/* Serves the constructors that run before ours. */
static int kernel_gettime(clockid_t clock, struct timespec *time)
{
	return syscall(SYS_clock_gettime, clock, time);
}

static int (*next_gettime)(clockid_t clock, struct timespec *time) = kernel_gettime;

static __attribute__((constructor)) void find_next(void)
{
	next_gettime = dlsym(RTLD_NEXT, "clock_gettime");
}

static inline uint64_t to_ns(uint64_t cycles)
{
	return (__uint128_t)cycles * READ_ONCE(ns_multiplier) >> NS_SHIFT;
}

static inline int answer(uint64_t ns, struct timespec *time)
{
	ns = raise_to(&state.latest_ns, ns);
	time->tv_sec = ns / NSEC_PER_SEC;
	time->tv_nsec = ns % NSEC_PER_SEC;
	return 0;
}

static inline bool is_own(clockid_t clock)
{
	return clock == CLOCK_THREAD_CPUTIME_ID || clock == thread_clock_id(mutastat_self.tid);
}

static __attribute__((noinline)) int synchronize(clockid_t clock, struct timespec *time)
{
	struct thread *thread = current_thread();
	uint64_t counter, cycles, ns;

	if (!is_own(clock) || !mutastat_fast_read(&counter, &cycles))
		return next_gettime(clock, time);
	if (state.serial != thread->serial) {
		WRITE_ONCE(ns_multiplier, (NSEC_PER_SEC << NS_SHIFT) / mutastat_counter_hz);
		WRITE_ONCE(state.sync_cycles, 0);
		WRITE_ONCE(state.latest_ns, 0);
		store_release(state.serial, thread->serial);
	}
	ns = mutastat_kernel_cpu_ns();
	/* Read after the kernel's figure, so that the bias errs low. */
	mutastat_fast_read(&counter, &cycles);
	WRITE_ONCE(state.bias_ns, ns - to_ns(cycles));
	store_release(state.sync_cycles, cycles + mutastat_counter_hz / (NSEC_PER_SEC / SYNC_NS));
	return answer(ns, time);
}

static __attribute__((noinline)) int thread_gettime(clockid_t clock, struct timespec *time)
{
	uint64_t counter, cycles;

	if (unlikely(!is_own(clock) || !mutastat_fast_read(&counter, &cycles) ||
		     load_acquire(state.serial) != mutastat_self.serial ||
		     cycles >= load_acquire(state.sync_cycles)))
		return synchronize(clock, time);
	return answer(to_ns(cycles) + READ_ONCE(state.bias_ns), time);
}

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time)
{
	/* Negative ids whose low bits are those of thread_clock_id() name a thread. */
	if (clock == CLOCK_THREAD_CPUTIME_ID || (clock < 0 && (clock & 7) == 6))
		return thread_gettime(clock, time);
	return next_gettime(clock, time);
}
