// SPDX-License-Identifier: GPL-2.0
/* The thread clock that the module keeps, against the kernel's own. */
#include <grp.h>
#include <mutastat.h>

#include "harness.h"
#include "ordeal.h"

#define NOBODY	65534
#define CROWD	10000

static int64_t library_ns(void)
{
	return mutastat_cycles_to_ns(mutastat_thread_cycles());
}

static void require_module(void)
{
	require(!strcmp(mutastat_clock_source(), "module"));
}

static void require_reading(void)
{
	int64_t before_ns = cpu_ns(), seen_ns = library_ns();

	/* Wide, for a stall in a wake-up; whoever else's clock it might be is further off. */
	require(cpu_between(seen_ns, before_ns, cpu_ns(), 20 * MS));
}

/* The clock is this thread's: it has the kernel's total, runs with it and stops with it. */
static void require_own_clock(void)
{
	int64_t outer_ns, seen_ns;

	require_module();
	require_reading();
	outer_ns = cpu_ns();
	seen_ns = library_ns();
	spin(20 * MS);
	nap(20 * MS);
	seen_ns = library_ns() - seen_ns;
	require(cpu_between(seen_ns, 20 * MS, cpu_ns() - outer_ns, CPU_SLACK_NS));
}

static void require_own_clock_in(pid_t child)
{
	if (!child) {
		require_own_clock();
		_exit(0);
	}
	require(succeeds(child));
}

static bool survives_with_module(int upsets)
{
	require_module();
	return survives(library_ns, upsets);
}

TEST(preemption)
{
	EXPECT_TRUE(survives_with_module(PREEMPTION));
}

TEST(migration)
{
	EXPECT_TRUE(survives_with_module(MIGRATION));
}

TEST(sleeps)
{
	EXPECT_TRUE(survives_with_module(SLEEPS));
}

TEST(signals)
{
	EXPECT_TRUE(survives_with_module(SIGNALS));
}

TEST(everything_at_once)
{
	EXPECT_TRUE(survives_with_module(EVERYTHING));
}

TEST(first_read_in_a_signal_handler)
{
	spin(50 * MS);
	tested_ns = library_ns;
	signal(SIGALRM, read_in_handler);
	raise(SIGALRM);
	EXPECT_TRUE(cpu_between(latest_ns, 50 * MS, cpu_ns(), CPU_SLACK_NS));
	require_own_clock();
}

static void use_fast_paths(int span)
{
	struct mutastat_stopwatch watch;

	require(mutastat_thread_cycles() && mutastat_thread_cpu_ns() && mutastat_counter());
	mutastat_thread_off_cpu_ns();
	mutastat_thread_switches();
	for (int what = MUTASTAT_WALL_TIME; what <= MUTASTAT_CPU_TIME; what++) {
		require(!mutastat_stopwatch_init(&watch, what));
		require(!mutastat_stopwatch_start(&watch) && !mutastat_stopwatch_stop(&watch));
		require(mutastat_stopwatch_seconds(&watch) >= 0);
	}
	require(!mutastat_begin(span) && !mutastat_suspend(span));
	require(!mutastat_resume(span) && !mutastat_end(span));
}

TEST(no_system_call)
{
	pid_t child = fork();

	if (!child) {
		int span = mutastat_span("plain", MUTASTAT_PLAIN);

		use_fast_paths(span);
		filter_calls(offsetof(struct seccomp_data, nr), SYS_exit_group, SECCOMP_RET_ALLOW,
			     SECCOMP_RET_KILL_PROCESS);
		for (int i = 0; i < 20000; i++)
			use_fast_paths(span);
		_exit(0);
	}
	EXPECT_TRUE(succeeds(child));
}

TEST(after_fork)
{
	require_own_clock();
	spin(100 * MS);
	require_own_clock_in(fork());
	require_own_clock();
}

/* No pthread_atfork() handler runs. */
TEST(after_raw_clone)
{
	require_own_clock();
	spin(100 * MS);
	require_own_clock_in(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
	require_own_clock();
}

static void *exec_self(void *unused)
{
	require_own_clock();
	spin(100 * MS);
	execl("/proc/self/exe", "after-exec", NULL);
	_exit(1);
	return unused;
}

TEST(after_exec)
{
	exec_self(NULL);
}

/* The thread takes over the leader's id. */
TEST(after_exec_by_another_thread)
{
	require_own_clock();
	in_thread(exec_self, NULL);
}

static void become_nobody(void)
{
	require(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
}

TEST(ordinary_user)
{
	become_nobody();
	require_own_clock();
}

TEST(new_namespaces)
{
	uint64_t cycles;
	pid_t child;

	become_nobody();
	require_own_clock();
	ASSERT_EQ(0, unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET));
	child = fork();
	if (!child) {
		require(gettid() == 1);
		require_own_clock();
		require(!mutastat_thread_cycles_of(1, &cycles));
		require(cpu_between(mutastat_cycles_to_ns(cycles), 20 * MS, cpu_ns(), CPU_SLACK_NS));
	}
	require_own_clock_in(child);
}

static pthread_barrier_t everyone;
static int ahead;

static void *join_crowd(void *unused)
{
	int64_t start_ns = wall_ns(), first_ns = library_ns(), last_ns;

	require_module();
	pthread_barrier_wait(&everyone);
	last_ns = library_ns();
	require(last_ns > first_ns && between(last_ns - first_ns, 0, wall_ns() - start_ns, 0));
	/* A clock that ran through the wait, or a neighbour's, would be ahead. */
	if (!cpu_between(last_ns, 0, cpu_ns(), 20 * MS))
		__atomic_add_fetch(&ahead, 1, __ATOMIC_RELAXED);
	return unused;
}

TEST(ten_thousand_threads)
{
	static pthread_t threads[CROWD];

	pthread_barrier_init(&everyone, NULL, CROWD + 1);
	for (int i = 0; i < CROWD; i++)
		threads[i] = start_thread(join_crowd, NULL);
	require_own_clock();
	pthread_barrier_wait(&everyone);
	for (int i = 0; i < CROWD; i++)
		require(!pthread_join(threads[i], NULL));
	/*
	 * If the host stops a CPU between the scheduler's reading of its clock and the switch,
	 * the kernel charges that to the next thread, and the hook to this one.
	 */
	EXPECT_LE(ahead, CROWD / 1000);
}

int main(int argc, char **argv)
{
	if (strcmp(argv[0], "after-exec"))
		return test_harness_run(argc, argv);
	require_own_clock();
	return 0;
}
