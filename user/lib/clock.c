// SPDX-License-Identifier: MIT
/* The cycle timer: from the thread's slot where it has one, and else from system calls. */
#define MUTASTAT_INLINE
#include <stdlib.h>

#include "clock.h"

#define OVERHEAD_QUERIES 1000

static uint64_t scale(uint64_t value, uint64_t multiplier, uint64_t divisor)
{
	if (multiplier == divisor)
		return value;
	return value / divisor * multiplier + value % divisor * multiplier / divisor;
}

uint64_t mutastat_cycles_per_second(void)
{
	if (unlikely(!READ_ONCE(mutastat_counter_hz)))
		mutastat_attach();
	return llabs(mutastat_counter_hz);
}

uint64_t mutastat_cycles_to_ns(uint64_t cycles)
{
	return scale(cycles, NSEC_PER_SEC, mutastat_cycles_per_second());
}

static uint64_t ns_to_cycles(uint64_t ns)
{
	return scale(ns, mutastat_cycles_per_second(), NSEC_PER_SEC);
}

uint64_t mutastat_counter_slow(void)
{
	current_thread();
	return mutastat_counter_hz > 0 ? hardware_counter() : ns_to_cycles(mutastat_monotonic_ns());
}

uint64_t mutastat_counter(void)
{
	return wall_cycles();
}

uint64_t mutastat_thread_cycles_slow(void)
{
	uint64_t counter, cycles;

	current_thread();
	if (mutastat_fast_read(&counter, &cycles))
		return cycles;
	return ns_to_cycles(mutastat_kernel_cpu_ns());
}

uint64_t mutastat_thread_cpu_ns(void)
{
	return mutastat_cycles_to_ns(mutastat_thread_cycles());
}

uint64_t mutastat_thread_off_cpu_ns(void)
{
	struct thread *thread = current_thread();
	uint64_t counter, cycles, cpu_ns;

	if (mutastat_fast_read(&counter, &cycles))
		return mutastat_cycles_to_ns(sub_or_zero(counter - thread->clock->born, cycles));
	/* The two clocks are read apart, so their difference jitters. */
	cpu_ns = mutastat_kernel_cpu_ns();
	return raise_to(&thread->off_cpu_ns,
			sub_or_zero(mutastat_monotonic_ns() - thread->born_ns, cpu_ns));
}

uint64_t mutastat_thread_switches(void)
{
	struct thread *thread = current_thread();

	if (thread->clock)
		return READ_ONCE(thread->clock->switches);
	return sub_or_zero(mutastat_kernel_switches(), thread->born_switches);
}

/* Earlier loads finish, and then later instructions start. */
static void fence(void)
{
#if defined(__x86_64__)
	__builtin_ia32_lfence();
#elif defined(__aarch64__)
	__asm__ __volatile__("dsb ishld; isb" : : : "memory");
#endif
}

/* Another CPU writes the slot, so the counter must be read strictly between the two loads. */
static uint64_t ordered_counter(void)
{
	uint64_t counter;

	fence();
	counter = hardware_counter();
	fence();
	return counter;
}

static bool read_slot(const struct mutastat_clock_slot *slot, uint32_t tid, uint64_t *cycles)
{
	uint64_t counter;
	int64_t value;

	if (load_acquire(slot->tid) != tid)
		return false;
	do {
		value = load_acquire(slot->cycles);
		counter = ordered_counter();
	} while (value != load_acquire(slot->cycles));
	*cycles = value + (value < 0 ? counter : 0);
	return READ_ONCE(slot->tid) == tid;
}

/* Starts at the last hit, which suits both polling one thread and walking them all. */
static bool search_slots(struct process *process, pid_t tid, uint64_t *cycles)
{
	static __thread INITIAL_EXEC unsigned int last;
	unsigned int count = READ_ONCE(process->nr_slots);
	unsigned int left, i = last;

	for (left = count; left; left--, i++) {
		if (i >= count)
			i = 0;
		if (read_slot(&process->clocks[i], tid, cycles)) {
			last = i;
			return true;
		}
	}
	return false;
}

int mutastat_thread_cycles_of(pid_t tid, uint64_t *cycles)
{
	struct process *process = current_thread()->process;
	uint64_t ns;

	if (!cycles)
		return -EINVAL;
	/* A larger id would wrap into another thread's clock id. */
	if (tid <= 0 || tid > INT32_MAX >> 3)
		return -ESRCH;
	if (mutastat_counter_hz > 0 && search_slots(process, tid, cycles))
		return 0;
	if (mutastat_kernel_clock(thread_clock_id(tid), &ns))
		return -ESRCH;
	*cycles = ns_to_cycles(ns);
	return 0;
}

uint64_t mutastat_query_overhead(void)
{
	uint64_t first = mutastat_thread_cycles();
	uint64_t last = first;
	int i;

	for (i = 0; i < OVERHEAD_QUERIES; i++)
		last = mutastat_thread_cycles();
	return (last - first + OVERHEAD_QUERIES - 1) / OVERHEAD_QUERIES;
}

const char *mutastat_clock_source(void)
{
	return current_thread()->clock ? "module" : "syscall";
}

uint64_t mutastat_atomic_add(uint64_t *total, uint64_t amount)
{
	return __atomic_add_fetch(total, amount, __ATOMIC_SEQ_CST);
}
