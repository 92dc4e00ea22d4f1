# SPDX-License-Identifier: GPL-2.0
"""Drives workloads/stage.c."""
from harness import WORKLOADS, start

MUTATOR, GC, GC_YOUNG, GC_OLD = range(4)
(GLOBAL, YOUNG, BOOTSTRAP, MIXED, FULL, DEGENERATED, OLD_INCREMENT, DEGENERATED_BOOTSTRAP,
 OLD_MARKING_DONE) = range(9)


class Stage:
    def __init__(self):
        self.process = start(f"{WORKLOADS}/stage")
        self.pid = self.process.pid
        self.answer()

    def answer(self):
        line = self.process.stdout.readline()
        assert line, "the workload died"
        return [float(word) for word in line.split()]

    def ask(self, verb, a=0, b=0):
        self.process.stdin.write(f"{verb} {a} {b}\n")

    def tell(self, *order):
        self.ask(*order)
        return self.answer()

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait() == 0
