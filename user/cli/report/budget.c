// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/cell.h"
#include "base/names.h"
#include "report/budget.h"
#include "report/recording.h"
#include "report/report.h"

#define EXAMPLES "'mmu(100ms)>=70%', 'mmu(1s,pause)>=95%', 'gc-share<=10%' or 'max-pause<=50ms'"

enum figure { FIGURE_MMU, FIGURE_GC_SHARE, FIGURE_MAX_PAUSE };

static const char *const figure_names[] = { "mmu", "gc-share", "max-pause", NULL };

struct budget {
	const char *text;
	int figure;
	int64_t window_ns;
	const char *curve;	/* NULL for the headline */
	bool strict;
	double limit;		/* a ratio, or nanoseconds */
};

static __noreturn void refuse(const struct budget *budget, const char *cure)
{
	die_usage("--require: '%s' is not a budget; %s", budget->text, cure);
}

/* Spaces mean nothing, and the JSON's "gc_share" is as good as "gc-share". */
static char *squeeze(const char *text)
{
	char *copy = must(strdup(text)), *end = copy;

	for (; *text; text++)
		if (!isspace((unsigned char)*text))
			*end++ = *text == '_' ? '-' : *text;
	*end = '\0';
	return copy;
}

static int64_t parse_time(const struct budget *budget, const char *text)
{
	/* Elsewhere a bare number is seconds, which would let every pause through. */
	if (!*text || !isalpha((unsigned char)text[strlen(text) - 1]))
		refuse(budget, "give the time with its unit, as 50ms");
	return parse_duration("--require", text);
}

static double parse_share(const struct budget *budget, const char *text)
{
	char *unit;
	double share = strtod(text, &unit);

	if (unit == text || strcmp(unit, "%") || !(share >= 0 && share <= 100))
		refuse(budget, "give the share as a percentage, from 0% to 100%");
	return share / 100;
}

static void parse_figure(struct budget *budget, char *text)
{
	char *window;
	int curve;

	budget->figure = name_index(figure_names, strsep(&text, "("));
	if (budget->figure < 0 || (budget->figure == FIGURE_MMU) != !!text)
		refuse(budget, "write it like " EXAMPLES);
	if (!text)
		return;
	window = strsep(&text, ")");
	if (!text || *text)
		refuse(budget, "write it like " EXAMPLES);
	budget->window_ns = parse_time(budget, strsep(&window, ","));
	if (!window)
		return;
	curve = name_index(curve_names, window);
	if (curve < 0)
		refuse(budget, "the curves are effective, cpu and pause");
	budget->curve = curve_names[curve];
}

static struct budget parse(const char *text)
{
	char *copy __scoped = squeeze(text);
	struct budget budget = { .text = text };
	char *limit = strpbrk(copy, "<>");
	bool at_least;

	if (!limit)
		refuse(&budget, "write it in quotes, like " EXAMPLES);
	at_least = *limit == '>';
	*limit++ = '\0';
	parse_figure(&budget, copy);
	if (at_least != (budget.figure == FIGURE_MMU))
		refuse(&budget, at_least ? "less is better, so use <=" : "more is better, so use >=");
	budget.strict = *limit != '=';
	limit += !budget.strict;
	budget.limit = budget.figure == FIGURE_MAX_PAUSE ? parse_time(&budget, limit) :
							   parse_share(&budget, limit);
	return budget;
}

/* Each of these returns why the budget fails, or NULL. */

static char *why_missing(json_object *report, const char *figure, const char *otherwise)
{
	json_object *reasons = get(report, "unavailable");

	return format_text("it is unavailable: %s",
			   get(reasons, figure) ? get_text(reasons, figure) : otherwise);
}

static char *judge(const struct budget *budget, const char *name, json_object *figure)
{
	/* Shares are saved in millionths, so a run and its recording are judged alike. */
	double value = strtod(json_object_get_string(figure), NULL);
	double margin = budget->figure == FIGURE_MMU ? value - budget->limit : budget->limit - value;
	const double rounding = 1e-9;

	if (!json_object_is_type(figure, json_type_double) &&
	    !json_object_is_type(figure, json_type_int))
		return format_text("%s is not a number", name);
	if (margin > (budget->strict ? rounding : -rounding))
		return NULL;
	if (budget->figure == FIGURE_MAX_PAUSE)
		return format_text("%s was %.6g ms", name, value / NS_PER_MS);
	return format_text("%s was %.6g%%", name, 100 * value);
}

/*
 * A runtime that queues its own tasks never has an effective curve. Whatever else hides it
 * must not pass the budget on to a kinder curve.
 */
static const char *default_curve(json_object *report)
{
	json_object *reasons = get(report, "unavailable");

	return get(reasons, "effective") && !get(reasons, "cpu") && !get(reasons, "stalls") ?
	       "cpu" : "effective";
}

static char *check_mmu(const struct budget *budget, json_object *report)
{
	char *name __scoped = NULL;
	const char *curve = budget->curve ?: default_curve(report);
	struct cell window = duration(budget->window_ns);
	json_object *row = recording_window(report, budget->window_ns);

	name = format_text("the %s curve", curve);
	if (!row)
		return format_text("no window of %s was kept; measure with --windows '%s'",
				   window.text, window.text);
	if (get(row, curve))
		return judge(budget, name, get(row, curve));
	return why_missing(report, curve, budget->window_ns < get_int(report, "quantum_ns") ?
			   "under a CPU quota so short a window has only the pause curve" :
			   "no such window has passed; watch for longer");
}

static char *check(const struct budget *budget, json_object *report)
{
	json_object *pauses = get(report, "pauses");

	if (budget->figure == FIGURE_MMU)
		return check_mmu(budget, report);
	if (budget->figure == FIGURE_GC_SHARE)
		return get(report, "gc_share") ?
			judge(budget, "the GC share", get(report, "gc_share")) :
			why_missing(report, "gc", "the process used no CPU time");
	return get(pauses, "max_ns") ? judge(budget, "the longest pause", get(pauses, "max_ns")) :
				       why_missing(report, "pauses", "no pauses were recorded");
}

void budgets_parse(const struct options *options)
{
	for (unsigned int i = 0; i < options->nr_budgets; i++)
		parse(options->budgets[i]);
}

int budgets_check(const struct options *options, json_object *report)
{
	int status = 0;

	for (unsigned int i = 0; i < options->nr_budgets; i++) {
		char *failure __scoped = NULL;
		struct budget budget = parse(options->budgets[i]);

		failure = check(&budget, report);
		if (!failure)
			continue;
		say("budget '%s' failed: %s", budget.text, failure);
		status = EXIT_BUDGET;
	}
	return status;
}
