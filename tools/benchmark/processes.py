"""The memory, processor time and descriptors of processes, read from /proc."""

import math
import os
import time
from collections.abc import Iterable
from pathlib import Path

TICK_MS = 1000 / os.sysconf("SC_CLK_TCK")


def _read(path: Path | str) -> str:
    """Empty if the process has gone."""
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def _of_threads(pid: int, file: str) -> list[str]:
    try:
        return [_read(task / file) for task in Path(f"/proc/{pid}/task").iterdir()]
    except OSError:
        return []


def children(pid: int) -> list[int]:
    return [int(child) for text in _of_threads(pid, "children") for child in text.split()]


def tree(pid: int) -> list[int]:
    """The process, and all below it."""
    return [pid, *(below for child in children(pid) for below in tree(child))]


def arguments(pid: int) -> list[str]:
    return _read(f"/proc/{pid}/cmdline").split("\0")[:-1]


def name(pid: int) -> str:
    return _read(f"/proc/{pid}/comm").strip()


def carrels_own(pids: Iterable[int]) -> list[int]:
    return [pid for pid in pids if name(pid).startswith("carrel")]


def anonymous_mib(pids: Iterable[int]) -> float:
    lines = (line for pid in pids for line in _read(f"/proc/{pid}/status").splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("RssAnon:")) / 1024


def memory_disks(pid: int) -> list[str]:
    """A path to each tmpfs that the process sees, once however often it is mounted."""
    mounts = (line.split() for line in _read(f"/proc/{pid}/mountinfo").splitlines())
    paths = {
        fields[2]: f"/proc/{pid}/root{fields[4]}"
        for fields in mounts
        if fields[fields.index("-") + 1] == "tmpfs"
    }
    return list(paths.values())


def used_mib(disks: Iterable[str]) -> float:
    return (
        sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in map(os.statvfs, disks))
        / 2**20
    )


def descriptors(pids: Iterable[int]) -> int:
    """Leaves out a process that hides them, as the guest's do from all but root."""
    folders = [f"/proc/{pid}/fd" for pid in pids]
    return sum(len(os.listdir(folder)) for folder in folders if os.access(folder, os.R_OK))


def processor_ms(pids: Iterable[int]) -> float:
    texts = (text for pid in pids for text in _of_threads(pid, "schedstat"))
    return sum(int(text.split()[0]) for text in texts if text) / 1e6


def lifetime_ms(pid: int) -> float:
    """The processor time of all the threads that it has ever had."""
    try:
        return time.clock_gettime_ns(~pid << 3 | 2) / 1e6  # as clock_getcpuclockid() makes it
    except OSError:
        return 0


def reaped_ms(pid: int) -> float:
    """The processor time of its children that have ended."""
    fields = _read(f"/proc/{pid}/stat").rpartition(") ")[2].split()
    return sum(map(int, fields[13:15])) * TICK_MS


def machine_ms() -> float:
    """The processor time of everything, the kernel's own work included."""
    user, nice, system, _, _, interrupts, soft = map(int, _read("/proc/stat").split()[1:8])
    return (user + nice + system + interrupts + soft) * TICK_MS


def await_quiet_machine(patience_s: float = 1) -> None:
    deadline, used_ms = time.monotonic() + patience_s, -math.inf
    while machine_ms() - used_ms > TICK_MS and time.monotonic() < deadline:
        used_ms = machine_ms()
        time.sleep(0.05)


class Meter:
    """The share of one core that some processes use from now on."""

    def __init__(self, pids: list[int]) -> None:
        self._pids = pids
        self._used_ms = processor_ms(pids)
        self._began = time.monotonic()

    def percent(self) -> float:
        passed_ms = (time.monotonic() - self._began) * 1000
        return (processor_ms(self._pids) - self._used_ms) / passed_ms * 100
