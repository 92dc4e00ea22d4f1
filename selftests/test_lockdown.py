#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""As under Secure Boot. It needs a guest of its own: a debug kernel, with lockdown=integrity."""
from harness import (MODULE, SCRATCH, Puppet, Skip, main, measure, mutastat, note, pin, query, read,
                     read_rows, run, test, unload, write)

LOCKDOWN = "/sys/kernel/security/lockdown"
PYTHON = ("/usr/bin/python3", "-S", "-c", "import gc; gc.disable(); [gc.collect() for _ in 'abc']")


def require_lockdown():
    if "[integrity]" not in read(LOCKDOWN):
        raise Skip("the kernel is not locked down; see make test-debug")


@test()
def only_the_signed_module_loads():
    require_lockdown()
    assert "E" not in read("/sys/module/mutastat/taint")
    unload()
    run("objcopy", MODULE, f"{SCRATCH}/unsigned.ko")
    assert "not permitted" in run("insmod", f"{SCRATCH}/unsigned.ko", status=1).stderr


@test()
def probes_debugfs_and_the_clock_work():
    require_lockdown()
    assert measure(*PYTHON)[0]["pauses"]["count"] >= 3
    puppet = Puppet()
    pin(puppet.pid, "--gc", "gc-*")
    assert ["pid", str(puppet.pid)] in read_rows(puppet.pid, "summary")
    assert query("clock")["source"] == "module"
    report = mutastat("doctor").stdout
    note(report)
    assert "integrity" in report


@test()
def confidentiality_forbids_probes_alone():
    require_lockdown()
    write(LOCKDOWN, "confidentiality")
    report, done = measure(*PYTHON)
    note(done.stderr)
    assert report["pauses"] is None and "lockdown" in done.stderr
    assert report["roles"]["mutator"]["cpu_ns"] > 0
    assert "confidentiality" in mutastat("doctor", status=None).stdout


main()
