#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""The life of a watch through the command, and who may have one."""
import json
import os
import signal
import subprocess

from harness import (MS, NOBODY, SCRATCH, Puppet, main, mmu_at, mutastat, pin, query, read,
                     refused, start, test, wait_for, watch_folders)

GC = ("--gc", "gc-*")


def attach_in_background(pid, **options):
    watches = len(watch_folders(pid))
    tool = start("mutastat", "attach", pid, "-j", *GC, **options)
    wait_for(lambda: len(watch_folders(pid)) > watches, "the watch")
    return tool


def is_listed(pid, **options):
    return str(pid) in mutastat("list", **options).stdout.split()


@test()
def pinned_watch():
    puppet = Puppet()
    tid = puppet.thread(b"gc-0")
    pin(puppet.pid, *GC, "--cpus", 1)
    assert is_listed(puppet.pid)
    puppet.tell(tid, "spin", 100 * MS)
    puppet.runtime_ns(tid)
    first = query("show", puppet.pid)
    assert mmu_at(first, 10 * MS)["cpu"] < 0.5 and mmu_at(first, 10 * MS)["pause"] == 1

    mutastat("reset", puppet.pid)
    puppet.tell(puppet.pid, "spin", 100 * MS)
    second = query("show", puppet.pid)
    assert mmu_at(second, 10 * MS)["cpu"] == 1
    assert second["roles"]["gc"]["cpu_ns"] == first["roles"]["gc"]["cpu_ns"] > 0

    puppet.finish()
    final = query("show", puppet.pid)
    assert final["elapsed_ns"] == query("show", puppet.pid)["elapsed_ns"] > second["elapsed_ns"]
    mutastat("unwatch", puppet.pid)
    assert not is_listed(puppet.pid) and not watch_folders(puppet.pid)


@test()
def fourth_watch_is_for_the_privileged_and_the_last():
    puppet = Puppet(**NOBODY)
    for _ in range(3):
        attach_in_background(puppet.pid, **NOBODY)
    refused("four watches", "", "attach", puppet.pid, "--for", "10ms", *GC, **NOBODY)
    attach_in_background(puppet.pid)
    refused("four watches", "", "attach", puppet.pid, "--for", "10ms", *GC)
    assert len(watch_folders(puppet.pid)) == 4


@test()
def user_measures_their_own_process():
    puppet = Puppet(**NOBODY)
    puppet.tell(puppet.thread(b"gc-0"), "busy")
    report = query("attach", puppet.pid, "--for", "100ms", *GC, **NOBODY)
    assert report["roles"]["gc"]["cpu_ns"] > 0


@test()
def user_cannot_see_or_end_a_watch_of_anothers_process():
    puppet = Puppet()
    pin(puppet.pid, *GC)
    assert not is_listed(puppet.pid, **NOBODY)
    for verb in ("show", "threads", "reset", "unwatch"):
        refused(str(puppet.pid), "", verb, puppet.pid, **NOBODY)
    assert is_listed(puppet.pid)


@test()
def ctrl_c_ends_attach_with_a_report():
    puppet = Puppet()
    tool = attach_in_background(puppet.pid)
    tool.send_signal(signal.SIGINT)
    assert json.load(tool.stdout)["pid"] == puppet.pid
    assert tool.wait() == 0 and puppet.process.poll() is None
    wait_for(lambda: not watch_folders(puppet.pid), "the watch to end")


@test()
def ctrl_c_ends_run_with_a_report():
    tool = start("mutastat", "run", *GC, "--", "sh", "-c", "echo $$; exec sleep 60",
                 stderr=subprocess.PIPE, process_group=0)
    pid = tool.stdout.readline().strip()
    os.killpg(tool.pid, signal.SIGINT)
    assert f"({pid})" in tool.stderr.read()
    assert tool.wait() in (-signal.SIGINT, 128 + signal.SIGINT)


@test()
def run_passes_on_input_output_and_status():
    path = f"{SCRATCH}/saved.json"
    done = mutastat("run", *GC, "-o", path, "--", "sh", "-c", "read a; echo $a $$; exit 7",
                    input="hello\n", status=7)
    pid = json.loads(read(path))["pid"]
    assert done.stdout == f"hello {pid}\n" and f"({pid})" in done.stderr
    mutastat("run", *GC, "--", "sh", "-c", "kill -TERM $$", status=128 + signal.SIGTERM)
    mutastat("run", *GC, "--", f"{SCRATCH}/missing", status=127)


main()
