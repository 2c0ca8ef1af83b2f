"""The driver without a server in front: alone on a display, or in a computer of its own."""

import base64
import contextlib
import http.client
import io
import json
import os
import socket
import subprocess
import uuid
from collections.abc import Callable, Iterator

from PIL import Image

from .host import LIBEXEC

TIMEOUT_S = 60


class Refused(Exception):
    def __init__(self, error: dict):
        super().__init__(error)
        self.code, self.message, self.applied = error["code"], error["message"], error["applied"]


class Answer(dict):
    image: Image.Image | None = None


def decode_image(data: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(data, validate=True)))


class Driver:
    def __init__(self, connect: Callable[[], socket.socket], token: str):
        self.connect, self.token = connect, token

    def send(self, path: str, body=None, headers=None) -> http.client.HTTPConnection:
        """Sends a request, a GET if it has no body. Closing the result hangs up."""
        link = http.client.HTTPConnection("driver")
        link.sock = self.connect()
        link.sock.settimeout(TIMEOUT_S)
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}"} if headers is None else headers
        link.request("GET" if body is None else "POST", path, body, headers)
        return link

    @staticmethod
    def receive(link: http.client.HTTPConnection) -> tuple[int, dict]:
        with contextlib.closing(link):
            response = link.getresponse()
            return response.status, json.loads(response.read() or "{}")

    def request(self, path: str, body=None, headers=None) -> tuple[int, dict]:
        return self.receive(self.send(path, body, headers))

    def extension(self, path: str, body=None) -> dict:
        status, answer = self.request(f"/agentenv/ext/{path}", body)
        if status != 200:
            raise Refused(answer["error"])
        return answer

    def begin(self, tool: str, **arguments) -> http.client.HTTPConnection:
        params = {"name": f"computer_{tool}", "arguments": arguments}
        return self.send(
            "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        )

    def end(self, link: http.client.HTTPConnection) -> Answer:
        result = self.receive(link)[1]["result"]
        if result["isError"]:
            raise Refused(result["structuredContent"])
        answer = Answer(result["structuredContent"])
        if result["content"][1:]:
            answer.image = decode_image(result["content"][1]["data"])
        return answer

    def act(self, tool: str, **arguments) -> Answer:
        return self.end(self.begin(tool, **arguments))

    def run(self, *argv: str) -> dict:
        return self.extension("computer-exec/run", {"argv": argv, "request_id": uuid.uuid4().hex})


def driver_at(path: os.PathLike, token: str = "") -> Driver:
    """Without the token, only the tools work."""

    def connect() -> socket.socket:
        link = socket.socket(socket.AF_UNIX)
        link.connect(str(path))
        return link

    return Driver(connect, token)


@contextlib.contextmanager
def running(command: list, **options) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Display:
    """A bare X server."""

    def __init__(self, stack: contextlib.ExitStack, *options: str, screen: str = "800x600x24"):
        command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", screen, *options]
        self.process = stack.enter_context(running(command, stdout=subprocess.PIPE))
        self.name = f":{int(self.process.stdout.readline())}"


class LoneDriver(Driver):
    """`carrel-guest driver`, on TCP."""

    def __init__(self, stack: contextlib.ExitStack, display: Display, home: os.PathLike, **env):
        token = uuid.uuid4().hex
        env |= {"DISPLAY": display.name, "MCP_PORT": "0", "AGENTENV_CONTROL_TOKEN": token}
        env |= {"HOME": str(home), "PATH": os.environ["PATH"]}
        command = [LIBEXEC / "carrel-guest", "driver"]
        self.display = display
        self.process = stack.enter_context(running(command, env=env, stderr=subprocess.PIPE))
        stack.callback(self.end_cleanly)
        self.port = int(self.process.stderr.readline().split()[-1])
        super().__init__(lambda: socket.create_connection(("127.0.0.1", self.port)), token)

    def end_cleanly(self):
        """A sanitizer's report makes it fail."""
        self.process.terminate()
        assert self.process.wait() == 0, self.process.stderr.read()


@contextlib.contextmanager
def computer_driver(folder, bundle: os.PathLike) -> Iterator[Driver]:
    """The driver of a real, ready computer. Only the helper's parent learns the token."""
    source = {"kind": "bundle", "path": str(bundle)}
    plan = {"computer_id": folder.name, "source": source, "provider": "local"}
    (folder / "plan.json").write_text(json.dumps(plan))
    command = [LIBEXEC / "carrel-helper", "up", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as helper:
        line = json.loads(helper.stdout.readline())
        assert "error" not in line, line
        driver = driver_at(line["socket"], line["control_token"])
        status = driver.extension("carrel/wait_ready", {"timeout_ms": 50_000})
        assert status["ready"], status
        yield driver
