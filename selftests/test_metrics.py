#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0
"""mutastat metrics and serve, up to a real Prometheus. All of it stays on the guest's loopback."""
import json
import os
import re
import socket
import subprocess
import time

from harness import (MS, NOBODY, SCRATCH, SECOND, Puppet, Skip, defer, main, mmu_at, mutastat, note,
                     pin, query, read, refused, run, skip_if_quick, start, test, wait_for,
                     watch_folders, write)
from stage import Stage

HERE = os.path.dirname(os.path.abspath(__file__))
SHIPPED = os.path.normpath(f"{HERE}/../user/prometheus")
PROMETHEUS = os.path.normpath(os.environ["OUTPUT"] + "/../prometheus/usr/bin")
LABEL = r'(\w+)="((?:[^"\\]|\\["\\n])*)"'
SAMPLE = re.compile(rf"mutastat_(?P<name>\w+)(\{{(?P<labels>({LABEL},?)+)\}})? (?P<value>[\d.]+)")
GC = ("--gc", "gc-*")


class Page:
    """A scrape, every line of which must be well formed and no series of which may repeat."""

    def __init__(self, text):
        assert text.endswith("\n") and text.replace("\n", "").isprintable(), text
        lines = [line for line in text.splitlines() if not line.startswith("# ")]
        assert len({line.rpartition(" ")[0] for line in lines}) == len(lines)
        self.text, self.samples = text, []
        for line in lines:
            match = SAMPLE.fullmatch(line)
            assert match, line
            labels = {key: json.loads(f'"{value}"')
                      for key, value in re.findall(LABEL, match["labels"] or "")}
            self.samples.append((match["name"], labels, float(match["value"])))

    def find(self, name, pid, **wanted):
        wanted["pid"] = str(pid)
        return [(labels, value) for found, labels, value in self.samples
                if found == name and wanted.items() <= labels.items()]

    def value(self, name, pid, **wanted):
        (_, value), = self.find(name, pid, **wanted)
        return value


def metrics(**options):
    return Page(mutastat("metrics", **options).stdout)


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=20)


def ask(connection, request):
    """The status and the body."""
    with connection:
        connection.sendall(f"{request} HTTP/1.0\r\n\r\n".encode())
        head, _, body = connection.makefile("rb").read().decode().partition("\r\n\r\n")
    return int(head.split()[1]), body


def scrape(port):
    status, body = ask(connect(port), "GET /metrics")
    assert status == 200, body
    return Page(body)


def serve(*args):
    """The server, and its port."""
    server = start("mutastat", "serve", *args, stderr=subprocess.PIPE)
    line = server.stderr.readline()
    match = re.fullmatch(r"mutastat: serving http://127\.0\.0\.1:(\d+)/metrics\n", line)
    assert match, line
    return server, int(match[1])


@test()
def figures_are_those_of_the_report():
    stage = Stage()
    pin(stage.pid, "--windows", "10ms,50ms")
    for length_ms in (2, 15, 50):
        stage.tell("pause", 0, length_ms * MS)
    wait_for(lambda: len(query("show", stage.pid)["pauses"]["longest"]) == 3, "the pauses")
    assert len(watch_folders(stage.pid)) == 2
    page, report = metrics(), query("show", stage.pid)
    pauses = report["pauses"]
    assert page.value("pause_seconds_count", stage.pid) == 3
    assert round(page.value("pause_seconds_sum", stage.pid) * SECOND) == pauses["total_ns"]
    lengths = [pause["duration_ns"] / SECOND for pause in pauses["longest"]]
    buckets = page.find("pause_seconds_bucket", stage.pid)
    assert len(buckets) == 12
    for labels, count in buckets:
        least, most = (sum(length <= float(labels["le"]) * slack for length in lengths)
                       for slack in (0.968, 1.033))
        assert least <= count <= most, (labels, count, lengths)
    causes = page.find("pause_cause_seconds_total", stage.pid)
    assert abs(sum(value for _, value in causes) - sum(lengths)) < 1e-5

    stage.finish()
    wait_for(lambda: not metrics().samples, "the process that ended to go")


@test()
def roles_and_curves_are_those_of_the_report():
    puppet = Puppet()
    tid = puppet.thread(b"gc-0")
    pin(puppet.pid, *GC, "--cpus", 2)
    puppet.tell(tid, "spin", 30 * MS)
    puppet.runtime_ns(tid)
    time.sleep(0.2)
    page, report = metrics(), query("show", puppet.pid)
    gc_s = page.value("cpu_seconds_total", puppet.pid, role="gc")
    assert round(gc_s * SECOND) == report["roles"]["gc"]["cpu_ns"] > 0
    for curve in ("cpu", "pause"):
        assert (page.value("mmu_ratio", puppet.pid, curve=curve, window_seconds="0.01") ==
                mmu_at(report, 10 * MS)[curve])
    windows = {labels["window_seconds"] for labels, _ in page.find("mmu_ratio", puppet.pid)}
    assert {"0.01", "0.1"} <= windows <= {"0.01", "0.1", "1", "10"}
    assert not metrics(**NOBODY).samples


@test()
def unavailable_figures_are_left_out():
    puppet = Puppet()
    pin(puppet.pid, "--profile", "python")
    assert {"gc", "pauses"} <= query("show", puppet.pid)["unavailable"].keys()
    page = metrics()
    assert page.find("cpu_seconds_total", puppet.pid, role="mutator")
    assert not [(name, labels) for name, labels, _ in page.samples
                if re.search("pause|mmu|collections", name) or labels.get("role") == "gc"]


def hostile_process():
    """A watched process, and the labels that it must get."""
    puppet = Puppet()
    puppet.tell(puppet.pid, "name", name=b'"}\\n\n\x1b[2J\xff%s<\\')
    cgroup = '/a",b="\\x2d\x1b<script>'
    os.mkdir(f"/sys/fs/cgroup{cgroup}")
    defer(os.rmdir, f"/sys/fs/cgroup{cgroup}")
    write(f"/sys/fs/cgroup{cgroup}/cgroup.procs", puppet.pid)
    defer(write, "/sys/fs/cgroup/cgroup.procs", puppet.pid)
    pin(puppet.pid, *GC)
    return {"pid": str(puppet.pid), "comm": '"}\\n\ufffd\ufffd[2J\ufffd%s<\\',
            "cgroup": cgroup.replace("\x1b", "\ufffd")}


@test()
def hostile_names_stay_text():
    assert metrics().samples == []
    labels = hostile_process()
    page = metrics()
    assert page.find("cpus", **labels), page.text[:600]


@test()
def scrapers_do_not_disturb_each_other():
    stage = Stage()
    server, port = serve("--listen", 0, "--recent", "2s")
    wait_for(lambda: len(watch_folders(stage.pid)) == 2, "serve to find the process")
    stage.tell("pause", 0, 30 * MS)

    def mmu(name, page):
        return [value for _, value in
                page.find(name, stage.pid, curve="pause", window_seconds="0.01")]

    # One scraper is left half-way through its request while the other is served.
    slow = connect(port)
    slow.sendall(b"GET /met")
    wait_for(lambda: mmu("recent_mmu_ratio", scrape(port)) == [0], "the pause")
    assert mmu("recent_mmu_ratio", Page(ask(slow, "rics")[1])) == [0]
    wait_for(lambda: mmu("recent_mmu_ratio", scrape(port)) == [1], "the pause to grow old")
    assert mmu("mmu_ratio", scrape(port)) == [0]

    assert ask(connect(port), "GET /")[0] == 404 and ask(connect(port), "POST /metrics")[0] == 405
    refused("in use", "--listen", "serve", "--listen", port)
    server.terminate()
    wait_for(lambda: len(watch_folders(stage.pid)) == 1, "serve's watch to end with it")


@test()
def bad_options_are_refused():
    for where in ("127.0.0.1", "127.0.0.1:65536"):
        refused("port", "write it like", "serve", "--listen", where)
    refused("at most 6", "fewer", "serve", "--windows", "1s,2s,3s,4s,5s,6s,7s")


def require_prometheus():
    skip_if_quick()
    if not os.path.exists(PROMETHEUS):
        raise Skip("Prometheus is fetched for this machine's processor only")


@test()
def promtool_accepts_the_rules_and_the_dashboard():
    require_prometheus()
    panels = json.loads(read(f"{SHIPPED}/dashboard.json"))["panels"]
    queries = [target["expr"].replace("$__rate_interval", "1m")
               for panel in panels for target in panel["targets"]]
    rules = [{"record": f"panel{index}", "expr": text} for index, text in enumerate(queries)]
    write(f"{SCRATCH}/panels.yml", json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    run(f"{PROMETHEUS}/promtool", "check", "rules", f"{SHIPPED}/alerts.yml",
        f"{SCRATCH}/panels.yml")
    run(f"{PROMETHEUS}/promtool", "test", "rules", f"{HERE}/prometheus-alerts.yml")


def start_prometheus(target_port):
    """Returns a function that gives a query's results, or none while the server is not ready."""
    def evaluate(expression):
        quoted = "".join(f"%{byte:02x}" for byte in expression.encode())
        try:
            status, body = ask(connect(9090), f"GET /api/v1/query?query={quoted}")
        except ConnectionError:
            return []
        return json.loads(body)["data"]["result"] if status == 200 else []

    write(f"{SCRATCH}/prometheus.yml", json.dumps({
        "global": {"scrape_interval": "2s"},
        "rule_files": [f"{SHIPPED}/alerts.yml"],
        "scrape_configs": [{"job_name": "mutastat",
                            "static_configs": [{"targets": [f"127.0.0.1:{target_port}"]}]}]}))
    start(f"{PROMETHEUS}/prometheus", f"--config.file={SCRATCH}/prometheus.yml",
          f"--storage.tsdb.path={SCRATCH}/tsdb", "--web.listen-address=127.0.0.1:9090",
          "--log.level=error")
    return evaluate


@test()
def prometheus_counts_the_collections_that_python_logged():
    require_prometheus()
    # No --listen: this is also the test of the default address.
    _, port = serve()
    evaluate = start_prometheus(port)
    hostile = hostile_process()
    python = start("/usr/bin/python3", "-BS", f"{HERE}/workloads/churn.py", 150_000)
    assert python.stdout.readline() == "ready\n"
    wait_for(lambda: scrape(port).find("pause_seconds_count", python.pid), "serve to find Python")
    before = scrape(port).value("pause_seconds_count", python.pid)
    python.stdin.write("\n")
    logged = len(python.stdout.readline().split())
    note(f"Python logged {logged} collections, after {before:.0f} pauses while it started")
    assert logged > 10

    page = scrape(port)
    run(f"{PROMETHEUS}/promtool", "check", "metrics", input=page.text)
    shipped = read(f"{SHIPPED}/alerts.yml") + read(f"{SHIPPED}/dashboard.json")
    assert set(re.findall(r"mutastat_(\w+)", shipped)) <= {name for name, *_ in page.samples}

    wait_for(lambda: evaluate("up == 1"), "Prometheus to scrape")
    expression = f'mutastat_pause_seconds_count{{runtime="python",pid="{python.pid}"}} - {before}'
    wait_for(lambda: [row["value"][1] for row in evaluate(expression)] == [str(logged)],
             "Prometheus to give that count")
    row, = evaluate(f'mutastat_cpus{{pid="{hostile["pid"]}"}}')
    assert hostile.items() <= row["metric"].items(), row


main()
