"""A carrel server and its computers, as the benchmark drives and watches them."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from mcp_stdio import CallFailed, Client, Json, Reply

from . import processes

ACT = "act_on_build_computer"
START = "start_build_computer"
RUN = "run_on_build_computer"
PATIENCE_S = 60


def request(package: str, entry: str, *extra_packages: str) -> Json:
    install: Json = {"kind": "archive", "package": package}
    if extra_packages:
        install["extra_packages"] = extra_packages
    return {"kind": "request", "desktop_entry": entry, "install": install}


MOUSEPAD = request("mousepad", "org.xfce.mousepad")


def wait_until(what: str, condition: Callable[[], object], pause_s: float = 0.01) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise CallFailed(f"gave up waiting for {what}")
        time.sleep(pause_s)


class Server(Client):
    def __init__(self, build: Path, settings: dict[str, str], quiet: bool) -> None:
        env = {**os.environ, "CARREL_PROVIDER": "local", **settings}
        super().__init__([str(build / "carrel")], env, subprocess.DEVNULL if quiet else None)

    def start(self, source: Json = MOUSEPAD, **options: Any) -> "Computer":
        return Computer(self, self.call(START, source=source, **options).fields)

    def pids(self) -> list[int]:
        return processes.tree(self.process.pid)


class Computer:
    def __init__(self, server: Server, started: Json) -> None:
        self.server, self.started, self.id = server, started, started["computer_id"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, tool: str, **arguments: Any) -> Reply:
        return self.server.call(tool, computer_id=self.id, **arguments)

    def begin(self, tool: str, **arguments: Any) -> int:
        return self.server.begin(tool, computer_id=self.id, **arguments)

    def act(self, action: str, **arguments: Any) -> Reply:
        return self.call(ACT, action=action, **arguments)

    def inspect(self, what: str) -> Json:
        return self.call("inspect_build_computer", what=what).fields

    def run(self, *argv: str) -> str:
        output: str = self.call(RUN, argv=argv).fields["stdout"]
        return output

    def close(self) -> Json:
        return self.call("close_build_computer").fields

    def pids(self) -> list[int]:
        """The actor's, the helper's, and those of all below them."""
        tops = processes.children(self.server.process.pid)
        mine = [pid for pid in tops if self.id in " ".join(processes.arguments(pid))]
        return [pid for top in mine for pid in processes.tree(top)]

    def pid_of(self, name: str) -> int:
        return next(pid for pid in self.pids() if processes.name(pid) == name)
