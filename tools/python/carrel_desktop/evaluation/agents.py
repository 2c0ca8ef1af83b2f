"""The agents that are built in, and how any other is found and called."""

import asyncio
import importlib
import inspect
import json
import os
import random
import string
import sys
import threading
from collections.abc import Callable
from typing import Any

from .. import Computer, InvalidRequest, dialects, read_tasks

Agent = Callable[[Computer, str], object]

_RANDOM_STEPS = 10
_REST_MS = 10_000


def solution(computer: Computer, prompt: str) -> str | None:
    """Plays the task's own solution, and gives the answer that it expects. It should pass."""
    assert computer.bundle and computer.task
    task = read_tasks(computer.bundle, [computer.task])[computer.task]
    answers = [check["value"] for check in task["checks"] if check["kind"] == "answer_equals"]
    if not task.get("solution") and not answers:
        raise InvalidRequest(f"The task {computer.task} has no solution to play.")
    computer.wait(0, settle=True, settle_ms=_REST_MS)  # as a proof does
    for steps in dialects.batches(task.get("solution", [])):
        computer.batch(steps)
    if not answers:
        return None
    answer = answers[0][0] if isinstance(answers[0], list) else answers[0]
    return answer if isinstance(answer, str) else json.dumps(answer)


def at_random(computer: Computer, prompt: str) -> None:
    """Clicks, types and saves blindly. A task that it passes is too easy to pass."""
    for _ in range(_RANDOM_STEPS):
        point = {"x": random.randrange(1000), "y": random.randrange(1000), "space": "norm"}
        actions = [
            {"action": "click", **point},
            {"action": "scroll", "direction": random.choice(["up", "down"]), **point},
            {"action": "type", "text": "".join(random.choices(string.ascii_lowercase, k=5))},
            {"action": "key", "keys": random.choice(["Enter", "Tab", "Delete", "ctrl+s"])},
        ]
        computer.step(random.choice(actions))


BUILT_IN: dict[str, Agent] = {"solution": solution, "random": at_random}


def _on_one_loop(agent: Callable[..., Any]) -> Agent:
    """All episodes share an event loop, since a model's client is bound to the first it meets."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="carrel-agents", daemon=True).start()

    def blocking(computer: Computer, prompt: str) -> object:
        return asyncio.run_coroutine_threadsafe(agent(computer.as_async(), prompt), loop).result()

    return blocking


def load(name: str) -> Agent:
    if name in BUILT_IN:
        return BUILT_IN[name]
    module, _, function = name.partition(":")
    if not (module and function):
        raise InvalidRequest(f"--agent takes MODULE:FUNCTION, solution or random, not {name!r}.")
    sys.path.insert(0, os.getcwd())
    try:
        agent: Agent = getattr(importlib.import_module(module), function)
        inspect.signature(agent).bind("computer", "prompt")
    except (ImportError, AttributeError, TypeError) as error:
        raise InvalidRequest(
            f"Cannot use {name}: {error}. An agent is a function of (computer, prompt), in a "
            "module of the working folder or on PYTHONPATH."
        ) from None
    is_async = any(map(inspect.iscoroutinefunction, (agent, type(agent).__call__)))
    return _on_one_loop(agent) if is_async else agent
