"""Whether long use leaves carrel's memory and descriptors flat.

Growth is counted from the end of the first tenth, by when every store and log has filled."""

import time
from collections.abc import Callable, Iterator

from .. import processes
from ..computer import Server
from ..editor import Editor
from ..figures import Measure, ours
from ..rig import Rig

FLAT_MIB = 0.5
DRAIN_S = 0.5  # the supervisor keeps the link of a closed computer for a moment


def _holdings(server: Server) -> tuple[float, int]:
    time.sleep(DRAIN_S)
    own = processes.carrels_own(server.pids())
    return processes.anonymous_mib(own), processes.descriptors(own)


def _growth(server: Server, what: str, count: int, step: Callable[[int], object]) -> list[Measure]:
    for index in range(count // 10):
        step(index)
    first_mib, first_descriptors = _holdings(server)
    for index in range(count // 10, count):
        step(index)
    mib, descriptors = _holdings(server)
    memory, opened = ours(mib - first_mib), ours(descriptors - first_descriptors)
    return [
        Measure(f"Memory gained over {count:,} {what}", "MiB", [memory]).at_most(FLAT_MIB),
        Measure(f"Descriptors gained over {count:,} {what}", "", [opened]).at_most(0),
    ]


def _act(editor: Editor, index: int) -> None:
    if index % 100 == 0:
        editor.turn_page(settle=False)
    elif index % 10 == 0:
        editor.act("screenshot")
    elif index % 10 == 5:
        editor.act("key", keys="Shift")
    else:
        editor.act("move", x=100 + index % 1000, y=100 + index % 600)


def run(rig: Rig) -> Iterator[Measure]:
    with rig.server() as server, Editor(server, rig.bundle) as editor:
        yield from _growth(server, "actions", rig.count(100_000, 2000), lambda i: _act(editor, i))
    with rig.server() as server:
        starts = rig.count(1000, 20)
        yield from _growth(server, "starts and closes", starts, lambda _: server.start().close())
