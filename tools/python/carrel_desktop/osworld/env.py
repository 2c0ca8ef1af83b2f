# mypy: allow-subclassing-any
"""OSWorld's `DesktopEnv`, on a carrel computer.

The harness goes on after a step that has failed, and so turns a lack into a score. This subclass
leaves its work as it is, and raises wherever the score would not be the agent's own.
"""

from typing import Any
from unittest import mock

from desktop_env import desktop_env as harness

from .. import ExecutionFailure
from .._result import Json
from ._provider import Provider
from ._support import Unsupported, is_feasible, lacks

_OPENING_MS = 2000
_SETTLE_MS = 30_000


class DesktopEnv(harness.DesktopEnv):
    """Takes OSWorld's arguments. `provider_name` and `path_to_vm` are ignored."""

    provider: Provider

    def __init__(
        self, provider_name: str = "", region: str | None = None, path_to_vm: str = "", **rest: Any
    ) -> None:
        self._tried: set[str] = set()
        self._is_set_up = False
        provider = Provider()
        # The harness has a fixed list of providers. To it, "docker" is one that starts clean.
        with mock.patch.object(harness, "create_vm_manager_and_provider") as create:
            create.return_value = provider, provider
            super().__init__("docker", region, None, **rest)

    def _set_up(self, task: Json) -> None:
        super().reset(task)
        self.is_environment_used = True
        self.provider.computer.wait(_OPENING_MS, settle=True, settle_ms=_SETTLE_MS)
        if faults := self.provider.take_faults():
            raise Unsupported(f"its set-up failed: {faults[0]['what'].strip()}")

    def _try_untouched(self, task: Json) -> None:
        """Grades an episode in which nothing was done."""
        self._set_up(task)
        try:
            score = super().evaluate()
        except Exception:  # many evaluators fail on a file that only the solution makes
            score = 0
        self._refuse_if_lacking()
        if score:
            raise Unsupported(f"it scores {score} with no action")

    def _refuse_if_lacking(self) -> None:
        """Other faults, such as a window that is gone, may be the agent's doing."""
        for fault in self.provider.take_faults():
            if fault["missing"]:
                raise Unsupported(f"its evaluator failed: {fault['what'].strip()}")

    def reset(self, task_config: Json | None = None, seed: Any = None, options: Any = None) -> Any:
        """Raises `Unsupported`. A task's first reset also tries it untouched, and takes longer."""
        self._is_set_up = False
        if task_config is None:
            return super().reset()
        if reasons := list(dict.fromkeys(lacks(task_config))):
            raise Unsupported("; ".join(reasons))
        if is_feasible(task_config) and task_config["id"] not in self._tried:
            self._try_untouched(task_config)
            self._tried.add(task_config["id"])
        self._set_up(task_config)
        self._is_set_up = True
        return self._get_obs()

    def _get_obs(self) -> Any:
        observation = super()._get_obs()
        if observation["screenshot"] is None:
            raise ExecutionFailure("The computer gave no screenshot.")
        return observation

    def evaluate(self) -> Any:
        if not self._is_set_up:
            raise Unsupported("no task is set up, so there is nothing to score")
        self.provider.take_faults()  # those are the agent's
        score = super().evaluate()
        self._refuse_if_lacking()
        return score
