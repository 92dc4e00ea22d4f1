// SPDX-License-Identifier: GPL-2.0
/*
 * mutastat, the command. A measurement passes through these folders in order:
 *
 *   commands/  one driver for each subcommand
 *   discover/  which processes to watch: a command's descendants, or the whole machine's
 *   runtime/   which runtime a process has, and where its probes go
 *   module/    requests to the kernel module, and its replies
 *   report/    the one model of a measurement, which is JSON
 *   format/    that model as text, HTML, a trace or metrics
 *
 * base/ has what they all use, the options among it.
 */
#include <locale.h>
#include <mutastat_version.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "format/output.h"
#include "module/kernel.h"
#include "report/budget.h"
#include "runtime/catalog.h"

#define MEASURES (TAKES_OUTPUT | TAKES_SETUP | TAKES_PMU)

static const struct command {
	const char *name;
	int (*run)(const struct invocation *call);
	unsigned int takes;
	const char *summary;
} commands[] = {
	{ "run", command_run, TAKES_COMMAND | MEASURES | TAKES_BUDGETS,
	  "run a command, and report on standard error when it ends" },
	{ "attach", command_attach, TAKES_PID | MEASURES | TAKES_DURATION | TAKES_BUDGETS,
	  "measure a process until it ends, Ctrl-C or --for" },
	{ "watch", command_watch, TAKES_PID | MEASURES, "start a watch that stays until unwatch" },
	{ "unwatch", command_unwatch, TAKES_PID, "end that watch and drop its results" },
	{ "show", command_show, TAKES_PID | TAKES_OUTPUT | TAKES_RANGE,
	  "report on a watched process" },
	{ "reset", command_reset, TAKES_PID, "clear a watch's minima and maxima" },
	{ "list", command_list, TAKES_OUTPUT, "list the watches that you may read" },
	{ "threads", command_threads, TAKES_PID | MEASURES | TAKES_DURATION,
	  "show each thread's role, CPU time and phases" },
	{ "events", command_events,
	  TAKES_PID | TAKES_JSON | TAKES_SETUP | TAKES_DURATION | TAKES_TIMELINE,
	  "stream pauses, stalls, collections and samples as they happen" },
	{ "top", command_top, TAKES_SETUP, "every known runtime, live, by GC cost" },
	{ "report", command_report,
	  TAKES_FILE | TAKES_JSON | TAKES_BUDGETS | TAKES_RANGE | TAKES_NO_MODULE,
	  "a recording again, as text, a page or a trace" },
	{ "compare", command_compare, TAKES_FILES | TAKES_JSON | TAKES_NO_MODULE,
	  "recordings side by side" },
	{ "metrics", command_metrics, 0, "print the watches' figures for Prometheus" },
	{ "serve", command_serve, TAKES_SETUP | TAKES_LISTEN,
	  "watch runtimes as they start, and serve their metrics" },
	{ "clock", command_clock, TAKES_OUTPUT | TAKES_NO_MODULE,
	  "compare the library's thread clock with the system's" },
	{ "doctor", command_doctor, TAKES_MAYBE_PID | TAKES_JSON | TAKES_PROFILE | TAKES_NO_MODULE,
	  "check the module, your access and a process's probes" },
	{}
};

static const char *operands(const struct command *command)
{
	if (command->takes & TAKES_COMMAND)
		return "-- COMMAND...";
	if (command->takes & (TAKES_FILE | TAKES_FILES))
		return command->takes & TAKES_FILE ? "FILE" : "FILE...";
	if (command->takes & TAKES_MAYBE_PID)
		return "[PID]";
	return command->takes & TAKES_PID ? "PID" : "";
}

static void print_usage(FILE *out)
{
	fputs("usage: mutastat SUBCOMMAND [OPTION...]\n", out);
	fputs("Measures what garbage collection costs a process.\n\n", out);
	for (const struct command *command = commands; command->name; command++)
		fprintf(out, "  %-7s %-13s  %s\n", command->name, operands(command),
			command->summary);
	fputs("\n'mutastat SUBCOMMAND --help' lists its options; --version prints the release.\n", out);
}

static int dispatch(const struct command *command, int argc, char **argv)
{
	static struct invocation call;

	options_parse(&call.options, command->takes, argc, argv);
	if (call.options.help) {
		printf("usage: mutastat %s [OPTION...] %s\n%s\n\n", command->name,
		       operands(command), command->summary);
		options_help(command->takes);
		return EXIT_SUCCESS;
	}
	budgets_parse(&call.options);
	if (command->takes & TAKES_SETUP)
		call.profiles = catalog_load(call.options.profile);
	if (call.options.output)
		output_check(call.options.output);
	if (!(command->takes & TAKES_NO_MODULE))
		kernel_connect();
	return command->run(&call);
}

int main(int argc, char **argv)
{
	/* JSON is UTF-8 whatever the user's locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_usage(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("mutastat " MUTASTAT_VERSION);
		return EXIT_SUCCESS;
	}
	for (const struct command *command = commands; command->name; command++)
		if (!strcmp(argv[1], command->name))
			return dispatch(command, argc - 1, argv + 1);
	die_usage("there is no subcommand '%s'; see 'mutastat --help'", argv[1]);
}
