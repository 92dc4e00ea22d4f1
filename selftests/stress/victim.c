// SPDX-License-Identifier: GPL-2.0
/*
 * usage: victim sites|busy|calm|exec
 *
 * The only program that is ever probed. 'busy' and 'calm' call its sites from two threads, with
 * or without rest, and stay in a pause for good after SIGUSR1. 'exec' runs itself again from
 * its second thread. A byte of output says that it has started, or is stuck in that pause.
 */
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "timing.h"
#include "victim.h"

#define __probed __attribute__((noipa))

static volatile unsigned short semaphore __attribute__((section(".data")));
static volatile sig_atomic_t stuck;
static void (*between_calls)(int64_t ns);

static void announce(void)
{
	require(write(STDOUT_FILENO, "", 1) == 1);
}

static __probed long victim_step(long number, const long *memory, long negative)
{
	return number + *memory + negative;
}

static __probed int victim_guarded(void)
{
	return semaphore;
}

static __probed void victim_pause(long number)
{
	if (stuck) {
		announce();
		for (;;)
			pause();
	}
	victim_step(number, &number, -number);
	between_calls(MS);
}

static void *collect(void *name)
{
	prctl(PR_SET_NAME, name);
	for (long number = 0; ; number++) {
		victim_pause(number % 4);
		victim_guarded();
		between_calls(between_calls == nap ? 20 * MS : MS);
	}
	return NULL;
}

static void *exec_again(void *argv)
{
	prctl(PR_SET_NAME, "gc-execs");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	nap(20 * MS);
	execv(*(char **)argv, argv);
	_exit(1);
}

static uint64_t file_offset(uintptr_t address)
{
	const Elf64_Phdr *segment = (void *)getauxval(AT_PHDR);

	while (segment->p_type != PT_LOAD || address - segment->p_vaddr >= segment->p_filesz)
		segment++;
	return address - segment->p_vaddr + segment->p_offset;
}

static void get_stuck(int number)
{
	stuck = number;
}

int main(int argc, char **argv)
{
	require(argc == 2);
	if (!strcmp(argv[1], "sites")) {
		struct victim_sites sites = {
			.pause = file_offset((uintptr_t)victim_pause),
			.step = file_offset((uintptr_t)victim_step),
			.guarded = file_offset((uintptr_t)victim_guarded),
			.semaphore = file_offset((uintptr_t)&semaphore),
		};

		return write(STDOUT_FILENO, &sites, sizeof(sites)) != sizeof(sites);
	}
	signal(SIGUSR1, get_stuck);
	between_calls = strcmp(argv[1], "busy") ? nap : spin;
	if (strcmp(argv[1], "exec"))
		start_thread(collect, "gc-0");
	else
		start_thread(exec_again, argv);
	announce();
	collect("app-0");
}
