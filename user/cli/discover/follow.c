// SPDX-License-Identifier: GPL-2.0
/*
 * A runtime is looked for when the loader has finished after an exec (it is the
 * program, or a library that the program needs), and when a process makes its
 * first thread (it came by dlopen(), as the JVM does). A process is let go once
 * it is armed, has threads or takes a signal that is not its child's. So only
 * wrappers stay traced, and they stop only as they start programs and reap them.
 *
 * PTRACE_O_EXITKILL is not set: if this program dies, all of them run on.
 */
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "discover/follow.h"
#include "runtime/process.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)
/* Each system call stops twice. */
#define LOADER_STOPS 2000

/* A process between exec and its first system call from outside the dynamic loader. */
struct loader {
	struct loader *next;
	pid_t pid;
	uint64_t start, end;
	unsigned int stops_left;
};

void follow_start(pid_t pid)
{
	long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
		       PTRACE_O_TRACECLONE | PTRACE_O_TRACESYSGOOD;

	/* Under a tracer without this capability, exec ignores setuid bits. */
	if (process_status(getpid(), "CapEff", 16) & 1ULL << CAP_SYS_PTRACE)
		ptrace(PTRACE_SEIZE, pid, 0L, options);
}

static struct loader **find_loader(struct follower *follower, pid_t pid)
{
	struct loader **link = &follower->loaders;

	while (*link && (*link)->pid != pid)
		link = &(*link)->next;
	return link;
}

static void forget_loader(struct follower *follower, pid_t pid)
{
	struct loader **link = find_loader(follower, pid), *loader = *link;

	if (loader)
		*link = loader->next;
	free(loader);
}

static void resume(struct follower *follower, pid_t tid, long signal)
{
	ptrace(*find_loader(follower, tid) ? PTRACE_SYSCALL : PTRACE_CONT, tid, 0L, signal);
}

static void release(struct follower *follower, pid_t tid, long signal)
{
	forget_loader(follower, tid);
	ptrace(PTRACE_DETACH, tid, 0L, signal);
}

static uint64_t instruction_pointer(pid_t tid)
{
	struct __ptrace_syscall_info info = {};

	ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info);
	return info.instruction_pointer;
}

static void on_loaded(struct follower *follower, pid_t pid)
{
	forget_loader(follower, pid);
	if (follower->examine(follower->context, pid, false))
		release(follower, pid, 0);
	else
		resume(follower, pid, 0);
}

static void on_exec(struct follower *follower, pid_t pid)
{
	uint64_t entry = instruction_pointer(pid);
	struct loader loader = { .pid = pid, .stops_left = LOADER_STOPS };
	struct mappings mappings;
	bool is_static;

	process_mappings(pid, &mappings);
	for (size_t i = 0; i < mappings.count; i++) {
		if (entry >= mappings.items[i].start && entry < mappings.items[i].end) {
			loader.start = mappings.items[i].start;
			loader.end = mappings.items[i].end;
		}
	}
	is_static = mappings.count < 2;
	mappings_free(&mappings);
	if (is_static) {
		on_loaded(follower, pid);
		return;
	}
	forget_loader(follower, pid);
	loader.next = follower->loaders;
	follower->loaders = must(malloc(sizeof(loader)));
	*follower->loaders = loader;
	resume(follower, pid, 0);
}

static void on_syscall(struct follower *follower, pid_t pid)
{
	struct loader *loader = *find_loader(follower, pid);
	uint64_t from = instruction_pointer(pid);

	if (loader && --loader->stops_left && from >= loader->start && from < loader->end)
		resume(follower, pid, 0);
	else
		on_loaded(follower, pid);
}

/* Both the new thread and its maker stop, in either order, and neither may run unwatched. */
static void on_birth(struct follower *follower, pid_t tid)
{
	if (process_status(tid, "Threads", 10) <= 1) {
		resume(follower, tid, 0);
		return;
	}
	follower->examine(follower->context, process_status(tid, "Tgid", 10), true);
	release(follower, tid, 0);
}

void follow_event(struct follower *follower, pid_t tid, int status)
{
	int signal = WSTOPSIG(status);

	if (!WIFSTOPPED(status)) {
		forget_loader(follower, tid);
		return;
	}
	switch (status >> 16) {
	case 0:
		if (signal == SYSCALL_STOP)
			on_syscall(follower, tid);
		else if (signal == SIGCHLD)
			resume(follower, tid, signal);
		else
			release(follower, tid, signal);
		break;
	case PTRACE_EVENT_EXEC:
		on_exec(follower, tid);
		break;
	case PTRACE_EVENT_CLONE:
		on_birth(follower, tid);
		break;
	case PTRACE_EVENT_STOP:
		/* Any other signal is job control, which must keep the task stopped. */
		if (signal == SIGTRAP)
			on_birth(follower, tid);
		else
			ptrace(PTRACE_LISTEN, tid, 0L, 0L);
		break;
	default:
		resume(follower, tid, 0);
	}
}
