"""A small blocking MCP client on stdio, for the demo and the benchmark."""

import base64
import itertools
import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

Json = dict[str, Any]
SomeClient = TypeVar("SomeClient", bound="Client")  # Ubuntu 22.04's Python has no typing.Self

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "carrel-tools", "version": "1"},
}
READ_BYTES = 2**20
PONG_BYTES = 256  # no answer to a ping is longer


class CallFailed(Exception):
    """The server refused a request, or a tool failed."""


@dataclass
class Reply:
    content: list[Json]

    @staticmethod
    def of(result: Json) -> "Reply":
        if result.get("isError"):
            raise CallFailed(result["content"][0]["text"])
        return Reply(result["content"])

    @property
    def fields(self) -> Json:
        """carrel's own result, which is its first block."""
        fields: Json = json.loads(self.content[0]["text"])
        return fields

    @property
    def image(self) -> bytes:
        return base64.b64decode([b["data"] for b in self.content if b["type"] == "image"][-1])


class Client:
    def __init__(
        self,
        command: Sequence[str],
        env: Mapping[str, str] | None = None,
        stderr: int | None = None,
    ) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=stderr, env=env, bufsize=READ_BYTES
        )
        self.on_progress: Callable[[str], None] | None = None
        self._ids = itertools.count(1)
        self._replies: dict[int, Json] = {}
        self._unparsed: list[bytes] = []
        self.ask("initialize", HELLO)
        self._write({"method": "notifications/initialized"})

    def __enter__(self: SomeClient) -> SomeClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def _write(self, message: Json) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def _send(self, method: str, params: Json) -> int:
        request_id = next(self._ids)
        self._write({"id": request_id, "method": method, "params": params})
        return request_id

    def _read_line(self) -> bytes:
        assert self.process.stdout
        line: bytes = self.process.stdout.readline()
        if not line:
            raise CallFailed("the server has ended")
        return line

    def _take(self, line: bytes) -> None:
        message: Json = json.loads(line)
        if "method" not in message:
            self._replies[message["id"]] = message
        elif message["method"] == "notifications/progress" and self.on_progress:
            self.on_progress(message["params"]["message"])

    def _result(self, request_id: int) -> Json:
        while request_id not in self._replies:
            self._take(self._unparsed.pop(0) if self._unparsed else self._read_line())
        reply = self._replies.pop(request_id)
        if "error" in reply:
            raise CallFailed(reply["error"]["message"])
        result: Json = reply["result"]
        return result

    def ask(self, method: str, params: Json) -> Json:
        return self._result(self._send(method, params))

    def ping(self) -> None:
        """Long replies that come meanwhile are read, but parsed only when they are asked for."""
        request_id = self._send("ping", {})
        while request_id not in self._replies:
            if len(line := self._read_line()) > PONG_BYTES:
                self._unparsed.append(line)
            else:
                self._take(line)
        self._result(request_id)

    @property
    def has_unclaimed_reply(self) -> bool:
        return bool(self._replies or self._unparsed)

    def begin(self, tool: str, **arguments: Any) -> int:
        """Calls a tool without waiting. The id that it gives is for `end` or `cancel`."""
        params: Json = {"name": tool, "arguments": arguments}
        if self.on_progress:
            params["_meta"] = {"progressToken": tool}
        return self._send("tools/call", params)

    def end(self, request_id: int) -> Reply:
        return Reply.of(self._result(request_id))

    def cancel(self, request_id: int) -> None:
        self._write({"method": "notifications/cancelled", "params": {"requestId": request_id}})

    def call(self, tool: str, **arguments: Any) -> Reply:
        return self.end(self.begin(tool, **arguments))
