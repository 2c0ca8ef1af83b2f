"""A carrel that listens, and its clients: a plain one, bare sockets, and the official SDK's."""

import http.client
import io
import json
import signal
import socket
import subprocess
import tarfile
from contextlib import ExitStack, closing
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp.client.streamable_http import streamable_http_client

from mcp import Client

from .client import Computer, Reply, Server
from .host import BUILD, ROOT
from .place import Place

ALICE, BOB = "alice-4c1d7e0a9b2f8635", "bob-91e6a3d05c7b4f28"
MODERN = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}
PATIENCE_S = 300  # a start may have to build its image


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)

    @property
    def message(self):
        return self.json()["error"]["message"]


def read_answer(link, method="GET") -> Answer:
    with closing(http.client.HTTPResponse(link, method=method)) as response:
        response.begin()
        return Answer(response.status, response.headers, response.read())


def packed(folder) -> bytes:
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        archive.add(folder, ".")
    return content.getvalue()


def names(content: bytes) -> list[str]:
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return archive.getnames()


def rpc(method, params=None, modern=True, id=1):
    """A request's body and headers."""
    params = dict(params or {})
    headers = {"Content-Type": "application/json"}
    if modern:
        params["_meta"] = {**META, **params.get("_meta", {})}
        headers |= {"MCP-Protocol-Version": MODERN, "Mcp-Method": method}
        headers |= {"Mcp-Name": params["name"]} if "name" in params else {}
    message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
    return json.dumps(message).encode(), headers


class Remote:
    """A client with one token. Each request has a connection of its own."""

    def __init__(self, listener, token):
        self.listener, self.token = listener, token
        self.run_dir, self.processes, self.env = listener.run_dir, listener.processes, listener.env

    def head(self, method, path, headers=None) -> bytes:
        """A header that is None is left out."""
        own = {"Host": self.listener.authority, "Authorization": f"Bearer {self.token}"}
        lines = [f"{k}: {v}\r\n" for k, v in (own | (headers or {})).items() if v is not None]
        return f"{method} {path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode()

    def encode(self, method, path, body=b"", headers=None) -> bytes:
        return self.head(method, path, {"Content-Length": len(body), **(headers or {})}) + body

    def send(self, content: bytes):
        link = self.listener.connect()
        link.sendall(content)
        return link

    def request(self, method, path, body=b"", headers=None) -> Answer:
        with self.send(self.encode(method, path, body, headers)) as link:
            return read_answer(link, method)

    def ask(self, method, params=None, modern=True, headers=None) -> Answer:
        body, own = rpc(method, params, modern)
        return self.request("POST", "/mcp", body, own | (headers or {}))

    def encode_call(self, tool, modern=True, headers=None, **arguments) -> bytes:
        body, own = rpc("tools/call", {"name": tool, "arguments": arguments}, modern)
        return self.encode("POST", "/mcp", body, own | (headers or {}))

    def begin(self, tool, **arguments):
        """Returns the connection, for `result` or to be dropped."""
        return self.send(self.encode_call(tool, **arguments))

    def result(self, link) -> Reply:
        with link:
            return Reply(read_answer(link).json()["result"])

    def call(self, tool, **arguments) -> Reply:
        return self.result(self.begin(tool, **arguments))

    def start(self, source, **options):
        return Computer(self, self.call("start_build_computer", source=source, **options))

    def computers(self):
        return [row["computer_id"] for row in self.call("list_build_computers")["computers"]]

    def upload(self, content: bytes, query="") -> str:
        answer = self.request("PUT", f"/files{query}", content)
        assert answer.status == 201, answer.body
        return answer.json()["path"]

    def download(self, path) -> bytes:
        answer = self.request("GET", path)
        assert answer.status == 200, answer.body
        return answer.body

    def files(self):
        return [row["path"] for row in self.request("GET", "/files").json()["files"]]

    def metric(self, name) -> float:
        lines = self.download("/metrics").decode().splitlines()
        return next((float(line.split()[1]) for line in lines if line.split()[0] == name), 0)


class Listener(Place):
    """With no `tokens` it makes one up. `command` replaces the program."""

    def __init__(
        self, env=None, tokens=(ALICE, BOB), options=(), command=None, cwd=None, host="127.0.0.1"
    ):
        super().__init__(env)
        words = [*(command or [BUILD / "carrel"]), "--listen", f"{host}:0", *options]
        if tokens:
            (self.folder / "tokens").write_text("".join(f"{token}\n" for token in tokens))
            words += ["--token-file", self.folder / "tokens"]
        with self.stderr_path.open("w") as errors:
            self.process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=self.env,
                cwd=cwd,
                start_new_session=True,
            )
        self.pid = self.process.pid
        line = self.process.stdout.readline()
        assert line, f"the server has ended: {self.stderr()}"
        self.announced = json.loads(line)
        self.url = self.announced["url"]
        self.authority, self.port = urlsplit(self.url).netloc, urlsplit(self.url).port
        self.tokens = list(tokens) or [self.announced["token"]]
        self.alice, self.bob = Remote(self, self.tokens[0]), Remote(self, self.tokens[-1])

    def connect(self):
        return socket.create_connection((urlsplit(self.url).hostname, self.port), PATIENCE_S)

    def stop(self):
        if self.process.returncode is None:
            self.processes()
            self.process.send_signal(signal.SIGINT)
            self.process.communicate(timeout=60)
        assert not any(token in self.stderr() for token in self.tokens)
        return self.process.returncode


def sdk_client(stack, portal, url, token, mode="auto"):
    headers = {"Authorization": f"Bearer {token}"}
    web = httpx2.AsyncClient(headers=headers, timeout=PATIENCE_S, trust_env=False)
    stack.enter_context(portal.wrap_async_context_manager(web))
    client = Client(streamable_http_client(url, http_client=web), mode=mode)
    return stack.enter_context(portal.wrap_async_context_manager(client))


class HttpServer(Listener):
    """Stands in for a Server. Its client is allowed the folders that the tests use."""

    begin, start = Server.begin, Server.start

    def __init__(self, env=None, mode="auto", **options):
        super().__init__({"CARREL_HOST_DIRS": f"/tmp:{ROOT}", **(env or {})}, tokens=(), **options)
        self._stack = ExitStack()
        self.portal = self._stack.enter_context(start_blocking_portal())
        self.client = sdk_client(self._stack, self.portal, self.url, self.tokens[0], mode)

    def call(self, tool, **arguments):
        """Evidence is downloaded, so that its path is one that the test can open."""
        reply = self.begin(tool, **arguments).result()
        if "evidence" in reply:
            copy = self.folder / reply["evidence"].removeprefix("/files/")
            copy.write_bytes(self.alice.download(reply["evidence"]))
            reply["evidence"] = str(copy)
        return reply

    def stop(self):
        try:
            self._stack.close()
        finally:
            super().stop()
