"""Turns the actions that models emit into carrel's batch steps. Nothing here is ever executed."""

import json
from collections.abc import Callable, Iterator
from typing import Literal, get_args

from .._result import Json
from . import _anthropic, _carrel, _gemini, _openai, _pyautogui, _ui_tars
from ._plan import MalformedAction, Plan, Size, as_answer, text_of

__all__ = [
    "NAMES",
    "MalformedAction",
    "Name",
    "Plan",
    "as_answer",
    "batches",
    "check",
    "report",
    "translate",
]

Name = Literal["carrel", "anthropic", "openai", "gemini", "ui-tars", "ui-tars-1.5", "pyautogui"]
NAMES: tuple[Name, ...] = get_args(Name)

_BATCH_STEPS = 64
_MOST_STEPS = 256
_OF_JSON: dict[str, Callable[[Json], Plan]] = {
    "carrel": _carrel.translate,
    "anthropic": _anthropic.translate,
    "openai": _openai.translate,
    "gemini": _gemini.translate,
}
_OF_TEXT: dict[str, Callable[[str, Size], Plan]] = {
    "ui-tars": _ui_tars.translate,
    "ui-tars-1.5": _ui_tars.translate_resized,
    "pyautogui": _pyautogui.translate,
}


def check(dialect: str) -> None:
    if dialect not in NAMES:
        raise ValueError(f"There is no dialect {dialect!r}. Choose one of {', '.join(NAMES)}.")


def translate(action: object, dialect: Name, size: Size = (1280, 800)) -> Plan:
    """`size` is that of the picture which the model saw. Raises MalformedAction."""
    check(dialect)
    plan = Plan()
    for each in _split(action, dialect):
        if plan.done:
            raise MalformedAction("No action can follow the one that ends the episode.")
        plan += _translate_one(each, dialect, size)
    if len(plan.steps) > _MOST_STEPS:
        raise MalformedAction(f"That is more than {_MOST_STEPS} inputs. Send fewer at a time.")
    try:
        json.dumps(plan.steps, allow_nan=False, default=lambda value: value.tolist())
    except (AttributeError, TypeError, ValueError, RecursionError):
        raise MalformedAction("The action has a value that JSON cannot hold.") from None
    return plan


def _is_done(action: object) -> bool:
    return isinstance(action, str) and action.strip().lower() == "done"


def _split(action: object, dialect: Name) -> list[object]:
    if isinstance(action, str) and dialect in _OF_JSON and not _is_done(action):
        try:
            action = json.loads(action)
        except (ValueError, RecursionError) as error:
            raise MalformedAction(f"The action is not JSON: {error}.") from None
    actions = list(action) if isinstance(action, list | tuple) else [action]
    if not actions:
        raise MalformedAction("The list of actions is empty.")
    return actions


def _translate_one(action: object, dialect: Name, size: Size) -> Plan:
    if hasattr(action, "model_dump"):  # an object of a vendor's SDK
        action = action.model_dump(exclude_none=True)
    if _is_done(action):
        return Plan(done=True)
    if isinstance(action, dict) and any(_is_done(action.get(key)) for key in ("action", "type")):
        answer = action.get("answer")
        answer = str(answer) if isinstance(answer, int | float) else answer
        return Plan.finished(None if answer is None else text_of(answer, "answer"))
    if dialect in _OF_TEXT:
        return _OF_TEXT[dialect](text_of(action, "The action"), size)
    if not isinstance(action, dict):
        raise MalformedAction(f"The action must be an object, not {type(action).__name__}.")
    return _OF_JSON[dialect](action)


def batches(steps: list[Json]) -> Iterator[list[Json]]:
    """As many steps at a time as the server takes."""
    return (steps[first : first + _BATCH_STEPS] for first in range(0, len(steps), _BATCH_STEPS))


def report(batch: Json) -> str | None:
    """What the steps of a batch's result have to tell a model, besides the screen."""
    lines = []
    for step in batch["steps"]:
        if step["action"] == "pointer":
            lines.append("X={x},Y={y}".format_map(step["result"]))
        elif step["action"] == "tool":
            lines.append(json.dumps(step["result"]["output"], ensure_ascii=False))
    return "\n".join(lines) or None
