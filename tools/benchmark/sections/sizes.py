"""Whether the cost grows faster than the screen or the text."""

import time
from collections.abc import Iterator

from mcp_stdio import CallFailed

from .. import texts
from ..computer import Server
from ..editor import Editor
from ..figures import LINEAR, Measure, Series, ours, since, timed
from ..rig import Rig
from .keyboard import type_ms

LINE_LENGTH = 100


def _for_each_megapixel(editor: Editor) -> float:
    frame = editor.started["screenshot"]
    megapixels: float = frame["width"] * frame["height"] / 1e6
    editor.turn_page()
    return timed(editor.act, "screenshot", format="png") / megapixels


def _screens(rig: Rig, server: Server) -> Measure:
    largest, usual = ours(), Series("1280x800", "other")
    with (
        Editor(server, rig.bundle, screen="2000x2000") as large,
        Editor(server, rig.bundle) as small,
    ):
        for _ in range(rig.count(30)):
            largest.samples.append(_for_each_megapixel(large))
            usual.samples.append(_for_each_megapixel(small))
    screens = Measure("A megapixel of a 2000x2000 screenshot", "ms", [largest, usual])
    return screens.within(LINEAR, usual, "one of 1280x800")


def _fall_back(rig: Rig, server: Server) -> Measure:
    jpeg, png = ours(), Series("a PNG", "other")
    with Editor(server, rig.bundle, screen="2000x2000") as editor:
        for _ in range(rig.count(30)):
            editor.turn_page()
            png.samples.append(timed(editor.act, "screenshot", format="png"))
            editor.turn_page()
            began = time.perf_counter()
            picture = editor.act("screenshot")
            jpeg.samples.append(since(began))
            if not picture.image.startswith(b"\xff\xd8"):
                raise CallFailed("a screen full of text did not fall back to JPEG")
    return Measure("The fall-back to JPEG at 2000x2000", "ms", [jpeg, png]).within(3, png, "a PNG")


def _for_each_thousand(rig: Rig, editor: Editor, length: int) -> list[float]:
    """In lines, since the app's own time for a key grows with the length of its line."""
    samples = []
    for _ in range(rig.count(3, 1)):
        text = texts.page(LINE_LENGTH - 1, length // LINE_LENGTH)
        taken_ms = type_ms(editor, lambda typed: editor.act("type", text=typed), text)
        if taken_ms is None:
            raise CallFailed("the app got the wrong text")
        samples.append(taken_ms * 1000 / length)
    return samples


def run(rig: Rig) -> Iterator[Measure]:
    with rig.server() as server:
        yield _screens(rig, server)
        yield _fall_back(rig, server)
        with Editor(server, rig.bundle) as editor:
            length = rig.count(1000, LINE_LENGTH)
            usual = Series("1,000 alone", "other", _for_each_thousand(rig, editor, length))
            largest = ours(*_for_each_thousand(rig, editor, 10 * length))
        typing = Measure("1,000 characters of 10,000", "ms", [largest, usual])
        yield typing.within(LINEAR, usual, "1,000 alone")
