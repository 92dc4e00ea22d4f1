#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Each access rule from both sides, beside the kernel's own verdict, and what leaves the kernel."""
import fcntl
import functools
import json
import mmap
import os
import re
import select
import struct
import subprocess
from errno import EACCES, EBUSY, ENOENT, ENOTCONN, EPERM, ESRCH

import protocol
from actor import (CAP_NET_RAW, CAP_PERFMON, CAP_SYS_ADMIN, CHANNEL, Actor, error_of,
                   join_namespace, new_user_namespace, set_dumpable)
from harness import (DEBUGFS, MS, NOBODY, PATIENCE_S, SCRATCH, WORKLOADS, Puppet, defer, main,
                     mutastat, note, query, read, refused, start, test, wait_for, write)
from protocol import ACK, DUMP, PAUSE, PLAIN, STALL, ask, ask_raw, mark, open_device, open_netlink

USER, OTHER = NOBODY["user"], 4242
ROOT_NETLINK = open_netlink()
READS = [(operation, flags) for flags in (ACK, DUMP) for operation in (
    "watch-get", "thread-get", "collection-get", "event-get", "series-get", "distribution-get")]
CHANGES = ("watch-set", "watch-reset", "watch-del")


def here(function, *args):
    """The test's own process, as an actor: root."""
    return function(*args)


def root_watch(pid, settings=None):
    """Until the test ends."""
    watch = new_watch(ROOT_NETLINK, pid, settings)
    defer(error_of, ask, ROOT_NETLINK, "watch-del", {"id": watch})
    return watch


def is_listed(netlink, watch, operation="watch-get"):
    brief = {"brief": True} if operation == "watch-get" else {"wanted": 4}
    return any(reply["id"] == watch for reply in ask(netlink, operation, brief, DUMP))


def new_watch(netlink, pid, settings=None):
    """Pinned, unless the settings give an owner."""
    settings = settings or {}
    lifetime = {} if "owner-fd" in settings else {"pinned": True}
    return ask(netlink, "watch-new", {"pid": pid, **lifetime, **settings})[0]["id"]


def read_errors(netlink, watch, tid):
    """What every way to read a watch by netlink says. A listing that leaves it out is None."""
    errors = {f"all of {operation}": 0 if is_listed(netlink, watch, operation) else None
              for operation in ("watch-get", "distribution-get")}
    for operation, flags in READS:
        values = {"id": watch, **({"tid": tid} if flags == ACK else {})}
        if (operation, flags) == ("watch-get", DUMP):
            error = 0 if ask_raw(netlink, operation, values, flags) else None
        else:
            error = error_of(ask_raw, netlink, operation, values, flags)
        errors[f"{operation} {flags:#x}"] = error
    device = open_device()
    errors["subscribe"] = error_of(ask, netlink, "watch-subscribe",
                                   {"id": watch, "owner-fd": device})
    os.close(device)
    return errors


def read_at(folder, name):
    with open(os.open(name, os.O_RDONLY, dir_fd=folder), "rb", buffering=0) as file:
        return file.read(16)


def debugfs_folder(watch):
    name, = (name for name in os.listdir(DEBUGFS) if name.endswith(f"-{watch}"))
    return f"{DEBUGFS}/{name}"


class Caller(Actor):
    """An actor whose descriptors are opened at their first use, with its credentials then."""

    @functools.cached_property
    def netlink(self):
        return self(open_netlink)

    @functools.cached_property
    def device(self):
        return self(open_device)

    def ask(self, function, *args):
        return self(function, self.netlink, *args)

    def watch(self, pid, **settings):
        return self.ask(new_watch, pid, {"owner-fd": self.device, **settings})

    def change(self, operation, watch, **values):
        return error_of(self.ask, ask, operation, {"id": watch, **values})

    def may_read(self, watch, tid):
        """All the ways must agree, debugfs too for a caller who is given a way into it."""
        errors = self.ask(read_errors, watch, tid)
        folder = os.open(debugfs_folder(watch), os.O_RDONLY)
        errors["debugfs"] = error_of(self, read_at, self.give(folder), "summary")
        os.close(folder)
        assert set(errors.values()) in ({0}, {EACCES, None}), errors
        return not errors["debugfs"]

    def may_watch(self, pid):
        error = error_of(self.watch, pid)
        assert error in (0, EACCES), error
        return not error

    def kernel_allows(self, pid):
        error = error_of(self, os.open, f"/proc/{pid}/environ", os.O_RDONLY)
        assert error in (0, EACCES), error
        return not error


def check_verdict(caller, target, watch, allowed, by_kernel=None):
    assert caller.kernel_allows(target.pid) == (allowed if by_kernel is None else by_kernel)
    assert caller.may_read(watch, target.pid) == allowed
    assert caller.may_watch(target.pid) == allowed


# The caller's uid, gid and capabilities; the target's; whether it may measure; and whether the
# kernel lets it read the target's memory. Only a capability makes these differ.
PAIRS = {
    "same_user": ((USER,), (USER,), True, True),
    "another_user": ((USER,), (OTHER, USER), False, False),
    "another_group": ((USER,), (USER, OTHER), False, False),
    "user_and_root": ((USER,), (), False, False),
    "root_and_user": ((), (USER,), True, True),
    "target_has_a_capability": ((USER,), (USER, USER, [CAP_NET_RAW]), False, False),
    "both_have_it": ((USER, USER, [CAP_NET_RAW]), (USER, USER, [CAP_NET_RAW]), True, True),
    "caller_has_it": ((USER, USER, [CAP_NET_RAW]), (USER,), True, True),
    "perfmon": ((USER, USER, [CAP_PERFMON]), (), True, False),
    "bare_root_and_root": ((0,), (), False, False),
    "bare_root_and_user": ((0,), (USER,), False, False),
    "bare_root_and_its_like": ((0,), (0,), True, True),
}


@test(*PAIRS)
def credentials(case):
    ours, theirs, allowed, by_kernel = PAIRS[case]
    caller, target = Caller(*ours), Actor(*theirs)
    check_verdict(caller, target, root_watch(target.pid), allowed, by_kernel)


@test("uid", "gid")
def a_saved_id_protects(which):
    caller, target = Caller(USER), Actor()
    target(os.setresgid, USER, USER, OTHER if which == "gid" else USER)
    target(os.setresuid, USER, USER, OTHER if which == "uid" else USER)
    target(set_dumpable, True)
    check_verdict(caller, target, root_watch(target.pid), False)


@test()
def own_process_even_if_not_dumpable():
    caller = Caller(USER)
    caller(set_dumpable, False)
    watch = root_watch(caller.pid)
    assert caller.may_read(watch, caller.pid) and caller.may_watch(caller.pid)
    check_verdict(Caller(USER), caller, watch, False)


@test("user", "root")
def root_of_a_user_namespace(maker):
    """Its capabilities, CAP_PERFMON and CAP_SYS_ADMIN among them, count for nothing outside."""
    ids = [USER] if maker == "user" else []
    caller, inside, outside = Caller(*ids), Actor(*ids), Actor(*ids or [0])
    caller(new_user_namespace)
    inside(join_namespace, caller.pid, "user")
    watch = root_watch(inside.pid)
    check_verdict(caller, outside, root_watch(outside.pid), False)
    check_verdict(caller, inside, watch, True)
    assert [caller.change(operation, watch) for operation in CHANGES] == [EPERM] * 3
    assert error_of(lambda: caller.watch(inside.pid, probe=probe_for(caller))) == EPERM


def probe_for(actor):
    """In a file that no actor maps."""
    with open(f"{WORKLOADS}/puppet") as file:
        descriptor = os.dup(file.fileno()) if actor is here else actor.give(file.fileno())
    if actor is here:
        defer(os.close, descriptor)
    return {"name": "p", "fd": descriptor, "offset": 0x1000, "action": {"verb": 1, "span": "s"}}


@test("none", "perfmon", "admin")
def probes_take_sys_admin(case):
    caps = {"none": [], "perfmon": [CAP_PERFMON], "admin": [CAP_SYS_ADMIN]}[case]
    caller, target = Caller(USER, USER, caps), Actor(USER)
    probe, expected = probe_for(caller), 0 if case == "admin" else EPERM
    watch = caller.watch(target.pid)
    assert caller.change("watch-set", watch, probe=probe) == expected
    assert error_of(lambda: caller.watch(target.pid, probe=probe)) == expected
    watches = ask(ROOT_NETLINK, "watch-get", {}, DUMP)
    assert [len(each.get("probe", [])) for each in watches
            if each["pid"] == target.pid] == ([0] if expected else [1, 1])


@test()
def only_the_owner_changes_a_watch():
    owner, target = Caller(USER), Actor(USER)
    mine, roots = owner.watch(target.pid), root_watch(target.pid)
    stranger, reader = Caller(OTHER), Caller(OTHER, OTHER, [CAP_PERFMON])
    before = ask(ROOT_NETLINK, "watch-get", {"id": mine})[0]
    for caller, watch in ((stranger, mine), (reader, mine), (owner, roots), (Caller(0), roots)):
        for operation in CHANGES:
            label = {"label": "changed"} if operation == "watch-set" else {}
            assert caller.change(operation, watch, **label) in (EPERM, EACCES), operation
    after = ask(ROOT_NETLINK, "watch-get", {"id": mine})[0]
    assert "label" not in after and after["reset-ns"] == before["reset-ns"]
    assert reader.may_read(mine, target.pid) and owner.may_read(roots, target.pid)
    assert [owner.change(operation, mine) for operation in CHANGES] == [0] * 3
    assert not is_listed(ROOT_NETLINK, mine) and is_listed(ROOT_NETLINK, roots)
    # The administrator can clear up after anyone.
    ask(ROOT_NETLINK, "watch-del", {"id": owner.watch(target.pid)})


@test()
def the_fourth_watch_is_kept_for_the_privileged():
    user, privileged, target = Caller(USER), Caller(OTHER, OTHER, [CAP_PERFMON]), Actor(USER)
    assert [error_of(user.watch, target.pid) for _ in range(4)] == [0, 0, 0, EBUSY]
    target(map_clocks, device := target(open_device))
    assert error_of(target, fcntl.ioctl, device, protocol.IOC_WATCH) == EBUSY
    assert [error_of(privileged.watch, target.pid) for _ in range(2)] == [0, EBUSY]


def wait_for_exit(target, watch):
    assert target.wait() == 0
    wait_for(lambda: "exited" in ask(ROOT_NETLINK, "watch-get", {"id": watch, "brief": True})[0],
             "the final results")


def may_read_final(caller, watch):
    error = caller.change("watch-get", watch)
    assert error in (0, EACCES) and caller.ask(is_listed, watch) == (not error), error
    return not error


def install(program, mode):
    """A copy that belongs to another user."""
    path = f"{SCRATCH}/{os.path.basename(program)}-{mode:o}"
    with open(program, "rb") as original, open(path, "wb") as copy:
        copy.write(original.read())
    os.chown(path, OTHER, OTHER)
    os.chmod(path, mode)
    return path


def execute(*command):
    os.dup2(CHANNEL, 1)
    os.execv(command[0], command)


def wait_for_cat(target):
    target.channel.send(b"echo")
    assert target.channel.recv(4) == b"echo"


MODES = {"ordinary": 0o755, "setuid": 0o4755, "setgid": 0o2755, "unreadable": 0o711}


@test(*MODES)
def exec_of_a_program(case):
    caller, target = Caller(USER), Actor(USER)
    watch, allowed = caller.watch(target.pid), case == "ordinary"
    assert caller.may_read(watch, target.pid)
    target.begin(execute, install("/bin/cat", MODES[case]))
    wait_for_cat(target)
    check_verdict(caller, target, watch, allowed)
    target.channel.close()
    wait_for_exit(target, watch)
    assert may_read_final(caller, watch) == allowed
    assert caller.change("watch-del", watch) == 0


@test()
def setuid_program_that_drops_its_ids_and_exits():
    """As dash does. Nobody looks while it runs, and it ends with the caller's ids."""
    caller, target = Caller(USER), Actor(USER)
    watch = caller.watch(target.pid)
    target.begin(execute, install("/bin/dash", MODES["setuid"]), "-c", ":")
    wait_for_exit(target, watch)
    assert not may_read_final(caller, watch)


@test()
def setuid_program_that_execs_an_ordinary_one():
    """The process is the caller's again, but the old watch holds the setuid program's doings."""
    caller, target = Caller(USER), Actor(USER)
    watch = caller.watch(target.pid)
    target.begin(execute, install("/bin/dash", MODES["setuid"]), "-c", "exec /bin/cat")
    wait_for_cat(target)
    check_verdict(caller, target, caller.watch(target.pid), True)
    assert not caller.may_read(watch, target.pid)


@test()
def program_with_capabilities_that_execs_an_ordinary_one():
    """With this setting it stays dumpable, so only its capabilities tell."""
    setting, program = "/proc/sys/fs/suid_dumpable", install("/bin/dash", MODES["ordinary"])
    defer(write, setting, read(setting))
    write(setting, 1)
    os.setxattr(program, "security.capability",
                struct.pack("5I", 0x02000000, 1 << CAP_NET_RAW, 0, 0, 0))
    caller, target = Caller(USER), Actor(USER)
    watch = caller.watch(target.pid)
    target.begin(execute, program, "-c", "exec /bin/cat")
    wait_for_cat(target)
    check_verdict(caller, target, caller.watch(target.pid), True)
    assert not caller.may_read(watch, target.pid)


def exec_repeatedly():
    execute("/bin/dash", "-c", 'echo; exec /bin/dash -c "$0" "$0"', 'exec /bin/dash -c "$0" "$0"')


@test()
def ordinary_execs_never_refuse():
    """Some kernels make a process non-dumpable for part of every exec."""
    caller, target = Caller(USER), Actor(USER)
    watch = caller.watch(target.pid)
    target.begin(exec_repeatedly)
    target.channel.recv(1)
    assert all(caller.may_read(watch, target.pid) for _ in range(40))


@test()
def setuid_program_that_execs_a_reader():
    """Not even the process itself may read it."""
    caller, target = Caller(USER), Actor(USER)
    caller.watch(target.pid)
    target.begin(execute, install("/bin/dash", MODES["setuid"]), "-c", "exec mutastat show $$ 2>&-")
    assert target.wait() == 1


@test()
def turning_non_dumpable():
    caller, target = Caller(USER), Actor(USER)
    watch = caller.watch(target.pid)
    check_verdict(caller, target, watch, True)
    target(set_dumpable, False)
    check_verdict(caller, target, watch, False)
    assert Caller(OTHER, OTHER, [CAP_PERFMON]).may_read(watch, target.pid)


def exit_as(dumpable):
    set_dumpable(dumpable)
    os._exit(0)


@test("dumpable", "non_dumpable")
def exit_just_after_turning(case):
    caller, target = Caller(USER), Actor(USER)
    watch = caller.watch(target.pid)
    target.begin(exit_as, case == "dumpable")
    wait_for_exit(target, watch)
    assert may_read_final(caller, watch) == (case == "dumpable")
    assert not may_read_final(Caller(OTHER), watch)


def pass_descriptor(case, opener):
    """Returns the one who is to use it, and its number there."""
    user = Actor(USER)
    if case == "user_to_root":
        return here, user.take(user(opener))
    descriptor = opener()
    defer(os.close, descriptor)
    return user, user.give(descriptor)


@test("root_to_user", "user_to_root")
def passed_socket_lends_no_privilege(case):
    holder, netlink = pass_descriptor(case, open_netlink)
    secret, users = Actor(), Actor(USER)
    watch = root_watch(secret.pid)
    errors = holder(read_errors, netlink, watch, secret.pid)
    assert set(errors.values()) == {EACCES, None}, errors
    assert error_of(holder, new_watch, netlink, secret.pid) == EACCES
    watch = root_watch(users.pid)
    for operation in CHANGES:
        assert error_of(holder, ask, netlink, operation, {"id": watch}) in (EPERM, EACCES)
    settings = {"owner-fd": holder(open_device), "probe": probe_for(holder)}
    defer(holder, os.close, settings["owner-fd"])
    assert error_of(holder, new_watch, netlink, users.pid, settings) in (EPERM, EACCES)


@test("root_to_user", "user_to_root")
def passed_socket_serves_where_both_may(case):
    """As for a daemon that opens it and then gives up root."""
    holder, netlink = pass_descriptor(case, open_netlink)
    target = Actor(USER)
    errors = holder(read_errors, netlink, root_watch(target.pid), target.pid)
    assert set(errors.values()) == {0}, errors


def poll(device, timeout_s=0):
    poller = select.poll()
    poller.register(device, select.POLLIN)
    return sum(events for _, events in poller.poll(timeout_s * 1000))


def pause_in(target):
    target(mark, target(open_device), b"pause", PAUSE)


@test("root_to_user", "user_to_root")
def passed_device_tells_of_no_events(case):
    holder, device = pass_descriptor(case, open_device)
    target, witness = Actor(), open_device()
    defer(os.close, witness)
    watch = root_watch(target.pid)
    for descriptor in (witness, device if holder is here else holder.take(device)):
        ask(ROOT_NETLINK, "watch-subscribe", {"id": watch, "owner-fd": descriptor})
    pause_in(target)
    assert poll(witness, PATIENCE_S) == select.POLLIN and any(os.read(witness, 8))
    assert holder(poll, device) == select.POLLERR
    assert error_of(holder, os.read, device, 8) == EACCES


def map_clocks(device):
    global clocks
    clocks = mmap.mmap(device, protocol.MAX_SLOTS * protocol.CLOCK_SLOT.size, prot=mmap.PROT_READ)


def map_phases(device):
    return mmap.mmap(device, protocol.MAX_SLOTS * protocol.PHASE_SLOT_SIZE,
                     offset=protocol.PHASES_OFFSET)


def get(device, request, layout):
    """An ioctl's result. What the kernel does not write keeps a pattern that no check accepts."""
    return layout.unpack(fcntl.ioctl(device, request, b"\xfe" * layout.size))


def results(device):
    return get(device, protocol.IOC_RESULTS, protocol.RESULTS)


@test("root_to_user", "user_to_root")
def passed_device_shows_nothing_of_its_opener(case):
    opener, holder = (Actor(), Actor(USER))[::1 if case == "root_to_user" else -1]
    opener(map_clocks, device := opener(open_device))
    opener(fcntl.ioctl, device, protocol.IOC_WATCH)
    assert opener(results, device)[0] > 0
    passed = holder.give(opener.take(device))
    assert error_of(holder, map_clocks, passed) == EBUSY
    assert error_of(holder, results, passed) == ENOTCONN
    holder(map_clocks, holder(open_device))
    assert error_of(holder, results, passed) == ENOENT


@test()
def subscriber_that_loses_access():
    caller, target = Caller(USER), Actor(USER)
    watch = caller.watch(target.pid)
    assert caller.change("watch-subscribe", watch, **{"owner-fd": caller.device}) == 0
    pause_in(target)
    assert caller(poll, caller.device, PATIENCE_S) == select.POLLIN
    assert any(caller(os.read, caller.device, 8))
    assert any("pause" in event for event in caller.ask(ask, "event-get", {"id": watch}, DUMP))
    target(set_dumpable, False)
    pause_in(target)
    assert caller(poll, caller.device) == select.POLLERR
    assert error_of(caller, os.read, caller.device, 8) == EACCES
    assert not caller.may_read(watch, target.pid)


@test()
def events_stop_when_access_is_lost():
    target = Actor(USER)
    device = target(open_device)
    root_watch(target.pid)
    tool = start("mutastat", "events", target.pid, "-j", "--for", PATIENCE_S,
                 stderr=subprocess.PIPE, **NOBODY)
    assert json.loads(tool.stdout.readline())["type"] == "start"
    target(mark, device, b"public", STALL)
    assert any("public" in line for line in tool.stdout)
    target(set_dumpable, False)
    target(mark, device, b"secret", STALL)
    output, complaint = tool.communicate(timeout=PATIENCE_S)
    note(complaint)
    assert tool.returncode == 1 and "secret" not in output and "as root" in complaint


@test()
def another_pid_namespace():
    """Even root there, whom nothing else would refuse."""
    caller, inside, outside = Caller(), Actor(), Actor()
    caller.enter_pid_namespace()
    inside.enter_pid_namespace(caller)
    local, hidden = inside(os.getpid), root_watch(outside.pid)
    assert local == int(re.search(r"NSpid:.*\t(\d+)", read(f"/proc/{inside.pid}/status"))[1])
    for watch in (root_watch(inside.pid, {"rule": {"tid": inside.pid, "role": 1}}),
                  caller.watch(local, rule={"tid": local, "role": 1})):
        for asks, pid in ((caller.ask, local), (lambda f, *args: f(ROOT_NETLINK, *args),
                                                inside.pid)):
            reply, = asks(ask, "watch-get", {"id": watch})
            thread, = asks(ask, "thread-get", {"id": watch}, DUMP)
            assert (reply["pid"], reply["rule"][0]["tid"], thread["tid"]) == (pid, pid, pid)
    assert error_of(caller, os.kill, outside.pid, 0) == ESRCH == error_of(caller.watch, outside.pid)
    errors = caller.ask(read_errors, hidden, outside.pid)
    assert set(errors.values()) == {ENOENT, None}, errors
    assert [caller.change(operation, hidden) for operation in CHANGES] == [ENOENT] * 3


def top_until(text, **options):
    """All that top writes to its terminal, to the end of the first screen that has the text."""
    terminal, theirs = os.openpty()
    defer(os.close, terminal)
    with subprocess.Popen(["mutastat", "top"], stdin=theirs, stdout=theirs, stderr=theirs,
                          env={**os.environ, "TERM": "vt100", "LINES": "50", "COLUMNS": "120"},
                          **options) as tool:
        os.close(theirs)
        shown = b""
        try:
            while text.encode() not in shown:
                assert poll(terminal, PATIENCE_S) & select.POLLIN, shown
                shown += os.read(terminal, 1 << 16)
        finally:
            tool.terminate()
    while poll(terminal) & select.POLLIN:
        shown += os.read(terminal, 1 << 16)
    return shown.decode(errors="replace")


@test()
def the_tool_shows_only_what_the_caller_may_read():
    actors = {"secret-root": Actor(), "secret-other": Actor(OTHER), "secret-mine": Actor(USER),
              "public": Actor(USER)}
    for name, actor in actors.items():
        actor(write, "/proc/self/comm", name)
        root_watch(actor.pid, {"profile": "python"})
    actors["secret-mine"](set_dumpable, False)
    listing, metrics = str(query("list")), mutastat("metrics").stdout
    assert all(name in listing and name in metrics for name in actors)
    for shown in (str(query("list", **NOBODY)), mutastat("metrics", **NOBODY).stdout,
                  top_until("public", **NOBODY)):
        assert "public" in shown and "secret" not in shown, shown
    refused("not watched", "watch", "show", actors["secret-mine"].pid, **NOBODY)
    refused("no permission", "root", "events", actors["secret-mine"].pid, **NOBODY)


def kernel_bytes(cgroup, key):
    return int(re.search(rf"^{key} (\d+)", read(f"{cgroup}/memory.stat"), re.M)[1])


def module_vmalloc_bytes():
    pages = re.findall(r"\[mutastat\] pages=(\d+)", read("/proc/vmallocinfo"))
    return sum(map(int, pages)) * mmap.PAGESIZE


def remove_cgroup(path):
    wait_for(lambda: not error_of(os.rmdir, path), "a cgroup to empty")


@test()
def memory_is_charged_to_the_owner():
    """Also for the threads that the target makes later, in its own cgroup."""
    threads, least_record_bytes = 200, 128
    cgroup = f"/sys/fs/cgroup/owner-{os.getpid()}"
    write("/sys/fs/cgroup/cgroup.subtree_control", "+memory")
    os.mkdir(cgroup)
    defer(remove_cgroup, cgroup)
    owner, puppet = Caller(), Puppet()
    write(f"{cgroup}/cgroup.procs", owner.pid)
    wait_for(lambda: not module_vmalloc_bytes(), "earlier watches to be freed")
    for _ in range(4):
        owner.watch(puppet.pid)
    taken = module_vmalloc_bytes()
    assert taken > 0
    wait_for(lambda: kernel_bytes(cgroup, "vmalloc") >= taken, f"a charge of {taken} bytes")
    before = kernel_bytes(cgroup, "slab_unreclaimable")
    puppet.tell(puppet.pid, "sleepers", threads)
    wait_for(lambda: kernel_bytes(cgroup, "slab_unreclaimable") - before >=
             4 * threads * least_record_bytes, "the threads' records to be charged")
    note(f"4 watches: {taken} bytes of vmalloc; {threads} threads: "
         f"{kernel_bytes(cgroup, 'slab_unreclaimable') - before} bytes of slab")


STALE = "STALE"
# Our own, the slab's and the page allocator's poison, and what get() leaves.
STALE_BYTES = re.compile(rb"STAL|\x6b{4}|\xaa{4}|\xfe{4}")
KERNEL_HALF, UNSET = 1 << 63, (1 << 64) - 1


def check_clean(value, where):
    """Nothing in it looks like a kernel address, or an earlier watch's text."""
    if isinstance(value, dict):
        for key, item in value.items():
            check_clean(item, f"{where}.{key}")
    elif isinstance(value, (list, tuple)):
        for item in value:
            check_clean(item, where)
    elif isinstance(value, str):
        assert value.isprintable() and not STALE_BYTES.search(value.encode()), (where, value)
    elif value != UNSET:
        assert value < KERNEL_HALF, (where, hex(value))
        assert not STALE_BYTES.search(value.to_bytes(8, "little")), (where, hex(value))


def report_everything(name):
    """The target's side. Each name is followed by stale bytes, which the module must drop."""
    device = open_device()
    map_clocks(device)
    fcntl.ioctl(device, protocol.IOC_THREAD)
    # A new client's pages must not show this.
    phases = map_phases(device)
    phases[protocol.PHASE_SLOT_SIZE - 8:protocol.PHASE_SLOT_SIZE] = STALE.encode().ljust(8)
    write("/proc/self/comm", STALE * 3)
    write("/proc/self/comm", name[:15])
    for kind in (PAUSE, STALL, PLAIN):
        text = f"{kind}{name}"[:63].encode() + b"\0" + STALE.encode() * 12
        fcntl.ioctl(device, protocol.IOC_SPAN, protocol.SPAN.pack(text, kind, 0, 0, 0))
        fcntl.ioctl(device, protocol.IOC_VALUE, protocol.VALUE.pack(text, 1, 0, 0, 0, 0))
        mark(device, text, kind)
        fcntl.ioctl(device, protocol.IOC_COLLECTED, protocol.COLLECTION.pack(kind, 0, 0))


def busy_watch(name):
    """A target, a watch with something in every part, and its owner, who follows it."""
    target, owner = Actor(), Caller()
    watch = owner.watch(target.pid, **{
        "profile": name[:63], "label": name, "blind": 8, "blind-reason": name,
        "sample-period-ns": 100 * MS, "rule": [{"glob": name[:63], "role": 3}] * 8})
    owner.ask(ask, "watch-subscribe", {"id": watch, "owner-fd": owner.device, "timeline": True})
    target(report_everything, name)
    return target, watch, owner


def leave_stale_memory():
    """Debian's kernels wipe it. With slub_debug=P, they poison the slab's part instead."""
    for target, watch, owner in [busy_watch(STALE * 51) for _ in range(3)]:
        assert STALE * 12 in str(ask(ROOT_NETLINK, "watch-get", {"id": watch}))
        target.end()
        owner.end()
    wait_for(lambda: not module_vmalloc_bytes(), "the watches to be freed")


@test()
def nothing_leaks_by_netlink_or_debugfs():
    def has_every_event():
        target(report_everything, "a")
        events = ask(ROOT_NETLINK, "event-get", {"id": watch}, DUMP)
        return {"pause", "stall", "collection", "sample", "bins"} <= set().union(*events)

    leave_stale_memory()
    target, watch, owner = busy_watch("a")
    ask(ROOT_NETLINK, "watch-set", {"id": watch, "probe": probe_for(here)})
    wait_for(has_every_event, "an event of each kind")
    for operation, flags in READS:
        values = {"id": watch, **({"tid": target.pid} if flags == ACK else {})}
        replies = ask(ROOT_NETLINK, operation, values, flags)
        assert replies, operation
        check_clean(replies, operation)
    check_clean(struct.unpack("Q", owner(os.read, owner.device, 64)), "read")
    folder = debugfs_folder(watch)
    for name in os.listdir(folder):
        text = read(f"{folder}/{name}")
        assert text and not re.search(r"ptrval|\b(ffff|0{8})[0-9a-f]{8,12}\b|\\[0-7]", text), text
        check_clean([int(word) if word.isdigit() else word for word in text.split()], name)


def check_device():
    device = open_device()
    map_clocks(device)
    phases = map_phases(device)
    assert fcntl.ioctl(device, protocol.IOC_THREAD) == 0
    fcntl.ioctl(device, protocol.IOC_WATCH)
    info, figures = get(device, protocol.IOC_INFO, protocol.INFO), results(device)
    check_clean([info, figures], "ioctl")
    reserved, nr_windows, windows = figures[15], figures[17], figures[18:]
    assert nr_windows and not reserved and not any(windows[4::5] + windows[5 * nr_windows:])
    cycles, switches, born, tid, padding = protocol.CLOCK_SLOT.unpack_from(clocks)
    # On a CPU the first word is negative, like an address: it is minus the counter, nearly.
    assert tid == os.getpid() and abs(-cycles - born) < PATIENCE_S * info[2] and not any(padding)
    check_clean([switches, born], "clock")
    for area in (clocks[protocol.CLOCK_SLOT.size:16 * mmap.PAGESIZE], phases[:16 * mmap.PAGESIZE]):
        assert area == bytes(len(area))


@test()
def nothing_leaks_by_the_device():
    leave_stale_memory()
    Actor(USER)(check_device)


main()
