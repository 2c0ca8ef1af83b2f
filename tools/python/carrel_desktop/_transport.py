"""What the client needs of a way to a server."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Protocol

from ._result import Json

OnProgress = Callable[[str], None]


class Transport(Protocol):
    """Safe to use from any thread. A "name" is what the server calls a file."""

    def call(self, tool: str, arguments: Json, on_progress: OnProgress | None) -> Future[Json]:
        """Gives the JSON-RPC reply. To cancel the future is to cancel the call."""

    def send(self, path: Path) -> str:
        """Makes a file or folder known to the server, and gives its name."""

    def name_for(self, path: Path) -> str:
        """Where the server should write what is meant for that path."""

    def fetch(self, name: str, path: Path) -> None:
        """Moves what the server has written to the path."""

    def forget(self, name: str) -> None:
        """Undoes `send`."""

    def close(self) -> None:
        """Calls that are under way fail, and so do later ones."""
