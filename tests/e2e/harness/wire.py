"""A carrel on bare pipes, for tests of what goes over them."""

import itertools
import json
import subprocess

from .client import Computer, Reply
from .host import BUILD
from .place import Place


class Wire(Place):
    def __init__(self, env=None, command=None, cwd=None):
        super().__init__(env)
        with self.stderr_path.open("w") as errors:
            self.process = subprocess.Popen(
                command or [BUILD / "carrel"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=self.env,
                cwd=cwd,
                start_new_session=True,
            )
        self.pid = self.process.pid
        self.lines = []  # all that it has written, as bytes
        self.notifications = []
        self.unclaimed = {}  # replies that nobody has asked for, by id
        self._ids = itertools.count(1)

    def write(self, line):
        """Sends bytes as they are, and anything else as one line of JSON."""
        self.process.stdin.write(
            line if isinstance(line, bytes) else f"{json.dumps(line)}\n".encode()
        )
        self.process.stdin.flush()

    def read(self):
        line = self.process.stdout.readline()
        assert line, f"the server has ended: {self.stderr()}"
        self.lines.append(line)
        return json.loads(line.decode())

    def read_and_keep(self):
        message = self.read()
        if "method" in message:
            self.notifications.append(message)
        else:
            assert message["id"] not in self.unclaimed, "a request got two replies"
            self.unclaimed[message["id"]] = message

    def send(self, method, params=None):
        request_id = next(self._ids)
        self.write({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params or {}})
        return request_id

    def receive(self, request_id):
        while request_id not in self.unclaimed:
            self.read_and_keep()
        return self.unclaimed.pop(request_id)

    def ask(self, method, params=None):
        return self.receive(self.send(method, params))

    def begin(self, tool, _meta=None, **arguments):
        """Returns the request's id, for `result` or `cancel`."""
        return self.send("tools/call", {"name": tool, "arguments": arguments, "_meta": _meta or {}})

    def result(self, request_id):
        return Reply(self.receive(request_id)["result"])

    def cancel(self, request_id):
        params = {"requestId": request_id}
        self.write({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})

    def call(self, tool, **arguments):
        return self.result(self.begin(tool, **arguments))

    def start(self, source, **options):
        return Computer(self, self.call("start_build_computer", source=source, **options))

    def stop(self):
        """Ends the server's stdin, and returns its exit status."""
        if self.process.returncode is None:
            self.processes()
            self.process.communicate(timeout=60)
        return self.process.returncode
