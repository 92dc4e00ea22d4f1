// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/options.h"

enum {
	OPT_GC = 256, OPT_PROFILE, OPT_CPUS, OPT_WINDOWS, OPT_FOR, OPT_FAST_CLOCK,
	OPT_SAMPLE_PERIOD, OPT_GOAL, OPT_RECENT, OPT_HTML, OPT_TRACE, OPT_REQUIRE, OPT_FROM,
	OPT_TO, OPT_LISTEN, OPT_TIMELINE, OPT_PMU
};

static const struct option_spec {
	int key;
	unsigned int group;
	const char *name, *value, *help;
} specs[] = {
	{ 'j', TAKES_OUTPUT | TAKES_JSON, "json", NULL, "print JSON instead of text" },
	{ 'o', TAKES_OUTPUT, "output", "FILE", "also save the JSON" },
	{ OPT_FOR, TAKES_DURATION, "for", "TIME", "measure for this long, such as 10s" },
	{ OPT_GC, TAKES_SETUP, "gc", "GLOB", "threads so named are the collector; repeatable" },
	{ OPT_PROFILE, TAKES_SETUP | TAKES_PROFILE, "profile", "NAME|FILE",
	  "use this profile, not detection" },
	{ OPT_CPUS, TAKES_SETUP, "cpus", "N", "the CPUs that the process may use" },
	{ OPT_WINDOWS, TAKES_SETUP, "windows", "TIME,...", "MMU windows, such as 10ms,100ms,1s" },
	{ OPT_SAMPLE_PERIOD, TAKES_SETUP, "sample-period", "TIME",
	  "between periodic samples; 5s by default" },
	{ OPT_GOAL, TAKES_SETUP, "goal", "SHARE",
	  "advise below this mutator share; 95% by default" },
	{ OPT_PMU, TAKES_PMU, "pmu", NULL, "also count core cycles and instructions" },
	{ OPT_FAST_CLOCK, TAKES_COMMAND, "fast-clock", NULL,
	  "serve CLOCK_THREAD_CPUTIME_ID with no system call" },
	{ OPT_RECENT, TAKES_SETUP, "recent", "TIME",
	  "recent MMU covers one to two of these; 1m by default" },
	{ OPT_HTML, TAKES_FILE | TAKES_FILES, "html", "FILE", "write one self-contained page" },
	{ OPT_TRACE, TAKES_FILE, "trace", "FILE", "write Trace Event JSON, for Perfetto" },
	{ OPT_REQUIRE, TAKES_BUDGETS, "require", "BUDGET",
	  "fail unless it holds, as 'mmu(100ms)>=70%'; repeatable" },
	{ OPT_FROM, TAKES_RANGE, "from", "TIME", "the timeline from this long after its start" },
	{ OPT_TO, TAKES_RANGE, "to", "TIME", "the timeline up to then" },
	{ OPT_LISTEN, TAKES_LISTEN, "listen", "[ADDRESS:]PORT", "on loopback by default" },
	{ OPT_TIMELINE, TAKES_TIMELINE, "timeline", NULL, "also folds and completed bins" },
	{ 'h', ~0U, "help", NULL, "print this help" },
};

int64_t parse_duration(const char *option, const char *text)
{
	static const struct { const char *name; int64_t ns; } units[] = {
		{ "ns", 1 }, { "us", NS_PER_US }, { "ms", NS_PER_MS }, { "s", NS_PER_S },
		{ "", NS_PER_S }, { "m", 60 * NS_PER_S }, { "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S }, { "d", 86400 * NS_PER_S },
	};
	char *unit;
	double number = strtod(text, &unit);

	unit += strspn(unit, " ");
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double ns = number * units[i].ns + 0.5;

		if (!strcasecmp(unit, units[i].name) && ns >= 1 && ns < (double)INT64_MAX / 2)
			return ns;
	}
	die_usage("%s: '%s' is not a length of time; write it like 500ms, 10s or 2m", option, text);
}

static long parse_number(const char *what, const char *text, long max)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (*end || number < 1 || number > max)
		die_usage("'%s' is not %s; give a whole number from 1 to %ld", text, what, max);
	return number;
}

/* A number above 1 can only be a percentage. */
static uint32_t parse_goal(const char *text)
{
	char *unit;
	double share = strtod(text, &unit);

	unit += strspn(unit, " ");
	if (*unit == '%' || share > 1)
		share /= 100;
	if (unit[*unit == '%'] || !(share * MUTASTAT_PPM >= 1 && share <= 1))
		die_usage("--goal: '%s' is not a share above 0; write it like 95%% or 0.95", text);
	/* To the nearest part. */
	return ((uint32_t)(share * 2 * MUTASTAT_PPM) + 1) / 2;
}

/* The module wants them ascending and distinct. */
static void add_window(struct options *options, int64_t window_ns)
{
	int64_t *at = options->windows_ns, *end = at + options->nr_windows;

	while (at < end && *at < window_ns)
		at++;
	if (at < end && *at == window_ns)
		return;
	if (options->nr_windows++ == MUTASTAT_MAX_WINDOWS)
		die_usage("--windows: too many; give at most %d", MUTASTAT_MAX_WINDOWS);
	memmove(at + 1, at, (end - at) * sizeof(*at));
	*at = window_ns;
}

static void add_windows(struct options *options, const char *list)
{
	char *copy __scoped = must(strdup(list));
	char *rest = copy;

	while (rest)
		add_window(options, parse_duration("--windows", strsep(&rest, ",")));
}

static void add_gc_glob(struct options *options, const char *glob)
{
	if (options->nr_gc_globs == MAX_GC_GLOBS)
		die_usage("--gc: too many; give at most %d", MAX_GC_GLOBS);
	if (!*glob || strlen(glob) > MUTASTAT_MAX_NAME_LEN)
		die_usage("--gc: give a pattern of 1 to %d bytes", MUTASTAT_MAX_NAME_LEN);
	options->gc_globs[options->nr_gc_globs++] = glob;
}

static void apply(struct options *options, int key, const char *value)
{
	switch (key) {
	case 'h':
		options->help = true;
		break;
	case 'j':
		options->json = true;
		break;
	case 'o':
		options->output = value;
		break;
	case OPT_FOR:
		options->duration_ns = parse_duration("--for", value);
		break;
	case OPT_SAMPLE_PERIOD:
		options->sample_period_ns = parse_duration("--sample-period", value);
		break;
	case OPT_GOAL:
		options->goal_ppm = parse_goal(value);
		break;
	case OPT_RECENT:
		options->epoch_ns = parse_duration("--recent", value);
		break;
	case OPT_HTML:
		options->html = value;
		break;
	case OPT_TRACE:
		options->trace = value;
		break;
	case OPT_REQUIRE:
		if (options->nr_budgets == MAX_BUDGETS)
			die_usage("--require: too many; give at most %d", MAX_BUDGETS);
		options->budgets[options->nr_budgets++] = value;
		break;
	case OPT_FROM:
		options->from_ns = *value == '0' && !strtod(value, NULL) ?
				   0 : parse_duration("--from", value);
		break;
	case OPT_TO:
		options->to_ns = parse_duration("--to", value);
		break;
	case OPT_LISTEN:
		options->listen = value;
		break;
	case OPT_TIMELINE:
		options->timeline = true;
		break;
	case OPT_PMU:
		options->pmu = true;
		break;
	case OPT_FAST_CLOCK:
		options->fast_clock = true;
		break;
	case OPT_GC:
		add_gc_glob(options, value);
		break;
	case OPT_PROFILE:
		options->profile = value;
		break;
	case OPT_CPUS:
		options->cpus = parse_number("a count of CPUs", value, MUTASTAT_MAX_CPUS);
		break;
	case OPT_WINDOWS:
		add_windows(options, value);
		break;
	}
}

static void take_operands(struct options *options, unsigned int takes, const char *name,
			  char **operands)
{
	if (takes & (TAKES_COMMAND | TAKES_PID) && !*operands)
		die_usage("%s needs a %s; see 'mutastat %s --help'", name,
			  takes & TAKES_PID ? "pid" : "command", name);
	if (takes & TAKES_COMMAND) {
		options->command = operands;
		return;
	}
	if (takes & (TAKES_FILE | TAKES_FILES)) {
		if (!*operands)
			die_usage("%s needs a recording, as -o saves; see 'mutastat %s --help'",
				  name, name);
		options->files = operands++;
		if (takes & TAKES_FILES)
			return;
	}
	if (takes & (TAKES_PID | TAKES_MAYBE_PID) && *operands)
		options->pid = parse_number("a pid", *operands++, INT_MAX);
	if (takes & TAKES_MAYBE_PID && options->profile && !options->pid)
		die_usage("--profile needs a process to try it on; give a pid");
	if (*operands)
		die_usage("unexpected '%s'; see 'mutastat %s --help'", *operands, name);
}

void options_parse(struct options *options, unsigned int takes, int argc, char **argv)
{
	struct option longs[ARRAY_SIZE(specs) + 1] = {}, *next = longs;
	/* A command's own options are not ours, even without "--". */
	char *shorts __scoped = format_text("%s:h%s%s", takes & TAKES_COMMAND ? "+" : "",
					    takes & TAKES_JSON ? "j" : "",
					    takes & TAKES_OUTPUT ? "jo:" : "");
	int key;

	for (const struct option_spec *spec = specs; spec < specs + ARRAY_SIZE(specs); spec++)
		if (spec->group & takes)
			*next++ = (struct option){ spec->name, !!spec->value, NULL, spec->key };

	while ((key = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		if (key == ':')
			die_usage("%s needs a value; see 'mutastat %s --help'",
				  argv[optind - 1], argv[0]);
		if (key == '?' && optopt > 0 && optopt < OPT_GC)
			die_usage("%s has no option -%c; see 'mutastat %s --help'",
				  argv[0], optopt, argv[0]);
		if (key == '?')
			die_usage("%s has no option %s; see 'mutastat %s --help'",
				  argv[0], argv[optind - 1], argv[0]);
		apply(options, key, optarg);
	}
	if (options->to_ns && options->to_ns <= options->from_ns)
		die_usage("the range is empty; give a --to that is later than --from");
	if (!options->help)
		take_operands(options, takes, argv[0], argv + optind);
}

void options_help(unsigned int takes)
{
	for (const struct option_spec *spec = specs; spec < specs + ARRAY_SIZE(specs); spec++) {
		char *usage __scoped = format_text("--%s %s", spec->name, spec->value ?: "");

		if (!(spec->group & takes))
			continue;
		if (spec->key < OPT_GC)
			printf("  -%c, %-21s %s\n", spec->key, usage, spec->help);
		else
			printf("      %-21s %s\n", usage, spec->help);
	}
}
