// SPDX-License-Identifier: GPL-2.0
/*
 * Knows nothing of mutastat, and reads its CPU clock through libc. With "ordeal" it checks
 * that clock; otherwise it prints how many of READS readings entered the kernel.
 */
#include <string.h>
#include <ucontext.h>

#include "../ordeal.h"

#define READS 5000

static clockid_t same_clock;
static volatile int calls;

static int64_t libc_ns(void)
{
	struct timespec now;

	require(!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now));
	require(now.tv_nsec >= 0 && now.tv_nsec < SECOND);
	return now.tv_sec * SECOND + now.tv_nsec;
}

/* Answers the trapped call, from the same clock under its other id. */
static void count_call(int number, siginfo_t *info, void *context)
{
	mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;

	require(number == SIGSYS && info->si_syscall == SYS_clock_gettime);
#ifdef __x86_64__
	state->gregs[REG_RAX] = syscall(SYS_clock_gettime, same_clock, state->gregs[REG_RSI]);
#else
	state->regs[0] = syscall(SYS_clock_gettime, same_clock, state->regs[1]);
#endif
	calls++;
}

static void count_calls(void)
{
	struct sigaction action = { .sa_sigaction = count_call, .sa_flags = SA_SIGINFO };

	libc_ns();
	pthread_getcpuclockid(pthread_self(), &same_clock);
	sigaction(SIGSYS, &action, NULL);
	/* The clock's id is also a descriptor's number, so say the answer and leave at once. */
	filter_calls(offsetof(struct seccomp_data, args[0]), CLOCK_THREAD_CPUTIME_ID,
		     SECCOMP_RET_TRAP, SECCOMP_RET_ALLOW);
	for (int i = 0; i < READS; i++)
		libc_ns();
	dprintf(STDOUT_FILENO, "%d %d\n", calls, READS);
	_exit(0);
}

/* Each wake-up parts the kernel's figure from the cycles, as deducted steal time would. */
static void check_drift(void)
{
	int64_t before_ns, seen_ns;

	for (int i = 0; i < 1500; i++) {
		nap(MS / 10);
		read_forwards();
	}
	read_for(20 * MS);
	before_ns = cpu_ns();
	seen_ns = libc_ns();
	fprintf(stderr, "# after 1500 wake-ups: %+.3f ms\n", (seen_ns - before_ns) / 1e6);
	require(seen_ns >= before_ns - CPU_SLACK_NS && seen_ns <= cpu_ns() + CPU_SLACK_NS);
}

int main(int argc, char **argv)
{
	struct timespec now;
	int64_t before_ns = wall_ns();

	/* Other clocks, and errors, pass through. */
	require(!clock_gettime(CLOCK_MONOTONIC, &now) && clock_gettime(12345, &now) == -1);
	require(now.tv_sec * SECOND + now.tv_nsec >= before_ns);
	if (argc < 2 || strcmp(argv[1], "ordeal"))
		count_calls();
	may_catch_up = true;
	require(survives(libc_ns, EVERYTHING));
	check_drift();
	return 0;
}
