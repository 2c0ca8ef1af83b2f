"""The most memory that copying a large file adds, on the host and in the computer."""

import filecmp
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mcp_stdio import CallFailed

from ..computer import Computer
from ..figures import Measure, Series, ours, timed
from ..processes import anonymous_mib
from ..rig import Rig

SAMPLE_EVERY_S = 0.01


def _copy(computer: Computer, direction: str, path: Path, size_mib: int) -> Series:
    paths = {"host_path": str(path), "computer_path": "large"}
    before = peak = anonymous_mib(computer.server.pids())
    with ThreadPoolExecutor() as pool:
        tool = "copy_build_computer_files"
        copying = pool.submit(timed, computer.call, tool, direction=direction, **paths)
        while not copying.done():
            peak = max(peak, anonymous_mib(computer.server.pids()))
            time.sleep(SAMPLE_EVERY_S)
    series = ours(peak - before)
    series.note = f"{size_mib * 1000 / copying.result():,.0f} MiB a second"
    return series


def run(rig: Rig) -> Iterator[Measure]:
    size_mib = rig.count(1024, 16)
    original, returned = rig.scratch / "original", rig.scratch / "returned"
    block = os.urandom(2**20)
    with original.open("wb") as file:
        file.writelines(block for _ in range(size_mib))
    with rig.server({"CARREL_DISK_MIB": "2048"}) as server, server.start() as computer:
        copies = {
            direction: _copy(computer, direction, path, size_mib)
            for direction, path in (("in", original), ("out", returned))
        }
    if not filecmp.cmp(original, returned, shallow=False):
        raise CallFailed("the file came back changed")
    original.unlink()
    returned.unlink()
    for direction, series in copies.items():
        yield Measure(f"Memory added by copying 1 GiB {direction}", "MiB", [series]).at_most(32)
