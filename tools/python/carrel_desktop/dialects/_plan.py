"""What all dialects build on: checked values, and the steps for each kind of input.

Only what translation depends on is checked here. The server checks the rest.
"""

import inspect
import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, cast

from .._result import Json

Size = tuple[int, int]
Verbs = Mapping[str, Callable[..., "Plan"]]

PIXELS_PER_NOTCH = 120
_LARGEST_NUMBER = 1e9
_MOST_CHARACTERS = 65_536  # of an answer, for the server
_MOST_NOTCHES, _NOTCHES_PER_STEP = 1000, 100
_LONGEST_WAIT_MS, _WAIT_PER_STEP_MS = 300_000, 60_000


class MalformedAction(ValueError):
    """Its text is meant for the model."""


@dataclass(frozen=True)
class Plan:
    steps: list[Json] = field(default_factory=list)
    done: bool = False
    answer: str | None = None

    def __add__(self, other: "Plan") -> "Plan":
        ending = other if other.done else self
        return Plan(self.steps + other.steps, ending.done, ending.answer)

    @staticmethod
    def finished(answer: str | None = None) -> "Plan":
        return Plan(done=True, answer=answer)

    @property
    def ends_in_picture(self) -> bool:
        return bool(self.steps) and self.steps[-1].get("action") in ("screenshot", "zoom")


def call(verbs: Verbs, name: object, named: object, *positional: object) -> Plan:
    """A verb's signature says what it takes. A null counts as left out."""
    if not isinstance(name, str) or name not in verbs:
        raise MalformedAction(f"There is no action {reprlib.repr(name)}. Use {', '.join(verbs)}.")
    given = {key: value for key, value in object_of(named, name).items() if value is not None}
    try:
        inspect.signature(verbs[name]).bind(*positional, **given)
    except TypeError as error:
        raise MalformedAction(f"{name}: {ascii(str(error))[1:-1][:200]}.") from None
    return verbs[name](*positional, **given)


def _wrong(what: str, wanted: str, value: object) -> MalformedAction:
    return MalformedAction(f"{what} must be {wanted}, not {reprlib.repr(value)}.")


def number_of(value: object, what: str) -> float:
    try:
        is_numeric = isinstance(value, Real | str) and not isinstance(value, bool)
        number = float(cast(Real, value)) if is_numeric else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not abs(number) < _LARGEST_NUMBER:
        raise MalformedAction(f"{what} must be a number of a sensible size.")
    return number


def text_of(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise _wrong(what, "text", value)
    if len(value) > _MOST_CHARACTERS or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in value):
        raise _wrong(what, f"valid Unicode, of at most {_MOST_CHARACTERS} characters", value)
    return value


def as_answer(value: object) -> str:
    """In a form that the server takes, or a rambling model would get an error in place of a 0."""
    return str(value).replace("\0", "?").encode(errors="replace").decode()[:_MOST_CHARACTERS]


def list_of(value: object, what: str) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        raise _wrong(what, "a list", value)
    return list(value)


def object_of(value: object, what: str) -> Json:
    if not isinstance(value, dict):
        raise _wrong(f"The arguments of {what}", "an object", value)
    return value


def keys_of(value: object, what: str) -> list[str]:
    """For models that write each key in capitals, and mean no Shift by it."""
    keys = [
        text_of(key, what) for key in list_of([value] if isinstance(value, str) else value, what)
    ]
    return [key.lower() if len(key) == 1 else key for key in keys]


def point(x: object, y: object) -> Json:
    """Without either, it is where the pointer is."""
    return {} if x is None and y is None else {"x": number_of(x, "x"), "y": number_of(y, "y")}


def pair(value: object, what: str) -> Json:
    if value is None:
        return {}
    if len(both := list_of(value, what)) != 2 or None in both:
        raise _wrong(what, "[x, y]", value)
    return point(*both)


def do(action: str, /, **arguments: object) -> Plan:
    """One input, after which the screen is left to settle."""
    given = {name: value for name, value in arguments.items() if value is not None}
    return Plan([{"action": action, "settle": True, **given}])


def drag(points: Sequence[Json], **more: object) -> Plan:
    if not all(points):
        raise MalformedAction("Each point of a drag needs x and y.")
    space = {key: value for each in points for key, value in each.items() if key not in ("x", "y")}
    return do("drag", path=[[each["x"], each["y"]] for each in points], **space, **more)


def type_text(text: object, enter: object = False) -> Plan:
    whole = text_of(text, "The text") + ("\n" if enter is True else "")
    return do("type", text=whole) if whole else Plan()


def scroll(direction: object, notches: object, at: Json, modifiers: object = None) -> Plan:
    count = round(number_of(notches, "The amount"))
    if not 0 <= count <= _MOST_NOTCHES:
        raise MalformedAction(f"A scroll must be of 0 to {_MOST_NOTCHES} notches, not {count}.")
    plan = Plan()
    for done in range(0, count, _NOTCHES_PER_STEP):
        amount = min(count - done, _NOTCHES_PER_STEP)
        plan += do("scroll", direction=direction, amount=amount, modifiers=modifiers, **at)
    return plan


def notches_for(pixels: float) -> int:
    """Any distance at all turns the wheel."""
    return max(1, round(abs(pixels) / PIXELS_PER_NOTCH)) if pixels else 0


def wait(seconds: object) -> Plan:
    ms = round(number_of(seconds, "The time") * 1000)
    if not 0 <= ms <= _LONGEST_WAIT_MS:
        raise MalformedAction(f"A wait must be of 0 to {_LONGEST_WAIT_MS // 1000} seconds.")
    starts = range(0, ms, _WAIT_PER_STEP_MS)
    return Plan([{"action": "wait", "ms": min(ms - done, _WAIT_PER_STEP_MS)} for done in starts])
