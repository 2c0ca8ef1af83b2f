"""Models' actions reach an app as they were meant, and a malformed one is an observation."""

import json
import random

import pytest
from carrel_desktop import Carrel, CarrelError, dialects
from harness import Computer, probes, tasks
from harness.remote import ALICE

TEXT = 'it\'s "é" 東京 $(id)\n'


def norm(x, y):
    """Of the pixel's middle, so that it comes back as that pixel."""
    return (x + 0.5) / 1.28, (y + 0.5) / 0.8


def anthropic(a, b):
    def use(**arguments):
        return {"type": "tool_use", "id": "t", "name": "computer", "input": arguments}

    return [
        use(action="left_click", coordinate=a),
        {"name": "left_click_drag", "input": {"start_coordinate": a, "coordinate": b}},
        {"action": "key", "text": "ctrl+y"},
        json.dumps({"action": "type", "text": TEXT}),
    ]


def openai(a, b):
    path = [{"x": x, "y": y} for x, y in (a, b)]
    actions = [{"type": "drag", "path": path}, {"type": "keypress", "keys": ["CTRL", "Y"]}]
    return [
        {"type": "click", "button": "left", "x": a[0], "y": a[1], "keys": None},
        {"type": "computer_call", "call_id": "c", "actions": actions},
        {"type": "computer_call", "action": {"type": "type", "text": TEXT}},
    ]


def gemini(a, b):
    (x, y), (end_x, end_y) = norm(*a), norm(*b)
    ends = {"x": x, "y": y, "destination_x": end_x, "destination_y": end_y}
    return [
        {"name": "click", "args": {"x": x, "y": y, "intent": "Press the pad."}},
        {"function_call": {"name": "drag_and_drop", "args": ends}},
        {"name": "hotkey", "args": {"keys": ["Control", "Y"]}},
        {"name": "type", "args": {"text": TEXT[:-1], "press_enter": True}},
    ]


def ui_tars(a, b, place=norm):
    start, end = ("{} {}".format(*place(*each)) for each in (a, b))
    return [
        f"Thought: My next Action: is a click.\nAction: click(point='<point>{start}</point>')",
        f"Action: drag(start_box='({start.replace(' ', ',')})', end_box='<point>{end}</point>')",
        "Action: hotkey(key='ctrl y')",
        f"Action: type(content='{TEXT[:-1]}\\n')",
    ]


def ui_tars_resized(a, b):
    return ui_tars(a, b, lambda x, y: ((x + 0.5) * 1288 / 1280, (y + 0.5) * 812 / 800))


def pyautogui(a, b):
    return [
        f"import pyautogui\npyautogui.click({a[0]}, y={a[1]})",
        f"Now drag:\n```python\npyautogui.dragTo({b[0]}, {b[1]}, duration=0.5)\n```",
        f"pyautogui.hotkey('ctrl', 'y'); time.sleep(0); pyautogui.write({TEXT!r}, interval=0.1)",
    ]


def carrel(a, b):
    return [
        {"action": "click", "x": a[0], "y": a[1]},
        [{"action": "drag", "path": [a, b]}, {"action": "key", "keys": "ctrl+y"}],
        {"action": "type", "text": TEXT},
    ]


SCRIPTS = {
    "carrel": carrel,
    "anthropic": anthropic,
    "openai": openai,
    "gemini": gemini,
    "ui-tars": ui_tars,
    "ui-tars-1.5": ui_tars_resized,
    "pyautogui": pyautogui,
}


class AsHarness:
    """Lets the harness's probe start and read a computer of the package's client."""

    def __init__(self, client, alice):
        self.client, self.alice = client, alice

    def start(self, source):
        self.computer = self.client.start(source)
        return Computer(self.alice, self.computer.started)


def test_each_dialect_gives_the_app_the_same_input(listener, tmp_path):
    assert set(SCRIPTS) == set(dialects.NAMES)
    with Carrel(listener.url, token=ALICE) as client:
        both = AsHarness(client, listener.alice)
        probe = probes.Probe(probes.start(both, tmp_path, "tk"))
        a, b = (list(probe.at(*point).values()) for point in ((30, 40), (300, 120)))
        clicked, dragged = ["press 30 40", "release 30 40"], ["press 30 40", "release 300 120"]
        for dialect, script in SCRIPTS.items():
            steps = [both.computer.step(action, dialect) for action in script(a, b)]
            assert [step.error for step in steps if step.error or step.done] == []
            assert probe.take() == ([*clicked, *dragged, "key ctrl+y"], TEXT), dialect

        asked = both.computer.step({"action": "cursor_position"}, "anthropic")
        assert asked.text == "X={},Y={}".format(*b)
        zoomed = both.computer.step({"action": "zoom", "region": [0, 0, 64, 20]}, "anthropic")
        assert (zoomed.screenshot.width, zoomed.screenshot.height) == (1280, 400)


def wheel(direction, amount, **more):
    return {"action": "scroll", "direction": direction, "amount": amount, **more}


def key(keys, action="key", **more):
    return {"action": action, "keys": keys, **more}


AT = {"x": 1, "y": 2}
NORM = {**AT, "space": "norm"}
MEANINGS = [
    (
        "anthropic",
        {"action": "triple_click", "text": "ctrl+shift"},
        [{"action": "click", "button": "left", "count": 3, "modifiers": ["ctrl", "shift"]}],
    ),
    (
        "anthropic",
        {"action": "left_click_drag", "coordinate": [1, 2]},
        [{"action": "drag", "path": [[1, 2]]}],
    ),
    (
        "anthropic",
        {"action": "scroll", "scroll_direction": "up", "scroll_amount": 130},
        [wheel("up", 100), wheel("up", 30)],
    ),
    ("anthropic", {"action": "scroll", "scroll_direction": "up", "scroll_amount": 0}, []),
    ("anthropic", {"action": "hold_key", "text": "a", "duration": 2}, [key("a", duration_ms=2000)]),
    (
        "anthropic",
        {"action": "wait", "duration": 61},
        [{"action": "wait", "ms": 60_000}, {"action": "wait", "ms": 1000}],
    ),
    ("anthropic", {"action": "type", "text": ""}, []),
    (
        "openai",
        {"type": "scroll", **AT, "scroll_x": -10, "scroll_y": 360},
        [wheel("down", 3, **AT), wheel("left", 1, **AT)],
    ),
    ("gemini", {"name": "scroll_at", "args": {**AT, "direction": "up"}}, [wheel("up", 7, **NORM)]),
    ("gemini", {"name": "key_combination", "args": {"keys": "Control++"}}, [key(["Control", "+"])]),
    (
        "gemini",
        {"name": "type_text_at", "args": {**AT, "text": "a"}},
        [{"action": "click", **NORM}, key("ctrl+a BackSpace"), {"action": "type", "text": "a\n"}],
    ),
    ("ui-tars", "left_double(start_box='[0,0,2,4]')", [{"action": "click", "count": 2, **NORM}]),
    ("ui-tars", "scroll(point='<point>1 2</point>', direction='down')", [wheel("down", 5, **NORM)]),
    (
        "pyautogui",
        "pyautogui.scroll(3); pyautogui.scroll(-2, 1, 2)",
        [wheel("up", 3), wheel("down", 2, **AT)],
    ),
    ("pyautogui", "pyautogui.press('tab', presses=3)", [key(["tab"], repeat=3)]),
    ("pyautogui", "pyautogui.write(['a', 'enter'])", [key(["a"]), key(["enter"])]),
    (
        "pyautogui",
        "pyautogui.rightClick((1, 2))",
        [{"action": "click", "button": "right", "count": 1, **AT}],
    ),
]


@pytest.mark.parametrize(("dialect", "action", "steps"), MEANINGS)
def test_an_action_means(dialect, action, steps):
    planned = dialects.translate(action, dialect).steps
    assert [{k: v for k, v in step.items() if k != "settle"} for step in planned] == steps


@pytest.mark.parametrize(
    ("dialect", "action", "answer"),
    [
        *((dialect, "done", None) for dialect in dialects.NAMES),
        ("openai", {"type": "done", "answer": 6}, "6"),
        ("ui-tars", "Thought: No day 6.\nAction: finished(content='it's not')", "it's not"),
        ("pyautogui", "```DONE```", None),
        ("pyautogui", "FAIL", "FAIL"),
    ],
)
def test_an_action_ends_the_episode(dialect, action, answer):
    assert dialects.translate(action, dialect) == dialects.Plan([], True, answer)


MALFORMED = [
    ("carrel", {"action": "Reset"}, "not open to a model"),
    ("carrel", {"action": "click", "x": float("nan"), "y": 1}, "JSON"),
    ("carrel", {"action": "click", "x": 10**30, "y": 1}, "too big"),
    ("carrel", {"action": "done", "answer": "\ud800"}, "Unicode"),
    ("anthropic", "click the button", "not JSON"),
    ("anthropic", None, "must be an object"),
    ("anthropic", {"action": "teleport"}, "Use left_click"),
    ("anthropic", {"action": "left_click", "coordinate": [1]}, "[x, y]"),
    ("anthropic", {"action": "left_click", "coordinate": [5000, 1]}, "out_of_bounds"),
    ("anthropic", {"action": "key", "text": "NoSuchKey"}, "NoSuchKey"),
    ("anthropic", {"action": "type", "text": "a" * 10_001}, "10"),
    ("anthropic", {"action": "wait", "duration": 1e6}, "300 seconds"),
    ("openai", {"type": "click", "x": 1}, "'y'"),
    ("openai", {"type": "click", "x": 1, "y": 1, "button": "nose"}, "button"),
    ("gemini", {"name": "click", "args": {"x": 1001, "y": 1}}, "out_of_bounds"),
    ("ui-tars", "Thought: I am lost.", "cannot be parsed"),
    ("pyautogui", "pyautogui.write('a'); import os; os.system('touch ran')", "os.system"),
    ("pyautogui", "pyautogui.write(open('ran', 'w').name)", "literal"),
    ("pyautogui", "(" * 5000, "cannot be parsed"),
]


def test_a_malformed_action_is_an_observation_and_a_lost_computer_is_not(
    python_place, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with Carrel() as client:
        computer = client.start(tasks.editor(tmp_path / "bundle"))
        for dialect, action, cause in MALFORMED:
            step = computer.step(action, dialect)
            assert cause in step.error, (dialect, action)
            assert step.screenshot.png and not step.done
        assert not (tmp_path / "ran").exists()
        assert not computer.inspect("windows").windows[0]["title"].startswith("*")
        with pytest.raises(ValueError, match="Choose one of"):
            computer.step({}, "claude")

        computer.close()
        with pytest.raises(CarrelError):
            computer.step({"action": "click"})


@pytest.mark.filterwarnings("ignore:invalid escape")
def test_no_damage_to_an_action_raises_anything_else():
    dice = random.Random(1)
    odd = [
        None,
        True,
        -1,
        1e308,
        10**400,
        "",
        "\0",
        [],
        [[]],
        [None, 1],
        {},
        {1: 2},
        b"x",
        object(),
    ]

    def damaged(value):
        if isinstance(value, str) and value and dice.random() < 0.7:
            at = dice.randrange(len(value))
            return (
                value[:at]
                + dice.choice(["", "'", "(", "*", ",", "9" * 9, "[", "="])
                + value[at + 1 :]
            )
        if isinstance(value, dict | list) and value and dice.random() < 0.9:
            copy = value.copy()
            at = dice.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
            copy[at] = damaged(copy[at])
            return copy
        return dice.choice(odd)

    sound = [(name, each) for name, script in SCRIPTS.items() for each in script([1, 2], [3, 4])]
    refused = 0
    for dialect, action in (sound + [row[:2] for row in MEANINGS]) * 200:
        try:
            dialects.translate(damaged(action), dialect)
        except dialects.MalformedAction as error:
            refused += bool(str(error).encode())
    assert refused > 1000
