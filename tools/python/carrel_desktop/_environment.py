"""Episodes as `reset` and `step`: what the Gymnasium and OpenEnv adapters share."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol, Unpack

from . import dialects
from ._bundle import read_tasks
from ._client import Carrel
from ._computer import Computer, Source
from ._errors import CarrelError, InvalidRequest
from ._result import Frame
from .types import Grade, StartOptions


class Starter(Protocol):
    """A `Carrel`, or a Ray `Pool`."""

    def start(self, source: Source, **options: Unpack[StartOptions]) -> Computer: ...


@dataclass(frozen=True)
class Outcome:
    screenshot: Frame
    prompt: str
    task: str
    message: str = ""  # why the action was refused, or what it asked for
    terminated: bool = False
    truncated: bool = False
    grade: Grade | None = None  # of the last step


class Environment:
    """Each episode has a new computer, so that nothing of one can reach the next."""

    def __init__(
        self,
        bundle: str | os.PathLike[str],
        task: str | Sequence[str] | None,
        dialect: dialects.Name,
        max_steps: int,
        carrel: Starter | None,
        options: StartOptions,
    ) -> None:
        dialects.check(dialect)
        if max_steps < 1:
            raise ValueError(f"max_steps must be 1 or more, not {max_steps}.")
        self.tasks = read_tasks(bundle, [task] if isinstance(task, str) else task)
        self.computer: Computer | None = None
        self.steps = 0
        self._bundle, self._dialect, self._max_steps = os.path.abspath(bundle), dialect, max_steps
        self._given, self._options = carrel, options
        self._own: Carrel | None = None  # made at the first reset, which may be after a fork

    def reset(self, task: str | None, choose: Callable[[list[str]], str]) -> Outcome:
        if task is not None and task not in self.tasks:
            raise InvalidRequest(f"There is no task {task!r}. Choose from {', '.join(self.tasks)}.")
        self._end_episode()
        options = self._options | StartOptions(task=task or choose(list(self.tasks)))
        try:
            if not (starter := self._given or self._own):
                starter = self._own = Carrel()
            computer = self.computer = starter.start(self._bundle, **options)
            frame = computer.screenshot(settle=True)
        except CarrelError:
            self.close()  # so that the next reset does not meet a server that has died
            raise
        self.steps = 0
        return Outcome(frame, computer.started.prompt, computer.started.task)

    def step(self, action: object) -> Outcome:
        """A fault of the computer raises, and the episode has no reward."""
        if not (computer := self.computer):
            raise RuntimeError("No episode is under way. Call reset.")
        try:
            step = computer.step(action, self._dialect)
            self.steps += 1
            truncated = not step.done and self.steps >= self._max_steps
            grade = computer.check(answer=step.answer) if step.done or truncated else None
        except CarrelError:
            self._end_episode()
            raise
        if grade is not None:
            self._end_episode()
        about, message = computer.started, step.error or step.text or ""
        return Outcome(
            step.screenshot, about.prompt, about.task, message, step.done, truncated, grade
        )

    def _end_episode(self) -> None:
        computer, self.computer = self.computer, None
        if computer:
            with suppress(CarrelError):  # a grade stands, and the server reaps what is lost
                computer.close()

    def close(self) -> None:
        self._end_episode()
        own, self._own = self._own, None
        if own:
            own.close()
