"""Whether the cost grows faster than the screen or the text."""

from collections.abc import Iterator

from mcp_stdio import CallFailed

from .. import texts
from ..computer import Server
from ..editor import Editor
from ..figures import LINEAR, Measure, Series, ours, timed
from ..rig import Rig
from .keyboard import type_ms

LINE_LENGTH = 100


def _for_each_megapixel(rig: Rig, server: Server, width: int, height: int) -> list[float]:
    samples = []
    with Editor(server, rig.bundle, screen=f"{width}x{height}") as editor:
        for _ in range(rig.count(20)):
            editor.turn_page()
            samples.append(timed(editor.act, "screenshot", format="png") * 1e6 / (width * height))
    return samples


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
        usual = Series("1280x800", "other", _for_each_megapixel(rig, server, 1280, 800))
        largest = ours(*_for_each_megapixel(rig, server, 2000, 2000))
        screens = Measure("A megapixel of a 2000x2000 screenshot", "ms", [largest, usual])
        yield screens.within(LINEAR, usual, "one of 1280x800")

        with Editor(server, rig.bundle) as editor:
            length = rig.count(1000, LINE_LENGTH)
            usual = Series("1,000 alone", "other", _for_each_thousand(rig, editor, length))
            largest = ours(*_for_each_thousand(rig, editor, 10 * length))
        typing = Measure("1,000 characters of 10,000", "ms", [largest, usual])
        yield typing.within(LINEAR, usual, "1,000 alone")
