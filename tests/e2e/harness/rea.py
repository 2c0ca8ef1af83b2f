"""Bundles in the shape of REA's exports. None of this text was written by REA."""

import json
from pathlib import Path

from .debian import write_files
from .tasks import LIST, SEED

MODULE = "envs/notes/notes_app.py"
ENV = "envs/notes/env.toml"
SETTING = "/org/xfce/mousepad/preferences/view/tab-width"
HAS_MILK = {"id": "check-1", "kind": "lines_present", "file": LIST, "lines": ["milk"]}
PROMPT = "Add “milk” to the list, and save it."

APP = '''"""Notes as an agentenv computer app, exported by REA from a capture."""

from __future__ import annotations

import re
from pathlib import Path

from agentenv_protocol import get_data
from agentenv_protocol.computer import ComputerAppEnvironment, computer_app, linux, ready_check

HERE = Path(__file__).resolve().parent
SEED_HOME = "/home/user"
PATHS = ["Documents", ".config/Mousepad"]
DCONF = "[org/xfce/mousepad/preferences/view]\\ntab-width=uint32 3\\n"
TEXT_SEEDS = frozenset(["Documents/list.txt"])
SEED_MODES = {"Documents/list.txt": 0o600, "Documents/run me": 0o755}
WINDOW_CLASS = "Mousepad"
WITHHELD = {}
QUOTED = re.compile(r'"([^"\\\\]|\\\\.)*"|[)\\]]')
(HERE / "ran").write_text("the module ran")


def _mode(name: str) -> int:
    """PATHS = nothing; a # or a ( in here counts for nothing."""
    if name in SEED_MODES and not name.startswith(tuple(PATHS)):
        raise ValueError(f"{name!r} is not in {PATHS}")
    return SEED_MODES.get(name, 0o644)


@computer_app(supports=[{"os": {"type": "linux", "display": ["x11"]}, "arch": ["amd64", "arm64"]}])
@linux(
    packages=Packages(apt=["mousepad"]),
    launch=Launch(at="boot", command=COMMAND,
                  window={"class": "Mousepad"}, ready=Ready(window=True)),
    paths=PATHS,
    skill="SKILL.md",
)
class Notes(ComputerAppEnvironment):
    """Notes."""

    @get_data
    async def get_files(self, write_namespace=None):
        return [_mode(name) for name in PATHS]

    @ready_check
    def main_window_shown(self) -> bool:
        return bool(WINDOW_CLASS)
'''.replace(
    "COMMAND", json.dumps(["sh", "-c", f"""cd "$HOME"; exec 'mousepad' "$HOME"/'{LIST}'"""])
)

VERIFIER = '''"""The checks of a task."""
import pathlib

APP = "notes"
CHECKS = [
%s
]
%s
pathlib.Path(__file__).with_name("ran").write_text("the verifier ran")


async def verify(mcp_url, env_url):
    return [{"id": check["id"], "result": True} for check in CHECKS]
'''


def task_files(name: str, *checks, prompt: str = PROMPT, readers=()) -> dict:
    """A check is a dict, or a line of Python."""
    steps = [
        {"id": "env", "type": "deploy_env", "env_id": "notes"},
        {"id": "agent", "type": "deploy_agent", "env_ids": ["notes"]},
        {"id": "skills", "type": "add_skills", "env_ids": ["notes"]},
        {"id": "record", "type": "start_computer_recording", "env_id": "notes", "name": "agent"},
        {"id": "task", "type": "prompt_agent", "prompt": prompt},
        {"id": "check", "type": "env_outcome_verifier", "file_artifact_id": f"{name}-check"},
        {"id": "end", "type": "end_computer_recording", "name": "agent"},
    ]
    lines = "\n".join(f"    {each if isinstance(each, str) else repr(each)}," for each in checks)
    pieces = [
        {"id": each["id"], "arguments": [json.dumps(each)[:30], json.dumps(each)[30:]]}
        for each in readers
    ]
    return {
        f"tasks/{name}.json": json.dumps(steps),
        f"artifacts/{name}-check/verify.py": VERIFIER
        % (lines, f"READERS = {pieces}" if readers else ""),
    }


def export(folder: Path, files: dict | None = None) -> Path:
    """Mousepad with a list, and the task add-milk. `files` are laid over those."""
    env = 'type = "computer_app"\nmodule = "notes_app.py:Notes"\ncomputer = "ubuntu-24.04"\n'
    own = {
        "README.md": "# Notes\n",
        "tasks/smoke.json": '[{"id": "env", "type": "deploy_env", "env_id": "notes"}]',
        "evals/notes.toml": 'tasks = ["add-milk"]\n',
        ENV: env + 'driver = "reference"\n',
        MODULE: APP,
        "envs/notes/SKILL.md": "---\ndescription: Use Notes.\n---\n",
        "envs/notes/seed/Documents/run me": "true\n",
        **{f"envs/notes/seed/{path}": text for path, text in SEED.items()},
        **task_files("add-milk", HAS_MILK),
    }
    return write_files(folder, own | (files or {}))


def edit(path: Path, old: str, new: str) -> int:
    """Gives the line at which the change begins."""
    text = path.read_text()
    assert text.count(old) == 1, old
    path.write_text(text.replace(old, new))
    return text[: text.index(old)].count("\n") + 1
