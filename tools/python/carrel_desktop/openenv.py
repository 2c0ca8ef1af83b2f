# mypy: allow-subclassing-any
"""An OpenEnv environment, and its server. They need `carrel-desktop[openenv]`."""

import base64
import functools
import os
import random
import uuid
from collections.abc import Sequence
from typing import Any

from openenv.core import env_server

from . import dialects
from ._environment import Environment, Outcome, Starter
from .types import StartOptions


class DesktopAction(env_server.Action):
    action: Any  # what the model emitted, in the environment's dialect


class DesktopObservation(env_server.Observation):
    screenshot: str  # a PNG, in base64
    prompt: str
    message: str  # why the action was refused, or what it asked for


class DesktopEnvironment(
    env_server.Environment[DesktopAction, DesktopObservation, env_server.State]
):
    """Takes what `carrel_desktop.gym.DesktopEnv` takes, and ends and rewards an episode alike."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(
        self,
        bundle: str | os.PathLike[str],
        task: str | Sequence[str] | None = None,
        *,
        dialect: dialects.Name = "carrel",
        max_steps: int = 50,
        carrel: Starter | None = None,
        start: StartOptions | None = None,
    ) -> None:
        super().__init__()
        self._episodes = Environment(bundle, task, dialect, max_steps, carrel, start or {})
        self._episode_id: str | None = None

    def _observe(self, outcome: Outcome) -> DesktopObservation:
        grade = outcome.grade
        graded = {"score": grade.score, "checks": grade.results} if grade else {}
        return DesktopObservation(
            screenshot=base64.b64encode(outcome.screenshot.png).decode(),
            prompt=outcome.prompt,
            message=outcome.message,
            done=grade is not None,
            reward=float(grade.reward) if grade else 0.0,
            metadata={"task": outcome.task, "truncated": outcome.truncated, **graded},
        )

    def reset(
        self,
        seed: int | None = None,
        episode_id: str | None = None,
        task: str | None = None,
        **_: Any,
    ) -> DesktopObservation:
        self._episode_id = episode_id or str(uuid.uuid4())
        return self._observe(self._episodes.reset(task, random.Random(seed).choice))

    def step(
        self, action: DesktopAction, timeout_s: float | None = None, **_: Any
    ) -> DesktopObservation:
        """`timeout_s` is ignored: every action has the server's own limit."""
        return self._observe(self._episodes.step(action.action))

    @property
    def state(self) -> env_server.State:
        return env_server.State(episode_id=self._episode_id, step_count=self._episodes.steps)

    def close(self) -> None:
        self._episodes.close()


def create_app(
    bundle: str | os.PathLike[str], *, max_concurrent_envs: int = 8, **options: Any
) -> Any:
    """An ASGI app, for uvicorn. Each session gets a `DesktopEnvironment` with those options."""
    make = functools.partial(DesktopEnvironment, bundle, **options)
    make()  # so that a mistake shows now, and not to the first client
    return env_server.create_app(
        make, DesktopAction, DesktopObservation, "carrel", max_concurrent_envs
    )
