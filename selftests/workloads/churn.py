# SPDX-License-Identifier: GPL-2.0
"""usage: churn.py OBJECTS

Waits for a line, makes cycles, prints the generation and nanoseconds of each collection as
gc.callbacks saw it, and waits again. Nothing is collected while it waits.
"""
import gc
import sys
import time

LIVE_OBJECTS = 50_000
YOUNG_OBJECTS = 10_000

edges: list[int] = []
generations: list[int] = []


def on_collection(phase: str, info: dict[str, int]) -> None:
    edges.append(time.monotonic_ns())
    if phase == "stop":
        generations.append(info["generation"])


def churn(objects: int) -> None:
    live: list[object] = [None] * LIVE_OBJECTS
    for i in range(objects):
        cycle: list[object] = []
        cycle.append(cycle)
        live[i % LIVE_OBJECTS] = cycle


gc.disable()
gc.set_threshold(YOUNG_OBJECTS, 3, 3)
gc.callbacks.append(on_collection)
print("ready", flush=True)
input()
gc.enable()
churn(int(sys.argv[1]))
gc.disable()
print(*(f"{generation}:{stop - start}"
        for generation, start, stop in zip(generations, edges[::2], edges[1::2])), flush=True)
input()
