# SPDX-License-Identifier: GPL-2.0
"""usage: collect.py ANSWERS THREADS [log], as ../../collectors.py describes."""
import _thread
import gc
import sys


def allocate(steps: list[int], index: int) -> None:
    while True:
        cycle: list[object] = []
        cycle.append(cycle)
        steps[index] += 1


def cause_collection() -> None:
    """A collection resets the young generation's count."""
    before = 0
    while (count := gc.get_count()[0]) >= before:
        before = count
        for _ in range(20):
            cycle: list[object] = []
            cycle.append(cycle)


def main() -> None:
    steps = [0] * int(sys.argv[2])
    for index in range(len(steps)):
        _thread.start_new_thread(allocate, (steps, index))
    if "log" in sys.argv[3:]:
        gc.set_debug(gc.DEBUG_STATS)
    with open(sys.argv[1], "w", buffering=1) as answers:
        for line in sys.stdin:
            for _ in range(int(line)):
                cause_collection()
            print(min(steps, default=0), file=answers)


main()
