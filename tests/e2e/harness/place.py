"""One server's surroundings: its folders, its environment, and what it may not leave behind."""

import os
import shutil
import tempfile
from pathlib import Path

from .host import alive, descendants, stat, wait_until

PASSED_ON = ("HOME", "PATH", "CARREL_CACHE_DIR", "CARREL_APT_MIRROR", "CARREL_BASE")


class Place:
    """`env` is laid over the few variables that MCP clients pass on; None removes one."""

    def __init__(self, env=None):
        # Not under pytest's own folder, whose path is too long for sockets.
        self.folder = Path(tempfile.mkdtemp(prefix="ct-", dir="/tmp"))
        reports = f"log_path={self.folder}/sanitizer"
        env = {
            **{name: os.environ.get(name) for name in PASSED_ON},
            "CARREL_PROVIDER": "local",  # or a fault of that would end in a pull by Docker
            "CARREL_RUN_DIR": self.folder / "run",
            "CARREL_STATE_DIR": self.folder / "state",
            "ASAN_OPTIONS": reports,
            "UBSAN_OPTIONS": f"{reports}:print_stacktrace=1",
            **(env or {}),
        }
        self.env = {name: str(value) for name, value in env.items() if value is not None}
        self.run_dir = Path(self.env["CARREL_RUN_DIR"])
        self.state_dir = Path(self.env["CARREL_STATE_DIR"])
        self.stderr_path = self.folder / "stderr"
        self.pid = None
        self._seen = {}

    def stderr(self):
        return self.stderr_path.read_text(errors="replace")

    def processes(self):
        """All below the server, as {pid: argv}. They are remembered for `leftovers`."""
        found = descendants(self.pid)
        self._seen.update({pid: (stat(pid) or [None] * 20)[19] for pid in found})
        return found

    def leftovers(self):
        """The processes once seen that still live, and the files in the run folder."""
        living = [
            pid
            for pid, began in self._seen.items()
            if alive(pid) and (stat(pid) or [0] * 20)[19] == began
        ]
        files = os.listdir(self.run_dir) if self.run_dir.exists() else []
        return living + files

    def await_nothing_left(self):
        try:
            wait_until(lambda: not self.leftovers(), "the clean-up", timeout=30)
        except AssertionError:
            raise AssertionError(f"left behind: {self.leftovers()}") from None

    def finish(self, expect_clean):
        print(self.stderr(), end="")
        try:
            if expect_clean:
                self.await_nothing_left()
            reports = [path.read_text() for path in self.folder.glob("sanitizer*")]
            assert not reports, "\n".join(reports)
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)
