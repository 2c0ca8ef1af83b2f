"""A computer, and its snapshots."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, Unpack

from . import dialects, types
from ._actions import Actions
from ._errors import CarrelError, CleanupIncomplete, InvalidRequest
from ._forms import Awaiting, Blocking, finish, operation
from ._result import Frame, Json, Result
from ._session import CLOSE, Caller, Session, existing

HostPath = str | os.PathLike[str]
Inspectable = Literal["windows", "elements", "clipboard", "output", "tools", "changes"]
Stage = Literal["seed", "after_edit", "near_miss", "after_reset"]


@dataclass(frozen=True)
class Snapshot:
    """A kept computer. Give it to `start`, or its `id` to `reset(to=...)`."""

    id: str
    live: bool
    bytes: int
    bundle: Path | None


Source = HostPath | Snapshot | Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """What a model's action led to. Show the model `screenshot`, and `error` or `text` if any."""

    screenshot: Frame
    error: str | None = None  # why the action was not done, or not all of it
    text: str | None = None  # what the action asked for, such as the pointer's position
    done: bool = False  # the model says that it has finished
    answer: str | None = None  # and what it said then


class _Computer(Actions):
    def __init__(self, session: Session, started: types.Started, bundle: Path | None) -> None:
        self._session = session
        self.id = started["computer_id"]
        self.started = started
        self.bundle = bundle
        self.task: str | None = started.get("task")
        self.prompt: str | None = started.get("prompt")
        self.latest_frame = started.frames[0] if started.frames else None
        self._witness: tuple[str, Path] | None = None

    def __repr__(self) -> str:
        return f"<{self.__class__.__name__} {self.id}: {self.started.environment}>"

    @operation
    async def batch(self, steps: Sequence[Mapping[str, Any]]) -> types.Batch:
        """Runs several actions with nothing between them, and stops at the first that fails."""
        reply = await self._ask("batch_on_build_computer", {"steps": steps})
        return types.Batch(reply, reply.frames)

    @operation
    async def step(
        self, action: object, dialect: dialects.Name = "carrel", *, scale: float | None = None
    ) -> Step:
        """Does what a model emitted, waits for the screen to settle, and takes a screenshot.

        A malformed or refused action gives a step with an `error`. Only a fault of the computer
        or the server raises. `scale` shrinks the screenshot, to which later points refer.
        """
        picture = {"action": "screenshot", "format": "png", "scale": scale}
        picture = {name: value for name, value in picture.items() if value is not None}
        seen = self.latest_frame or (await self._ask("act_on_build_computer", picture)).frames[0]
        try:
            plan = dialects.translate(action, dialect, (seen.width, seen.height))
            steps = plan.steps if plan.ends_in_picture else [*plan.steps, picture]
            for batch in dialects.batches(steps):
                reply = await self._ask("batch_on_build_computer", {"steps": batch})
        except (dialects.MalformedAction, InvalidRequest) as error:
            # A computer that is gone is refused too, but then so is this.
            reply = await self._ask("act_on_build_computer", picture)
            return Step(reply.frames[0], error=str(error))
        return Step(reply.frames[-1], None, dialects.report(reply), plan.done, plan.answer)

    @operation
    async def inspect(
        self, what: Inspectable, *, query: str | None = None, app: str | None = None
    ) -> types.Inspected:
        """Reads what a screenshot cannot tell."""
        arguments = {"what": what, "query": query, "app": app}
        return types.Inspected(await self._ask("inspect_build_computer", arguments))

    @operation
    async def run(self, argv: Sequence[str], **options: Unpack[types.RunOptions]) -> types.Command:
        """Runs a program, with no shell. An exit code other than 0 does not raise."""
        return types.Command(await self._ask("run_on_build_computer", {"argv": argv, **options}))

    @operation
    async def check(
        self,
        task: str | Mapping[str, Any] | None = None,
        *,
        answer: str | None = None,
        stage: Stage | None = None,
        directory: HostPath | None = None,
    ) -> types.Grade:
        """Grades the start's task, or the one given. If it cannot be graded, this raises."""
        transport, name = self._session.transport, None
        if directory is not None:
            path = Path(directory).absolute()
            name = transport.name_for(path)
            self._witness = name, path
        arguments = {"task": task, "answer": answer, "stage": stage, "directory": name}
        grade = types.Grade(await self._ask("check_build_task", arguments))
        if self._witness and grade.witness and grade.witness["record"]:
            written, self._witness = self._witness, None
            await self._offload(transport.fetch, *written)
        return grade

    async def _ask_to_write(self, tool: str, member: str, to: HostPath, arguments: Json) -> Result:
        """For a tool that writes at the path in `member`, and says so in its result."""
        transport, path = self._session.transport, Path(to).absolute()
        reply = await self._ask(tool, {member: transport.name_for(path), **arguments})
        await self._offload(transport.fetch, reply[member], path)
        reply[member] = str(path)
        return reply

    @operation
    async def copy_in(self, host_path: HostPath, computer_path: str) -> types.Copied:
        """Copies a file or folder of this machine into the computer."""
        transport, path = self._session.transport, existing(host_path)
        name = await self._offload(transport.send, path)
        arguments = {"direction": "in", "host_path": name, "computer_path": computer_path}
        try:
            reply = await self._ask("copy_build_computer_files", arguments)
        finally:
            await self._offload(transport.forget, name)
        return types.Copied(reply | {"host_path": str(path)})

    @operation
    async def copy_out(self, computer_path: str, host_path: HostPath) -> types.Copied:
        """Copies a file or folder to a new path on this machine."""
        tool, arguments = "copy_build_computer_files", {"computer_path": computer_path}
        arguments["direction"] = "out"
        return types.Copied(await self._ask_to_write(tool, "host_path", host_path, arguments))

    @operation
    async def save(self, path: HostPath, **options: Unpack[types.SaveOptions]) -> types.Saved:
        """Saves the app and its files as a bundle, at a new path on this machine."""
        tool = "save_build_computer"
        return types.Saved(await self._ask_to_write(tool, "path", path, {**options}))

    @operation
    async def start_capture(self, **options: Unpack[types.CaptureOptions]) -> types.CaptureStarted:
        """Begins to make a task from a demonstration."""
        reply = await self._ask("start_build_capture", {**options})
        return types.CaptureStarted(reply, reply.frames)

    @operation
    async def mark(self, name: str) -> types.Marked:
        """Keeps the home's files as a checkpoint of the capture, such as "seed" or "end"."""
        return types.Marked(await self._ask("mark_build_checkpoint", {"name": name}))

    @operation
    async def stop_capture(self) -> types.CaptureStopped:
        """Ends the capture, and gives a draft of the task."""
        return types.CaptureStopped(await self._ask("stop_build_capture", {}))

    @operation
    async def export(
        self,
        tasks: Sequence[Mapping[str, Any]],
        directory: HostPath,
        **options: Unpack[types.ExportOptions],
    ) -> types.Exported:
        """Writes a stopped capture as a bundle, in a new folder of this machine."""
        tool, arguments = "export_build_environment", {"tasks": tasks, **options}
        return types.Exported(await self._ask_to_write(tool, "directory", directory, arguments))

    @operation
    async def record_consent(
        self,
        kind: Literal["licence", "seed_sign_in"],
        subject: str,
        words: str,
        *,
        url: str | None = None,
    ) -> types.Consent:
        """Notes, for an export, what a person has agreed to."""
        arguments = {"kind": kind, "subject": subject, "words": words, "url": url}
        return types.Consent(await self._ask("record_build_consent", arguments))

    async def _snapshot(self, live: bool) -> Snapshot:
        kept = types.Kept(await self._ask("snapshot_build_computer", {"live": live}))
        self._session.snapshots.add(kept.snapshot_id)
        return Snapshot(kept.snapshot_id, kept.live, kept.bytes, self.bundle)

    @operation
    async def snapshot(self, *, live: bool = True) -> Snapshot:
        """Keeps the computer as it is, until the client's `discard` or its end."""
        return await self._snapshot(live)

    async def _fork(self, count: int, live: bool, options: types.StartOptions) -> list[Self]:
        snapshot, copies = await self._snapshot(live), []
        try:
            for _ in range(count):
                copies.append(await begin(self, self.__class__, snapshot, options))
        except BaseException:
            for copy in copies:
                with suppress(CarrelError):
                    await copy._close(None)
            raise
        finally:
            await discard(self, snapshot)
        return copies

    async def _close(self, evidence: HostPath | None) -> types.Closed:
        if self.id not in self._session.computers:
            return types.Closed({})
        try:
            closed = types.Closed(await self._ask(CLOSE, {}))
        except CarrelError as error:
            if not isinstance(error, CleanupIncomplete):  # after which the id stays valid
                self._session.computers.discard(self.id)
            raise
        self._session.computers.discard(self.id)
        if evidence is not None:
            if not closed.get("evidence"):
                raise InvalidRequest(
                    "The computer closed with no evidence. Start with record=True."
                )
            path = Path(evidence).absolute()
            await self._offload(self._session.transport.fetch, closed.evidence, path)
            closed["evidence"] = str(path)
        return closed

    @operation
    async def close(self, *, evidence: HostPath | None = None) -> types.Closed:
        """Ends the computer, unless it has ended. `evidence` is a new path for its archive."""
        return await self._close(evidence)

    async def _leave(self, error: BaseException | None) -> None:
        try:
            await self._close(None)
        except CarrelError:
            if error is None:  # otherwise that is the fault to see
                raise


class AsyncComputer(_Computer, Awaiting):
    """A desktop, for asyncio. `AsyncCarrel.start` makes one."""

    async def fork(
        self, count: int, *, live: bool = True, **options: Unpack[types.StartOptions]
    ) -> list[Self]:
        """Independent copies of the computer as it is now."""
        return await self._fork(count, live, options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        await self._leave(error)


class Computer(_Computer, Blocking):
    """A desktop. `Carrel.start` makes one."""

    def fork(
        self, count: int, *, live: bool = True, **options: Unpack[types.StartOptions]
    ) -> list[Self]:
        """Independent copies of the computer as it is now."""
        return finish(self._fork(count, live, options))

    def as_async(self) -> AsyncComputer:
        """The same computer, for asyncio."""
        return AsyncComputer(self._session, self.started, self.bundle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        finish(self._leave(error))


SomeComputer = TypeVar("SomeComputer", bound=_Computer)


async def begin(
    caller: Caller, kind: type[SomeComputer], source: Source, options: types.StartOptions
) -> SomeComputer:
    session, bundle = caller._session, None
    if isinstance(source, Snapshot):
        bundle, source = source.bundle, {"kind": "snapshot", "snapshot_id": source.id}
    elif not isinstance(source, Mapping):
        source = {"kind": "bundle", "path": source}
    if source.get("kind") == "bundle" and "path" in source:
        bundle = existing(source["path"])
        source = {**source, "path": await caller._offload(session.send_bundle, bundle)}
    reply = await caller._call("start_build_computer", {"source": source, **options})
    session.computers.add(reply["computer_id"])
    return kind(session, types.Started(reply, reply.frames), bundle)


async def discard(caller: Caller, snapshot: Snapshot) -> None:
    caller._session.snapshots.discard(snapshot.id)
    await caller._call(CLOSE, {"snapshot_id": snapshot.id})
