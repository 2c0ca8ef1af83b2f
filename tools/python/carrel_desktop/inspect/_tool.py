# mypy: allow-untyped-decorators
"""The computer tool.

It is Inspect's own with the work replaced. It so keeps the name and parameters by which Inspect
binds it to the native computer use of Anthropic's, OpenAI's and Google's models.
"""

import base64
import functools
from typing import Any

from inspect_ai import tool as inspects
from inspect_ai.tool import ContentImage, ContentText, Tool, ToolError, ToolResult, tool

from .._result import Json
from ._sandbox import current_computer


def _as_anthropics(given: Json) -> list[Json]:
    """Inspect's actions are Anthropic's, and a few that other models need."""
    action = {name: value for name, value in given.items() if value is not None}
    if action.get("action") == "open_web_browser":  # a bundle's browser is open already
        return [{"action": "screenshot"}]
    if action.get("action") == "navigate":
        typing = {"action": "type", "text": action.get("text"), "press_enter": True}
        return [{"action": "key", "text": "ctrl+l"}, *_as_anthropics(typing)]
    if action.get("action") != "type":
        return [action]
    before: list[Json] = []
    if "coordinate" in action:
        before.append({"action": "left_click", "coordinate": action["coordinate"]})
    if action.get("clear_before_typing"):
        before.append({"action": "key", "text": "ctrl+a BackSpace"})
    after = [{"action": "key", "text": "Return"}] if action.get("press_enter") else []
    return [*before, {"action": "type", "text": action.get("text")}, *after]


@tool(name="computer")
def computer(max_screenshots: int | None = 1) -> Tool:
    """Drives the sample's desktop. The model is shown only the last `max_screenshots`."""

    @functools.wraps(inspects.computer(max_screenshots))
    async def execute(actions: list[Json] | None = None, **single: Any) -> ToolResult:
        steps = [step for action in actions or [single] for step in _as_anthropics(action)]
        step = await current_computer().step(steps, "anthropic")
        if step.error:
            raise ToolError(step.error)
        picture = base64.b64encode(step.screenshot.png).decode()
        image = ContentImage(image=f"data:image/png;base64,{picture}")
        return [ContentText(text=step.text), image] if step.text else [image]

    return execute
