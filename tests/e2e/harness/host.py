"""The build under test, and looking at this host."""

import os
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("CARREL_BUILD", ROOT / "build")).resolve()
LIBEXEC = BUILD / "libexec/carrel"
# The same with a guest that CRIU can restore, which one with ASan is not.
FORKING = BUILD / "forking" if (BUILD / "forking").exists() else BUILD
# The same with no sanitizer. ASan's heap creeps up for a long time, even where nothing leaks.
PLAIN = BUILD if FORKING == BUILD else BUILD.parent / "plain"


def need(present, what, could_have=True):
    """Skips a test whose part is missing. In CI that is a failure, if the part can be had."""
    if present:
        return
    if could_have and os.environ.get("CI"):
        pytest.fail(f"CI lacks {what}")
    pytest.skip(f"needs {what}")


def wait_until(condition, what="the condition", timeout=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}; last saw {value!r}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def stat(pid):
    """The fields of /proc/PID/stat from the state on, or None."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rsplit(b")", 1)[1].decode().split()
    except (OSError, IndexError):
        return None


def alive(pid):
    fields = stat(pid)
    return fields is not None and fields[0] not in "ZX"


def descendants(root):
    """The living processes below one, as {pid: argv}."""
    children = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        if (fields := stat(name)) and fields[0] not in "ZX":
            children.setdefault(int(fields[1]), []).append(int(name))
    found, pending = {}, list(children.get(root, []))
    while pending:
        pid = pending.pop()
        pending += children.get(pid, [])
        try:
            argv = Path(f"/proc/{pid}/cmdline").read_bytes().decode(errors="replace")
        except OSError:
            continue
        found[pid] = argv.split("\0")[:-1]
    return found
