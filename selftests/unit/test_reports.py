#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""report and compare, on real recordings. They need no module, so this runs on the host."""
import html
import json
import math
import os
import random
import re
import resource
import shutil
import signal
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
sys.path.insert(0, os.path.dirname(HERE))
from harness import MS, SCRATCH, main, mmu_at, mutastat, read, refused, run, test  # noqa: E402

NAMES = ("parallel", "zgc", "unprivileged", "awkward")
PARALLEL, ZGC, UNPRIVILEGED, AWKWARD = PATHS = [
    os.path.normpath(f"{HERE}/../fixtures/{name}.json") for name in NAMES]
EXIT_USAGE, EXIT_BUDGET = 2, 3

# Run by Chromium in a page that frames ours, since ours forbids scripts.
INSPECTOR = """<!DOCTYPE html><iframe src="page.html" width="1000" height="800"></iframe><script>
onload = () => {
  const page = frames[0].document, all = (what, at = page) => [...at.querySelectorAll(what)];
  document.body.textContent = JSON.stringify({
    title: page.title, text: page.body.innerText,
    tags: all("*").map(e => e.localName),
    attributes: all("*").flatMap(e => e.getAttributeNames()),
    overflows: page.documentElement.scrollWidth > 1000,
    curves: all("[data-curve]").map(g => [g.dataset.curve,
      [...g.querySelector("polyline").points].map(p => [p.x, p.y])]),
    areas: all("path.fill").filter(p => p.getBBox().height > 0).length,
    tips: all("rect title").map(e => e.textContent),
    tables: Object.fromEntries(all("table").map(t =>
      [t.id, [...t.rows].map(row => [...row.cells].map(cell => cell.textContent))])),
  });
};</script>"""


def load(path):
    return json.loads(read(path))


def saved(content, name="recording.json"):
    with open(f"{SCRATCH}/{name}", "wb") as file:
        file.write(content if isinstance(content, bytes) else json.dumps(content).encode())
    return file.name


def browse(*args):
    """What Chromium makes of the page that this command writes."""
    mutastat(*args, "--html", f"{SCRATCH}/page.html")
    dom = run("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
              "--disable-background-networking", "--disable-component-update", "--disable-sync",
              "--allow-file-access-from-files", f"--user-data-dir={SCRATCH}/chromium",
              *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom",
              "file://" + saved(INSPECTOR.encode(), "inspector.html")).stdout
    page = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))
    assert not {"script", "link", "img", "iframe"} & set(page["tags"])
    assert not [name for name in page["attributes"] if re.match("on|src|href", name)]
    assert not page["overflows"]
    return page


def check_curve(points, report, curve, height):
    """The points lie where the recording's figures put them, on a logarithmic axis."""
    rows = [row for row in report["mmu"] if row[curve] is not None]
    assert len(points) == len(rows)
    for (x, y), row in zip(points, rows):
        along = (math.log(row["window_ns"] / rows[0]["window_ns"]) /
                 math.log(rows[-1]["window_ns"] / rows[0]["window_ns"]))
        assert abs(x - points[0][0] - along * (points[-1][0] - points[0][0])) < 0.3, (x, row)
        assert abs(y - 10 - height * (1 - row[curve])) < 0.1, (y, row)


def shown(name):
    return re.sub("[\0-\x1f]", "\ufffd", name)


@test(*NAMES)
def format_1_is_read(name):
    path = PATHS[NAMES.index(name)]
    assert load(path)["format"] == 1
    assert shown(load(path)["verdict"]) in mutastat("report", path).stdout
    assert json.loads(mutastat("report", "-j", "-", input=read(path)).stdout) == load(path)


@test()
def saved_on_windows():
    path = saved(("\ufeff\n" + read(ZGC) + "\n").replace("\n", "\r\n").encode())
    assert mutastat("report", path).stdout == mutastat("report", ZGC).stdout


@test()
def bad_recordings():
    whole, report = read(ZGC).encode().strip(), load(ZGC)
    for length in (1, 100, len(whole) // 2, len(whole) - 1):
        refused("truncated", "again", "report", saved(whole[:length]))
    for content, cause, cure in (
            (b"", "empty", "-o"), (b"\x7fELF\0", "not a recording", "-o"),
            (b"[1]", "not a recording", "-o"), (whole * 2, "not a recording", "-o"),
            ({"format": 1, "watches": []}, "not a recording", "-o"),
            (b'{"a":' * 999, "not a recording", "-o"), (b"{" * 200000, "too large", "-o"),
            (report | {"format": 2}, "format 2", "newer"),
            (report | {"gc_share": "low"}, "damaged: gc_share", "again"),
            (report | {"cpu_ns": -1}, "damaged: cpu_ns", "again"),
            (report | {"threads": [{}] * 5000}, "damaged: threads", "again")):
        refused(cause, cure, "report", saved(content))
    refused("too large", "-o", "report", "/dev/zero")
    refused("No such file", "-o", "compare", ZGC, f"{SCRATCH}/none")
    refused("directory", "-o", "report", SCRATCH)


def places(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 2)):
        yield node, key
        if isinstance(node[key], (dict, list)):
            yield from places(node[key])


@test()
def odd_recordings_never_crash():
    odd = (None, 0, 1, -1, 2**61, 2**64, 1e308, 1e-9, "", "é" * 999, [], [None], {}, [[1]], True)
    chance, accepted = random.Random(1), 0
    for _ in range(150):
        report = load(chance.choice(PATHS))
        for node, key in chance.sample(list(places(report)), 3):
            node[key] = chance.choice(odd)
        path = saved(report)
        for args in (("report", path, "--from", "10ms", "--require", "mmu(10ms)>=0%"),
                     ("report", path, "--html", "/dev/null", "--trace", "-"),
                     ("compare", path, ZGC, "--html", "-")):
            done = mutastat(*args, status=None, errors="replace")
            assert done.returncode in (0, 1, EXIT_BUDGET), (args, done.returncode, done.stderr)
            accepted += not done.returncode
    assert accepted > 50


@test()
def files_are_whole_or_untouched():
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    for option in ("--html", "--trace"):
        path = saved(b"before", "old")
        refused("cannot write", "path", "report", ZGC, option, path, preexec_fn=fill_disk)
        assert read(path) == "before"
        assert not [name for name in os.listdir(SCRATCH) if name.startswith("old.")]
    copy = shutil.copy(ZGC, SCRATCH)
    refused("overwrite", "another", "compare", "--html", copy, ZGC, PARALLEL)
    assert read(copy) == read(ZGC)


@test()
def budgets_turn_at_the_figure():
    report = load(ZGC)
    row = mmu_at(report, 1000 * MS)
    for figure, value, unit, looser in (
            ("mmu(1s)>", 100 * row["effective"], "%", -1),
            ("MMU( 1 s, pause ) >", 100 * row["pause"], " %", -1),
            ("gc-share<", 100 * report["gc_share"], "%", 1),
            ("max-pause<", report["pauses"]["max_ns"] / MS, "ms", 1)):
        mutastat("report", ZGC, "--require", f"{figure}={value:.6f}{unit}")
        done = mutastat("report", ZGC, "--require", f"{figure}{value:.6f}{unit}", "--require",
                        f"{figure}={value - looser * 0.001:.6f}{unit}", status=EXIT_BUDGET)
        assert done.stdout and done.stderr.count("failed") == done.stderr.count("\n") == 2


@test()
def unavailable_fails_its_budget():
    reason = load(UNPRIVILEGED)["unavailable"]["pauses"]
    for path, budget, why in ((UNPRIVILEGED, "mmu(100ms)>=0%", reason),
                              (UNPRIVILEGED, "max-pause<=1h", reason),
                              (ZGC, "mmu(123ms)>=0%", "--windows"),
                              (AWKWARD, "mmu(1s)>=0%", "longer")):
        assert why in mutastat("report", path, "--require", budget, status=EXIT_BUDGET).stderr


@test()
def malformed_budgets():
    for budget in ("", "mmu(1s)", "mmu>=1%", "mmu(1s>=1%", "mmu(1s)<=1%", "mmu(1s,x)>=1%",
                   "mmu(1s)>=0.7", "gc-share<=101%", "gc-share<=nan%", "max-pause<=50", "x<1"):
        done = mutastat("report", ZGC, "--require", budget, status=EXIT_USAGE)
        assert not done.stdout and done.stderr.count("\n") == 1, done


@test()
def trace_keeps_the_figures():
    report = load(ZGC)
    events = json.loads(mutastat("report", ZGC, "--trace", "-").stdout)["traceEvents"]
    assert [(round(e["ts"] * 1000) + report["start_ns"], round(e["dur"] * 1000))
            for e in events if e["name"].startswith("pause: ")] == [
        (pause["start_ns"], pause["duration_ns"]) for pause in report["pauses"]["longest"]]
    counts = [e for e in events if e["ph"] == "C" and e["name"] == "gc_cpu_ns"]
    assert [value for e in counts for value in e["args"].values()] == \
        report["timeline"]["series"]["gc_cpu_ns"]
    assert counts[1]["ts"] * 1000 == report["timeline"]["bin_ns"]


@test()
def lower_bound_overhead():
    reports = [load(PARALLEL), load(ZGC)]
    least = min(r["cpu_ns"] - r["roles"]["gc"]["cpu_ns"] for r in reports)
    blind = load(PARALLEL) | {"cpu_ns": 1, "roles": {"gc": {"cpu_ns": None}}}
    paths = PARALLEL, ZGC, saved(blind)
    runs = json.loads(mutastat("compare", "-j", *paths).stdout)["runs"]
    expected = [round(r["cpu_ns"] / least, 6) for r in reports]
    assert [r["lower_bound_overhead"] for r in runs] == expected + [None]
    assert re.search("overhead +{:.2f}x +{:.2f}x +unavailable".format(*expected),
                     mutastat("compare", *paths).stdout)
    refused("2 to 8", "report", "compare", ZGC)


@test("parallel", "zgc")
def page_in_chromium(name):
    path = PATHS[NAMES.index(name)]
    report, page = load(path), browse("report", path)
    assert report["verdict"] in page["text"] and page["areas"] >= 3
    assert sorted(dict(page["curves"])) == ["cpu", "effective", "pause"]
    for curve, points in page["curves"]:
        check_curve(points, report, curve, 200)
    assert [row[0] for row in page["tables"]["threads"][1:]] == \
        [thread["comm"] for thread in report["threads"]]
    longest = len(report["pauses"]["longest"])
    assert sum(tip.startswith("pause of") for tip in page["tips"]) == longest > 0
    assert any(tip.startswith("worst 1 s") for tip in page["tips"])
    assert sum(int(tip.split()[0]) for tip in page["tips"] if "of about" in tip) == \
        sum(report["distributions"][key]["count"] for key in ("pauses", "stalls"))


@test()
def unavailable_in_chromium():
    page = browse("report", UNPRIVILEGED)
    assert load(UNPRIVILEGED)["unavailable"]["pauses"] in page["text"] and not page["curves"]
    assert re.search(r"Longest pause\s+unavailable", page["text"])


@test()
def comparison_in_chromium():
    page = browse("compare", PARALLEL, ZGC, UNPRIVILEGED)
    drawn = [len(points) for curve, points in page["curves"] if curve == "effective"]
    assert drawn == [sum(row["effective"] is not None for row in load(path)["mmu"])
                     for path in (PARALLEL, ZGC, UNPRIVILEGED)]
    assert ["Pauses", str(load(PARALLEL)["pauses"]["count"]), str(load(ZGC)["pauses"]["count"]),
            "unavailable"] in page["tables"]["figures"]


@test()
def names_stay_text():
    report = load(AWKWARD)
    thread, span = report["comm"], report["phases"][0]["name"]
    assert all(part in name for name in (thread, span) for part in ("<script>", *"\"'\n\33\ufffd"))
    # The recorder cleans invalid UTF-8, so it is put back.
    path = saved(read(AWKWARD).encode().replace("\ufffd".encode(), b"\xff"), "<script>\33\n\udcff")
    page = browse("report", path)
    assert page["title"].startswith(shown(thread))
    assert page["tables"]["threads"][1][0] == shown(thread)
    assert page["tables"]["phases"][1][0] == shown(span)
    assert shown(span) + ", a second" in page["text"]
    assert "<script>\ufffd\ufffd\ufffd" in browse("compare", path, ZGC)["text"]
    for args in (("report", path), ("report", path, "-j"), ("report", path, "--trace", "-"),
                 ("compare", path, ZGC), ("compare", path, ZGC, "-j")):
        text = mutastat(*args).stdout  # Decoded strictly.
        assert "<script>" in text and "\33" not in text and "'\n" not in text, args
    events = json.loads(mutastat("report", path, "--trace", "-").stdout)["traceEvents"]
    assert events[0]["args"]["name"] == thread and events[-1]["name"] == f"own: {span}"


main()
