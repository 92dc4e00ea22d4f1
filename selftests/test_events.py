#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""mutastat events."""
import json
import re
import signal
import subprocess

from harness import (MS, NOBODY, SECOND, main, mutastat, note, pin, query, read, refused, start,
                     test, wait_for, watch_folders)
from stage import Stage


def follow(pid, *args, **options):
    reader = start("mutastat", "events", pid, "-j", *args, **options)
    assert json.loads(reader.stdout.readline())["type"] == "start"
    return reader


def rest_of(reader):
    events = [json.loads(line) for line in reader.stdout]
    assert reader.wait() == 0
    return events


def of_type(events, name):
    return [event for event in events if event["type"] == name]


@test()
def agree_with_the_report():
    stage = Stage()
    pin(stage.pid, "--sample-period", "1h")
    reader = follow(stage.pid)
    assert len(watch_folders(stage.pid)) == 2, "the program's own watch and the pinned one"
    stage.tell("events", 100)
    stage.finish()
    events, report = rest_of(reader), query("show", stage.pid)
    assert [event["sequence"] for event in events] == list(range(299))
    for name in ("pause", "stall"):
        lengths_ns = [event["duration_ns"] for event in of_type(events, name)]
        tally = report[f"{name}s"]
        assert len(lengths_ns) == tally["count"] == 100
        assert abs(sum(lengths_ns) - tally["total_ns"]) < 1000, (sum(lengths_ns), tally)
    assert not any(p["stopping_seen"] or p["stopping_ns"] for p in of_type(events, "pause"))
    assert {(s["span"], s["tid"]) for s in of_type(events, "stall")} == {("stall", stage.pid)}
    assert len(report["collections"]) == 99
    for event, record in zip(of_type(events, "collection"), report["collections"]):
        assert all(event[key] == record[key] for key in ("id", "kind", "gcu", "mu"))


@test()
def come_at_once_and_end_with_the_process():
    stage = Stage()
    reader = follow(stage.pid, "--sample-period", "1h")
    stage.tell("pause", 0, MS)
    assert json.loads(reader.stdout.readline())["type"] == "pause"
    stage.ask("events", 1)
    stage.finish()
    assert sorted(event["type"] for event in rest_of(reader)) == ["pause", "stall"]


@test()
def samples_of_a_sleeping_process():
    events = rest_of(follow(Stage().pid, "--sample-period", "100ms", "--for", "1s"))
    covered_ns = sum(sample["duration_ns"] for sample in of_type(events, "sample"))
    assert len(events) >= 5 and covered_ns > SECOND / 2, events


@test()
def as_text():
    stage = Stage()
    reader = start("mutastat", "events", stage.pid, "--sample-period", "50ms")
    assert f"stage ({stage.pid})" in reader.stdout.readline()
    stage.tell("events", 2)
    stage.tell("pause", 100 * MS, MS)
    stage.finish()
    text = reader.stdout.read()
    note(text)
    for line in (r"pause .* last to stop straggler", r"stall .* in stall, thread stage",
                 r"collection 1 young, GCU", r"sample .* mutator's share \S+%"):
        assert re.search(rf"(?m)^ +\+[\d.]+ s  {line}", text), line


@test()
def slow_reader_is_told_what_it_missed():
    stage = Stage()
    reader = follow(stage.pid, "--sample-period", "1h")
    reader.send_signal(signal.SIGSTOP)
    wait_for(lambda: "(stopped)" in read(f"/proc/{reader.pid}/status"), "the reader to stop")
    stage.tell("events", 400)
    stage.finish()
    reader.send_signal(signal.SIGCONT)
    events = rest_of(reader)
    gaps = of_type(events, "missed")
    assert gaps and sum(gap["count"] for gap in gaps) + len(events) - len(gaps) == 3 * 400 - 1


@test()
def closed_pipe_ends_the_watch():
    stage = Stage()
    reader = follow(stage.pid, "--sample-period", "1h")
    reader.stdout.close()
    reader.wait(10)
    wait_for(lambda: len(watch_folders(stage.pid)) == 1, "its watch to go")


@test()
def end_of_the_watch_is_an_error():
    stage = Stage()
    pin(stage.pid)
    reader = follow(stage.pid, stderr=subprocess.PIPE)
    mutastat("unwatch", stage.pid)
    assert reader.wait(10) == 1 and "has ended; run this again" in reader.stderr.read()


@test()
def another_user_is_refused():
    stage = Stage()
    pin(stage.pid)
    refused("no permission", "as root", "events", stage.pid, **NOBODY)


main()
