# SPDX-License-Identifier: GPL-2.0
"""One program for each runtime, which collects on request. For test_detach.py and make bench.

Each takes the arguments ANSWERS THREADS, and keeps that many threads allocating. For each number
on its standard input it allocates until that many collections have happened, then writes a line
to the file ANSWERS: the steps made by the slowest of those threads. It exits at the input's end.
"""
import os
import select
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

HERE = os.path.dirname(os.path.abspath(__file__))
SOURCES = f"{HERE}/workloads/collect"
BUILT = os.environ["OUTPUT"] + "/workloads"
INSTALLED = os.path.normpath(os.environ["OUTPUT"] + "/../runtimes")
PATIENCE_S = 60


class Runtime(NamedTuple):
    profile: str
    command: list[str]
    needs: str | None = None  # what scripts/get-runtimes must have installed


def java(launcher: str, collector: str, *flags: str, needs: str | None = None) -> Runtime:
    # One tier: replacing compiled code that another CPU is running can crash under emulation.
    return Runtime("hotspot", [launcher, f"-XX:+Use{collector}GC", "-Xms32m", "-Xmx32m", *flags,
                               "-XX:TieredStopAtLevel=1", "-cp", BUILT, "Collect"], needs)


RUNTIMES = {
    "jdk17": java("/usr/bin/java", "G1", "-Xmn4m"),
    "jdk17-zgc": java("/usr/bin/java", "Z"),
    # Its G1 drifts from batch to batch by more than any tool costs.
    "jdk25": java(f"{INSTALLED}/jdk25/bin/java", "Serial", "-Xmn4m", needs="jdk25"),
    "go1.19": Runtime("go", [f"{BUILT}/collect-go"]),
    "go-newest": Runtime("go", [f"{BUILT}/collect-go-newest"], "go"),
    "node": Runtime("node", ["/usr/bin/node", "--max-semi-space-size=1", f"{SOURCES}/collect.js"]),
    "cpython": Runtime("python", ["/usr/bin/python3", "-BS", f"{SOURCES}/collect.py"]),
    "ruby": Runtime("ruby", ["/usr/bin/ruby", "--disable-gems", f"{SOURCES}/collect.rb"]),
    "dotnet": Runtime("dotnet", ["env", "DOTNET_gcServer=1", "DOTNET_GCgen0size=100000",
                                 "DOTNET_GCDynamicAdaptationMode=0", "DOTNET_TieredCompilation=0",
                                 f"{INSTALLED}/dotnet/lib/dotnet/dotnet", f"{BUILT}/collect.dll"],
                      "dotnet"),
}


class Collector:
    """One of those programs, running. What it prints goes to the file at output_path."""

    def __init__(self, runtime: Runtime, threads: int, output_path: str,
                 environment: Sequence[str] = (), flags: Sequence[str] = (),
                 arguments: Sequence[str] = ()) -> None:
        self.answers, writer = os.pipe()
        with open(output_path, "w") as output:
            self.process = subprocess.Popen(
                ["env", *environment, runtime.command[0], *flags, *runtime.command[1:],
                 f"/dev/fd/{writer}", str(threads), *arguments],
                stdin=subprocess.PIPE, stdout=output, stderr=output, bufsize=0, pass_fds=[writer])
        os.close(writer)

    def collect(self, collections: int) -> int:
        """Returns the steps made by the slowest thread."""
        assert self.process.stdin
        self.process.stdin.write(b"%d\n" % collections)
        assert select.select([self.answers], [], [], PATIENCE_S)[0], "the program hangs"
        answer = os.read(self.answers, select.PIPE_BUF)
        assert answer, f"it ended with status {self.process.wait()}"
        return int(answer)

    def finish(self) -> None:
        self.process.communicate(timeout=PATIENCE_S)
        os.close(self.answers)
        assert self.process.returncode == 0, f"it ended with status {self.process.returncode}"
