// SPDX-License-Identifier: GPL-2.0
/* The run subcommand: starts the command, passes signals on, and reports when it ends. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "discover/family.h"
#include "discover/follow.h"
#include "format/output.h"
#include "format/render.h"
#include "module/watch.h"
#include "report/budget.h"
#include "report/report.h"
#include "runtime/process.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128
#define SURVEY_MIN_NS (20 * NS_PER_MS)
#define SURVEY_MAX_NS NS_PER_S
#define SURVEY_RARITY 2000

struct run {
	pid_t child;
	/* The child starts when this is shut, and answers with an errno if exec fails. */
	int gate;
	sigset_t signals;
	struct family family;
	struct follower follower;
};

static __noreturn void become_command(char **command, int gate)
{
	int err;

	if (read(gate, &err, sizeof(err)) == 0)
		execvp(command[0], command);
	err = errno;
	send(gate, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(err == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void spawn(struct run *run, char **command)
{
	static const int caught[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2 };
	/* Were SIGCHLD ignored, the command's status would be lost. */
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	sigset_t mask;
	int gates[2];

	sigemptyset(&run->signals);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&run->signals, caught[i]);
	sigprocmask(SIG_BLOCK, &run->signals, &mask);
	run->child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gates) ? -1 : fork();
	if (run->child < 0)
		die("cannot start %s: %s", command[0], strerror(errno));
	if (!run->child) {
		close(gates[0]);
		signal(SIGCHLD, on_child);
		sigprocmask(SIG_SETMASK, &mask, NULL);
		become_command(command, gates[1]);
	}
	close(gates[1]);
	run->gate = gates[0];
}

/* Returns the command's exit status, or -1 while it runs. */
static int reap(struct run *run)
{
	int status;
	pid_t tid;

	while ((tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		if (tid == run->child && WIFEXITED(status))
			return WEXITSTATUS(status);
		if (tid == run->child && WIFSIGNALED(status))
			return EXIT_SIGNALLED + WTERMSIG(status);
		follow_event(&run->follower, tid, status);
	}
	return -1;
}

static void await_signal(struct run *run, int64_t wait_ns)
{
	struct timespec wait = { wait_ns / NS_PER_S, wait_ns % NS_PER_S };
	siginfo_t info;
	int signal = sigtimedwait(&run->signals, &info, &wait);

	/* What the terminal sends has reached the command already. */
	if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL &&
	    info.si_pid != run->child)
		kill(run->child, signal);
}

/* Returns the time to the next survey. They are frequent while things start, and then rare. */
static int64_t survey(struct family *family, int64_t interval_ns)
{
	int64_t cost_ns = -clock();

	if (family_survey(family))
		return interval_ns;
	cost_ns = (cost_ns + clock()) * (NS_PER_S / CLOCKS_PER_SEC);
	interval_ns = MIN(interval_ns + interval_ns / 4, SURVEY_MAX_NS);
	/* A survey visits every thread, so once there is something to measure it is rationed. */
	return family->found ? MAX(interval_ns, cost_ns * SURVEY_RARITY) : interval_ns;
}

static int supervise(struct run *run)
{
	int64_t interval_ns = SURVEY_MIN_NS, surveyed_ns = now_ns();
	unsigned int armings = run->family.armings;
	int status;

	while ((status = reap(run)) < 0) {
		int64_t wait_ns;

		if (armings != run->family.armings)
			interval_ns = SURVEY_MIN_NS;
		armings = run->family.armings;
		wait_ns = surveyed_ns + interval_ns - now_ns();
		if (wait_ns > 0) {
			await_signal(run, wait_ns);
			continue;
		}
		interval_ns = survey(&run->family, interval_ns);
		surveyed_ns = now_ns();
	}
	return status;
}

static void render_run(FILE *out, json_object *report)
{
	if (!get(report, "profile") && !report_uses_library(report) &&
	    get(get(report, "unavailable"), "gc"))
		say("%s", get_text(get(report, "unavailable"), "gc"));
	else
		render_report(out, report);
}

/* The loader would only warn about a bad path, in every process, and go on without it. */
static void preload_fast_clock(void)
{
	char *path __scoped = installed_path("lib/libmutastat-preload.so");
	char *list __scoped = NULL;
	const char *others = getenv("LD_PRELOAD") ?: "";

	if (access(path, R_OK))
		die("--fast-clock: cannot read %s: %s; run 'make install' again", path,
		    strerror(errno));
	if (strpbrk(path, " :"))
		die("--fast-clock: LD_PRELOAD cannot hold %s; install to a path with no space or colon",
		    path);
	list = format_text("%s%s%s", path, *others ? ":" : "", others);
	if (setenv("LD_PRELOAD", list, 1))
		die("cannot set LD_PRELOAD: %s", strerror(errno));
}

int command_run(const struct invocation *call)
{
	struct run run = { .follower = { .examine = family_examine, .context = &run.family } };
	char **command = call->options.command;
	json_object *report;
	int status, err, missed;

	if (call->options.fast_clock)
		preload_fast_clock();
	kernel_own();
	spawn(&run, command);
	err = family_start(&run.family, call, run.child);
	if (err) {
		kill(run.child, SIGKILL);
		watch_die(run.child, err);
	}
	follow_start(run.child);
	shutdown(run.gate, SHUT_WR);
	status = supervise(&run);

	if (recv(run.gate, &err, sizeof(err), MSG_DONTWAIT) == sizeof(err)) {
		say("cannot run %s: %s; check its path and mode", command[0], strerror(err));
		return status;
	}
	report = family_finish(&run.family);
	if (!report) {
		say("cannot read the watch: %s", kernel_error());
		return status ?: (call->options.nr_budgets ? EXIT_BUDGET : 0);
	}
	err = output(&call->options, stderr, render_run, json_object_get(report));
	missed = budgets_check(&call->options, report);
	json_object_put(report);
	return status ?: err ?: missed;
}
