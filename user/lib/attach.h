/* SPDX-License-Identifier: MIT */
#ifndef MUTASTAT_LIB_ATTACH_H
#define MUTASTAT_LIB_ATTACH_H

#include <linux/mutastat_device.h>
#include <mutastat.h>
#include <pthread.h>
#include <stdbool.h>
#include <time.h>

/* Hidden data is reached without the GOT. */
#pragma GCC visibility push(hidden)

#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)
#define READ_ONCE(x)	__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define load_acquire(x)	__atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define store_release(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELEASE)
#define try_cmpxchg(p, old, value) \
	__atomic_compare_exchange_n(p, old, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
/* The other models may allocate at first use, which a signal handler must not. */
#define INITIAL_EXEC	__attribute__((tls_model("initial-exec")))
#define SLOW_PATH	__attribute__((cold, noinline))

/* The public header stands alone, so it repeats some of the protocol's constants. */
#define SAME_AS_KERNEL(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)

#define NSEC_PER_SEC	1000000000ULL

/* What a child must not inherit. It has a page to itself, which any kind of fork zeroes. */
struct process {
	uint32_t attached;
	int error;				/* why @clocks is NULL */
	const struct mutastat_clock_slot *clocks;
	struct mutastat_phase_slot *phases;	/* may be NULL even so */
	uint64_t nr_slots;			/* past the highest that a thread here was given */

	bool watched;
	uint64_t lost_marks;
	pthread_mutex_t define_lock;
	int span_index[MUTASTAT_SPANS_MAX];	/* the kernel's, plus one */
	struct ledger *ledgers;
	int nr_free_ledgers;
};

struct thread {
	struct process *process;
	uint64_t serial;			/* never reused, unlike a tid or an address */
	pid_t tid;
	const struct mutastat_clock_slot *clock;	/* NULL unless it serves the cycles */
	struct mutastat_phase_slot *phases;
	struct ledger *ledger;

	/* Baselines for a thread with no @clock. */
	uint64_t born_ns;
	uint64_t born_switches;
	uint64_t off_cpu_ns;
};

extern __thread INITIAL_EXEC struct thread mutastat_self;
/* Cycles a second, negated if they come from the kernel's clocks. 0 until decided. */
extern int64_t mutastat_counter_hz;

struct thread *mutastat_attach(void);
int mutastat_open_device(void);
int mutastat_request(unsigned long request, void *argument);
int mutastat_kernel_clock(clockid_t clock, uint64_t *ns);
uint64_t mutastat_kernel_cpu_ns(void);
uint64_t mutastat_kernel_switches(void);
uint64_t mutastat_monotonic_ns(void);

/* The calling thread, attached as far as it can be. */
static inline struct thread *current_thread(void)
{
	struct process *process = READ_ONCE(mutastat_self.process);

	return likely(process && process->attached) ? &mutastat_self : mutastat_attach();
}

/* What pthread_getcpuclockid() gives; the encoding is kernel ABI. */
static inline clockid_t thread_clock_id(pid_t tid)
{
	return (clockid_t)(~(unsigned int)tid << 3 | 6);
}

static inline uint64_t timespec_to_ns(const struct timespec *time)
{
	return time->tv_sec * NSEC_PER_SEC + time->tv_nsec;
}

static inline uint64_t sub_or_zero(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* Returns the greater of the two, whatever threads and signal handlers do meanwhile. */
static inline uint64_t raise_to(uint64_t *maximum, uint64_t value)
{
	uint64_t old = READ_ONCE(*maximum);

	while (old < value) {
		if (try_cmpxchg(maximum, &old, value))
			return value;
	}
	return old;
}

#pragma GCC visibility pop

#endif
