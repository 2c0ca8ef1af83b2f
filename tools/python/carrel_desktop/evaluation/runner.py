"""Plays episodes side by side. Only the calling thread counts one, so each is counted once."""

import inspect
import queue
import threading
import time
import traceback
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Protocol, TypeVar, Unpack

from .. import CarrelError, Computer, _archive, dialects
from .._computer import Source
from .._result import Json
from ..types import StartOptions
from .agents import Agent
from .plan import Episode
from .store import Store

T = TypeVar("T")

_ROOM_PATIENCE_S = 600
_ROOM_PAUSE_S = 1


class Fleet(Protocol):
    """A `Carrel`, or a Ray `Pool`."""

    def run(
        self, episode: Callable[[Computer], T], source: Source, **options: Unpack[StartOptions]
    ) -> T: ...

    def close(self) -> None: ...


def _answer_of(returned: object) -> str | None:
    if inspect.isawaitable(returned):
        raise TypeError("The agent returned an awaitable. Declare it with `async def`.")
    return None if returned is None else dialects.as_answer(returned)


class Runner:
    def __init__(self, fleet: Fleet, agent: Agent, store: Store, options: StartOptions) -> None:
        self._fleet, self._agent, self._store, self._options = fleet, agent, store, options

    def _play(self, computer: Computer) -> tuple[Path, Json]:
        began = time.monotonic()
        answer = _answer_of(self._agent(computer, computer.prompt or ""))
        computer.screenshot(settle=True)  # so that the trajectory shows how it ended
        grade = computer.check(answer=answer)
        seconds = round(time.monotonic() - began, 3)
        draft = self._store.draft()
        closed = computer.close(evidence=(archive := draft / "evidence.tar"))
        _archive.unpack(archive, draft, strip=1)
        archive.unlink()
        gaps = closed.get("evidence_problems", [])
        return draft, {"grade": grade, "answer": answer, "seconds": seconds, "gaps": gaps}

    def _attempt(self, episode: Episode) -> tuple[Path, Json]:
        options = self._options | StartOptions(task=episode.task, record=True)
        deadline = time.monotonic() + _ROOM_PATIENCE_S
        while True:
            try:
                return self._fleet.run(self._play, episode.bundle, **options)
            except CarrelError as error:
                is_full = (
                    error.retryable and error.details.get("operation") == "start_build_computer"
                )
                if not is_full or time.monotonic() > deadline:
                    raise
            time.sleep(_ROOM_PAUSE_S)

    def run(self, episodes: Sequence[Episode], jobs: int) -> Generator[Json, None, None]:
        """Gives each result once it is stored."""
        waiting, taking, stopped = iter(episodes), threading.Lock(), threading.Event()
        ended = queue.SimpleQueue[tuple[Episode, Path | None, Json]]()

        def work() -> None:
            while not stopped.is_set():
                with taking:
                    if not (episode := next(waiting, None)):
                        return
                try:
                    ended.put((episode, *self._attempt(episode)))
                except BaseException as error:  # even an agent's sys.exit()
                    cause = f"{type(error).__name__}: {error}"
                    ended.put((episode, None, {"error": cause, "trace": traceback.format_exc()}))

        # Not an executor, whose threads would hold up Ctrl-C for as long as a model thinks.
        for _ in range(min(jobs, len(episodes))):
            threading.Thread(target=work, name="carrel-episode", daemon=True).start()
        try:
            for _ in episodes:
                episode, draft, result = ended.get()
                self._store.commit(episode, draft or self._store.draft(), result)
                yield result
        finally:
            stopped.set()
