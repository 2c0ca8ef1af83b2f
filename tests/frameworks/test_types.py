"""tools/lint checks the package without the frameworks. Here their own types hold the adapters."""

import subprocess
import sys

from harness.python import PACKAGE


def test_mypy_passes(tmp_path):
    options = ["--strict", "--ignore-missing-imports", f"--cache-dir={tmp_path}"]
    command = [sys.executable, "-m", "mypy", *options, PACKAGE / "carrel_desktop"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
