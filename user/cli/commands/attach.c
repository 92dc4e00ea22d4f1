// SPDX-License-Identifier: GPL-2.0
/* The subcommands that start a watch on a running process. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/paint.h"
#include "commands/commands.h"
#include "commands/events.h"
#include "format/output.h"
#include "format/render.h"
#include "module/threads.h"
#include "module/watch.h"
#include "report/budget.h"
#include "report/report.h"
#include "runtime/process.h"

#define REFINE_NS (100 * NS_PER_MS)
#define THREADS_SAMPLE_NS NS_PER_S

struct attachment {
	struct plan plan;
	int pidfd;
	uint32_t id;
};

static int open_process(pid_t pid)
{
	int pidfd = syscall(SYS_pidfd_open, pid, 0), err = -errno;
	pid_t owner;

	if (pidfd >= 0)
		return pidfd;
	owner = process_status(pid, "Tgid", 10);
	if (owner && owner != pid)
		die("%d is a thread; give its process, %d", pid, owner);
	watch_die(pid, err);
}

static void attach(struct attachment *to, const struct invocation *call, bool pinned,
		   bool needs_runtime)
{
	const struct options *options = &call->options;
	int found, err;

	*to = (struct attachment){ .pidfd = open_process(options->pid) };
	plan_init(&to->plan, options->pid, options, call->profiles);
	found = plan_detect(&to->plan, call->profiles);
	/* /proc may hide a process, or its maps, from someone whom the module lets measure it. */
	if (found < 0 && !options->profile && !options->nr_gc_globs)
		watch_die(options->pid, found == -ENOENT ? -EACCES : found);
	if (needs_runtime && !to->plan.profile && !to->plan.uses_library && !options->nr_gc_globs)
		die(NO_RUNTIME_FOUND " in process %d; " NO_RUNTIME_CURE, options->pid);
	err = watch_arm(&to->plan, pinned, &to->id);
	if (err)
		watch_die(options->pid, err);
}

/* From here on, these signals end the measurement and not the program. */
static int catch_interrupts(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		die("cannot catch Ctrl-C: %s", strerror(errno));
	return fd;
}

/* A @duration_ns of 0 sets no limit. Returns whether the process ended. */
static bool measure(struct attachment *to, int interrupts, int64_t duration_ns)
{
	struct pollfd fds[] = {
		{ .fd = to->pidfd, .events = POLLIN },
		{ .fd = interrupts, .events = POLLIN },
	};
	int64_t end_ns = duration_ns ? now_ns() + duration_ns : INT64_MAX;
	int64_t refine_ns = REFINE_NS;
	bool progress = duration_ns && progress_is_shown();

	for (int64_t left_ns; (left_ns = end_ns - now_ns()) > 0;) {
		int64_t wait_ns = MIN(MIN(left_ns, refine_ns), progress ? NS_PER_S : INT64_MAX);
		struct timespec wait = { wait_ns / NS_PER_S, wait_ns % NS_PER_S };

		if (progress)
			progress_show(duration_ns - left_ns, duration_ns);
		if (ppoll(fds, ARRAY_SIZE(fds), &wait, NULL) > 0)
			break;
		if (refine_ns != INT64_MAX && watch_refine(&to->plan, to->id))
			refine_ns = INT64_MAX;
		else if (refine_ns == wait_ns)
			refine_ns *= 2;
	}
	if (progress)
		progress_clear();
	return fds[0].revents;
}

/* The text report has this line of its own. Only the module knows what is self-reported. */
static void warn_if_blind(uint32_t id)
{
	json_object *watch = watch_read(id);

	if (get_int(watch, "blind") & ~MUTASTAT_BLIND_QUEUES)
		say("some figures are unavailable: %s", get_text(watch, "blind_reason"));
	if (report_why_no_pmu(watch))
		say("core cycles are unavailable: %s", report_why_no_pmu(watch));
	json_object_put(watch);
}

int command_attach(const struct invocation *call)
{
	int interrupts = catch_interrupts();
	json_object *watch = NULL, *report;
	struct attachment to;
	int err, missed;

	attach(&to, call, false, true);
	if (call->options.json)
		warn_if_blind(to.id);
	if (!call->options.duration_ns && isatty(STDERR_FILENO))
		say("measuring process %d; press Ctrl-C for the report", call->options.pid);
	if (measure(&to, interrupts, call->options.duration_ns))
		watch = watch_read_final(to.id);
	report = watch_report(watch ?: watch_read(to.id));
	/* A slow reader of the report must not keep the probes in place. */
	kernel_delete(to.id);
	err = output(&call->options, stdout, render_report, json_object_get(report));
	missed = budgets_check(&call->options, report);
	json_object_put(report);
	return err ?: missed;
}

static void render_pinned(FILE *out, json_object *report)
{
	int pid = get_int(report, "pid");

	fprintf(out, "Watching. 'mutastat show %d' reports, and 'mutastat unwatch %d' stops.\n",
		pid, pid);
}

int command_watch(const struct invocation *call)
{
	pid_t pid = call->options.pid;
	json_object *watch = watch_find(pid), *report;
	struct attachment to;

	if (get_flag(watch, "pinned") && !get_flag(watch, "exited") &&
	    get_int(watch, "owner_uid") == geteuid())
		die("you already watch process %d; to start again, run 'mutastat unwatch %d' first",
		    pid, pid);
	json_object_put(watch);
	attach(&to, call, true, true);
	warn_if_blind(to.id);
	report = watch_read(to.id);
	/* The text needs only the pid. */
	if (call->options.json || call->options.output)
		report = watch_report(report);
	return output(&call->options, stdout, render_pinned, report);
}

static void render_threads(FILE *out, json_object *report)
{
	render_title(out, report);
	threads_print(out, threads_unwrap(get(report, "threads")));
	render_no_pmu(out, report);
}

int command_threads(const struct invocation *call)
{
	const struct options *options = &call->options;
	bool fresh = options->duration_ns || options->profile || options->nr_gc_globs || options->pmu;
	json_object *watch = fresh ? NULL : watch_find(options->pid), *report;
	struct threads *threads;
	struct attachment to = { .id = get_int(watch, "id") };

	json_object_put(watch);
	if (!to.id) {
		int interrupts = catch_interrupts();

		attach(&to, call, false, false);
		measure(&to, interrupts, options->duration_ns ?: THREADS_SAMPLE_NS);
	}
	watch = watch_read(to.id);
	threads = threads_read(watch, 0);
	if (!threads)
		die("cannot read the threads of process %d: %s", options->pid, kernel_error());
	report = report_threads(watch, threads_wrap(threads));
	json_object_put(watch);
	return output(options, stdout, render_threads, report);
}

static bool sets_up_watch(const struct options *options)
{
	return options->profile || options->nr_gc_globs || options->cpus || options->nr_windows ||
	       options->sample_period_ns || options->goal_ppm || options->epoch_ns;
}

/* A program's own watch ends with the program, and would take the last events with it. */
static bool is_worth_following(json_object *watch)
{
	return watch && !get_flag(watch, "exited") &&
	       (get_flag(watch, "pinned") || get(watch, "profile") ||
		!get_flag(watch, "self_reported"));
}

int command_events(const struct invocation *call)
{
	const struct options *options = &call->options;
	json_object *watch = sets_up_watch(options) ? NULL : watch_find(options->pid);
	struct attachment to = { .id = get_int(watch, "id") };

	if (is_worth_following(watch))
		to.pidfd = open_process(options->pid);
	else
		attach(&to, call, false, true);
	json_object_put(watch);
	warn_if_blind(to.id);
	events_stream(options, to.id, to.pidfd);
	return EXIT_SUCCESS;
}
