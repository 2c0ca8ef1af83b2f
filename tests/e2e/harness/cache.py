"""Image caches of a test's own, and bundles to fill them with."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .debian import write_files
from .host import LIBEXEC

SHARED = Path(os.environ.get("CARREL_CACHE_DIR") or Path.home() / ".cache/carrel")


def write_bundle(folder: Path, files: dict | None = None, **apps: dict) -> Path:
    """A bundle of those declarations. `files` are named from its top."""
    task = [{"id": name, "type": "deploy_env", "env_id": name} for name in apps]
    declared = {f"envs/{name}/app.json": json.dumps(app) for name, app in apps.items()}
    return write_files(folder, {"tasks/smoke.json": json.dumps(task), **declared, **(files or {})})


def helper(*arguments, env: dict | None = None) -> subprocess.CompletedProcess:
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    command = [LIBEXEC / "carrel-helper", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def local_findings(env: dict | None = None) -> dict[str, dict]:
    """What doctor says of the local provider, by check. It is given no engine to ask."""
    done = helper("doctor", "--json", env={"DOCKER_HOST": "unix:///nonexistent", **(env or {})})
    return {row["check"]: row for row in json.loads(done.stdout) if row["provider"] == "local"}


class Cache:
    """A private cache. Unless `empty`, it links to the shared one's bases, so as to build none."""

    def __init__(self, empty: bool = False):
        SHARED.parent.mkdir(parents=True, exist_ok=True)
        self.path = Path(tempfile.mkdtemp(prefix="carrel-test-", dir=SHARED.parent))
        self.env = {"CARREL_CACHE_DIR": self.path, "CARREL_PROVIDER": "local"}
        for layer in [] if empty else self.shared_bases():
            twin = self.path / layer.relative_to(SHARED)
            twin.mkdir(parents=True)
            (twin / "fs").symlink_to(layer / "fs")
            shutil.copy(layer / "layer.json", twin)

    @staticmethod
    def shared_bases() -> list[Path]:
        """The folders of each release and its desktop, once the default base is among them."""
        with tempfile.TemporaryDirectory() as folder:
            bare = write_bundle(Path(folder), bare={})
            done = helper("prepare", bare, env={"CARREL_PROVIDER": "local"})
            assert done.returncode == 0, done.stderr
        records = [*SHARED.glob("layers/*/layer.json"), *SHARED.glob("layers/*/*/layer.json")]
        return [record.parent for record in records]

    def rows(self, command: str = "images") -> list[dict]:
        return json.loads(helper(command, "--json", env=self.env).stdout)

    def contents(self) -> list[str]:
        return [row["content"] for row in self.rows()]

    def unfinished(self) -> list[str]:
        return [path.name for path in self.path.glob("building/*")]

    def remove(self) -> None:
        self.rows("prune")
        shutil.rmtree(self.path)
