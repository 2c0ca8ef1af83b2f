"""Snapshots, and what the host sees of them."""

import os
from pathlib import Path

from .host import descendants, wait_until


def snapshot(computer, **options) -> str:
    return computer.call("snapshot_build_computer", **options)["snapshot_id"]


def copy_of(snapshot_id: str) -> dict:
    return {"kind": "snapshot", "snapshot_id": snapshot_id}


def fork(computer, count=2, **options) -> list:
    source = copy_of(snapshot(computer))
    return [computer.server.start(source, **options) for _ in range(count)]


def listed(server) -> list[str]:
    return [row["snapshot_id"] for row in server.call("list_build_computers")["snapshots"]]


def shelved(server) -> list[str]:
    """The folders on its shelf, whole or not."""
    return sorted(path.name for path in server.run_dir.glob("shelf-*/snap-*"))


def inits(computer) -> list[int]:
    """The host's pid of the init of each of its sandboxes."""
    below = descendants(computer.pid_of("carrel-helper"))
    return [pid for pid, argv in below.items() if argv[-1:] == ["init"]]


def await_one_sandbox(computer) -> int:
    return wait_until(lambda: len(found := inits(computer)) == 1 and found[0], "one sandbox")


def descriptors_and_kib(pid: int) -> tuple[int, int]:
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return len(os.listdir(f"/proc/{pid}/fd")), int(status["RssAnon"].split()[0])
