// SPDX-License-Identifier: GPL-2.0
/*
 * A process whose threads do exactly what a test tells them.
 *
 * It prints its pid, then reads lines of "TID VERB NUMBER NUMBER NAME", has that
 * thread obey, and answers each with a line of two numbers. NAME is in
 * hexadecimal, so that it can hold any byte. It exits at the end of its input.
 */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define MAX_THREADS	16
#define MAX_SAMPLES	100000
#define SAMPLE_GAP_NS	500000
#define SMALL_STACK	65536
#define NAME_BYTES	16

struct sample {
	uint64_t before_ns, cpu_ns, after_ns;
};

static struct thread {
	pthread_t handle;
	pid_t tid;
	sem_t ordered;
	atomic_size_t nr_samples;
	struct sample *samples;
} threads[MAX_THREADS];
static unsigned int nr_threads;

static struct {
	char verb[16];
	unsigned long a, b;
	char name[NAME_BYTES];
} order;
static sem_t answered;

static uint64_t read_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void answer(unsigned long a, unsigned long b)
{
	dprintf(STDOUT_FILENO, "%lu %lu\n", a, b);
	sem_post(&answered);
}

static struct thread *find_thread(pid_t tid)
{
	for (unsigned int i = 0; i < nr_threads; i++)
		if (threads[i].tid == tid)
			return &threads[i];
	errx(1, "no thread %d", tid);
}

static pthread_t launch(void *(*body)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t handle;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	if (pthread_create(&handle, &attributes, body, argument))
		errx(1, "cannot create a thread");
	pthread_attr_destroy(&attributes);
	return handle;
}

static void *spin(void *duration_ns)
{
	uint64_t end_ns = read_ns(CLOCK_MONOTONIC) + *(unsigned long *)duration_ns;

	while (read_ns(CLOCK_MONOTONIC) < end_ns)
		;
	return NULL;
}

static void *sleep_forever(void *unused)
{
	pause();
	return unused;
}

/* Keeps a record of the kernel's clock for this thread, for any moment to be looked up later. */
static void stay_busy(struct thread *self)
{
	unsigned long gap_ns = SAMPLE_GAP_NS;

	self->samples = calloc(MAX_SAMPLES, sizeof(*self->samples));
	while (self->nr_samples < MAX_SAMPLES) {
		struct sample *sample = &self->samples[self->nr_samples];

		sample->before_ns = read_ns(CLOCK_MONOTONIC);
		sample->cpu_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
		sample->after_ns = read_ns(CLOCK_MONOTONIC);
		if (!self->nr_samples++)
			answer(0, 0);
		spin(&gap_ns);
	}
	errx(1, "left busy for too long");
}

/* The least and the most that a busy thread's clock can have read at a past moment. */
static void answer_cpu_at(struct thread *thread, uint64_t time_ns)
{
	const struct sample *low = thread->samples, *high = low;

	while (thread->samples[thread->nr_samples - 1].before_ns < time_ns)
		usleep(1000);
	for (; high->before_ns < time_ns; high++)
		if (high->after_ns <= time_ns)
			low = high;
	answer(low->cpu_ns, high->cpu_ns);
}

static void *serve(void *thread);

static int is(const char *verb)
{
	return !strcmp(order.verb, verb);
}

static void obey(struct thread *self)
{
	if (is("new") && nr_threads < MAX_THREADS) {
		launch(serve, &threads[nr_threads++]);
		return;
	}
	if (is("cpu-at")) {
		answer_cpu_at(find_thread(order.a), order.b);
		return;
	}
	if (is("busy")) {
		stay_busy(self);
	} else if (is("spin")) {
		spin(&order.a);
	} else if (is("name")) {
		prctl(PR_SET_NAME, order.name);
	} else if (is("name-other")) {
		pthread_setname_np(find_thread(order.a)->handle, order.name);
	} else if (is("brief-threads")) {
		while (order.a--)
			pthread_join(launch(spin, &order.b), NULL);
	} else if (is("sleepers")) {
		while (order.a--)
			launch(sleep_forever, NULL);
	} else if (is("exec")) {
		execl("/proc/self/exe", "puppet", NULL);
		err(1, "exec");
	} else {
		errx(1, "cannot %s", order.verb);
	}
	answer(0, 0);
}

static void introduce(struct thread *self)
{
	self->handle = pthread_self();
	self->tid = gettid();
	sem_init(&self->ordered, 0, 0);
	answer(self->tid, 0);
}

static void *serve(void *thread)
{
	struct thread *self = thread;

	prctl(PR_SET_NAME, order.name);
	introduce(self);
	for (;;)
		if (!sem_wait(&self->ordered))
			obey(self);
	return NULL;
}

static struct thread *read_order(void)
{
	char line[128], hex[2 * NAME_BYTES - 1] = "";
	int tid;

	if (!fgets(line, sizeof(line), stdin))
		exit(0);
	memset(&order, 0, sizeof(order));
	if (sscanf(line, "%d %15s %lu %lu %30s", &tid, order.verb, &order.a, &order.b, hex) < 4)
		errx(1, "bad order: %s", line);
	for (size_t i = 0; i < strlen(hex) / 2; i++)
		order.name[i] = strtol((char []){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	return find_thread(tid);
}

int main(void)
{
	struct thread *leader = &threads[nr_threads++], *thread;

	sem_init(&answered, 0, 0);
	introduce(leader);
	for (;;) {
		while (sem_wait(&answered))
			;
		thread = read_order();
		if (thread == leader)
			obey(leader);
		else
			sem_post(&thread->ordered);
	}
}
