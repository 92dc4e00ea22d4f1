#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Node, CPython, Ruby, .NET and RocksDB, each against its own figures or the kernel's."""
import contextlib
import os
import re
import signal
import subprocess
import time

from harness import (INTERRUPTS, MS, SCRATCH, WORKLOADS, conda_runtime, main, measure, note, pin,
                     query, read, require_close, require_timed, skip_if_quick, start, test,
                     wait_for, with_interrupts)

SOURCES = os.path.dirname(os.path.abspath(__file__)) + "/workloads"
NODE_PAUSE = r"^\[\d+:(\w+)\].* ms: (\w+).* MB, (\S+) / "
NODE_TOLERANCE = 0.05
INTERPRETER_TOLERANCE = 0.10
# Interrupts do not fall evenly on the roles.
SHARE_TOLERANCE = 0.2 if INTERRUPTS else 0.02
STALL_TOLERANCE = 0.05
SHARE_SECONDS = 3


def kinds(report):
    return [record["kind"] for record in report["collections"]]


def trace_node(*args):
    """The report, and for each heap the kind and nanoseconds of its pauses."""
    report, done = measure("node", "--trace-gc", "--max-semi-space-size=4",
                           "--max-old-space-size=48", f"{SOURCES}/churn.js", *args)
    heaps = {}
    for heap, name, ms in re.findall(NODE_PAUSE, done.stdout, re.M):
        heaps.setdefault(heap, []).append(("young" if name == "Scavenge" else "global",
                                           float(ms) * MS))
    assert report["profile"] == "node" and report["lost_events"] == 0
    return report, sorted(heaps.values(), key=len), done.stdout


def phase(report, name):
    return next(row for row in report["phases"] if row["name"] == name)


@test()
def node_matches_trace_gc():
    report, (pauses,), log = trace_node(1_500_000)
    note(f"pauses: {report['pauses']['count']} against {len(pauses)}")
    assert report["pauses"]["count"] == len(pauses)
    require_close("pause total", report["pauses"]["total_ns"], sum(ns for _, ns in pauses),
                  NODE_TOLERANCE)
    # The first collection only sets the baseline.
    assert kinds(report) == [kind for kind, _ in pauses[1:]] and "global" in kinds(report)
    # V8 logs only the steps that marked something, in a cycle that it finished.
    steps = sum(map(int, re.findall(r" ms in (\d+) steps", log)))
    note(f"marking steps: {report['stalls']['count']} against at least {steps}")
    assert report["stalls"]["count"] >= steps > 0


@test()
def a_node_worker_stalls_and_does_not_pause():
    report, (*main_heap, worker_heap), _ = trace_node(600_000, "worker")
    on_main = sum(map(len, main_heap))
    note(f"pauses: {report['pauses']['count']} against {on_main}; "
         f"stalls: {report['stalls']['count']} against {len(worker_heap)} and the marking steps")
    assert report["pauses"]["count"] == on_main
    assert report["stalls"]["count"] == (len(worker_heap) +
                                         phase(report, "incremental-marking")["count"])


def watch_one_round(*command):
    """The report on a workload that collects only between two lines, and its own figures."""
    process = start(*command)
    assert process.stdout.readline() == "ready\n"
    pin(process.pid)
    process.stdin.write("\n")
    figures = process.stdout.readline().split()
    return query("show", process.pid), figures


@test()
def cpython_matches_gc_callbacks():
    report, figures = watch_one_round("/usr/bin/python3", "-BS", f"{SOURCES}/churn.py", 400_000)
    logged = [tuple(map(int, figure.split(":"))) for figure in figures]
    note(f"pauses: {report['pauses']['count']} against {len(logged)}")
    assert (report["profile"], report["pauses"]["count"]) == ("python", len(logged))
    require_close("pause total", report["pauses"]["total_ns"], sum(ns for _, ns in logged),
                  INTERPRETER_TOLERANCE)
    assert kinds(report) == ["global" if age == 2 else "young" for age, _ in logged[1:]]
    assert set(kinds(report)) == {"young", "global"}


@test()
def ruby_matches_gc_stat():
    """
    GC.stat's time is CPU time. It includes incremental marking, which no probe can see, so the
    heap is made too large to need any. The rate keeps the sweep's probes under their cap.
    GC.stat also counts the traps round each step of sweeping, which emulation makes slow: with a
    live set of 50,000 objects that alone is 12%, so the set is large enough for marking to lead.
    """
    report, figures = watch_one_round(
        "env", "RUBY_GC_HEAP_INIT_SLOTS=700000", "RUBY_GC_HEAP_OLDOBJECT_LIMIT_FACTOR=100",
        "RUBY_GC_OLDMALLOC_LIMIT=1000000000", "ruby", "--disable-gems", f"{SOURCES}/churn.rb",
        1_000_000, 400_000, 300_000)
    count, majors, ms = map(int, figures)
    note(f"pauses: {report['pauses']['count']} against {count}, {majors} of them major")
    assert (report["profile"], report["pauses"]["count"], majors) == ("ruby", count, 1)
    assert len(report["collections"]) == count - 1
    require_close("collector's CPU", report["roles"]["gc"]["cpu_ns"], with_interrupts(ms * MS),
                  INTERPRETER_TOLERANCE)


def freeze(pid):
    """Stop a process, and return each thread's name and run time, which are then exact."""
    def tasks():
        return [f"/proc/{pid}/task/{tid}" for tid in os.listdir(f"/proc/{pid}/task")]

    os.kill(pid, signal.SIGSTOP)
    wait_for(lambda: all(") T " in read(f"{task}/stat") for task in tasks()), "the stop")
    return {task: (read(f"{task}/comm"), int(read(f"{task}/schedstat").split()[0]))
            for task in tasks()}


def check_share(pid, collector_names):
    before = freeze(pid)
    pin(pid)
    os.kill(pid, signal.SIGCONT)
    time.sleep(SHARE_SECONDS)
    used = [(name, ns - before.get(task, (name, 0))[1]) for task, (name, ns) in freeze(pid).items()]
    report = query("show", pid)
    truth = sum(ns for name, ns in used if name.startswith(collector_names)) / sum(
        ns for _, ns in used)
    roles = report["roles"]
    # A stalled writer's CPU goes to gc too, but /proc has it under the writer's name.
    stalled_ns = sum(row["cpu_ns"] for row in report["phases"] if row["kind"] == "stall")
    note(f"CPU in stalls: {stalled_ns / MS:.1f} ms")
    share = (roles["gc"]["cpu_ns"] - stalled_ns) / report["cpu_ns"]
    note(f"collector's share: {share:.2%} against {truth:.2%} ({share / truth - 1:+.2%})")
    require_timed(abs(share / truth - 1) <= SHARE_TOLERANCE)
    return report


def start_dotnet(server):
    skip_if_quick()
    process = start(f"{conda_runtime('dotnet')}/lib/dotnet/dotnet", f"{WORKLOADS}/churn.dll", env={
        "DOTNET_gcServer": str(int(server)), "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "DOTNET_EnableDiagnostics": "0", "DOTNET_GCgen0size": "0x1000000",
        # Its thread would exit, and take its time out of /proc.
        "DOTNET_TieredCompilation": "0"})
    assert process.stdout.readline() == "ready\n"
    return process.pid


@test()
def dotnet_server_share_matches_proc():
    report = check_share(start_dotnet(server=True), (".NET Server GC", ".NET BGC"))
    assert report["profile"] == "dotnet" and report["unavailable"]["pauses"]


@test()
def dotnet_workstation_is_unavailable_and_not_zero():
    report = query("attach", start_dotnet(server=False), "--for", "200ms")
    note(report["unavailable"]["gc"])
    assert report["profile"] == "dotnet" and report["roles"]["gc"]["cpu_ns"] is None
    assert "DOTNET_gcServer=1" in report["unavailable"]["gc"]


def db_bench(folder, *flags):
    return ["db_bench", f"--db={SCRATCH}/{folder}", "--benchmarks=fillrandom", "--disable_wal",
            "--value_size=1000", "--write_buffer_size=1000000", *flags]


@test()
def rocksdb_share_matches_proc():
    def has_flushed():
        # It makes its log, removes it and makes another.
        with contextlib.suppress(FileNotFoundError):
            return "flush_started" in read(f"{SCRATCH}/share/LOG")

    process = start(*db_bench("share", "--num=20000", "--duration=60"), stderr=subprocess.DEVNULL)
    wait_for(has_flushed, "the first flush")
    assert check_share(process.pid, ("rocksdb:low", "rocksdb:high"))["profile"] == "rocksdb"


@test()
def rocksdb_stalls_and_records_match_its_own():
    report, done = measure(*db_bench("stalls", "--num=20000", "--statistics",
                                     "--level0_file_num_compaction_trigger=2",
                                     "--level0_slowdown_writes_trigger=2",
                                     "--level0_stop_writes_trigger=2"))
    stalled_us = int(re.search(r"rocksdb.stall.micros COUNT : (\d+)", done.stdout)[1])
    require_close("stall total", report["stalls"]["total_ns"], stalled_us * 1000, STALL_TOLERANCE)
    log = read(f"{SCRATCH}/stalls/LOG")
    logged = [log.count(f'"event": "{event}_finished"') for event in ("flush", "compaction")]
    # The first flush only sets the baseline.
    seen = [kinds(report).count("young") + 1, kinds(report).count("global")]
    note(f"flushes and compactions: {seen} against {logged}")
    assert seen == logged and min(logged) > 0


main()
