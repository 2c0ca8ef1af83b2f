"""An episode on carrel: as it is done today, and with only what release 0.1.0 had."""

import tempfile
from abc import ABC, abstractmethod
from pathlib import Path

from mcp_stdio import CallFailed

from ..computer import Computer
from ..rig import Rig
from .tasks import Task


class Player(ABC):
    """Plays one task again and again."""

    @abstractmethod
    def play(self) -> bool:
        """One episode, from a fresh desktop to its grade."""

    @abstractmethod
    def close(self) -> None: ...


def _solve(computer: Computer, task: Task) -> None:
    for step in task.fields["solution"]:
        if not computer.act(**step, screenshot=True).image:
            raise CallFailed("a step gave no screenshot")


class Warm(Player):
    def __init__(self, rig: Rig, task: Task) -> None:
        self.task, self.server = task, rig.server()
        try:
            self.computer = self.server.start(task.source, task=task.name, warm=True)
        except CallFailed:
            self.close()
            raise

    def reset(self) -> None:
        if not self.computer.act("reset", to="start").fields["result"]["restored"]:
            raise CallFailed("a warm computer was booted, not restored")

    def solve_and_grade(self) -> bool:
        _solve(self.computer, self.task)
        return bool(self.computer.call("check_build_task").fields["reward"] == 1)

    def play(self) -> bool:
        self.reset()
        return self.solve_and_grade()

    def close(self) -> None:
        self.server.process.communicate()


class Cold(Player):
    def __init__(self, rig: Rig, task: Task) -> None:
        self.rig, self.task, self.server = rig, task, rig.server()

    def play(self) -> bool:
        with (
            self.server.start(self.task.source) as computer,
            tempfile.TemporaryDirectory(dir=self.rig.scratch) as folder,
        ):
            computer.act("wait", ms=0, settle=True, settle_ms=30000)
            _solve(computer, self.task)
            copy = Path(folder, "graded")
            paths = {"computer_path": self.task.file, "host_path": str(copy)}
            computer.call("copy_build_computer_files", direction="out", **paths)
            return self.task.passes(copy.read_bytes())

    def close(self) -> None:
        self.server.process.communicate()
