// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "discover/family.h"
#include "module/watch.h"
#include "report/report.h"
#include "runtime/process.h"

/* How long a runtime's start is looked at closely. */
#define STARTUP_NS (10 * NS_PER_S)
/* An idle Node has about 11. */
#define WRAPPER_MAX_THREADS 12

struct member {
	struct member *next;
	struct plan plan;
	int pidfd;
	uint32_t id;
	/* A runtime was found, or the options describe this process. */
	bool detected, adopted;
	bool from_start, settled;
	int64_t armed_ns;
	uint64_t program_id;
};

static bool user_described(const struct family *family)
{
	return family->call->options.profile || family->call->options.nr_gc_globs;
}

static bool has_ended(const struct member *member)
{
	return poll(&(struct pollfd){ .fd = member->pidfd, .events = POLLIN }, 1, 0) > 0;
}

/* As when a Python script replaces itself with a JVM, which needs a watch of its own. */
static bool has_left_runtime(const struct member *member)
{
	uint64_t program_id = member->detected ? process_program_id(member->plan.pid) : 0;

	return program_id && program_id != member->program_id;
}

static struct member *find_member(struct family *family, pid_t pid)
{
	struct member *member = family->members;

	while (member && (member->plan.pid != pid || has_ended(member)))
		member = member->next;
	return member;
}

/* Gives @plan to the watch of *@member, which is made if it is NULL. */
static int arm(struct family *family, struct member **member, struct plan *plan, bool from_start)
{
	uint32_t id = *member ? (*member)->id : 0;
	int err = watch_arm(plan, false, &id);

	if (err)
		return err;
	if (!*member) {
		*member = must(calloc(1, sizeof(**member)));
		(*member)->pidfd = syscall(SYS_pidfd_open, plan->pid, 0);
		(*member)->next = family->members;
		family->members = *member;
	}
	(*member)->plan = *plan;
	(*member)->id = id;
	(*member)->from_start = from_start;
	(*member)->settled = false;
	(*member)->armed_ns = now_ns();
	family->armings++;
	return 0;
}

int family_start(struct family *family, const struct invocation *call, pid_t root)
{
	struct member *member = NULL;
	struct plan plan;
	int err;

	*family = (struct family){ .call = call, .root = root };
	plan_init(&plan, root, &call->options, call->profiles);
	err = arm(family, &member, &plan, true);
	family->start_ns = now_ns();
	return err;
}

/* Returns whether a runtime has been found in @pid. */
static bool consider(struct family *family, pid_t pid, bool threaded, bool held)
{
	const struct invocation *call = family->call;
	struct member *member = find_member(family, pid);
	bool detected, adopted = threaded && user_described(family);
	uint64_t program_id = process_program_id(pid);
	struct plan plan;
	int err = 0;

	if (member && member->detected)
		return true;
	plan_init(&plan, pid, &call->options, call->profiles);
	detected = plan_detect(&plan, call->profiles) > 0;
	if (detected || (adopted && !member))
		err = arm(family, &member, &plan, held);
	else if (plan.uses_library && !member)
		err = arm(family, &member, &plan, false);
	plan_close_file(&plan);
	if (err && err != -ESRCH && !family->warned) {
		say("cannot watch process %d: %s", pid, kernel_error());
		family->warned = true;
	}
	if (!err && member) {
		member->detected = detected;
		member->program_id = program_id;
		member->adopted |= adopted;
		family->found |= adopted || plan.uses_library;
	}
	return detected;
}

bool family_examine(void *family, pid_t pid, bool threaded)
{
	return consider(family, pid, threaded, true);
}

static void survey_child(void *family, const char *pid);

static void survey_tree(struct family *family, pid_t pid)
{
	struct member *member = find_member(family, pid);

	/* A process that is still followed will be examined at a better moment. */
	if (!(member && member->detected) &&
	    process_status(pid, "TracerPid", 10) != (uint64_t)getpid())
		consider(family, pid, process_status(pid, "Threads", 10) > 1, false);
	process_each_child(pid, survey_child, family);
}

static void survey_child(void *family, const char *pid)
{
	survey_tree(family, strtol(pid, NULL, 10));
}

/* Any runtime beats a bare wrapper, however busy. Takes over @report. */
static void keep_best(struct family *family, json_object *report, bool has_runtime)
{
	bool busier = get_int(report, "cpu_ns") > get_int(family->best, "cpu_ns");

	family->nr_runtimes += has_runtime;
	if (family->best && !(has_runtime == family->best_has_runtime ? busier : has_runtime)) {
		json_object_put(report);
		return;
	}
	json_object_put(family->best);
	family->best = report;
	family->best_has_runtime = has_runtime;
}

static void retire(struct family *family, struct member **link)
{
	struct member *member = *link;
	json_object *watch = has_ended(member) ? watch_read_final(member->id) :
						 kernel_watch(member->id, false);

	if (watch) {
		json_object *report = watch_report(watch);
		json_object *run = put(report, "run", must(json_object_new_object()));
		int64_t delay_ns = member->armed_ns - family->start_ns;

		put_int(run, "start_ns", family->start_ns);
		put_int(run, "coverage_delay_ns", delay_ns > 0 ? delay_ns : 0);
		put(run, "from_start", json_object_new_boolean(member->from_start));
		keep_best(family, report,
			  member->detected || member->adopted || report_uses_library(report));
	}
	kernel_delete(member->id);
	close(member->pidfd);
	*link = member->next;
	free(member);
}

/* A young, small runtime may be only a script that is about to start the real one. */
static bool may_be_wrapper(const struct member *member)
{
	return now_ns() - member->armed_ns < STARTUP_NS &&
	       process_status(member->plan.pid, "Threads", 10) <= WRAPPER_MAX_THREADS;
}

bool family_survey(struct family *family)
{
	struct member **link = &family->members;
	bool starting = false;

	while (*link) {
		if (has_ended(*link) || has_left_runtime(*link))
			retire(family, link);
		else
			link = &(*link)->next;
	}
	survey_tree(family, family->root);
	for (struct member *member = family->members; member; member = member->next) {
		if (!member->settled)
			member->settled = watch_refine(&member->plan, member->id);
		family->found = family->found || (member->detected && !may_be_wrapper(member));
		starting |= !member->settled && now_ns() - member->armed_ns < STARTUP_NS;
	}
	return starting;
}

json_object *family_finish(struct family *family)
{
	while (family->members)
		retire(family, &family->members);
	if (family->best)
		put_int(get(family->best, "run"), "runtimes", family->nr_runtimes);
	return family->best;
}
