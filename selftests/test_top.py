#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""top, driven through tmux and judged by what the terminal shows."""
import os
import re
import signal

from harness import (NOBODY, SCRATCH, defer, main, note, read, refused, run, start, test, wait_for,
                     watch_folders)

PYTHON = ("/usr/bin/python3", "-IS", "-c")
NAMED = "open('/proc/self/comm', 'wb', 0).write({!r}); print(flush=True)\n"
COLLECT = "import gc\nlive = [[] for _ in range(60000)]\nwhile True: gc.collect()"
HOSTILE = b"\x1b[2J\n\xff" + "日本".encode() + b"%s"
HOSTILE_SHOWN = "\ufffd[2J\ufffd\ufffd日本%s"
COLOUR = r"\x1b\[([0-9]+;)*3[0-7]m"


def python(name, then="input()", **options):
    process = start(*PYTHON, NAMED.format(name) + then, **options)
    process.stdout.readline()
    return process


class Top:
    """top in a tmux server of its own, under a shell that outlives it."""

    def __init__(self, name, prefix=""):
        self.socket = f"{SCRATCH}/{name}"
        self.screen = ""
        script = (f"modes=$(stty -g); echo before; {prefix} mutastat top; status=$?; "
                  '[ "$modes" = "$(stty -g)" ] && echo "restored $status"; read line')
        self.shell = int(self.tmux("new-session", "-dPF", "#{pane_pid}", "-x", 80, "-y", 24,
                                   "sh", "-c", script))
        defer(self.tmux, "kill-server")

    def tmux(self, *args):
        return run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *args).stdout

    def pid(self):
        return int(read(f"/proc/{self.shell}/task/{self.shell}/children"))

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def shows(self, *patterns, without=None):
        def matches():
            self.screen = self.tmux("capture-pane", "-p")
            return (all(re.search(pattern, self.screen, re.M) for pattern in patterns) and
                    not (without and re.search(without, self.screen, re.M)))
        try:
            wait_for(matches, patterns)
        finally:
            note(re.sub(r"\n{3,}", "\n\n", self.screen) + "-" * 80)

    def has_colour(self):
        return bool(re.search(COLOUR, self.tmux("capture-pane", "-ep")))

    def gave_terminal_back(self, status):
        self.shows("^before$", f"^restored {status}$", without="q quit")
        assert self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"


@test()
def tour():
    idle = python(HOSTILE)
    late = start("sh", "-c", 'read line; exec "$@"', "sh", *PYTHON,
                 NAMED.format(b"collector") + COLLECT)
    top = Top("tour")
    # Two wide characters take four columns, and the figures stay in theirs.
    top.shows(rf"^ *{idle.pid} {re.escape(HOSTILE_SHOWN)} {{8}}0% .* CPython$", "q quit",
              without=rf"^ *{late.pid} ")
    assert top.has_colour()

    # It does nothing but collect, so it leads although its pid is the highest.
    late.stdin.write("\n")
    top.shows(rf"RUNTIME\n *{late.pid} collector +\d+% +([5-9]\d|>99|100)% +>?[1-9]\d*% +0% +"
              r"<?\d+% eff\. +CPython$")
    top.press("S")
    top.shows("by PID", rf"^ *{idle.pid} .*\n *{late.pid} ")
    top.press("End", "Enter")
    top.shows(rf"\Acollector \({late.pid}\): CPython", "over time .*█", "Esc back")
    top.press("Down", "Down")
    top.shows(r"scroll \(3-25 of")
    top.resize(80, 60)
    top.shows(r"^Recent MMU.*\n +1 ms +0%", rf"^ *{late.pid} collector +mutator")
    late.kill()
    top.shows("The process has ended", rf"^ *{late.pid} collector +mutator")
    assert not watch_folders(late.pid)

    top.press("Escape")
    top.shows("by PID", without="collector +[0-9]")
    top.resize(1, 1)
    top.press("Home", "End")
    # The edge falls inside the last wide character.
    top.resize(17, 2)
    top.shows(rf"\A *\d+ .*\n *{idle.pid} {re.escape(HOSTILE_SHOWN[:7])}\n\Z")
    top.resize(100, 60)
    top.press("Enter")
    top.shows(rf"\A{re.escape(HOSTILE_SHOWN)} \({idle.pid}\)",
              rf"^ *{idle.pid} {re.escape(HOSTILE_SHOWN)} +mutator", r"\A(.*\n){59}q quit")
    top.press("q")
    top.gave_terminal_back(0)
    wait_for(lambda: not watch_folders(idle.pid), "the watches to end with top")
    assert idle.poll() is None


@test()
def unprivileged_without_colour():
    own = python(b"own", **NOBODY)
    top = Top("nobody", "NO_COLOR=1 setpriv --reuid 65534 --regid 65534 --clear-groups")
    # CPython has no stalls to miss.
    top.shows("1 runtime,", rf"^ *{own.pid} own +- +- +- +0% +- - +CPython$",
              "^Unavailable: .*root", "q quit")
    assert not top.has_colour()
    os.kill(top.pid(), signal.SIGTERM)
    top.gave_terminal_back(128 + signal.SIGTERM)


@test()
def needs_a_terminal():
    refused("needs a terminal", "attach", "top")
    Top("dumb", "TERM=dumb").shows("type 'dumb'; set TERM", "^restored 1$")


main()
