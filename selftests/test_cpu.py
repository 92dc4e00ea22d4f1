#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Each role's CPU time against the kernel's own accounting."""
import os
import time

from harness import (DEBUG_KERNEL, MS, Puppet, agrees, defer, main, note, pin, query, read,
                     require_close, test, with_interrupts, write)

TOLERANCE = 0.02
GC = ("--gc", "gc-*")


def check_role(report, role, truth_ns):
    usage = report["roles"][role]
    require_close(f"{role} cpu_ns", usage["cpu_ns"], with_interrupts(truth_ns), TOLERANCE)
    assert report["lost_events"] == 0
    return usage


def check_settled_role(report, role, truth_ns):
    """With no slice in progress, the kernel's figure as the module relays it must match too."""
    usage = check_role(report, role, truth_ns)
    require_close(f"{role} runtime_ns", usage["runtime_ns"], truth_ns, TOLERANCE)


def busy_runtime_ns(puppet, tids, report):
    """The least and the most that the kernel can have charged busy threads during a report."""
    def total_at(time_ns):
        bounds = [puppet.tell(puppet.pid, "cpu-at", tid, time_ns) for tid in tids]
        return [sum(column) for column in zip(*bounds)]

    first = total_at(report["start_ns"])
    last = total_at(report["start_ns"] + report["elapsed_ns"])
    return last[0] - first[1], last[1] - first[0]


@test()
def thread_that_never_switches():
    cpus = os.sched_getaffinity(0)
    puppet = Puppet()
    tid = puppet.thread(b"gc-spinner")
    os.sched_setaffinity(tid, {max(cpus)})
    os.sched_setaffinity(0, cpus - {max(cpus)})
    defer(os.sched_setaffinity, 0, cpus)
    os.sched_setscheduler(tid, os.SCHED_FIFO, os.sched_param(1))
    puppet.tell(tid, "busy")
    # The kernel lets others have a real-time thread's CPU about once a second.
    for _ in range(8):
        report = query("attach", puppet.pid, "--for", "300ms", *GC)
        usage = check_role(report, "gc", busy_runtime_ns(puppet, [tid], report))
        note(f"switches: {usage['switches']}")
        # A debug kernel always has some work of its own for each CPU.
        if usage["switches"] <= (5 if DEBUG_KERNEL else 0):
            return
    raise AssertionError("the thread switched in every reading")


@test()
def attach_to_a_busy_process():
    puppet = Puppet()
    roles = {"gc": [puppet.thread(b"gc-0"), puppet.thread(b"gc-1")],
             "mutator": [puppet.thread(b"app-0"), puppet.thread(b"app-1")]}
    for tid in roles["gc"] + roles["mutator"]:
        puppet.tell(tid, "busy")
    report = query("attach", puppet.pid, "--for", "1s", *GC)
    for role, tids in roles.items():
        usage = check_role(report, role, busy_runtime_ns(puppet, tids, report))
        assert usage["wait_ns"] > 0 and usage["switches"] > 0 and usage["cycles"] > 0, usage
    assert [report["roles"][role]["threads"] for role in roles] == [2, 3]


@test()
def later_threads_start_from_nothing():
    """They get the records of those that have ended, and no change of role resets those."""
    puppet = Puppet()
    # As clock_getcpuclockid() makes it. It lacks what a thread uses after it is reaped.
    clock = ~puppet.pid << 3 | 2
    before_ns = puppet.runtime_ns(puppet.pid)
    pin(puppet.pid, *GC)
    puppet.tell(puppet.pid, "brief-threads", 300, 2 * MS)
    least_ns = time.clock_gettime_ns(clock) - before_ns
    runtime_ns = query("show", puppet.pid)["roles"]["mutator"]["runtime_ns"]
    note(f"runtime_ns: {runtime_ns}, against at least {least_ns}")
    assert runtime_ns >= least_ns > 0


@test("one_cpu", "any_cpu")
def thousands_of_brief_threads(placement):
    def runtimes_ns():
        """Only a cgroup's account has what a thread uses after it is reaped."""
        leader_ns, _ = map(puppet.runtime_ns, (puppet.pid, parent))
        return int(read(f"{cgroup}/cpu.stat").split()[1]) * 1000 - leader_ns

    cgroup = f"/sys/fs/cgroup/mutastat-test-{os.getpid()}"
    os.mkdir(cgroup)
    defer(os.rmdir, cgroup)
    puppet = Puppet()
    write(f"{cgroup}/cgroup.procs", puppet.pid)
    parent = puppet.thread(b"gc-parent")
    if placement == "one_cpu":
        os.sched_setaffinity(parent, {max(os.sched_getaffinity(0))})
    before_ns = runtimes_ns()
    pin(puppet.pid, *GC)
    puppet.tell(parent, "brief-threads", 2000, MS // 2)
    truth_ns = runtimes_ns() - before_ns
    usage = query("show", puppet.pid)["roles"]["gc"]
    require_close("gc runtime_ns", usage["runtime_ns"], truth_ns, TOLERANCE)
    # The kernel charges a thread for waking an idle CPU, before it is on that CPU. Under
    # emulation that is several percent of these threads' lives, so cpu_ns is then only shown.
    assert (agrees("gc cpu_ns", usage["cpu_ns"], with_interrupts(truth_ns), TOLERANCE) or
            placement == "any_cpu")
    assert usage["threads"] == 1 and usage["switches"] >= 2000


@test("self", "other")
def rename_by(renamer):
    def rename(name):
        if renamer == "self":
            puppet.tell(tid, "name", name=name)
        else:
            puppet.tell(puppet.pid, "name-other", tid, name=name)

    def spin(duration_ns):
        before_ns = puppet.runtime_ns(tid)
        puppet.tell(tid, "spin", duration_ns)
        return puppet.runtime_ns(tid) - before_ns

    def total_ns():
        return puppet.runtime_ns(puppet.pid) + puppet.runtime_ns(tid)

    puppet = Puppet()
    tid = puppet.thread(b"app")
    before_ns = total_ns()
    pin(puppet.pid, *GC)
    mutator_ns = spin(100 * MS)
    rename(b"gc-now")
    gc_ns = spin(300 * MS)
    rename(b"app-again")
    mutator_ns += spin(100 * MS)
    # Obeying an order takes time too, and that may fall on either side of a rename.
    rest_ns = total_ns() - before_ns - mutator_ns - gc_ns
    report = query("show", puppet.pid)
    check_settled_role(report, "gc", (gc_ns, gc_ns + rest_ns))
    check_settled_role(report, "mutator", (mutator_ns, mutator_ns + rest_ns))


@test()
def exec_from_a_thread_that_is_not_the_leader():
    puppet = Puppet()
    tid = puppet.thread(b"gc-execs")
    leader_ns, first_ns = puppet.runtime_ns(puppet.pid), puppet.runtime_ns(tid)
    pin(puppet.pid, *GC)
    puppet.tell(tid, "spin", 300 * MS)
    before_ns = puppet.runtime_ns(tid)
    leader_ns = puppet.runtime_ns(puppet.pid) - leader_ns
    assert puppet.tell(tid, "exec")[0] == puppet.pid
    after_ns = puppet.runtime_ns(puppet.pid)
    puppet.tell(puppet.pid, "spin", 500 * MS)
    last_ns = puppet.runtime_ns(puppet.pid)
    report = query("show", puppet.pid)
    # The thread takes its new name, and so its new role, somewhere within the exec.
    check_settled_role(report, "gc", (before_ns - first_ns, after_ns - first_ns))
    check_settled_role(report, "mutator", (last_ns - after_ns, last_ns - before_ns + leader_ns))
    assert [report["roles"][role]["threads"] for role in ("gc", "mutator")] == [0, 1]


main()
