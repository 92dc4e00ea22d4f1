// SPDX-License-Identifier: GPL-2.0
/* Unloads the module from under a pinned watch of a busy process, over and over. */
#include <sys/resource.h>

#include "guest.h"
#include "witness.h"

#define ROUNDS_PER_PROBE	8
#define ROUNDS_PER_LINE		100

static bool has_figures(int id, bool probed)
{
	struct totals seen;

	require(link_totals(id, &seen) > 0 && seen.threads == 2);
	return seen.cpu_ns && (seen.probe_hits || !probed);
}

static void use_module(pid_t target, bool probed)
{
	int id = link_watch(target, PINNED);

	if (!expect("watch", id))
		return;
	probed = probed && expect("probe", link_probe(id, victim.fd, victim.sites.pause));
	expect("read", eventually(has_figures(id, probed)) ? 0 : -ETIMEDOUT);
}

/* Adds the time since the last call to *@total_ns. */
static void charge(int64_t *total_ns)
{
	static int64_t then_ns;
	int64_t now_ns = wall_ns();

	*total_ns += then_ns ? now_ns - then_ns : 0;
	then_ns = now_ns;
}

static void go_round(long rounds)
{
	int64_t use_ns = 0, unload_ns = 0, load_ns = 0;
	pid_t target = spawn_victim("busy", NULL);

	/* Ahead of the target, which never rests. */
	setpriority(PRIO_PROCESS, 0, -10);
	charge(&use_ns);
	for (long round = 1; round <= rounds; round++) {
		use_module(target, round % ROUNDS_PER_PROBE == 1);
		charge(&use_ns);
		if (!expect("unload", unload_module()))
			break;
		charge(&unload_ns);
		load_module();
		charge(&load_ns);
		if (round % ROUNDS_PER_LINE == 0 || round == 1 || round == rounds)
			printf("%ld rounds, each %lld ms to use, %lld to unload and %lld to load\n", round,
			       use_ns / MS / round, unload_ns / MS / round, load_ns / MS / round);
	}
	expect("target unharmed", finish(target) == SIGKILL ? 0 : -ECHILD);
}

int main(int argc, char **argv)
{
	long rounds = guest_start(argc, argv, "reload ROUNDS");
	int ids[NR_WITNESSES];

	tally_declare("watch", "probe", "read", "unload", "target unharmed");
	go_round(rounds);
	witnesses_start();
	witnesses_watch(ids);
	nap(3 * SECOND);
	witnesses_check();
	witnesses_finish();
	return guest_finish();
}
