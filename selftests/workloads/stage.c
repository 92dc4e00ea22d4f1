// SPDX-License-Identifier: GPL-2.0
/*
 * A make-believe runtime that stages pauses and collections through the library. Each line of
 * input is "VERB A B", and is answered by a line of numbers.
 */
#include <mutastat.h>
#include <semaphore.h>

#include "../timing.h"

static int pause_span, stall_span;
static int64_t straggle_ns;
static sem_t asked, stopped;

static void *straggle(void *unused)
{
	prctl(PR_SET_NAME, "straggler");
	for (;;) {
		while (sem_wait(&asked))
			;
		spin(straggle_ns);
		sem_post(&stopped);
	}
	return unused;
}

static void *stay_busy(void *is_collector)
{
	require(!mutastat_set_role(is_collector ? MUTASTAT_GC : MUTASTAT_MUTATOR));
	prctl(PR_SET_NAME, is_collector ? "burn-gc" : "burn-app");
	move_to(!!is_collector);
	for (;;)
		spin(SECOND);
	return NULL;
}

static void read_line(int64_t unused __attribute__((unused)))
{
	char line[16];

	require(fgets(line, sizeof(line), stdin));
}

/* Says the times on both sides of the pause. */
static void stop_the_world(int64_t stopping_ns, void (*collect)(int64_t), int64_t length_ns)
{
	printf("%ld ", wall_ns());
	require(!mutastat_begin(pause_span));
	if (stopping_ns) {
		straggle_ns = stopping_ns;
		sem_post(&asked);
		while (sem_wait(&stopped))
			;
	}
	require(!mutastat_pause_stopped(pause_span) && !mutastat_pause_collection(pause_span));
	collect(length_ns);
	require(!mutastat_end(pause_span));
	printf("%ld ", wall_ns());
}

/* A pause, a stall and a collection, as many times over. */
static void make_events(long rounds)
{
	static uint64_t id;

	while (rounds--) {
		require(!mutastat_begin(pause_span) && !mutastat_end(pause_span));
		require(!mutastat_begin(stall_span) && !mutastat_end(stall_span));
		require(!mutastat_collected(id++, MUTASTAT_YOUNG));
		nap(MS);
	}
}

static void work_as(enum mutastat_thread_role role, int64_t length_ns)
{
	require(!mutastat_set_role(role));
	spin(length_ns);
	require(!mutastat_set_role(MUTASTAT_MUTATOR));
}

static void say_collections(void)
{
	struct mutastat_collections own;

	require(!mutastat_read_collections(&own));
	printf("%lu %f %f %f %f %d", own.count, own.gcu, own.mu, own.mean, own.average, own.advice);
}

static void obey(const char *verb, long a, long b)
{
	if (!strcmp(verb, "pause"))
		stop_the_world(a, spin, b);
	else if (!strcmp(verb, "pause-for-input"))
		stop_the_world(0, read_line, 0);
	else if (!strcmp(verb, "events"))
		make_events(a);
	else if (!strcmp(verb, "work"))
		work_as(a, b);
	else if (!strcmp(verb, "collected"))
		printf("%d", mutastat_collected(a, b));
	else if (!strcmp(verb, "read"))
		say_collections();
	else if (!strcmp(verb, "burn"))
		start_thread(stay_busy, a ? &asked : NULL);
	else
		abort();
}

int main(void)
{
	char line[128], verb[32];
	long a, b;

	prctl(PR_SET_NAME, "stage");
	sem_init(&asked, 0, 0);
	sem_init(&stopped, 0, 0);
	pause_span = mutastat_span("pause", MUTASTAT_PAUSE);
	stall_span = mutastat_span("stall", MUTASTAT_STALL);
	start_thread(straggle, NULL);
	while (puts("") >= 0 && !fflush(stdout) && fgets(line, sizeof(line), stdin)) {
		require(sscanf(line, "%31s %ld %ld", verb, &a, &b) == 3);
		obey(verb, a, b);
	}
	return 0;
}
