"""OpenAI's computer tool: a `computer_call`, or one of its actions."""

from .._result import Json
from . import _plan
from ._plan import Plan, do, keys_of, list_of, notches_for, number_of, object_of, pair, point


def _held(keys: object) -> list[str] | None:
    return keys_of(keys, "keys") if keys else None


def _click(x: object, y: object, button: object = "left", keys: object = None) -> Plan:
    return do("click", button=button, modifiers=_held(keys), **point(x, y))


def _double_click(x: object, y: object, keys: object = None) -> Plan:
    return do("click", count=2, modifiers=_held(keys), **point(x, y))


def _drag(path: object, keys: object = None) -> Plan:
    points = [
        point(each.get("x"), each.get("y")) if isinstance(each, dict) else pair(each, "A point")
        for each in list_of(path, "path")
    ]
    return _plan.drag(points, modifiers=_held(keys))


def _scroll(
    x: object, y: object, scroll_x: object = 0, scroll_y: object = 0, keys: object = None
) -> Plan:
    right, down = number_of(scroll_x, "scroll_x"), number_of(scroll_y, "scroll_y")
    at, held = point(x, y), _held(keys)
    vertical = _plan.scroll("down" if down > 0 else "up", notches_for(down), at, held)
    return vertical + _plan.scroll("right" if right > 0 else "left", notches_for(right), at, held)


_VERBS: _plan.Verbs = {
    "click": _click,
    "double_click": _double_click,
    "drag": _drag,
    "move": lambda x, y, keys=None: do("move", modifiers=_held(keys), **point(x, y)),
    "scroll": _scroll,
    "keypress": lambda keys: do("key", keys=keys_of(keys, "keys")),
    "type": lambda text: _plan.type_text(text),
    "wait": lambda ms=1000: _plan.wait(number_of(ms, "ms") / 1000),
    "screenshot": lambda: Plan(),
}


def translate(action: Json) -> Plan:
    actions = [action]
    if action.get("type") == "computer_call":
        actions = list_of(action.get("actions") or [action.get("action")], "actions")
    plan = Plan()
    for each in actions:
        arguments = dict(object_of(each, "an action"))
        plan += _plan.call(_VERBS, arguments.pop("type", None), arguments)
    return plan
