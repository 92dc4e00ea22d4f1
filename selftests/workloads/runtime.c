// SPDX-License-Identifier: GPL-2.0
/*
 * A program that describes itself through the library, as it is told. Each line of input is
 * "VERB A B NAME-IN-HEX", and is answered by a line of numbers.
 */
#include <linux/mutastat_device.h>
#include <mutastat.h>

#include "../timing.h"

static void say(int64_t number)
{
	printf("%ld ", number);
}

/* Says the times on both sides of each mark, and the CPU time around the whole. */
static void run_span(int span, int64_t length_ns, void (*pass)(int64_t))
{
	int64_t start_cpu_ns = cpu_ns(), times_ns[4];

	times_ns[0] = wall_ns();
	require(!mutastat_begin(span));
	times_ns[1] = wall_ns();
	pass(length_ns);
	times_ns[2] = wall_ns();
	require(!mutastat_end(span));
	times_ns[3] = wall_ns();
	for (int i = 0; i < 4; i++)
		say(times_ns[i]);
	say(cpu_ns() - start_cpu_ns);
}

static void say_utilization(void)
{
	struct mutastat_utilization result;

	require(!mutastat_read_utilization(&result) && !result.lost_marks);
	say(result.pauses);
	say(result.stalls);
	say(result.gc_ns);
	for (unsigned int i = 0; i < result.nr_windows; i++) {
		const struct mutastat_mmu *mmu = &result.mmu[i];

		printf("%lu %f %f %f ", mmu->window_ns, mmu->pause, mmu->cpu, mmu->effective);
	}
}

/* Overwrites the first slots of the shared phases, and says how many bytes. */
static void scribble(int seed)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	size_t size = 0;
	char line[512];

	srand(seed);
	while (fgets(line, sizeof(line), maps)) {
		unsigned char *start = (unsigned char *)strtoul(line, NULL, 16);

		if (!strstr(line, MUTASTAT_DEVICE) || !strstr(line, " rw-s "))
			continue;
		for (size = 0; size < 4 * sizeof(struct mutastat_phase_slot); size++)
			start[size] = seed > 0 ? rand() : seed;
	}
	fclose(maps);
	say(size);
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void obey(const char *verb, long a, long b, const char *name)
{
	if (!strcmp(verb, "span"))
		say(mutastat_span(name, a));
	else if (!strcmp(verb, "begin"))
		say(mutastat_begin(a));
	else if (!strcmp(verb, "role"))
		say(mutastat_set_role(a));
	else if (!strcmp(verb, "spin"))
		run_span(a, b, spin);
	else if (!strcmp(verb, "nap"))
		run_span(a, b, nap);
	else if (!strcmp(verb, "utilization"))
		say_utilization();
	else if (!strcmp(verb, "scribble"))
		scribble(a);
	else if (!strcmp(verb, "bystander"))
		start_thread(sleep_for_ever, NULL);
	else
		abort();
}

int main(void)
{
	char line[512];

	say(getpid());
	while (puts("") >= 0 && !fflush(stdout) && fgets(line, sizeof(line), stdin)) {
		char verb[16], name[128] = {};
		int used, length = 0;
		long a, b;

		require(sscanf(line, "%15s %ld %ld %n", verb, &a, &b, &used) == 3);
		while (sscanf(line + used + 2 * length, "%2hhx", (unsigned char *)name + length) > 0)
			length++;
		obey(verb, a, b, name);
	}
	return 0;
}
