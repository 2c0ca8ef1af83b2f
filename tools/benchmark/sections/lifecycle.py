"""Starting and ending things. carrel and the bare sandbox take turns."""

import os
import signal
import time
from collections.abc import Iterator

from .. import sandbox
from ..computer import Server, wait_until
from ..editor import DOCUMENT
from ..figures import Measure, Series, ours, since, timed
from ..rig import Rig

KILLS_FOR_EACH_COMPUTER = 5  # too many restarts would close it


def _server_start(rig: Rig) -> Measure:
    series = ours()
    for _ in range(rig.count(100)):
        began = time.perf_counter()
        with rig.server() as server:
            server.ask("tools/list", {})
            series.samples.append(since(began))
    return Measure("Server start, to the answer to tools/list", "ms", [series]).at_most(10)


def _start_and_close(rig: Rig, server: Server) -> Iterator[Measure]:
    starts, closes, floor = ours(), ours(), Series("bare sandbox", "floor")
    with server.start() as computer:
        layers = sandbox.layers_of(computer)
    for _ in range(rig.count(40)):
        floor.samples.append(sandbox.start_ms(rig, layers))
        began = time.perf_counter()
        computer = server.start()
        starts.samples.append(since(began))
        closes.samples.append(timed(computer.close))
    yield Measure("Cached start, to a drawn desktop", "ms", [starts, floor]).within(1.25, floor)
    yield Measure("Close", "ms", [closes]).at_most(50)


def _bundle_start(rig: Rig, server: Server) -> Measure:
    starts, floor = ours(), Series("bare sandbox", "floor")
    with server.start(rig.blank_bundle) as computer:
        layers = sandbox.layers_of(computer)
    for _ in range(rig.count(20)):
        floor.samples.append(sandbox.start_ms(rig, layers, "mousepad", DOCUMENT))
        began = time.perf_counter()
        with server.start(rig.blank_bundle):
            starts.samples.append(since(began))
    return Measure("Bundle start, to a ready editor", "ms", [starts, floor]).within(1.5, floor)


def _reset(rig: Rig, server: Server) -> Measure:
    resets, launches = ours(), Series("the app's launch", "floor")
    with server.start(rig.blank_bundle) as computer:
        for _ in range(rig.count(20)):
            computer.act("key", keys="ctrl+q")
            wait_until("the app's end", lambda: not computer.run("pgrep", "mousepad"))
            launches.samples.append(timed(computer.act, "launch"))
            resets.samples.append(timed(computer.act, "reset"))
    return Measure("Reset", "ms", [resets, launches]).within(1.5, launches, "the app's launch")


def _whole_reset(rig: Rig, server: Server) -> Measure:
    resets, starts = ours(), Series("a new start", "floor")
    with server.start(rig.blank_bundle) as computer:
        for _ in range(rig.count(20)):
            resets.samples.append(timed(computer.act, "reset", to="start"))
            began = time.perf_counter()
            with server.start(rig.blank_bundle):
                starts.samples.append(since(began))
    return Measure("Reset to the start", "ms", [resets, starts]).within(1.1, starts, "a new start")


def _take_over(rig: Rig, server: Server) -> Measure:
    series = ours()
    for _ in range(rig.count(6, 1)):
        with server.start() as computer:
            for _ in range(KILLS_FOR_EACH_COMPUTER):
                actor = computer.pid_of("carrel-actor")
                began = time.perf_counter()
                os.kill(actor, signal.SIGKILL)
                computer.act("screenshot")
                series.samples.append(since(began))
    return Measure("An actor's death, to the next screenshot", "ms", [series]).at_most(100)


def run_start(rig: Rig) -> Iterator[Measure]:
    yield _server_start(rig)
    with rig.server() as server:
        yield from _start_and_close(rig, server)


def run_bundle(rig: Rig) -> Iterator[Measure]:
    with rig.server() as server:
        yield _bundle_start(rig, server)
        yield _reset(rig, server)
        yield _whole_reset(rig, server)


def run_take_over(rig: Rig) -> Iterator[Measure]:
    with rig.server(quiet=True) as server:  # it would report each death
        yield _take_over(rig, server)
