// SPDX-License-Identifier: GPL-2.0
/* The subcommands that act on watches that already exist. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "format/output.h"
#include "format/render.h"
#include "module/watch.h"
#include "report/report.h"

static uint32_t find_id(pid_t pid, bool pinned_only)
{
	json_object *watch = watch_find(pid);
	uint32_t id = get_int(watch, "id");

	if (!watch && kill(pid, 0))
		watch_die(pid, -errno);
	if (!watch)
		die("process %d is not watched; start with 'mutastat watch %d'", pid, pid);
	if (pinned_only && !get_flag(watch, "pinned"))
		die("the watch of process %d is not pinned; stop the tool or program that started it",
		    pid);
	json_object_put(watch);
	return id;
}

static int conclude_change(pid_t pid, int err)
{
	if (err == -EPERM || err == -EACCES)
		die("no permission to change the watch of process %d; run as its owner", pid);
	if (err)
		die("cannot change the watch of process %d: %s", pid, kernel_error());
	return EXIT_SUCCESS;
}

int command_unwatch(const struct invocation *call)
{
	return conclude_change(call->options.pid, kernel_delete(find_id(call->options.pid, true)));
}

int command_reset(const struct invocation *call)
{
	return conclude_change(call->options.pid, kernel_reset(find_id(call->options.pid, false)));
}

int command_show(const struct invocation *call)
{
	json_object *report = watch_report(watch_read(find_id(call->options.pid, false)));

	report_add_range(report, call->options.from_ns, call->options.to_ns);
	return output(&call->options, stdout, render_report, report);
}

int command_list(const struct invocation *call)
{
	json_object *watches = watch_list(), *report = report_list(watches);

	json_object_put(watches);
	return output(&call->options, stdout, render_list, report);
}
