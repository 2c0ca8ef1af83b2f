"""Calls of pyautogui, as OSWorld's agents write them, and its words WAIT, DONE and FAIL.

The verbs have pyautogui's parameters, in its order. Those that only pace an input are ignored.
"""

import re
import textwrap
from functools import partial

from .._result import Json
from . import _plan
from ._calls import read_calls
from ._plan import MalformedAction, Plan, Size, do, list_of, number_of, text_of

_FENCED = re.compile(r"^```\w*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_WORDS = {"WAIT": _plan.wait(2), "DONE": Plan.finished(), "FAIL": Plan.finished("FAIL")}
_MOST_PRESSES = 256


def _at(x: object, y: object) -> Json:
    return _plan.pair(x, "x") if isinstance(x, list | tuple) else _plan.point(x, y)


def _button(name: object) -> str:
    name = text_of(name, "button")
    return {"primary": "left", "secondary": "right"}.get(name, name)


def _click(
    x: object = None,
    y: object = None,
    clicks: object = 1,
    interval: object = 0,
    button: object = "left",
    duration: object = 0,
) -> Plan:
    return do("click", button=_button(button), count=clicks, **_at(x, y))


def _clicks(
    count: int,
    /,
    x: object = None,
    y: object = None,
    interval: object = 0,
    button: object = "left",
    duration: object = 0,
) -> Plan:
    return _click(x, y, count, button=button)


def _half_click(
    action: str,
    /,
    x: object = None,
    y: object = None,
    button: object = "left",
    duration: object = 0,
) -> Plan:
    return do(action, button=_button(button), **_at(x, y))


def _drag_to(x: object, y: object = None, duration: object = 0, *, button: object = "left") -> Plan:
    return _plan.drag([_at(x, y)], button=_button(button))


def _scroll(ahead: str, back: str, /, clicks: object, x: object = None, y: object = None) -> Plan:
    notches = number_of(clicks, "clicks")
    return _plan.scroll(ahead if notches > 0 else back, abs(notches), _at(x, y))


def _press(keys: object, presses: object = 1, interval: object = 0) -> Plan:
    names = [keys] if isinstance(keys, str) else list_of(keys, "keys")
    times = round(number_of(presses, "presses"))
    if not 0 <= times * len(names) <= _MOST_PRESSES:
        raise MalformedAction(f"Press at most {_MOST_PRESSES} keys at a time.")
    if len(names) == 1 and 0 < times <= 100:
        return do("key", keys=[text_of(names[0], "A key")], repeat=times)
    return sum((do("key", keys=[text_of(name, "A key")]) for name in names * times), Plan())


def _write(message: object, interval: object = 0) -> Plan:
    return _plan.type_text(message) if isinstance(message, str) else _press(message)


def _hotkey(*keys: object, interval: object = 0) -> Plan:
    names = list_of(keys[0], "keys") if len(keys) == 1 and not isinstance(keys[0], str) else keys
    return do("key", keys=[text_of(name, "A key") for name in names])


_VERBS: _plan.Verbs = {
    "click": _click,
    "leftClick": lambda x=None, y=None, interval=0, duration=0: _click(x, y),
    "rightClick": lambda x=None, y=None, interval=0, duration=0: _click(x, y, button="right"),
    "middleClick": lambda x=None, y=None, interval=0, duration=0: _click(x, y, button="middle"),
    "doubleClick": partial(_clicks, 2),
    "tripleClick": partial(_clicks, 3),
    "mouseDown": partial(_half_click, "mouse_down"),
    "mouseUp": partial(_half_click, "mouse_up"),
    "moveTo": lambda x, y=None, duration=0: do("move", **_at(x, y)),
    "dragTo": _drag_to,
    "scroll": partial(_scroll, "up", "down"),
    "vscroll": partial(_scroll, "up", "down"),
    "hscroll": partial(_scroll, "right", "left"),
    "write": _write,
    "typewrite": _write,
    "press": _press,
    "hotkey": _hotkey,
    "keyDown": lambda key: do("key_down", keys=[text_of(key, "key")]),
    "keyUp": lambda key: do("key_up", keys=[text_of(key, "key")]),
    "position": lambda: do("pointer"),
    "screenshot": lambda: Plan(),
    "sleep": lambda seconds: _plan.wait(seconds),
    "time.sleep": lambda seconds: _plan.wait(seconds),
    "pyperclip.copy": lambda text: do("set_clipboard", text=text_of(text, "text")),
}


def translate(action: str, _: Size) -> Plan:
    code = textwrap.dedent("\n".join(_FENCED.findall(action)) or action)
    if (word := code.strip("` \n")) in _WORDS:
        return _WORDS[word]
    plan = Plan()
    for name, positional, named in read_calls(code):
        plan += _plan.call(_VERBS, name.removeprefix("pyautogui."), named, *positional)
    return plan
