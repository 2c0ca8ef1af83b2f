"""Drives Mousepad on a new computer, makes a task of one edit, proves it, and grades two episodes.

Usage: demo.py CARREL SCREENSHOT. tools/demo builds carrel and runs this.
"""

import json
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mcp_stdio import CallFailed, Client, Json, Reply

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
TASK = "add-a-line"
PROMPT = "Add the line 'Shown once, graded for good.' to hello.txt, and save it."
TYPE_AND_SAVE: list[Json] = [
    {"action": "type", "text": "Shown once, graded for good.\n"},
    {"action": "key", "keys": "ctrl+s", "settle": True},
]
RIGHT: list[Json] = [{"action": "key", "keys": "ctrl+End"}, *TYPE_AND_SAVE]
WRONG: list[Json] = [{"action": "key", "keys": "ctrl+a"}, *TYPE_AND_SAVE]


@contextmanager
def step(client: Client, title: str) -> Iterator[None]:
    """Shows a step's progress while it runs, and then its time."""
    terminal = sys.stdout.isatty()
    start = "\r\033[K" if terminal else ""

    def show_progress(message: str) -> None:
        line = f"  … {title}: {message.partition(': ')[2]}"
        line = "".join(filter(str.isprintable, line))[: shutil.get_terminal_size().columns - 1]
        print(start + line, end="" if terminal else "\n", flush=True)

    client.on_progress = show_progress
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


def show(text: str) -> None:
    line = "".join(filter(str.isprintable, f"      {text}"))
    print(line[: shutil.get_terminal_size((120, 24)).columns - 1], flush=True)


def capture(client: Client, computer_id: str, bundle: str) -> None:
    def call(tool: str, **arguments: Any) -> Json:
        return client.call(tool, computer_id=computer_id, **arguments).fields

    with step(client, "Show a task once: add a line, and save"):
        call("start_build_capture")
        call("mark_build_checkpoint", name="seed")
        call("batch_on_build_computer", steps=RIGHT)
        call("mark_build_checkpoint", name="end")
    with step(client, "Have its checks drafted"):
        task = call("stop_build_capture")["draft"]["task"] | {"name": TASK, "prompt": PROMPT}
    for check in task["checks"]:
        show(json.dumps(check))
    with step(client, "Export it as a bundle"):
        call("export_build_environment", tasks=[{"task": task}], directory=bundle)


def prove(client: Client, bundle: str) -> None:
    with step(client, "Prove it"):
        (proof,) = client.call("prove_build_task", bundle=bundle).fields["tasks"]
        if proof["verdict"] != "proved":
            raise CallFailed(f"the task was not proved: {json.dumps(proof)}")
    show(f"solved in all {proof['runs']} runs; none of {proof['mutants']} wrong outcomes passed")


def play(client: Client, bundle: str, title: str, steps: list[Json], reward: int) -> None:
    with step(client, title):
        source = {"kind": "bundle", "path": bundle}
        episode = client.call("start_build_computer", source=source, task=TASK).fields[
            "computer_id"
        ]
        client.call("batch_on_build_computer", computer_id=episode, steps=steps)
        grade = client.call("check_build_task", computer_id=episode).fields
        client.call("close_build_computer", computer_id=episode)
        if grade["reward"] != reward:
            raise CallFailed(f"the grade is wrong: {json.dumps(grade)}")
    faults = [row["description"] for row in grade["results"] if not row["passed"]]
    show(": ".join([f"reward {grade['reward']}", *faults]))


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
    with tempfile.TemporaryDirectory() as bundle, Client([carrel]) as client:
        with step(client, "Start a computer with Mousepad on it"):
            computer_id = client.call("start_build_computer", source=MOUSEPAD).fields["computer_id"]
        drive(client, computer_id, screenshot)
        capture(client, computer_id, bundle)
        with step(client, "Close the computer"):
            client.call("close_build_computer", computer_id=computer_id)
        prove(client, bundle)
        play(client, bundle, "Grade an episode that adds the line", RIGHT, reward=1)
        play(client, bundle, "Grade one that types it over the whole text", WRONG, reward=0)
    print(f"\nThe screenshot is {screenshot}")
    print_registration(carrel)


if __name__ == "__main__":
    try:
        main(sys.argv[1], Path(sys.argv[2]))
    except (CallFailed, OSError) as failure:
        sys.exit(f"\nThe demo failed: {failure}\n`build/carrelctl doctor` checks this host.")
    except KeyboardInterrupt:
        sys.exit(130)
