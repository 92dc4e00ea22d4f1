// SPDX-License-Identifier: GPL-2.0
/*
 * Short-lived processes, root or not, in which several threads make random calls on a few shared
 * descriptors of the device, fork, and exec. The descriptors and the mappings have fixed places,
 * so that they can be replaced under another thread, and found again after an exec.
 */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "fuzz.h"

#define NR_PROCESSES	2
#define NR_THREADS	3
#define NR_DEVICES	3
#define FIRST_DEVICE	(TALLY_FD + 1)
#define PAGE		4096UL
/* Far from anything that the kernel places by itself. */
#define CLOCKS		((char *)0x200000000000)
#define PHASES		((char *)0x210000000000)
#define LAST_PAGE	((char *)0x220000000000)	/* nothing follows it */

/* Forks and execs are for a first process's threads only, which bounds them. */
static bool is_descendant;

static int a_device(void)
{
	return FIRST_DEVICE + below(NR_DEVICES);
}

static uint64_t up_to(uint64_t most)
{
	return one_in(16) ? edge() : below(most + 1);
}

static char *in_an_area(void)
{
	if (one_in(2))
		return CLOCKS + PAGE * below(one_in(4) ? MUTASTAT_CLOCKS_SIZE / PAGE : 2);
	return PHASES + PAGE * below(one_in(4) ? MUTASTAT_PHASES_SIZE / PAGE : 8);
}

static void *mostly(void *good)
{
	if (!one_in(8))
		return good;
	return pick((void *)NULL, (void *)-PAGE, (void *)(1UL << 63), (void *)(1UL << 47) - 8,
		    (void *)"read-only", LAST_PAGE + PAGE - below(80), in_an_area());
}

static void fill_name(char *name)
{
	size_t size = MUTASTAT_MAX_NAME_LEN + 1;

	if (one_in(4))
		awkward_text(name, pick(size - 1, 0, below(size)));
	else
		sprintf(name, "%lu", below(one_in(2) ? 4 : 2 * MUTASTAT_MAX_SPANS));
	if (one_in(32))
		memset(name, 'x', size);
}

static long control(unsigned long command, void *argument)
{
	return or_errno(ioctl(a_device(), command, mostly(argument)));
}

static long with_a_span(unsigned long command)
{
	struct mutastat_device_span span = {
		.kind = up_to(MUTASTAT_SPAN_KIND_MAX),
		.flags = up_to(MUTASTAT_SPAN_FLAG_COLLECTION),
		.generation = up_to(MUTASTAT_GENERATION_MAX),
		.verb = up_to(one_in(2) ? MUTASTAT_VERB_END : MUTASTAT_VERB_LABEL),
	};

	fill_name(span.name);
	return control(command, &span);
}

static long with_a_collection(unsigned long command)
{
	return control(command, &(struct mutastat_device_collection){
		up_to(3), up_to(MUTASTAT_COLLECTION_KIND_MAX), up_to(1)
	});
}

static long with_a_value(unsigned long command)
{
	struct mutastat_device_value value = {
		.value = edge(),
		.duration_ns = one_in(2) ? edge() : below(SECOND),
		.capacity = one_in(2) ? edge() : 0,
		.style = up_to(MUTASTAT_STYLE_MAX),
		.reserved = up_to(0),
	};

	fill_name(value.name);
	return control(command, &value);
}

static long with_a_role(unsigned long command)
{
	return control(command, &(struct mutastat_device_role){
		up_to(MUTASTAT_ROLE_MAX), up_to(MUTASTAT_GENERATION_MAX)
	});
}

static long with_room(unsigned long command)
{
	struct mutastat_device_results room = {};

	return control(command, &room);
}

/* Its success is a refusal. */
static long with_a_wrong_number(unsigned long unused)
{
	long result = with_room(_IOC(below(4), MUTASTAT_IOC_MAGIC, below(12), 1 + 2 * below(1000)));

	if (result != -ENOTTY)
		complain("an ioctl of a wrong size gave %ld", result);
	return unused;
}

static long map(void *place, size_t size, int protection, int flags, off_t offset)
{
	return or_errno((long)mmap(place, size, protection, flags, a_device(), offset));
}

static long map_an_area(unsigned long phases)
{
	if (phases)
		return map(PHASES, MUTASTAT_PHASES_SIZE, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_FIXED, MUTASTAT_PHASES_OFFSET);
	return map(CLOCKS, MUTASTAT_CLOCKS_SIZE, PROT_READ, MAP_SHARED | MAP_FIXED,
		   MUTASTAT_CLOCKS_OFFSET);
}

static long map_anyhow(unsigned long protections)
{
	size_t size = pick(MUTASTAT_CLOCKS_SIZE, MUTASTAT_PHASES_SIZE, PAGE * up_to(2));
	long place = map(NULL, size, below(protections), pick(MAP_SHARED, MAP_SHARED, MAP_PRIVATE),
			 pick(PAGE * edge(), MUTASTAT_CLOCKS_OFFSET, MUTASTAT_PHASES_OFFSET));

	return place < 0 ? place : or_errno(munmap((void *)place, size));
}

/* By way of the kernel, which gives an error where a plain store would give a signal. */
static long touch(unsigned long clock)
{
	char *place = in_an_area();
	long result = or_errno(syscall(SYS_clock_gettime, clock, place));

	if (!result && place < PHASES)
		complain("the clocks could be written");
	return result;
}

static long reshape(unsigned long most_pages)
{
	char *place = in_an_area();
	size_t size = PAGE * (1 + below(most_pages));

	switch (below(5)) {
	case 0:
		return or_errno(munmap(place, size));
	case 1:
		return or_errno(mprotect(place, size, below(8)));
	case 2:
		return or_errno((long)mremap(place, size, PAGE * (1 + below(most_pages)), 0));
	case 3:
		return or_errno(mlock(place, size));
	}
	return or_errno(madvise(place, size, pick(MADV_DONTNEED, MADV_DOFORK, MADV_WILLNEED,
						  MADV_REMOVE, MADV_POPULATE_WRITE, MADV_DODUMP)));
}

static long read_events(unsigned long size)
{
	char bytes[2 * size];

	return or_errno(read(a_device(), mostly(bytes), one_in(4) ? below(2 * size) : size));
}

static long poll_events(unsigned long events)
{
	struct pollfd polled = { a_device(), events };

	if (!poll(&polled, 1, one_in(8)))
		return -ETIMEDOUT;
	return polled.revents & POLLERR ? -ENOTCONN : 0;
}

static long reopen(unsigned long place)
{
	int fd = open_device();

	require(fd >= 0);
	require(dup2(fd, place ?: (unsigned long)a_device()) >= 0);
	return or_errno(close(fd));
}

/* A watch from outside, for the marks to reach and for read() and poll() to follow. */
static long watch_and_follow(unsigned long command)
{
	int id = one_in(2) ? link_find(getpid()) : link_watch(getpid(), a_device());

	if (id <= 0)
		return id ?: -ENOENT;
	return one_in(2) ? link_subscribe(id, a_device()) : link_dump(command, id);
}

static long unmap_and_close(unsigned long unused)
{
	munmap(CLOCKS, MUTASTAT_CLOCKS_SIZE);
	munmap(PHASES, MUTASTAT_PHASES_SIZE);
	for (int i = 0; i < NR_DEVICES; i++)
		reopen(FIRST_DEVICE + i);
	return unused;
}

static void make_calls(unsigned int count);

static long fork_and_go_on(unsigned long calls)
{
	pid_t child;

	if (is_descendant)
		return -ECANCELED;
	child = fork_child();
	if (!child) {
		is_descendant = true;
		make_calls(calls);
		_exit(0);
	}
	require(succeeds(child));
	return 0;
}

static const struct call {
	const char *name;
	unsigned int weight;
	long (*make)(unsigned long argument);
	unsigned long argument;
} calls[] = {
	{ "ioctl info", 10, with_room, MUTASTAT_IOC_INFO },
	{ "ioctl mark", 250, with_a_span, MUTASTAT_IOC_MARK },
	{ "ioctl collected", 50, with_a_collection, MUTASTAT_IOC_COLLECTED },
	{ "ioctl value", 80, with_a_value, MUTASTAT_IOC_VALUE },
	{ "ioctl thread", 40, with_room, MUTASTAT_IOC_THREAD },
	{ "ioctl span", 120, with_a_span, MUTASTAT_IOC_SPAN },
	{ "ioctl role", 40, with_a_role, MUTASTAT_IOC_ROLE },
	{ "ioctl watch", 15, with_room, MUTASTAT_IOC_WATCH },
	{ "ioctl results", 20, with_room, MUTASTAT_IOC_RESULTS },
	{ "wrong ioctl refused", 10, with_a_wrong_number },
	{ "mmap clocks", 15, map_an_area, false },
	{ "mmap phases", 15, map_an_area, true },
	{ "mmap anyhow", 20, map_anyhow, 8 },
	{ "store to a mapping", 60, touch, CLOCK_MONOTONIC },
	{ "mapping reshaped", 30, reshape, 4 },
	{ "read", 30, read_events, sizeof(uint64_t) },
	{ "poll", 30, poll_events, POLLIN },
	{ "descriptor replaced", 4, reopen },
	{ "all unmapped and closed", 1, unmap_and_close },
	{ "watched and followed", 15, watch_and_follow, MUTASTAT_CMD_SERIES_GET },
	{ "fork", 1, fork_and_go_on, 60 },
};

static void make_calls(unsigned int count)
{
	unsigned int total = 0;

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		total += calls[i].weight;
	while (count--) {
		const struct call *call = calls;

		for (unsigned int lot = below(total); lot >= call->weight; call++)
			lot -= call->weight;
		tally(call->name, call->make(call->argument));
	}
}

void fuzz_ioctl_after_exec(void)
{
	is_descendant = true;
	link_fd = link_socket();
	link_resolve();
	tally("exec", 0);
	make_calls(200);
}

static void run_thread(void)
{
	char seed[24];

	link_fd = link_socket();
	make_calls(below(1000));
	if (one_in(8)) {
		sprintf(seed, "%lu", roll());
		require(!execl("/proc/thread-self/exe", "fuzz", AFTER_EXEC, seed, NULL));
	}
	if (one_in(8))
		_exit(0);
	close(link_fd);
}

static void run_process(void)
{
	pthread_t threads[NR_THREADS];

	if (one_in(2))
		become_nobody();
	require(mmap(LAST_PAGE, PAGE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == LAST_PAGE);
	unmap_and_close(0);
	for (int i = 0; i < NR_THREADS; i++)
		start_thread_with_dice(&threads[i], run_thread);
	make_calls(below(200));
	/* The others go on under a leader that is a zombie. */
	if (one_in(4))
		pthread_exit(NULL);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	_exit(0);
}

void fuzz_ioctl(int64_t until_ns)
{
	pid_t pids[NR_PROCESSES] = {}, ended;
	int status;

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		tally_declare(calls[i].name);
	tally_declare("exec");
	do {
		for (int i = 0; i < NR_PROCESSES && wall_ns() < until_ns; i++) {
			pids[i] = pids[i] ?: fork_child();
			if (!pids[i])
				run_process();
		}
		/* This also reaps orphans, which their parents' deaths have killed. */
		ended = wait(&status);
		for (int i = 0; i < NR_PROCESSES; i++) {
			if (pids[i] != ended)
				continue;
			if (status)
				complain("a process ended with status %#x", status);
			pids[i] = 0;
		}
	} while (ended > 0);
}
