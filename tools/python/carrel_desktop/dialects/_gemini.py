"""Gemini's computer use, old functions and new: a `FunctionCall`, or the `Part` that holds it."""

from functools import partial

from .._result import Json
from . import _plan
from ._plan import Plan, do, keys_of, notches_for, number_of, object_of, text_of

_COMMENTARY = ("intent", "safety_decision")


def _at(x: object, y: object) -> Json:
    return _plan.point(x, y) | {"space": "norm"}


def _click(button: str, count: int, /, x: object, y: object) -> Plan:
    return do("click", button=button, count=count, **_at(x, y))


def _at_point(action: str, /, x: object, y: object) -> Plan:
    return do(action, **_at(x, y))


def _press(action: str, /, key: object) -> Plan:
    return do(action, keys=text_of(key, "key"))


def _chord(keys: object) -> Plan:
    if isinstance(keys, str):  # "Control+A", or "Control++"
        keys = [key or "+" for key in keys.replace("++", "+").split("+")]
    return do("key", keys=keys_of(keys, "keys"))


def _type_at(
    x: object,
    y: object,
    text: object,
    press_enter: object = True,
    clear_before_typing: object = True,
) -> Plan:
    plan = do("click", **_at(x, y))
    if clear_before_typing is True:
        plan += do("key", keys="ctrl+a BackSpace")
    return plan + _plan.type_text(text, press_enter)


def _drag(**given: object) -> Plan:
    def either(name: str, older: str) -> float:
        return number_of(given.get(name, given.get(older)), name)

    start = _at(either("start_x", "x"), either("start_y", "y"))
    end = _at(either("end_x", "destination_x"), either("end_y", "destination_y"))
    return _plan.drag([start, end])


def _scroll(
    usual: int,
    /,
    x: object,
    y: object,
    direction: object,
    magnitude: object = None,
    magnitude_in_pixels: object = None,
) -> Plan:
    pixels = next(each for each in (magnitude_in_pixels, magnitude, usual) if each is not None)
    return _plan.scroll(direction, notches_for(number_of(pixels, "magnitude")), _at(x, y))


def _navigate(url: object) -> Plan:
    return do("key", keys="ctrl+l") + _plan.type_text(url, enter=True)


_VERBS: _plan.Verbs = {
    "click": partial(_click, "left", 1),
    "click_at": partial(_click, "left", 1),
    "double_click": partial(_click, "left", 2),
    "triple_click": partial(_click, "left", 3),
    "middle_click": partial(_click, "middle", 1),
    "right_click": partial(_click, "right", 1),
    "move": partial(_at_point, "move"),
    "hover_at": partial(_at_point, "move"),
    "mouse_down": partial(_at_point, "mouse_down"),
    "mouse_up": partial(_at_point, "mouse_up"),
    "drag_and_drop": _drag,
    "scroll": partial(_scroll, 300),
    "scroll_at": partial(_scroll, 800),
    "scroll_document": lambda direction: _scroll(800, 500, 500, direction),
    "type": lambda text, press_enter=False: _plan.type_text(text, press_enter),
    "type_text_at": _type_at,
    "press_key": partial(_press, "key"),
    "key_down": partial(_press, "key_down"),
    "key_up": partial(_press, "key_up"),
    "hotkey": _chord,
    "key_combination": _chord,
    "wait": lambda seconds=1: _plan.wait(seconds),
    "wait_5_seconds": lambda: _plan.wait(5),
    "take_screenshot": lambda: Plan(),
    "open_web_browser": lambda: Plan(),  # a bundle's browser is open already
    "navigate": _navigate,
    "go_back": lambda: do("key", keys="alt+Left"),
    "go_forward": lambda: do("key", keys="alt+Right"),
}


def translate(action: Json) -> Plan:
    call = object_of(action.get("function_call") or action.get("functionCall") or action, "a call")
    given = object_of(call.get("args") or {}, "a call")
    arguments = {name: value for name, value in given.items() if name not in _COMMENTARY}
    return _plan.call(_VERBS, call.get("name"), arguments)
