"""UI-TARS's text: "Thought: ...", and then "Action: ..."."""

import re
from collections.abc import Callable

from .._result import Json
from . import _plan
from ._calls import Call, read_calls
from ._plan import MalformedAction, Plan, Size, do, keys_of, text_of

_PATCH_PIXELS = 28
_FINE_SCALE = 1_000_000
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
# The models often leave quotes and line ends in a text unescaped.
_LOOSE_TEXT = re.compile(r"(type|finished)\(content='(.*)'\)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t"}

Place = Callable[[float, float], Json]


def _calls(action: str) -> list[Call]:
    found = re.search(r"^\s*Action:", action, re.MULTILINE) or re.search("Action:", action)
    code = action[found.end() if found else 0 :].strip()
    try:
        return list(read_calls(code))
    except MalformedAction:
        if not (loose := _LOOSE_TEXT.fullmatch(code)) or re.search(r"'\)\s*\n", code):
            raise
    text = re.sub(r"\\(['\"nt\\])", lambda escape: _ESCAPES.get(escape[1], escape[1]), loose[2])
    return [Call(loose[1], [], {"content": text})]


def _keys(action: str) -> Callable[[object], Plan]:
    return lambda key: do(action, keys=keys_of(text_of(key, "key").split(), "key"))


def _verbs(place: Place) -> _plan.Verbs:
    def at(spelt: object) -> Json:
        """A point, or the middle of a box, in whatever brackets or tags."""
        numbers = [_plan.number_of(each, "A point") for each in _NUMBER.findall(str(spelt))]
        if len(numbers) not in (2, 4):
            raise MalformedAction("Write a point as point='<point>x y</point>'.")
        return place((numbers[0] + numbers[-2]) / 2, (numbers[1] + numbers[-1]) / 2)

    def pointing(action: str, **how: object) -> Callable[..., Plan]:
        return lambda point=None, start_box=None: do(action, **how, **at(point or start_box))

    def drag(
        start_point: object = None,
        end_point: object = None,
        start_box: object = None,
        end_box: object = None,
    ) -> Plan:
        return _plan.drag([at(start_point or start_box), at(end_point or end_box)])

    def scroll(direction: object, point: object = None, start_box: object = None) -> Plan:
        return _plan.scroll(direction, 5, at(point or start_box) if point or start_box else {})

    return {
        "click": pointing("click"),
        "left_single": pointing("click"),
        "left_double": pointing("click", count=2),
        "right_single": pointing("click", button="right"),
        "hover": pointing("move"),
        "drag": drag,
        "select": drag,
        "scroll": scroll,
        "type": lambda content: _plan.type_text(content),
        "hotkey": _keys("key"),
        "press": _keys("key_down"),
        "keydown": _keys("key_down"),
        "release": _keys("key_up"),
        "keyup": _keys("key_up"),
        "wait": lambda: _plan.wait(5),
        "finished": lambda content="": Plan.finished(text_of(content, "content") or None),
        "call_user": lambda: Plan.finished(),
    }


def _translate(action: str, place: Place) -> Plan:
    verbs = _verbs(place)
    plans = [_plan.call(verbs, name, named, *values) for name, values, named in _calls(action)]
    return sum(plans, Plan())


def translate(action: str, _: Size) -> Plan:
    """For the models on Qwen2-VL, whose points are 0 to 1000."""
    return _translate(action, lambda x, y: {"x": x, "y": y, "space": "norm"})


def translate_resized(action: str, size: Size) -> Plan:
    """For those on Qwen2.5-VL, which see the picture resized to whole patches."""
    width, height = (max(1, round(side / _PATCH_PIXELS)) * _PATCH_PIXELS for side in size)

    def place(x: float, y: float) -> Json:
        fine = {"x": x / width * _FINE_SCALE, "y": y / height * _FINE_SCALE}
        return fine | {"space": "norm", "norm_scale": _FINE_SCALE}

    return _translate(action, place)
