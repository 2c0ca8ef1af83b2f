"""A grade of a computer; and the judge on large sheets, beside openpyxl."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from mcp_stdio import CallFailed

from .. import workbook
from ..editor import DOCUMENT
from ..figures import LINEAR, Measure, Series, ours, since
from ..rig import Rig

ROWS = 10_000
FILE = "orders.xlsx"
NEW_COUNT = 1000

# It times only the load, so Python's start and the import do not count against openpyxl.
LOAD = """
import sys, time, openpyxl
began = time.perf_counter()
rows = openpyxl.load_workbook(sys.argv[1]).active.max_row
print((time.perf_counter() - began) * 1000, rows)
"""
# A child's peak starts from its parent's size, so a small process of its own runs the judge.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Episode:
    """A seed, and a home in which one cell of the last row was changed."""

    def __init__(self, rig: Rig, rows: int) -> None:
        self.rows, self.judge = rows, rig.build / "libexec/carrel/carrel-judge"
        self.seed, self.home = (rig.scratch / f"{name}-{rows}" for name in ("seed", "home"))
        for folder, last_count in ((self.seed, 1), (self.home, NEW_COUNT)):
            folder.mkdir()
            workbook.write(folder / FILE, rows, last_count)

    def _order(self, guarded: bool) -> str:
        cell = {"kind": "cell_equals", "file": FILE, "cell": f"C{self.rows}", "value": NEW_COUNT}
        checks = [cell, {"kind": "rest_unchanged"}] if guarded else [cell]
        task = {"prompt": "Change the last count.", "checks": checks}
        order = {"op": "grade", "task": task, "seed": self.seed, "home": self.home}
        return json.dumps(order, default=str)

    def grade_ms(self, guarded: bool) -> float:
        order, began = self._order(guarded), time.perf_counter()
        done = subprocess.run([self.judge], input=order, capture_output=True, text=True)
        taken_ms = since(began)
        if json.loads(done.stdout).get("reward") != 1:
            raise CallFailed(f"the judge failed a right sheet: {done.stdout}")
        return taken_ms

    def peak_mib(self) -> float:
        command = [sys.executable, "-S", "-c", PEAK, str(self.judge)]
        return int(subprocess.check_output(command, input=self._order(True), text=True)) / 1024

    def load_ms(self, python: Path) -> float:
        command = [str(python), "-c", LOAD, str(self.home / FILE)]
        taken_ms, rows = subprocess.check_output(command, text=True).split()
        if int(rows) != self.rows:
            raise CallFailed(f"openpyxl read {rows!r} rows of {self.rows}")
        return float(taken_ms)


def _beside_openpyxl(rig: Rig, episode: Episode) -> Measure:
    python = rig.build / "peers/graders/bin/python"
    alone, guarded = ours(), Series("with rest_unchanged", "other")
    peer = Series("openpyxl's load", "peer")
    if not python.exists():
        peer = Series.not_run(peer.name, "peer", "tools/bench could not install it")
    for _ in range(rig.count(10)):
        alone.samples.append(episode.grade_ms(guarded=False))
        guarded.samples.append(episode.grade_ms(guarded=True))
        if peer.ran:
            peer.samples.append(episode.load_ms(python))
    measure = Measure("A grade of a sheet of 10,000 rows", "ms", [alone, guarded, peer])
    return measure.faster(5, peer, peer.name)


def _resting(rig: Rig) -> Measure:
    added = {"kind": "lines_present", "file": DOCUMENT, "lines": ["added"]}
    task = {"prompt": "Add it.", "checks": [added, {"kind": "rest_unchanged"}], "quiet_ms": 0}
    grades = ours()
    with rig.server() as server, server.start(rig.bundle) as computer:
        computer.act("type", text="added\n")
        computer.act("key", keys="ctrl+s", settle=True)
        for _ in range(rig.count(100)):
            began = time.perf_counter()
            grade = computer.call("check_build_task", task=task).fields
            grades.samples.append(since(began))
            if grade["reward"] != 1:
                raise CallFailed(f"a right episode failed: {grade}")
    return Measure("A grade of a resting computer, less its quiet_ms", "ms", [grades]).at_most(50)


def run(rig: Rig) -> Iterator[Measure]:
    yield _resting(rig)
    small = Episode(rig, rig.count(ROWS, 100))
    yield _beside_openpyxl(rig, small)
    large = Episode(rig, 10 * small.rows)
    share, usual = ours(), Series("10,000 alone", "other")
    for _ in range(rig.count(10)):
        share.samples.append(large.grade_ms(guarded=True) / 10)
        usual.samples.append(small.grade_ms(guarded=True))
    times = Measure("A grade of 10,000 rows of 100,000", "ms", [share, usual])
    yield times.within(LINEAR, usual, usual.name)
    usual = Series(usual.name, "other", [small.peak_mib()])
    share = ours(large.peak_mib() / 10)
    memory = Measure("The judge's memory for 10,000 rows of 100,000", "MiB", [share, usual])
    yield memory.within(LINEAR, usual, usual.name)
