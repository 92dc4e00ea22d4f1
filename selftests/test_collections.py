#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Collection records, averages and advice, from the library to the report and back."""
import errno
import math

import stage as s
from harness import (MS, WORKLOADS, main, measure, mutastat, pin, query, read, refused,
                     require_close, test, wait_for, with_interrupts)


def records_after(*collections):
    stage = s.Stage()
    pin(stage.pid)
    for collection in collections:
        assert stage.tell("collected", *collection) == [0]
    return query("show", stage.pid)


def follows(record, previous):
    return abs(record["end_ns"] - record["duration_ns"] - previous["end_ns"]) < 10_000


@test()
def every_kind():
    report = records_after((6, s.YOUNG), *((7 + kind, kind) for kind in range(9)))
    assert [(r["id"], r["kind"], r["marking_done"], r["bootstraps_old"])
            for r in report["collections"]] == [
        (7, "global", False, False), (8, "young", False, False), (9, "bootstrap", False, False),
        (10, "mixed", False, False), (11, "full", False, False),
        (12, "degenerated", False, False), (13, "old-increment", False, False),
        (14, "degenerated", False, True), (15, "old-increment", True, False)], report
    assert report["collection_count"] == 8
    degenerated, increment, after = report["collections"][5:8]
    assert follows(increment, degenerated) and follows(after, degenerated)


@test()
def upgraded_collection_counts_once():
    report = records_after((0, s.YOUNG), (1, s.FULL), (1, s.DEGENERATED), (2, s.DEGENERATED))
    full, degenerated = report["collections"]
    assert (full["id"], degenerated["id"], report["collection_count"]) == (1, 2, 3)
    assert follows(degenerated, full)


@test()
def first_only_sets_the_baseline():
    stage = s.Stage()
    assert stage.tell("collected", 0, 9) == stage.tell("collected", 0, -1) == [-errno.EINVAL]
    stage.tell("collected", 0, s.YOUNG)
    count, *ratios, advice = stage.tell("read")
    assert count == 1 and math.isnan(ratios[0]) and math.isnan(ratios[1]) and advice == 0
    assert query("show", stage.pid)["collections"] == []


@test()
def interrupted_cost_goes_to_the_next():
    """Against the kernel's account of the thread, which works for 100 ms twice as collector."""
    def runtime_ns():
        return int(read(f"/proc/{stage.pid}/schedstat").split()[0])

    stage = s.Stage()
    stage.tell("work", s.GC, 50 * MS)
    before_ns = runtime_ns()
    stage.tell("collected", 0, s.YOUNG)
    for role in (s.GC, s.MUTATOR, s.GC):
        stage.tell("work", role, 100 * MS)
    stage.tell("collected", 2, s.YOUNG)
    report = query("show", stage.pid)
    # Obeying an order takes time too, and that may fall on either side of a change of role.
    rest_ns = runtime_ns() - before_ns - 300 * MS
    record, = report["collections"]
    for key, least_ns in (("gcu", 200 * MS), ("mu", 100 * MS)):
        require_close(key, record[key] * record["duration_ns"] * report["cpus"],
                      with_interrupts((least_ns, least_ns + rest_ns)), 0.03)
    assert stage.tell("read")[:3] == [2, record["gcu"], record["mu"]]


@test()
def last_1024_are_kept():
    stage = s.Stage()
    stage.tell("events", 1100)
    report = query("show", stage.pid)
    assert [record["id"] for record in report["collections"]] == list(range(76, 1100))
    assert report["collection_count"] == 1100


@test()
def advice_follows_the_goal_and_the_generation():
    def advice_after(role):
        stage.tell("work", role, 300 * MS)
        stage.tell("collected", 1, s.YOUNG)
        return query("show", stage.pid)

    stage = s.Stage()
    pin(stage.pid, "--sample-period", "50ms", "--goal", "60%")
    stage.tell("collected", 0, s.YOUNG)
    assert advice_after(s.GC_OLD)["advice"] == "grow-old"
    assert advice_after(s.GC_YOUNG)["advice"] == "grow-young"
    assert "grow the young generation" in mutastat("show", stage.pid).stdout
    report = advice_after(s.MUTATOR)
    share = report["mutator_share"]
    assert report["advice"] == "none" and share["average"] > 0.6 and share["mean"] > 0, share
    assert (share["goal"], share["sample_period_ns"]) == (0.6, 50 * MS)


@test()
def runtime_reads_the_advice_back():
    """Its own watch takes its first sample after five seconds."""
    stage = s.Stage()
    stage.tell("collected", 0, s.YOUNG)
    stage.tell("work", s.GC_OLD, 400 * MS)
    wait_for(lambda: not math.isnan(stage.tell("read")[4]), "a sample")
    stage.tell("collected", 1, s.MIXED)
    count, _, _, mean, average, advice = stage.tell("read")
    share = query("show", stage.pid)["mutator_share"]
    assert (count, advice) == (2, 2) and mean == average == share["average"] < 0.95


@test()
def toy_collector():
    report, done = measure(f"{WORKLOADS}/../../user/examples/toy-collector", 5)
    assert [r["id"] for r in report["collections"] if r["kind"] == "full"] == [1, 2, 3, 4]
    assert report["collection_count"] == 5 and "last collection: GCU" in done.stdout


@test()
def bad_options():
    stage = s.Stage()
    for goal in ("0", "101%", "most", "nan", "9%%"):
        refused("is not a share", "95%", "attach", stage.pid, "--goal", goal)
    refused("sample period", "10 ms to an hour", "attach", stage.pid, "--sample-period", "1ms")


main()
