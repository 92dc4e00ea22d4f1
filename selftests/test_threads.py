#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Lists of more threads than one netlink buffer holds, against /proc and against each other."""
import os

from harness import MS, Puppet, main, mutastat, pin, query, test, wait_for

SLEEPERS = 600
BUSIEST = 64


def tids_of(report):
    return [row["tid"] for row in report["threads"]]


def is_asleep(pid):
    return all(row["state"] == "sleeping" for row in query("threads", pid)["threads"])


@test("watched_from_birth", "never_seen_to_run")
def many(case):
    """In the second case nearly all have no cycles, and so tie."""
    puppet = Puppet()
    if case == "watched_from_birth":
        pin(puppet.pid, "--gc", "gc-*")
    puppet.tell(puppet.pid, "sleepers", SLEEPERS)
    last = puppet.thread(b"gc-last")
    if case == "never_seen_to_run":
        pin(puppet.pid, "--gc", "gc-*")
    puppet.tell(last, "spin", 50 * MS)
    wait_for(lambda: is_asleep(puppet.pid), "the threads to sleep")

    everyone, report = query("threads", puppet.pid), query("show", puppet.pid)
    assert sorted(tids_of(everyone)) == sorted(map(int, os.listdir(f"/proc/{puppet.pid}/task")))
    times_ns = [row["cpu_ns"] for row in everyone["threads"]]
    assert times_ns == sorted(times_ns, reverse=True)
    assert report["threads"] == everyone["threads"][:BUSIEST] and last in tids_of(report)
    table = mutastat("threads", puppet.pid).stdout.splitlines()[2:]
    assert [int(line.split()[0]) for line in table] == tids_of(everyone)


main()
