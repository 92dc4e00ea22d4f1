#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Losing the counter, to a suspend and then for good. The kernel stays so, hence this runs last."""
import os

from harness import (ARM64, MS, Puppet, Skip, main, pin, query, require_close, run, test, unload,
                     wait_for, with_interrupts, write)
from stage import Stage

TOLERANCE = 0.02
DISTRUST = f"{os.environ['OUTPUT']}/../kmod/tsc-{os.environ.get('KERNEL')}/distrust.ko"


def watched_spinner():
    puppet = Puppet()
    tid = puppet.thread(b"gc-0")
    pin(puppet.pid, "--gc", "gc-*")
    return puppet, tid, puppet.runtime_ns(tid), []


def check_spinner(puppet, tid, before_ns, spins_ns, clock):
    """Run time also counts the way to an idle CPU, which is as long as the host makes it."""
    spins_ns.append(300 * MS)
    puppet.tell(tid, "spin", spins_ns[-1])
    truth_ns = with_interrupts((sum(spins_ns), puppet.runtime_ns(tid) - before_ns))
    report = query("show", puppet.pid)
    assert report["clock"] == clock, report["clock"]
    require_close("gc cpu_ns", report["roles"]["gc"]["cpu_ns"], truth_ns, TOLERANCE)
    require_close("the timeline", sum(report["timeline"]["series"]["gc_cpu_ns"]), truth_ns,
                  TOLERANCE)
    return report


def check_library(stage):
    """The program's own phase, in its units, against the module's view of the same span."""
    pin(stage.pid)
    stage.tell("pause", 0, 100 * MS)
    report = query("show", stage.pid)
    phase, = [phase for phase in report["phases"] if phase["count"]]
    require_close("the pause", phase["wall_ns"], report["pauses"]["total_ns"], 0.1)


def check_transition(lose_counter):
    spinner, old_program = watched_spinner(), Stage()
    check_spinner(*spinner, "counter")
    lose_counter()
    report = check_spinner(*spinner, "monotonic")
    check_library(old_program)
    check_library(Stage())
    assert query("clock")["source"] == "syscall"
    return report


def require_counter():
    if query("clock")["source"] != "module":
        raise Skip("the kernel did not trust the counter to begin with")


def require_tsc():
    if ARM64:
        raise Skip("the kernel never gives up on this counter")


def try_to_suspend():
    """The shared file system refuses, but only after everyone has been told and frozen."""
    write("/sys/power/pm_async", 0)
    run("sh", "-c", "echo 0 >/sys/power/sync_on_suspend; echo freeze >/sys/power/state", status=1)


@test()
def suspend():
    require_counter()
    assert check_transition(try_to_suspend)["lost_events"] == 0


@test()
def counter_returns_after_a_suspend():
    wait_for(lambda: query("clock")["source"] == "module", "the counter")
    check_spinner(*watched_spinner(), "counter")


@test()
def marked_unstable_while_watching():
    require_tsc()
    require_counter()
    assert check_transition(lambda: run("insmod", DISTRUST))["lost_events"] == 1


@test()
def loaded_with_an_unstable_counter():
    require_tsc()
    unload()
    run("modprobe", "mutastat")
    report = check_spinner(*watched_spinner(), "monotonic")
    assert report["lost_events"] == 0 and report["cycles_per_second"] == 10**9
    check_library(Stage())


main()
