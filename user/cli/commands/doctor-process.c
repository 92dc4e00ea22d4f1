// SPDX-License-Identifier: GPL-2.0
/* What a watch of one process would see. It only reads /proc and the runtime's file. */
#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/doctor.h"
#include "runtime/catalog.h"
#include "runtime/plan.h"
#include "runtime/process.h"

static bool shares_user_ns(pid_t pid)
{
	char *path __scoped = format_text("/proc/%d/ns/user", pid);
	struct stat ours, theirs;

	return stat("/proc/self/ns/user", &ours) ||
	       (!stat(path, &theirs) && ours.st_ino == theirs.st_ino);
}

/* The module asks a little more than /proc, which heeds CAP_SYS_PTRACE too. */
static bool may_measure(pid_t pid, bool may_inspect)
{
	return is_capable(CAP_SYS_ADMIN) || is_capable(CAP_PERFMON) ||
	       (may_inspect && shares_user_ns(pid) && process_status(pid, "Uid", 10) == getuid() &&
		process_status(pid, "Gid", 10) == getgid());
}

/* Returns whether its runtime could be looked for, which plan_detect() said with @found. */
static bool check_target(json_object *report, pid_t pid, int found)
{
	pid_t leader = process_status(pid, "Tgid", 10);

	if (!leader)
		cure(diagnose(report, "process", HEALTH_PROBLEM, "no process %d is visible", pid),
		     "check the pid with ps, in this pid namespace");
	else if (leader != pid)
		cure(diagnose(report, "process", HEALTH_PROBLEM, "%d is a thread", pid),
		     "give its process, %d", leader);
	else if (!process_status(pid, "VmSize", 10) && process_status(pid, "Threads", 10) < 2)
		cure(diagnose(report, "process", HEALTH_PROBLEM,
			      "%d has exited, or is a kernel thread", pid),
		     "give a running program's pid");
	else if (!may_measure(pid, found >= 0))
		cure(diagnose(report, "process", HEALTH_PROBLEM,
			      "you may not measure %d: it is another's, privileged or not dumpable",
			      pid),
		     "run as its user, or as root");
	else if (found < 0)
		cure(diagnose(report, "process", HEALTH_LIMIT,
			      "you may measure %d, but not look for its runtime: %s", pid,
			      strerror(-found)),
		     "run as root, or " NO_RUNTIME_CURE);
	else
		return diagnose(report, "process", HEALTH_OK, "you may measure %d", pid);
	return false;
}

/* Returns how many resolve. */
static unsigned int list_probes(json_object *report, const struct plan *plan)
{
	json_object *probes = put_array(report, "probes");
	unsigned int resolved = 0;

	for (unsigned int i = 0; i < plan->profile->nr_probes; i++) {
		const struct query *place = &plan->places[i];
		json_object *probe = append_object(probes);

		put(probe, "name", new_text(plan->profile->probes[i].heading.name));
		put(probe, "resolved", json_object_new_boolean(place->found));
		put(probe, "place", place->found ? new_text(place->mark->glob) : NULL);
		put_int(probe, "sites", place->found ? place->nr_sites : 0);
		resolved += place->found;
	}
	return resolved;
}

/* What the profile could not see even if every probe resolved. */
static unsigned int blind_at_best(const struct plan *plan)
{
	struct plan best = *plan;

	*best.refusal = '\0';
	for (unsigned int i = 0; i < best.profile->nr_probes; i++)
		best.places[i].found = true;
	plan_describe(&best);
	return best.blind;
}

/* Profiles have probes for many builds and collectors, so some that do not resolve is usual. */
static void check_probes(json_object *report, const struct plan *plan)
{
	char *count __scoped = NULL;
	char *cause __scoped = must(strdup(plan->blind_reason));
	char *advice = strstr(cause, "; ");
	unsigned int resolved = list_probes(report, plan), all = plan->profile->nr_probes;

	count = format_text("%u of %u resolve in %s", resolved, all, plan->file_name);
	if (plan->blind & ~MUTASTAT_BLIND_QUEUES && advice) {
		*advice = '\0';
		cure(diagnose(report, "probes",
			      plan->blind & ~blind_at_best(plan) ? HEALTH_PROBLEM : HEALTH_LIMIT,
			      "%s, and some figures will be unavailable: %s", count, cause),
		     "%s", advice + strlen("; "));
	} else if (all && !resolved) {
		cure(diagnose(report, "probes", HEALTH_PROBLEM, "%s", count), "%s",
		     plan->profile->cure ?: "use a build that keeps its symbols, or another profile");
	} else {
		diagnose(report, "probes", HEALTH_OK, "%s%s", count,
			 resolved < all ? ", and the profile requires no other" : "");
	}
}

static void check_runtime(json_object *report, struct plan *plan)
{
	if (plan->profile) {
		plan_find_variant(plan);
		plan_describe(plan);
		put(report, "profile", new_text(plan->profile->name));
		diagnose(report, "profile", HEALTH_OK, "%s (%s)", plan->profile->name, plan->label);
		check_probes(report, plan);
	} else if (plan->uses_library) {
		diagnose(report, "profile", HEALTH_OK, "none; it uses the library");
	} else {
		cure(diagnose(report, "profile", HEALTH_PROBLEM, NO_RUNTIME_FOUND), NO_RUNTIME_CURE);
	}
}

void check_process(json_object *report, const struct options *options)
{
	const struct profile *profiles = catalog_load(options->profile);
	struct plan plan;

	put_int(report, "pid", options->pid);
	put(report, "profile", NULL);
	put(report, "probes", NULL);
	plan_init(&plan, options->pid, options, profiles);
	if (check_target(report, options->pid, plan_detect(&plan, profiles)))
		check_runtime(report, &plan);
	plan_close_file(&plan);
}
