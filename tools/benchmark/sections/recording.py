"""What recording adds: the same work is done on a computer that records and one that does not."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from .. import processes
from ..computer import Server
from ..editor import Editor
from ..figures import Measure, Series, ours, timed
from ..rig import Rig

PAGES_A_SECOND = 20


class Costs(NamedTuple):
    idle_percent: float
    busy_percent: float
    actions_ms: list[float]


def _meter(editor: Editor) -> processes.Meter:
    """The app is left out: its work is the same, and only adds noise."""
    return processes.Meter([pid for pid in editor.pids() if processes.name(pid) != "mousepad"])


def _costs(rig: Rig, server: Server, record: bool) -> Costs:
    seconds = rig.count(10, 1)  # the length of a segment
    with Editor(server, rig.bundle, record=record) as editor:
        meter = _meter(editor)
        time.sleep(seconds)
        idle_percent = meter.percent()

        meter, actions_ms, began = _meter(editor), [], time.monotonic()
        for page in range(seconds * PAGES_A_SECOND):
            time.sleep(max(0, began + page / PAGES_A_SECOND - time.monotonic()))
            actions_ms.append(timed(editor.act, "screenshot"))
            editor.turn_page(settle=False)
        return Costs(idle_percent, meter.percent(), actions_ms)


def run(rig: Rig) -> Iterator[Measure]:
    with rig.server() as server:
        off, on = _costs(rig, server, False), _costs(rig, server, True)
    idle, busy = on.idle_percent - off.idle_percent, on.busy_percent - off.busy_percent
    yield Measure("Recording an idle editor", "% of a core", [ours(idle)]).at_most(3)
    yield Measure("Recording a scrolling editor", "% of a core", [ours(busy)]).at_most(30)
    without = Series("not recording", "other", off.actions_ms)
    shots = Measure("A screenshot while recording", "ms", [ours(*on.actions_ms), without])
    yield shots.within(2, without, "its time without")
