"""Surroundings for the Python package, which runs its server itself."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from .host import FORKING, ROOT, descendants
from .place import Place

PACKAGE = ROOT / "tools/python"
EDITOR = ROOT / "docs/examples/suite/editor"


class PythonPlace(Place):
    def __init__(self, env=None):
        super().__init__({"CARREL": FORKING / "carrel", "PYTHONPATH": PACKAGE, **(env or {})})
        self.stderr_path.touch()
        self.pid = os.getpid()
        self._of_earlier_tests = set(descendants(self.pid))

    def leftovers(self):
        return [each for each in super().leftovers() if each not in self._of_earlier_tests]

    def spawn(self, *words, **options) -> subprocess.Popen:
        """A Python, which `processes` then looks below."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A shell has its background jobs ignore SIGINT, and they pass that on.
        command = ["env", "--default-signal=INT", sys.executable, *words]
        process = subprocess.Popen(command, env=self.env, **pipes | options)
        self.pid = process.pid
        return process

    def python(self, *words, **options) -> subprocess.CompletedProcess:
        process = self.spawn(*words, **options)
        output, errors = process.communicate()
        return subprocess.CompletedProcess(words, process.returncode, output, errors)

    def enter(self, monkeypatch):
        """For clients of this process."""
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)


def editor_with(folder: Path, *tasks: str) -> Path:
    """The example suite's editor, with only those tasks."""
    shutil.copytree(EDITOR, folder)
    for path in folder.glob("checks/*.json"):
        if path.stem not in tasks:
            path.unlink()
    return folder
