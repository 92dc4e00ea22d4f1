# SPDX-License-Identifier: GPL-2.0
"""Starting bpftrace, which says nothing once its probes are in place."""

import subprocess
import time
from collections.abc import Iterable

SYS_EPOLL_WAIT = "232"
# The least that times an interval: a histogram of the time since the thread's last probe.
TIME_IT = "{ @ns = hist(nsecs - @last[tid]); @last[tid] = nsecs; }"


def timing(probes: Iterable[str]) -> str:
    return "".join(probe + TIME_IT for probe in probes)


def waits_for_events(tracer: subprocess.Popen[bytes]) -> bool:
    assert tracer.poll() is None, "bpftrace failed"
    with open(f"/proc/{tracer.pid}/syscall") as file:
        return file.read().split()[0] == SYS_EPOLL_WAIT


def attach(pid: int, script: str, output: int = subprocess.PIPE) -> subprocess.Popen[bytes]:
    # --unsafe lets it probe an address at which it knows no symbol.
    tracer = subprocess.Popen(["bpftrace", "--unsafe", "-f", "json", "-p", str(pid), "-e", script],
                              stdout=output)
    while not waits_for_events(tracer):
        time.sleep(0.05)
    return tracer
