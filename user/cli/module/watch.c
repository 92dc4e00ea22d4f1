// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "module/threads.h"
#include "module/watch.h"
#include "report/report.h"

#define FINAL_WAIT_NS (2 * NS_PER_S)
#define FINAL_POLL_US 1000

int watch_arm(struct plan *plan, bool pinned, uint32_t *id)
{
	int err;

	plan_find_variant(plan);
	plan_describe(plan);
	err = kernel_apply(plan, pinned, id);
	if (err && plan->fd >= 0 && !*plan->refusal) {
		bool denied = err == -EPERM || err == -EACCES;

		if (denied && geteuid())
			snprintf(plan->refusal, sizeof(plan->refusal),
				 "probes need CAP_SYS_ADMIN; run mutastat as root");
		else
			snprintf(plan->refusal, sizeof(plan->refusal), "cannot probe %s: %.160s",
				 plan->file_name, kernel_error());
		plan_describe(plan);
		err = kernel_apply(plan, pinned, id);
	}
	plan_close_file(plan);
	return err;
}

bool watch_refine(struct plan *plan, uint32_t id)
{
	/* Threads name themselves in no fixed order, so an answer must hold twice. */
	if (!plan_find_variant(plan))
		return plan->variant || !plan->profile || !plan->profile->nr_variants;
	plan_describe(plan);
	kernel_describe(plan, id);
	return false;
}

json_object *watch_read(uint32_t id)
{
	json_object *watch = kernel_watch(id, false);

	if (!watch)
		die("cannot read the watch: %s", kernel_error());
	return watch;
}

json_object *watch_read_final(uint32_t id)
{
	int64_t deadline_ns = now_ns() + FINAL_WAIT_NS;

	for (;;) {
		json_object *watch = kernel_watch(id, false);

		if (!watch || get_flag(watch, "exited") || now_ns() > deadline_ns)
			return watch;
		json_object_put(watch);
		usleep(FINAL_POLL_US);
	}
}

json_object *watch_report_with(json_object *watch, const struct threads *busiest)
{
	json_object *report;

	put(watch, "threads", threads_json(busiest));
	kernel_add_history(watch);
	report = report_watch(watch);
	json_object_put(watch);
	return report;
}

json_object *watch_report(json_object *watch)
{
	struct threads *busiest = threads_read(watch, MUTASTAT_MAX_BUSIEST);
	json_object *report = watch_report_with(watch, busiest);

	threads_free(busiest);
	return report;
}

json_object *watch_list(void)
{
	json_object *watches = kernel_watches();

	if (!watches)
		die("cannot list the watches: %s", kernel_error());
	return watches;
}

static int preference(json_object *watch)
{
	return 4 * get_flag(watch, "pinned") + 2 * (get_int(watch, "owner_uid") == geteuid()) +
	       !get_flag(watch, "exited");
}

json_object *watch_find(pid_t pid)
{
	json_object *watches = watch_list(), *best = NULL, *watch;

	for (size_t i = 0; (watch = item_at(watches, i)); i++)
		if (get_int(watch, "pid") == pid &&
		    (!best || preference(watch) >= preference(best)))
			best = watch;
	json_object_get(best);
	json_object_put(watches);
	return best;
}

void watch_die(pid_t pid, int err)
{
	if (err == -ESRCH)
		die("no such process: %d; check the pid with ps", pid);
	if (err == -EPERM || err == -EACCES)
		die("no permission to watch process %d; run as its user, or as root", pid);
	if (err == -EBUSY || err == -EDQUOT)
		die("cannot watch process %d: %s; see 'mutastat list', then unwatch or stop one",
		    pid, kernel_error());
	die("cannot watch process %d: %s", pid, *kernel_error() ? kernel_error() : strerror(-err));
}
