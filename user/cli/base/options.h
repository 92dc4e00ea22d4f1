/* SPDX-License-Identifier: GPL-2.0 */
/* The command line, after the subcommand's name. */
#ifndef MUTASTAT_CLI_OPTIONS_H
#define MUTASTAT_CLI_OPTIONS_H

#include <linux/mutastat.h>
#include <sys/types.h>

#include "base/util.h"

#define MAX_GC_GLOBS 32
#define MAX_BUDGETS 32

/* What a subcommand takes. */
enum takes {
	TAKES_PID	= 1 << 0,
	TAKES_COMMAND	= 1 << 1,
	TAKES_OUTPUT	= 1 << 2,
	TAKES_SETUP	= 1 << 3,
	TAKES_DURATION	= 1 << 4,
	TAKES_NO_MODULE	= 1 << 5,
	TAKES_JSON	= 1 << 6,
	TAKES_FILE	= 1 << 7,
	TAKES_FILES	= 1 << 8,
	TAKES_BUDGETS	= 1 << 9,
	TAKES_RANGE	= 1 << 10,
	TAKES_LISTEN	= 1 << 11,
	TAKES_TIMELINE	= 1 << 12,
	TAKES_MAYBE_PID	= 1 << 13,
	TAKES_PROFILE	= 1 << 14,
	TAKES_PMU	= 1 << 15,
};

struct options {
	pid_t pid;
	char **command;
	bool help;
	bool json;
	bool fast_clock;
	bool timeline;
	bool pmu;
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
	int64_t epoch_ns;
	char **files;			/* ends in NULL */
	const char *html, *trace;	/* paths; "-" is standard output */
	const char *budgets[MAX_BUDGETS];
	unsigned int nr_budgets;
	int64_t from_ns, to_ns;		/* since the watch began; 0 if not given */
	const char *listen;
};

/* argv[0] is the subcommand. Ends the program on a mistake. */
void options_parse(struct options *options, unsigned int takes, int argc, char **argv);
/* Ends the program, naming @option, unless @text is a time above 0. */
int64_t parse_duration(const char *option, const char *text);
void options_help(unsigned int takes);

#endif
