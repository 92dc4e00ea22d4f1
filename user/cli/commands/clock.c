// SPDX-License-Identifier: GPL-2.0
/* The clock subcommand: the library's thread clock beside the system's. */
#include <errno.h>
#include <fcntl.h>
#include <linux/mutastat_device.h>
#include <mutastat.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "commands/commands.h"
#include "format/output.h"
#include "format/render.h"

#define BATCHES 15
#define QUERIES_PER_BATCH 2000
#define LIBRARY_CLOCK ((clockid_t)-1)

static int64_t time_batch_ns(clockid_t clock)
{
	int64_t start_ns = now_ns();
	struct timespec time;

	if (clock == LIBRARY_CLOCK)
		for (int i = 0; i < QUERIES_PER_BATCH; i++)
			mutastat_thread_cycles();
	else
		for (int i = 0; i < QUERIES_PER_BATCH; i++)
			clock_gettime(clock, &time);
	return now_ns() - start_ns;
}

/* The quickest batch is the one least disturbed by other work. */
static double overhead_ns(clockid_t clock)
{
	int64_t least_ns = INT64_MAX;

	for (int i = 0; i < BATCHES; i++) {
		int64_t batch_ns = time_batch_ns(clock);

		least_ns = MIN(least_ns, batch_ns);
	}
	return (double)least_ns / QUERIES_PER_BATCH;
}

static double resolution_ns(clockid_t clock)
{
	struct timespec step = {};

	clock_getres(clock, &step);
	return step.tv_sec * NS_PER_S + step.tv_nsec;
}

static void add_clock(json_object *rows, const char *name, clockid_t clock, double step_ns)
{
	json_object *row = append_object(rows);

	put(row, "name", new_text(name));
	put(row, "resolution_ns", new_ratio(step_ns));
	put(row, "overhead_ns", new_ratio(overhead_ns(clock)));
}

static const char *slow_reason(void)
{
	int fd = open(MUTASTAT_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0) {
		close(fd);
		return "the module offers no cycle counter that a program can read here";
	}
	if (errno == ENOENT)
		return MUTASTAT_DEVICE " is missing; run 'sudo modprobe mutastat'";
	return MUTASTAT_DEVICE " cannot be opened; give it mode 0666, and pass it into containers";
}

int command_clock(const struct invocation *call)
{
	static const struct { const char *name; clockid_t id; } clocks[] = {
		{ "CLOCK_THREAD_CPUTIME_ID", CLOCK_THREAD_CPUTIME_ID },
		{ "CLOCK_PROCESS_CPUTIME_ID", CLOCK_PROCESS_CPUTIME_ID },
		{ "CLOCK_MONOTONIC", CLOCK_MONOTONIC },
		{ "CLOCK_MONOTONIC_COARSE", CLOCK_MONOTONIC_COARSE },
	};
	json_object *report = new_document(), *rows;
	bool fast = !strcmp(mutastat_clock_source(), "module");

	put(report, "source", new_text(mutastat_clock_source()));
	put(report, "slow_reason", fast ? NULL : new_text(slow_reason()));
	put_int(report, "cycles_per_second", mutastat_cycles_per_second());
	put_int(report, "query_overhead_cycles", mutastat_query_overhead());
	rows = put_array(report, "clocks");
	add_clock(rows, "mutastat_thread_cycles", LIBRARY_CLOCK,
		  fast ? (double)NS_PER_S / mutastat_cycles_per_second() :
			 resolution_ns(CLOCK_THREAD_CPUTIME_ID));
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		add_clock(rows, clocks[i].name, clocks[i].id, resolution_ns(clocks[i].id));
	return output(&call->options, stdout, render_clocks, report);
}
