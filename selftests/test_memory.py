#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Kernel memory, as the kernel counts it. Many watches and threads lift it above the noise."""
import os
import re
import time

from harness import DEBUG_KERNEL, Puppet, Skip, defer, main, note, read, test, wait_for, write
from protocol import ask, open_device, open_netlink

KB = 1024
THREAD_LIMIT = 512
WATCH_LIMIT = 512 * KB + 32 * KB * os.cpu_count()
WATCHES = 4


def kernel_bytes():
    write("/proc/sys/vm/stat_refresh", 1)
    sizes = re.findall(r"^(?:SUnreclaim|VmallocUsed|Percpu): +(\d+)", read("/proc/meminfo"), re.M)
    return sum(map(int, sizes)) * KB


def settled_bytes():
    """Much is freed only after a grace period."""
    readings = []
    while len(readings) < 4 or readings[-4] - readings[-1] > 32 * KB:
        time.sleep(0.1)
        readings.append(kernel_bytes())
    return min(readings[-4:])


def open_owner():
    """No tool owns the watches, which would have memory too."""
    if DEBUG_KERNEL:
        raise Skip("a debug kernel pads objects, and keeps freed ones")
    owner = os.fdopen(open_device(), "rb", buffering=0)
    defer(owner.close)
    return owner


def watch(puppet, owner):
    """Returns the bytes that each watch took."""
    netlink = open_netlink()
    defer(os.close, netlink)
    before = settled_bytes()
    for _ in range(WATCHES):
        ask(netlink, "watch-new", {"pid": puppet.pid, "owner-fd": owner.fileno(),
                                   "rule": [{"glob": "gc-*", "role": 1}]})
    return (settled_bytes() - before) // WATCHES


@test()
def bounded_for_a_watch_and_a_thread():
    threads = 1500
    small, large = Puppet(), Puppet()
    large.tell(large.pid, "sleepers", threads)
    for_watch = watch(small, open_owner())
    for_thread = (watch(large, open_owner()) - for_watch) // threads
    note(f"a watch: {for_watch // KB} KB (limit {WATCH_LIMIT // KB})")
    note(f"a thread: {for_thread} bytes (limit {THREAD_LIMIT})")
    assert 0 < for_watch <= WATCH_LIMIT
    # Each CPU also keeps slabs that are partly used.
    assert 0 < for_thread <= THREAD_LIMIT + 32 * KB * os.cpu_count() // (threads * WATCHES)


@test()
def does_not_grow():
    threads = 1500
    puppet = Puppet()
    parent = puppet.thread(b"gc-parent")
    watch(puppet, open_owner())
    puppet.tell(parent, "brief-threads", threads // 3)
    before = settled_bytes()
    puppet.tell(parent, "brief-threads", threads)
    # One leaked record of each thread would be three times this.
    noise = 128 * threads * WATCHES
    wait_for(lambda: kernel_bytes() - before < noise, "exited threads' memory to be freed")
    note(f"after {threads} more threads: {(settled_bytes() - before) // KB:+} KB")


@test()
def gives_back_spare_records():
    puppet, owner = Puppet(), open_owner()
    watch(puppet, owner)
    puppet.tell(puppet.pid, "sleepers", 1000)
    # It ends them all at once, and no new thread takes their records.
    puppet.tell(puppet.pid, "exec")
    time.sleep(1)
    before = settled_bytes()
    owner.close()
    wait_for(lambda: before - kernel_bytes() > WATCH_LIMIT, "the watches to be freed")
    for_watch = (before - settled_bytes()) // WATCHES
    note(f"a watch, after 1000 threads have ended: {for_watch // KB} KB")
    # Half of what their records would take.
    assert for_watch <= WATCH_LIMIT + 500 * THREAD_LIMIT


main()
