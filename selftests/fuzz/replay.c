// SPDX-License-Identifier: GPL-2.0
/*
 * usage: replay plan PID PROFILE [FILE]
 *        replay report|threads|list <JSON
 *
 * The parts of the command that otherwise need the module, for unit/test_inputs.py, which links
 * this with the command's own objects. "plan" prints where a profile's probes would go, and
 * empties FILE halfway through reading it. "report" takes the module's reply.
 */
#include <fnmatch.h>
#include <locale.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/render.h"
#include "module/kernel.h"
#include "module/threads.h"
#include "report/report.h"
#include "runtime/plan.h"
#include "runtime/process.h"

/* "ld --wrap=NAME" sends calls of NAME to __wrap_NAME, and of __real_NAME to the original. */
typeof(fnmatch) __real_fnmatch;
typeof(process_open) __real_process_open;

static const char *to_empty;
static int searches;

int __wrap_fnmatch(const char *glob, const char *name, int flags)
{
	if (to_empty && !strcmp(name, "halfway") && truncate(to_empty, 0))
		die("cannot empty %s", to_empty);
	return __real_fnmatch(glob, name, flags);
}

int __wrap_process_open(pid_t pid, const struct mapping *mapping)
{
	searches++;
	return __real_process_open(pid, mapping);
}

static json_object *show_plan(pid_t pid, const char *path)
{
	static struct plan plan;
	const struct profile *profile = profile_read(path);
	const struct options options = { .profile = path };
	json_object *shown = new_document(), *placed = put_array(shown, "placed");
	char maps[16384] = {};
	FILE *file;

	plan_init(&plan, pid, &options, profile);
	plan_detect(&plan, profile);
	plan_find_variant(&plan);
	plan_describe(&plan);
	plan_close_file(&plan);
	for (unsigned int i = 0; i < profile->nr_probes; i++)
		if (plan.places[i].found)
			json_object_array_add(placed, new_text(profile->probes[i].heading.name));
	put(shown, "label", new_text(plan.label));
	put(shown, "reason", new_text(plan.blind_reason));
	put_int(shown, "searches", searches);
	put_int(shown, "peak_bytes", process_status(getpid(), "VmHWM", 10) * 1024);
	file = must(fopen("/proc/self/maps", "r"));
	put(shown, "maps", fread(maps, 1, sizeof(maps) - 1, file) ? new_text(maps) : NULL);
	fclose(file);
	return shown;
}

/* Answers with the names of the "threads" on standard input. */
int __wrap_kernel_threads(uint32_t id, unsigned int busiest, reply_visitor visit, void *context)
{
	json_object *threads = get(json_object_from_fd(STDIN_FILENO), "threads"), *thread;

	for (size_t i = 0; (thread = item_at(threads, i)); i++) {
		struct nl_msg *reply = must(nlmsg_alloc());

		genlmsg_put(reply, 0, 0, 0, 0, 0, MUTASTAT_CMD_THREAD_GET, 0);
		nla_put_string(reply, MUTASTAT_A_THREAD_COMM, get_text(thread, "comm"));
		visit(context, nlmsg_hdr(reply));
		nlmsg_free(reply);
	}
	return 0;
}

int main(int argc, char **argv)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	to_empty = argc > 4 ? argv[4] : NULL;
	if (argc > 3 && !strcmp(argv[1], "plan"))
		puts(json_object_to_json_string(show_plan(strtol(argv[2], NULL, 10), argv[3])));
	else if (argc == 2 && !strcmp(argv[1], "report"))
		puts(json_object_to_json_string(report_watch(json_object_from_fd(STDIN_FILENO))));
	else if (argc == 2 && !strcmp(argv[1], "threads"))
		threads_print(stdout, threads_read(NULL, 0));
	else if (argc == 2 && !strcmp(argv[1], "list"))
		render_list(stdout, json_object_from_fd(STDIN_FILENO));
	else
		die_usage("usage: replay plan PID PROFILE [FILE], or replay report|threads|list <JSON");
	return 0;
}
