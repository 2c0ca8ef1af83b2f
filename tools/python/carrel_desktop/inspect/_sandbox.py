# mypy: allow-subclassing-any, allow-untyped-decorators
"""A computer as Inspect's sandbox "carrel"."""

import errno
import os
import tempfile
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Literal, cast, overload

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentLimits,
    sandbox,
    sandboxenv,
)
from pydantic import BaseModel, ConfigDict

from .. import AsyncCarrel, AsyncComputer, CarrelError
from ..types import RunOptions, StartOptions

_LONGEST_COMMAND_S = 3600
_NOT_EXECUTABLE = 126
# Fixed scripts, which take paths and words as arguments. $0 is a file of ours.
_WITH_INPUT = 'exec "$@" <"$0"'
_READ = 'exec head -c "$2" -- "$1" >"$0"'
_WRITE = 'mkdir -p -- "$(dirname -- "$1")" && exec tee -- "$1" >/dev/null'
_FILE_FAULTS = (errno.ENOENT, errno.EACCES, errno.EISDIR, errno.ENOTDIR, errno.EROFS)


class Desktop(BaseModel):
    """The sandbox's configuration. With `url`, the token is taken from CARREL_TOKEN."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    bundle: str
    start: dict[str, Any] = {}
    url: str | None = None

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


def _file_error(result: ExecResult[str], file: str) -> OSError:
    for code in _FILE_FAULTS:
        if result.stderr.rstrip().endswith(os.strerror(code)):
            return OSError(errno.EACCES if code == errno.EROFS else code, os.strerror(code), file)
    return OSError(f"{file}: {result.stderr}")


@sandboxenv(name="carrel")
class CarrelSandbox(SandboxEnvironment):
    """A sample's `task`, in its metadata, names the bundle's task."""

    def __init__(self, carrel: AsyncCarrel, computer: AsyncComputer) -> None:
        super().__init__()
        self.carrel, self.computer = carrel, computer

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> Desktop:
        return Desktop(**config)

    @classmethod
    def default_concurrency(cls) -> int:
        return 2 * len(os.sched_getaffinity(0))

    @classmethod
    async def sample_init(
        cls, task_name: str, config: BaseModel | str | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        desktop = Desktop(bundle=config) if isinstance(config, str) else config
        if not isinstance(desktop, Desktop):
            raise ValueError('Name a bundle, as in sandbox=("carrel", "my-bundle").')
        named = {"task": metadata["task"]} if "task" in metadata else {}
        carrel = AsyncCarrel(desktop.url, progress=False)
        try:
            computer = await carrel.start(
                desktop.bundle, **cast(StartOptions, desktop.start | named)
            )
        except BaseException:
            await carrel.close()
            raise
        return {"default": cls(carrel, computer)}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: BaseModel | str | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            await environment.as_type(CarrelSandbox).carrel.close()

    @asynccontextmanager
    async def _staged(self, content: bytes) -> AsyncIterator[str]:
        """A file in the computer, which any of its users can open."""
        inside = f"/tmp/inspect-{uuid.uuid4().hex}"
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(content)
            await self.computer.copy_in(file.name, inside)
        try:
            await self.computer.run(["chmod", "666", inside])
            yield inside
        finally:
            with suppress(CarrelError):
                await self.computer.run(["rm", "-f", inside])

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        if input:  # by a file, since a call's own stdin is only text, and short
            async with self._staged(input.encode() if isinstance(input, str) else input) as staged:
                return await self.exec(
                    ["sh", "-c", _WITH_INPUT, staged, *cmd], None, cwd, env, user, timeout
                )
        options = RunOptions(env=env or {}, timeout_s=timeout or _LONGEST_COMMAND_S)
        if cwd:
            options["cwd"] = cwd
        if user not in (None, "user"):
            options["user"] = "root"
        switch = [] if user in (None, "user", "root") else ["/usr/sbin/runuser", "-u", user, "--"]
        # env turns a program that cannot be run into an exit code, as Inspect expects.
        ran = await self.computer.run([*filter(None, switch), "env", "--", *cmd], **options)
        if ran.exit_code is None:
            raise TimeoutError(f"{cmd[0]} took more than {options['timeout_s']} s.")
        if ran.truncated:
            raise OutputLimitExceededError("1 MiB", ran.stdout + ran.stderr)
        if ran.exit_code == _NOT_EXECUTABLE and ran.stderr.startswith("env:"):
            raise PermissionError(ran.stderr)
        code = ran.exit_code if ran.exit_code >= 0 else 128 - ran.exit_code
        return ExecResult(code == 0, code, ran.stdout, ran.stderr)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        script = ["sh", "-c", _WRITE, "sh", file]
        result = await self.exec(script, contents, env={"LC_ALL": "C"}, user=user)
        if not result.success:
            raise _file_error(result, file)

    @overload
    async def read_file(
        self, file: str, text: Literal[True] = True, *, user: str | None = None
    ) -> str: ...
    @overload
    async def read_file(
        self, file: str, text: Literal[False], *, user: str | None = None
    ) -> bytes: ...
    async def read_file(
        self, file: str, text: bool = True, *, user: str | None = None
    ) -> str | bytes:
        limit = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE
        with tempfile.TemporaryDirectory() as folder:
            async with self._staged(b"") as staged:
                script = ["sh", "-c", _READ, staged, file, str(limit + 1)]
                result = await self.exec(script, env={"LC_ALL": "C"}, user=user)
                if not result.success:
                    raise _file_error(result, file)
                await self.computer.copy_out(staged, copy := Path(folder, "file"))
            if copy.stat().st_size > limit:
                raise OutputLimitExceededError(
                    SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None
                )
            return copy.read_bytes().decode() if text else copy.read_bytes()


def current_computer() -> AsyncComputer:
    environment: CarrelSandbox = sandbox().as_type(CarrelSandbox)
    return environment.computer
