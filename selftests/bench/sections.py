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


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    cases: dict[str, str]       # heading: a command that prints nanoseconds per operation
    baseline: Row               # subtracted from every other row
    rows: list[Row]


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
        Row("mutastat-watched", "mutastat, watched",
            "with_module mutastat run --gc nomatch --", "ebpf-watched", 0.5),
        Row("mutastat-gc", "mutastat, watched, half collectors",
            "with_module mutastat run --gc odd --", "ebpf-watched", 0.5),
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

SECTIONS = [SWITCH]
