"""The floor of a start: the bare sandbox of floor/desktop.c, on a computer's own layers."""

import subprocess
import time
from pathlib import Path

from .computer import Computer
from .figures import since
from .rig import CannotRun, Rig


def layers_of(computer: Computer) -> list[Path]:
    """Top first. The helper holds each open, and each lies in the folder of the one below."""
    held = [
        link.resolve() for link in Path(f"/proc/{computer.pid_of('carrel-helper')}/fd").iterdir()
    ]
    return sorted((path / "fs" for path in held if (path / "layer.json").exists()), key=_depth)


def _depth(path: Path) -> int:
    return -len(path.parts)


def start_ms(rig: Rig, layers: list[Path], *program: str) -> float:
    """Until the desktop is drawn, or until the program has a window."""
    share = rig.build / "libexec/carrel/guest/share"
    command = [rig.build / "bench/floor-desktop", ":".join(map(str, layers)), share, *program]
    pipe = subprocess.PIPE
    began = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, stderr=pipe) as floor:
        assert floor.stdout
        drawn = floor.stdout.readline()
        taken_ms = since(began)
        complaint = floor.communicate()[1].decode().strip()
    if not drawn:
        raise CannotRun(complaint or "the bare sandbox was never drawn")
    return taken_ms
