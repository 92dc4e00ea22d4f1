// SPDX-License-Identifier: MIT
/* What a runtime tells the kernel about itself, and what it reads back. */
#include <math.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "watch.h"

SAME_AS_KERNEL(MUTASTAT_WINDOWS_MAX, MUTASTAT_MAX_WINDOWS);
SAME_AS_KERNEL(MUTASTAT_SERIES_MAX, MUTASTAT_MAX_OWN_SERIES);
SAME_AS_KERNEL(MUTASTAT_GLOBAL, MUTASTAT_COLLECTION_KIND_GLOBAL);
SAME_AS_KERNEL(MUTASTAT_YOUNG, MUTASTAT_COLLECTION_KIND_YOUNG);
SAME_AS_KERNEL(MUTASTAT_BOOTSTRAP, MUTASTAT_COLLECTION_KIND_BOOTSTRAP);
SAME_AS_KERNEL(MUTASTAT_MIXED, MUTASTAT_COLLECTION_KIND_MIXED);
SAME_AS_KERNEL(MUTASTAT_FULL, MUTASTAT_COLLECTION_KIND_FULL);
SAME_AS_KERNEL(MUTASTAT_DEGENERATED, MUTASTAT_COLLECTION_KIND_DEGENERATED);
SAME_AS_KERNEL(MUTASTAT_OLD_INCREMENT, MUTASTAT_COLLECTION_KIND_OLD_INCREMENT);
SAME_AS_KERNEL(MUTASTAT_GROW_YOUNG, MUTASTAT_ADVICE_GROW_YOUNG);
SAME_AS_KERNEL(MUTASTAT_GROW_OLD, MUTASTAT_ADVICE_GROW_OLD);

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

static bool send_mark(unsigned long request, void *mark)
{
	int stale = READ_ONCE(mark_fd);
	bool sent;
	int fd;

	if (stale >= 0) {
		if (ioctl(stale, request, mark) >= 0)
			return true;
		if (errno != EBADF && errno != ENOTTY && errno != EINVAL)
			return false;
	}
	/* The program closed it. The number may be the program's now, so it is only forgotten. */
	fd = mutastat_open_device();
	if (fd < 0)
		return false;
	sent = ioctl(fd, request, mark) >= 0;
	if (!sent || !try_cmpxchg(&mark_fd, &stale, fd))
		syscall(SYS_close, fd);
	return sent;
}

static int deliver(struct process *process, unsigned long request, void *mark)
{
	int saved = errno;
	bool sent;

	if (process->error == -ENODEV)
		return -ENODEV;
	sent = send_mark(request, mark);
	if (!sent)
		mutastat_atomic_add(&process->lost_marks, 1);
	errno = saved;
	return sent ? 0 : -EIO;
}

/* A failure is counted and not returned, since the span is timed all the same. */
void mutastat_mark(const struct mutastat_device_span *span, enum mutastat_verb verb)
{
	struct mutastat_device_span mark = *span;

	mark.verb = verb;
	deliver(current_thread()->process, MUTASTAT_IOC_MARK, &mark);
}

int mutastat_collected(uint64_t id, enum mutastat_collection kind)
{
	struct mutastat_device_collection collection = {
		.id = id,
		.kind = kind,
		.flag = kind > MUTASTAT_OLD_INCREMENT,
	};
	struct process *process = current_thread()->process;

	if ((unsigned int)kind > MUTASTAT_OLD_MARKING_DONE)
		return -EINVAL;
	if (kind == MUTASTAT_DEGENERATED_BOOTSTRAP)
		collection.kind = MUTASTAT_COLLECTION_KIND_DEGENERATED;
	if (kind == MUTASTAT_OLD_MARKING_DONE)
		collection.kind = MUTASTAT_COLLECTION_KIND_OLD_INCREMENT;
	mutastat_start_watch(process);
	return deliver(process, MUTASTAT_IOC_COLLECTED, &collection);
}

static int send_value(const char *name, enum mutastat_style style, uint64_t value, uint64_t ns,
		      uint64_t capacity)
{
	struct mutastat_device_value request = {
		.value = value,
		.duration_ns = ns,
		.capacity = capacity,
		.style = style,
	};
	struct process *process = current_thread()->process;

	if (!name || !*name || value > INT64_MAX)
		return -EINVAL;
	if (!memccpy(request.name, name, '\0', sizeof(request.name)))
		return -ENAMETOOLONG;
	mutastat_start_watch(process);
	return deliver(process, MUTASTAT_IOC_VALUE, &request);
}

int mutastat_series_add(const char *name, uint64_t amount, uint64_t ns)
{
	return send_value(name, MUTASTAT_STYLE_COUNTER, amount, ns, 0);
}

int mutastat_series_add_smoothed(const char *name, uint64_t amount, uint64_t ns,
				 uint64_t most_per_second)
{
	return send_value(name, MUTASTAT_STYLE_COUNTER, amount, ns, most_per_second);
}

int mutastat_series_set(const char *name, uint64_t level, uint64_t ns)
{
	return send_value(name, MUTASTAT_STYLE_SAMPLED, level, ns, 0);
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

static int read_results(struct mutastat_device_results *results)
{
	return mutastat_start_watch(current_thread()->process) ?:
	       mutastat_request(MUTASTAT_IOC_RESULTS, results);
}

int mutastat_read_utilization(struct mutastat_utilization *result)
{
	struct mutastat_device_results results;
	int err = result ? read_results(&results) : -EINVAL;

	if (err)
		return err;
	convert(result, &results);
	result->lost_marks = READ_ONCE(current_thread()->process->lost_marks);
	return 0;
}

int mutastat_read_collections(struct mutastat_collections *result)
{
	struct mutastat_device_results results;
	int err = result ? read_results(&results) : -EINVAL;

	if (err)
		return err;
	*result = (struct mutastat_collections){
		.count = results.collections,
		.gcu = ratio(results.gcu),
		.mu = ratio(results.mu),
		.mean = ratio(results.mean),
		.average = ratio(results.average),
		.advice = (enum mutastat_growth)results.advice,
	};
	return 0;
}
