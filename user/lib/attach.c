// SPDX-License-Identifier: MIT
/*
 * Attaching the process, and then each thread, to the module at first use.
 *
 * First use may be in a signal handler or inside an allocator, so this takes no
 * lock, allocates only with mmap() and keeps errno. It leaves no descriptor
 * open, and uses syscall() where libc's call is a cancellation point or is one
 * that the preload replaces.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attach.h"

static const uint32_t detached;
static struct process *current_process;
/* Stands in when there is no memory for a page. With no mapping, it is safe to inherit. */
static struct process pageless = { .attached = 1, .error = -ENOMEM };

__thread INITIAL_EXEC struct mutastat_fast_clock mutastat_fast_clock = { .attached = &detached };
__thread INITIAL_EXEC struct thread mutastat_self;
int64_t mutastat_counter_hz;

int mutastat_kernel_clock(clockid_t clock, uint64_t *ns)
{
	struct timespec time = {};
	int saved = errno;
	int err = syscall(SYS_clock_gettime, clock, &time) ? -errno : 0;

	errno = saved;
	*ns = timespec_to_ns(&time);
	return err;
}

uint64_t mutastat_kernel_cpu_ns(void)
{
	uint64_t ns;

	mutastat_kernel_clock(CLOCK_THREAD_CPUTIME_ID, &ns);
	return ns;
}

uint64_t mutastat_kernel_switches(void)
{
	struct rusage usage = {};

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

uint64_t mutastat_monotonic_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return timespec_to_ns(&time);
}

/* Returns a descriptor or -errno, and changes errno. */
int mutastat_open_device(void)
{
	int fd = syscall(SYS_openat, AT_FDCWD, MUTASTAT_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	return errno == ENOENT || errno == ENXIO ? -ENODEV : -errno;
}

/* One ioctl through a descriptor of its own. Returns its result or -errno. */
int mutastat_request(unsigned long request, void *argument)
{
	int saved = errno;
	int fd = mutastat_open_device();
	int result = fd;

	if (fd >= 0) {
		result = ioctl(fd, request, argument);
		if (result < 0)
			result = -errno;
		syscall(SYS_close, fd);
	}
	errno = saved;
	return result;
}

/* The first answer stands, in children too, so that readings stay comparable. Returns it. */
static int64_t decide_units(int64_t hz)
{
	int64_t decided = 0;

	return try_cmpxchg(&mutastat_counter_hz, &decided, hz) ? hz : decided;
}

static int map_areas(struct process *process, int fd)
{
	struct mutastat_device_info info;
	int64_t hz;
	void *area;

	if (ioctl(fd, MUTASTAT_IOC_INFO, &info))
		return -errno;
	if (info.version != MUTASTAT_DEVICE_VERSION)
		return -EPROTO;
	area = mmap(NULL, MUTASTAT_CLOCKS_SIZE, PROT_READ, MAP_SHARED, fd, MUTASTAT_CLOCKS_OFFSET);
	if (area == MAP_FAILED)
		return -errno;
	hz = info.cycles_per_second;
	if (llabs(decide_units(info.clock == MUTASTAT_CLOCK_COUNTER ? hz : -hz)) != hz) {
		/* The module came after an ancestor had settled on nanoseconds. */
		munmap(area, MUTASTAT_CLOCKS_SIZE);
		return -ENODEV;
	}
	process->clocks = area;
	area = mmap(NULL, MUTASTAT_PHASES_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		    MUTASTAT_PHASES_OFFSET);
	if (area != MAP_FAILED)
		process->phases = area;
	return 0;
}

static struct process *create_process(void)
{
	struct process *process = mmap(NULL, sizeof(*process), PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd;

	if (process == MAP_FAILED)
		return &pageless;
	process->attached = 1;
	/* A child that could not tell that it is one would fault on the mappings. */
	fd = madvise(process, sizeof(*process), MADV_WIPEONFORK) ? -errno : mutastat_open_device();
	if (fd < 0) {
		process->error = fd;
		return process;
	}
	process->error = map_areas(process, fd);
	syscall(SYS_close, fd);
	return process;
}

static void destroy_process(struct process *process)
{
	if (process->phases)
		munmap(process->phases, MUTASTAT_PHASES_SIZE);
	if (process->clocks)
		munmap((void *)process->clocks, MUTASTAT_CLOCKS_SIZE);
	if (process != &pageless)
		munmap(process, sizeof(*process));
}

/* A parent's page stays mapped and zero, since the forking thread still points into it. */
static struct process *attach_process(void)
{
	struct process *old = load_acquire(current_process);
	struct process *process;

	if (old && old->attached)
		return old;
	process = create_process();
	decide_units(-(int64_t)NSEC_PER_SEC);
	if (try_cmpxchg(&current_process, &old, process))
		return process;
	destroy_process(process);
	return old;
}

static void take_slot(struct process *process, struct thread *thread)
{
	int slot = mutastat_request(MUTASTAT_IOC_THREAD, NULL);

	if (slot < 0)
		return;
	raise_to(&process->nr_slots, slot + 1);
	if (process->phases)
		thread->phases = &process->phases[slot];
	if (mutastat_counter_hz > 0)
		thread->clock = &process->clocks[slot];
}

static void attach_thread(struct process *process)
{
	static uint64_t last_serial;
	struct thread thread = {
		.process = process,
		.serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED),
		.tid = gettid(),
		.born_switches = mutastat_kernel_switches(),
	};

	/* This read also brings up to date the figure that the slot starts from. */
	thread.born_ns = mutastat_monotonic_ns() - mutastat_kernel_cpu_ns();
	if (process->clocks)
		take_slot(process, &thread);
	mutastat_self = thread;
	if (thread.clock) {
		mutastat_fast_clock.cycles = (const int64_t *)&thread.clock->cycles;
		mutastat_fast_clock.attached = &process->attached;
	}
}

/* Signals wait, so that no handler meets a half-attached thread. */
SLOW_PATH struct thread *mutastat_attach(void)
{
	struct process *process;
	int saved = errno;
	sigset_t all, old;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	process = attach_process();
	if (mutastat_self.process != process)
		attach_thread(process);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	errno = saved;
	return &mutastat_self;
}
