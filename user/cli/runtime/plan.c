// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/plan.h"
#include "runtime/process.h"

/* A process may map thousands of files with a runtime's name, and each takes a search. */
#define MAX_FILES_TRIED 8
#define BLIND_TO_ALL (MUTASTAT_BLIND_COLLECTOR | MUTASTAT_BLIND_PAUSES | MUTASTAT_BLIND_STALLS)

void plan_init(struct plan *plan, pid_t pid, const struct options *options,
	       const struct profile *profiles)
{
	*plan = (struct plan){
		.pid = pid,
		.options = options,
		.profile = options->profile ? profiles : NULL,
		.fd = -1,
		.file_name = "the program",
	};
}

void plan_close_file(struct plan *plan)
{
	if (plan->fd >= 0)
		close(plan->fd);
	plan->fd = -1;
}

static bool has_any_mark(int fd, const struct marks *marks)
{
	struct query queries[MAX_CHOICES];

	for (unsigned int i = 0; i < marks->count; i++)
		queries[i] = (struct query){ .mark = &marks->items[i] };
	image_search(fd, queries, marks->count);
	for (unsigned int i = 0; i < marks->count; i++)
		if (queries[i].found)
			return true;
	return false;
}

static bool try_file(struct plan *plan, const struct profile *profile,
		     const struct mapping *mapping)
{
	plan->fd = process_open(plan->pid, mapping);
	if (profile->marks.count && !has_any_mark(plan->fd, &profile->marks)) {
		plan_close_file(plan);
		return false;
	}
	plan->profile = profile;
	if (mapping)
		snprintf(plan->file_name, sizeof(plan->file_name), "%s", basename(mapping->path));
	return true;
}

static bool try_profile(struct plan *plan, const struct profile *profile,
			const struct mappings *mappings)
{
	for (size_t i = 0, tried = 0; i < mappings->count && tried < MAX_FILES_TRIED; i++) {
		if (!globs_match(&profile->files, basename(mappings->items[i].path)))
			continue;
		if (try_file(plan, profile, &mappings->items[i]))
			return true;
		tried++;
	}
	/* The runtime may be linked into the program. */
	return profile->marks.count && try_file(plan, profile, NULL);
}

static bool acts(const struct actions *actions, enum mutastat_verb verb, const struct span *span)
{
	for (unsigned int i = 0; i < actions->count; i++)
		if (actions->items[i].verb == verb && actions->items[i].span == span)
			return true;
	return false;
}

static bool probe_acts(const struct probe *probe, enum mutastat_verb verb, const struct span *span)
{
	return acts(&probe->at_entry, verb, span) || acts(&probe->at_return, verb, span);
}

static bool plan_acts(const struct plan *plan, enum mutastat_verb verb, const struct span *span)
{
	for (unsigned int i = 0; i < plan->profile->nr_probes; i++)
		if (plan->places[i].found && probe_acts(&plan->profile->probes[i], verb, span))
			return true;
	return false;
}

/* A span that began and could never end would swallow the rest of the watch. */
static bool drop_endless_spans(struct plan *plan)
{
	const struct profile *profile = plan->profile;
	bool dropped = false;

	for (const struct span *span = profile->spans; span < profile->spans + profile->nr_spans;
	     span++) {
		if (!plan_acts(plan, MUTASTAT_VERB_BEGIN, span) ||
		    plan_acts(plan, MUTASTAT_VERB_END, span))
			continue;
		for (unsigned int i = 0; i < profile->nr_probes; i++)
			if (probe_acts(&profile->probes[i], MUTASTAT_VERB_BEGIN, span))
				plan->places[i].found = false;
		dropped = true;
	}
	return dropped;
}

static bool is_readable(const struct operand *operand, const struct query *place)
{
	for (unsigned int i = 0; operand->argument && i < place->nr_sites; i++)
		if (!operand_locate(operand, place->sites[i].arguments).size)
			return false;
	return true;
}

/* An action that lost its condition would count what it should not. */
static bool can_act(const struct actions *actions, const struct query *place)
{
	for (const struct action *at = actions->items; at < actions->items + actions->count; at++)
		if (!is_readable(&at->when, place) || !is_readable(&at->id, place) ||
		    !is_readable(&at->flag, place))
			return false;
	return true;
}

/* Returns whether any probe has a place. */
static bool locate_probes(struct plan *plan)
{
	const struct profile *profile = plan->profile;
	struct query *queries, *query;
	bool any = false;
	size_t count = 0;

	for (unsigned int i = 0; i < profile->nr_probes; i++)
		count += profile->probes[i].marks.count;
	queries = must(calloc(count ?: 1, sizeof(*queries)));
	query = queries;
	for (unsigned int i = 0; i < profile->nr_probes; i++) {
		for (unsigned int m = 0; m < profile->probes[i].marks.count; m++, query++) {
			query->mark = &profile->probes[i].marks.items[m];
			query->needs_return = profile->probes[i].at_return.count;
		}
	}
	if (!image_search(plan->fd, queries, count))
		snprintf(plan->refusal, sizeof(plan->refusal),
			 "%s has over %d MiB of symbols, or is damaged; %s", plan->file_name,
			 MAX_TABLE_MIB, "strip those that the profile does not name");

	query = queries;
	for (unsigned int i = 0; i < profile->nr_probes; i++) {
		for (unsigned int m = 0; m < profile->probes[i].marks.count; m++, query++)
			if (query->found && !plan->places[i].found &&
			    can_act(&profile->probes[i].at_entry, query))
				plan->places[i] = *query;
		any |= plan->places[i].found;
	}
	free(queries);
	/* A probe that is dropped may have held another span's only end. */
	while (drop_endless_spans(plan))
		;
	return any;
}

/* A language's runtime pauses its program. A library's background work does not. */
static bool is_language(const struct profile *profile)
{
	for (unsigned int i = 0; i < profile->nr_spans; i++)
		if (profile->spans[i].has_kind && profile->spans[i].kind == MUTASTAT_SPAN_KIND_PAUSE)
			return true;
	return profile->hidden & MUTASTAT_BLIND_PAUSES;
}

static bool try_profiles(struct plan *plan, const struct profile *profile,
			 const struct mappings *mappings, bool languages)
{
	for (; profile; profile = profile->next)
		if (is_language(profile) == languages && try_profile(plan, profile, mappings))
			return true;
	return false;
}

int plan_detect(struct plan *plan, const struct profile *profiles)
{
	struct mappings mappings;
	int err = process_mappings(plan->pid, &mappings);
	bool found = !err && (try_profiles(plan, profiles, &mappings, true) ||
			      try_profiles(plan, profiles, &mappings, false));

	plan->uses_library = mappings.has_device;
	mappings_free(&mappings);
	if (err || !plan->profile)
		return err;
	/* A profile that the user chose is tried on the program itself. */
	if (!found)
		plan->fd = process_open(plan->pid, NULL);
	else if (plan->fd < 0)
		snprintf(plan->refusal, sizeof(plan->refusal), "cannot open %s; run as root",
			 plan->file_name);
	return locate_probes(plan) || found;
}

/* Keeps the earliest variant that matches. */
static void match_variants(struct plan *plan, const char *text, bool is_thread)
{
	const struct variant *variant = plan->profile->variants;
	const struct variant *end = plan->variant ?: variant + plan->profile->nr_variants;

	for (; variant < end; variant++) {
		if (globs_match(is_thread ? &variant->threads : &variant->arguments, text)) {
			plan->variant = variant;
			return;
		}
	}
}

static void match_thread(void *plan, const char *name)
{
	match_variants(plan, name, true);
}

static void match_argument(void *plan, const char *argument)
{
	match_variants(plan, argument, false);
}

bool plan_find_variant(struct plan *plan)
{
	const struct variant *before = plan->variant;

	if (!plan->profile || !plan->profile->nr_variants)
		return false;
	process_each_thread_name(plan->pid, match_thread, plan);
	process_each_argument(plan->pid, match_argument, plan);
	return plan->variant != before;
}

/* What the placed probes show, as the blindness that they cure. */
static unsigned int seen_by_probes(const struct plan *plan)
{
	const struct profile *profile = plan->profile;
	unsigned int seen = 0;

	for (const struct span *span = profile->spans; span < profile->spans + profile->nr_spans;
	     span++) {
		if (*plan->refusal || !plan_acts(plan, MUTASTAT_VERB_BEGIN, span))
			continue;
		if (span->kind == MUTASTAT_SPAN_KIND_PAUSE)
			seen |= MUTASTAT_BLIND_PAUSES;
		if (span->kind == MUTASTAT_SPAN_KIND_STALL ||
		    span->flags & MUTASTAT_SPAN_FLAG_MAIN_ONLY)
			seen |= MUTASTAT_BLIND_STALLS;
		if (span->kind == MUTASTAT_SPAN_KIND_STALL || span->kind == MUTASTAT_SPAN_KIND_WORK)
			seen |= MUTASTAT_BLIND_COLLECTOR;
	}
	return seen;
}

/* Returns the reason for what is blind. */
static char *assess_profile(struct plan *plan)
{
	const struct profile *profile = plan->profile;
	const char *missing = NULL;

	plan->blind = profile->hidden & ~seen_by_probes(plan);
	for (unsigned int i = 0; i < profile->nr_probes; i++) {
		const struct probe *probe = &profile->probes[i];

		if (plan->places[i].found && !*plan->refusal)
			continue;
		if (probe->variant && plan->variant && probe->variant != plan->variant)
			continue;
		plan->blind |= probe->blinds;
		if (!missing && probe->blinds)
			missing = probe->heading.name;
	}
	if (*plan->refusal)
		return format_text("%s", plan->refusal);
	if (missing)
		return format_text("%s is stripped or lacks the symbol for probe %s; %s",
				   plan->file_name, missing,
				   profile->cure ?: "use a build that keeps its symbols");
	return format_text("no probe of the %s profile shows them; %s", profile->name,
			   profile->cure ?: "add one, or use a build that keeps its symbols");
}

void plan_describe(struct plan *plan)
{
	char *reason __scoped = NULL;

	if (plan->profile) {
		reason = assess_profile(plan);
		snprintf(plan->label, sizeof(plan->label), "%s%s%s", plan->profile->label,
			 plan->variant ? ", " : "",
			 plan->variant ? plan->variant->heading.name : "");
	} else {
		plan->blind = plan->options->nr_gc_globs ? 0 : BLIND_TO_ALL;
		reason = format_text("%s", NO_RUNTIME_FOUND "; " NO_RUNTIME_CURE);
	}
	snprintf(plan->blind_reason, sizeof(plan->blind_reason), "%s", plan->blind ? reason : "");
}
