// SPDX-License-Identifier: GPL-2.0
/* What the library must get right with or without the module. It is run both ways. */
#include <linux/mutastat_device.h>
#include <math.h>
#include <mutastat.h>
#include <sys/resource.h>

#include "harness.h"
#include "timing.h"

#define STEP_NS	(20 * MS)
#define EXPECT_WALL(seen, least, most)	EXPECT_TRUE(between(seen, least, most, 0))
#define EXPECT_CPU(seen, least, most)	EXPECT_TRUE(cpu_between(seen, least, most, CPU_SLACK_NS))

static bool has_module(void)
{
	return !access(MUTASTAT_DEVICE, F_OK);
}

/* Two steps of wall time, one of them on a CPU. */
static void work_and_rest(void)
{
	spin(STEP_NS);
	nap(STEP_NS);
}

TEST(source)
{
	struct mutastat_utilization result;
	int expected = has_module() ? 0 : -ENODEV;

	errno = EDOM;
	mutastat_thread_cycles();
	EXPECT_EQ(EDOM, errno);
	EXPECT_STREQ(has_module() ? "module" : "syscall", mutastat_clock_source());
	EXPECT_EQ(expected, mutastat_set_role(MUTASTAT_GC));
	EXPECT_EQ(expected, mutastat_read_utilization(&result));
	EXPECT_GT(0, mutastat_set_role(MUTASTAT_SERVICE + 1));
}

TEST(cycle_timer)
{
	uint64_t rate = mutastat_cycles_per_second();
	int64_t start_ns = wall_ns(), start_cpu_ns = cpu_ns();
	uint64_t counter = mutastat_counter(), cycles = mutastat_thread_cycles();
	uint64_t on_ns = mutastat_thread_cpu_ns(), off_ns = mutastat_thread_off_cpu_ns();
	uint64_t switches = mutastat_thread_switches();
	struct rusage usage;

	for (int i = 0; i < 3; i++)
		work_and_rest();
	switches = mutastat_thread_switches() - switches;
	off_ns = mutastat_thread_off_cpu_ns() - off_ns;
	on_ns = mutastat_thread_cpu_ns() - on_ns;
	cycles = mutastat_thread_cycles() - cycles;
	counter = mutastat_counter() - counter;
	getrusage(RUSAGE_THREAD, &usage);
	EXPECT_WALL(1e9 * counter / rate, 6 * STEP_NS, wall_ns() - start_ns);
	EXPECT_CPU(1e9 * cycles / rate, 3 * STEP_NS, cpu_ns() - start_cpu_ns);
	EXPECT_CPU(on_ns, 3 * STEP_NS, cpu_ns() - start_cpu_ns);
	EXPECT_CPU(off_ns, 2 * STEP_NS, wall_ns() - start_ns - 3 * STEP_NS);
	EXPECT_LE(3, switches);
	EXPECT_GE(usage.ru_nvcsw + usage.ru_nivcsw, (long)switches);
	/* A year of cycles does not overflow. */
	EXPECT_WALL(mutastat_cycles_to_ns(rate * 31536000), 31536000 * SECOND, 31536000 * SECOND);
}

TEST(query_overhead)
{
	uint64_t start = mutastat_thread_cycles(), overhead = mutastat_query_overhead();

	EXPECT_LT(0, overhead);
	/* It is a mean of many, which all took place just now. */
	EXPECT_LT(10 * overhead, mutastat_thread_cycles() - start);
}

static void *add_many(void *total)
{
	for (int i = 0; i < 200000; i++)
		mutastat_atomic_add(total, 1ULL << 32 | 1);
	return NULL;
}

TEST(atomic_add)
{
	uint64_t total = 0;
	pthread_t other = start_thread(add_many, &total);

	add_many(&total);
	pthread_join(other, NULL);
	EXPECT_EQ(400000 * (1ULL << 32 | 1) + 5, mutastat_atomic_add(&total, 5));
}

struct other {
	bool uses_library;
	pid_t tid;
	int stop;
};

static void *run_until_stopped(void *argument)
{
	struct other *other = argument;

	if (other->uses_library)
		mutastat_thread_cycles();
	spin(STEP_NS);
	__atomic_store_n(&other->tid, gettid(), __ATOMIC_SEQ_CST);
	while (!__atomic_load_n(&other->stop, __ATOMIC_SEQ_CST))
		work_and_rest();
	return NULL;
}

TEST(another_threads_cycles)
{
	uint64_t cycles;

	for (int uses_library = 0; uses_library < 2; uses_library++) {
		struct other other = { .uses_library = uses_library };
		pthread_t thread = start_thread(run_until_stopped, &other);
		clockid_t clock;

		ASSERT_EQ(0, pthread_getcpuclockid(thread, &clock));
		while (!__atomic_load_n(&other.tid, __ATOMIC_SEQ_CST))
			nap(MS);
		for (int i = 0; i < 12; i++) {
			int64_t before_ns = kernel_ns(clock);

			ASSERT_EQ(0, mutastat_thread_cycles_of(other.tid, &cycles));
			EXPECT_TRUE(cpu_between(mutastat_cycles_to_ns(cycles), before_ns,
						kernel_ns(clock), STEP_NS / 2));
			nap(STEP_NS / 3);
		}
		__atomic_store_n(&other.stop, 1, __ATOMIC_SEQ_CST);
		pthread_join(thread, NULL);
		/* It is joined a little before its last switch. */
		for (int i = 0; i < 5000 && !mutastat_thread_cycles_of(other.tid, &cycles); i++)
			nap(MS);
		EXPECT_EQ(-ESRCH, mutastat_thread_cycles_of(other.tid, &cycles));
	}
	EXPECT_EQ(-ESRCH, mutastat_thread_cycles_of(getppid(), &cycles));
	EXPECT_GT(0, mutastat_thread_cycles_of(-1, &cycles));
}

static int64_t reading_ns(const struct mutastat_stopwatch *watch)
{
	return mutastat_stopwatch_seconds(watch) * 1e9;
}

static void check_stopwatch(struct __test_metadata *_metadata, enum mutastat_time what,
			    int64_t (*truth_ns)(void), int64_t lap_ns, int64_t slack_ns)
{
	__auto_type agrees = what == MUTASTAT_CPU_TIME ? cpu_between : between;
	struct mutastat_stopwatch watch;
	int64_t most_ns = 0, stopped_ns;

	ASSERT_EQ(0, mutastat_stopwatch_init(&watch, what));
	EXPECT_EQ(0, mutastat_stopwatch_stop(&watch));
	EXPECT_EQ(0, reading_ns(&watch));
	for (int laps = 1; laps <= 2; laps++) {
		most_ns -= truth_ns();
		EXPECT_EQ(0, mutastat_stopwatch_start(&watch));
		work_and_rest();
		/* A second start loses nothing. */
		mutastat_stopwatch_start(&watch);
		EXPECT_LE(laps * lap_ns * 99 / 100 - slack_ns, reading_ns(&watch));
		EXPECT_EQ(0, mutastat_stopwatch_stop(&watch));
		most_ns += truth_ns();
		stopped_ns = reading_ns(&watch);
		EXPECT_TRUE(agrees(stopped_ns, laps * lap_ns, most_ns, slack_ns));
		spin(STEP_NS);
		EXPECT_EQ(0, mutastat_stopwatch_stop(&watch));
		EXPECT_EQ(stopped_ns, reading_ns(&watch));
	}
	most_ns = -truth_ns();
	mutastat_stopwatch_restart(&watch);
	work_and_rest();
	stopped_ns = reading_ns(&watch);
	EXPECT_TRUE(agrees(stopped_ns, lap_ns, most_ns + truth_ns(), slack_ns));
	mutastat_stopwatch_reset(&watch);
	spin(MS);
	EXPECT_EQ(0, reading_ns(&watch));
}

TEST(wall_stopwatch)
{
	check_stopwatch(_metadata, MUTASTAT_WALL_TIME, wall_ns, 2 * STEP_NS, 0);
}

TEST(cpu_stopwatch)
{
	check_stopwatch(_metadata, MUTASTAT_CPU_TIME, cpu_ns, STEP_NS, CPU_SLACK_NS);
}

static void *stop_both(void *argument)
{
	struct mutastat_stopwatch *watches = argument;

	require(!mutastat_stopwatch_stop(&watches[MUTASTAT_WALL_TIME]));
	require(mutastat_stopwatch_stop(&watches[MUTASTAT_CPU_TIME]) == -EPERM);
	require(isnan(mutastat_stopwatch_seconds(&watches[MUTASTAT_CPU_TIME])));
	return NULL;
}

TEST(stopwatch_on_another_thread)
{
	struct mutastat_stopwatch watches[2] = {};

	EXPECT_EQ(-EINVAL, mutastat_stopwatch_init(&watches[1], MUTASTAT_CPU_TIME + 1));
	mutastat_stopwatch_init(&watches[MUTASTAT_CPU_TIME], MUTASTAT_CPU_TIME);
	for (int i = 0; i < 2; i++)
		mutastat_stopwatch_start(&watches[i]);
	in_thread(stop_both, watches);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(0, mutastat_stopwatch_stop(&watches[i]));
		EXPECT_LT(0, reading_ns(&watches[i]));
	}
}

TEST(phases_of_every_kind)
{
	static const char *const names[] = { "pause", "stall", "work", "plain" };
	struct mutastat_phases phases;

	for (int kind = MUTASTAT_PAUSE; kind <= MUTASTAT_PLAIN; kind++) {
		int span = mutastat_span(names[kind], kind);
		int64_t start_ns = wall_ns(), start_cpu_ns = cpu_ns();

		ASSERT_EQ(0, mutastat_begin(span));
		work_and_rest();
		EXPECT_EQ(0, mutastat_end(span));
		mutastat_phases_thread(&phases);
		EXPECT_EQ(1, phases.spans[span].count);
		EXPECT_WALL(phases.spans[span].wall_ns, 2 * STEP_NS, wall_ns() - start_ns);
		EXPECT_CPU(phases.spans[span].cpu_ns, STEP_NS, cpu_ns() - start_cpu_ns);
		EXPECT_EQ(phases.spans[span].wall_ns, phases.spans[span].max_ns);
	}
}

TEST(increments_and_nesting)
{
	int outer = mutastat_span("outer", MUTASTAT_PLAIN);
	int inner = mutastat_span("inner", MUTASTAT_PLAIN);
	int64_t first_ns, second_ns;
	struct mutastat_phases phases;

	ASSERT_EQ(0, mutastat_begin(outer));
	first_ns = -wall_ns();
	ASSERT_EQ(0, mutastat_begin(inner));
	nap(2 * STEP_NS);
	EXPECT_EQ(0, mutastat_suspend(inner));
	first_ns += wall_ns();
	spin(STEP_NS);
	second_ns = -wall_ns();
	EXPECT_EQ(0, mutastat_resume(inner));
	nap(STEP_NS);
	EXPECT_EQ(0, mutastat_end(inner));
	second_ns += wall_ns();
	EXPECT_EQ(0, mutastat_end(outer));
	mutastat_phases_thread(&phases);
	EXPECT_EQ(1, phases.spans[inner].count);
	EXPECT_WALL(phases.spans[inner].wall_ns, 3 * STEP_NS, first_ns + second_ns);
	EXPECT_WALL(phases.spans[inner].max_ns, 2 * STEP_NS,
		    first_ns > second_ns ? first_ns : second_ns);
	EXPECT_LE(phases.spans[inner].cpu_ns + STEP_NS - CPU_SLACK_NS, phases.spans[outer].cpu_ns);
	EXPECT_EQ(outer, phases.longest_span);
	EXPECT_EQ(phases.spans[outer].wall_ns, phases.longest_ns);
}

TEST(used_and_clear)
{
	int slow = mutastat_span("slow", MUTASTAT_PLAIN);
	int empty = mutastat_span("empty", MUTASTAT_PLAIN);
	struct mutastat_phases phases;

	for (int collection = 0; collection < 2; collection++) {
		int span = collection ? empty : slow;

		mutastat_phases_thread(&phases);
		EXPECT_FALSE(phases.used);
		EXPECT_EQ(-1, phases.longest_span);
		EXPECT_EQ(0, phases.longest_ns);
		mutastat_begin(span);
		if (span == slow)
			nap(STEP_NS);
		mutastat_end(span);
		mutastat_phases_process(&phases);
		EXPECT_TRUE(phases.used);
		EXPECT_EQ(span, phases.longest_span);
		EXPECT_LT(0, phases.spans[span].wall_ns);
		span = collection ? slow : empty;
		EXPECT_EQ(0, phases.spans[span].count | phases.spans[span].wall_ns |
			     phases.spans[span].cpu_ns | phases.spans[span].max_ns);
		mutastat_phases_clear();
	}
}

static void *scan_roots(void *phases)
{
	int span = mutastat_span("roots", MUTASTAT_PLAIN);

	require(!mutastat_begin(span));
	spin(2 * MS);
	require(!mutastat_end(span));
	mutastat_phases_thread(phases);
	return NULL;
}

TEST(merge_and_exited_threads)
{
	struct mutastat_phases merged = {}, one, process;
	int span = mutastat_span("roots", MUTASTAT_PLAIN);
	struct mutastat_phase sum = {};

	for (int i = 0; i < 5; i++) {
		in_thread(scan_roots, &one);
		/* Nothing is inherited from the last owner of the slot. */
		EXPECT_EQ(1, one.spans[span].count);
		sum.count++;
		sum.wall_ns += one.spans[span].wall_ns;
		sum.cpu_ns += one.spans[span].cpu_ns;
		if (one.longest_ns > sum.max_ns)
			sum.max_ns = one.longest_ns;
		mutastat_phases_merge(&merged, &one);
	}
	EXPECT_EQ(0, memcmp(&sum, &merged.spans[span], sizeof(sum)));
	EXPECT_EQ(sum.max_ns, merged.longest_ns);
	EXPECT_EQ(span, merged.longest_span);
	EXPECT_TRUE(merged.used);
	mutastat_phases_process(&process);
	EXPECT_EQ(5, process.spans[span].count);
	EXPECT_WALL(process.spans[span].wall_ns, sum.wall_ns, sum.wall_ns);
	EXPECT_WALL(process.longest_ns, sum.max_ns, sum.max_ns);
	mutastat_phases_clear();
	mutastat_phases_process(&process);
	EXPECT_EQ(0, process.spans[span].count);
}

TEST(forked_child_keeps_to_itself)
{
	struct mutastat_phases phases;
	pid_t child;

	scan_roots(&phases);
	child = fork();
	if (!child) {
		scan_roots(&phases);
		require(phases.spans[mutastat_span("roots", MUTASTAT_PLAIN)].count >= 1);
		_exit(0);
	}
	EXPECT_TRUE(succeeds(child));
	mutastat_phases_process(&phases);
	EXPECT_EQ(1, phases.spans[mutastat_span("roots", MUTASTAT_PLAIN)].count);
}

TEST(unbalanced_marks)
{
	static const int bad_ids[] = { -1, -E2BIG, 2, MUTASTAT_SPANS_MAX, INT32_MAX, INT32_MIN };
	int spans[] = { mutastat_span("a", MUTASTAT_PLAIN), mutastat_span("b", MUTASTAT_WORK) };
	struct mutastat_phases phases;

	for (size_t i = 0; i < ARRAY_SIZE(bad_ids); i++) {
		EXPECT_EQ(-EINVAL, mutastat_begin(bad_ids[i]));
		EXPECT_EQ(-EINVAL, mutastat_end(bad_ids[i]));
		EXPECT_EQ(-EINVAL, mutastat_suspend(bad_ids[i]));
		EXPECT_EQ(-EINVAL, mutastat_resume(bad_ids[i]));
		EXPECT_EQ(-EINVAL, mutastat_pause_stopped(bad_ids[i]));
		EXPECT_TRUE(!mutastat_span_name(bad_ids[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(spans); i++) {
		EXPECT_EQ(-EINVAL, mutastat_end(spans[i]));
		EXPECT_EQ(-EINVAL, mutastat_suspend(spans[i]));
		EXPECT_EQ(-EINVAL, mutastat_resume(spans[i]));
		EXPECT_EQ(0, mutastat_begin(spans[i]));
		/* A span may nest in itself, and counts once. */
		EXPECT_EQ(0, mutastat_begin(spans[i]));
		EXPECT_EQ(0, mutastat_end(spans[i]));
		EXPECT_EQ(-EINVAL, mutastat_resume(spans[i]));
		EXPECT_EQ(-EINVAL, mutastat_pause_collection(spans[i]));
		EXPECT_EQ(0, mutastat_end(spans[i]));
		EXPECT_EQ(-EINVAL, mutastat_end(spans[i]));
		mutastat_phases_thread(&phases);
		EXPECT_EQ(1, phases.spans[spans[i]].count);
	}
}

TEST(names)
{
	char name[MUTASTAT_NAME_MAX + 2] = {};
	int longest;

	memset(name, 'x', MUTASTAT_NAME_MAX + 1);
	EXPECT_EQ(-ENAMETOOLONG, mutastat_span(name, MUTASTAT_PLAIN));
	EXPECT_EQ(-EINVAL, mutastat_span("", MUTASTAT_PLAIN));
	EXPECT_EQ(-EINVAL, mutastat_span(NULL, MUTASTAT_PLAIN));
	EXPECT_EQ(-EINVAL, mutastat_span("a", MUTASTAT_PLAIN + 1));
	longest = mutastat_span(name + 1, MUTASTAT_PLAIN);
	ASSERT_LE(0, longest);
	EXPECT_STREQ(name + 1, mutastat_span_name(longest));
	EXPECT_EQ(-EEXIST, mutastat_span(name + 1, MUTASTAT_PAUSE));
	for (int i = 1; i < MUTASTAT_SPANS_MAX; i++) {
		char numbered[16];
		int span;

		sprintf(numbered, "%d", i);
		span = mutastat_span(numbered, MUTASTAT_PLAIN);
		EXPECT_EQ(0, mutastat_begin(span));
		EXPECT_EQ(0, mutastat_end(span));
	}
	EXPECT_EQ(-E2BIG, mutastat_span("one more", MUTASTAT_PLAIN));
	EXPECT_EQ(longest, mutastat_span(name + 1, MUTASTAT_PLAIN));
}

TEST_HARNESS_MAIN
