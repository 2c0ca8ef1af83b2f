"""The dialects take every action that the vendors' own SDKs define, as those SDKs' objects."""

import re
import typing

import anthropic.types
import pytest
from carrel_desktop import dialects
from google.genai.types import FunctionCall, Part
from openai.types.responses import ResponseComputerToolCall, computer_action

VALUES = {
    **{"x": 1, "y": 2, "coordinate": [1, 2], "start_coordinate": [3, 4], "region": [0, 0, 9, 9]},
    **{"text": "shift", "keys": ["SHIFT"], "duration": 1, "repeat": 2, "button": "wheel"},
    **{"scroll_amount": 2, "scroll_direction": "up", "scroll_x": 0, "scroll_y": 240},
    "path": [{"x": 1, "y": 2}, {"x": 3, "y": 4}],
}
ANTHROPIC = {
    re.sub(r"(?<=.)([A-Z])", r"_\1", found[1]).lower(): getattr(anthropic.types, found[0])
    for found in map(re.compile(r"Computer(\w+)Input").fullmatch, dir(anthropic.types))
    if found and isinstance(getattr(anthropic.types, found[0]), type)  # not their union
}
OPENAI = typing.get_args(typing.get_args(computer_action.ComputerAction)[0])


def filled(model, **given):
    return model(**{name: given.get(name) or VALUES[name] for name in model.model_fields})


def test_anthropics():
    assert len(ANTHROPIC) >= 17
    for name, model in ANTHROPIC.items():
        arguments = filled(model).model_dump()
        as_toolset, as_one_tool = (
            anthropic.types.ToolUseBlock(type="tool_use", id="t", name=tool, input=given)
            for tool, given in ((name, arguments), ("computer", {"action": name, **arguments}))
        )
        plan = dialects.translate(as_toolset, "anthropic")
        assert plan == dialects.translate(as_one_tool, "anthropic")
        assert len(plan.steps) == (name != "screenshot"), name


@pytest.mark.parametrize("model", OPENAI, ids=lambda model: model.__name__)
def test_openais(model):
    [kind] = typing.get_args(model.model_fields["type"].annotation)
    action = filled(model, type=kind)
    call = {"id": "i", "call_id": "c", "pending_safety_checks": [], "status": "completed"}
    twice = ResponseComputerToolCall(**call, type="computer_call", actions=[action, action])
    steps = dialects.translate(action, "openai").steps
    assert len(steps) == (kind != "screenshot")
    assert dialects.translate(twice, "openai").steps == steps * 2


def test_geminis():
    call = FunctionCall(id="c", name="click_at", args={"x": 500, "y": 999})
    for action in (call, Part(function_call=call)):
        [step] = dialects.translate(action, "gemini").steps
        assert step.items() >= {"action": "click", "x": 500, "y": 999, "space": "norm"}.items()
