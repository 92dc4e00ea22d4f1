# SPDX-License-Identifier: GPL-2.0
"""Measures the sections of sections.py in one guest and prints their tables.

Exits with 1 if a measurement failed or a target was missed.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from sections import SECTIONS, Row, Section

SRC = Path(__file__).resolve().parents[2]
RUNNER = SRC / "selftests/vm/run"
GUEST_TIMEOUT_S = 3600
LABEL_WIDTH = 36
CASE_WIDTH = 20


@dataclass(frozen=True)
class Mode:
    unit: str
    folder: str
    runner_options: list[str] | None  # None runs on the host
    judged: bool  # real time is too noisy to hold to a target


INSTRUCTIONS = Mode("Instructions", "instructions", ["--icount"], judged=True)
REAL_TIME = Mode("Nanoseconds", "nanoseconds", [], judged=False)
HOST = Mode("Nanoseconds on the host", "host", None, judged=False)


def narrow(section: Section, rows: list[str], cases: list[str]) -> Section:
    """Keep the rows whose names start with one of rows, their peers, and the cases asked for."""
    asked = [row for row in section.rows if not rows or row.name.startswith(tuple(rows))]
    peers = {row.peer for row in asked}
    return replace(
        section,
        rows=[row for row in section.rows if row in asked or row.name in peers],
        cases={heading: command for heading, command in section.cases.items()
               if not cases or heading.split()[0] in cases})


def for_host(section: Section) -> Section:
    return replace(section, rows=[row for row in section.rows if row.on_host])


def share_text(share: float) -> str:
    return f"1/{1 / share:.0f}" if 0 < share < 0.1 else f"{share:.2f}x"


def result_name(section: Section, row: str, case: str) -> str:
    return f"{section.name}.{'all' if section.one_run else row}.{case.split()[0]}"


def steps_of(section: Section) -> list[str]:
    if section.one_run:
        names = " ".join(row.name for row in section.rows)
        section = replace(section, baseline=replace(section.baseline, argument=names), rows=[])
    return [f"measure {result_name(section, row.name, case)} "
            f"{row.wrapper} {command} {row.argument}"
            for row in [section.baseline, *section.rows]
            for case, command in section.cases.items()]


def measure(sections: list[Section], mode: Mode, kernel: str, out: Path) -> None:
    setup = ". selftests/bench/guest.sh"
    steps = [step for section in sections for step in steps_of(section)]
    shutil.rmtree(out, ignore_errors=True)
    if mode.runner_options is None:
        out.mkdir(parents=True)
        subprocess.run(["bash", "-c", "\n".join([setup, *steps])], cwd=SRC, check=True,
                       env={**os.environ, "SRC": str(SRC), "OUT": str(out)})
        return
    guest = subprocess.run([str(RUNNER), "--strict", "--kernel", kernel, "--out", str(out),
                            "--timeout", str(GUEST_TIMEOUT_S), *mode.runner_options,
                            "\n".join([setup, "prepare", *steps])], cwd=SRC)
    if guest.returncode:
        sys.exit(guest.returncode)


class Table:
    """One section's results, read from the files that the guest left."""

    def __init__(self, section: Section, mode: Mode, out: Path) -> None:
        self.section, self.mode, self.out = section, mode, out

    def figure(self, row: str, case: str) -> float | None:
        text = (self.out / result_name(self.section, row, case)).read_text()
        if text and self.section.one_run:
            text = dict(map(str.split, text.splitlines()))[row]
        return float(text) if text else None

    def cost(self, row: str, case: str) -> float | None:
        whole, base = self.figure(row, case), self.figure(self.section.baseline.name, case)
        if whole is None or base is None:
            return None
        return whole if row == self.section.baseline.name else whole - base

    def score(self, row: Row, case: str) -> float | None:
        """The figure that the row's limit applies to."""
        cost = self.cost(row.name, case)
        if row.peer is None or cost is None:
            return cost
        peer = self.cost(row.peer, case)
        return cost / peer if peer else None

    def cell(self, row: Row, case: str) -> str:
        cost, score = self.cost(row.name, case), self.score(row, case)
        figure = "failed" if cost is None else "-" if math.isnan(cost) else f"{round(cost):,}"
        share = share_text(score) if row.peer and score is not None else ""
        return f"{figure:>{CASE_WIDTH - 7}}{share:>7}"

    def verdict(self, row: Row) -> tuple[bool, str]:
        scores = [self.score(row, case) for case in self.section.cases]
        known = [score for score in scores if score is not None]
        if known != scores:
            return False, f"see {self.out}/*.log"
        if row.limit is None or not self.mode.judged:
            return True, ""
        met = not any(score > row.limit for score, case in zip(known, self.section.cases)
                      if row.at in (None, case.split()[0]))
        target = f"{share_text(row.limit)} {row.peer}" if row.peer else f"{row.limit:g}"
        where = f" at {row.at}" if row.at else ""
        return met, f"at most {target}{where}: {'met' if met else 'MISSED'}"

    def notes(self) -> list[str]:
        """What the workloads had to say about their figures."""
        return sorted({line for log in self.out.glob(f"{self.section.name}.*.log")
                       for line in log.read_text(errors="replace").splitlines()
                       if line.startswith("note: ")})

    def show(self) -> bool:
        """Print the table; true if all is well."""
        cases = self.section.cases
        print(f"\n{self.mode.unit} {self.section.title}")
        print(" " * LABEL_WIDTH + "".join(f"{case:>{CASE_WIDTH}}" for case in cases))
        all_well = True
        for row in filter(lambda row: row.label, [self.section.baseline, *self.section.rows]):
            well, remark = self.verdict(row)
            cells = "".join(self.cell(row, case) for case in cases)
            print(f"{row.label:{LABEL_WIDTH}}{cells}  {remark}".rstrip(), flush=True)
            all_well &= well
        for note in self.notes():
            print(note)
        return all_well


def run(sections: list[Section], mode: Mode, kernel: str) -> bool:
    out = SRC / "build/bench" / mode.folder
    measure(sections, mode, kernel, out)
    return all([Table(section, mode, out).show() for section in sections])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", required=True)
    for option in ("--only", "--rows", "--cases"):
        parser.add_argument(option, type=str.split, default=[])
    args = parser.parse_args()

    sections = [narrow(section, args.rows, args.cases) for section in SECTIONS
                if not args.only or section.name in args.only]
    sections = [section for section in sections if section.rows and section.cases]
    if not sections:
        sys.exit("bench: ONLY, ROWS and CASES match nothing; see selftests/bench/sections.py")

    all_well = run(sections, INSTRUCTIONS, args.kernel)
    if subprocess.run([str(RUNNER), "--kernel", args.kernel, "--has-kvm"]).returncode == 0:
        all_well &= run(sections, REAL_TIME, args.kernel)
    else:
        print("\nThe module's real time was not measured: KVM does not work here, "
              "and emulated time means nothing.")
    on_host = [section for section in map(for_host, sections) if section.rows]
    # The rows for the library's fallback would find the module there.
    if on_host and not Path("/dev/mutastat").exists():
        all_well &= run(on_host, HOST, args.kernel)
    return 0 if all_well else 1


if __name__ == "__main__":
    sys.exit(main())
