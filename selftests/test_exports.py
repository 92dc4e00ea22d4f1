#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""One watch, as the command, the kernel's ynl client and debugfs each show it."""
import json
import os

from harness import (MS, Puppet, churn, main, mutastat, pin, query, read, read_rows, run, start,
                     test, wait_for, watch_folders)

SPEC = os.path.abspath(f"{os.path.dirname(__file__)}/../Documentation/netlink/specs/mutastat.yaml")
YNL = os.environ["KSELFTEST"] + "/../../net/ynl/cli.py"
CURVES = ("pause", "cpu", "effective")
HOSTILE_NAMES = [b'"\\', b"a\nb\rc\td", b"\x1b[2J\x07\x7f", b"%s%n<b>", b"\xff\xc3",
                 "é\u009b\u202e".encode()]


def ynl(*args):
    return json.loads(run("/usr/bin/python3", "-B", YNL, "--spec", SPEC, "--no-schema",
                          "--output-json", *args).stdout)


def check_ynl(report):
    watch, = ynl("--dump", "watch-get")
    assert watch == ynl("--do", "watch-get", "--json", json.dumps({"id": watch["id"]}))
    assert (watch["pid"], watch["elapsed-ns"]) == (report["pid"], report["elapsed_ns"])
    assert watch["pauses"]["total-ns"] == report["pauses"]["total_ns"]
    assert ({usage["role"]: usage["cpu-ns"] for usage in watch["usage"]} ==
            {role: usage["cpu_ns"] for role, usage in report["roles"].items()})
    for theirs, ours in zip(watch["mmu"], report["mmu"], strict=True):
        for curve in CURVES:
            assert theirs.get(curve, {}).get("mmu") == ppm(ours[curve]), (theirs, ours)


def ppm(ratio):
    return None if ratio is None else round(ratio * 1e6)


def check_summary(report):
    fields = {row[0]: row[1:] for row in read_rows(report["pid"], "summary")}
    for key in ("pid", "comm", "profile", "cpus", "start_ns", "elapsed_ns", "lost_events"):
        assert fields[key] == [str(report[key])], key
    for key in ("pauses", "stalls"):
        assert fields[key] == [str(word) for name in ("count", "total_ns", "max_ns")
                               for word in (name, report[key][name])], key
    for role, usage in report["roles"].items():
        known = {key: value for key, value in usage.items() if value is not None}
        assert dict(zip(fields["role"], map(int, fields[role]))) == known, role


def check_mmu(report):
    rows = {(row[0], int(row[1])): row[2:] for row in read_rows(report["pid"], "mmu")[1:]}
    assert report["mmu"][0]["effective"] is not None
    for row in report["mmu"]:
        for curve in CURVES:
            expected = ["unavailable"] if row[curve] is None else [
                f"{row[curve]:.6f}", f"{row['bmu'][curve]:.6f}", str(row["worst_start_ns"][curve])]
            assert rows[curve, row["window_ns"]] == expected, (curve, row)


@test()
def final_results_agree_everywhere():
    jvm = start(*churn("Z", 60))
    assert jvm.stdout.readline() == "ready\n"
    pin(jvm.pid)
    wait_for(lambda: query("show", jvm.pid)["pauses"]["count"] >= 10, "pauses")
    jvm.kill()
    wait_for(lambda: query("show", jvm.pid)["exited"], "the final results")
    report = query("show", jvm.pid)
    check_ynl(report)
    check_summary(report)
    check_mmu(report)


@test()
def threads_agree_with_debugfs():
    puppet = Puppet()
    tid = puppet.thread(b"gc-0")
    pin(puppet.pid, "--gc", "gc-*")
    puppet.tell(tid, "spin", 10 * MS)
    for each in (tid, puppet.pid):
        puppet.runtime_ns(each)
    heading, *rows = read_rows(puppet.pid, "threads")
    threads = query("threads", puppet.pid)["threads"]
    assert [thread["tid"] for thread in threads if thread["role"] == "gc"] == [tid]
    assert sorted(rows) == sorted([str(thread[key.replace("name", "comm")]) for key in heading]
                                  for thread in threads)


def check_is_text(text, lines):
    assert text.count("\n") == lines and text.replace("\n", "").isprintable(), text


@test()
def hostile_thread_names_stay_text():
    puppet = Puppet()
    names = {puppet.thread(name): name for name in HOSTILE_NAMES}
    pin(puppet.pid, "--gc", "%s*")
    folder, = watch_folders(puppet.pid)
    threads = {row["tid"]: row for row in query("threads", puppet.pid)["threads"]}
    for tid, name in names.items():
        assert threads[tid]["role"] == ("gc" if name.startswith(b"%s") else "mutator")
        if name.isascii():
            assert threads[tid]["comm"] == name.decode()
    check_is_text(read(f"{folder}/threads"), 1 + len(threads))
    check_is_text(mutastat("threads", puppet.pid).stdout, 2 + len(threads))


main()
