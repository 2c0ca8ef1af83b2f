"""A server of our own, on pipes. It closes its computers when we end, however we end."""

import io
import itertools
import json
import os
import shutil
import subprocess
import threading
import weakref
from collections.abc import Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from pathlib import Path

from . import _mcp
from ._errors import InvalidRequest, ServerUnavailable
from ._result import Json
from ._transport import OnProgress

_READ_BYTES = 2**20
_SETTINGS = {
    "CARREL_HOST_DIRS": "/",  # paths come from our caller's program, not from a model
    "CARREL_STRUCTURED_CONTENT": "never",
}


def find_server(env: Mapping[str, str]) -> str:
    named = env.get("CARREL")
    if found := shutil.which(named or "carrel", path=env.get("PATH")):
        return found
    fault = f"CARREL is {named!r}, which is no program" if named else "There is no carrel on PATH"
    raise ServerUnavailable(
        f"{fault}. Install the server with `sudo apt install ./carrel_*.deb`, or run tools/setup "
        "in a clone of carrel and set CARREL to its build/carrel. For a server on another "
        "machine, use Carrel(url, token=...)."
    )


class StdioTransport:
    def __init__(self, settings: Mapping[str, str]) -> None:
        env = {**_SETTINGS, **os.environ, **settings}
        # In a session of its own, or Ctrl-C in a notebook would end every computer.
        self._process = subprocess.Popen(
            [find_server(env)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=env,
            start_new_session=True,
        )
        assert self._process.stdin and isinstance(self._process.stdout, io.FileIO)
        self._input = self._process.stdin
        self._output = io.BufferedReader(self._process.stdout, _READ_BYTES)
        self._ids = itertools.count(1)
        self._pending: dict[int, tuple[Future[Json], OnProgress | None]] = {}
        self._writing = threading.RLock()
        self._ending = "This client is closed."
        self._reader = threading.Thread(target=self._read, name="carrel-stdio", daemon=True)
        self._reader.start()
        _open.add(self)

    def call(self, tool: str, arguments: Json, on_progress: OnProgress | None) -> Future[Json]:
        request_id, reply = next(self._ids), Future[Json]()
        request = _mcp.encode_call(request_id, tool, arguments, on_progress is not None)
        with self._writing:
            if self._input.closed:
                raise ServerUnavailable(self._ending)
            self._pending[request_id] = reply, on_progress
            self._write(request)
        reply.add_done_callback(lambda _: self._cancel_if_pending(request_id))
        return reply

    def _write(self, message: bytes) -> None:
        left = memoryview(message + b"\n")
        with self._writing, suppress(BrokenPipeError):  # the reader reports the server's end
            while left and not self._input.closed:
                left = left[self._input.write(left) :]

    def _cancel_if_pending(self, request_id: int) -> None:
        if self._pending.pop(request_id, None):
            self._write(_mcp.encode_cancel(request_id))

    def _read(self) -> None:
        try:
            with self._output:
                for line in self._output:
                    self._deliver(json.loads(line))
        finally:
            with self._writing:
                was_closed = self._input.closed
                self._input.close()
                if not was_closed:
                    self._ending = "The carrel server has ended. Its stderr may say why."
            for request_id in list(self._pending):
                self._settle(request_id, ServerUnavailable(self._ending))
            self._process.wait()

    def _deliver(self, message: Json) -> None:
        if message.get("method") == "notifications/progress":
            _, on_progress = self._pending.get(message["params"]["progressToken"], (None, None))
            if on_progress:
                on_progress(message["params"].get("message", ""))
        elif "id" in message:
            self._settle(message["id"], message)

    def _settle(self, request_id: int, outcome: Json | Exception) -> None:
        reply, _ = self._pending.pop(request_id, (None, None))
        with suppress(InvalidStateError):  # it was cancelled just now
            if reply and isinstance(outcome, Exception):
                reply.set_exception(outcome)
            elif reply and isinstance(outcome, dict):
                reply.set_result(outcome)

    def send(self, path: Path) -> str:
        return str(path)

    def name_for(self, path: Path) -> str:
        return str(path)

    def fetch(self, name: str, path: Path) -> None:
        if name != str(path):
            if os.path.lexists(path):
                raise InvalidRequest(f"{path} exists already, so the file stays at {name}.")
            shutil.move(name, path)

    def forget(self, name: str) -> None:
        """Nothing was copied."""

    def close(self) -> None:
        with self._writing:
            self._input.close()
        self._reader.join()

    def disown(self) -> None:
        """For a forked child, whose copy of the pipe would hide our end from the server."""
        self._writing = threading.RLock()
        self._ending = "A client cannot cross a fork. Make a Carrel in each process."
        self._input.close()


def _disown_all() -> None:
    for transport in _open:
        transport.disown()


_open: weakref.WeakSet[StdioTransport] = weakref.WeakSet()
os.register_at_fork(after_in_child=_disown_all)
