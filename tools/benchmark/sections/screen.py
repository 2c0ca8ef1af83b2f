"""Screenshots and clicks. All contenders take turns on one screen, in a shuffled order."""

import random
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from mcp_stdio import CallFailed

from .. import display
from ..computer import wait_until
from ..contenders import CONTENDERS
from ..contenders.contender import Contender, Shot
from ..editor import Editor
from ..figures import Measure, Series, ours, timed
from ..rig import FAILURES, Rig

WARM_UP_ROUNDS = 1
PAUSE_AFTER_CLICK_S = 0.02  # for the app to draw its caret, so that the next turn starts level


def click_point(index: int) -> tuple[int, int]:
    """Each is far from the last, so that no two clicks make a double one."""
    return 200 + index * 97 % 900, 100 + index * 53 % 600


class Contest:
    def __init__(self, rig: Rig, editor: Editor, stack: ExitStack) -> None:
        self.editor = editor
        shared = stack.enter_context(display.lent(editor))
        self.contenders = [kind(rig, editor, shared, stack) for kind in CONTENDERS]
        self._absent: dict[Contender, Series] = {}
        self._clicks = 0
        self._last_png: dict[str, bytes] = {}
        for contender in self.contenders:
            try:
                contender.start()
                self._check_click(contender)
            except FAILURES as failure:
                if contender.role == "carrel":
                    raise
                self._absent[contender] = Series.not_run(contender.name, contender.role, failure)

    def _check_click(self, contender: Contender) -> None:
        """A click that arrives moves the caret, so that another piece of text is copied."""
        before = self.editor.clipboard()
        contender.click(*self.next_point())
        self.editor.act("wait", ms=0, settle=True)
        self.editor.copy("shift+Home")
        wait_until("the click's effect", lambda: self.editor.clipboard() != before)

    def next_point(self) -> tuple[int, int]:
        self._clicks += 1
        return click_point(self._clicks)

    def play(
        self, rounds: int, turn: Callable[[Contender], float], before: Callable[[], None]
    ) -> list[Series]:
        results = {c: self._absent.get(c) or Series(c.name, c.role) for c in self.contenders}
        present = [c for c in self.contenders if c not in self._absent]
        for index in range(WARM_UP_ROUNDS + rounds):
            before()
            random.Random(index).shuffle(present)
            for contender in present:
                taken_ms = turn(contender)
                if index >= WARM_UP_ROUNDS:
                    results[contender].samples.append(taken_ms)
        for contender in present:
            if png := self._last_png.pop(contender.name, None):
                results[contender].note = f"{len(png) // 1000} kB"
        return list(results.values())

    def _checked(self, contender: Contender, shot: Shot) -> float:
        if shot.png is not None:
            if shot.png[1:4] != b"PNG" or struct.unpack(">II", shot.png[16:24]) != (1280, 800):
                raise CallFailed(f"{contender.name} gave no PNG of the whole screen")
            if shot.png == self._last_png.get(contender.name):
                raise CallFailed(f"{contender.name} gave the same picture twice")
            self._last_png[contender.name] = shot.png
        return shot.ms

    def screenshot(self, contender: Contender) -> float:
        return self._checked(contender, contender.screenshot())

    def click(self, contender: Contender) -> float:
        time.sleep(PAUSE_AFTER_CLICK_S)
        return contender.click(*self.next_point())

    def click_and_screenshot(self, contender: Contender) -> float:
        time.sleep(PAUSE_AFTER_CLICK_S)
        return self._checked(contender, contender.click_and_screenshot(*self.next_point()))


def _smaller_changes(editor: Editor, rounds: int) -> Iterator[Measure]:
    whole, typed, same = Series("all changed", "other"), ours(), ours()
    for _ in range(rounds):
        editor.turn_page()
        whole.samples.append(timed(editor.act, "screenshot"))
        editor.act("type", text="x", settle=True)
        typed.samples.append(timed(editor.act, "screenshot"))
        editor.act("wait", ms=0, settle=True)  # so that all three begin on idle processors
        same.samples.append(timed(editor.act, "screenshot"))
        editor.act("key", keys="BackSpace")
    called = "one after all changed"
    yield Measure("A screenshot after one character", "ms", [typed, whole]).within(
        0.6, whole, called
    )
    yield Measure("A screenshot after no change", "ms", [same, whole]).within(0.3, whole, called)


def run(rig: Rig) -> Iterator[Measure]:
    with rig.server() as server, ExitStack() as stack:
        editor = stack.enter_context(Editor(server, rig.bundle))
        contest = Contest(rig, editor, stack)
        rounds = rig.count(100)

        series = contest.play(rounds, contest.screenshot, editor.turn_page)
        _, floor, scrot, *_ = series
        shots = Measure("PNG screenshot, 1280x800", "ms", series)
        shots.faster(5, shots.fastest_peer, "the fastest peer").faster(10, scrot, "scrot")
        yield shots.within(1.5, floor)

        series = contest.play(rounds, contest.click_and_screenshot, editor.turn_page)
        both = Measure("Click, then screenshot", "ms", series)
        yield both.faster(5, both.fastest_peer, "the fastest peer")

        clicks = Measure("Click", "ms", contest.play(rounds, contest.click, lambda: None))
        yield (
            clicks.faster(1, clicks.fastest_peer, "any peer")
            .within(2, clicks.series[1])
            .at_most(2)
            .at_most(1)
        )
        yield from _smaller_changes(editor, rounds)  # last, since idle peers hang up
