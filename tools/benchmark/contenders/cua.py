"""cua-driver's own MCP server, with no daemon behind it and no cursor overlay."""

import subprocess

from mcp_stdio import Client

from ..figures import timed
from .contender import Contender, Shot, shoot

NO_CALLS_HOME = {
    "CUA_DRIVER_RS_TELEMETRY_ENABLED": "false",
    "CUA_DRIVER_RS_UPDATE_CHECK": "false",
    "CUA_TELEMETRY_ENABLED": "false",
    "DO_NOT_TRACK": "1",
}


class Cua(Contender):
    name = "cua-driver"

    def start(self) -> None:
        program = self.installed("cua", "cua_driver/bin/cua-driver")
        command = [str(program), "mcp", "--direct", "--no-overlay"]
        client = Client(command, self.env | NO_CALLS_HOME, stderr=subprocess.DEVNULL)
        self._client = self.stack.enter_context(client)

    def screenshot(self) -> Shot:
        return shoot(self._client.call, "get_desktop_state")

    def click(self, x: int, y: int) -> float:
        return timed(self._client.call, "click", scope="desktop", x=x, y=y)

    def type(self, text: str) -> None:
        self._client.call("type_text", scope="desktop", text=text)
