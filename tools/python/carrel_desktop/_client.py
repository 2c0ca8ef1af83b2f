"""A connection to a server."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar, Unpack

from . import types
from ._computer import AsyncComputer, Computer, Snapshot, Source, begin, discard
from ._errors import InvalidRequest
from ._forms import Awaiting, Blocking, finish, operation
from ._result import Result
from ._session import Caller, Session
from ._stdio import StdioTransport
from ._transport import OnProgress, Transport

T = TypeVar("T")


def _connect(url: str | None, token: str | None, env: Mapping[str, str] | None) -> Transport:
    if url is None:
        return StdioTransport(env or {})
    if env:
        raise InvalidRequest("env is for a local server. Give a remote one its settings there.")
    if not (token := token or os.environ.get("CARREL_TOKEN")):
        raise InvalidRequest(f"{url} needs a token. Give token=..., or set CARREL_TOKEN.")
    from ._http import HttpTransport  # httpx is slow to load

    return HttpTransport(url, token.strip())


class _Carrel(Caller):
    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        env: Mapping[str, str] | None = None,
        progress: bool | OnProgress = True,
    ) -> None:
        """Runs a local server (`CARREL`, else `PATH`) with the settings `env`, or uses `url`.

        `progress` draws a line during long calls. A function gets the server's words instead,
        on another thread, and must not block.
        """
        self._session = Session(_connect(url, token, env), progress)

    @property
    def open_count(self) -> int:
        """How many of this client's computers are open, copies included."""
        return len(self._session.computers)

    @operation
    async def call(self, tool: str, /, **arguments: Any) -> Result:
        """Calls any tool by its name. Paths are the server's, and a start is yours to close."""
        return await self._call(tool, arguments)

    @operation
    async def list(self) -> types.Listing:
        """The computers and snapshots; on a remote server, all of this token's."""
        return types.Listing(await self._call("list_build_computers", {}))

    @operation
    async def prove(
        self, bundle: str | os.PathLike[str], **options: Unpack[types.ProveOptions]
    ) -> types.Proof:
        """Tests a bundle's tasks against their solutions, and against wrong outcomes."""
        name = await self._offload(self._session.send_bundle, bundle)
        return types.Proof(await self._call("prove_build_task", {"bundle": name, **options}))

    @operation
    async def discard(self, snapshot: Snapshot) -> None:
        """Ends a snapshot. Its copies go on."""
        await discard(self, snapshot)

    @operation
    async def close(self) -> None:
        """Ends the computers and snapshots that this client made, and a local server."""
        await self._offload(self._session.close)


class Carrel(_Carrel, Blocking):
    """A client whose calls block. Threads may share one."""

    def start(self, source: Source, **options: Unpack[types.StartOptions]) -> Computer:
        """Starts a computer from a bundle's path, a snapshot, or the tool's own `source`."""
        return finish(begin(self, Computer, source, options))

    def run(
        self,
        episode: Callable[[Computer], T],
        source: Source,
        **options: Unpack[types.StartOptions],
    ) -> T:
        """Calls `episode` with a new computer, and closes that. A Ray `Pool` has the same."""
        with self.start(source, **options) as computer:
            return episode(computer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncCarrel(_Carrel, Awaiting):
    """A client for asyncio."""

    async def start(self, source: Source, **options: Unpack[types.StartOptions]) -> AsyncComputer:
        """Starts a computer from a bundle's path, a snapshot, or the tool's own `source`."""
        return await begin(self, AsyncComputer, source, options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
