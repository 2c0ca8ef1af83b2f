"""For the tests whose frameworks need a venv of their own, which `tools/test --all` makes."""

import importlib
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "tools"))

# OpenEnv needs an older MCP SDK than the harness's __init__ imports, so that is not run.
sys.modules["harness"] = types.ModuleType("harness")
sys.modules["harness"].__path__ = [str(ROOT / "tests/e2e/harness")]


@pytest.fixture
def python_place(monkeypatch):
    place = importlib.import_module("harness.python").PythonPlace()
    place.enter(monkeypatch)
    yield place
    place.finish(expect_clean=True)
