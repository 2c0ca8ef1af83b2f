"""What one client has on its server, so that its end leaves nothing there."""

import os
import threading
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from . import _mcp
from ._errors import CarrelError, InvalidRequest
from ._forms import Form
from ._progress import progress_line
from ._result import Json, Result
from ._transport import OnProgress, Transport

CLOSE = "close_build_computer"
_LONG_CALLS = {"start_build_computer", "stop_build_capture", "prove_build_task"}


def existing(path: str | os.PathLike[str]) -> Path:
    if not (found := Path(path).resolve()).exists():
        raise InvalidRequest(f"There is no file or folder {found}.")
    return found


def _fingerprint(path: Path) -> int:
    states = [(entry, entry.lstat()) for entry in (path, *path.rglob("*"))]
    return hash(frozenset((entry, state.st_ctime_ns, state.st_size) for entry, state in states))


class Session:
    def __init__(self, transport: Transport, progress: bool | OnProgress) -> None:
        self.transport = transport
        self.computers: set[str] = set()
        self.snapshots: set[str] = set()
        self._progress = progress
        self._bundles: dict[tuple[Path, int], str] = {}
        self._sending = threading.Lock()

    def watch(self, tool: str) -> AbstractContextManager[OnProgress | None]:
        if not self._progress or tool not in _LONG_CALLS:
            return nullcontext()
        return nullcontext(self._progress) if callable(self._progress) else progress_line()

    def send_bundle(self, bundle: str | os.PathLike[str]) -> str:
        """Sends it once, and again when it has changed."""
        path = existing(bundle)
        version = path, _fingerprint(path)
        with self._sending:
            if version not in self._bundles:
                self._bundles[version] = self.transport.send(path)
            return self._bundles[version]

    def _close_all(self, member: str, ids: set[str]) -> None:
        ids -= (taken := ids.copy())
        for closing in [self.transport.call(CLOSE, {member: each}, None) for each in taken]:
            closing.result()

    def close(self) -> None:
        """What a server that is out of reach still has, it closes when the leases run out."""
        try:
            with suppress(CarrelError):
                while self.computers or self.snapshots:  # another thread may be adding one
                    self._close_all("computer_id", self.computers)
                    self._close_all("snapshot_id", self.snapshots)
                while self._bundles:
                    self.transport.forget(self._bundles.popitem()[1])
        finally:
            self.computers.clear()
            self.transport.close()


class Caller(Form):
    _session: Session

    async def _call(self, tool: str, arguments: Json) -> Result:
        given = {name: value for name, value in arguments.items() if value is not None}
        with self._session.watch(tool) as on_progress:
            reply = await self._wait(self._session.transport.call(tool, given, on_progress))
        return _mcp.decode_reply(reply)
