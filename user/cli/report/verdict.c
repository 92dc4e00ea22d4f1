// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "report/causes.h"
#include "report/report.h"
#include "report/verdict.h"

/* The least headline MMU that counts as healthy. */
#define HEALTHY_MMU 0.9
/* A cause stands alone when it is this many times the next. */
#define DOMINANCE 3
#define HEAVY_GC_SHARE 0.25
/* The share of the watch spent throttled from which the quota is what the collector takes. */
#define THROTTLED_SHARE 0.1

/* Each cause is weighed in the CPU time that it could have taken from the application. */
static const char *blame(json_object *report)
{
	json_object *roles = get(report, "roles");
	double paused = get_ratio(get(report, "pauses"), "total_ns") * get_int(report, "cpus");
	double stalled = get_int(get(report, "stalls"), "total_ns");
	double crowded = get_int(get(roles, "gc"), "cpu_ns") - paused;
	bool throttled = get_ratio(report, "throttled_ns") >
			 THROTTLED_SHARE * get_ratio(report, "elapsed_ns");

	if (get(report, "stalls"))
		crowded = MIN(crowded, get_int(get(roles, "mutator"), "wait_ns"));
	if (crowded > paused && crowded > stalled)
		return throttled ?
			"The application is held up by the collector using up the cgroup's CPU quota." :
			"The application is held up by the collector competing for its CPUs.";
	if (stalled > DOMINANCE * paused)
		return "The application is held up by allocation stalls, not by pauses.";
	if (paused > DOMINANCE * stalled)
		return "The application is held up by pauses.";
	return "The application is held up by both pauses and allocation stalls.";
}

static const char *judge(json_object *report)
{
	json_object *unavailable = get(report, "unavailable"), *row = report_headline_row(report);
	bool heavy = get_ratio(report, "gc_share") >= HEAVY_GC_SHARE;

	if (get(unavailable, "gc"))
		return "What the collector costs cannot be seen.";
	if (get(unavailable, "pauses"))
		return heavy ? "The collector takes much of the CPU time; its pauses cannot be seen." :
			       "Whether the collector holds the application up cannot be seen.";
	if (!row)
		return "The watch is too short for a verdict.";
	if (get(unavailable, "stalls"))
		return get_ratio(row, "pause") < HEALTHY_MMU ?
			"The application is held up by pauses, and stalls cannot be seen." :
			"Pauses barely hold the application up, but stalls cannot be seen.";
	if (get_ratio(row, report_headline(row)) < HEALTHY_MMU)
		return blame(report);
	if (!get(row, "cpu"))
		return "Pauses barely hold the application up; the rest needs a longer window.";
	return heavy ? "The application is barely held up, but the collector takes much CPU time." :
		       "The collector barely holds the application up.";
}

static char *explain(json_object *pauses)
{
	static const char *const words[] = {
		[CAUSE_STOPPING] = "a thread slow to stop",
		[CAUSE_RUNNING] = "heavy collections",
		[CAUSE_THROTTLED] = "the cgroup's CPU quota",
		[CAUSE_WAITING] = "competition for CPUs",
		[CAUSE_BLOCKED] = "the collector being blocked on I/O, page faults or locks",
	};
	enum cause cause = causes_largest(get(pauses, "longest"));
	const char *thread = causes_slowest_thread(get(pauses, "longest"));

	if (cause == CAUSE_STOPPING && thread)
		return format_text("%s, \"%s\"", words[cause], thread);
	/* A safepoint for a thread dump, say. */
	if (cause == CAUSE_RUNNING && !get_flag(item_at(get(pauses, "longest"), 0), "collection"))
		return must(strdup("the runtime's own heavy work"));
	return must(strdup(words[cause]));
}

char *verdict_of(json_object *report)
{
	char *cause __scoped = NULL;
	json_object *row = report_headline_row(report), *pauses = get(report, "pauses");

	if (!get(pauses, "cause") || !get(row, "pause") || get_ratio(row, "pause") >= HEALTHY_MMU)
		return must(strdup(judge(report)));
	cause = explain(pauses);
	return format_text("%s The longest pauses come from %s.", judge(report), cause);
}
