#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Pauses that one thread begins and another ends."""
import fcntl
import os
import threading
import time

from actor import Actor
from harness import MS, main, pin, query, require_close, test
from protocol import IOC_MARK, PAUSE, SPAN, open_device

BEGIN, END = range(2)


def hand_over(beginner_exits):
    """Returns the least and the most that the pause can have lasted."""
    device, begun, ended, times_ns = open_device(), threading.Event(), threading.Event(), []

    def mark(verb):
        times_ns.append(time.monotonic_ns())
        fcntl.ioctl(device, IOC_MARK, SPAN.pack(b"pause", PAUSE, 0, 0, verb))
        times_ns.append(time.monotonic_ns())

    def begin():
        mark(BEGIN)
        begun.set()
        beginner_exits or ended.wait()

    beginner = threading.Thread(target=begin)
    beginner.start()
    begun.wait()
    while beginner_exits and os.path.exists(f"/proc/self/task/{beginner.native_id}"):
        time.sleep(0.01)
    time.sleep(0.2)
    mark(END)
    time.sleep(0.1)
    ended.set()
    return times_ns[2] - times_ns[1], times_ns[3] - times_ns[0]


def pauses_after(beginner_exits):
    actor = Actor()
    pin(actor.pid, "--gc", "gc-*")
    truth_ns = actor(hand_over, beginner_exits)
    pauses = query("show", actor.pid)["pauses"]
    assert pauses["count"] == 1
    return pauses, truth_ns


@test()
def another_thread_ends_it():
    pauses, truth_ns = pauses_after(False)
    require_close("the pause", pauses["total_ns"], truth_ns, 0.01)


@test()
def exit_of_its_thread_ends_it():
    pauses, (_, most_ns) = pauses_after(True)
    assert pauses["total_ns"] < most_ns - 100 * MS


main()
