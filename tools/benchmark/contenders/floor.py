"""Raw XTEST, and grab plus deflate, by floor/screen.c, which times itself."""

import subprocess

from .contender import Contender, Shot


class Floor(Contender):
    name = "floor"
    role = "floor"

    def start(self) -> None:
        program, pipe = self.rig.build / "bench/floor-screen", subprocess.PIPE
        self._process = self.stack.enter_context(
            subprocess.Popen([program], stdin=pipe, stdout=pipe, env=self.env, text=True, bufsize=1)
        )

    def _ask(self, command: str) -> float:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(command + "\n")
        return float(self._process.stdout.readline() or self.refuse("floor-screen has ended"))

    def screenshot(self) -> Shot:
        return Shot(self._ask("grab"), None)

    def click(self, x: int, y: int) -> float:
        return self._ask(f"click {x} {y}")

    def type(self, text: str) -> None:
        if not text.isascii():
            self.refuse("raw XTEST has no keys for this text")
        self._ask(f"type {text}")
