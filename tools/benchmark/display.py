"""A computer's X display, lent to peers and floors on the host, so that all use one screen."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .computer import Computer

SOCKETS = Path("/tmp/.X11-unix")
FIRST_NUMBER = 700


def _link_to(socket: Path) -> Path:
    SOCKETS.mkdir(exist_ok=True)
    listening = Path("/proc/net/unix").read_text().split()
    for number in itertools.count(FIRST_NUMBER):
        link = SOCKETS / f"X{number}"
        if not link.is_symlink() and not link.exists() and f"@{link}" not in listening:
            break
    link.symlink_to(socket)
    return link


@contextmanager
def lent(computer: Computer) -> Iterator[str]:
    """Gives the value for DISPLAY. It names the transport, so that no client falls back to TCP."""
    [socket] = Path(f"/proc/{computer.pid_of('Xvfb')}/root{SOCKETS}").iterdir()
    link = _link_to(socket)
    try:
        yield f"unix/:{link.name[1:]}"
    finally:
        link.unlink()
