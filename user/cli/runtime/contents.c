// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/contents.h"

static struct contents mapped;
static struct sigaction old_action;
static volatile sig_atomic_t truncated;

static bool put_zeros(char *at, size_t size, int protection)
{
	return mmap(at, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == at;
}

/* The reader carries on, so that it frees all that it holds. A long jump would not let it. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	size_t offset = ((uintptr_t)info->si_addr - (uintptr_t)mapped.bytes) & -(size_t)getpagesize();

	(void)context;
	truncated = true;
	if (offset >= mapped.size || !put_zeros(mapped.bytes + offset, mapped.size - offset, PROT_READ))
		signal(number, SIG_DFL);
}

bool contents_map(struct contents *contents, int fd)
{
	struct sigaction guard = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	struct stat status;

	if (fstat(fd, &status))
		return false;
	mapped.size = status.st_size;
	mapped.bytes = mmap(NULL, mapped.size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapped.bytes == MAP_FAILED)
		return false;
	if (!put_zeros(mapped.bytes, getpagesize(), PROT_READ | PROT_WRITE) ||
	    pread(fd, mapped.bytes, getpagesize(), 0) < 0) {
		munmap(mapped.bytes, mapped.size);
		return false;
	}
	truncated = false;
	sigaction(SIGBUS, &guard, &old_action);
	*contents = mapped;
	return true;
}

bool contents_unmap(struct contents *contents)
{
	munmap(contents->bytes, contents->size);
	sigaction(SIGBUS, &old_action, NULL);
	return !truncated;
}
