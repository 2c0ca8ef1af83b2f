"""How a save's time grows with its files, and the memory that it takes in the computer."""

import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mcp_stdio import CallFailed

from ..computer import Computer
from ..figures import Measure, Series, ours, timed
from ..processes import anonymous_mib, memory_disks, tree, used_mib
from ..rig import Rig

SAVE = "save_build_computer"
SAMPLE_EVERY_S = 0.002
ROUNDS = 7


def _save(computer: Computer, bundle: Path, pattern: str, files: int, size: int) -> float:
    """Gives the milliseconds, once the bundle is seen to have those files."""
    took_ms = timed(computer.call, SAVE, path=str(bundle))
    sizes = [path.stat().st_size for path in bundle.glob(f"envs/*/seed/{pattern}")]
    shutil.rmtree(bundle)
    if sizes != [size] * files:
        raise CallFailed(f"the save has {len(sizes)} files of {files}, or some of a wrong size")
    return took_ms


def _fill(computer: Computer, files: int, size: int) -> None:
    script = 'head -c "$0" /dev/urandom | split --bytes "$1" --suffix-length 5 - file-'
    computer.run("sh", "-c", script, str(files * size), str(size))


def _time_wide_homes(rig: Rig) -> Measure:
    few, size = rig.count(2000, 20), 1024
    small, large = Series("2,000 files", "other"), ours()
    with rig.server() as server, server.start() as narrow, server.start() as wide:
        homes = ((narrow, few, small), (wide, 10 * few, large))
        for computer, files, _ in homes:
            _fill(computer, files, size)
        for _ in range(rig.count(ROUNDS)):
            for computer, files, series in homes:
                os.sync()  # or this save would wait for the disk to take the last one
                series.samples.append(_save(computer, rig.scratch / "saved", "file-*", files, size))
    return Measure("A save of 20,000 files", "ms", [large, small]).within(12, small, "2,000 files")


def _added_mib(computer: Computer, bundle: Path, files: int, size: int) -> float:
    helper, x_server = computer.pid_of("carrel-helper"), computer.pid_of("Xvfb")
    disks = memory_disks(x_server)

    def held_mib() -> float:
        return anonymous_mib(tree(helper)) + used_mib(disks)

    before = peak = held_mib()
    with ThreadPoolExecutor() as pool:
        saving = pool.submit(_save, computer, bundle, "file-*", files, size)
        while not saving.done():
            peak = max(peak, held_mib())
            time.sleep(SAMPLE_EVERY_S)
    saving.result()
    return peak - before


def _weigh_large_home(rig: Rig) -> Measure:
    files, size = rig.count(4), rig.count(60) * 2**20
    added = ours()
    with rig.server() as server:
        for _ in range(rig.count(3, 1)):
            with server.start() as computer:
                _fill(computer, files, size)
                added.samples.append(_added_mib(computer, rig.scratch / "saved", files, size))
    return Measure("A computer's memory added by saving 240 MiB", "MiB", [added]).at_most(32)


def run(rig: Rig) -> Iterator[Measure]:
    yield _weigh_large_home(rig)
    yield _time_wide_homes(rig)
