"""xdotool and scrot, a process for each action, with no server in front of them."""

import shutil
import subprocess

from ..figures import timed
from .contender import Contender, Shot

FASTEST_DEFLATE = "89"  # zlib's level 1. From 90 on, the file is not compressed at all.


class Xdotool(Contender):
    name = "xdotool, scrot"
    key_delays = (0, 2, 12)

    def start(self) -> None:
        for program in ("xdotool", "scrot"):
            if not shutil.which(program, path=self.env["PATH"]):
                self.refuse(f"{program} is not installed")

    def _run(self, *argv: object) -> None:
        subprocess.run(list(map(str, argv)), env=self.env, check=True)

    def screenshot(self) -> Shot:
        file = self.home / "screen.png"
        taken_ms = timed(self._run, "scrot", "--overwrite", "--quality", FASTEST_DEFLATE, file)
        return Shot(taken_ms, file.read_bytes())

    def click(self, x: int, y: int) -> float:
        return timed(self._run, "xdotool", "mousemove", x, y, "click", "--delay", 0, 1)

    def set_key_delay(self, delay_ms: int) -> None:
        self._delay_ms = delay_ms

    def type(self, text: str) -> None:
        self._run("xdotool", "type", "--delay", self._delay_ms, "--", text)
