"""agentenv as installed for the tests, and Pythons that only pretend to have it."""

import functools
import os
import subprocess
from pathlib import Path

from .debian import write_files
from .host import ROOT, need

VENV = Path(os.environ.get("CARREL_TEST_AGENTENV", ROOT / "build/agentenv")).absolute()
FIXTURES = Path(__file__).parents[1] / "fixtures/agentenv"


def need_venv() -> None:
    need((VENV / "bin/python").exists(), "a venv of tests/requirements-agentenv.txt")


def need_framework() -> None:
    need_venv()
    is_new = [VENV / "bin/python", "-c", "import sys; sys.exit(sys.version_info < (3, 11, 4))"]
    need(subprocess.run(is_new).returncode == 0, "Python 3.11.4 on PATH", could_have=False)
    need((VENV / "bin/agent-env").exists(), "agentenv-framework")


@functools.cache
def compile_once() -> None:
    """carrel forbids Python to write bytecode, without which each import takes many seconds."""
    subprocess.run([VENV / "bin/python", "-c", "import agent_env.bundle"], check=True)


def installed(folder: Path) -> dict:
    """The settings of a server that uses it, and keeps its state in `folder`."""
    need_framework()
    compile_once()
    return {
        "CARREL_PROVIDER": "auto",
        "REA_AGENT_ENV_COMMAND": VENV / "bin/agent-env",
        "AGENT_ENV_LOCAL_SANDBOX_DIR": folder / "sandboxes",
        "XDG_STATE_HOME": folder / "state",
    }


@functools.cache
def has_computer_apps() -> bool:
    """Whether this release knows the kind of bundle that a request is rendered to."""
    command = [VENV / "bin/python", "-c", "from agentenv_protocol.computer import computer_app"]
    return subprocess.run(command, capture_output=True).returncode == 0


def pretended(folder: Path, script: str) -> dict:
    """The settings of a server whose Python is this shell script. The bundle is its $2."""
    write_files(
        folder, {"agent-env": "#!/usr/bin/env python3\n", "python3": f"#!/bin/sh\n{script}"}
    )
    return {
        "CARREL_PROVIDER": "auto",
        "REA_AGENT_ENV_COMMAND": folder / "agent-env",
        "REA_DOCKER_COMMAND": folder / "docker",  # not there, so no engine is asked
    }


def foreign_bundle(folder: Path) -> Path:
    task = '[{"id": "env", "type": "deploy_env", "env_id": "app"}]'
    return write_files(folder, {"tasks/smoke.json": task, "envs/app/env.toml": ""})
