"""What every section is given."""

import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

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

    @cached_property
    def bundle(self) -> Json:
        """The editor, on more text than the largest screen shows."""
        return editor.write_bundle(self.scratch / "full", texts.page(columns=250, rows=400))

    @cached_property
    def blank_bundle(self) -> Json:
        return editor.write_bundle(self.scratch / "blank", "")
