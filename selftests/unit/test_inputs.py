#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Hostile programs, profiles and recordings. They need no module, so this runs on the host."""
import ctypes
import functools
import glob
import json
import mmap
import os
import resource
import struct
import sys
import tempfile
import zlib

HERE = os.path.dirname(os.path.abspath(__file__))
sys.path.insert(0, os.path.dirname(HERE))
from harness import SCRATCH, Skip, defer, main, mutastat, read, refused, run, test  # noqa: E402

TOP = os.path.normpath(f"{HERE}/../..")
BUILT = os.path.normpath(os.environ["OUTPUT"] + "/../user")
# Not in SCRATCH, where code may not be mapped, and where reading a hole would fill memory.
FOLDER = tempfile.TemporaryDirectory(dir=f"{BUILT}/..")
LIBRARY = f"{FOLDER.name}/libvictim.so"
MIB, GIB = 2**20, 2**30
# Far above what sound input takes, and only so that a failure does not harm the machine.
CPU_LIMIT_S, DATA_LIMIT = 10, 1500 * MIB

PROGBITS, SYMTAB, STRTAB, NOTE = 1, 2, 3, 7
COMPRESSED = 0x800
CODE_AT = 0x100
PROFILE = """[runtime]
file = libvictim*
pauses = yes
[span pause]
kind = pause
[probe whole]
symbol = collect
symbol = h*way*x
usdt = victim:collect
entry = begin pause
entry = end pause
"""


@functools.cache
def replay():
    packages = "libnl-genl-3.0", "libelf", "json-c", "inih", "ncursesw"
    # The build's folder may also hold objects whose source has since moved.
    objects = [path for path in glob.glob("cli/*/**/*.o", root_dir=BUILT, recursive=True)
               if os.path.exists(f"{TOP}/user/{path[:-1]}c")]
    run("cc", "-D_GNU_SOURCE", *(f"-I{TOP}/{at}" for at in ("user/cli", "include/uapi")),
        f"{HERE}/../fuzz/replay.c", "-Wl,--wrap=fnmatch,--wrap=process_open,--wrap=kernel_threads",
        *(f"{BUILT}/{path}" for path in objects),
        f"{BUILT}/core/timeline.o", f"{BUILT}/lib/libmutastat.a", "-pthread",
        *run("pkg-config", "--cflags", "--libs", *packages).stdout.split(),
        "-o", f"{FOLDER.name}/replay")
    return f"{FOLDER.name}/replay"


def limit():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_LIMIT_S, CPU_LIMIT_S))
    resource.setrlimit(resource.RLIMIT_DATA, (DATA_LIMIT, DATA_LIMIT))


def plan(profile=PROFILE, *args, most_bytes=200 * MIB):
    """What the command would do about this process. It must find out cheaply."""
    path = saved(profile.encode(), "victim.ini")
    shown = json.loads(run(replay(), "plan", os.getpid(), path, *args, preexec_fn=limit).stdout)
    assert shown["peak_bytes"] < most_bytes, shown["peak_bytes"]
    return shown


def saved(content, name="recording.json"):
    with open(f"{SCRATCH}/{name}", "wb") as file:
        file.write(content if isinstance(content, bytes) else json.dumps(content).encode())
    return file.name


def section(name, kind, content=b"", size=None, flags=0, link=0):
    """With a size, it runs on past its content, into the hole that ends the file."""
    return name, kind, content, size or len(content), flags, link


def symbols(*name_offsets, **options):
    """A table of functions, whose names are in the section after it."""
    entries = (struct.pack("<IBBHQQ", at, 0x12, 0, 1, CODE_AT, 1) for at in name_offsets)
    return section(b".symtab", SYMTAB, b"".join(entries), link=3, **options)


def map_library(*sections, size=0, segment_flags=5, section_count=None, segment_count=None):
    """Write an ELF file of one segment, and map it here as code. Counts are extended ones."""
    names = b"\0".join([b"", *(entry[0] for entry in sections), b""])
    body, headers = b"\xc3" * 8, struct.pack("<32xQ4xI16x", section_count or 0, segment_count or 0)
    for name, kind, content, length, flags, link in section(b"", STRTAB, names), *sections:
        headers += struct.pack("<IIQQQQIIQQ", names.index(name + b"\0"), kind, flags, 0,
                               CODE_AT + len(body), length, link, 0, 8 if kind != NOTE else 4, 0)
        body += content + bytes(-len(content) % 8)
    size = max(size, CODE_AT + len(body) + len(headers))
    head = struct.pack("<4s3B9xHHIQQQI6H", b"\x7fELF", 2, 1, 1, 3, 62, 1, 0, 64,
                       CODE_AT + len(body), 0, 64, 56, 0xffff if segment_count else 1, 64,
                       0 if section_count else len(sections) + 2, 1)
    head += struct.pack("<II6Q", 1, segment_flags, 0, 0, 0, size, size, 4096)
    with open(LIBRARY, "w+b") as file:
        defer(os.unlink, LIBRARY)
        file.write(head.ljust(CODE_AT, b"\0") + body + headers)
        file.truncate(size)
        defer(map_code(file).close)


def map_code(file):
    return mmap.mmap(file.fileno(), 1, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC)


def map_sound_library(**options):
    map_library(symbols(0), section(b".strtab", STRTAB, b"collect\0"), **options)


def assert_too_large(shown):
    assert not shown["placed"] and "512 MiB" in shown["reason"], shown["reason"]


@test()
def sound_library_is_probed():
    map_sound_library(size=64 * GIB)
    assert plan()["placed"] == ["whole"]


@test("section_count", "segment_count")
def extended_count(which):
    map_sound_library(size=64 * GIB, **{which: 5_000_000 if which == "section_count" else 2**24})
    assert not plan()["placed"]


@test("symbols", "notes")
def sparse_table(which):
    size = 48 * GIB
    map_library(symbols(0, size=size) if which == "symbols" else
                section(b".note.stapsdt", NOTE, size=size),
                section(b".strtab", STRTAB, b"collect\0"), size=size + MIB)
    assert_too_large(plan())


@test()
def sparse_go_data():
    map_library(section(b".gopclntab", PROGBITS), size=256 * GIB, segment_flags=7)
    # The 512 MiB that it does search count as its memory.
    assert not plan(most_bytes=GIB)["placed"]


@test()
def compressed_names():
    packer, size = zlib.compressobj(1), 256 * MIB
    packed = b"".join(packer.compress(bytes(MIB)) for _ in range(size // MIB)) + packer.flush()
    header = struct.pack("<IIQQ", 1, 0, size, 1)
    map_library(symbols(0), section(b".strtab", STRTAB, header + packed, flags=COMPRESSED))
    assert not plan()["placed"]


@test("ended", "endless")
def overlapping_names(kind):
    names = b"h" * 4 * MIB + (b"\0" if kind == "ended" else b"h")
    map_library(symbols(*range(200_000)), section(b".strtab", STRTAB, names))
    assert_too_large(plan())


@test()
def emptied_while_read():
    map_library(symbols(0, 8, *[0] * 1000), section(b".strtab", STRTAB, b"collect\0halfway\0"))
    assert plan()["placed"] == ["whole"]
    shown = plan(PROFILE, LIBRARY)
    assert not os.path.getsize(LIBRARY) and not shown["placed"]
    assert "[stack]" in shown["maps"] and "libvictim" not in shown["maps"]


@test()
def pipe_in_the_librarys_place():
    map_sound_library()
    os.unlink(LIBRARY)
    os.mkfifo(LIBRARY)
    # With map_files it reads the file that is mapped, and without, none.
    shown = plan()
    assert shown["placed"] == ["whole"] or "cannot open" in shown["reason"], shown["reason"]


@test()
def many_mappings():
    map_sound_library()
    with open(LIBRARY, "rb") as file:
        for _ in range(500):
            defer(map_code(file).close)
    assert plan(PROFILE.replace("pauses = yes", "symbol = absent"))["searches"] <= 10


@test()
def endless_arguments():
    libc, set_mm, whole_map = ctypes.CDLL(None), 35, 14
    stat = [0, 0, 0] + read("/proc/self/stat").rpartition(")")[2].split()

    def declare(start, end):
        fields = *(int(stat[i]) for i in (26, 27, 45, 46, 47)), libc.sbrk(0), int(stat[28])
        request = struct.pack("11QPIi", *fields, start, end, int(stat[50]), int(stat[51]), 0, 0, -1)
        return libc.prctl(set_mm, whole_map, request, ctypes.c_long(len(request)), None)

    libc.sbrk.restype = libc.mmap.restype = ctypes.c_size_t
    size = 64 * GIB
    zeros = libc.mmap(None, ctypes.c_size_t(size), mmap.PROT_READ,
                      mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, None)
    profile = PROFILE + "[variant last]\nargument = *test_inputs.py\n"
    assert plan(profile)["label"] == "victim, last"
    if declare(zeros, zeros + size):
        raise Skip("this kernel lacks PR_SET_MM_MAP")
    defer(declare, int(stat[48]), int(stat[49]))
    assert plan(profile)["label"] == "victim"


@test()
def span_whose_end_is_dropped():
    map_sound_library()
    profile = ("[runtime]\nfile = libvictim*\n[span a]\nkind = pause\n[span b]\nkind = work\n"
               "[probe first]\nsymbol = collect\nentry = begin a\n"
               "[probe second]\nsymbol = collect\nentry = end a\nentry = begin b\n"
               "[probe third]\nentry = end b\nsymbol = ")
    assert plan(profile + "collect")["placed"] == ["first", "second", "third"]
    assert not plan(profile + "absent")["placed"]


def recording():
    return json.loads(read(f"{HERE}/../fixtures/zgc.json"))


@test()
def advice_stays_text():
    text = mutastat("report", saved(recording() | {"advice": "grow-\33[2J\x9b"})).stdout
    assert "grow the \ufffd[2J\ufffd generation" in text, text


@test()
def printed_json_has_no_controls():
    comm = "\x7f\x9b\u202e\u00e9"
    text = mutastat("report", "-j", saved(recording() | {"comm": comm})).stdout
    assert json.loads(text)["comm"] == comm and r"\u007f\u009b\u202e" + "\u00e9" in text


@test("", "x")
def long_text_is_cut_between_characters(shift):
    """Output that is not UTF-8 fails to decode."""
    report = recording() | {"verdict": shift + "\u00e9" * 400}
    assert "\u00e9" * 30 in mutastat("report", saved(report)).stdout


@test("name", "series", "own", "range")
def vast_timeline(what):
    report, bins = recording(), [0] * 1000
    report["timeline"] |= {
        "name": {"series": {"x" * 4 * MIB: bins}},
        "series": {"series": dict.fromkeys(map(str, range(2000)), bins)},
        "own": {"own": [{"bins": bins}] * 2000},
        "range": {"own": [{"name": "x"}] * 32, "range": {"own": {"x": "y" * 15 * MIB}}},
    }[what]
    refused("damaged: timeline", "again", "report", saved(report),
            *["--trace", "-"] * (what != "range"), preexec_fn=limit)


@test()
def quantiles_stay_within_the_longest():
    def lengths(reset_ns):
        watch = {"start_ns": 5, "reset_ns": reset_ns, "phase": [], "distributions": [
            {"interval": "pauses", "count": 9, "max_ns": 100, "p50_ns": 50, "p999_ns": 102}]}
        report = json.loads(run(replay(), "report", input=json.dumps(watch)).stdout)
        return [report["distributions"]["pauses"][key] for key in ("p50_ns", "p999_ns")]

    assert lengths(reset_ns=5) == [50, 100]
    # The maximum is then of a shorter time than the quantiles.
    assert lengths(reset_ns=6) == [50, 102]
    pauses = recording()["distributions"]["pauses"]
    assert pauses["p999_ns"] > pauses["max_ns"] + 100_000
    assert f"p99.9 {pauses['max_ns'] / 1e6:.3g} ms" in mutastat("report", saved(recording())).stdout


@test("threads", "list")
def names_are_padded_by_width(table):
    rows = [{"comm": name} for name in ("abcd", "日本", "éééé")]
    text = run(replay(), table, input=json.dumps({"threads": rows, "watches": rows})).stdout
    assert len({line.replace(row["comm"], "") for line, row in zip(text.splitlines()[-3:], rows)
                if row["comm"] in line}) == 1, text


main()
