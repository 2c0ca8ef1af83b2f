"""A carrel that listens, and a client for it that costs about as little as the one on stdio."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from mcp_stdio import READ_BYTES, CallFailed, Json, Reply

from .computer import Server


class Listener:
    def __init__(self, build: Path, settings: dict[str, str], token_file: Path, log: Path) -> None:
        env = {**os.environ, "CARREL_PROVIDER": "local", **settings}
        command = [str(build / "carrel"), "--listen=127.0.0.1:0", f"--token-file={token_file}"]
        with log.open("w") as errors:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=env)
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            raise CallFailed(f"the server has ended: {log.read_text()}")
        self.port = urlsplit(json.loads(line)["url"]).port

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.communicate()


class Remote(Server):
    """One connection, which is kept. It makes one call at a time."""

    def __init__(self, listener: Listener, token: str) -> None:
        self.process = listener.process
        self._link = socket.create_connection(("127.0.0.1", listener.port))
        self._link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._answers = self._link.makefile("rb", READ_BYTES)
        self._head = (
            f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
            "Content-Type: application/json\r\nContent-Length: %d\r\n\r\n"
        ).encode()

    def __exit__(self, *_: object) -> None:
        self._answers.close()
        self._link.close()

    def call(self, tool: str, **arguments: Any) -> Reply:
        params = {"name": tool, "arguments": arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        self._link.sendall(self._head % len(body) + body.encode())
        status, length = self._answers.readline(), 0
        while line := self._answers.readline().strip():
            if line.startswith(b"Content-Length:"):
                length = int(line.split()[1])
        content = self._answers.read(length)
        reply: Json = json.loads(content) if b" 200 " in status else {}
        if "result" not in reply:
            raise CallFailed(f"{status!r}: {content[:500]!r}")
        return Reply.of(reply["result"])
