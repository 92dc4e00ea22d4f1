#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""The profile language on a program whose every hit is known, and the choice among runtimes."""
import glob
import json
import os

from harness import (ARM64, SCRATCH, WORKLOADS, Skip, churn, main, measure, mutastat, read,
                     refused, test, write)

COUNT = 12
PROFILE = f"{SCRATCH}/probed.ini"
HEAD = "[runtime]\nsymbol = step\n[span s]\nkind = stall\n[probe p]\n"


def apply(text, *args):
    path = f"{SCRATCH}/report.json"
    write(PROFILE, HEAD + text)
    mutastat("run", "--profile", PROFILE, "-o", path, "--", f"{WORKLOADS}/probed", COUNT, *args)
    return json.loads(read(path))


CONDITIONS = {
    "usdt_register": ("usdt = probed:mark", "arg1 & 3 == 1", lambda n: n & 3 == 1),
    "usdt_memory": ("usdt = probed:mark", "arg2==105", lambda n: n == 5),
    "stack_argument": ("symbol = step", "arg9 & 0x10 == 0x10", lambda n: 2 * n & 16),
    "call_site": ("call = main step", "arg9 & 6 == 2", lambda n: 2 * n & 6 == 2),
    "register": ("symbol = step", f"{'W0' if ARM64 else 'EDI'} & 1 == 0", lambda n: n % 2 == 0),
}


@test(*CONDITIONS)
def condition(case):
    place, text, holds = CONDITIONS[case]
    report = apply(f"{place}\nentry = begin s if {text}\nentry = end s\n")
    assert report["probes"][0]["hits"] == COUNT
    assert report["stalls"]["count"] == sum(bool(holds(n)) for n in range(COUNT))


@test()
def collections_take_their_kind_and_id():
    report = apply("usdt = probed:mark\nentry = classify young if arg1 & 1 == 1\n"
                   "entry = collected id=arg2\n")
    records = [(record["id"], record["kind"]) for record in report["collections"]]
    assert records == [(100 + n, ("global", "young")[n % 2]) for n in range(1, COUNT)], records


@test()
def an_unreadable_argument_passes_to_the_next_alternative():
    """The note's third argument is a constant, 7, and the function's is 0."""
    report = apply("usdt = probed:mark\nsymbol = step\nentry = begin s if arg3 == 0\n"
                   "entry = end s\n")
    assert report["stalls"]["count"] == COUNT


@test()
def a_silent_probe_is_flagged_and_a_hot_one_capped():
    idle = apply("symbol = hot\nentry = begin s\nreturn = end s\nexpected = always\n")
    assert (idle["probes"][0]["name"], idle["probes"][0]["silent"]) == ("p", True)
    busy = apply("symbol = hot\nentry = begin s\nreturn = end s\nmax-rate = 10\n"
                 "required-for = stalls\n", 3)
    assert busy["probes"][0]["capped"] and busy["stalls"] is None


MISTAKES = {
    "entry = begin s if arg13 == 1": "not an operand",
    "entry = begin s if arg1 = 1": "cannot read this condition",
    "entry = begin s if arg1 & 1 == 2": "never holds",
    "entry = begin s id=arg1": "a span has no id",
    "entry = classify huge": "use one of: global",
    "return = end s if arg1 == 0": "arguments are gone",
    "max-rate = 1e3": "not a whole number",
    "call = main": "not two functions",
}


@test()
def a_mistake_names_its_file_line_and_cause():
    for line, cause in MISTAKES.items():
        write(PROFILE, HEAD + line)
        refused(f"{PROFILE}:6: ", cause, "attach", os.getpid(), "--profile", PROFILE)


@test()
def a_language_wins_over_a_library():
    """Ruby's profile comes after RocksDB's by name."""
    libraries = glob.glob("/usr/lib/librocksdb.so.*") + glob.glob("/usr/lib/*/librocksdb.so.*")
    if not libraries or not os.path.exists("/usr/bin/ruby"):
        raise Skip("needs ruby and rocksdb-tools")
    report, _ = measure("env", f"LD_PRELOAD={libraries[0]}", "ruby", "--disable-gems", "-e", "1")
    assert report["profile"] == "ruby"


@test("spawn", "exec")
def a_jvm_is_found_behind_python(how):
    mode = "os.P_WAIT, " if how == "spawn" else ""
    script = f"import os, sys; os.{how}v({mode}sys.argv[1], sys.argv[1:])"
    report, _ = measure("python3", "-BS", "-c", script, *churn("Serial", 1.5))
    assert report["profile"] == "hotspot" and report["pauses"]["count"] > 0


main()
