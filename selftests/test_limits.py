#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Each stated limit: up to it is served, past it is refused, and others are not held back."""
import errno
import fcntl
import mmap
import os
import signal
import threading

from actor import NEWUSER, Actor, become, error_of, libc
from harness import (NOBODY, Puppet, defer, main, note, pin, probe_site, query, read, refused, test,
                     wait_for, write)
from protocol import (CLOCK_SLOT, IOC_SPAN, IOC_THREAD, MAX_SLOTS, PLAIN, SPAN, ask, open_device,
                      open_netlink)

USER, OTHER = 1001, 1002
MEMORY_MB = "/sys/module/mutastat/parameters/user_memory_mb"


def set_memory_mb(megabytes):
    defer(write, MEMORY_MB, read(MEMORY_MB))
    write(MEMORY_MB, megabytes)


def new_watch(pid, **more):
    """It lasts as long as the caller."""
    netlink = open_netlink()
    try:
        return ask(netlink, "watch-new", {"pid": pid, "owner-fd": open_device(), **more})[0]["id"]
    finally:
        os.close(netlink)


def new_child():
    pid = os.fork()
    if not pid:
        os.closerange(0, 1 << 16)
        libc("prctl", 1, int(signal.SIGKILL))  # PR_SET_PDEATHSIG
        signal.pause()
    return pid


def watch_until_refused(most):
    """Returns how many watches there were room for, and the errno."""
    for count in range(most):
        if count % 3 == 0:
            pid = new_child()
        if error := error_of(new_watch, pid):
            return count, error
    return most, 0


def make_and_delete(count):
    netlink = open_netlink()
    for _ in range(count):
        ask(netlink, "watch-del", {"id": new_watch(os.getpid())})


def follow_until_refused(most):
    netlink, watch = open_netlink(), new_watch(os.getpid())
    for count in range(most):
        if error := error_of(ask, netlink, "watch-subscribe",
                             {"id": watch, "owner-fd": open_device()}):
            return count, error
    return most, 0


def check_others_are_served():
    for actor in (Actor(OTHER), Actor()):
        assert actor(watch_until_refused, 1) == (1, 0)


@test()
def watches_of_a_user():
    assert Actor(USER)(watch_until_refused, 70) == (64, errno.EDQUOT)
    check_others_are_served()


@test()
def deleted_watches_do_not_count():
    Actor(OTHER)(make_and_delete, 70)


@test()
def followed_watches():
    assert Actor(USER + 2)(follow_until_refused, 70) == (64, errno.EDQUOT)
    assert Actor()(follow_until_refused, 70) == (70, 0)


@test()
def memory_of_a_user():
    set_memory_mb(3)
    count, error = Actor(NOBODY["user"])(watch_until_refused, 64)
    note(f"{count} watches in 3 MB")
    assert 0 < count < 8 and error == errno.EDQUOT
    refused("memory", "user_memory_mb", "attach", Puppet(**NOBODY).pid, "--gc", "gc", **NOBODY)
    check_others_are_served()
    assert Actor()(watch_until_refused, 9) == (9, 0)


def unshare_user():
    libc("unshare", NEWUSER)


@test()
def ids_of_a_user_namespace_share_their_owners_memory():
    set_memory_mb(3)
    inside = Actor(USER + 3)
    inside(unshare_user)
    for name in ("uid_map", "gid_map"):
        write(f"/proc/{inside.pid}/{name}", "0 100000 10")
    inside(become, 5)
    assert Actor(USER + 3)(watch_until_refused, 64)[1] == errno.EDQUOT
    assert inside(watch_until_refused, 1) == (0, errno.EDQUOT)


@test()
def threads_past_the_memory_are_a_loss_until_there_is_room():
    threads = 1500
    puppet = Puppet(**NOBODY)
    pin(puppet.pid, "--gc", "gc", **NOBODY)
    set_memory_mb(1)
    puppet.tell(puppet.pid, "sleepers", threads)
    report = query("show", puppet.pid)
    assert report["lost_events"] > 0 and report["roles"]["mutator"]["threads"] < threads
    write(MEMORY_MB, 10)
    wait_for(lambda: query("show", puppet.pid)["roles"]["mutator"]["threads"] == threads + 1,
             "the missing threads to be found")


def follow_then_delete(pid):
    netlink, watch = open_netlink(), new_watch(pid)
    ask(netlink, "watch-subscribe", {"id": watch, "owner-fd": open_device()})
    ask(netlink, "watch-del", {"id": watch})


@test()
def a_followed_watch_lets_go_of_its_threads_when_deleted():
    """Or it would keep their tasks, which nothing is charged for, after they end."""
    puppet, user = Puppet(**NOBODY), Actor(NOBODY["user"])
    puppet.tell(puppet.pid, "sleepers", 3000)
    user(follow_then_delete, puppet.pid)
    set_memory_mb(2)
    wait_for(lambda: user(watch_until_refused, 1) == (1, 0), "room for another watch")


def take_slots_until_refused(most):
    device, results, done = open_device(), [], threading.Event()
    clocks = mmap.mmap(device, MAX_SLOTS * CLOCK_SLOT.size, prot=mmap.PROT_READ)
    taken = threading.Semaphore(0)

    def take():
        results.append(error_of(fcntl.ioctl, device, IOC_THREAD))
        taken.release()
        done.wait()

    threading.stack_size(1 << 17)
    while len(results) < most and not any(results):
        threading.Thread(target=take).start()
        taken.acquire()
    done.set()
    clocks.close()
    return len(results), results[-1]


@test()
def clock_slots_count_as_memory():
    set_memory_mb(1)
    count, error = Actor(USER + 4)(take_slots_until_refused, 300)
    note(f"{count - 1} slots in 1 MB")
    assert 200 < count <= 256 and error == errno.EDQUOT


def request_sized(what, count):
    program, start = probe_site()

    def probe(spans):
        return {"fd": program, "offset": start,
                "action": [{"verb": 0, "span": f"span-{i}", "kind": PLAIN} for i in spans]}

    values = {
        "rules": {"rule": [{"glob": "gc", "role": 1}] * count},
        "windows": {"window-ns": [(i + 1) * 10**6 for i in range(count)]},
        "probes": {"probe": [probe([0])] * count},
        "actions": {"probe": [probe(range(count))]},
        "spans": {"probe": [probe([i]) for i in range(count)]},
    }
    return error_of(lambda: new_watch(os.getpid(), **values[what]))


@test("rules", "windows", "probes", "actions", "spans")
def parts_of_a_watch(what):
    limit = {"rules": 128, "windows": 32, "probes": 128, "actions": 8, "spans": 64}[what]
    actor = Actor()
    assert actor(request_sized, what, limit) == 0
    assert actor(request_sized, what, limit + 1) == errno.E2BIG


def define_spans(count):
    device = open_device()
    with mmap.mmap(device, MAX_SLOTS * CLOCK_SLOT.size, prot=mmap.PROT_READ):
        return [error_of(fcntl.ioctl, device, IOC_SPAN, SPAN.pack(b"%d" % i, PLAIN, 0, 0, 0))
                for i in range(count)]


@test()
def spans_of_a_program():
    assert Actor(USER)(define_spans, 65) == [0] * 64 + [errno.E2BIG]


main()
