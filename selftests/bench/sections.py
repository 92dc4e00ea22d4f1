# SPDX-License-Identifier: GPL-2.0
"""What is measured. A section is a table: rows of tools, a column for each case."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    name: str
    label: str
    wrapper: str                # goes before the case's command; see guest.sh
    peer: str | None = None     # the row that this one is held against
    limit: float | None = None  # the target: a share of the peer's cost or, without one, a cost
    argument: str = ""          # goes after the case's command
    on_host: bool = False       # needs neither the module nor any tracing
    at: str | None = None       # the first word of the one case that the target is for


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    cases: dict[str, str]       # heading: a command that prints nanoseconds per operation
    baseline: Row               # subtracted from every other row
    rows: list[Row]
    # The command takes the rows' names and prints "NAME FIGURE" for each, nan where there is none.
    one_run: bool = False


WATCHED = "with_module mutastat run --gc nomatch --"
PRELOADED = "with_module mutastat run --fast-clock --"

# Two runs of the baseline differ by up to this many instructions.
NOISE = 2

SWITCH = Section(
    name="switch",
    title="added to a context switch with its wake-up",
    cases={"2 threads": "switches 2", "50 threads": "switches 50",
           "preempting": "switches 2 preempt"},
    baseline=Row("nothing", "nothing (the whole switch)", ""),
    rows=[
        Row("mutastat-loaded", "mutastat, loaded with no watch", "with_module", limit=NOISE),
        Row("mutastat-watched", "mutastat, watched", WATCHED, "ebpf-watched", 0.5),
        Row("mutastat-clock", "mutastat, thread clocks, no watch", "with_module",
            "ebpf-watched", 0.5, "clock"),
        Row("mutastat-watched-clock", "mutastat, watched, thread clocks", WATCHED,
            "ebpf-watched", 0.5, "clock"),
        Row("mutastat-gc", "mutastat, watched, half collectors",
            "with_module mutastat run --gc odd --", "ebpf-watched", 0.5),
        Row("mutastat-gc-clock", "the same with thread clocks",
            "with_module mutastat run --gc odd --", "ebpf-watched", argument="clock"),
        Row("mutastat-bystander", "mutastat, bystander",
            "with_module beside_a_watch", "ebpf-bystander", 0.25),
        Row("ebpf-watched", "cheapest eBPF, watched", "oncpu watched"),
        Row("ebpf-bystander", "cheapest eBPF, bystander", "oncpu bystander"),
        Row("cpudist", "cpudist with runqlat", "under_libbpf_tools 'cpudist runqlat'"),
        Row("perf-stat", "perf stat -e task-clock", "perf stat -e task-clock --"),
        Row("perf-record", "perf record --switch-events",
            "perf record -qBN --no-bpf-event -o /tmp/perf.data -e dummy --switch-events --"),
        Row("perf-sched", "perf sched record",
            "perf sched record -qBN --no-bpf-event -o /tmp/perf.data --"),
    ],
)


def native(name: str, label: str, argument: str) -> Row:
    return Row(name, label, "", argument=argument, on_host=True)


def library(name: str, label: str, operation: str, peer: str, limit: float | None = None) -> Row:
    return Row(f"mutastat-{name}", label, "with_module", peer, limit, f"{operation} module")


def fallback(operation: str, peer: str) -> Row:
    return Row("mutastat-fallback", "the same with no module", "", peer,
               argument=f"{operation} syscall", on_host=True)


def calls(name: str, title: str, rows: list[Row]) -> Section:
    return Section(name, title, {"each": "calls"}, native("nothing", "the empty loop", "nothing"),
                   rows)


CLOCK = calls("clock", "to read the thread's CPU clock", [
    library("cycles", "mutastat_thread_cycles()", "cycles", "libc", 1 / 30),
    library("cycles-perf", "the same, against perf", "cycles", "perf-page", 1),
    fallback("cycles", "libc"),
    library("cpu-ns", "mutastat_thread_cpu_ns()", "cpu-ns", "libc"),
    Row("mutastat-preload", "clock_gettime() under the preload", PRELOADED, "libc", 0.5,
        "cputime"),
    native("libc", "CLOCK_THREAD_CPUTIME_ID", "cputime"),
    Row("perf-page", "perf's mapped task-clock page", "", argument="perf-page"),
])

STOPWATCH = calls("stopwatch", "to start and stop a stopwatch", [
    library("wall", "mutastat, wall time", "wall-stopwatch", "libc", 0.5),
    fallback("wall-stopwatch", "libc"),
    library("cpu", "mutastat, CPU time", "cpu-stopwatch", "libc"),
    native("libc", "two CLOCK_MONOTONIC reads", "monotonic-twice"),
])

SPAN = calls("span", "to begin and end a span", [
    library("plain", "mutastat, plain", "plain", "libc", 1 / 15),
    fallback("plain", "libc"),
    library("work", "mutastat, work", "work", "libc"),
    library("pause", "mutastat, pause", "pause", "libc"),
    native("libc", "wall and CPU time through libc", "both-twice"),
])

ROCKSDB = Section(
    name="rocksdb",
    title="that CPU timers add to an operation of RocksDB's db_bench",
    cases={"readrandom": "rocksdb readrandom", "readseq": "rocksdb readseq"},
    baseline=native("nothing", "no CPU timers (the whole operation)", "3"),
    rows=[
        Row("mutastat-preload", "under mutastat run --fast-clock", PRELOADED, "libc", 0.5, "4"),
        native("libc", "with the system call", "4"),
    ],
)

# 0.5% of a second, which is 1e9 instructions, at 100 collections a second.
COLLECTION_BUDGET = 50_000

RUNTIMES = Section(
    name="runtimes",
    title="added to a collection",
    cases={name: f"with_module driver runtimes {name}" for name in
           ("jdk17", "jdk25", "go1.19", "go-newest", "node", "cpython", "ruby", "dotnet",
            "rocksdb")},
    baseline=Row("nothing", "nothing (allocating and collecting)", ""),
    rows=[
        Row("mutastat", "mutastat watch", "", limit=COLLECTION_BUDGET),
        Row("log", "the runtime's own log or trace", ""),
        Row("bpftrace", "bpftrace on the same probes", ""),
        Row("noise", "nothing again (the noise)", ""),
    ],
    one_run=True,
)

SCRAPE = Section(
    name="scrape",
    title="to read processes of 20 threads each",
    cases={f"{count} processes": f"with_module scrape {count}" for count in (20, 200)},
    baseline=Row("nothing", "nothing (reading the clock)", ""),
    rows=[
        Row("mutastat-serve", "mutastat serve, with its client", "", "proc", 0.5),
        Row("mutastat-metrics", "mutastat metrics, start to exit", "", "proc", 0.5, at="200"),
        Row("proc", "each thread's stat and schedstat", ""),
    ],
    one_run=True,
)

PROBE = Section(
    name="probe",
    title="added to a pause by its two probe hits",
    cases={"each": "calls collect"},
    baseline=Row("nothing", "nothing (two empty calls)", ""),
    rows=[
        Row("mutastat", "mutastat, with the MMU",
            "with_module mutastat run --profile selftests/bench/collect.ini --", "bpftrace"),
        Row("bpftrace", "bpftrace, one histogram", "under_bpftrace"),
    ],
)


def scene(name: str, title: str, sizes: list[int] | list[str], unit: str,
          rows: list[Row]) -> Section:
    """One of scenes.py."""
    cases = {f"{size} {unit}".strip(): f"with_module driver scenes {name} {size}" for size in sizes}
    return Section(name, title, cases, Row("nothing", "", ""), rows, one_run=True)


BIRTH = Section(
    name="birth",
    title="added to creating and joining a thread",
    cases={"each": "with_module driver scenes birth 2000"},
    baseline=Row("nothing", "nothing (all of it)", ""),
    rows=[
        Row("mutastat-one-rule", "mutastat, with one rule", "", "nothing", 0.05),
        Row("mutastat-hotspot", "mutastat, with HotSpot's rules", "", "nothing", 0.05),
        Row("perf-stat", "perf stat -e task-clock", "", "nothing"),
        Row("noise", "nothing again (the noise)", "", "nothing"),
    ],
    one_run=True,
)

THREADS = scene("threads", "to read one process", [1000, 10000], "threads", [
    Row("mutastat-show", "mutastat show", "", "proc", 1 / 20, at="10000"),
    Row("mutastat-threads", "mutastat threads", "", "proc", 0.5),
    Row("mutastat-json", "mutastat threads -j", "", "proc"),
    Row("mutastat-summary", "cat of debugfs's summary", "", "proc", 0.5),
    Row("mutastat-debugfs", "cat of debugfs's threads", "", "proc", 0.5),
    Row("mutastat-watch", "mutastat watch, which starts it", "", "proc"),
    Row("proc", "each thread's stat and schedstat", ""),
])

ATTACH = scene("attach", "to attach to a JVM", [30, 300], "threads", [
    Row("mutastat", "mutastat watch", "", "bpftrace", 0.1),
    Row("bpftrace", "bpftrace on the same probes", ""),
])

LOOKUP = scene("lookup", "to find a profile's symbols", ["java", "node"], "", [
    Row("mutastat", "mutastat doctor PID", "", "nm", 0.5),
    Row("nm", "nm --no-sort", ""),
])

# 0.1% of a CPU.
IDLE_BUDGET = 1_000_000

IDLE = scene("idle", "that watches take in a second", [1, 100, 1000], "watches", [
    Row("mutastat-asleep", "the processes sleep", "", limit=IDLE_BUDGET),
    Row("mutastat-waking", "each wakes once a second", ""),
])

EVENTS = scene("events", "added to a pause by printing it", [100, 1000], "a second", [
    Row("mutastat", "mutastat events -j", "", "bpftrace"),
    Row("bpftrace", "bpftrace's printf of two numbers", ""),
])

TOP = scene("top", "for one refresh", [10, 100], "processes", [
    Row("mutastat", "mutastat top", "", "top-threads", 0.5),
    Row("top-threads", "top -H, which sees threads", ""),
    Row("top", "top, which does not", ""),
])

REPORT = scene("report", "to read a recording", ["awkward", "zgc"], "", [
    Row("mutastat-text", "mutastat report", ""),
    Row("mutastat-html", "mutastat report --html", ""),
    Row("mutastat-trace", "mutastat report --trace", ""),
    Row("parse", "json.loads() alone, in Python", ""),
])

SECTIONS = [SWITCH, BIRTH, PROBE, CLOCK, STOPWATCH, SPAN, ROCKSDB, RUNTIMES, ATTACH, LOOKUP,
            THREADS, EVENTS, TOP, SCRAPE, REPORT, IDLE]
