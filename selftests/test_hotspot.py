#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""HotSpot's pauses and stalls against its own log, and finding it wherever it runs."""
import os
import re
import signal

from harness import (JAVA_HOME, MS, SCRATCH, agrees, churn, defer, main, measure, note, query, read,
                     start, test, write)

PAUSE_TOLERANCE = {"Serial": 0.03, "Parallel": 0.03, "G1": 0.03, "Z": 0.10, "Shenandoah": 0.10}
STALL_TOLERANCE = 0.05
ATTEMPTS = 4
LOG = f"{SCRATCH}/jvm.log"
LOGGING = f"-Xlog:safepoint,gc:file={LOG}:none:filecount=0"
# The JVM logs a pause after reading its clock and before the closing probe. To keep that short,
# another thread does the writing, and waking it preempts nobody.
LOG_IN_BACKGROUND = "-Xlog:async"
NO_PREEMPTION = ("chrt", "--batch", "0")


def logged_pauses_ns():
    return [int(ns) for ns in re.findall(r"^Safepoint .* Total: (\d+) ns", read(LOG), re.M)]


def check_pause_count(report):
    count = len(logged_pauses_ns())
    note(f"pauses: {report['pauses']['count']} against {count}")
    assert report["profile"] == "hotspot"
    assert report["pauses"]["count"] == count > 0
    assert report["lost_events"] == 0


def stalls_agree(report):
    stalls_ns = [float(ms) * MS for ms in re.findall(r"Allocation Stall \(.*\) (\S+)ms", read(LOG))]
    note(f"stalls: {report['stalls']['count']} against {len(stalls_ns)}")
    return agrees("stall total", report["stalls"]["total_ns"], sum(stalls_ns), STALL_TOLERANCE)


@test(*PAUSE_TOLERANCE)
def matches_the_log(collector):
    """
    The JVM reads its clock a little before or after each probe. A CPU lost in between parts the
    two totals by no fault of either, so they get another run. The counts never do.
    """
    for _ in range(ATTEMPTS):
        report, _ = measure(*NO_PREEMPTION, *churn(collector, 1.5, LOGGING, LOG_IN_BACKGROUND,
                                                   threads=12, live_mb=32, heap_mb=96))
        check_pause_count(report)
        assert report["roles"]["gc"]["cpu_ns"] > 0 and report["roles"]["jit"]["cpu_ns"] > 0
        if all([agrees("pause total", report["pauses"]["total_ns"], sum(logged_pauses_ns()),
                       PAUSE_TOLERANCE[collector]),
                collector != "Z" or stalls_agree(report)]):
            return
    raise AssertionError(f"the totals differed in each of {ATTEMPTS} runs")


@test()
def found_behind_a_wrapper_script():
    script = f"{SCRATCH}/wrapper"
    write(script, '#!/bin/sh\nuname >/dev/null\n"$@"\necho wrapped\n')
    os.chmod(script, 0o755)
    report, done = measure(script, *churn("Serial", 0.2, LOGGING))
    check_pause_count(report)
    assert done.stdout == "ready\nwrapped\n"
    assert "Serial" in done.stderr and len(done.stderr.splitlines()) <= 24, done.stderr


@test()
def found_in_mount_and_pid_namespaces():
    """The JVM's library is on an overlay, at a path that exists only inside its namespace."""
    inside = f"{SCRATCH}/jdk"
    os.mkdir(inside)
    container = start("unshare", "--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-ec",
                      f'mount -t overlay -o lowerdir={JAVA_HOME}:/mnt overlay {inside}; '
                      f'exec {inside}/bin/java "$@"', *churn("Serial", 60, LOGGING))
    assert container.stdout.readline() == "ready\n"
    pid = int(read(f"/proc/{container.pid}/task/{container.pid}/children"))
    defer(os.kill, pid, signal.SIGKILL)
    assert f"{inside}/lib/server/libjvm.so" in read(f"/proc/{pid}/maps") and not os.listdir(inside)
    before = len(logged_pauses_ns())
    report = query("attach", pid, "--for", "1s")
    most = len(logged_pauses_ns()) - before + 1
    note(f"pauses: {report['pauses']['count']} of at most {most}")
    assert (report["pid"], report["profile"]) == (pid, "hotspot")
    assert 0 < report["pauses"]["count"] <= most


main()
