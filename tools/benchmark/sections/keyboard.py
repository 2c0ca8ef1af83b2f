"""Typing, until the text has been read back from the app.

Each contender gets a new computer, since all of them change the keymap."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from mcp_stdio import CallFailed

from .. import display, texts
from ..computer import Server
from ..contenders import CONTENDERS
from ..contenders.contender import Contender
from ..editor import Editor
from ..figures import Measure, Series, since
from ..rig import FAILURES, Rig

SECONDS_FOR_EACH = 5  # a slow contender gets fewer rounds

TextMaker = Callable[[int, int], str]


def type_ms(editor: Editor, type_text: Callable[[str], object], text: str) -> float | None:
    """None if the app got something else."""
    editor.clear()
    began = time.perf_counter()
    type_text(text)
    received = editor.read_back()
    return since(began) if received == text else None


def _rounds(rig: Rig, contender: Contender, make: TextMaker) -> list[float]:
    """Empty if any round came out wrong."""
    samples: list[float] = []
    while len(samples) < rig.count(9) and sum(samples) < SECONDS_FOR_EACH * 1000:
        text = make(rig.count(1000, 100), len(samples))
        taken_ms = type_ms(contender.editor, contender.type, text)
        if taken_ms is None:
            return []
        samples.append(taken_ms)
    return samples


def _series(rig: Rig, server: Server, kind: type[Contender], make: TextMaker) -> Series:
    with ExitStack() as stack:
        editor = stack.enter_context(Editor(server, rig.bundle))
        contender = kind(rig, editor, stack.enter_context(display.lent(editor)), stack)
        try:
            contender.start()
            for delay_ms in kind.key_delays:
                if delay_ms is not None:
                    contender.set_key_delay(delay_ms)
                if samples := _rounds(rig, contender, make):
                    note = f"{delay_ms} ms between keys" if delay_ms else ""
                    return Series(kind.name, kind.role, samples, note)
        except FAILURES as failure:
            return Series.not_run(kind.name, kind.role, failure)
    return Series(kind.name, kind.role, note="the app got the wrong text")


def _measure(rig: Rig, server: Server, title: str, make: TextMaker) -> Measure:
    measure = Measure(title, "ms", [_series(rig, server, kind, make) for kind in CONTENDERS])
    if not measure.ours.samples:
        raise CallFailed(f"carrel: {measure.ours.note}")
    return measure.faster(1, measure.fastest_peer, "any peer that is right")


def run(rig: Rig) -> Iterator[Measure]:
    with rig.server() as server:
        plain = _measure(rig, server, "1,000 ASCII characters", texts.plain)
        yield plain.within(1.25, plain.series[1], "raw XTEST")
        yield _measure(rig, server, "1,000 mixed Unicode characters", texts.mixed)
