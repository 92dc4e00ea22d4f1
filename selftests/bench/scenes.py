# SPDX-License-Identifier: GPL-2.0
"""usage: scenes.py SCENE SIZE ROW...

Sets a scene up, and prints "ROW NANOSECONDS" of CPU time for each way to look at it.
A scene yields a function for each row, which returns that figure.
"""

import glob
import json
import os
import pty
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median

import bpftrace
from breakpoints import probed

HERE = os.path.dirname(os.path.abspath(__file__))
PROFILE = f"{HERE}/collect.ini"
OUTPUT = "/dev/shm/scene-output"
JAVA = ["/usr/bin/java", "-XX:+UseG1GC", "-Xmx32m", "-Xint", "-cp",
        os.environ["OUTPUT"] + "/workloads"]
IDLE_JVM_THREADS = 20
STEADY_S = 3
BIRTH_ROUNDS = 5

Rows = dict[str, Callable[[], float]]


def note(text: str) -> None:
    print("note:", text, file=sys.stderr)


def open_output() -> int:
    return os.open(OUTPUT, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)


def run_ns(*command: object) -> float:
    """From its start to its exit, with its output going to a file in memory."""
    output = open_output()
    pid = os.posix_spawnp(str(command[0]), list(map(str, command)), os.environ,
                          file_actions=[(os.POSIX_SPAWN_DUP2, output, 1)])
    _, status, usage = os.wait4(pid, 0)
    os.close(output)
    assert not status, command
    return float(usage.ru_utime + usage.ru_stime) * 1e9


def warm(*command: object) -> Callable[[], float]:
    """The first run fills the caches."""
    return lambda: [run_ns(*command) for _ in range(2)][-1]


def everyone_ns() -> int:
    """What all tasks have used, the module's workers among them."""
    with open("/proc/schedstat") as file:
        return sum(int(line.split()[7]) for line in file if line.startswith("cpu"))


def each_second_ns() -> float:
    time.sleep(STEADY_S / 2)
    before_ns = everyone_ns()
    time.sleep(STEADY_S)
    return (everyone_ns() - before_ns) / STEADY_S


@contextmanager
def killed_after(process: subprocess.Popen[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    with process:
        try:
            yield process
            assert process.poll() is None, f"{process.args!r} ended"
        finally:
            process.kill()


@contextmanager
def subject(*command: object) -> Iterator[subprocess.Popen[bytes]]:
    """A program that prints a line once it is ready."""
    with killed_after(subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE,
                                       stdout=subprocess.PIPE, bufsize=0)) as process:
        assert process.stdout and process.stdout.readline()
        yield process


def threads(count: int) -> Iterator[Rows]:
    """Every thread runs under the watch, so that each has figures to print and to sort by."""
    def show_ns() -> float:
        run_ns("mutastat", "show", pid)
        wake_all()
        return run_ns("mutastat", "show", pid)

    def wake_all() -> None:
        assert process.stdin and process.stdout
        process.stdin.write(b"\n")
        process.stdout.readline()
        time.sleep(5)

    with subject("crowd", "threads", count) as process:
        pid = process.pid
        watch_ns = run_ns("mutastat", "watch", pid, "--gc", "nomatch")
        folder, = glob.glob(f"/sys/kernel/debug/mutastat/{pid}-*")
        wake_all()
        yield {"mutastat-watch": lambda: watch_ns,
               "mutastat-show": show_ns,
               "mutastat-threads": warm("mutastat", "threads", pid),
               "mutastat-json": warm("mutastat", "threads", "-j", pid),
               "mutastat-summary": warm("cat", f"{folder}/summary"),
               "mutastat-debugfs": warm("cat", f"{folder}/threads"),
               "proc": warm("crowd", "proc", pid)}


def birth(count: int) -> Iterator[Rows]:
    """
    The kernel's own cost drifts by more than a watch adds, so batches with and without a tool
    take turns in one process. Each is long enough to include the freeing of threads.
    """
    def batch_ns() -> float:
        assert process.stdin and process.stdout
        time.sleep(1)
        # What an id costs depends on how high it is, so each batch gets the same ones.
        with open("/proc/sys/kernel/ns_last_pid", "w") as file:
            file.write("1000")
        process.stdin.write(b"\n")
        return float(process.stdout.readline())

    def whole_ns(*tool: object) -> float:
        added_ns = []
        for _ in range(BIRTH_ROUNDS):
            before_ns = batch_ns()
            with killed_after(subprocess.Popen(list(map(str, tool)), stdout=open_output())):
                time.sleep(STEADY_S)
                added_ns.append(batch_ns() - before_ns)
        note(f"{' '.join(map(str, tool[:4]))}: from {min(added_ns):.0f} to {max(added_ns):.0f}")
        return bare_ns + median(added_ns)

    with subject("crowd", "births", count) as process:
        bare_ns = min(batch_ns() for _ in range(BIRTH_ROUNDS))
        pid = process.pid
        yield {"nothing": lambda: bare_ns,
               "mutastat-one-rule": lambda: whole_ns("mutastat", "attach", "--gc", "nomatch", pid),
               "mutastat-hotspot": lambda: whole_ns("mutastat", "attach", "--profile", "hotspot",
                                                    pid),
               "perf-stat": lambda: whole_ns("perf", "stat", "-e", "task-clock", "-p", pid),
               "noise": lambda: whole_ns("sleep", "inf")}


def attach(count: int) -> Iterator[Rows]:
    """Until the probes are in place in a JVM; for mutastat, until the command has exited too."""
    def watch_ns() -> float:
        spent_ns = run_ns("mutastat", "watch", jvm.pid)
        probes.update(probes or probed(jvm.pid))
        run_ns("mutastat", "unwatch", jvm.pid)
        return spent_ns

    def trace_ns() -> float:
        run_ns("bpftrace", "--version")
        with killed_after(bpftrace.attach(jvm.pid, bpftrace.timing(probes))) as tracer:
            with open(f"/proc/{tracer.pid}/schedstat") as file:
                return int(file.read().split()[0])

    probes: set[str] = set()
    with subject(*JAVA, "Sleepers", count - IDLE_JVM_THREADS) as jvm:
        watch_ns()
        note(f"the JVM takes {len(probes)} breakpoints")
        yield {"mutastat": watch_ns, "bpftrace": trace_ns}


def lookup(name: str) -> Iterator[Rows]:
    """doctor resolves a profile's probes, and places none."""
    node = ["/usr/bin/node", "-e", "console.log(); setInterval(() => {}, 1e6)"]
    with subject(*(node if name == "node" else [*JAVA, "Sleepers", "0"])) as process:
        with open(f"/proc/{process.pid}/maps") as file:
            files = [line.split()[-1] for line in file]
        path = max(filter(os.path.isfile, [file for file in files if "node" in file or
                                           file.endswith("libjvm.so")]), key=os.path.getsize)
        note(f"{os.path.basename(path)} has {os.path.getsize(path) / 1e6:.0f} MB")
        yield {"mutastat": warm("mutastat", "doctor", process.pid),
               "nm": warm("nm", "--no-sort", "--defined-only", path)}


def idle(count: int) -> Iterator[Rows]:
    """Each figure is what the watches add to the same processes without them."""
    def spin_ns(kind: str, period_ms: int) -> float:
        with subject("crowd", kind, count, period_ms):
            time.sleep(STEADY_S)
            assert len(os.listdir("/sys/kernel/debug/mutastat")) == count * (kind == "watched")
            spent_ns = float(subprocess.check_output(["crowd", "spin"]))
        time.sleep(STEADY_S)
        return spent_ns

    yield {"mutastat-asleep": lambda: spin_ns("watched", 0) - spin_ns("plain", 0),
           "mutastat-waking": lambda: spin_ns("watched", 1000) - spin_ns("plain", 1000)}


def events(per_second: int) -> Iterator[Rows]:
    """What it adds to a pause to print a line for it."""
    def added_ns(tool: subprocess.Popen[bytes], word: bytes) -> float:
        with killed_after(tool):
            spent_ns = each_second_ns()
        with open(OUTPUT, "rb") as file:
            text = file.read()
        assert text.count(word) >= STEADY_S * per_second and b"missed" not in text
        return (spent_ns - bare_ns) / per_second

    program = shutil.which("crowd")
    script = (f"uprobe:{program}:pause_begin {{ @start = nsecs; }}"
              f'uprobe:{program}:pause_end {{ printf("pause %lu %lu", @start, nsecs - @start); }}')
    with subject("crowd", "pauses", per_second) as process:
        bare_ns = each_second_ns()
        yield {"mutastat": lambda: added_ns(subprocess.Popen(
                   ["mutastat", "events", "-j", "--profile", PROFILE, str(process.pid)],
                   stdout=open_output()), b'"pause"'),
               "bpftrace": lambda: added_ns(bpftrace.attach(process.pid, script, open_output()),
                                            b"pause")}


def top(count: int) -> Iterator[Rows]:
    """One refresh a second, of Python processes that sleep in 20 threads each."""
    def added_ns(*command: str) -> float:
        screen, terminal = pty.openpty()
        drain = subprocess.Popen(["cat"], stdin=screen, stdout=open_output())
        with killed_after(drain), killed_after(subprocess.Popen(
                command, stdin=terminal, stdout=terminal, env={**os.environ, "TERM": "xterm"})):
            time.sleep(4 * STEADY_S)
            return each_second_ns() - bare_ns

    with subject("/usr/bin/python3", "-BS", f"{HERE}/sleepers.py", count):
        bare_ns = each_second_ns()
        yield {"mutastat": lambda: added_ns("mutastat", "top"),
               "top": lambda: added_ns("top", "-d1"),
               "top-threads": lambda: added_ns("top", "-H", "-d1")}


def report(name: str) -> Iterator[Rows]:
    path = f"{HERE}/../fixtures/{name}.json"

    def parse_ns() -> float:
        with open(path) as file:
            text = file.read()
        start_ns = time.thread_time_ns()
        json.loads(text)
        return time.thread_time_ns() - start_ns

    note(f"{name}.json has {os.path.getsize(path) // 1000} kB")
    yield {"mutastat-text": warm("mutastat", "report", path),
           "mutastat-html": warm("mutastat", "report", path, "--html", "-"),
           "mutastat-trace": warm("mutastat", "report", path, "--trace", "-"),
           "parse": parse_ns}


def main(name: str, size: str, *wanted: str) -> None:
    for rows in globals()[name](int(size) if size.isdigit() else size):
        print("nothing", rows["nothing"]() if "nothing" in rows else 0)
        for row in wanted:
            print(row, rows[row]())


main(*sys.argv[1:])
