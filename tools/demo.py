"""Opens Mousepad from a new computer's menu, types, saves, and reads the file back.

Usage: demo.py CARREL SCREENSHOT. tools/demo builds carrel and runs this.
"""

import json
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mcp_stdio import CallFailed, Client, Reply

MOUSEPAD = {
    "kind": "request",
    "desktop_entry": "org.xfce.mousepad",
    "install": {"kind": "archive", "package": "mousepad"},
}
TEXT = """\
Hello from carrel.

This desktop started in a blink, with no daemon and no root.
An agent drives it by screenshots and input, over MCP.

Every character arrives exactly as it was sent:

\tÀÉÑÜ  Spaß  Čecha  Ελληνικά  Привет
\t東京  你好  안녕하세요  😀 🚀 📚
\t<tags> "quotes" $(not a command) --help

When it is closed, nothing stays behind.
"""
APPLICATIONS_BUTTON = {"x": 60, "y": 785}
PATIENCE_S = 60


@contextmanager
def step(client: Client, title: str) -> Iterator[None]:
    """Shows a step's progress while it runs, and then its time."""
    terminal = sys.stdout.isatty()
    start = "\r\033[K" if terminal else ""

    def show(message: str) -> None:
        line = f"  … {title}: {message.partition(': ')[2]}"
        line = "".join(filter(str.isprintable, line))[: shutil.get_terminal_size().columns - 1]
        print(start + line, end="" if terminal else "\n", flush=True)

    client.on_progress = show
    began = time.monotonic()
    yield
    taken = time.monotonic() - began
    mark = "\033[32m✓\033[0m" if terminal else "✓"
    shown = f"{taken:.1f} s" if taken >= 2 else f"{taken * 1000:.0f} ms"
    print(f"{start}  {mark} {title:<48}{shown:>8}", flush=True)


def wait_for(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise CallFailed(f"gave up waiting for {what}")
        time.sleep(0.02)


def drive(client: Client, computer_id: str, screenshot: Path) -> None:
    def call(tool: str, **arguments: Any) -> Reply:
        return client.call(tool, computer_id=computer_id, **arguments)

    def act(action: str, **arguments: Any) -> Reply:
        return call("act_on_build_computer", action=action, **arguments)

    def await_window(title: str) -> None:
        def has_focus() -> bool:
            windows = call("inspect_build_computer", what="windows").fields["windows"]
            return any(title in window["title"] and window["focused"] for window in windows)

        wait_for(f"the window {title}", has_focus)
        act("wait", ms=0, settle=True)

    with step(client, "Open Mousepad from the Applications menu"):
        act("click", **APPLICATIONS_BUTTON, settle=True)
        act("key", keys="Right", settle=True)
        act("key", keys="Enter")
        await_window("Mousepad")
    with step(client, f"Type {len(TEXT)} characters"):
        act("type", text=TEXT)
    with step(client, "Save them as hello.txt"):
        act("key", keys="ctrl+s")
        await_window("Save As")
        act("type", text="hello.txt\n")
        await_window("hello.txt")
    with step(client, "Read the file back, and compare"):
        saved = call("run_on_build_computer", argv=["cat", "hello.txt"]).fields["stdout"]
        if saved != TEXT:
            raise CallFailed(f"the file holds {saved!r}")
    with step(client, "Take a screenshot"):
        screenshot.write_bytes(act("screenshot").image)


def print_registration(carrel: str) -> None:
    quoted = shlex.quote(carrel)
    print(f"""
To give it to your agent:

  Claude Code   claude mcp add carrel -- {quoted}
  Codex         codex mcp add carrel -- {quoted}
  Gemini CLI    gemini mcp add carrel {quoted}
  Others        {json.dumps({"mcpServers": {"carrel": {"command": carrel}}})}""")


def main(carrel: str, screenshot: Path) -> None:
    print("The first run builds the desktop's image, which takes a minute or two.\n")
    with Client([carrel]) as client:
        with step(client, "Start a computer with Mousepad on it"):
            computer_id = client.call("start_build_computer", source=MOUSEPAD).fields["computer_id"]
        drive(client, computer_id, screenshot)
        with step(client, "Close the computer"):
            client.call("close_build_computer", computer_id=computer_id)
    print(f"\nThe screenshot is {screenshot}")
    print_registration(carrel)


if __name__ == "__main__":
    try:
        main(sys.argv[1], Path(sys.argv[2]))
    except (CallFailed, OSError) as failure:
        sys.exit(f"\nThe demo failed: {failure}\n`build/carrelctl doctor` checks this host.")
    except KeyboardInterrupt:
        sys.exit(130)
