"""A carrel behind the official MCP SDK, with a blocking interface."""

import base64
import io
import json
import os
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp.client.stdio import stdio_client
from PIL import Image

from mcp import Client, StdioServerParameters

from . import apps
from .host import BUILD, descendants
from .operator import Operator
from .place import Place


class ToolError(Exception):
    def __init__(self, error):
        super().__init__(json.dumps(error, indent=1, ensure_ascii=False))
        self.error = error
        self.code, self.message, self.details = error["code"], error["message"], error["details"]


class Reply(dict):
    """carrel's own JSON. `content` has all the blocks, as they are on the wire."""

    def __init__(self, result):
        self.raw = result
        self.content = result["content"]
        first = json.loads(self.content[0]["text"])
        if result.get("isError"):
            raise ToolError(first["error"])
        super().__init__(first)

    @property
    def images(self):
        blocks = [block for block in self.content if block["type"] == "image"]
        return [Image.open(io.BytesIO(base64.b64decode(block["data"]))) for block in blocks]

    @property
    def image(self):
        return self.images[-1]


class Computer:
    """Works with a Server or a Wire."""

    def __init__(self, server, started):
        self.server, self.started, self.id = server, started, started["computer_id"]
        self.folder = server.run_dir / self.id
        server.processes()

    def call(self, tool, **arguments):
        return self.server.call(tool, computer_id=self.id, **arguments)

    def act(self, action, **arguments):
        return self.call("act_on_build_computer", action=action, **arguments)

    def batch(self, *steps):
        return self.call("batch_on_build_computer", steps=list(steps))

    def inspect(self, what, **arguments):
        return self.call("inspect_build_computer", what=what, **arguments)

    def titles(self):
        return [window["title"] for window in self.inspect("windows")["windows"]]

    def run(self, *argv, **arguments):
        return self.call("run_on_build_computer", argv=list(argv), **arguments)

    def read(self, path):
        """A file's text, or None while there is no such file."""
        done = self.run("cat", "--", path)
        return done["stdout"] if done["exit_code"] == 0 else None

    def close(self):
        return self.call("close_build_computer")

    def pid_of(self, program):
        """The host's pid of this computer's carrel-actor or carrel-helper, or None."""
        for pid, argv in self.server.processes().items():
            if argv and argv[0].endswith(program) and str(self.folder) in argv:
                return pid
        return None

    def pid_inside(self, word):
        """The host's pid of a process of this local computer, by its program or role; or None."""
        for pid, argv in descendants(self.pid_of("carrel-helper")).items():
            if word in [os.path.basename(part) for part in argv[:1] + argv[-1:]]:
                return pid
        return None

    def status(self):
        return Operator(self.server).row(self.id)

    def log(self):
        return Operator(self.server).json("log", self.id)


class Server(Place):
    """`mode` is "auto", which is the modern era, or "legacy". `command` replaces the program."""

    def __init__(self, env=None, mode="auto", command=None, cwd=None):
        super().__init__(env)
        pid_path = self.folder / "pid"
        words = [str(word) for word in command or [BUILD / "carrel"]]
        parameters = StdioServerParameters(
            command="sh",
            args=["-c", 'echo $$ >"$0" && exec "$@"', str(pid_path), *words],
            env=self.env,
            cwd=cwd,
        )
        self._stack = ExitStack()
        errors = self._stack.enter_context(self.stderr_path.open("w"))
        self.portal = self._stack.enter_context(start_blocking_portal())
        client = Client(stdio_client(parameters, errors), mode=mode)
        self.client = self._stack.enter_context(self.portal.wrap_async_context_manager(client))
        self.pid = int(pid_path.read_text())

    def begin(self, tool, on_progress=None, **arguments):
        """Returns a future of the Reply. Cancelling it cancels the call."""

        async def report(progress, total, message):
            on_progress(progress, message)

        async def call():
            callback = report if on_progress else None
            result = await self.client.call_tool(tool, arguments, progress_callback=callback)
            return Reply(result.model_dump(mode="json", by_alias=True, exclude_none=True))

        return self.portal.start_task_soon(call)

    def call(self, tool, **arguments):
        return self.begin(tool, **arguments).result()

    def start(self, source, **options):
        return Computer(self, self.call("start_build_computer", source=source, **options))

    def stop(self):
        """Ends the server's stdin, as a client does."""
        self.processes()
        self._stack.close()


def failed_start(server, source=apps.MOUSEPAD, **options) -> ToolError:
    """The error of a start that must fail, and must add no computer."""

    def listed():
        return [row["computer_id"] for row in server.call("list_build_computers")["computers"]]

    before = listed()
    with pytest.raises(ToolError) as caught:
        server.start(source, **options)
    assert listed() == before
    return caught.value
