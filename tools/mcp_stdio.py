"""A small blocking MCP client on stdio, for the demo and the benchmark."""

import base64
import itertools
import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


class CallFailed(Exception):
    """The server refused a request, or a tool failed."""


@dataclass
class Reply:
    content: list[Json]

    @property
    def fields(self) -> Json:
        """carrel's own result, which is its first block."""
        fields: Json = json.loads(self.content[0]["text"])
        return fields

    @property
    def image(self) -> bytes:
        return base64.b64decode([b["data"] for b in self.content if b["type"] == "image"][-1])


class Client:
    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env, bufsize=2**20)
        self.on_progress: Callable[[str], None] | None = None
        self._ids = itertools.count(1)
        client = {"name": "carrel-tools", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.ask("initialize", hello)
        self._write({"method": "notifications/initialized"})

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def _write(self, message: Json) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def send(self, method: str, params: Json) -> int:
        """Sends a request without waiting, and returns its id."""
        request_id = next(self._ids)
        self._write({"id": request_id, "method": method, "params": params})
        return request_id

    def receive(self) -> Json:
        """The next reply, to whichever request."""
        assert self.process.stdout
        while line := self.process.stdout.readline():
            message: Json = json.loads(line)
            if "method" not in message:
                return message
            if message["method"] == "notifications/progress" and self.on_progress:
                self.on_progress(message["params"]["message"])
        raise CallFailed("the server has ended")

    def ask(self, method: str, params: Json) -> Json:
        self.send(method, params)
        reply = self.receive()
        if "error" in reply:
            raise CallFailed(reply["error"]["message"])
        result: Json = reply["result"]
        return result

    def call(self, tool: str, **arguments: Any) -> Reply:
        params: Json = {"name": tool, "arguments": arguments}
        if self.on_progress:
            params["_meta"] = {"progressToken": tool}
        result = self.ask("tools/call", params)
        if result.get("isError"):
            raise CallFailed(result["content"][0]["text"])
        return Reply(result["content"])
