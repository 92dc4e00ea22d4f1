# SPDX-License-Identifier: GPL-2.0
"""What every kselftest here shares: TAP through the kernel's ksft.py, and running things.

A test is a function marked with @test() that asserts; a file of them ends with main().
"""
import contextlib
import json
import os
import re
import subprocess
import sys
import time

sys.path.append(os.environ["KSELFTEST"] + "/kselftest")
import ksft  # noqa: E402

WORKLOADS = os.environ["OUTPUT"] + "/workloads"
RUNTIMES = os.path.normpath(os.environ["OUTPUT"] + "/../runtimes")
JAVA_HOME = os.path.realpath("/usr/bin/java").removesuffix("/bin/java")
LIBJVM = f"{JAVA_HOME}/lib/server/libjvm.so"
MODULE = f"/lib/modules/{os.uname().release}/updates/mutastat.ko"
ARM64 = os.uname().machine == "aarch64"
DEBUGFS = "/sys/kernel/debug/mutastat"
# In the guest's own memory, so that writing a log costs little.
SCRATCH = f"/dev/shm/mutastat-test-{os.getpid()}"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
MS = 10**6
SECOND = 10**9
# How many times slower than a stock kernel this one may be.
SLOWDOWN = int(os.environ.get("SLOWDOWN", 1))
DEBUG_KERNEL = SLOWDOWN > 1
# What interrupts may add to run time, on a kernel that leaves them out of it. Cycles include them.
INTERRUPTS = int(os.environ.get("INTERRUPT_PERCENT", 0)) / 100
PATIENCE_S = 60 * SLOWDOWN
TIMED_ATTEMPTS = 3

_tests = []
_cleanups = contextlib.ExitStack()


def test(*cases):
    """Register a test: once, or once with each of the cases as its argument."""
    def register(function):
        _tests.extend([(f"{function.__name__}.{case}", function, [case]) for case in cases] or
                      [(function.__name__, function, [])])
        return function
    return register


def defer(function, *args):
    """Call it when the current test ends."""
    _cleanups.callback(function, *args)


class Skip(Exception):
    """Raised, with the reason, by a test that cannot run here."""


class Apart(AssertionError):
    """
    Two views of a time differ. The host can stop a guest's CPU for 10 ms and more between one
    and the other, so the test gets another run. No other failure does.
    """


def require_timed(holds, details=""):
    if not holds:
        raise Apart(details)


def conda_runtime(name):
    """The folder of a runtime that scripts/get-runtimes installs. Without it the test skips."""
    if not os.path.exists(f"{RUNTIMES}/{name}/.complete"):
        raise Skip(f"{name} is not installed: put micromamba on PATH and run make test")
    return f"{RUNTIMES}/{name}"


def skip_if_quick():
    """For a slow test that depends on nothing in the kernel that the others do not."""
    if os.environ.get("QUICK"):
        raise Skip("slow, so make test runs it on one kernel only")


def note(text):
    for line in str(text).splitlines():
        ksft.print_msg(line)


def _failure_of(function, args):
    try:
        with _cleanups:
            function(*args)
    except Skip:
        raise
    except Exception as error:
        import traceback  # Slow to load under emulation, and rarely needed.
        note(traceback.format_exc(limit=-3))
        return error
    return None


def _passes(function, args):
    failure = _failure_of(function, args)
    for attempt in range(2, TIMED_ATTEMPTS + 1):
        if not isinstance(failure, Apart):
            break
        note(f"attempt {attempt} of {TIMED_ATTEMPTS}")
        with contextlib.suppress(Skip):
            failure = _failure_of(function, args)
    return not failure


def main():
    """Run the tests, or those whose names begin with one of the arguments."""
    chosen = [entry for entry in _tests if entry[0].startswith(tuple(sys.argv[1:]) or "")]
    os.makedirs(SCRATCH)
    sys.stdout.reconfigure(line_buffering=True)
    ksft.print_header()
    ksft.set_plan(len(chosen))
    for name, function, args in chosen:
        try:
            ksft.test_result(_passes(function, args), name)
        except Skip as reason:
            note(reason)
            ksft.test_result_skip(name)
    run("rm", "-r", SCRATCH)
    ksft.finished()


def read(path):
    with open(path, errors="surrogateescape") as file:
        return file.read()


def write(path, text):
    with open(path, "w") as file:
        file.write(str(text))


def run(*command, status=0, **options):
    """Run a command to its end. Its status must be the one given, unless that is None."""
    done = subprocess.run([str(word) for word in command], capture_output=True, encoding="utf-8",
                          timeout=PATIENCE_S, **options)
    assert status in (None, done.returncode), done
    return done


def start(*command, **options):
    """Start a command, with pipes to and from it. It is killed when the test ends."""
    process = subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, text=True, bufsize=1, **options)
    _cleanups.enter_context(process)
    defer(process.kill)
    return process


def mutastat(*args, **options):
    return run("mutastat", *args, **options)


def refused(cause, cure, *args, **options):
    """The command must fail with one line, in which both patterns are found."""
    done = mutastat(*args, status=None, **options)
    note(done.stderr)
    assert done.returncode > 0 and not done.stdout and done.stderr.count("\n") == 1, done
    assert re.search(cause, done.stderr) and re.search(cure, done.stderr), done


def query(*args, **options):
    return json.loads(mutastat(*args, "-j", **options).stdout)


def measure(*command, options=()):
    """The report of `mutastat run` on a command, and the finished process."""
    path = f"{SCRATCH}/report.json"
    done = mutastat("run", "-o", path, *options, "--", *command)
    return json.loads(read(path)), done


def pin(pid, *args, **options):
    """Watch a process until the test ends."""
    mutastat("watch", pid, *args, **options)
    defer(lambda: mutastat("unwatch", pid, status=None, **options))


def watch_folders(pid):
    return [f"{DEBUGFS}/{name}" for name in os.listdir(DEBUGFS) if name.startswith(f"{pid}-")]


def read_rows(pid, name):
    folder, = watch_folders(pid)
    return [line.split() for line in read(f"{folder}/{name}").splitlines() if line]


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_S / 3
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def unload():
    """Until the test ends."""
    wait_for(lambda: run("rmmod", "mutastat", status=None).returncode == 0, "rmmod to succeed")
    defer(run, "modprobe", "mutastat")


def probe_site():
    """A descriptor and an offset that can take a probe: a workload's ELF entry point."""
    program = os.open(f"{WORKLOADS}/probed", os.O_RDONLY)
    return program, int.from_bytes(os.pread(program, 8, 24), "little") % (1 << 16)


def churn(collector, seconds, *flags, threads=2, live_mb=8, heap_mb=32):
    """The command line of a JVM that keeps its collector busy."""
    # One tier: replacing compiled code that another CPU is running can crash under emulation.
    return [f"{JAVA_HOME}/bin/java", f"-XX:+Use{collector}GC", f"-Xmx{heap_mb}m",
            "-XX:TieredStopAtLevel=1", *flags, "-cp", WORKLOADS,
            "Churn", str(seconds), str(threads), str(live_mb)]


def agrees(what, seen_ns, truth_ns, tolerance):
    """Print two views of a time, and say if they agree. The truth may be (least, most)."""
    low, high = truth_ns if isinstance(truth_ns, tuple) else (truth_ns, truth_ns)
    nearest = min(max(seen_ns, low), high)
    assert nearest > 0, f"{what}: the run gave nothing to compare"
    error = seen_ns / nearest - 1
    truth = f"{low / MS:.2f}" + (f" to {high / MS:.2f}" if high != low else "")
    note(f"{what}: {seen_ns / MS:.2f} ms against {truth} ms ({error:+.2%}, limit {tolerance:.0%})")
    return abs(error) <= tolerance


def require_close(*comparison):
    require_timed(agrees(*comparison))


def with_interrupts(runtime_ns):
    """The range of cycles for a run time, or for a range of them."""
    low, high = runtime_ns if isinstance(runtime_ns, tuple) else (runtime_ns, runtime_ns)
    return low, high + int(high * INTERRUPTS)


def mmu_at(report, window_ns):
    return next(row for row in report["mmu"] if row["window_ns"] == window_ns)


class Puppet:
    """A running workloads/puppet.c."""

    def __init__(self, **options):
        # By descriptor, since another user may have no way into the checkout.
        with open(f"{WORKLOADS}/puppet") as program:
            self.process = start(f"{WORKLOADS}/puppet", pass_fds=[program.fileno()],
                                 executable=f"/proc/self/fd/{program.fileno()}", **options)
        self.pid = self._answer()[0]
        self.tell(self.pid, "name", name=b"puppet")

    def _answer(self):
        return tuple(map(int, self.process.stdout.readline().split()))

    def tell(self, tid, verb, a=0, b=0, name=b""):
        self.process.stdin.write(f"{tid} {verb} {a} {b} {name.hex()}\n")
        return self._answer()

    def thread(self, name):
        return self.tell(self.pid, "new", name=name)[0]

    def runtime_ns(self, tid):
        """The kernel's figure for a thread, once that has gone to sleep and so is exact."""
        task = f"/proc/{self.pid}/task/{tid}"
        wait_for(lambda: read(f"{task}/syscall") != "running\n", "a thread to sleep")
        return int(read(f"{task}/schedstat").split()[0])

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait() == 0
