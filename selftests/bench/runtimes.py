# SPDX-License-Identifier: GPL-2.0
"""usage: runtimes.py RUNTIME ROW...

Prints "ROW NANOSECONDS" for one collection of a warmed-up program of ../collectors.py under each
tool. A JIT's runs differ by more than a tool costs, so a tool is attached to the running program
and compared with the batches just before and after it.
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from statistics import mean, median

import bpftrace
from breakpoints import probed
from collectors import INSTALLED, RUNTIMES, Collector

WARM_UP_SAMPLES = 8
STEADY_NS = 2000
BATCHES = 7
COLLECTIONS_PER_BATCH = 8
COLLECTIONS_PER_SAMPLE = 1 + BATCHES * COLLECTIONS_PER_BATCH
OUTPUT = "/dev/shm/collector-output"

# By profile: how the runtime's own log is turned on.
LOGGING = {
    "hotspot": {"flags": ["-Xlog:gc,safepoint"]},
    "go": {"environment": ["GODEBUG=gctrace=1"]},
    "node": {"flags": ["--trace-gc"]},
    "python": {"arguments": ["log"]},
    "ruby": {"arguments": ["log"]},
    "dotnet": {"environment": ["DOTNET_EnableEventPipe=1", "DOTNET_EventPipeOutputStreaming=1",
                               f"DOTNET_EventPipeOutputPath={OUTPUT}.nettrace",
                               "DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:1:4"]},
}


class Flusher:
    """Stands in for a Collector: RocksDB's shell, where each put fills a memtable to be flushed."""

    MEMTABLE_BYTES = 65536

    def __init__(self) -> None:
        ldb = ["ldb", f"--db={OUTPUT}.db", f"--write_buffer_size={self.MEMTABLE_BYTES}"]
        subprocess.check_output([*ldb, "--create_if_missing", "put", "key", "value"])
        self.process = subprocess.Popen(
            ["stdbuf", "-oL", *ldb, "query"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def collect(self, flushes: int) -> None:
        assert self.process.stdin and self.process.stdout
        for _ in range(flushes):
            self.process.stdin.write(b"put key %b\n" % (b"v" * self.MEMTABLE_BYTES))
            self.process.stdin.flush()
            assert self.process.stdout.readline().startswith(b"Successfully")

    def finish(self) -> None:
        self.process.communicate()


class Trial:
    """A warmed-up program."""

    def __init__(self, name: str, program: Collector | Flusher) -> None:
        self.name, self.program = name, program
        self.pid = self.program.process.pid
        self.probes: set[str] = set()
        self.bare_ns = self.sample_ns()
        for _ in range(WARM_UP_SAMPLES):
            before_ns, self.bare_ns = self.bare_ns, self.sample_ns()
            if abs(self.bare_ns - before_ns) < STEADY_NS:
                break

    def note(self, text: str) -> None:
        print(f"note: {self.name}: {text}", file=sys.stderr)

    def batch_ns(self) -> int:
        start_ns = time.monotonic_ns()
        self.program.collect(COLLECTIONS_PER_BATCH)
        return time.monotonic_ns() - start_ns

    def sample_ns(self) -> float:
        """The first collection pays for the page faults that follow an attachment."""
        self.program.collect(1)
        return median(self.batch_ns() for _ in range(BATCHES)) / COLLECTIONS_PER_BATCH

    def added_ns(self, tool: AbstractContextManager[None]) -> float:
        with tool:
            under_ns = self.sample_ns()
        before_ns, self.bare_ns = self.bare_ns, self.sample_ns()
        return under_ns - mean([before_ns, self.bare_ns])

    def mutastat(self, verb: str) -> bytes:
        return subprocess.check_output(["mutastat", *verb.split(), str(self.pid)])

    @contextmanager
    def watched(self) -> Iterator[None]:
        self.mutastat("watch")
        yield
        self.probes = probed(self.pid)
        probes = json.loads(self.mutastat("show -j"))["probes"] or []
        self.mutastat("unwatch")
        hits = sum(probe["hits"] for probe in probes)
        assert hits or not probes, "no probe fired"
        each = ", ".join(f"{probe['name']} {probe['hits'] / COLLECTIONS_PER_SAMPLE:.1f}" +
                         " (capped)" * bool(probe.get("capped"))
                         for probe in probes if probe["hits"])
        self.note(f"{hits / COLLECTIONS_PER_SAMPLE:.1f} hits a collection in mutastat" +
                  (each and f": {each}"))

    @contextmanager
    def traced(self) -> Iterator[None]:
        tracer = bpftrace.attach(self.pid, bpftrace.timing(self.probes))
        yield
        tracer.send_signal(signal.SIGINT)
        hits = sum(map(int, re.findall(rb'"count": (\d+)', tracer.communicate()[0])))
        assert hits, "no probe fired"
        self.note(f"{hits / COLLECTIONS_PER_SAMPLE:.1f} hits a collection in bpftrace")


def main(name: str, *rows: str) -> None:
    runtime = None if name == "rocksdb" else RUNTIMES[name]
    needs = runtime and runtime.needs
    if needs and not os.path.exists(f"{INSTALLED}/{needs}/.complete"):
        print(f"note: {name} is not installed: put micromamba on PATH and run make test",
              file=sys.stderr)
        print("\n".join(f"{row} nan" for row in ["nothing", *rows]))
        return
    trial = Trial(name, Collector(runtime, 0, OUTPUT) if runtime else Flusher())
    whole_ns = trial.bare_ns
    print("nothing", whole_ns)
    if "noise" in rows:
        print("noise", whole_ns + trial.added_ns(nullcontext()))
    print("mutastat", whole_ns + trial.added_ns(trial.watched()))
    if runtime and runtime.profile == "go":
        trial.note("Debian's bpftrace refuses probes inside a function, which the profile has")
        print("bpftrace nan")
    elif "bpftrace" in rows:
        print("bpftrace", whole_ns + trial.added_ns(trial.traced()) if trial.probes else "nan")
    trial.program.finish()
    if not runtime:
        print("log nan")  # RocksDB always writes one.
    elif "log" in rows:
        trial = Trial(name, Collector(runtime, 0, OUTPUT, **LOGGING[runtime.profile]))
        trial.program.finish()
        print("log", trial.bare_ns)


main(*sys.argv[1:])
