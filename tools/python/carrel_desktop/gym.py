# mypy: allow-subclassing-any
"""Gymnasium environments. They need `carrel-desktop[gym]`."""

import dataclasses
import io
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array
from PIL import Image

from . import Carrel, InvalidRequest, dialects
from ._environment import Environment, Outcome, Starter
from ._result import Json
from .types import StartOptions

ID = "carrel/Desktop-v0"
_USUAL_SCREEN = "1280x800"

gymnasium.register(ID, f"{__name__}:DesktopEnv", nondeterministic=True)  # clocks tick, carets blink


class AnyText(spaces.Text):
    """Gymnasium's own Text must list its characters."""

    def __init__(self) -> None:
        super().__init__(min_length=0, max_length=64)  # of samples

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class Actions(spaces.Space[Any]):
    """Whatever a model emits, since a malformed action is a step too. A sample is a click."""

    _CLICKS = {
        "carrel": '{"action": "click", "x": %d, "y": %d}',
        "anthropic": '{"action": "left_click", "coordinate": [%d, %d]}',
        "openai": '{"type": "click", "button": "left", "x": %d, "y": %d}',
        "gemini": '{"name": "click", "args": {"x": %d, "y": %d}}',
        "ui-tars": "click(point='<point>%d %d</point>')",
        "ui-tars-1.5": "click(point='<point>%d %d</point>')",
        "pyautogui": "pyautogui.click(%d, %d)",
    }

    def __init__(self, dialect: dialects.Name, size: tuple[int, int]) -> None:
        super().__init__()
        self.dialect = dialect
        self._extent = (1000, 1000) if dialect in ("gemini", "ui-tars") else size

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return self._CLICKS[self.dialect] % tuple(self.np_random.integers(self._extent))

    def contains(self, x: Any) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Actions) and other.dialect == self.dialect

    def __repr__(self) -> str:
        return f"Actions({self.dialect!r})"


def _screen_of(tasks: dict[str, Json], given: str | None) -> tuple[int, int]:
    screens = {given or task.get("screen", _USUAL_SCREEN) for task in tasks.values()}
    if len(screens) > 1:
        raise InvalidRequest(f"The tasks have the screens {sorted(screens)}. Give screen=...")
    width, _, height = (screen := screens.pop()).partition("x")
    if not (width.isdecimal() and height.isdecimal()):
        raise InvalidRequest(f"A screen is such as {_USUAL_SCREEN}, not {screen!r}.")
    return int(width), int(height)


class DesktopEnv(gymnasium.Env[Json, Any]):
    """Episodes of a bundle's task. With several tasks, or none named, each reset draws one.

    The reward is 0 until the action `done`, or step `max_steps`, and then it is the grade's.
    `carrel` is a client or a Ray pool to use in place of a local server.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}

    def __init__(
        self,
        bundle: str | os.PathLike[str],
        task: str | Sequence[str] | None = None,
        *,
        dialect: dialects.Name = "carrel",
        max_steps: int = 50,
        carrel: Starter | None = None,
        render_mode: str | None = None,
        start: StartOptions | None = None,
    ) -> None:
        start = start or {}
        self._episodes = Environment(bundle, task, dialect, max_steps, carrel, start)
        self._size = width, height = _screen_of(self._episodes.tasks, start.get("screen"))
        self._screen = Image.new("RGB", self._size)
        self.render_mode = render_mode
        self.action_space = Actions(dialect, self._size)
        pixels = spaces.Box(0, 255, (height, width, 3), np.uint8)
        self.observation_space = spaces.Dict(screenshot=pixels, prompt=AnyText(), message=AnyText())
        made_with = {"bundle": bundle, "task": task, "dialect": dialect, "max_steps": max_steps}
        self.spec = dataclasses.replace(gymnasium.spec(ID), kwargs=made_with | {"start": start})

    def _observe(self, outcome: Outcome) -> tuple[Json, Json]:
        # A zoom may be narrower or lower than the screen, and the crop pads it.
        picture = Image.open(io.BytesIO(outcome.screenshot.data))
        self._screen = picture.convert("RGB").crop((0, 0, *self._size))
        texts = {"prompt": outcome.prompt, "message": outcome.message}
        graded = (
            {"score": outcome.grade.score, "checks": outcome.grade.results} if outcome.grade else {}
        )
        return {"screenshot": np.array(self._screen), **texts}, {"task": outcome.task, **graded}

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Json, Json]:
        """`options` may name the episode's `task`."""
        super().reset(seed=seed)
        task = (options or {}).get("task")
        return self._observe(
            self._episodes.reset(task, lambda all: str(self.np_random.choice(all)))
        )

    def step(self, action: Any) -> tuple[Json, float, bool, bool, Json]:
        outcome = self._episodes.step(action)
        observation, info = self._observe(outcome)
        reward = float(outcome.grade.reward) if outcome.grade else 0.0
        return observation, reward, outcome.terminated, outcome.truncated, info

    def render(self) -> Any:
        return np.array(self._screen) if self.render_mode else None

    def close(self) -> None:
        self._episodes.close()


class DesktopVectorEnv(VectorEnv[Any, Any, Any]):
    """Several `DesktopEnv` on one server, stepped side by side.

    A member whose episode has ended takes its next step as a reset. After an exception, reset all.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        bundle: str | os.PathLike[str],
        num_envs: int,
        task: str | Sequence[str] | None = None,
        *,
        carrel: Starter | None = None,
        **options: Any,
    ) -> None:
        if num_envs < 1:
            raise ValueError(f"num_envs must be 1 or more, not {num_envs}.")
        self._threads = ThreadPoolExecutor(num_envs)
        self._own = None if carrel else Carrel()
        try:
            shared = carrel or self._own
            self.envs = [
                DesktopEnv(bundle, task, carrel=shared, **options) for _ in range(num_envs)
            ]
        except BaseException:
            self.envs = []
            self.close()
            raise
        self.num_envs = num_envs
        self.single_observation_space = self.envs[0].observation_space
        self.single_action_space = self.envs[0].action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._ended = np.zeros(num_envs, bool)

    def _each(self, work: Callable[[int, DesktopEnv], Any]) -> list[Any]:
        futures = [self._threads.submit(work, *member) for member in enumerate(self.envs)]
        wait(futures)
        return [future.result() for future in futures]

    def _batch(self, observations: Sequence[Json], infos: Sequence[Json]) -> tuple[Any, Json]:
        space, merged = self.single_observation_space, Json()
        for index, info in enumerate(infos):
            merged = self._add_info(merged, info, index)
        room: Any = create_empty_array(space, self.num_envs)
        return concatenate(space, observations, room), merged

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Any, Json]:
        super().reset(seed=seed)
        seeds = [None if seed is None else seed + index for index in range(self.num_envs)]
        begun = self._each(lambda index, env: env.reset(seed=seeds[index], options=options))
        self._ended[:] = False
        return self._batch(*zip(*begun, strict=True))

    def step(self, actions: Sequence[Any]) -> tuple[Any, Any, Any, Any, Json]:
        if len(actions) != self.num_envs:
            raise ValueError(f"Give {self.num_envs} actions, one for each member.")

        def advance(index: int, env: DesktopEnv) -> tuple[Json, float, bool, bool, Json]:
            if not self._ended[index]:
                return env.step(actions[index])
            observation, info = env.reset()
            return observation, 0.0, False, False, info

        observations, *columns, infos = zip(*self._each(advance), strict=True)
        rewards, terminated, truncated = map(np.array, columns)
        self._ended = terminated | truncated
        observation, info = self._batch(observations, infos)
        return observation, rewards, terminated, truncated, info

    def close_extras(self, **_: Any) -> None:
        for env in self.envs:
            env.close()
        if self._own:
            self._own.close()
        self._threads.shutdown()
