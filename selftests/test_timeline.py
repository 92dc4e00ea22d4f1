#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""The timeline and the distributions, against the totals, the events and the kernel's counts."""
import contextlib
import errno
import functools
import json
import os
import re
import signal
import time

from harness import (MS, SCRATCH, SECOND, WORKLOADS, Puppet, agrees, churn, main, mutastat, note,
                     pin, query, read, read_rows, refused, start, test, wait_for)
from stage import GC, Stage

QUANTILES = {"p50_ns": 500, "p90_ns": 900, "p99_ns": 990, "p999_ns": 999}
QUANTILE_TOLERANCE = 0.032
FIRST_FOLD_S = 10
COLOUR = r"\x1b\[\d+m"


def follow(pid, *args):
    """A reader of events that never falls behind, and a function that gives them at its end."""
    path = f"{SCRATCH}/events"
    reader = start("sh", "-c", f'exec mutastat events "$@" >{path}', "sh", pid, "-j", *args)
    wait_for(lambda: os.path.exists(path) and read(path), "the first event")

    def finish():
        assert reader.wait(20) == 0
        return [json.loads(line) for line in read(path).splitlines()]
    return finish


@functools.cache
def folded_jvm():
    """One run for several tests. It is stopped meanwhile, so that both views begin together."""
    jvm = start(*churn("Serial", 60, threads=1))
    assert jvm.stdout.readline() == "ready\n"
    jvm.send_signal(signal.SIGSTOP)
    pin(jvm.pid)
    finish = follow(jvm.pid, "--timeline")
    jvm.send_signal(signal.SIGCONT)
    time.sleep(FIRST_FOLD_S)
    jvm.terminate()
    jvm.wait(30)
    events = finish()
    assert not [event for event in events if event["type"] == "missed"]
    note(mutastat("show", jvm.pid, "--from", "1s", "--to", "3s").stdout)
    return {"events": events, "report": query("show", jvm.pid, "--to", "1d"),
            "range": query("show", jvm.pid, "--from", "1010ms", "--to", "3s")["timeline"]["range"],
            "timeline": read_rows(jvm.pid, "timeline"),
            "distributions": read_rows(jvm.pid, "distributions")}


@test()
def folded_timeline_sums_to_the_totals():
    report = folded_jvm()["report"]
    timeline = report["timeline"]
    assert report["exited"] and timeline["bin_ns"] >= 20 * MS
    totals = {f"{role}_cpu_ns": usage["cpu_ns"] for role, usage in report["roles"].items()}
    totals["pause_ns"] = report["distributions"]["pauses"]["total_ns"]
    assert totals["gc_cpu_ns"] and totals["mutator_cpu_ns"] and totals["pause_ns"]
    for name, total in totals.items():
        note(f"{name}: {sum(timeline['series'][name])} against {total}")
    for name, total in totals.items():
        assert sum(timeline["series"][name]) == total, name
        assert timeline["range"]["values"][name] == total, name
    assert 0 < len(report["threads"]) <= 64


@test()
def range_takes_edge_bins_pro_rata():
    timeline, values = folded_jvm()["report"]["timeline"], folded_jvm()["range"]["values"]
    width = timeline["bin_ns"]
    for name in ("mutator_cpu_ns", "gc_cpu_ns", "pause_ns"):
        truth = sum(value * max(0, min(3 * SECOND, (i + 1) * width) - max(1010 * MS, i * width))
                    for i, value in enumerate(timeline["series"][name])) / width
        assert truth and abs(values[name] - truth) <= 2, (name, values[name], truth)


@test()
def quantiles_match_the_events():
    pauses = folded_jvm()["report"]["distributions"]["pauses"]
    lengths = sorted(e["duration_ns"] for e in folded_jvm()["events"] if e["type"] == "pause")
    note(f"{len(lengths)} pauses")
    assert pauses["count"] == sum(pauses["counts"]) == len(lengths) >= 10
    assert all([agrees(key, pauses[key], lengths[-(-len(lengths) * per_mille // 1000) - 1],
                       QUANTILE_TOLERANCE) for key, per_mille in QUANTILES.items()])


@test()
def folds_and_bins_are_announced():
    report = folded_jvm()["report"]
    news = [event for event in folded_jvm()["events"] if event["type"] in ("fold", "bins")]
    width, completed = 10 * MS, None
    for event in news:
        if event["type"] == "fold":
            width, completed = 2 * width, completed // 2
            assert event["time_ns"] == report["start_ns"] + 500 * width
        else:
            assert completed is None or event["first_bin"] <= completed <= event["completed"], event
            completed = event["completed"]
        assert event["bin_ns"] == width, event
    assert width == report["timeline"]["bin_ns"]
    assert abs(completed - report["elapsed_ns"] // width) <= 1


@test()
def debugfs_agrees():
    run = folded_jvm()
    (_, bin_ns), *rows = run["timeline"]
    assert int(bin_ns) == run["report"]["timeline"]["bin_ns"]
    assert ({name[1]: [None if word == "-" else int(word) for word in bins]
             for name, bins in zip(rows[::2], rows[1::2])} == run["report"]["timeline"]["series"])
    expected = []
    for name, theirs in run["report"]["distributions"].items():
        keys = ["count", "total_ns", "max_ns", *(QUANTILES if theirs["count"] else ())]
        expected.append([name, *(str(word) for key in keys for word in (key, theirs[key]))])
        expected += [[str(midpoint), str(count)] for midpoint, count in
                     zip(theirs["midpoints_ns"] or [], theirs["counts"] or [])]
    # The tool holds a quantile to the longest, which debugfs leaves at its bucket's midpoint.
    for row in run["distributions"]:
        row[8::2] = [str(min(int(ns), int(row[6]))) for ns in row[8::2]]
    assert run["distributions"] == expected


@test()
def own_series():
    program = start(f"{WORKLOADS}/series")

    def feed(verb, name, value, ns=0, limit=0):
        program.stdin.write(f"{verb} {value} {ns} {limit} {name}\n")
        return int(program.stdout.readline())

    assert program.stdout.readline() == "0\n"
    time.sleep(0.3)
    hostile = '<script>"\x1b[2J'
    assert not (feed("add", "switches", 1001, 100 * MS) or feed("set", hostile, 7, 50 * MS) or
                feed("smooth", "late", 100, limit=1000))
    assert feed("add", "x" * 64, 1) == -errno.ENAMETOOLONG
    assert feed("add", "x", 2**63) == -errno.EINVAL
    assert not any(feed("add", f"extra{i}", 1) for i in range(6))
    report = query("show", program.pid, "--to", "1d")
    own = {series["name"]: series for series in report["timeline"]["own"]}
    assert len(own) == 8 and report["lost_events"] == 1
    assert sum(own["switches"]["bins"]) == 1001 and max(own["switches"]["bins"]) < 120
    assert own[hostile]["style"] == "sampled" and set(own[hostile]["bins"]) == {7, None}
    assert own["late"]["capacity"] == 1000 and list(filter(None, own["late"]["bins"])) == [10] * 10
    values = report["timeline"]["range"]["own"]
    assert (values["switches"], values[hostile], values["late"]) == (1001, 7, 100)
    text = mutastat("show", program.pid, "--to", "1d").stdout
    assert "late 100" in text and "<script>" in text and "\x1b" not in text, text
    refused("only .* long", "earlier", "show", program.pid, "--from", "1h")
    refused("empty", "later", "show", program.pid, "--from", "2s", "--to", "1s")


@test()
def slices_match_the_kernels_switches():
    puppet = Puppet()

    def switches():
        puppet.runtime_ns(puppet.pid)
        status = read(f"/proc/{puppet.pid}/status")
        return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))

    before = switches()
    pin(puppet.pid, "--gc", "nobody")
    for _ in range(100):
        puppet.tell(puppet.pid, "name", name=b"puppet")
        puppet.runtime_ns(puppet.pid)
    count, report = switches() - before, query("show", puppet.pid)
    slices, waits = report["distributions"]["slices"], report["distributions"]["waits"]
    note(f"{slices['count']} slices and {waits['count']} waits against {count} switches")
    assert slices["count"] == sum(slices["counts"]) == count >= 100
    assert 0 < waits["count"] <= count
    assert sum(report["timeline"]["series"]["switches"]) == count


def on_terminal(*args, **environment):
    ours, theirs = os.openpty()
    start("bash", "-c", f'exec mutastat "$@" >&{theirs} 2>&1', "bash", *args, pass_fds=[theirs],
          env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment})
    os.close(theirs)
    text = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while chunk := terminal.read(4096):
            text += chunk
    return text.decode().replace("\r\n", "\n")


@test()
def colour_and_progress_only_on_a_terminal():
    stage = Stage()
    pin(stage.pid, "--recent", "2s")
    stage.tell("work", GC, 30 * MS)
    stage.tell("pause", 0, 20 * MS)
    stage.finish()
    wait_for(lambda: query("show", stage.pid)["exited"], "final results")
    report, plain = query("show", stage.pid), mutastat("show", stage.pid).stdout
    assert report["epoch_ns"] == 2 * SECOND and report["mmu"][0]["pause"] == 0
    assert report["mmu"][0]["recent"]["pause"] is not None
    assert re.search(r"over time .*█.* peak", plain) and re.search(r"p50 .* p99\.9", plain), plain
    assert "\x1b" not in plain and plain.count("\n") <= 24
    coloured = on_terminal("show", stage.pid)
    assert coloured != plain == re.sub(COLOUR, "", coloured)
    assert on_terminal("show", stage.pid, NO_COLOR="1") == plain
    live = Stage()
    assert re.search(r"Measuring: 0 s of 200 ms.*\r\x1b\[Kstage",
                     on_terminal("attach", live.pid, "--for", "200ms"))
    assert "Measuring" not in mutastat("attach", live.pid, "--for", "50ms").stderr


@test()
def budgets_set_the_exit_status():
    pid, unmet = Stage().pid, ("--require", "mmu(50s)>=1%")
    assert mutastat("attach", pid, "--for", "50ms", *unmet, status=3).stdout
    mutastat("attach", pid, "--for", "50ms", "--require", "max-pause<=1s")
    mutastat("run", *unmet, "true", status=3)
    mutastat("run", *unmet, "false", status=1)
    refused("not a budget", "write it", "run", "--require", "fast", "echo", "ran")


main()
