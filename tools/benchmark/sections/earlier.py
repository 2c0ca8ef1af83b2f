"""This build beside an earlier one. They take turns, so that the machine's drift hits both."""

import dataclasses
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

from mcp_stdio import CallFailed

from .. import texts
from ..computer import Server
from ..editor import Editor
from ..figures import Measure, Series, ours, since, timed
from ..rig import CannotRun, Rig
from .keyboard import type_ms
from .screen import PAUSE_AFTER_CLICK_S, click_point

Side = TypeVar("Side")


def _compare(
    title: str, rounds: int, sides: Sequence[Side], turn: Callable[[Side, int], float]
) -> Measure:
    series = [ours(), Series("the earlier build", "peer")]
    for index in range(rounds):
        for which in (0, 1) if index % 2 else (1, 0):
            series[which].samples.append(turn(sides[which], index))
    return Measure(title, "ms", series).within(1.1, series[1], "the earlier build")


def _start(server: Server, _index: int) -> float:
    began = time.perf_counter()
    with server.start():
        return since(began)


def _click(editor: Editor, index: int) -> float:
    x, y = click_point(index)
    time.sleep(PAUSE_AFTER_CLICK_S)
    return timed(editor.act, "click", x=x, y=y)


def _type(editor: Editor, index: int) -> float:
    taken_ms = type_ms(editor, lambda text: editor.act("type", text=text), texts.plain(1000, index))
    if taken_ms is None:
        raise CallFailed("the app got the wrong text")
    return taken_ms


def run(rig: Rig) -> Iterator[Measure]:
    if not rig.earlier:
        raise CannotRun("give --earlier the build folder of an earlier version")
    with ExitStack() as stack:
        rigs = [rig, dataclasses.replace(rig, build=rig.earlier, scratch=rig.scratch / "earlier")]
        servers = [stack.enter_context(each.server()) for each in rigs]
        for server in servers:
            server.start().close()
        yield _compare("Cached start, beside an earlier build", rig.count(60), servers, _start)
        editors = [
            stack.enter_context(Editor(server, each.bundle))
            for server, each in zip(servers, rigs, strict=True)
        ]
        yield _compare("Click, beside an earlier build", rig.count(300), editors, _click)
        yield _compare("Typing, beside an earlier build", rig.count(15), editors, _type)
