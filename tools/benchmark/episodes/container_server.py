"""Runs inside the peer's container: a desktop that is driven as OSWorld drives one.

Each line of stdin is a request in JSON, and is answered by a line of base64."""

import base64
import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

APP, HOME = "/bench/app", "/home/user"
QUIET_S, PATIENCE_S = 0.15, 120


def _spawn(
    *argv: str, cwd: str | None = None, stdout: int = subprocess.DEVNULL
) -> "subprocess.Popen[bytes]":
    nothing = subprocess.DEVNULL
    return subprocess.Popen(argv, cwd=cwd, stdin=nothing, stdout=stdout, stderr=nothing)


def _await_line(*argv: str) -> None:
    output = _spawn(*argv, stdout=subprocess.PIPE).stdout
    assert output and output.readline()


def _others_run() -> bool:
    for path in Path("/proc").glob("[0-9]*/task/*/stat"):
        try:
            line = path.read_text()
        except OSError:
            continue
        if not line.startswith("1 ") and line.rpartition(") ")[2][0] in "RD":
            return True
    return False


def start(declaration: dict[str, Any]) -> bytes:
    """Until the app has its window and is idle. OSWorld sleeps for a minute here."""
    shutil.copytree(f"{APP}/seed", HOME, dirs_exist_ok=True)
    screen = ("-screen", "0", "1280x800x24", "-dpi", "96")
    _await_line("Xvfb", ":0", "-displayfd", "1", "-noreset", *screen)
    Path(HOME, ".Xauthority").touch()
    _await_line("dbus-daemon", "--session", "--print-address", "--address=unix:path=/tmp/bus")
    _spawn("icewm")
    for service in declaration["install"].get("services", []):
        _spawn("sh", "-c", service["command"], cwd=APP)
    _spawn(*declaration["launch"]["command"], cwd=HOME)
    [(member, text)] = declaration["launch"]["window"].items()
    by = "--name" if member == "title" else "--class"
    pattern = re.sub(r"[^ -~]+", ".*", re.escape(text))  # it may read a title as Latin-1
    deadline = time.monotonic() + PATIENCE_S
    while _spawn("xdotool", "search", "--onlyvisible", by, pattern).wait() != 0:
        assert time.monotonic() < deadline, "the app has no window"
        time.sleep(0.1)
    busy_at = time.monotonic()
    while time.monotonic() - busy_at < QUIET_S:
        time.sleep(0.03)
        busy_at = time.monotonic() if _others_run() else busy_at
    return b""


def run(code: str) -> bytes:
    program = f"import pyautogui; pyautogui.FAILSAFE = False; {code}"
    return subprocess.check_output([sys.executable, "-c", program], stdin=subprocess.DEVNULL)


def screenshot(_: None) -> bytes:
    subprocess.check_call(["scrot", "--overwrite", "--quality", "89", "/tmp/screen.png"])
    return Path("/tmp/screen.png").read_bytes()


def read(path: str) -> bytes:
    return Path(path).read_bytes()


if __name__ == "__main__":
    verbs: dict[str, Any] = {"start": start, "run": run, "screenshot": screenshot, "read": read}
    for request in sys.stdin:
        verb, operand = json.loads(request)
        print(base64.b64encode(verbs[verb](operand)).decode(), flush=True)
