#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Attaching to each runtime under load, and detaching, $ROUNDS times over, does it no harm."""
import os
import subprocess

from collectors import RUNTIMES, Collector
from harness import (PATIENCE_S, SCRATCH, conda_runtime, defer, main, note, query, read,
                     skip_if_quick, start, test, wait_for, watch_folders)

ROUNDS = int(os.environ.get("ROUNDS", 3))
THREADS = 2
WATCH_FOR = "50ms"
# Between them these have probes at entries and returns, with and without a semaphore.
ON_EVERY_KERNEL = ("jdk17-zgc", "go1.19", "cpython", "ruby")


def advances(progress):
    before = progress()
    wait_for(lambda: progress() > before, "the program to make progress")


def come_and_go(pid, profile, progress):
    """A round counts only if the watch saw collecting, so that its probes were in use."""
    rounds = attachments = hits = 0
    advances(progress)
    while rounds < ROUNDS:
        assert attachments < 10 * ROUNDS + 20, f"only {rounds} watches saw a collection"
        report = query("attach", pid, "--for", WATCH_FOR)
        assert report["profile"] == profile and not watch_folders(pid)
        advances(progress)
        probes = report["probes"] or []
        fired = sum(probe["hits"] for probe in probes)
        rounds += bool(fired if probes else report["roles"]["gc"]["cpu_ns"])
        attachments += 1
        hits += fired
        if attachments % 20 == 0:
            note(f"{rounds} rounds so far")
    note(f"{attachments} attachments, {rounds} of them during collection, {hits} probe hits")


@test(*RUNTIMES)
def survives(name):
    runtime, output = RUNTIMES[name], f"{SCRATCH}/output"
    if name not in ON_EVERY_KERNEL:
        skip_if_quick()
    if runtime.needs:
        conda_runtime(runtime.needs)
    program = Collector(runtime, THREADS, output)
    defer(lambda: note(read(output)))
    defer(program.process.kill)
    come_and_go(program.process.pid, runtime.profile, lambda: program.collect(0))
    program.finish()


@test()
def rocksdb_survives():
    """Its own loader, fed without end. Progress is a new table file."""
    def newest_table():
        return max((int(name[:-4]) for name in os.listdir(db) if name.endswith(".sst")), default=0)

    skip_if_quick()
    db = f"{SCRATCH}/db"
    os.mkdir(db)
    feeder = start("yes", "key ==> " + "value" * 200)
    loader = subprocess.Popen(["ldb", f"--db={db}", "--write_buffer_size=262144", "load",
                               "--create_if_missing", "--disable_wal"], stdin=feeder.stdout)
    defer(loader.kill)
    come_and_go(loader.pid, "rocksdb", newest_table)
    feeder.kill()
    assert loader.wait(PATIENCE_S) == 0


main()
