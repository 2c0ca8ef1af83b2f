"""A server that listens, by MCP's Streamable HTTP."""

import asyncio
import json
import os
import tempfile
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import httpx

from . import _archive, _mcp
from ._errors import CarrelError, InvalidRequest, ResourceConstraint, ServerUnavailable
from ._result import Json
from ._transport import OnProgress

# A server that is at work says so every 15 s.
_TIMEOUT = httpx.Timeout(60, connect=10, pool=None)
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=64)
_RESEND_PAUSES_S = (0, 0.2, 1, 3)
_PROXY_FAULTS = {502, 503, 504}


def _refusal(response: httpx.Response) -> CarrelError:
    try:
        cause = response.json()["error"]["message"]
    except (ValueError, KeyError, TypeError):
        cause = "Is that a carrel server?"
    message = f"{response.url} answered {response.status_code} {response.reason_phrase}. {cause}"
    if response.status_code == 413:
        return ResourceConstraint(message)
    return (InvalidRequest if response.status_code == 400 else ServerUnavailable)(message)


class HttpTransport:
    """Calls run on an event loop of its own, where they can be cancelled from any thread."""

    def __init__(self, url: str, token: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise InvalidRequest(f"{url!r} is no URL. Give the one that `carrel --listen` printed.")
        self._url = url.rstrip("/").removesuffix("/mcp")
        headers = {"Authorization": f"Bearer {token}"}
        trust = httpx.create_ssl_context() if url.startswith("https") else False
        self._calls = httpx.AsyncClient(
            base_url=self._url, headers=headers, verify=trust, timeout=_TIMEOUT, limits=_LIMITS
        )
        self._files = httpx.Client(
            base_url=self._url, headers=headers, verify=trust, timeout=_TIMEOUT
        )
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(
            target=self._loop.run_forever, name="carrel-http", daemon=True
        )
        self._thread.start()
        self._closing = threading.Lock()
        self._closed = False
        self._pid = os.getpid()

    def call(self, tool: str, arguments: Json, on_progress: OnProgress | None) -> Future[Json]:
        if os.getpid() != self._pid:
            raise ServerUnavailable("A client cannot cross a fork. Make a Carrel in each process.")
        # A key makes a call safe to resend, but also lets it outlive its caller. That is harmless
        # only for one that ends with its computer: an abandoned start would leave one behind.
        has_key = "computer_id" in arguments
        if has_key:
            arguments = {"request_key": uuid.uuid4().hex, **arguments}
        body = _mcp.encode_call(1, tool, arguments, on_progress is not None)
        with self._closing:
            if self._closed:
                raise ServerUnavailable("This client is closed.")
            work = self._call(tool, body, has_key, on_progress)
            return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _call(
        self, tool: str, body: bytes, may_resend: bool, on_progress: OnProgress | None
    ) -> Json:
        pauses = iter(_RESEND_PAUSES_S if may_resend else ())
        try:
            while True:
                try:
                    return await self._post(tool, body, on_progress)
                except httpx.HTTPError as error:
                    if (pause := next(pauses, None)) is None:
                        raise self._unreachable(error) from error
                await asyncio.sleep(pause)
        except asyncio.CancelledError:
            if self._closed:
                raise ServerUnavailable("This client is closed.") from None
            raise

    async def _post(self, tool: str, body: bytes, on_progress: OnProgress | None) -> Json:
        headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": _mcp.VERSION,
            "Mcp-Method": "tools/call",
            "Mcp-Name": tool,
        }
        async with self._calls.stream("POST", "/mcp", content=body, headers=headers) as response:
            kind = response.headers.get("Content-Type", "")
            if kind.startswith("text/event-stream"):
                return await self._follow(response, on_progress)
            await response.aread()
            if response.status_code in _PROXY_FAULTS:
                response.raise_for_status()
            if not (response.is_success and kind.startswith("application/json")):
                raise _refusal(response)
            reply: Json = response.json()
            return reply

    async def _follow(self, response: httpx.Response, on_progress: OnProgress | None) -> Json:
        # Not aiter_lines(), which also breaks at U+2028 and the like inside a JSON string.
        unread = bytearray()
        async for piece in response.aiter_bytes():
            unread += piece
            if b"\n" not in piece:
                continue
            *lines, unread = unread.split(b"\n")
            for line in lines:
                message: Json = json.loads(line[5:]) if line.startswith(b"data:") else {}
                if "id" in message:
                    return message
                if on_progress and message.get("method") == "notifications/progress":
                    on_progress(message["params"].get("message", ""))
        raise httpx.ReadError("the stream ended before the reply")

    def _unreachable(self, error: Exception) -> ServerUnavailable:
        cause = str(error) or type(error).__name__
        return ServerUnavailable(
            f"No answer from {self._url}: {cause}. Check that `carrel --listen` runs there."
        )

    @contextmanager
    def _request(
        self, method: str, path: str, content: IO[bytes] | None = None
    ) -> Iterator[httpx.Response]:
        if self._closed:
            raise ServerUnavailable("This client is closed.")
        try:
            with self._files.stream(method, path, content=content) as response:
                if not response.is_success:
                    response.read()
                    raise _refusal(response)
                yield response
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error

    def send(self, path: Path) -> str:
        is_folder = path.is_dir()
        with tempfile.TemporaryFile() if is_folder else path.open("rb") as file:
            if is_folder:
                _archive.pack(path, file)
                file.seek(0)
            with self._request("PUT", "/files?unpack" if is_folder else "/files", file) as response:
                return str(json.loads(response.read())["path"])

    def name_for(self, path: Path) -> str:
        if os.path.lexists(path) and not (path.is_dir() and not any(path.iterdir())):
            raise InvalidRequest(f"{path} exists already, and nothing is overwritten.")
        ending = next((each for each in (".tar", ".tar.gz") if path.name.endswith(each)), "")
        return f"/files/{uuid.uuid4().hex}{ending}"  # a save takes its format from the ending

    def fetch(self, name: str, path: Path) -> None:
        self.name_for(path)
        with tempfile.TemporaryDirectory(prefix=".carrel-", dir=path.parent) as scratch:
            whole = Path(scratch, "download")
            with self._request("GET", name) as response, whole.open("wb") as file:
                file.writelines(response.iter_bytes())
            if response.headers.get("Content-Type") == "application/x-tar":  # a folder
                _archive.unpack(whole, whole := Path(scratch, "folder"))
            whole.replace(path)
        self.forget(name)

    def forget(self, name: str) -> None:
        with suppress(ServerUnavailable), self._request("DELETE", name):
            pass

    def close(self) -> None:
        with self._closing:
            if self._closed:
                return
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._end_calls(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._files.close()

    async def _end_calls(self) -> None:
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        await self._calls.aclose()
        await self._loop.shutdown_asyncgens()
