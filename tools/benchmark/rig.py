"""What every section is given."""

import importlib
import site
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mcp_stdio import CallFailed, Json

from . import editor, texts
from .computer import Server


class CannotRun(Exception):
    """A peer, a floor or a section lacks something, which the text names."""


# What a contender or a section can fail with, short of a bug in the benchmark.
FAILURES = (CannotRun, CallFailed, OSError, subprocess.CalledProcessError)


@dataclass
class Rig:
    build: Path
    scratch: Path
    quick: bool
    earlier: Path | None = None

    def count(self, full: int, quick: int = 2) -> int:
        return quick if self.quick else full

    def server(self, settings: dict[str, str] | None = None, quiet: bool = False) -> Server:
        places = {
            "CARREL_STATE_DIR": f"{self.scratch}/state",
            "CARREL_HOST_DIRS": f"{self.scratch}",
        }
        return Server(self.build, places | (settings or {}), quiet)

    def library(self, venv: str, name: str) -> Any:
        """Imports a module from one of the venvs that tools/bench makes."""
        for folder in self.build.glob(f"peers/{venv}/lib/*/site-packages"):
            site.addsitedir(str(folder))
        try:
            return importlib.import_module(name)
        except ImportError:
            raise CannotRun(f"tools/bench could not install {name}") from None

    @cached_property
    def bundle(self) -> Json:
        """The editor, on more text than the largest screen shows."""
        return editor.write_bundle(self.scratch / "full", texts.page(columns=250, rows=400))

    @cached_property
    def blank_bundle(self) -> Json:
        return editor.write_bundle(self.scratch / "blank", "")
