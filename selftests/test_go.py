#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Go against its own gctrace and trace analysis, in builds with and without symbols."""
import os
import re
import shutil

from harness import (DEBUG_KERNEL, MS, SCRATCH, SECOND, WORKLOADS, Skip, agrees, conda_runtime,
                     main, measure, mmu_at, note, query, run, start, test)

VERSIONS = ("debian", "newest")
PAUSE_TOLERANCE = 0.15
# Go charges the collector for a worker that the kernel has preempted, as a debug kernel often does.
MMU_TOLERANCE = 0.2 if DEBUG_KERNEL else 0.05
WINDOWS_NS = (100 * MS, SECOND)
ATTEMPTS = 6
# Go reads its clock just outside each probe, so waking a thread must not preempt the waker.
NO_PREEMPTION = ("chrt", "--batch", "0")
# The workload ends with ReadMemStats, which stops the world but is no collection.
OTHER_PAUSES = 1


def program(version, name):
    if version == "newest":
        conda_runtime("go")
    elif not os.path.exists(f"{WORKLOADS}/go-{version}"):
        raise Skip("Go is not installed: install golang-go")
    # In memory, since a page fault on the shared folder takes longer than a pause.
    return shutil.copy(f"{WORKLOADS}/go-{version}/{name}", SCRATCH)


def in_some_run(compare):
    """A CPU lost between Go's clock and a probe parts two times by no fault of either."""
    assert any(compare() for _ in range(ATTEMPTS)), f"they differed in each of {ATTEMPTS} runs"


def check_counts(churn, seconds):
    """Returns the report, and gctrace's total of pauses."""
    report, done = measure(*NO_PREEMPTION, "env", "GODEBUG=gctrace=1", churn, seconds, 16)
    cycles = re.findall(r"^gc \d+ .*: ([\d.]+)\+[\d.]+\+([\d.]+) ms clock", done.stderr, re.M)
    note(f"collections: {report['collection_count']} against {len(cycles)}")
    note("hits: " + ", ".join(f"{probe['name']} {probe['hits']}" for probe in report["probes"]))
    assert report["profile"] == "go" and report["lost_events"] == 0
    assert report["collection_count"] == len(cycles) > 0
    assert report["pauses"]["collections"] == 2 * len(cycles)
    # Go also stops the world, rarely, only to find that marking is not done.
    assert report["pauses"]["count"] >= 2 * len(cycles) + OTHER_PAUSES
    assert report["roles"]["gc"]["cpu_ns"] > 0
    return report, sum(float(ms) * MS for cycle in cycles for ms in cycle)


@test(*VERSIONS)
def matches_gctrace(version):
    churn = program(version, "churn-stripped")

    def compare():
        report, truth_ns = check_counts(churn, 1.5)
        return agrees("pause total", report["pauses"]["total_ns"], truth_ns, PAUSE_TOLERANCE)
    in_some_run(compare)


@test(*VERSIONS)
def found_stripped_behind_an_external_linker(version):
    check_counts(program(version, "churn-external"), 0.1)


@test(*VERSIONS)
def matches_the_trace_analysis(version):
    churn, analyse, trace = program(version, "churn"), program(version, "mmu"), f"{SCRATCH}/trace"

    def compare():
        report, _ = measure(*NO_PREEMPTION, churn, 2, 512, trace)
        truths = run(analyse, trace, *(f"{ns}ns" for ns in WINDOWS_NS)).stdout.split()
        errors = []
        for window_ns, truth in zip(WINDOWS_NS, map(float, truths), strict=True):
            row = mmu_at(report, window_ns)
            note(f"cpu MMU at {window_ns // MS} ms: {row['cpu']:.3f} against {truth:.3f}")
            assert row["effective"] is None
            errors.append(abs(row["cpu"] - truth))
        assert 0.1 < truth < 0.9, "the collector was too busy or too idle to tell anything"
        return max(errors) <= MMU_TOLERANCE
    in_some_run(compare)


@test()
def a_damaged_table_is_unavailable():
    churn = program("debian", "churn-stripped")
    with open(churn, "r+b") as file:
        header = re.search(b"\xf0\xff\xff\xff\0\0[\x01\x04]\x08", file.read())
        # The count of functions, which Go itself does not read.
        file.seek(header.end())
        file.write(b"\xff" * 8)
    report, done = measure(churn, 0, 1)
    assert report["profile"] == "go" and report["pauses"] is None and not report["probes"]
    assert "Go 1.19 or later" in done.stderr, done.stderr


@test()
def attaches_to_a_running_program():
    process = start(program("debian", "churn-stripped"), 60, 16)
    assert process.stdout.readline() == "ready\n"
    report = query("attach", process.pid, "--for", "1s")
    assert report["profile"] == "go" and report["collection_count"] > 0
    assert process.poll() is None


main()
