#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""The module's three curves against their definitions, worked out from a trace of the same run."""
import os
import re
from itertools import accumulate
from operator import sub

from harness import (DEBUG_KERNEL, LIBJVM, MS, SECOND, WORKLOADS, churn, defer, main, measure,
                     mmu_at, note, read, require_timed, run, test, write)

# The trace and the module see a probe one after the other, and a debug kernel dawdles between.
TOLERANCE = 0.05 if DEBUG_KERNEL else 0.02
QUANTUM_NS = 100_000
CURVES = ("pause", "cpu", "effective")

TRACEFS = "/sys/kernel/tracing"
PROBES = {
    "p:jvm/pause_begin": "_ZN14RuntimeService22record_safepoint_beginEl",
    # Where the profile ends it. The threads that it woke can preempt it before a later place.
    "p:jvm/pause_end": "_ZN16SafepointTracing3endEv",
    "p:jvm/stall_begin": "_ZN14ZPageAllocator16alloc_page_stallEP15ZPageAllocation",
    "r:jvm/stall_end": "_ZN14ZPageAllocator16alloc_page_stallEP15ZPageAllocation",
}
EVENTS = "sched:sched_switch sched:sched_wakeup sched:sched_wakeup_new task:* jvm:*"
COLLECTOR = ("Z", "RuntimeWorker", "GC Thread", "G1 ")
MUTATOR = ("java", "churn-", "DestroyJavaVM")
CLONE_THREAD = 0x10000


def start_trace():
    """Returns the instance. It takes every task: 6.12 filters uprobes by pid unsafely."""
    symbols = read(f"{WORKLOADS}/libjvm.symbols")
    # libjvm's code is linked at its file offset.
    write(f"{TRACEFS}/uprobe_events", "".join(
        f"{probe} {LIBJVM}:0x{re.search(f'(?m)^{symbol} . ([0-9a-f]+)', symbols)[1]}\n"
        for probe, symbol in PROBES.items()))
    defer(write, f"{TRACEFS}/uprobe_events", "")
    instance = f"{TRACEFS}/instances/mutastat"
    os.mkdir(instance)
    defer(os.rmdir, instance)
    for name, value in {"trace_clock": "mono", "buffer_size_kb": 8192, "options/irq-info": 0,
                        "set_event": EVENTS}.items():
        write(f"{instance}/{name}", value)
    return instance


def stop_trace(instance):
    """Returns (time, tid, event, details) in order."""
    write(f"{instance}/tracing_on", 0)
    text = run("cat", f"{instance}/trace").stdout
    kept, written = re.search(r"entries-written: (\d+)/(\d+)", text).groups()
    assert kept == written, "the trace overflowed"
    return [(int(seconds + micros) * 1000, int(tid), event, details)
            for tid, seconds, micros, event, details
            in re.findall(r"(?m)^.{16}-(\d+) +\[\d+\] +(\d+)\.(\d+): (\w+): (.*)", text)]


class Thread:
    def __init__(self, name, state):
        self.name, self.state, self.stalled = name, state, False

    def counts(self):
        """Which of m, w, g and s it is."""
        collector = self.name.startswith(COLLECTOR)
        mutator = self.name.startswith(MUTATOR)
        free = mutator and not self.stalled
        running = self.state == "running"
        return (free and running, free and self.state == "waiting",
                running and (collector or self.stalled), mutator and self.stalled)


def changes(threads, tid, event, details):
    """Yields (tid, field, value) for what an event says of any thread."""
    if event == "sched_switch":
        out, state, into = re.search(r"prev_pid=(\d+).*state=(.).*next_pid=(\d+)", details).groups()
        yield int(out), "state", "waiting" if state == "R" else "sleeping"
        yield int(into), "state", "running"
    elif event.startswith("sched_wakeup"):
        woken = int(re.search(r" pid=(\d+)", details)[1])
        if woken in threads and threads[woken].state == "sleeping":
            yield woken, "state", "waiting"
    elif event == "task_newtask":
        child, name, flags = re.match(r"pid=(\d+) comm=(.*) clone_flags=(\w+)", details).groups()
        if tid in threads and int(flags, 16) & CLONE_THREAD:
            threads[int(child)] = Thread(name, "sleeping")
    elif event == "task_rename":
        renamed, name = re.match(r"pid=(\d+) .* newcomm=(.*) oom", details).groups()
        yield int(renamed), "name", name
    elif event.startswith("stall"):
        yield tid, "stalled", event == "stall_begin"


def replay(trace, pid):
    """Yields (time, paused, [m, w, g, s]) as they stand after each event."""
    threads = {pid: Thread("", "sleeping")}
    counts, paused = [0] * 4, False
    for time_ns, tid, event, details in trace:
        if event.startswith("pause"):
            paused = event == "pause_begin"
        for changed, field, value in changes(threads, tid, event, details):
            if changed in threads:
                before = threads[changed].counts()
                setattr(threads[changed], field, value)
                counts = [n + new - old
                          for n, new, old in zip(counts, threads[changed].counts(), before)]
        yield time_ns, paused, counts


def utilization(sums, cpus):
    """The three curves over a quantum, from its unpaused time and the counts' integrals in that."""
    if not sums[0]:
        return 0, 0, 0
    share = sums[0] / QUANTUM_NS
    m, w, g, s = (total / sums[0] for total in sums[1:])
    lost = min(s + min(w, g), max(0, cpus - m))
    return share, share * max(0, 1 - g / cpus), share * (1 - lost / max(1, m + lost))


def quanta(steps, start_ns, end_ns, cpus):
    """The utilization of each quantum."""
    result, sums, level, now = [], [0] * 5, [1, 0, 0, 0, 0], 0
    for time_ns, paused, counts in [*steps, (end_ns, False, [])]:
        until = max(now, min(time_ns, end_ns) - start_ns)
        while now < until:
            length = min(until - now, QUANTUM_NS - now % QUANTUM_NS)
            repeats = max(1, (until - now) // QUANTUM_NS * (length == QUANTUM_NS))
            sums = [total + count * length for total, count in zip(sums, level)]
            now += length * repeats
            if now % QUANTUM_NS == 0:
                result += [utilization(sums, cpus)] * repeats
                sums = [0] * 5
        level = [0] * 5 if paused else [1, *counts]
    return result


def minimum_mean(values, window_ns):
    width = window_ns // QUANTUM_NS
    integral = [0, *accumulate(values)]
    return min(map(sub, integral[width:], integral)) / width


@test("Z", "G1")
def match_a_trace(collector):
    instance = start_trace()
    report, _ = measure(*churn(collector, 1.5, live_mb=16, heap_mb=48))
    trace = stop_trace(instance)
    # A JVM exits within a pause, which the curves leave out.
    end_ns, _, last, _ = [entry for entry in trace if entry[2].startswith("pause")][-1]
    assert last == "pause_begin" and report["lost_events"] == 0
    assert report["cpus"] == len(os.sched_getaffinity(0))
    values = quanta(replay(trace, report["pid"]), report["start_ns"], end_ns, report["cpus"])
    note(f"{len(trace)} events, {report['pauses']['count']} pauses")
    errors = []
    for curve, series in zip(CURVES, zip(*values)):
        for window_ns in (100 * MS, SECOND):
            seen, truth = mmu_at(report, window_ns)[curve], minimum_mean(series, window_ns)
            note(f"{curve} at {window_ns // MS} ms: {seen:.4f} against {truth:.4f}")
            errors.append(abs(seen - truth))
    require_timed(max(errors) <= TOLERANCE)


main()
