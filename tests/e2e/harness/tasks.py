"""A bundle of one editor with a list, and tasks for it."""

import json

import pytest

from . import apps, made_bundles
from .client import ToolError

LIST = "Documents/list.txt"
OTHER = "Documents/other.txt"
SEED = {LIST: "apples\nbread\ncheese\n", OTHER: "one\ntwo\n"}
REST = {"kind": "rest_unchanged"}
SAVE = {"action": "key", "keys": "ctrl+s", "settle": True}


def has(*lines, file=LIST):
    return {"kind": "lines_present", "file": file, "lines": list(lines)}


def adding(text):
    return [{"action": "key", "keys": "ctrl+End"}, {"action": "type", "text": text}, SAVE]


def task(*checks, **more):
    return {"format": 1, "prompt": "Add milk.", "checks": list(checks), "quiet_ms": 100, **more}


ADD_MILK = task(has("milk"), REST, solution=adding("milk\n"))


def editor(folder, paths=("Documents",), **tasks):
    """Writes the bundle, and gives its source. A task's "_" becomes "-"."""
    command = ["mousepad", f"/home/user/{LIST}"]
    app = made_bundles.app(
        command, packages=["mousepad"], window="Mousepad", seed=SEED, paths=list(paths)
    )
    made_bundles.write(folder, notes=app)
    (folder / "checks").mkdir(exist_ok=True)
    for name, content in tasks.items():
        (folder / f"checks/{name.replace('_', '-')}.json").write_text(json.dumps(content))
    return apps.bundle(folder)


def grade(computer, **arguments):
    return computer.call("check_build_task", **arguments)


def put(computer, path, text):
    script = 'mkdir -p "$(dirname "$0")" && cat >"$0"'
    assert computer.run("sh", "-c", script, path, stdin=text)["exit_code"] == 0


def refusal(computer, tool, **arguments):
    with pytest.raises(ToolError) as caught:
        computer.call(tool, **arguments)
    assert caught.value.code == "invalid_request", caught.value
    return caught.value.message


class Capture:
    def __init__(self, computer, **arguments):
        self.computer = computer
        self.started = computer.call("start_build_capture", **arguments)

    def mark(self, name):
        return self.computer.call("mark_build_checkpoint", name=name)["checkpoint"]

    def do(self, steps, name):
        self.computer.batch(*steps)
        return self.mark(name)

    def stop(self):
        return self.computer.call("stop_build_capture")

    def export(self, folder, *tasks, **more):
        rows = [each if "task" in each else {"task": each} for each in tasks]
        return self.computer.call(
            "export_build_environment", tasks=rows, directory=str(folder), **more
        )


def named(draft, name, prompt="Do it."):
    return {**draft["task"], "name": name, "prompt": prompt}
