#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""HotSpot's pauses and stalls against its own log, and finding it wherever it runs."""
import os
import re
import signal

from harness import (INTERRUPTS, JAVA_HOME, MS, SCRATCH, SECOND, WORKLOADS, agrees, churn,
                     conda_runtime, defer, main, measure, note, query, read, require_timed,
                     skip_if_quick, start, test, write)

PAUSE_TOLERANCE = {"Serial": 0.03, "Parallel": 0.03, "G1": 0.03, "Z": 0.10, "Shenandoah": 0.10}
STALL_TOLERANCE = 0.05
UTILIZATION_TOLERANCE = 0.02
ATTEMPTS = 6
# The line that each collector logs at the end of a collection, by kind. The first match decides.
KINDS = {"bootstrap": r"Pause Young \(Concurrent Start\)", "mixed": r"Pause Young \(Mixed\)",
         "young": "Pause Young|Minor Collection", "full": "Pause Full",
         "global": "(Garbage|Major) Collection"}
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


def stalls_agree(report):
    stalls_ns = [float(ms) * MS for ms in re.findall(r"Allocation Stall \(.*\) (\S+)ms", read(LOG))]
    note(f"stalls: {report['stalls']['count']} against {len(stalls_ns)}")
    if not stalls_ns:
        # On a slow kernel the program may allocate too little. That run shows nothing more.
        assert report["stalls"]["count"] == 0
        return False
    return agrees("stall total", report["stalls"]["total_ns"], sum(stalls_ns), STALL_TOLERANCE)


def check_records(report):
    ends = re.findall(r"^GC\(\d+\) (.*->.*)", read(LOG), re.M)
    logged = [next((kind for kind, pattern in KINDS.items() if re.match(pattern, end)), None)
              for end in ends]
    # The first only sets the baseline.
    logged = list(filter(None, logged))[1:]
    seen = [record["kind"] for record in report["collections"]]
    note(f"records: {len(seen)} against {len(logged)}, of kinds {sorted(set(seen))}")
    # ZGC abandons the collections that are under way at exit, one for each generation.
    abandoned = len(re.findall(r"Collection \(.*\) Aborted", read(LOG)))
    assert seen[:len(logged)] == logged and len(seen) <= len(logged) + abandoned, (seen, logged)


def jdk25():
    skip_if_quick()
    return f"{conda_runtime('jdk25')}/bin/java"


def compare_with_the_log(java, collector):
    """
    The JVM reads its clock a little before or after each probe. A CPU lost in between parts the
    two totals by no fault of either, so they get another run, as does a worker kept waiting.
    The counts never do.
    """
    for _ in range(ATTEMPTS):
        _, *arguments = churn(collector, 1.5, LOGGING, LOG_IN_BACKGROUND, threads=12, live_mb=32,
                              heap_mb=96)
        report, _ = measure(*NO_PREEMPTION, java, *arguments)
        check_pause_count(report)
        check_records(report)
        assert report["roles"]["gc"]["cpu_ns"] > 0 and report["roles"]["jit"]["cpu_ns"] > 0
        note(f"lost events: {report['lost_events']}")
        if all([not report["lost_events"],
                agrees("pause total", report["pauses"]["total_ns"], sum(logged_pauses_ns()),
                       PAUSE_TOLERANCE[collector]),
                collector != "Z" or stalls_agree(report)]):
            return
    raise AssertionError(f"the totals differed in each of {ATTEMPTS} runs")


@test(*PAUSE_TOLERANCE)
def matches_the_log(collector):
    compare_with_the_log(f"{JAVA_HOME}/bin/java", collector)


@test(*PAUSE_TOLERANCE)
def jdk25_matches_the_log(collector):
    compare_with_the_log(jdk25(), collector)


def logged_utilizations(cpus):
    """Each collection's GCU and MU, and the most that VM Thread can have moved between them."""
    paused_ns = 0
    for line in read(LOG).splitlines():
        if pause := re.search(r"At safepoint: (\d+) ns", line):
            paused_ns += int(pause[1])
        elif end := re.search(r"GCU: (\S+)%, MU: (\S+)% during period of (\S+)s", line):
            gcu, mu, seconds = map(float, end.groups())
            yield gcu / 100, mu / 100, paused_ns / (seconds * SECOND * cpus)
            paused_ns = 0


@test()
def jdk25_shenandoah_utilization_matches_the_log():
    """
    The JVM reads the process's time in 10 ms ticks, so collections are kept a second apart. It
    counts VM Thread as a mutator, even while that collects.
    """
    report, _ = measure(jdk25(), "-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational",
                        "-Xms512m", "-Xmx512m", "-XX:TieredStopAtLevel=1",
                        "-XX:+UnlockExperimentalVMOptions",
                        "-XX:ShenandoahGuaranteedYoungGCInterval=1000",
                        "-XX:ShenandoahControlIntervalMin=50",
                        "-XX:ShenandoahControlIntervalMax=50",
                        LOGGING.replace(",gc:", ",gc,gc+ergo:"), "-cp", WORKLOADS, "Steady", 7)
    records = [record for record in report["collections"] if record["kind"] != "old-increment"]
    # The first collection only sets our baseline. The JVM took its own at start.
    _, *logged = logged_utilizations(report["cpus"])
    assert len(records) == len(logged) >= 3, (records, logged)
    errors = []
    for record, (gcu, mu, vm_thread) in zip(records, logged):
        note(f"{record['kind']} {record['id']}: GCU {record['gcu']:.1%} against {gcu:.1%}, "
             f"MU {record['mu']:.1%} against {mu:.1%}, VM Thread at most {vm_thread:.1%}")
        moved = min(max(record["gcu"] - gcu, 0), vm_thread)
        for seen, truth in (record["gcu"] - moved, gcu), (record["mu"] + moved, mu):
            errors += [truth - seen, seen - truth * (1 + INTERRUPTS)]
    require_timed(max(errors) <= UTILIZATION_TOLERANCE)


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
