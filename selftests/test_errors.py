#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""Each failure gives one line with its cause and cure, and none harms the watched process."""
import json
import os
import re
import signal

from harness import (LIBJVM, NOBODY, SCRATCH, WORKLOADS, Puppet, churn, defer, main, mutastat,
                     note, read, refused, run, start, test, unload, wait_for, watch_folders, write)

BRIEFLY = ("--for", "10ms")


def check_unavailable(done, cause, cure):
    """What cannot be seen is null in the saved report, and explained once in the text."""
    report = json.loads(read(f"{SCRATCH}/report.json"))
    lines = [line for line in (done.stdout + done.stderr).splitlines() if re.search(cause, line)]
    note("\n".join(lines))
    assert len(lines) == 1 and re.search(cure, lines[0]), done
    assert report["pauses"] is None and report["stalls"] is None
    assert all(row[curve] is None
               for row in report["mmu"] for curve in ("pause", "cpu", "effective"))
    return report


@test()
def no_such_process():
    refused("no such process", "check", "attach", int(read("/proc/sys/kernel/pid_max")) - 1)


@test()
def no_permission():
    refused("no permission", "root", "attach", Puppet().pid, *BRIEFLY, **NOBODY)


@test()
def unknown_runtime():
    refused("runtime", "--gc", "attach", Puppet().pid, *BRIEFLY)
    done = mutastat("run", "-o", f"{SCRATCH}/report.json", "--", "sleep", 0.05)
    report = check_unavailable(done, "runtime", "--gc")
    assert report["roles"]["gc"]["cpu_ns"] is None


@test()
def stripped_library():
    run("mount", "--bind", f"{WORKLOADS}/libjvm-stripped.so", LIBJVM)
    defer(run, "umount", LIBJVM)
    done = mutastat("run", "-o", f"{SCRATCH}/report.json", "--", *churn("Z", 0.2))
    report = check_unavailable(done, "libjvm", "use a JDK")
    assert report["roles"]["gc"]["cpu_ns"] > 0


@test()
def malformed_profile():
    path = f"{SCRATCH}/bad.ini"
    write(path, "# A comment\n\nthis is no setting\n")
    refused(f"{path}.*3", "expected|should|must|write", "attach", Puppet().pid, *BRIEFLY,
            "--profile", path)


@test()
def no_module():
    autoloader = "/proc/sys/kernel/modprobe"
    defer(write, autoloader, read(autoloader))
    write(autoloader, "\n")
    unload()
    refused("not loaded", "modprobe", "list")


@test()
def killed_tool_leaves_the_jvm_running_and_the_module_free():
    def pauses():
        return read(log).count("\n")

    def wait_for_pauses():
        enough = pauses() + 3
        wait_for(lambda: pauses() >= enough, "the JVM to pause again")

    log = f"{SCRATCH}/jvm.log"
    tool = start("mutastat", "run", "--", "sh", "-c", 'echo $$; exec "$@"', "sh",
                 *churn("Z", 60, f"-Xlog:safepoint:file={log}"))
    pid = int(tool.stdout.readline())
    defer(os.kill, pid, signal.SIGKILL)
    assert tool.stdout.readline() == "ready\n"
    wait_for_pauses()
    assert watch_folders(pid) and "[uprobes]" in read(f"/proc/{pid}/maps")
    tool.kill()
    tool.wait()
    wait_for_pauses()
    unload()
    wait_for_pauses()


main()
