# mypy: allow-untyped-decorators
"""The server that OSWorld's harness expects in its machine, on port 5000.

It runs whatever it is sent, by a shell if the task says so: that is the harness's contract.
The harness ignores a step that fails, so such steps are noted here, for /carrel/faults.
"""

import io
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import accessibility
from flask import Flask, abort, request, send_file
from PIL import ImageGrab

COMMAND_S = 120
WINDOW_S = 60
ACTIVATE_S = 10
NOT_FOUND = 127
NO_SUCH_PROGRAM = re.compile(r"^/bin/sh: \d+: ([^/\s]+): not found$", re.MULTILINE)
VIDEO = Path(tempfile.gettempdir(), "osworld-recording.mp4")

Json = dict[str, Any]

app = Flask(__name__)
faults: list[Json] = []
launched: list[subprocess.Popen[Any]] = []
recorders: list[subprocess.Popen[Any]] = []


def note(what: str, missing: bool = False) -> None:
    faults.append({"what": what, "missing": missing})


def path_of(text: str) -> Path:
    return Path(os.path.expandvars(text)).expanduser().absolute()


def command_of(asked: Json) -> Json:
    command, shell = asked["command"], bool(asked.get("shell"))
    if not shell:
        words = shlex.split(command) if isinstance(command, str) else command
        command = [os.path.expanduser(word) if word.startswith("~/") else word for word in words]
    return {"args": command, "shell": shell, "stdin": subprocess.DEVNULL}


def failure(error: Exception, missing: bool = False) -> tuple[Json, int]:
    note(str(error), missing)
    return {"status": "error", "message": str(error)}, 500


@app.post("/execute")
@app.post("/setup/execute")
def execute() -> tuple[Json, int]:
    command = command_of(request.json)
    # Files, since a program that it leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            code = subprocess.call(**command, stdout=output, stderr=errors, timeout=COMMAND_S)
        except (OSError, subprocess.TimeoutExpired) as error:
            return failure(error, isinstance(error, FileNotFoundError))
        output.seek(0)
        errors.seek(0)
        said, complained = (file.read().decode(errors="replace") for file in (output, errors))
    if missing := NO_SUCH_PROGRAM.search(complained):  # which a pipeline's exit code hides
        note(f"there is no program {missing[1]}", missing=True)
    elif code and request.path.startswith("/setup"):
        last_line = complained.strip().rpartition("\n")[2]
        note(f"{command['args']!r} exited with {code}: {last_line}")
    return {"status": "success", "output": said, "error": complained, "returncode": code}, 200


@app.post("/setup/launch")
def launch() -> tuple[Json, int]:
    try:
        launched.append(subprocess.Popen(**command_of(request.json), start_new_session=True))
    except OSError as error:
        return failure(error, missing=True)
    return {"status": "success"}, 200


def windows() -> list[list[str]]:
    """Each one's id, desktop, class, host and title."""
    listing = subprocess.run(["wmctrl", "-lx"], capture_output=True, text=True, errors="replace")
    return [[*line.split(None, 4), ""][:5] for line in listing.stdout.splitlines()]


def await_window(fits: Callable[[list[str]], bool], seconds: float) -> str | None:
    deadline = time.monotonic() + seconds
    while not (found := list(filter(fits, windows()))) and time.monotonic() < deadline:
        time.sleep(0.2)
    return found[0][0] if found else None


@app.post("/setup/open_file")
def open_file() -> tuple[Json, int]:
    path = path_of(request.json["path"])
    subprocess.Popen(["xdg-open", path], stdin=subprocess.DEVNULL, start_new_session=True)
    if not await_window(lambda window: path.stem in window[4], WINDOW_S):
        return failure(FileNotFoundError(f"no window opened for {path}"), missing=True)
    return {"status": "success"}, 200


@app.post("/setup/<any(activate_window, close_window):verb>")
def manage_window(verb: str) -> tuple[Json, int]:
    name, strict = request.json["window_name"], request.json.get("strict")
    column = 2 if request.json.get("by_class") else 4

    def fits(window: list[str]) -> bool:
        texts = [window[column]] if strict else [window[column], window[2]]
        return any(name == text if strict else name.lower() in text.lower() for text in texts)

    if not (window := await_window(fits, ACTIVATE_S)):
        return failure(LookupError(f"there is no window {name!r}"))
    subprocess.run(["wmctrl", "-i", "-a" if verb == "activate_window" else "-c", window])
    return {"status": "success"}, 200


@app.post("/setup/upload")
def upload() -> Json:
    path = path_of(request.form["file_path"])
    path.parent.mkdir(parents=True, exist_ok=True)
    request.files["file_data"].save(path)
    return {"status": "success"}


@app.post("/file")
def file() -> Any:
    path = path_of(request.form["file_path"])
    return send_file(path) if path.is_file() else abort(404)


@app.get("/screenshot")
def screenshot() -> Any:
    ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).save(
        png := io.BytesIO(), "PNG", compress_level=1
    )
    return png.getvalue(), {"Content-Type": "image/png"}


@app.post("/screen_size")
def screen_size() -> Json:
    width, height = ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).size
    return {"width": width, "height": height}


@app.get("/accessibility")
def tree() -> Json:
    return {"AT": accessibility.tree()}


@app.get("/terminal")
def terminal() -> Json:
    return {"status": "success", "output": accessibility.terminal_text()}


@app.post("/start_recording")
def start_recording() -> Json:
    end_recorders()
    words = ["ffmpeg", "-y", "-v", "error", "-f", "x11grab", "-r", "5", "-i", os.environ["DISPLAY"]]
    words += ["-preset", "ultrafast", "-pix_fmt", "yuv420p", str(VIDEO)]
    recorders.append(subprocess.Popen(words, stdin=subprocess.DEVNULL))
    return {"status": "success"}


def end_recorders() -> None:
    while recorders:
        recorders[-1].send_signal(signal.SIGINT)
        recorders.pop().wait()


@app.post("/end_recording")
def end_recording() -> Any:
    end_recorders()
    return send_file(VIDEO) if VIDEO.exists() else abort(404)


@app.post("/carrel/faults")
def take_faults() -> Json:
    """What has failed since this was last asked, and who answers, which tells of a restart."""
    for process in [each for each in launched if each.poll() is not None]:
        launched.remove(process)
        if process.returncode == NOT_FOUND:
            note(f"{process.args!r} names a program that is not there", missing=True)
    taken, faults[:] = faults[:], []
    return {"faults": taken, "pid": os.getpid()}


if __name__ == "__main__":
    os.chdir(Path.home())
    app.run("127.0.0.1", 5000)
