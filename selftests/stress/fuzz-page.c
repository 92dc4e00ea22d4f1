// SPDX-License-Identifier: GPL-2.0
/*
 * A program scribbles on its phases while its other threads use the library. Whatever it writes,
 * every reading must succeed, and the figures that the kernel measures itself must stay possible.
 */
#include <mutastat.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "fuzz.h"
#include "targets.h"

#define SLOTS_IN_USE	64
#define SLOT_WORDS	(sizeof(struct mutastat_phase_slot) / sizeof(uint64_t))
#define USED_WORDS	(offsetof(struct mutastat_phase_slot, reserved) / sizeof(uint64_t))

static void scribble_on(struct mutastat_phase_slot *slot)
{
	uint64_t *words = (uint64_t *)slot;

	switch (below(8)) {
	case 0:
		memset(slot, pick(0, 0xff, 0x80, 0x7f), sizeof(*slot));
		break;
	case 1:
		for (size_t i = 0; i < USED_WORDS; i++)
			words[i] = edge();
		break;
	case 2:
		slot->longest = edge();
		slot->longest_span = one_in(2) ? edge() : below(MUTASTAT_MAX_SPANS + 2);
		break;
	case 3:
		words[below(USED_WORDS)] -= below(1000);
		break;
	default:
		words[below(one_in(2) ? 32 : SLOT_WORDS)] = edge();
	}
}

/* Through a mapping of its own, which has the same pages as the library's. */
static void scribble(void)
{
	int fd = open_device();
	struct mutastat_clock_slot *clocks = mmap(NULL, MUTASTAT_CLOCKS_SIZE, PROT_READ, MAP_SHARED,
						  fd, MUTASTAT_CLOCKS_OFFSET);
	struct mutastat_phase_slot *phases = mmap(NULL, MUTASTAT_PHASES_SIZE, PROT_READ | PROT_WRITE,
						  MAP_SHARED, fd, MUTASTAT_PHASES_OFFSET);

	require(clocks != MAP_FAILED && phases != MAP_FAILED && ioctl(fd, MUTASTAT_IOC_THREAD) >= 0);
	for (;; nap(below(MS))) {
		char name[MUTASTAT_NAME_MAX + 1];

		for (int slot = 0; slot < SLOTS_IN_USE; slot++) {
			if (!clocks[slot].tid)
				continue;
			scribble_on(&phases[slot]);
			tally("live slot scribbled on", 0);
		}
		if (!one_in(16))
			continue;
		scribble_on(&phases[below(one_in(8) ? SLOTS_IN_USE : MUTASTAT_MAX_SLOTS)]);
		tally("any slot scribbled on", 0);
		/* Until the names run out, so that more and more of the page is read. */
		awkward_text(name, 2 + below(MUTASTAT_NAME_MAX - 1));
		tally("span named", mutastat_span(name, MUTASTAT_PLAIN));
	}
}

static void run_program(void)
{
	pthread_t scribbler;

	if (one_in(2))
		become_nobody();
	name_spans();
	start_thread_with_dice(&scribbler, scribble);
	use_library();
}

static void read_strictly(const char *path)
{
	expect("debugfs file read", read_view(path));
}

static void take_readings(int id)
{
	struct totals seen;
	char folder[32];

	if (expect("watch-get", link_totals(id, &seen)) &&
	    (seen.cpu_ns < 0 ||
	     seen.cpu_ns > (seen.elapsed_ns + SECOND) * sysconf(_SC_NPROCESSORS_CONF)))
		complain("%ld ns of CPU time in %ld ns", seen.cpu_ns, seen.elapsed_ns);
	if (link_number(MUTASTAT_A_WATCH_PHASE))
		tally("phases seen", 0);
	expect("thread-get dump", link_dump(MUTASTAT_CMD_THREAD_GET, id));
	if (one_in(8))
		expect("watch-reset", link_do(MUTASTAT_CMD_WATCH_RESET, id));
	sprintf(folder, "*-%d", id);
	if (one_in(4))
		visit_views(folder, read_strictly);
}

void fuzz_page(int64_t until_ns)
{
	tally_declare("live slot scribbled on", "any slot scribbled on", "span named",
		      "library clock read", "library span begun", "library figures read", "watch-new",
		      "watch-get", "phases seen", "thread-get dump", "watch-reset",
		      "debugfs file read", "program unharmed");
	while (wall_ns() < until_ns) {
		int64_t death_ns = wall_ns() + below(4 * SECOND);
		pid_t program = spawn(run_program);
		int owner = open_device(), id;

		/* Now and then there is scribble from before the watch. */
		nap(below(2) * below(300 * MS));
		id = link_watch(program, owner);
		require(expect("watch-new", id));
		while (wall_ns() < death_ns)
			take_readings(id);
		expect("program unharmed", finish(program) == SIGKILL ? 0 : -ECHILD);
		take_readings(id);
		close(owner);
	}
}
