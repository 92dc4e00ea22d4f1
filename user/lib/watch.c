// SPDX-License-Identifier: MIT
/* What a runtime tells the kernel about itself, and what it reads back. */
#include <math.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "watch.h"

SAME_AS_KERNEL(MUTASTAT_WINDOWS_MAX, MUTASTAT_MAX_WINDOWS);

/* Any descriptor of the device serves any process, so a child keeps using this. */
static int mark_fd = -1;

int mutastat_start_watch(struct process *process)
{
	int err = process->error;

	if (err || READ_ONCE(process->watched))
		return err;
	err = mutastat_request(MUTASTAT_IOC_WATCH, NULL);
	if (err < 0)
		return err;
	WRITE_ONCE(process->watched, true);
	return 0;
}

static bool send_mark(struct mutastat_device_span *mark)
{
	int stale = READ_ONCE(mark_fd);
	bool sent;
	int fd;

	if (stale >= 0) {
		if (ioctl(stale, MUTASTAT_IOC_MARK, mark) >= 0)
			return true;
		if (errno != EBADF && errno != ENOTTY && errno != EINVAL)
			return false;
	}
	/* The program closed it. The number may be the program's now, so it is only forgotten. */
	fd = mutastat_open_device();
	if (fd < 0)
		return false;
	sent = ioctl(fd, MUTASTAT_IOC_MARK, mark) >= 0;
	if (!sent || !try_cmpxchg(&mark_fd, &stale, fd))
		syscall(SYS_close, fd);
	return sent;
}

/* A failure is counted and not returned, since the span is timed all the same. */
void mutastat_mark(const struct mutastat_device_span *span, enum mutastat_verb verb)
{
	struct process *process = current_thread()->process;
	struct mutastat_device_span mark = *span;
	int saved = errno;

	if (process->error == -ENODEV)
		return;
	mark.verb = verb;
	if (!send_mark(&mark))
		mutastat_atomic_add(&process->lost_marks, 1);
	errno = saved;
}

int mutastat_set_role(enum mutastat_thread_role role)
{
	static const struct mutastat_device_role roles[] = {
		[MUTASTAT_MUTATOR]  = { MUTASTAT_ROLE_MUTATOR, MUTASTAT_GENERATION_GLOBAL },
		[MUTASTAT_GC]	    = { MUTASTAT_ROLE_GC, MUTASTAT_GENERATION_GLOBAL },
		[MUTASTAT_GC_YOUNG] = { MUTASTAT_ROLE_GC, MUTASTAT_GENERATION_YOUNG },
		[MUTASTAT_GC_OLD]   = { MUTASTAT_ROLE_GC, MUTASTAT_GENERATION_OLD },
		[MUTASTAT_JIT]	    = { MUTASTAT_ROLE_JIT, MUTASTAT_GENERATION_GLOBAL },
		[MUTASTAT_SERVICE]  = { MUTASTAT_ROLE_SERVICE, MUTASTAT_GENERATION_GLOBAL },
	};
	struct process *process = current_thread()->process;

	if ((unsigned int)role >= ARRAY_SIZE(roles))
		return -EINVAL;
	if (process->error)
		return process->error;
	mutastat_start_watch(process);
	return mutastat_request(MUTASTAT_IOC_ROLE, (void *)&roles[role]);
}

static double ratio(uint32_t ppm)
{
	return ppm == MUTASTAT_NO_VALUE ? NAN : (double)ppm / MUTASTAT_PPM;
}

static void convert(struct mutastat_utilization *to, const struct mutastat_device_results *from)
{
	double capacity_ns = (double)from->elapsed_ns * from->cpus;
	unsigned int i;

	*to = (struct mutastat_utilization){
		.elapsed_ns = from->elapsed_ns,
		.mutator_ns = from->role_ns[MUTASTAT_ROLE_MUTATOR],
		.gc_ns = from->role_ns[MUTASTAT_ROLE_GC],
		.jit_ns = from->role_ns[MUTASTAT_ROLE_JIT],
		.service_ns = from->role_ns[MUTASTAT_ROLE_SERVICE],
		.pauses = from->pauses,
		.pause_ns = from->pause_ns,
		.stalls = from->stalls,
		.stall_ns = from->stall_ns,
		.cpus = from->cpus,
		.nr_windows = from->nr_windows,
	};
	to->gcu = capacity_ns ? to->gc_ns / capacity_ns : NAN;
	to->mu = capacity_ns ? (to->mutator_ns + to->jit_ns + to->service_ns) / capacity_ns : NAN;
	for (i = 0; i < from->nr_windows; i++) {
		to->mmu[i].window_ns = from->mmu[i].window_ns;
		to->mmu[i].pause = ratio(from->mmu[i].pause);
		to->mmu[i].cpu = ratio(from->mmu[i].cpu);
		to->mmu[i].effective = ratio(from->mmu[i].effective);
	}
}

int mutastat_read_utilization(struct mutastat_utilization *result)
{
	struct process *process = current_thread()->process;
	struct mutastat_device_results results;
	int err;

	if (!result)
		return -EINVAL;
	err = mutastat_start_watch(process) ?: mutastat_request(MUTASTAT_IOC_RESULTS, &results);
	if (err)
		return err;
	convert(result, &results);
	result->lost_marks = READ_ONCE(process->lost_marks);
	return 0;
}
