#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""--pmu against perf stat. QEMU's arm64 machine counts instructions only under vm/run --pmu."""
import ctypes
import functools
import os
import signal
import struct

from harness import (ARM64, MS, NOBODY, SCRATCH, WORKLOADS, Puppet, Skip, defer, main, measure,
                     mutastat, note, pin, query, read, read_rows, start, test)

TOLERANCE = 0.02
GC = ("--gc", "gc-*")
EVENTS = {"core_cycles": "cycles", "instructions": "instructions"}


@functools.cache
def has_pmu():
    """Whether the kernel lets perf count this thread's instructions."""
    attributes = struct.pack("IIQ48x", 0, 64, 1)
    fd = ctypes.CDLL(None).syscall(241 if ARM64 else 298, attributes, 0, -1, -1, 0)
    assert fd >= 0 or not (ARM64 and os.environ.get("PMU")), "this guest should have a PMU"
    if fd >= 0:
        os.close(fd)
    return fd >= 0


def require_pmu():
    if not has_pmu() or not os.path.exists("/usr/bin/perf"):
        raise Skip("needs a PMU and perf; see make test-arm64")


def check_unavailable(puppet, reason, **options):
    said = mutastat("watch", puppet.pid, "--pmu", *GC, **options).stderr
    defer(mutastat, "unwatch", puppet.pid)
    puppet.tell(puppet.pid, "spin", 20 * MS)
    report = query("show", puppet.pid)
    assert report["pmu"] is None and reason in report["unavailable"]["pmu"] and reason in said
    for usage in (report["roles"]["mutator"], *report["threads"]):
        assert usage["cpu_ns"] > 0 and usage["core_cycles"] is usage["instructions"] is None
    for subcommand in ("show", "threads"):
        assert reason in mutastat(subcommand, puppet.pid).stdout


@test()
def says_so_without_a_pmu():
    if has_pmu():
        raise Skip("there is one here")
    check_unavailable(Puppet(), "no PMU")


@test()
def says_so_without_the_capability():
    check_unavailable(Puppet(**NOBODY), "CAP_PERFMON", **NOBODY)


@test()
def is_off_unless_asked_for():
    puppet = Puppet()
    pin(puppet.pid, *GC)
    report = query("show", puppet.pid)
    assert report["pmu"] is None and "pmu" not in report["unavailable"]


def start_perf(pid):
    """Returns a function that stops it, and gives each count by thread and event."""
    output = f"{SCRATCH}/perf.csv"
    perf = start("perf", "stat", "-x,", "-o", output, "--per-thread", "-p", pid, "-e",
                 ",".join(EVENTS.values()), "--delay=-1", "--control=fd:0,1")
    perf.stdin.write("enable\n")
    assert perf.stdout.readline() == "ack\n"

    def stop():
        perf.send_signal(signal.SIGINT)
        perf.wait()
        rows = [line.split(",") for line in read(output).splitlines() if line.count(",") > 3]
        return {(int(row[0].rsplit("-", 1)[1]), row[3]): int(row[1]) for row in rows}
    return stop


def check_count(what, seen, truth):
    note(f"{what}: {seen} against {truth} ({seen / truth - 1:+.3%})")
    assert abs(seen / truth - 1) <= TOLERANCE


@test()
def agrees_with_perf_stat():
    """A bystander takes turns with the threads, and some have ended before the reading."""
    require_pmu()
    puppet = Puppet()
    gc, brief, mutator = (puppet.thread(name) for name in (b"gc-0", b"gc-brief", b"app"))
    pin(puppet.pid, "--pmu", *GC)
    stop_perf = start_perf(puppet.pid)
    bystander = start("sh", "-c", "while :; do :; done")
    for tid, ms in ((gc, 20), (mutator, 45), (gc, 10)):
        puppet.tell(tid, "spin", ms * MS)
    puppet.tell(brief, "brief-threads", 2, 8 * MS)
    bystander.kill()
    truth = stop_perf()
    report = query("show", puppet.pid)
    threads = {row["tid"]: row for row in report["threads"]}
    for key, event in EVENTS.items():
        for tid in (gc, mutator):
            check_count(f"{threads[tid]['comm']} {key}", threads[tid][key], truth[tid, event])
        collector = truth[gc, event] + truth[brief, event]
        others = truth[mutator, event] + truth[puppet.pid, event]
        check_count(f"gc {key}", report["roles"]["gc"][key], collector)
        check_count(f"mutator {key}", report["roles"]["mutator"][key], others)
    usage, whole = report["roles"]["gc"], report["pmu"]
    assert abs(usage["ipc"] - usage["instructions"] / usage["core_cycles"]) < 1e-6
    assert abs(whole["gc_cycle_share"] - usage["core_cycles"] / whole["core_cycles"]) < 1e-6
    fields = {row[0]: row[1:] for row in read_rows(puppet.pid, "summary")}
    assert int(fields["gc"][fields["role"].index("instructions")]) == usage["instructions"]
    for subcommand, heading in (("show", "Cycles   GC "), ("threads", "CYCLES  IPC")):
        text = mutastat(subcommand, puppet.pid).stdout
        note(text)
        assert heading in text


@test()
def follows_spans():
    """The toy collects on its only thread, so only its marks can part the counts."""
    require_pmu()
    report, _ = measure(f"{WORKLOADS}/../../user/examples/toy-collector", 5, options=["--pmu"])
    check_count("the collector's share in ppm", round(report["pmu"]["gc_cycle_share"] * 1e6),
                round(report["gc_share"] * 1e6))


@test()
def lets_go_of_the_counters():
    require_pmu()
    puppet, states = Puppet(), "/sys/devices/system/cpu/hotplug/states"
    mutastat("watch", puppet.pid, "--pmu", *GC)
    query("attach", puppet.pid, "--pmu", "--for", "1ms", *GC)
    assert "mutastat" in read(states)
    mutastat("unwatch", puppet.pid)
    assert "mutastat" not in read(states)


main()
