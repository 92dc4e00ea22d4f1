#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""doctor on a guest that is broken in one way at a time. Its cures must work."""
import json
import os
import re

from harness import (MODULE, NOBODY, SCRATCH, Puppet, Skip, defer, main, mutastat, note, pin, query,
                     read, run, start, test, unload, watch_folders, write)

RELEASE = os.uname().release
DEVICE = "/dev/mutastat"


def doctor(*args, problems=(), **options):
    """The report, with its findings by name. Exactly these checks must find a problem."""
    done = mutastat("doctor", "-j", *args, status=int(bool(problems)), **options)
    report = json.loads(done.stdout)
    checks = report["checks"]
    assert {each["name"] for each in checks if each["status"] == "problem"} == set(problems), checks
    assert all((each["status"] == "ok") == (each["cure"] is None) for each in checks), checks
    return report, {each["name"]: "{status}: {finding}; {cure}".format(**each) for each in checks}


def says(finding, *patterns):
    note(finding)
    assert all(re.search(pattern, finding) for pattern in patterns), (finding, patterns)


def cover(path, text):
    """Until the test ends, for what a guest cannot change or could not change back."""
    stand_in = f"{SCRATCH}/{os.path.basename(path)}"
    write(stand_in, text)
    run("mount", "--bind", stand_in, path)
    defer(run, "umount", path)


def move(old, new):
    os.renames(old, new)
    defer(os.renames, new, old)


def python(**options):
    process = start("/usr/bin/python3", "-IS", "-c", "print(flush=True); input()", **options)
    process.stdout.readline()
    return process.pid


@test()
def healthy():
    report, found = doctor()
    version = read("/sys/module/mutastat/version").strip()
    assert mutastat("--version").stdout == f"mutastat {version}\n"
    assert report["loaded"] and report["version"] == report["module_version"] == version
    assert report["may_measure_any"] and report["may_place_probes"]
    assert (report["clock"] == "counter") == (query("clock")["source"] == "module")
    assert set(found) == {"install", "lockdown", "signing", "module", "protocol", "device",
                          "clock", "debugfs", "access"}
    says(found["install"], "^ok", re.escape(MODULE))
    text = mutastat("doctor").stdout
    note(text)
    assert text.endswith("Nothing is wrong.\n")
    assert all(each["finding"] in text for each in report["checks"])


@test()
def another_user():
    report, found = doctor(**NOBODY)
    assert not report["may_measure_any"] and not report["may_place_probes"]
    says(found["access"], "^limit", "your own", "as root")
    says(doctor(os.getpid(), problems=["process"], **NOBODY)[1]["process"], "may not", "as root")
    assert doctor(python(**NOBODY), **NOBODY)[0]["profile"] == "python"


@test()
def root_of_a_user_namespace():
    report = json.loads(run("unshare", "-r", "mutastat", "doctor", "-j").stdout)
    assert not report["may_place_probes"] and "user namespace" in report["checks"][-1]["cure"]


@test()
def device_closed_or_missing():
    defer(os.chmod, DEVICE, 0o666)
    os.chmod(DEVICE, 0o600)
    says(doctor()[1]["device"], "^limit", "0600", "chmod")
    says(doctor(problems=["device"], **NOBODY)[1]["device"], "0600", "chmod")
    move(DEVICE, f"{DEVICE}.moved")
    says(doctor(problems=["device"])[1]["device"], "missing", "container")


@test()
def debugfs_not_mounted():
    run("mount", "-t", "tmpfs", "none", "/sys/kernel/debug")
    defer(run, "umount", "/sys/kernel/debug")
    says(doctor()[1]["debugfs"], "^limit", "mount -t debugfs")


@test()
def another_release_is_loaded():
    cover("/sys/module/mutastat/version", "0.0.1\n")
    says(doctor(problems=["module"])[1]["module"], r"0\.0\.1", "rmmod")


@test()
def not_loaded():
    unload()
    report, found = doctor(os.getpid(), problems=["module"])
    says(found["module"], "not loaded", "; run 'sudo modprobe mutastat'")
    assert not report["loaded"] and report["clock"] is None and report["profile"] == "python"
    assert not os.path.exists("/sys/module/mutastat")
    cover("/proc/sys/kernel/modules_disabled", "1\n")
    says(doctor(problems=["module"])[1]["module"], "modules_disabled", "reboot")


@test()
def not_installed_for_this_kernel():
    unload()
    move(MODULE, f"{os.path.dirname(MODULE)}/dkms/mutastat.ko")
    says(doctor(problems=["module", "install"])[1]["install"], "index", "depmod")
    move(f"{os.path.dirname(MODULE)}/dkms/mutastat.ko", "/lib/modules/5.0-old/updates/mutastat.ko")
    run("modprobe", "mutastat", status=1)
    found = doctor(problems=["module", "install"])[1]
    says(found["install"], f"not installed for this kernel, {re.escape(RELEASE)}", "make install")
    says(found["module"], "cure the above")


ENFORCERS = {
    "lockdown": ("/sys/kernel/security/lockdown", "none [integrity] confidentiality\n"),
    "sig_enforce": ("/sys/module/module/parameters/sig_enforce", "Y\n"),
}


@test()
def unsigned_under_enforcement():
    def check(problems):
        for enforcer, (path, text) in ENFORCERS.items():
            cover(path, text)
            says(doctor(problems=problems)[1]["signing"], enforcer, "unsigned", "sign-file")
            # The other enforcer gets its turn.
            write(path, "[none] N\n")

    if not all(os.path.exists(path) for path, _ in ENFORCERS.values()):
        raise Skip("this kernel has no lockdown, or checks no signatures")
    if "E" not in read("/sys/module/mutastat/taint"):
        raise Skip("the module is signed")
    check(["signing"])
    unload()
    check(["signing", "module"])


@test()
def probes_resolve_as_a_watch_finds():
    pid = python()
    report, found = doctor(pid)
    says(found["probes"], "^ok")
    assert not watch_folders(pid) and "[uprobes]" not in read(f"/proc/{pid}/maps")
    text = mutastat("doctor", pid).stdout
    note(text)
    assert re.search(r"gc-start +python:gc__start\n", text)
    pin(pid)
    resolved = {probe["name"]: probe["sites"] for probe in report["probes"] if probe["resolved"]}
    assert resolved == {probe["name"]: probe["sites"] for probe in query("show", pid)["probes"]}
    assert report["profile"] == "python" and resolved


@test()
def a_probe_that_does_not_resolve():
    pid, path = Puppet().pid, f"{SCRATCH}/puppet.ini"
    profile = ("[runtime]\nsymbol = main\ncure = rebuild it\n[span s]\nkind = stall\n"
               "[probe there]\nsymbol = main\nentry = begin s\nreturn = end s\n"
               "[probe gone\x1b]\nsymbol = absent\nentry = end s\n")
    write(path, profile)
    report, _ = doctor(pid, "--profile", path)
    assert [probe["resolved"] for probe in report["probes"]] == [True, False]
    write(path, profile + "required-for = stalls\n")
    says(doctor(pid, "--profile", path, problems=["probes"])[1]["probes"],
         "1 of 2", "probe gone", "; rebuild it$")
    assert "\x1b" not in mutastat("doctor", pid, "--profile", path, status=1).stdout


@test()
def not_a_runtime_or_not_a_process():
    puppet = Puppet()
    says(doctor(puppet.pid, problems=["profile"])[1]["profile"], "no known runtime", "--gc")
    for pid, cause in ((puppet.thread(b"t"), f"thread.* {puppet.pid}$"), (2, "kernel thread"),
                       (2**22 + 1, "no process")):
        says(doctor(pid, problems=["process"])[1]["process"], cause)


main()
