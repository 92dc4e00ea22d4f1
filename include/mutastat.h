/* SPDX-License-Identifier: MIT */
/*
 * libmutastat: a thread's cycle clock with no system call, stopwatches, phases,
 * and the marks by which a runtime describes itself. See libmutastat(3).
 *
 * There is no set-up call. A call that can fail returns -errno and leaves errno
 * alone. With -DMUTASTAT_DISABLE every call is empty and nothing need be linked.
 */
#ifndef MUTASTAT_H
#define MUTASTAT_H

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MUTASTAT_SPANS_MAX	64
#define MUTASTAT_NAME_MAX	63
#define MUTASTAT_WINDOWS_MAX	32
#define MUTASTAT_SERIES_MAX	8

enum mutastat_kind {
	MUTASTAT_PAUSE,		/* the whole application is stopped */
	MUTASTAT_STALL,		/* the collector holds this thread up */
	MUTASTAT_WORK,		/* collector work that holds nobody up */
	MUTASTAT_PLAIN		/* only timed, with no system call */
};

enum mutastat_thread_role {
	MUTASTAT_MUTATOR,
	MUTASTAT_GC,
	MUTASTAT_GC_YOUNG,
	MUTASTAT_GC_OLD,
	MUTASTAT_JIT,
	MUTASTAT_SERVICE
};

enum mutastat_collection {
	MUTASTAT_GLOBAL,
	MUTASTAT_YOUNG,
	MUTASTAT_BOOTSTRAP,		/* a young collection that starts old marking */
	MUTASTAT_MIXED,
	MUTASTAT_FULL,
	MUTASTAT_DEGENERATED,
	MUTASTAT_OLD_INCREMENT,		/* a stretch of old marking, which is no collection */
	MUTASTAT_DEGENERATED_BOOTSTRAP,
	MUTASTAT_OLD_MARKING_DONE	/* the last such stretch */
};

enum mutastat_growth {
	MUTASTAT_GROW_NOTHING,
	MUTASTAT_GROW_YOUNG,
	MUTASTAT_GROW_OLD
};

enum mutastat_time {
	MUTASTAT_WALL_TIME,
	MUTASTAT_CPU_TIME
};

/* The fields are private. All zero is a stopped wall stopwatch that reads 0. */
struct mutastat_stopwatch {
	uint64_t total;
	uint64_t started;
	uint64_t thread;
	uint32_t time;
	uint32_t running;
};

struct mutastat_phase {
	uint64_t count;		/* finished spans */
	uint64_t wall_ns;	/* in finished increments; 0 only if there was none */
	uint64_t cpu_ns;
	uint64_t max_ns;	/* the longest increment */
};

/* Statistics since the last mutastat_phases_clear(). All zero can be merged into. */
struct mutastat_phases {
	struct mutastat_phase spans[MUTASTAT_SPANS_MAX];	/* by span id */
	uint64_t longest_ns;	/* the longest increment of any span */
	int longest_span;	/* its id, or -1 */
	int used;		/* an increment has finished, or a span is open */
};

/* Ratios are 0 to 1, or NaN where there is no value. */
struct mutastat_mmu {
	uint64_t window_ns;
	double pause;
	double cpu;
	double effective;
};

struct mutastat_utilization {
	uint64_t elapsed_ns;
	uint64_t mutator_ns;
	uint64_t gc_ns;
	uint64_t jit_ns;
	uint64_t service_ns;
	uint64_t pauses;
	uint64_t pause_ns;
	uint64_t stalls;
	uint64_t stall_ns;
	uint64_t lost_marks;	/* marks that did not reach the kernel */
	double gcu;		/* the collector's share of cpus * elapsed_ns */
	double mu;		/* everything else's */
	unsigned int cpus;
	unsigned int nr_windows;
	struct mutastat_mmu mmu[MUTASTAT_WINDOWS_MAX];
};

struct mutastat_collections {
	uint64_t count;
	double gcu;		/* of the last record, which covers the time since the one before */
	double mu;
	double mean;		/* of the mutator's share, over the last ten periodic samples */
	double average;		/* its decaying average */
	enum mutastat_growth advice;	/* at the last record */
};

#ifndef MUTASTAT_DISABLE
#pragma GCC visibility push(default)

/* The cycle timer: mutastat_thread_cycles(3). Safe in a signal handler. */
uint64_t mutastat_thread_cycles(void);
uint64_t mutastat_thread_cpu_ns(void);
/* These two count from the thread's first call of the library. */
uint64_t mutastat_thread_off_cpu_ns(void);
uint64_t mutastat_thread_switches(void);
/* Any thread of this process, or -ESRCH. */
int mutastat_thread_cycles_of(pid_t tid, uint64_t *cycles);
/* The raw counter, which runs whether or not the thread does. */
uint64_t mutastat_counter(void);
uint64_t mutastat_cycles_per_second(void);
uint64_t mutastat_cycles_to_ns(uint64_t cycles);
/* The mean cycles of one mutastat_thread_cycles(), measured now. */
uint64_t mutastat_query_overhead(void);
/* "module" or "syscall", for the calling thread. */
const char *mutastat_clock_source(void);
/* Returns the new total. */
uint64_t mutastat_atomic_add(uint64_t *total, uint64_t amount);

/* Stopwatches: mutastat_stopwatch_start(3). Another thread's running CPU time is -EPERM. */
int mutastat_stopwatch_init(struct mutastat_stopwatch *watch, enum mutastat_time what);
int mutastat_stopwatch_start(struct mutastat_stopwatch *watch);
int mutastat_stopwatch_stop(struct mutastat_stopwatch *watch);
void mutastat_stopwatch_reset(struct mutastat_stopwatch *watch);
void mutastat_stopwatch_restart(struct mutastat_stopwatch *watch);
/* NaN where stopping it would fail. */
double mutastat_stopwatch_seconds(const struct mutastat_stopwatch *watch);

/* Spans: mutastat_span(3). Returns an id, or -EINVAL, -ENAMETOOLONG, -EEXIST or -E2BIG. */
int mutastat_span(const char *name, enum mutastat_kind k);
/* NULL if there is no such span. */
const char *mutastat_span_name(int span);
/* A bad id or an unbalanced call is -EINVAL. */
int mutastat_begin(int span);
int mutastat_end(int span);
int mutastat_suspend(int span);
int mutastat_resume(int span);
/* About an open pause: the world has now stopped; it is a collection. */
int mutastat_pause_stopped(int span);
int mutastat_pause_collection(int span);

/* Their statistics: mutastat_phases_thread(3). The process's include exited threads. */
void mutastat_phases_thread(struct mutastat_phases *phases);
void mutastat_phases_process(struct mutastat_phases *phases);
void mutastat_phases_merge(struct mutastat_phases *into, const struct mutastat_phases *from);
/* For every thread. What the kernel shows keeps growing. */
void mutastat_phases_clear(void);

/* The process's own watch: mutastat_set_role(3). -ENODEV without the module. */
int mutastat_set_role(enum mutastat_thread_role role);
int mutastat_read_utilization(struct mutastat_utilization *result);

/* Collections: mutastat_collected(3). -ENODEV without the module. */
int mutastat_collected(uint64_t id, enum mutastat_collection kind);
int mutastat_read_collections(struct mutastat_collections *result);

/* The program's own series: mutastat_series_add(3). @ns is how far back from now a value reaches. */
int mutastat_series_add(const char *name, uint64_t amount, uint64_t ns);
int mutastat_series_add_smoothed(const char *name, uint64_t amount, uint64_t ns,
				 uint64_t most_per_second);
int mutastat_series_set(const char *name, uint64_t level, uint64_t ns);

/* The rest is the inline fast path. It is part of the ABI, but not for programs to name. */

struct mutastat_fast_clock {
	/* Points at 0 until @cycles may be read, and again in a forked child. */
	const uint32_t *attached;
	/* While the thread is on a CPU: its cycles less the counter, which is negative. */
	const int64_t *cycles;
};

extern __thread struct mutastat_fast_clock mutastat_fast_clock
	__attribute__((__tls_model__("initial-exec")));
__attribute__((__cold__)) uint64_t mutastat_thread_cycles_slow(void);

#define MUTASTAT_ALWAYS_INLINE extern inline __attribute__((__gnu_inline__, __always_inline__))

#if defined(__x86_64__) || defined(__aarch64__)
#define MUTASTAT_HAS_COUNTER
/* Nothing is read ahead across a switch, so the thread's own clock needs no further barrier. */
MUTASTAT_ALWAYS_INLINE uint64_t mutastat_fast_counter(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	uint64_t counter;

	/* Without the barrier the counter can be read far ahead of what is being timed. */
	__asm__ __volatile__("isb; mrs %0, cntvct_el0" : "=r" (counter) : : "memory");
	return counter;
#endif
}
#endif

/* Reads the counter and the thread's cycles at one instant, or returns 0. */
MUTASTAT_ALWAYS_INLINE int mutastat_fast_read(uint64_t *counter, uint64_t *cycles)
{
#ifdef MUTASTAT_HAS_COUNTER
	const int64_t *slot;
	int64_t offset;

	if (__builtin_expect(!__atomic_load_n(mutastat_fast_clock.attached, __ATOMIC_ACQUIRE), 0))
		return 0;
	slot = mutastat_fast_clock.cycles;
	/* The offset changes at every switch, so it is its own sequence count. */
	do {
		offset = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
		*counter = mutastat_fast_counter();
	} while (__builtin_expect(offset != __atomic_load_n(slot, __ATOMIC_ACQUIRE), 0));
	*cycles = *counter + (uint64_t)offset;
	/* A vfork() child sees the slot of its sleeping parent. */
	return offset < 0;
#else
	*counter = 0;
	*cycles = 0;
	return 0;
#endif
}

/* The library defines this as nothing in one file, which makes the exported symbol. */
#ifndef MUTASTAT_INLINE
#define MUTASTAT_INLINE extern inline __attribute__((__gnu_inline__))
#endif

MUTASTAT_INLINE uint64_t mutastat_thread_cycles(void)
{
	uint64_t counter, cycles;

	if (__builtin_expect(mutastat_fast_read(&counter, &cycles), 1))
		return cycles;
	return mutastat_thread_cycles_slow();
}

#pragma GCC visibility pop
#else /* MUTASTAT_DISABLE */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static inline uint64_t mutastat_thread_cycles(void) { return 0; }
static inline uint64_t mutastat_thread_cpu_ns(void) { return 0; }
static inline uint64_t mutastat_thread_off_cpu_ns(void) { return 0; }
static inline uint64_t mutastat_thread_switches(void) { return 0; }

static inline int mutastat_thread_cycles_of(pid_t tid, uint64_t *cycles)
{
	*cycles = 0;
	return -ENODEV;
}

static inline uint64_t mutastat_counter(void) { return 0; }
static inline uint64_t mutastat_cycles_per_second(void) { return 1000000000; }
static inline uint64_t mutastat_cycles_to_ns(uint64_t cycles) { return cycles; }
static inline uint64_t mutastat_query_overhead(void) { return 0; }
static inline const char *mutastat_clock_source(void) { return "disabled"; }

static inline uint64_t mutastat_atomic_add(uint64_t *total, uint64_t amount)
{
	return __atomic_add_fetch(total, amount, __ATOMIC_SEQ_CST);
}

static inline int mutastat_stopwatch_init(struct mutastat_stopwatch *watch,
					  enum mutastat_time what)
{
	return 0;
}

static inline int mutastat_stopwatch_start(struct mutastat_stopwatch *watch) { return 0; }
static inline int mutastat_stopwatch_stop(struct mutastat_stopwatch *watch) { return 0; }
static inline void mutastat_stopwatch_reset(struct mutastat_stopwatch *watch) {}
static inline void mutastat_stopwatch_restart(struct mutastat_stopwatch *watch) {}

static inline double mutastat_stopwatch_seconds(const struct mutastat_stopwatch *watch)
{
	return 0;
}

static inline int mutastat_span(const char *name, enum mutastat_kind k) { return 0; }
static inline const char *mutastat_span_name(int span) { return NULL; }
static inline int mutastat_begin(int span) { return 0; }
static inline int mutastat_end(int span) { return 0; }
static inline int mutastat_suspend(int span) { return 0; }
static inline int mutastat_resume(int span) { return 0; }
static inline int mutastat_pause_stopped(int span) { return 0; }
static inline int mutastat_pause_collection(int span) { return 0; }

static inline void mutastat_phases_thread(struct mutastat_phases *phases)
{
	memset(phases, 0, sizeof(*phases));
	phases->longest_span = -1;
}

static inline void mutastat_phases_process(struct mutastat_phases *phases)
{
	mutastat_phases_thread(phases);
}

static inline void mutastat_phases_merge(struct mutastat_phases *into,
					 const struct mutastat_phases *from)
{
}

static inline void mutastat_phases_clear(void) {}
static inline int mutastat_set_role(enum mutastat_thread_role role) { return 0; }

static inline int mutastat_read_utilization(struct mutastat_utilization *result)
{
	memset(result, 0, sizeof(*result));
	return -ENODEV;
}

static inline int mutastat_collected(uint64_t id, enum mutastat_collection kind) { return 0; }

static inline int mutastat_read_collections(struct mutastat_collections *result)
{
	memset(result, 0, sizeof(*result));
	return -ENODEV;
}

static inline int mutastat_series_add(const char *name, uint64_t amount, uint64_t ns) { return 0; }
static inline int mutastat_series_set(const char *name, uint64_t level, uint64_t ns) { return 0; }

static inline int mutastat_series_add_smoothed(const char *name, uint64_t amount, uint64_t ns,
					       uint64_t most_per_second)
{
	return 0;
}

#pragma GCC diagnostic pop
#endif /* MUTASTAT_DISABLE */

#ifdef __cplusplus
}
#endif

#endif
