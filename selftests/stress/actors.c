// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <mutastat.h>
#include <poll.h>

#include "actors.h"
#include "targets.h"

/* What a request gets once its family is gone, and the device and debugfs once theirs are. */
#define IF_UNLOADING(error)	(step_phase == UNLOADING ? (error) : 0)
#define expect_or_gone(name, result) \
	expect(name, result, IF_UNLOADING(ENOENT), IF_UNLOADING(EPROTONOSUPPORT))

static const int dumps[] = {
	MUTASTAT_CMD_WATCH_GET, MUTASTAT_CMD_THREAD_GET, MUTASTAT_CMD_COLLECTION_GET,
	MUTASTAT_CMD_EVENT_GET, MUTASTAT_CMD_SERIES_GET, MUTASTAT_CMD_DISTRIBUTION_GET,
};

static int holds(bool condition)
{
	return condition ? 0 : -EBADE;
}

static void meddle(int id)
{
	expect_or_gone("watch reset", link_do(MUTASTAT_CMD_WATCH_RESET, id));
	expect_or_gone("rules changed", link_change_rules(id));
	expect_or_gone("dump read", link_dump(dumps[below(ARRAY_SIZE(dumps))], id));
}

static void meddle_with_witness(void)
{
	meddle(scene->witness_ids[below(NR_WITNESSES)]);
}

static void watch_a_storm(void)
{
	int id = link_watch(scene->targets[below(NR_TARGETS)], PINNED);

	if (!expect_or_gone("storm watched", id))
		return;
	for (int left = below(4); left; left--) {
		nap(below(100 * MS));
		meddle(id);
	}
	expect_or_gone("watch deleted", link_do(MUTASTAT_CMD_WATCH_DEL, id));
}

static void watch_four_times(void)
{
	pid_t target = spawn(pick(storm_threads, storm_renames));
	int owner = open_device(), ids[MUTASTAT_MAX_WATCHES_PER_PROCESS], made = 0;
	bool dies_first = one_in(2);

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		ids[made] = link_watch(target, owner);
		made += expect("storm watched", ids[made]);
	}
	expect("four watches, and no fifth", holds(link_watch(target, owner) == -EBUSY));
	while (made--)
		meddle(ids[made]);
	if (dies_first)
		finish(target);
	close(owner);
	if (!dies_first)
		finish(target);
}

static bool has_exited(int id, struct totals *seen)
{
	return link_totals(id, seen) > 0 && seen->exited;
}

static void reuse_a_pid(void)
{
	pid_t pid = spawn(storm_threads), heir;
	struct clone_args same_pid = {
		.exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1,
	};
	int owner = open_device(), old = link_watch(pid, owner);
	struct totals seen;

	nap(below(50 * MS));
	finish(pid);
	heir = or_errno(syscall(SYS_clone3, &same_pid, sizeof(same_pid)));
	if (!heir) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			nap(MS);
	}
	if (expect("pid reused", heir, EEXIST)) {
		expect("old and new process kept apart",
		       holds(link_totals(link_watch(heir, owner), &seen) > 0 && !seen.exited &&
			     seen.threads == 1 && old > 0 && eventually(has_exited(old, &seen))));
		finish(heir);
	}
	close(owner);
}

static void kill_in_pause(const char *what, pid_t target, int id)
{
	struct totals seen;

	finish(target);
	expect(what, holds(id > 0 && eventually(has_exited(id, &seen)) && seen.final_pause_ns));
	expect("watch deleted", link_do(MUTASTAT_CMD_WATCH_DEL, id));
}

static void stop_in_marked_pause(void)
{
	int span = mutastat_span("pause", MUTASTAT_PAUSE);

	raise(SIGSTOP);
	require(!mutastat_begin(span));
	raise(SIGSTOP);
}

static void wait_for_stop(pid_t child)
{
	int status;

	require(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
}

/* Returns the id of a pinned watch, made while @child had stopped itself. */
static int watch_and_continue(pid_t child)
{
	int id;

	wait_for_stop(child);
	id = link_watch(child, PINNED);
	kill(child, SIGCONT);
	return id;
}

static void kill_in_marked_pause(void)
{
	pid_t target = spawn(stop_in_marked_pause);
	int id = watch_and_continue(target);

	wait_for_stop(target);
	kill_in_pause("killed in a marked pause", target, id);
}

static pid_t start_tool(const char *command, pid_t target)
{
	char pid[16];

	sprintf(pid, "%d", target);
	return spawn_program((const char *[]){ "mutastat", command, pid, "--profile", victim.profile,
					       NULL }, -1);
}

/* Two hits in each thread, since one could be from a call that began before the probes did. */
static bool is_probed(int id)
{
	struct totals seen;

	return link_totals(id, &seen) > 0 && seen.probe_hits > 8;
}

static void kill_in_probed_pause(void)
{
	int output, id;
	pid_t target = spawn_victim("calm", &output);
	char byte;

	require(succeeds(start_tool("watch", target)));
	id = link_find(target);
	require(eventually(is_probed(id)) && !kill(target, SIGUSR1));
	require(read(output, &byte, 1) == 1 && read(output, &byte, 1) == 1);
	kill_in_pause("killed in a probed pause", target, id);
	close(output);
}

static void kill_a_tool(void)
{
	static int64_t startup_ns = 200 * MS;
	static bool early;
	static pid_t target;
	int64_t start_ns = wall_ns();
	pid_t tool;

	target = target ?: spawn_victim("calm", NULL);
	tool = start_tool(pick("attach", "events"), target);
	early = !early;
	if (early) {
		nap(below(startup_ns));
		expect("tool killed as it starts", holds(finish(tool) == SIGKILL));
	} else {
		require(eventually(link_find(target) > 0));
		startup_ns = wall_ns() - start_ns;
		nap(below(MS << below(10)));
		expect("tool killed with a watch", holds(finish(tool) == SIGKILL));
	}
	expect("tool's watch gone, target unharmed",
	       holds(eventually(!link_find(target)) && !waitpid(target, NULL, WNOHANG)));
}

static int views[32], nr_views;

static void begin_view(const char *path)
{
	int fd = open(path, O_RDONLY);
	char byte;

	require(fd >= 0 && nr_views < (int)ARRAY_SIZE(views) && read(fd, &byte, below(2)) >= 0);
	views[nr_views++] = fd;
}

static void end_watch_under_readers(void)
{
	pid_t target = spawn(use_library);
	int owner = open_device(), id = link_watch(target, owner), sockets[ARRAY_SIZE(dumps)];
	struct pollfd follower = { open_device(), POLLIN };
	char folder[32];

	require(id > 0 && link_subscribe(id, follower.fd) > 0);
	expect("events awaited", holds(poll(&follower, 1, PATIENCE_NS / MS) == 1));
	nap(below(300 * MS));
	for (size_t i = 0; i < ARRAY_SIZE(dumps); i++) {
		sockets[i] = link_socket();
		require(link_send(sockets[i], link_request(dumps[i], NLM_F_DUMP, id)) > 0);
	}
	sprintf(folder, "*-%d", id);
	visit_views(folder, begin_view);

	if (one_in(2))
		expect("watch deleted", link_do(MUTASTAT_CMD_WATCH_DEL, id));
	close(owner);
	follower.events = 0;
	expect("subscriber outlived its watch",
	       holds(poll(&follower, 1, PATIENCE_NS / MS) == 1 && follower.revents & POLLHUP));
	for (size_t i = 0; i < ARRAY_SIZE(dumps); close(sockets[i++])) {
		int err = one_in(4) ? 0 : link_drain(sockets[i]);

		expect("dump outlived its watch", err == -ENOENT ? 0 : err);
	}
	for (; nr_views; close(views[--nr_views])) {
		int err = read_all(views[nr_views - 1]);

		expect("debugfs file outlived its watch", err == -EIO ? 0 : err);
	}
	expect("library user unharmed", holds(finish(target) == SIGKILL));
	close(follower.fd);
}

static void read_some_view(const char *path)
{
	if (one_in(8))
		expect("debugfs file read", read_view(path), ENOENT, EIO, IF_UNLOADING(ENXIO));
}

static void read_everything(void)
{
	expect_or_gone("dump read",
		       link_dump(pick(MUTASTAT_CMD_WATCH_GET, MUTASTAT_CMD_DISTRIBUTION_GET), 0));
	visit_views("*", read_some_view);
}

static void open_and_close(void)
{
	int fd = open_device();

	if (expect("device opened", fd, IF_UNLOADING(ENOENT), IF_UNLOADING(ENODEV),
		   IF_UNLOADING(ENXIO)))
		close(fd);
}

static void try_to_unload(void)
{
	expect("unload refused while in use", holds(unload_module() == -EWOULDBLOCK));
}

static void stop_then_hog(void)
{
	raise(SIGSTOP);
	hog_cpus();
}

static void starve_the_worker(void)
{
	pid_t hogs = spawn(stop_then_hog);
	int id = watch_and_continue(hogs);
	struct totals seen;

	expect("worker starved", holds(succeeds(hogs)));
	if (link_totals(id, &seen) > 0 && seen.lost_events)
		tally("starved worker's loss shown", 0);
	expect("watch deleted", link_do(MUTASTAT_CMD_WATCH_DEL, id));
}

static void unplug_a_cpu(void)
{
	char path[64];

	sprintf(path, "/sys/devices/system/cpu/cpu%lu/online",
		1 + below(sysconf(_SC_NPROCESSORS_CONF) - 1));
	if (!expect("CPU taken offline", write_file(path, "0"), EBUSY))
		return;
	nap(below(500 * MS));
	expect("CPU brought online", write_file(path, "1"));
}

static void count_execs(void)
{
	char bytes[256];
	int count = read(scene->exec_output, bytes, sizeof(bytes));

	require(count > 0);
	while (count--)
		tally("exec from a second thread", 0);
}

const struct actor actors[] = {
	{ "meddle_with_witness", meddle_with_witness, LOADED, 500 * MS },
	{ "watch_a_storm", watch_a_storm, LOADED | UNLOADING, 20 * MS },
	{ "watch_a_storm", watch_a_storm, LOADED | UNLOADING, 20 * MS },
	{ "watch_four_times", watch_four_times, LOADED, 500 * MS },
	{ "reuse_a_pid", reuse_a_pid, LOADED, 500 * MS },
	{ "kill_in_marked_pause", kill_in_marked_pause, LOADED, 500 * MS },
	{ "kill_in_probed_pause", kill_in_probed_pause, LOADED, 500 * MS },
	{ "kill_a_tool", kill_a_tool, LOADED, 100 * MS },
	{ "end_watch_under_readers", end_watch_under_readers, LOADED, 200 * MS },
	{ "read_everything", read_everything, LOADED | UNLOADING, 500 * MS },
	{ "open_and_close", open_and_close, LOADED | UNLOADING, 50 * MS },
	{ "try_to_unload", try_to_unload, LOADED, 500 * MS },
	{ "starve_the_worker", starve_the_worker, LOADED, 8 * SECOND },
	{ "unplug_a_cpu", unplug_a_cpu, LOADED | UNLOADING, 6 * SECOND },
	{ "count_execs", count_execs, LOADED | UNLOADING, SECOND },
	{}
};

void actors_declare(void)
{
	_Static_assert(ARRAY_SIZE(actors) <= MAX_ACTORS + 1, "too many actors");
	tally_declare("thread made", "process forked", "thread renamed", "exec from a second thread",
		      "library clock read", "library span begun", "library figures read",
		      "library user unharmed", "storm watched", "four watches, and no fifth",
		      "watch reset", "rules changed", "watch deleted", "dump read",
		      "debugfs file read", "device opened", "pid reused",
		      "old and new process kept apart", "killed in a marked pause",
		      "killed in a probed pause", "tool killed as it starts",
		      "tool killed with a watch", "tool's watch gone, target unharmed",
		      "events awaited", "subscriber outlived its watch", "dump outlived its watch",
		      "debugfs file outlived its watch", "worker starved",
		      "starved worker's loss shown", "CPU taken offline", "CPU brought online",
		      "unload refused while in use");
}
