#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""A loss is shown, the totals survive it, and the figures that follow are right again."""
import contextlib
import fcntl
import os
import time

from actor import Actor
from harness import (MS, Puppet, defer, main, mmu_at, mutastat, note, pin, query, read,
                     require_close, test, with_interrupts, write)
from protocol import IOC_MARK, PAUSE, SPAN, mark, open_device

WORKQUEUE_CPUS = "/sys/devices/virtual/workqueue/cpumask"
# Both are well past what the module keeps for a worker that is late.
NAPS, PAUSES = 1500, 3000


@contextlib.contextmanager
def starved_worker():
    """Kernel workers get CPU 1 alone, where a real-time thread spins."""
    hog = Puppet()
    tid = hog.thread(b"hog")
    os.sched_setaffinity(tid, {1})
    defer(os.sched_setaffinity, 0, os.sched_getaffinity(0))
    os.sched_setaffinity(0, {0})
    everywhere = read(WORKQUEUE_CPUS)
    hog.tell(tid, "busy")
    write(WORKQUEUE_CPUS, 2)
    os.sched_setscheduler(tid, os.SCHED_FIFO, os.sched_param(1))
    try:
        yield
    finally:
        os.sched_setscheduler(tid, os.SCHED_OTHER, os.sched_param(0))
        hog.process.kill()
        write(WORKQUEUE_CPUS, everywhere)


def rename(name):
    write("/proc/self/comm", name)


def spin(ns):
    end_ns = time.thread_time_ns() + ns
    while time.thread_time_ns() < end_ns:
        pass


def nap_and_spin(count):
    for _ in range(count):
        time.sleep(100e-6)
    spin(300 * MS)


def make_pauses(count):
    device = open_device()
    for _ in range(count):
        mark(device, b"pause", PAUSE)


def pause_for(ns):
    device = open_device()
    fcntl.ioctl(device, IOC_MARK, SPAN.pack(b"pause", PAUSE, 0, 0, 0))
    time.sleep(ns / 1e9)
    fcntl.ioctl(device, IOC_MARK, SPAN.pack(b"pause", PAUSE, 0, 0, 1))


def watched_collector():
    actor = Actor()
    os.sched_setaffinity(actor.pid, {0})
    actor(rename, "gc-0")
    pin(actor.pid, "--gc", "gc-*")
    actor(make_pauses, 1)
    return actor


def watched_filler():
    """Once busy, it has CPU 0 whenever nobody else wants it."""
    filler = Puppet()
    tid = filler.thread(b"gc-filler")
    os.sched_setaffinity(tid, {0})
    os.sched_setscheduler(tid, os.SCHED_IDLE, os.sched_param(0))
    pin(filler.pid, "--gc", "gc-*")
    return filler, tid


def check_shown(actor):
    report = query("show", actor.pid)
    note(f"lost events: {report['lost_events']}")
    assert report["lost_events"] > 0
    assert f"Lost events: {report['lost_events']}" in mutastat("show", actor.pid).stdout
    return report


def check_recovered(actor):
    """A count that the loss had skewed would leave a collector or a pause that never ends."""
    actor(rename, "application")
    mutastat("reset", actor.pid)
    before = query("show", actor.pid)
    actor(spin, 100 * MS)
    after = query("show", actor.pid)
    assert after["roles"]["gc"]["cpu_ns"] == before["roles"]["gc"]["cpu_ns"]
    assert all(mmu_at(after, 10 * MS)[curve] == 1 for curve in ("pause", "cpu", "effective"))
    actor(pause_for, 30 * MS)
    actor(spin, 100 * MS)
    after = query("show", actor.pid)
    longest, = after["pauses"]["longest"]
    assert after["pauses"]["count"] == before["pauses"]["count"] + 1
    row = next(row for row in after["mmu"] if row["window_ns"] > longest["duration_ns"])
    assert abs(row["pause"] - (1 - longest["duration_ns"] / row["window_ns"])) < 1e-5, row


@test()
def cells_overflow():
    """The kernel charges a wake-up to the woken and cycles to the preempted, so add the two."""
    actor, (filler, tid) = watched_collector(), watched_filler()
    with starved_worker():
        filler.tell(tid, "busy")
        actor(nap_and_spin, NAPS)
        filler.process.kill()
    usages = check_shown(actor)["roles"]["gc"], query("show", filler.pid)["roles"]["gc"]
    require_close("gc cpu_ns", sum(usage["cpu_ns"] for usage in usages),
                  with_interrupts(sum(usage["runtime_ns"] for usage in usages)), 0.03)
    assert usages[0]["switches"] >= NAPS // 2
    check_recovered(actor)


@test()
def marks_overflow():
    actor = watched_collector()
    with starved_worker():
        actor(make_pauses, PAUSES)
    assert check_shown(actor)["pauses"]["count"] == PAUSES + 1
    check_recovered(actor)


main()
