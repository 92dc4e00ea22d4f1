# SPDX-License-Identifier: GPL-2.0
"""Processes with chosen credentials and namespaces, which call functions for a test.

They are forks, since starting Python takes seconds under emulation.
"""
import contextlib
import ctypes
import marshal
import os
import signal
import socket
import struct
import sys

from harness import PATIENCE_S, defer, write

CAP_NET_RAW, CAP_SYS_ADMIN, CAP_PERFMON = 13, 21, 38
NEWUSER, NEWPID = 0x10000000, 0x20000000
PR_SET_DUMPABLE, PR_SET_KEEPCAPS = 4, 8
CAPABILITY_VERSION = 0x20080522
# In an actor, its end of the socket: standard input, so that a program that it execs can wait.
CHANNEL = 0
MESSAGE_BYTES = 1 << 16

_libc = ctypes.CDLL(None, use_errno=True)


def libc(name, *args):
    if getattr(_libc, name)(*args) < 0:
        raise OSError(ctypes.get_errno(), name)


def error_of(function, *args):
    try:
        function(*args)
    except OSError as error:
        return error.errno
    return 0


def set_dumpable(dumpable):
    libc("prctl", PR_SET_DUMPABLE, ctypes.c_ulong(dumpable))


def become(uid, gid=None, caps=()):
    """As if freshly logged in: dumpable, and with just these capabilities."""
    gid = uid if gid is None else gid
    high, low = divmod(sum(1 << cap for cap in caps), 1 << 32)
    libc("prctl", PR_SET_KEEPCAPS, ctypes.c_ulong(1))
    os.setgroups([])
    os.setresgid(gid, gid, gid)
    os.setresuid(uid, uid, uid)
    libc("capset", struct.pack("Ii", CAPABILITY_VERSION, 0),
         struct.pack("6I", low, low, 0, high, high, 0))
    set_dumpable(True)


def new_user_namespace():
    """Become its root, with every capability there."""
    uid, gid = os.getuid(), os.getgid()
    libc("unshare", NEWUSER)
    write("/proc/self/setgroups", "deny")
    write("/proc/self/uid_map", f"0 {uid} 1")
    write("/proc/self/gid_map", f"0 {gid} 1")


def join_namespace(pid, kind):
    libc("setns", os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY), 0)


def _enter_pid_namespace(member):
    """Only a child is in it, so the child takes over."""
    if member:
        join_namespace(member, "pid")
    else:
        libc("unshare", NEWPID)
    if os.fork():
        os.wait()
        os._exit(0)
    return int(os.readlink("/proc/self"))


def _receive_descriptor():
    return socket.recv_fds(_channel, 1, 1)[1][0]


def _send_descriptor(descriptor):
    socket.send_fds(_channel, [b"d"], [descriptor])


def _serve(descriptor):
    global _channel
    os.dup2(descriptor, CHANNEL)
    os.closerange(3, 1 << 16)
    _channel = socket.socket(fileno=CHANNEL)
    while request := _channel.recv(MESSAGE_BYTES):
        module, name, args = marshal.loads(request)
        try:
            answer = "value", getattr(sys.modules[module], name)(*args)
        except OSError as error:
            answer = "errno", error.errno
        except Exception as error:
            answer = "failure", f"{name}: {error!r}"
        _channel.send(marshal.dumps(answer))


class Actor:
    """A process that lasts until the test ends. Without a uid it stays root."""

    def __init__(self, *credentials):
        self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.pid = self._child = os.fork()
        if not self.pid:
            try:
                _serve(theirs.fileno())
            finally:
                os._exit(0)
        theirs.close()
        self.channel.settimeout(PATIENCE_S)
        defer(self.end)
        if credentials:
            self(become, *credentials)

    def begin(self, function, *args):
        """For a function that does not return."""
        self.channel.send(marshal.dumps((function.__module__, function.__name__, args)))

    def _answer(self):
        kind, value = marshal.loads(self.channel.recv(MESSAGE_BYTES))
        assert kind != "failure", value
        if kind == "errno":
            raise OSError(value, os.strerror(value))
        return value

    def __call__(self, function, *args):
        self.begin(function, *args)
        return self._answer()

    def give(self, descriptor):
        """Returns its number in the actor."""
        self.begin(_receive_descriptor)
        socket.send_fds(self.channel, [b"d"], [descriptor])
        return self._answer()

    def take(self, descriptor):
        """Returns its number here, until the test ends."""
        self.begin(_send_descriptor, descriptor)
        taken = socket.recv_fds(self.channel, 1, 1)[1][0]
        defer(os.close, taken)
        self._answer()
        return taken

    def enter_pid_namespace(self, member=None):
        """That of another actor, or a new one. self.pid stays a pid of the test's namespace."""
        self.pid = self(_enter_pid_namespace, member and member.pid)

    def wait(self):
        child, self._child = self._child, None
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    def end(self):
        if self._child:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            self.wait()
        self.channel.close()
