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

int main(int argc, char **argv)
{
	long rounds = guest_start(argc, argv, "reload ROUNDS");
	pid_t target = spawn_victim("busy", NULL);
	int64_t start_ns = wall_ns();
	int ids[NR_WITNESSES];

	tally_declare("watch", "probe", "read", "unload", "target unharmed");
	setpriority(PRIO_PROCESS, 0, -10);
	for (long round = 1; round <= rounds; round++) {
		use_module(target, round % ROUNDS_PER_PROBE == 1);
		if (!expect("unload", unload_module()))
			break;
		load_module();
		if (round % ROUNDS_PER_LINE == 0 || round == 1 || round == rounds)
			printf("%ld rounds, %lld ms each\n", round, (wall_ns() - start_ns) / MS / round);
	}
	expect("target unharmed", finish(target) == SIGKILL ? 0 : -ECHILD);

	witnesses_start();
	witnesses_watch(ids);
	nap(3 * SECOND);
	witnesses_check();
	witnesses_finish();
	return guest_finish();
}
