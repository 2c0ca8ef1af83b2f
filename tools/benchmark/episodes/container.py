"""The peer: a Docker container for each episode, with Xvfb, pyautogui and scrot."""

import base64
import json
import os
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

from mcp_stdio import CallFailed, Json

from .. import sandbox
from ..computer import request
from ..rig import CannotRun, Rig
from .players import Player
from .tasks import Task

PACKAGES = "libreoffice-calc libreoffice-gtk3 gimp chromium python3 python3-tk scrot xdotool"
# The desktop looks as carrel's does, so that a solution's points hold.
SHARE = "/opt/carrel/share"
VARIABLES = {
    "HOME": "/home/user",
    "LANG": "C.UTF-8",
    "DISPLAY": ":0",
    "DBUS_SESSION_BUS_ADDRESS": "unix:path=/tmp/bus",
    "NO_AT_BRIDGE": "1",
    "XDG_CONFIG_DIRS": f"{SHARE}:/etc/xdg",
    "ICEWM_PRIVCFG": f"{SHARE}/icewm",
    "PYTHONPATH": "/bench/python",
}
PACK = """mount -t overlay overlay -o "ro,userxattr,lowerdir=$1" /mnt &&
    tar -c -C /mnt --owner=0 --group=0 ."""
SAVE_PATIENCE_S = 5


def _succeeds(*command: str) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def make_image(rig: Rig) -> str:
    """From carrel's own layers, so both have the same apps. The engine keeps it."""
    if os.getuid() != 0 or not shutil.which("docker") or not _succeeds("docker", "ps"):
        raise CannotRun("it needs root, and a Docker engine")
    if not (rig.build / "peers/pyautogui").exists():
        raise CannotRun("tools/bench could not install pyautogui")
    source = request("mousepad", "org.xfce.mousepad", *PACKAGES.split())
    with rig.server() as server, server.start(source, base="debian-12") as computer:
        layers = sandbox.layers_of(computer)
        image = f"carrel-bench-peer:{layers[0].parent.name}"
        if not _succeeds("docker", "image", "inspect", image):
            pack = ["unshare", "--mount", "sh", "-c", PACK, "-", ":".join(map(str, layers))]
            with subprocess.Popen(pack, stdout=subprocess.PIPE) as tar:
                subprocess.check_output(["docker", "import", "-", image], stdin=tar.stdout)
    return image


def _as_pyautogui(step: Json) -> str:
    if step["action"] == "click":
        return f"pyautogui.click({step['x']}, {step['y']}, clicks={step.get('count', 1)})"
    if step["action"] == "type":
        return f"pyautogui.write({step['text']!r})"
    return f"pyautogui.hotkey(*{step['keys'][0].split('+')!r})"


class Container(Player):
    def __init__(self, rig: Rig, task: Task, image: str, pause_s: float) -> None:
        self.task, self.pause_s = task, pause_s
        mounts = {
            "/bench/app": task.folder,
            "/bench/server.py": Path(__file__).with_name("container_server.py"),
            "/bench/python": next(rig.build.glob("peers/pyautogui/lib/*/site-packages")),
            SHARE: rig.build / "libexec/carrel/guest/share",
        }
        self.command = [
            *("docker", "run", "--rm", "--interactive", "--network=none", "--user=1000:1000"),
            *("--shm-size=512m", "--tmpfs=/home/user:uid=1000,gid=1000,exec"),
            *(f"--volume={path}:{target}:ro" for target, path in mounts.items()),
            *(f"--env={name}={value}" for name, value in VARIABLES.items()),
            *(image, "python3", "/bench/server.py"),
        ]

    def play(self) -> bool:
        pipe = subprocess.PIPE
        with subprocess.Popen(self.command, stdin=pipe, stdout=pipe, text=True) as container:

            def ask(verb: str, operand: object = None) -> bytes:
                assert container.stdin and container.stdout
                print(json.dumps([verb, operand]), file=container.stdin, flush=True)
                if not (line := container.stdout.readline()):
                    raise CallFailed("the peer's container has ended")
                return base64.b64decode(line)

            ask("start", self.task.declaration)
            ask("screenshot")
            for step in self.task.fields["solution"]:
                ask("run", _as_pyautogui(step))
                time.sleep(self.pause_s)
                ask("screenshot")
            deadline = time.monotonic() + SAVE_PATIENCE_S
            while not self._passes(ask("read", self.task.file)):
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.1)
            return True

    def _passes(self, content: bytes) -> bool:
        try:
            return self.task.passes(content)
        except (zipfile.BadZipFile, IndexError):  # it is being written
            return False

    def close(self) -> None:
        pass
