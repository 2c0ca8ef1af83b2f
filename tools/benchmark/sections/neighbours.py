"""One computer's actions, while another is frozen or flooding."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .. import processes
from ..computer import ACT, RUN, Computer
from ..editor import Editor
from ..figures import Measure, Series, ours, timed
from ..rig import Rig

PAUSE_S = 0.002
WAITING_CALLS = 100


@contextmanager
def _frozen(computer: Computer) -> Iterator[None]:
    """Every process inside is stopped, with calls waiting on them."""
    inside = processes.tree(computer.pid_of("carrel-helper"))[1:]
    for pid in inside:
        os.kill(pid, signal.SIGSTOP)
    calls = [computer.begin(ACT, action="wait", ms=0) for _ in range(WAITING_CALLS)]
    yield
    for pid in inside:
        os.kill(pid, signal.SIGCONT)
    for call in calls:
        computer.server.end(call)


@contextmanager
def _flooding(computer: Computer) -> Iterator[None]:
    """A command prints as fast as the driver can read, with calls waiting behind it."""
    calls = [computer.begin(RUN, argv=["yes"])]
    calls += [computer.begin(ACT, action="wait", ms=0) for _ in range(WAITING_CALLS)]
    yield
    computer.server.cancel(calls[0])
    for call in calls[1:]:
        computer.server.end(call)


def _screenshots(editor: Editor, count: int) -> list[float]:
    samples = []
    for _ in range(count):
        time.sleep(PAUSE_S)
        samples.append(timed(editor.act, "screenshot"))
    return samples


def run(rig: Rig) -> Iterator[Measure]:
    """In rounds, so that a slow moment of the host falls on all three alike."""
    calm, beside_frozen, beside_flood = ours(), ours(), ours()
    count = rig.count(200, 5)
    with rig.server() as server, Editor(server, rig.bundle) as editor, server.start() as other:
        for _ in range(rig.count(5, 1)):
            calm.samples += _screenshots(editor, count)
            with _frozen(other):
                beside_frozen.samples += _screenshots(editor, count)
            with _flooding(other):
                beside_flood.samples += _screenshots(editor, count)
    usual = Series("beside an idle one", "other", [calm.p99])
    for state, series in (("frozen", beside_frozen), ("flooding", beside_flood)):
        title = f"A screenshot's 99th percentile beside a {state} computer"
        yield Measure(title, "ms", [ours(series.p99), usual]).within(2, usual, "the usual")
