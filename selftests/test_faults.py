#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Fails each of the module's allocations in turn, on a kernel with fault injection.

The calls that allocate are read from the module's own relocations, and the kernel's
stack filter confines the failure to one of them. Each must be reached, and must end
in ENOMEM or a counted loss; then the same requests must work.
"""
import bisect
import errno
import fcntl
import mmap
import os
import re
import threading

from actor import Actor
from harness import (DEBUGFS, MODULE, Skip, defer, main, note, probe_site, read, run, test, unload,
                     wait_for, write)
from protocol import (ACK, CLOCK_SLOT, DUMP, IOC_RESULTS, IOC_THREAD, IOC_WATCH, MAX_SLOTS,
                      PHASE_SLOT_SIZE, PHASES_OFFSET, RESULTS, ask_raw, decode, open_device,
                      open_netlink)

INJECTORS = [f"/sys/kernel/debug/{name}" for name in ("failslab", "fail_page_alloc")]
ALLOCATORS = (r"alloc|kmem_cache_create|xa_cmpxchg|tracepoint_probe_register|uprobe_register|"
              r"debugfs_create|misc_register|genl_register_family")
NOT_ALLOCATORS = r"^(mutastat|\.|__asan|kmalloc_caches|vmalloc_base|random_kmalloc)|free"
# The kernel goes on without a debugfs entry or the news of a family, and retries a page fault.
UNNOTICED = r"debugfs_create|genl_register_family|xa_cmpxchg"
# Enough to fail an allocator's fallbacks too, while a retried fault still ends.
FAILURES = 6
# The per-CPU allocator needs pages only once those that it keeps ready are used up.
MOST_WATCHES = 400


def allocating_calls():
    """(section, offset of the return address, callee, caller) for each."""
    functions = {}
    for line in run("objdump", "-t", MODULE).stdout.splitlines():
        if found := re.match(r"(\w+) .* F (\S+)\s+\w+ (\S+)", line):
            functions.setdefault(found[2], []).append((int(found[1], 16), found[3]))
    listing = run("sh", "-c", f"objdump -r {MODULE} | grep -E '^RELOC|PLT32.*({ALLOCATORS})'")
    for line in listing.stdout.splitlines():
        if line.startswith("RELOC"):
            section = re.search(r"\[(.*)\]", line)[1]
            known = sorted(functions.get(section, []))
            continue
        offset, _, callee = re.split(r"[ -]+", line)[:3]
        offset = int(offset, 16) + 4
        if not re.search(NOT_ALLOCATORS, callee):
            yield section, offset, callee, known[bisect.bisect(known, (offset,)) - 1][1]


def set_injectors(**settings):
    for injector in INJECTORS:
        for name, value in settings.items():
            write(f"{injector}/{name.replace('_', '-')}", value)


def prepare():
    if not os.path.exists(INJECTORS[0]):
        raise Skip("the kernel has no fault injection; see make test-debug")
    set_injectors(times=0, verbose=0, ignore_gfp_wait="N", stacktrace_depth=32)
    write(f"{INJECTORS[1]}/min-order", 0)
    write(f"{INJECTORS[1]}/ignore-gfp-highmem", "N")
    defer(lambda: set_injectors(probability=0))
    # Allocators print a stack when they fail, so look for real complaints separately.
    defer(write, "/proc/sys/kernel/printk", read("/proc/sys/kernel/printk"))
    write("/proc/sys/kernel/printk", 3)
    run("dmesg", "--clear")
    defer(check_no_complaint)


def check_no_complaint():
    log = run("dmesg").stdout
    assert not re.search("WARNING|BUG|UBSAN|disabled", log), log


def aim_at(base, offset):
    set_injectors(require_start=base + offset, require_end=base + offset + 1, probability=100)


def section_address(section):
    return int(read(f"/sys/module/mutastat/sections/{section}"), 16)


def failing(function):
    """Returns whether an allocation was failed, and whether the caller was told."""
    set_injectors(times=FAILURES)
    try:
        function()
        told = False
    except OSError as error:
        assert error.errno == errno.ENOMEM, error
        told = True
    failed = any(int(read(f"{injector}/times")) < FAILURES for injector in INJECTORS)
    set_injectors(times=0)
    return failed, told


def requests(many_watches):
    """Everything that allocates, as steps. Each may rely on those before it."""
    netlink, kept = open_netlink(), {}
    program, entry = probe_site()

    def about_watch(operation, flags=ACK, **more):
        return lambda: ask_raw(netlink, operation, {"id": kept["id"], **more}, flags)

    def new_watch(pid):
        reply, = ask_raw(netlink, "watch-new", {
            "pid": pid, "owner-fd": kept["device"], "rule": {"glob": "gc", "role": 1},
            "probe": {"fd": program, "offset": entry, "action": {"verb": 0, "span": "a"}}})
        kept.setdefault("id", decode("watch", reply)["id"])

    def watch_a_child():
        pid = os.fork()
        if not pid:
            os.close(kept["pipe"][1])
            os.read(kept["pipe"][0], 1)
            os._exit(0)
        new_watch(pid)

    def in_a_thread():
        errors = []

        def take_slot():
            try:
                fcntl.ioctl(kept["device"], IOC_THREAD)
            except OSError as error:
                errors.append(error)

        thread = threading.Thread(target=take_slot)
        thread.start()
        thread.join()
        if errors:
            raise errors[0]

    def read_file(name):
        return lambda: [read(f"{DEBUGFS}/{folder}/{name}") for folder in os.listdir(DEBUGFS)
                        if os.path.exists(f"{DEBUGFS}/{folder}/{name}")]

    yield lambda: kept.update(device=open_device(), pipe=os.pipe())
    yield lambda: new_watch(os.getpid())
    yield lambda: kept.update(clocks=mmap.mmap(kept["device"], MAX_SLOTS * CLOCK_SLOT.size,
                                               prot=mmap.PROT_READ))
    yield lambda: kept.update(phases=mmap.mmap(kept["device"], MAX_SLOTS * PHASE_SLOT_SIZE,
                                               offset=PHASES_OFFSET))
    yield lambda: fcntl.ioctl(kept["device"], IOC_THREAD)
    yield lambda: kept["phases"][0]
    yield in_a_thread
    yield lambda: fcntl.ioctl(kept["device"], IOC_WATCH)
    yield lambda: fcntl.ioctl(kept["device"], IOC_RESULTS, bytes(RESULTS.size))
    yield lambda: about_watch("watch-subscribe", **{"owner-fd": kept["device"]})()
    yield about_watch("thread-get", tid=os.getpid())
    for operation in ("watch-get", "collection-get", "event-get", "series-get"):
        yield about_watch(operation)
    yield about_watch("distribution-get", wanted=4)
    for operation in ("series-get", "distribution-get"):
        yield about_watch(operation, DUMP)
    for name in ("summary", "distributions"):
        yield read_file(name)
    for _ in range(MOST_WATCHES * many_watches):
        yield watch_a_child


def exercise(many_watches):
    """Returns the number of steps with a failed allocation, and of those that said so."""
    failures = refusals = 0
    for step in requests(many_watches):
        failed, told = failing(step)
        assert failed or not told, "ENOMEM without a failed allocation"
        failures += failed
        refusals += told
        if told:
            step()
        if refusals and many_watches:
            break
    return failures, refusals


def exercise_and_count_losses(many_watches):
    failures, refusals = exercise(many_watches)
    summaries = [read(f"{DEBUGFS}/{folder}/summary") for folder in os.listdir(DEBUGFS)
                 if os.path.exists(f"{DEBUGFS}/{folder}/summary")]
    return failures, refusals, sum(int(re.search(r"lost_events +(\d+)", summary)[1])
                                   for summary in summaries)


@test()
def while_running():
    prepare()
    wrong = []
    for section, offset, callee, caller in allocating_calls():
        if section.startswith(".init"):
            continue
        aim_at(section_address(section), offset)
        actor = Actor()
        failures, refusals, losses = actor(exercise_and_count_losses, "pcpu" in callee)
        actor.end()
        set_injectors(probability=0)
        note(f"{callee} in {caller}: failed {failures}, ENOMEM {refusals}, lost {losses}")
        if not failures or not (refusals or losses or re.search(UNNOTICED, callee)):
            wrong.append(f"{callee} in {caller}")
        wait_for(lambda: read("/sys/module/mutastat/refcnt") == "0\n", "the watches to end")
    assert not wrong, wrong


def load():
    done = run("insmod", MODULE, status=None)
    if done.returncode:
        assert "allocate memory" in done.stderr, done
        raise OSError(errno.ENOMEM, done.stderr)


@test()
def while_loading():
    """A module that is loaded again lands where it was."""
    prepare()
    calls = [call for call in allocating_calls() if call[0].startswith(".init")]
    unload()
    for section, offset, callee, caller in calls:
        load()
        aim_at(section_address(section), offset)
        run("rmmod", "mutastat")
        failed, told = failing(load)
        set_injectors(probability=0)
        note(f"{callee} in {caller}: failed {failed}, ENOMEM {told}")
        assert failed and (told or re.search(UNNOTICED, callee))
        assert os.path.exists("/dev/mutastat") != told
        run("rmmod", "mutastat", status=int(told))
    assert calls


main()
