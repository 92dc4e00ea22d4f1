#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Staged causes of long pauses, CPU quotas, and what the report says of probes."""
import os
import re
import time

from harness import (MS, SCRATCH, SECOND, churn, defer, main, mmu_at, mutastat, note, pin, query,
                     read, require_timed, start, test, wait_for, write)
from stage import Stage

PARTS = ("stopping_ns", "running_ns", "waiting_ns", "blocked_ns")
WORDS = {"stopping": 'a thread slow to stop, "straggler"', "running": "heavy collections",
         "throttled": "the cgroup's CPU quota", "waiting": "competition for CPUs",
         "blocked": "blocked on I/O"}
PROFILE = """
[threads]
jit = strag*
[span timed]
kind = plain
[probe hot]
symbol = mutastat_collected
entry = begin timed
return = end timed
max-rate = 5
[probe always]
symbol = mutastat_read_collections
entry = end timed
expected = always
[probe at-pauses]
symbol = mutastat_read_utilization
entry = end timed
expected = with-pauses
"""


def limit(pid, quota_ms):
    """Give a process so much of every 100 ms, until the test ends. Returns its cgroup."""
    cgroup = f"/sys/fs/cgroup/mutastat-quota-{pid}"
    write("/sys/fs/cgroup/cgroup.subtree_control", "+cpu")
    os.mkdir(cgroup)
    defer(os.rmdir, cgroup)
    write(f"{cgroup}/cpu.max", f"{quota_ms * 1000} 100000")
    write(f"{cgroup}/cgroup.procs", pid)
    defer(lambda: read(f"{cgroup}/cgroup.procs") and write("/sys/fs/cgroup/cgroup.procs", pid))
    return cgroup


def throttled_ns(cgroup):
    return int(read(f"{cgroup}/cpu.stat").split("throttled_usec")[1].split()[0]) * 1000


def names(pid, cause):
    report, text = query("show", pid), mutastat("show", pid).stdout
    note(text)
    pauses = report["pauses"]
    for pause in (*pauses["longest"], pauses["by_cause"]):
        assert abs(sum(pause[part] for part in PARTS) - pause["duration_ns"]) < 1000, pause
    lengths = [pause["duration_ns"] for pause in pauses["longest"]]
    assert lengths == sorted(lengths, reverse=True)
    assert pauses["cause"] == cause and WORDS[cause] in report["verdict"], report["verdict"]
    assert WORDS[cause] in text and len(text.splitlines()) <= 24
    return report


def watched_stage():
    stage = Stage()
    pin(stage.pid, "--windows", "10ms,200ms")
    return stage


def wait_for_pauses(pid):
    """Enough that no single one decides."""
    mutastat("reset", pid)
    wait_for(lambda: len(query("show", pid)["pauses"]["longest"]) == 16, "pauses")


def watched_java(command):
    java = start(*command)
    assert java.stdout.readline() == "ready\n"
    pin(java.pid, "--windows", "1ms,10ms")
    return java.pid


@test()
def thread_slow_to_stop():
    stage = watched_stage()
    before_ns, after_ns = stage.tell("pause", 300 * MS, MS)
    pause, = names(stage.pid, "stopping")["pauses"]["longest"]
    assert before_ns - MS < pause["start_ns"] < after_ns - pause["duration_ns"] + MS
    assert pause["stopping_ns"] > 295 * MS and pause["stopping_seen"] and pause["collection"]
    assert read(f"/proc/{stage.pid}/task/{pause['last_to_stop']['tid']}/comm") == "straggler\n"


@test()
def collector_blocked_on_io():
    stage = watched_stage()
    stage.ask("pause-for-input")
    time.sleep(0.4)
    stage.process.stdin.write("\n")
    stage.answer()
    names(stage.pid, "blocked")


@test()
def competition_for_cpus():
    stage = watched_stage()
    hog = start("sh", "-c", "echo; while :; do :; done")
    for pid in (stage.pid, hog.pid):
        os.sched_setaffinity(pid, {0})
    os.setpriority(os.PRIO_PROCESS, stage.pid, 10)
    hog.stdout.readline()
    stage.tell("pause", 0, 40 * MS)
    hog.kill()
    names(stage.pid, "waiting")


@test()
def quota_in_a_pause():
    stage = watched_stage()
    cgroup = limit(stage.pid, 10)
    wait_for(lambda: query("show", stage.pid)["quota"], "the quota to be seen")
    stage.tell("pause", 0, 80 * MS)
    report = names(stage.pid, "throttled")
    assert report["cpus"] == 1 and report["quota"]["cpus"] == 0.1
    assert 0.7 < report["throttled_ns"] / throttled_ns(cgroup) < 1.001


@test()
def java_heavy_collection_then_quota():
    pid = watched_java(churn("Serial", 60, threads=1, live_mb=16, heap_mb=48))
    wait_for_pauses(pid)
    probes = names(pid, "running")["probes"]
    assert len({probe["name"] for probe in probes}) == len(probes), probes
    assert not any(probe["name"][-1] in "!?" or probe["silent"] for probe in probes), probes
    assert any(probe["hits"] for probe in probes)
    limit(pid, 10)
    wait_for(lambda: query("show", pid)["throttled_ns"], "throttling")
    wait_for_pauses(pid)
    names(pid, "throttled")


@test()
def java_thread_slow_to_stop():
    command = churn("Serial", 0, heap_mb=160)
    pid = watched_java([*command[:command.index("Churn")], "Straggler"])
    wait_for_pauses(pid)
    names(pid, "stopping")


def runtimes_ns(pid):
    totals = {}
    for tid in os.listdir(f"/proc/{pid}/task"):
        task = f"/proc/{pid}/task/{tid}"
        name = read(f"{task}/comm").strip()
        totals[name] = totals.get(name, 0) + int(read(f"{task}/schedstat").split()[0])
    return totals["burn-app"], totals["burn-gc"]


@test(100, 50)
def collector_burns_the_quota(quota_ms):
    stage = Stage()
    limit(stage.pid, quota_ms)
    for is_collector in (0, 1, 1):
        stage.tell("burn", is_collector)
    pin(stage.pid, "--windows", "10ms,2s")
    wait_for(lambda: query("show", stage.pid)["throttled_ns"], "throttling")
    mutastat("reset", stage.pid)
    before = runtimes_ns(stage.pid)
    time.sleep(2.2)
    app_ns, gc_ns = (now - then for now, then in zip(runtimes_ns(stage.pid), before))
    report, text = query("show", stage.pid), mutastat("show", stage.pid).stdout
    effective, share = mmu_at(report, 2 * SECOND)["effective"], app_ns / (app_ns + gc_ns)
    note(f"{text}effective {effective:.3f}, the application's share of the quota {share:.3f}")
    assert report["cpus"] == 1 and report["quantum_ns"] == 100 * MS
    short = mmu_at(report, 10 * MS)
    assert short["effective"] is None and short["cpu"] is None and short["pause"] == 1
    assert "has 2 threads, more than the quota" in text and "no value under 100 ms" in text
    require_timed(abs(effective - share) <= 0.05)
    assert "using up the cgroup's CPU quota" in report["verdict"]


@test()
def quota_notice_outlasts_the_process():
    stage = Stage()
    limit(stage.pid, 50)
    pin(stage.pid)
    for _ in range(2):
        stage.tell("burn", 1)
    wait_for(lambda: query("show", stage.pid)["throttled_ns"], "throttling")
    stage.finish()
    wait_for(lambda: query("show", stage.pid)["exited"], "the final results")
    text = mutastat("show", stage.pid).stdout
    assert "has 2 threads, more than the quota" in text, text


@test()
def probes_and_rules_are_shown():
    def flagged(flag):
        return {probe["name"] for probe in query("show", stage.pid)["probes"] if probe[flag]}

    stage = Stage()
    write(f"{SCRATCH}/stage.ini", PROFILE)
    pin(stage.pid, "--profile", f"{SCRATCH}/stage.ini")
    assert flagged("silent") == {"always"} and not flagged("capped")
    stage.tell("read")
    wait_for(lambda: not stage.tell("events", 100) and flagged("capped"), "the cap")
    text = mutastat("show", stage.pid).stdout
    note(text)
    assert flagged("capped") == {"hot"} and flagged("silent") == {"at-pauses"}
    assert "hot was removed" in text and "at-pauses should have fired" in text
    assert "always 1, 1 with no hits" in text
    threads = mutastat("threads", stage.pid).stdout
    assert re.search(r"(?m)straggler +jit .* strag\*$", threads), threads


main()
