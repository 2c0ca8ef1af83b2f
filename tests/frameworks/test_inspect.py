"""`inspect eval` with Inspect's mock model, and Inspect's own checks of a sandbox."""

import asyncio
import shutil

import pytest
from carrel_desktop.inspect import CarrelSandbox, Desktop, computer
from harness.python import EDITOR
from inspect_ai.log import read_eval_log
from inspect_ai.tool import ToolDef, ToolInfo
from inspect_ai.tool._tools._computer._computer import is_computer_tool_info
from inspect_ai.util._sandbox import self_check

TASK = """
import sys
from carrel_desktop.inspect import computer, graded, samples
from carrel_desktop.inspect._sandbox import current_computer
from inspect_ai import Task, task
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.solver import generate, solver, use_tools

SCRIPTS = {
    "umbrella": [
        {"action": "left_click", "coordinate": [9000, 1]},
        {"action": "double_click", "coordinate": [350, 266]},
        {"actions": [{"action": "type", "text": "raincoat"}, {"action": "key", "text": "ctrl+s"}]},
    ],
}

def reply(messages, *_):
    script = next((s for word, s in SCRIPTS.items() if word in messages[0].text), [])
    done = sum(message.role == "tool" for message in messages)
    if done < len(script):
        return ModelOutput.for_tool_call("mockllm/model", "computer", script[done])
    return ModelOutput.from_content("mockllm/model", "impossible")

@solver
def sabotage():
    async def solve(state, generate):
        if state.metadata["task"] == "wrap-lines":
            await current_computer().close()
        return state
    return solve

@task
def editor():
    return Task(
        samples("editor", ["swap-item", "missing-day", "save-a-copy", "wrap-lines"]),
        solver=[use_tools(computer()), generate(), sabotage()],
        scorer=graded(),
        model=get_model("mockllm/model", custom_outputs=reply),
        fail_on_error=False,
    )
"""
CHECKS = [name for name in vars(self_check) if name.startswith("test_")]


def test_inspect_binds_the_tool_to_the_models_own_computer_use():
    described = ToolDef(computer())
    info = ToolInfo(name=described.name, description="-", parameters=described.parameters)
    assert is_computer_tool_info(info)


def test_an_eval_scores_each_sample_but_the_one_whose_computer_is_lost(python_place, tmp_path):
    shutil.copytree(EDITOR, tmp_path / "editor")
    (tmp_path / "desk.py").write_text(TASK)
    python_place.env["XDG_DATA_HOME"] = str(tmp_path)
    done = python_place.python(
        "-m", "inspect_ai._cli.main", "eval", "desk.py", "--display=plain", cwd=tmp_path
    )
    assert done.returncode == 0, done.stdout + done.stderr
    log = read_eval_log(str(next(tmp_path.glob("logs/*.eval"))))
    assert log.status == "success", log.error
    by_task = {sample.metadata["task"]: sample for sample in log.samples}
    lost = by_task.pop("wrap-lines")
    assert lost.error and not lost.scores
    rewards = {name: sample.scores["graded"].value for name, sample in by_task.items()}
    assert rewards == {"swap-item": 1, "missing-day": 1, "save-a-copy": 0}
    refused, clicked, _ = [each for each in by_task["swap-item"].messages if each.role == "tool"]
    assert "out_of_bounds" in refused.error.message
    assert clicked.content[0].type == "image"


@pytest.mark.parametrize("name", CHECKS)
def test_inspects_check_of_a_sandbox(python_place, name):
    async def check():
        desktop = Desktop(bundle=str(EDITOR), start={"root": True})
        made = await CarrelSandbox.sample_init(name, desktop, {})
        try:
            await getattr(self_check, name)(made["default"])
        finally:
            await CarrelSandbox.sample_cleanup(name, desktop, made, False)

    asyncio.run(check())
