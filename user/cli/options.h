/* SPDX-License-Identifier: GPL-2.0 */
/* The command line, after the subcommand's name. */
#ifndef MUTASTAT_CLI_OPTIONS_H
#define MUTASTAT_CLI_OPTIONS_H

#include <linux/mutastat.h>
#include <sys/types.h>

#include "util.h"

#define MAX_GC_GLOBS 32

/* What a subcommand takes. */
enum takes {
	TAKES_PID	= 1 << 0,
	TAKES_COMMAND	= 1 << 1,
	TAKES_OUTPUT	= 1 << 2,
	TAKES_SETUP	= 1 << 3,
	TAKES_DURATION	= 1 << 4,
	TAKES_NO_MODULE	= 1 << 5,
	TAKES_JSON	= 1 << 6,
};

struct options {
	pid_t pid;
	char **command;
	bool help;
	bool json;
	bool fast_clock;
	const char *output;
	const char *profile;
	const char *gc_globs[MAX_GC_GLOBS];
	unsigned int nr_gc_globs;
	unsigned int cpus;
	int64_t windows_ns[MUTASTAT_MAX_WINDOWS];
	unsigned int nr_windows;
	int64_t duration_ns;
	int64_t sample_period_ns;
	uint32_t goal_ppm;
};

/* argv[0] is the subcommand. Ends the program on a mistake. */
void options_parse(struct options *options, unsigned int takes, int argc, char **argv);
void options_help(unsigned int takes);

#endif
