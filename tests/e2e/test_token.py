"""The control token is nowhere that a person, a model or another process would come across it."""

import json
import os
import signal
from pathlib import Path

import pytest
from harness import ToolError, apps, wait_until
from harness.token import token_of


def contents(paths):
    for path in paths:
        try:
            if path.is_file():
                yield path, path.read_bytes()
        except OSError:  # gone, or closed to us
            continue


def test_the_token_is_in_no_result_error_log_command_line_or_file(wire):
    computer = wire.start(apps.opened(apps.MOUSEPAD), record=True)
    token = token_of(computer)
    assert len(token) >= 32
    halves = token[:16], token[16:]

    echoed = computer.run("sh", "-c", 'echo "$0$1"; echo "$0$1" >&2; touch "$0$1"', *halves)
    assert (echoed["stdout"], echoed["stderr"]) == ("[control token]\n",) * 2
    assert "[control token]" in computer.inspect("changes")["added"]
    for half in halves:
        computer.act("type", text=half)
    wait_until(lambda: "[control token]" in str(computer.inspect("elements")), "the typed token")
    inside = computer.run("sh", "-c", "env; cat /proc/*/environ /proc/*/cmdline")
    assert "DISPLAY" in inside["stdout"]
    assert "[control token]" not in inside["stdout"]
    with pytest.raises(ToolError):
        computer.act("click", x=-1, y=-1)
    os.kill(computer.pid_of("carrel-actor"), signal.SIGKILL)
    log = computer.log()

    of_processes = [
        Path(f"/proc/{pid}/{name}")
        for pid in [wire.pid, *wire.processes()]
        for name in ("cmdline", "environ")
    ]
    searched = dict(contents([*of_processes, *wire.folder.rglob("*")]))
    assert computer.folder / "plan.json" in searched
    computer.close()
    searched |= contents(wire.folder.rglob("*"))
    searched |= {"replies": b"".join(wire.lines), "log": json.dumps(log).encode()}
    assert [where for where, content in searched.items() if token.encode() in content] == []
