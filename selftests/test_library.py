#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Programs that use the library or its preload, as they and the command see them."""
import json
import math
import os
import re
import subprocess
import time

from harness import (ARM64, MS, SCRATCH, WORKLOADS, main, measure, mmu_at, mutastat, note, pin,
                     query, read, read_rows, require_timed, run, start, test, unload, wait_for,
                     watch_folders, with_interrupts)

PAUSE, STALL, WORK, PLAIN = range(4)
ROLES = {"gc": 1, "jit": 4, "service": 5, "mutator": 0}
CURVES = ("pause", "cpu", "effective")
MMU_TOLERANCE = 0.01
CPU_SLACK_NS = 3 * MS
LIBDIR = "/usr/local/lib"
TOY_COLLECTOR = f"{WORKLOADS}/../../user/examples/toy-collector"


class Runtime:
    """A running workloads/runtime.c."""

    def __init__(self, *launcher, **options):
        self.process = start(*launcher, f"{WORKLOADS}/runtime", **options)
        self.pid = int(self.process.stdout.readline())

    def tell(self, verb, a=0, b=0, name=b""):
        self.process.stdin.write(f"{verb} {a} {b} {name.hex()}\n")
        return [float(word) for word in self.process.stdout.readline().split()]

    def span(self, name, kind):
        span, = self.tell("span", kind, name=name)
        assert span >= 0, span
        return int(span)

    def crash(self):
        self.tell("crash")
        assert self.process.wait() < 0
        wait_for(lambda: query("show", self.pid)["exited"], "the final results")


def between(seen, least, most, slack=0):
    require_timed(least * 0.99 - slack <= seen <= most * 1.01 + slack, (seen, least, most))


def phase_of(report, name):
    phase, = [phase for phase in report["phases"] if phase["name"] == name]
    return phase


def check_phase(phase, runs, spun_ns):
    """Each run is the times around its two marks, and the CPU time around them all."""
    inner, outer = [run[2] - run[1] for run in runs], [run[3] - run[0] for run in runs]
    assert phase["count"] == len(runs), phase
    between(phase["wall_ns"], sum(inner), sum(outer))
    between(phase["max_ns"], max(inner), max(outer))
    between(phase["cpu_ns"], *with_interrupts((spun_ns, sum(run[4] for run in runs))), CPU_SLACK_NS)


@test()
def plain_spans_show_live_and_survive_a_crash():
    runtime = Runtime()
    roots = runtime.span(b"roots", PLAIN)
    pin(runtime.pid)
    runs = [runtime.tell("spin", roots, 20 * MS), runtime.tell("nap", roots, 50 * MS)]
    phase = phase_of(query("show", runtime.pid), "roots")
    check_phase(phase, runs, 20 * MS)
    assert "roots" in mutastat("show", runtime.pid).stdout
    thread, = query("threads", runtime.pid)["threads"]
    assert (thread["longest_phase"], thread["longest_ns"]) == ("roots", phase["max_ns"])
    totals = [phase[key] for key in ("count", "wall_ns", "cpu_ns")]
    assert [phase_of(thread, "roots")[key] for key in ("count", "wall_ns", "cpu_ns")] == totals
    assert read_rows(runtime.pid, "phases")[1:] == [
        ["plain", "self", *map(str, totals), str(phase["max_ns"]), "roots"]]
    assert read_rows(runtime.pid, "thread_phases")[1:] == [
        [str(runtime.pid), *map(str, totals), "roots"]]
    # Nobody reads between this one and the crash.
    runs.append(runtime.tell("spin", roots, 80 * MS))
    runtime.crash()
    check_phase(phase_of(query("show", runtime.pid), "roots"), runs, 100 * MS)


@test()
def a_later_watch_counts_from_its_start():
    runtime = Runtime()
    roots = runtime.span(b"roots", PLAIN)
    runtime.tell("nap", roots, 100 * MS)
    pin(runtime.pid)
    runs = [runtime.tell("spin", roots, 10 * MS)]
    check_phase(phase_of(query("show", runtime.pid), "roots"), runs, 10 * MS)


@test()
def a_thread_sets_its_role():
    runtime = Runtime()
    runtime.tell("bystander")
    plain = runtime.span(b"plain", PLAIN)
    assert runtime.tell("role", ROLES["gc"]) == [0]
    # The watch comes later, and its rule matches both threads.
    pin(runtime.pid, "--gc", "runtime")
    for role, number in ROLES.items():
        if role != "gc":
            assert runtime.tell("role", number) == [0]
        runtime.tell("spin", plain, 30 * MS)
        assert {thread["tid"] == runtime.pid: (thread["role"], bool(thread["self_reported"]))
                for thread in query("threads", runtime.pid)["threads"]} == {
                    True: (role, True), False: ("gc", False)}
    report = query("show", runtime.pid)
    for role in ROLES:
        between(report["roles"][role]["cpu_ns"], 30 * MS, report["cpu_ns"] - 90 * MS, CPU_SLACK_NS)


@test()
def stalls_and_work_go_to_the_collector():
    runtime = Runtime()
    stall, work, plain = (runtime.span(b"%d" % kind, kind) for kind in (STALL, WORK, PLAIN))
    pin(runtime.pid)
    runtime.tell("utilization")
    runs = [runtime.tell("spin", span, 30 * MS) for span in (stall, work, plain)]
    report = query("show", runtime.pid)
    pauses, stalls, gc_ns, *_ = runtime.tell("utilization")
    assert (pauses, stalls) == (report["pauses"]["count"], report["stalls"]["count"]) == (0, 1)
    between(report["stalls"]["total_ns"], runs[0][2] - runs[0][1], runs[0][3] - runs[0][0])
    for seen_ns in (gc_ns, report["roles"]["gc"]["cpu_ns"]):
        between(seen_ns, *with_interrupts((60 * MS, runs[0][4] + runs[1][4])), CPU_SLACK_NS)
    for kind, each in zip((STALL, WORK, PLAIN), runs):
        check_phase(phase_of(report, str(kind)), [each], 30 * MS)


def arithmetic_mmu(pauses, window_ns):
    """Some worst window begins as a pause does."""
    return 1 - max(sum(max(0, min(end, first + window_ns) - max(begin, first))
                       for begin, end in pauses) for first, _ in pauses) / window_ns


@test()
def marked_pauses_give_the_arithmetic_mmu():
    path = f"{SCRATCH}/pauses.json"
    runtime = Runtime("mutastat", "run", "-o", path, "--", stderr=subprocess.DEVNULL)
    pause, runs = runtime.span(b"pause", PAUSE), []
    runtime.tell("utilization")
    for length_ms, gap_ms in ((10, 90), (30, 20), (5, 5), (40, 200), (20, 600)):
        runs.append(runtime.tell("nap", pause, length_ms * MS))
        time.sleep(gap_ms / 1000)
    count, _, _, *numbers = runtime.tell("utilization")
    runtime.process.stdin.close()
    assert runtime.process.wait() == 0
    report = json.loads(read(path))
    assert count == report["pauses"]["count"] == len(runs) and report["self_reported"]
    own = {numbers[i]: dict(zip(CURVES, numbers[i + 1:])) for i in range(0, len(numbers), 4)}
    assert math.isnan(own[max(own)]["pause"])
    for window_ns in (ms * MS for ms in (20, 50, 100, 200, 500, 1000)):
        least = arithmetic_mmu([(run[0], run[3]) for run in runs], window_ns)
        most = arithmetic_mmu([(run[1], run[2]) for run in runs], window_ns)
        seen = [row[curve] for row in (own[window_ns], mmu_at(report, window_ns))
                for curve in CURVES]
        note(f"{window_ns // MS} ms: {min(seen):.4f} to {max(seen):.4f}"
             f" against {least:.4f} to {most:.4f}")
        require_timed(least - MMU_TOLERANCE <= min(seen) <= max(seen) <= most + MMU_TOLERANCE, seen)


@test()
def garbage_spoils_only_its_own_figures():
    vandal, neighbour = Runtime(), Runtime()
    roots, pause = vandal.span(b"roots", PLAIN), vandal.span(b"pause", PAUSE)
    name = b'\x1b[2J"\n%s\xff'
    vandal.tell("nap", vandal.span(name, PLAIN))
    theirs = neighbour.span(b"roots", PLAIN)
    for runtime in (vandal, neighbour):
        pin(runtime.pid)
    runs = [neighbour.tell("spin", theirs, 10 * MS)]
    for seed in (-1, 1, 0, 2):
        assert vandal.tell("scribble", seed) > [0]
        assert vandal.tell("nap", roots) and vandal.tell("nap", pause)
        assert query("threads", vandal.pid)["threads"]
        folder = watch_folders(vandal.pid)[0]
        for text in (mutastat("show", vandal.pid).stdout, read(f"{folder}/phases"),
                     read(f"{folder}/thread_phases")):
            assert text.replace("\n", "").isprintable(), text
    assert vandal.tell("begin", pause) == [0]
    vandal.crash()
    pauses = query("show", vandal.pid)["pauses"]
    assert pauses["count"] == 4 and pauses["final_ns"] > 0, pauses
    check_phase(phase_of(query("show", neighbour.pid), "roots"), runs, 10 * MS)


def calls_in_kernel(*launcher):
    calls, reads = map(int, run(*launcher, f"{WORKLOADS}/thread-clock").stdout.split())
    note(f"{calls} of {reads} readings entered the kernel")
    return calls / reads


@test()
def preload_spares_system_calls():
    assert calls_in_kernel() == 1
    assert calls_in_kernel("mutastat", "run", "--fast-clock", "--") < 0.02


@test()
def preload_neither_steps_back_nor_drifts():
    done = mutastat("run", "--fast-clock", "--", f"{WORKLOADS}/thread-clock", "ordeal")
    note("\n".join(re.findall(r"(?m)^# (.*)", done.stderr)))


@test()
def toy_collector():
    report, done = measure(TOY_COLLECTOR, 5)
    assert report["pauses"]["count"] == report["pauses"]["collections"] == 5
    assert "clock source module" in done.stdout and "MMU(1 ms)" in done.stdout, done
    for name in ("roots:globals", "roots:stack", "sweep"):
        own = re.search(f"(?m)^{name} (.*)", done.stdout)[1].split()
        for key, figure in zip(("count", "wall_ns", "cpu_ns", "max_ns"), map(int, own)):
            between(phase_of(report, name)[key], figure, figure)


def consumer_says(build):
    return run(f"{WORKLOADS}/consumer-{build}", env={"LD_LIBRARY_PATH": LIBDIR}).stdout


@test("shared", "static", "c++", "disabled", "disabled-c++")
def consumer(build):
    assert consumer_says(build) == ("disabled 0 0\n" if "disabled" in build else "module 1 1\n")


@test("libmutastat.so.1", "libmutastat-preload.so")
def depends_on_libc_alone(name):
    loader = "/lib/ld-linux-aarch64.so.1" if ARM64 else "/lib64/ld-linux-x86-64.so.2"
    loaded = run(loader, "--list", f"{LIBDIR}/{name}")
    assert re.findall(r"(\S+) =>", loaded.stdout) == ["libc.so.6"], loaded


@test()
def clock_command():
    report = query("clock")
    assert report["source"] == "module" and report["slow_reason"] is None
    overheads = {row["name"]: row["overhead_ns"] for row in report["clocks"]}
    assert 0 < overheads["mutastat_thread_cycles"] < overheads["CLOCK_THREAD_CPUTIME_ID"]
    assert report["cycles_per_second"] > 0 and report["query_overhead_cycles"] > 0


@test()
def a_client_holds_the_module():
    runtime = Runtime()
    runtime.tell("utilization")
    assert "in use" in run("rmmod", "mutastat", status=1).stderr
    runtime.process.kill()
    unload()


@test()
def without_the_module():
    unload()
    assert consumer_says("shared") == "syscall 1 1\n"
    assert calls_in_kernel("env", f"LD_PRELOAD={LIBDIR}/libmutastat-preload.so") >= 1
    assert "load the mutastat module" in run(TOY_COLLECTOR, 1).stdout
    report = query("clock")
    assert report["source"] == "syscall" and "modprobe" in report["slow_reason"]
    run(os.environ["OUTPUT"] + "/test_timers")


main()
