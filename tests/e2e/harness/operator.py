"""carrelctl, aimed at the computers of one server of a test's own."""

import contextlib
import json
import os
import pty
import subprocess

from .host import BUILD

TIMEOUT_S = 120


class Operator:
    """`server` is a Server or a Wire. `env` is laid over its environment; None removes one."""

    def __init__(self, server, env=None, program=BUILD / "carrelctl"):
        env = {**server.env, **(env or {})}
        self.env = {name: str(value) for name, value in env.items() if value is not None}
        self.program = program

    def __call__(self, *words, status=0, text=True, **options):
        """Runs a command to its end. It must exit with `status`, unless that is None."""
        command = [self.program, *map(str, words)]
        done = subprocess.run(
            command, env=self.env, capture_output=True, text=text, timeout=TIMEOUT_S, **options
        )
        assert status in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        return done

    def json(self, command, *words, **options):
        return json.loads(self(command, "--json", *words, **options).stdout)

    def row(self, computer_id):
        """The computer's row of `status`, or None."""
        rows = self.json("status", status=None)
        return next((row for row in rows if row["computer_id"] == computer_id), None)

    @contextlib.contextmanager
    def running(self, *words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [self.program, *map(str, words)]
        with subprocess.Popen(command, env=self.env, text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.terminate()

    def on_terminal(self, *words) -> bytes:
        """All that a terminal receives from the command."""
        ours, theirs = pty.openpty()
        command = [self.program, *map(str, words)]
        with subprocess.Popen(command, env=self.env, stdout=theirs, stderr=theirs):
            os.close(theirs)
            received = b""
            with contextlib.suppress(OSError):  # how a terminal says that its last writer has left
                while piece := os.read(ours, 65536):
                    received += piece
        os.close(ours)
        return received
