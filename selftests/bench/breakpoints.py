# SPDX-License-Identifier: GPL-2.0
"""Names, for bpftrace, the very instructions that are probed in a process now."""

import os
import re
import subprocess
from collections.abc import Iterator

PAGE_BYTES = 4096
INT3 = 0xcc
# In /proc/PID/pagemap. A breakpoint makes the kernel copy its page.
PRESENT, FILE_BACKED = 1 << 63, 1 << 61
ET_EXEC, ELF_TYPE_OFFSET = 2, 16


def read_at(path: str, offset: int, size: int) -> bytes:
    with open(path, "rb") as file:
        return os.pread(file.fileno(), size, offset)


def breakpoints_in(pid: int, start: int, end: int, path: str, offset: int) -> Iterator[int]:
    pages = read_at(f"/proc/{pid}/pagemap", start // PAGE_BYTES * 8,
                    (end - start) // PAGE_BYTES * 8)
    for page, flags in zip(range(start, end, PAGE_BYTES), memoryview(pages).cast("Q")):
        if flags & (PRESENT | FILE_BACKED) == PRESENT:
            pairs = zip(read_at(f"/proc/{pid}/mem", page, PAGE_BYTES),
                        read_at(path, offset + page - start, PAGE_BYTES))
            yield from (page + at for at, (now, was) in enumerate(pairs) if was != now == INT3)


def probe_name(path: str, address: int) -> str:
    """A USDT goes by its name, so that bpftrace raises its semaphore."""
    notes = subprocess.check_output(["readelf", "-n", path], text=True, stderr=subprocess.DEVNULL)
    usdt = re.search(rf"Provider: (\S+)\s+Name: (\S+)\s+Location: {address:#018x}", notes)
    return f"usdt:{path}:{usdt[1]}:{usdt[2]}" if usdt else f"uprobe:{path}:{address:#x}"


def probed(pid: int) -> set[str]:
    with open(f"/proc/{pid}/maps") as file:
        maps = re.findall(r"^(\w+)-(\w+) ..(.). (\w+) .* (/\S+)$", file.read(), re.M)
    bases: dict[str, int] = {}
    names = set()
    for start, end, executable, offset, path in maps:
        base = bases.setdefault(path, int(start, 16))
        if executable == "x":
            for address in breakpoints_in(pid, int(start, 16), int(end, 16), path, int(offset, 16)):
                fixed = read_at(path, ELF_TYPE_OFFSET, 1)[0] == ET_EXEC
                names.add(probe_name(path, address if fixed else address - base))
    return names
