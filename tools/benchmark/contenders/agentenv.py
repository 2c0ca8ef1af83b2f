"""agentenv's reference driver, by MCP over HTTP on loopback."""

import http.client
import itertools
import json
import socket
import subprocess
from typing import Any

from mcp_stdio import HELLO, Json, Reply

from ..computer import wait_until
from ..figures import timed
from .contender import Contender, Shot, shoot

LOOPBACK = "127.0.0.1"


class HttpClient:
    """On one connection, which is kept open."""

    def __init__(self, port: int) -> None:
        self.link = http.client.HTTPConnection(LOOPBACK, port)
        self._ids = itertools.count(1)
        self._headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        self._send({"id": 0, "method": "initialize", "params": HELLO})
        self._send({"method": "notifications/initialized"})

    def post(self, path: str, body: Json) -> bytes:
        self.link.request("POST", path, json.dumps(body).encode(), self._headers)
        response = self.link.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        answer = response.read()
        if response.status >= 300:
            raise OSError(f"{path} answered {response.status}: {answer[:200]!r}")
        return answer

    def _send(self, message: Json) -> bytes:
        return self.post("/mcp", {"jsonrpc": "2.0", **message})

    def call(self, tool: str, **arguments: Any) -> Reply:
        params = {"name": tool, "arguments": arguments}
        body = self._send({"id": next(self._ids), "method": "tools/call", "params": params})
        return Reply.of(json.loads(body.rpartition(b"\ndata: ")[2])["result"])


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as holder:
        port: int = holder.getsockname()[1]
        return port


class Agentenv(Contender):
    name = "agentenv"
    key_delays = (0, 2, 10)

    def start(self) -> None:
        driver = self.installed("agentenv", "agent_env/drivers/envs/reference/driver.py")
        python = self.rig.build / "peers/agentenv/bin/python"
        port, log_path = _free_port(), self.home / "log"
        env = self.env | {"MCP_HOST": LOOPBACK, "MCP_PORT": str(port)}
        with log_path.open("wb") as log:
            process = subprocess.Popen([python, driver], env=env, stdout=log, stderr=log)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)

        def listens() -> bool:
            if process.poll() is not None:
                self.refuse(f"it has ended: {log_path.read_text().strip().splitlines()[-1]}")
            return f"running on http://{LOOPBACK}:{port}" in log_path.read_text()

        wait_until("the reference driver", listens)
        self._client = HttpClient(port)
        self.stack.callback(self._client.link.close)
        self.screenshot()  # its points need a frame

    def screenshot(self) -> Shot:
        return shoot(self._client.call, "computer_screenshot", format="png")

    def click(self, x: int, y: int) -> float:
        return timed(self._client.call, "computer_click", x=x, y=y)

    def click_and_screenshot(self, x: int, y: int) -> Shot:
        return shoot(self._client.call, "computer_click", x=x, y=y, screenshot=True)

    def set_key_delay(self, delay_ms: int) -> None:
        self._client.link.close()  # the server may have dropped it while it was idle
        settings = {"tap_hold_ms": 0, "type_delay_ms": delay_ms}
        self._client.post("/agentenv/ext/computer-keyboard/set", settings)

    def type(self, text: str) -> None:
        self._client.call("computer_type", text=text)
