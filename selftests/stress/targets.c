// SPDX-License-Identifier: GPL-2.0
#include <mutastat.h>
#include <stdatomic.h>

#include "guest.h"
#include "targets.h"

#define CROWD	6
#define HOG_NS	(600 * MS)

/* A storm rests between bursts, or a slow guest would get nothing else done. */
static void rest(void)
{
	nap(below(40 * MS));
}

static void run_crowd(void (*body)(void), int size)
{
	pthread_t threads[size];

	for (int i = 0; i < size; i++)
		start_thread_with_dice(&threads[i], body);
	for (int i = 0; i < size; i++)
		require(!pthread_join(threads[i], NULL));
}

static const char *any_name(void)
{
	return pick("gc-0", "gc-young", "app-1", "app-7", "jit", "", "a b\n\377");
}

static void live_briefly(void)
{
	prctl(PR_SET_NAME, any_name());
	if (one_in(2))
		nap(below(MS));
	tally("thread made", 0);
}

void storm_threads(void)
{
	for (;; rest())
		run_crowd(live_briefly, 1 + below(CROWD));
}

static void fork_once(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	expect("process forked", succeeds(child) ? 0 : -ECHILD);
}

void storm_forks(void)
{
	for (;; rest())
		run_crowd(fork_once, 2);
}

static pthread_t leader;

static void rename_often(void)
{
	for (int i = 0; i < 20; i++)
		expect("thread renamed",
		       -pthread_setname_np(one_in(4) ? leader : pthread_self(), any_name()));
}

void storm_renames(void)
{
	leader = pthread_self();
	for (;; rest())
		run_crowd(rename_often, 2);
}

static int spans[8];

static void mark_spans(void)
{
	uint64_t before = mutastat_thread_cycles();

	mutastat_set_role(below(MUTASTAT_SERVICE + 1));
	for (int left = below(20); left; left--) {
		int span = spans[below(ARRAY_SIZE(spans))];
		uint64_t now = mutastat_thread_cycles();

		expect("library clock read", now >= before ? 0 : -ERANGE);
		before = now;
		expect("library span begun", mutastat_begin(span));
		if (one_in(4))
			nap(below(MS));
		/* The thread's exit must close what it leaves open. */
		if (left == 1 && one_in(2))
			return;
		mutastat_end(span);
	}
	mutastat_collected(roll(), below(MUTASTAT_OLD_MARKING_DONE + 1));
	mutastat_series_add("freed_bytes", below(1000), below(SECOND));
}

void name_spans(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(spans); i++) {
		char name[] = { 'a' + i, 0 };

		spans[i] = mutastat_span(name, i < MUTASTAT_PLAIN ? i : MUTASTAT_PLAIN);
		require(spans[i] >= 0);
	}
}

void use_library(void)
{
	name_spans();
	for (;; rest()) {
		struct mutastat_utilization figures;

		run_crowd(mark_spans, 1 + below(CROWD));
		expect("library figures read", mutastat_read_utilization(&figures));
	}
}

static pthread_barrier_t hogs_ready;

/* Every other one naps above the rest, so that the counts which the worker must merge change. */
static void hog(void)
{
	static atomic_int started;
	bool naps = started++ % 2;

	require(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 + naps }));
	pthread_barrier_wait(&hogs_ready);
	for (int64_t until_ns = wall_ns() + HOG_NS; wall_ns() < until_ns;)
		if (naps)
			nap(MS / 10);
}

void hog_cpus(void)
{
	int hogs = 2 * sysconf(_SC_NPROCESSORS_CONF);

	pthread_barrier_init(&hogs_ready, NULL, hogs);
	require(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	run_crowd(hog, hogs);
}
