"""Anthropic's computer tool, in each version: a `tool_use` block, or its `input`."""

from functools import partial

from .._result import Json
from . import _plan
from ._plan import Plan, do, list_of, number_of, object_of, pair, text_of


def _held(keys: object) -> list[str] | None:
    return text_of(keys, "text").split("+") if keys else None


def _click(
    button: str, count: int, /, coordinate: object = None, text: object = None, key: object = None
) -> Plan:
    at = pair(coordinate, "coordinate")
    return do("click", button=button, count=count, modifiers=_held(text or key), **at)


def _drag(coordinate: object, start_coordinate: object = None, text: object = None) -> Plan:
    start = [] if start_coordinate is None else [pair(start_coordinate, "start_coordinate")]
    return _plan.drag([*start, pair(coordinate, "coordinate")], modifiers=_held(text))


def _scroll(
    scroll_direction: object, scroll_amount: object, coordinate: object = None, text: object = None
) -> Plan:
    return _plan.scroll(
        scroll_direction, scroll_amount, pair(coordinate, "coordinate"), _held(text)
    )


def _hold_key(text: object, duration: object) -> Plan:
    ms = round(number_of(duration, "duration") * 1000)
    return do("key", keys=text_of(text, "text"), duration_ms=ms)


def _zoom(region: object) -> Plan:
    return do(
        "zoom", region=[number_of(n, "region") for n in list_of(region, "region")], format="png"
    )


_VERBS: _plan.Verbs = {
    "left_click": partial(_click, "left", 1),
    "right_click": partial(_click, "right", 1),
    "middle_click": partial(_click, "middle", 1),
    "back_click": partial(_click, "back", 1),  # these two are Inspect's
    "forward_click": partial(_click, "forward", 1),
    "double_click": partial(_click, "left", 2),
    "triple_click": partial(_click, "left", 3),
    "left_click_drag": _drag,
    "left_mouse_down": lambda coordinate=None: do("mouse_down", **pair(coordinate, "coordinate")),
    "left_mouse_up": lambda coordinate=None: do("mouse_up", **pair(coordinate, "coordinate")),
    "mouse_move": lambda coordinate: do("move", **pair(coordinate, "coordinate")),
    "scroll": _scroll,
    "type": lambda text: _plan.type_text(text),
    "key": lambda text, repeat=None: do("key", keys=text_of(text, "text"), repeat=repeat),
    "hold_key": _hold_key,
    "wait": lambda duration=1: _plan.wait(duration),
    "cursor_position": lambda: do("pointer"),
    "screenshot": lambda: Plan(),
    "zoom": _zoom,
}


def translate(action: Json) -> Plan:
    arguments = dict(object_of(action.get("input", action), "the tool"))
    # In a toolset, each action is a tool of its own.
    name = arguments.pop("action", action.get("name"))
    return _plan.call(_VERBS, name, arguments)
