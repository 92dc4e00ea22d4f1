// SPDX-License-Identifier: GPL-2.0
/*
 * usage: fuzz netlink|ioctl|page SECONDS [SEED]
 *
 * Seeded fuzzers of the module's interfaces. A finding is mostly a report in the kernel's log,
 * which the guest's runner looks for. The counts show that requests get past validation.
 */
#include <err.h>

#include "fuzz.h"

#define USAGE "fuzz netlink|ioctl|page SECONDS"

static const struct fuzzer {
	const char *name;
	void (*run)(int64_t until_ns);
} fuzzers[] = {
	{ "netlink", fuzz_netlink }, { "ioctl", fuzz_ioctl }, { "page", fuzz_page }, {}
};

/* In a pid namespace of its own, any pid that it makes up is its own, and all end with it. */
static void run_apart(const struct fuzzer *fuzzer, int64_t until_ns)
{
	pid_t child;

	require(!unshare(CLONE_NEWPID));
	child = fork_child();
	if (!child) {
		fuzzer->run(until_ns);
		_exit(0);
	}
	if (!succeeds(child))
		complain("the fuzzer died");
}

int main(int argc, char **argv)
{
	const struct fuzzer *fuzzer = fuzzers;
	int64_t length_ns;

	if (argc == 3 && !strcmp(argv[1], AFTER_EXEC)) {
		seed_dice(strtoull(argv[2], NULL, 10));
		tally_resume();
		fuzz_ioctl_after_exec();
		return 0;
	}
	while (argc > 1 && fuzzer->name && strcmp(fuzzer->name, argv[1]))
		fuzzer++;
	if (!fuzzer->name)
		errx(2, "usage: " USAGE " [SEED]");
	length_ns = guest_start(argc - 1, argv + 1, USAGE) * SECOND;
	alarm((length_ns + 2 * PATIENCE_NS) / SECOND);
	run_apart(fuzzer, wall_ns() + length_ns);
	return guest_finish();
}
