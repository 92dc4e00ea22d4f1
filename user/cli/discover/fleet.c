// SPDX-License-Identifier: GPL-2.0
/*
 * Most processes hold no runtime and never will, so the work comes in steps,
 * each rarer than the last. A scan lists /proc. A look, at growing intervals,
 * tells whether a process has called exec. Only a young process has its
 * mappings read, and only mappings not seen before have their files searched.
 */
#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "discover/fleet.h"
#include "module/watch.h"
#include "runtime/process.h"

#define SCAN_BUDGET_NS (500 * NS_PER_MS)
/* Intervals double from one scan, so a process is young for about half a minute. */
#define YOUNG_LOOKS 6
#define MAX_INTERVAL_SHIFT 4
#define STAT_START_TIME_FIELD 22
#define HASH_PRIME 0x100000001b3ULL

struct process {
	struct process *next;
	pid_t pid;
	/* Of its folder in /proc. */
	ino_t inode;
	uint64_t start_ticks, program_id;
	/* Of the mappings in which no runtime was found. */
	uint64_t plain_digest;
	uint64_t due_scan;
	unsigned int looks;
	uint32_t watch_id;
	bool refused;
	/* Large, so kept only until the variant is known. */
	struct plan *plan;
};

/* In order of pid, as /proc lists them. */
static struct process *processes;
static uint64_t scans;
/* A tree of the digests found plain in this scan. Kept longer, an inode could be reused. */
static void *plain_digests;
static char refusal[MUTASTAT_MAX_TEXT_LEN + 1];

static uint64_t read_start_ticks(pid_t pid)
{
	char *path __scoped = format_text("/proc/%d/stat", pid);
	FILE *file = fopen(path, "re");
	char text[1024] = "", *field;

	if (!file)
		return 0;
	/* The second field is the name, which may hold anything. */
	field = fread(text, 1, sizeof(text) - 1, file) ? strrchr(text, ')') : NULL;
	fclose(file);
	for (int i = 2; field && i < STAT_START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

/* The same for processes that run the same files. */
static uint64_t digest_mappings(const struct process *process)
{
	struct mappings mappings;
	uint64_t digest;

	process_mappings(process->pid, &mappings);
	digest = process->program_id * HASH_PRIME + mappings.has_device;
	for (size_t i = 0; i < mappings.count; i++)
		for (const char *at = mappings.items[i].path; *at; at++)
			digest = (digest ^ (unsigned char)*at) * HASH_PRIME;
	mappings_free(&mappings);
	return digest;
}

static int compare_digests(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(uint64_t));
}

static void remember_plain(struct process *process, uint64_t digest)
{
	uint64_t *key;

	/* A search that was cut short by an exit or an exec says nothing about others. */
	if (process_program_id(process->pid) != process->program_id)
		return;
	process->plain_digest = digest;
	key = must(malloc(sizeof(*key)));
	*key = digest;
	must(tsearch(key, &plain_digests, compare_digests));
}

static void start_watch(struct process *process, struct plan *plan)
{
	int err = watch_arm(plan, false, &process->watch_id);

	process->refused = err && err != -ESRCH;
	if (process->refused)
		snprintf(refusal, sizeof(refusal), "%s", kernel_error());
	if (err)
		return;
	process->plan = must(malloc(sizeof(*plan)));
	*process->plan = *plan;
	process->looks = 0;
}

static void examine(struct process *process, const struct invocation *call)
{
	uint64_t digest = digest_mappings(process);
	struct plan plan;
	int found;

	if (digest == process->plain_digest || tfind(&digest, &plain_digests, compare_digests)) {
		process->plain_digest = digest;
		return;
	}
	plan_init(&plan, process->pid, &call->options, call->profiles);
	found = plan_detect(&plan, call->profiles);
	if (found > 0 || plan.uses_library)
		start_watch(process, &plan);
	else if (!found)
		remember_plain(process, digest);
	plan_close_file(&plan);
}

static void drop_plan(struct process *process)
{
	free(process->plan);
	process->plan = NULL;
}

/* Makes @process as if it had just appeared. */
static void forget(struct process *process)
{
	if (process->watch_id)
		kernel_delete(process->watch_id);
	drop_plan(process);
	*process = (struct process){
		.next = process->next,
		.pid = process->pid,
		.inode = process->inode,
		.start_ticks = process->start_ticks,
	};
}

static void look(struct process *process, const struct invocation *call)
{
	uint64_t program_id = process_program_id(process->pid);

	if (process->plan && watch_refine(process->plan, process->watch_id))
		drop_plan(process);
	if (!process->watch_id && program_id != process->program_id) {
		forget(process);
		process->program_id = program_id;
	}
	/* Kernel threads, zombies and other users' processes show no program. */
	if (!process->watch_id && program_id && (process->looks < YOUNG_LOOKS || process->refused))
		examine(process, call);
	process->due_scan = scans + (1U << MIN(process->looks, MAX_INTERVAL_SHIFT));
	process->looks++;
}

static bool has_left_runtime(const struct process *process)
{
	uint64_t program_id = process_program_id(process->pid);
	json_object *watch;
	bool ended;

	if (program_id)
		return program_id != process->program_id;
	/* Either a zombie, or a process that lives on without its first thread. */
	watch = kernel_watch(process->watch_id, true);
	ended = !watch || get_flag(watch, "exited");
	json_object_put(watch);
	return ended;
}

/* A reused pid has a new inode, which the listing gives for free. So may an old process. */
static void check_identity(struct process *process, ino_t inode)
{
	uint64_t start_ticks;

	if (inode == process->inode)
		return;
	start_ticks = read_start_ticks(process->pid);
	if (start_ticks != process->start_ticks)
		forget(process);
	process->inode = inode;
	process->start_ticks = start_ticks;
}

static void drop(struct process **link)
{
	struct process *process = *link;

	forget(process);
	*link = process->next;
	free(process);
}

/* Brings the list into line with @proc. */
static void merge_listing(DIR *proc)
{
	struct process **link = &processes;
	struct dirent *entry;

	while ((entry = readdir(proc))) {
		pid_t pid = strtol(entry->d_name, NULL, 10);

		if (pid <= 0)
			continue;
		while (*link && (*link)->pid < pid)
			drop(link);
		if (!*link || (*link)->pid != pid) {
			struct process *process = must(malloc(sizeof(*process)));

			*process = (struct process){ .next = *link, .pid = pid };
			*link = process;
		}
		check_identity(*link, entry->d_ino);
		link = &(*link)->next;
	}
	while (*link)
		drop(link);
}

void fleet_scan(const struct invocation *call)
{
	DIR *proc = opendir("/proc");
	int64_t deadline_ns;

	if (!proc)
		return;
	merge_listing(proc);
	closedir(proc);
	scans++;
	for (struct process *process = processes; process; process = process->next)
		if (process->watch_id && has_left_runtime(process))
			forget(process);

	deadline_ns = now_ns() + SCAN_BUDGET_NS;
	for (struct process *process = processes; process; process = process->next)
		if (process->due_scan <= scans && now_ns() < deadline_ns)
			look(process, call);
	tdestroy(plain_digests, free);
	plain_digests = NULL;
}

void fleet_each(fleet_visitor visit, void *context)
{
	for (struct process *process = processes; process; process = process->next)
		if (process->watch_id)
			visit(context, process->pid, process->watch_id);
}

unsigned int fleet_refused(const char **reason)
{
	unsigned int count = 0;

	for (struct process *process = processes; process; process = process->next)
		count += process->refused;
	if (count)
		*reason = refusal;
	return count;
}
