"""What the benchmark asks of whatever drives a screen."""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from mcp_stdio import Reply

from ..editor import Editor
from ..figures import Role, since
from ..rig import CannotRun, Rig


class Shot(NamedTuple):
    ms: float
    png: bytes | None  # None from the floor, which makes no file


def shoot(call: Callable[..., Reply], name: str, **arguments: Any) -> Shot:
    """Times an MCP call that returns an image, until its reply is parsed."""
    began = time.perf_counter()
    reply = call(name, **arguments)
    return Shot(since(began), reply.image)


class Contender:
    """Each action gives its own milliseconds, so that checking the outcome is not counted."""

    name: str
    role: Role = "peer"

    # The pauses between keys that it can be set to, in ms. The first that types right is used.
    key_delays: tuple[int | None, ...] = (None,)

    def __init__(self, rig: Rig, editor: Editor, display: str, stack: ExitStack) -> None:
        """`stack` takes what must be stopped afterwards."""
        self.rig, self.editor, self.stack = rig, editor, stack
        self.home = Path(tempfile.mkdtemp(dir=rig.scratch))
        self.env = {
            "PATH": os.defpath,
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "DISPLAY": display,
        }

    def start(self) -> None:
        """Raises CannotRun if something is missing."""

    def screenshot(self) -> Shot:
        raise NotImplementedError

    def click(self, x: int, y: int) -> float:
        raise NotImplementedError

    def click_and_screenshot(self, x: int, y: int) -> Shot:
        click_ms = self.click(x, y)
        shot = self.screenshot()
        return Shot(click_ms + shot.ms, shot.png)

    def set_key_delay(self, delay_ms: int) -> None:
        raise NotImplementedError

    def type(self, text: str) -> None:
        raise NotImplementedError

    def refuse(self, reason: str) -> NoReturn:
        raise CannotRun(reason)

    def installed(self, venv: str, path: str) -> Path:
        """A file of a package that tools/bench has installed from PyPI."""
        found = sorted((self.rig.build / "peers" / venv).glob(f"lib/*/site-packages/{path}"))
        return found[0] if found else self.refuse(f"it is not installed in peers/{venv}")
