"""Restoring beside booting. They take turns."""

import time
from collections.abc import Iterator

from mcp_stdio import Json

from .. import sandbox
from ..computer import MOUSEPAD, Computer, Server, request
from ..figures import Measure, Series, ours, since, timed
from ..processes import Meter, anonymous_mib
from ..rig import Rig

CALC = request("libreoffice-calc", "libreoffice-calc", "libreoffice-gtk3") | {"open": True}
GIMP = request("gimp", "gimp") | {"open": True}
IDLE_PERCENT = 10


def _start(server: Server, series: Series, source: Json, **options: bool) -> Computer:
    began = time.perf_counter()
    computer = server.start(source, **options)
    series.samples.append(since(began))
    return computer


def _await_rest(server: Server) -> None:
    """A spare is ready when nothing works on it any more."""
    while True:
        meter = Meter(server.pids())
        time.sleep(0.3)
        if 0 <= meter.percent() < IDLE_PERCENT:
            return


def _memory(computer: Computer) -> float:
    computer.act("wait", ms=0, settle=True, settle_ms=10000)
    return anonymous_mib(computer.pids())


def _app(rig: Rig, server: Server, name: str, source: Json, factor: int) -> Iterator[Measure]:
    cold, warm, resets, snapshots = Series("a cold start", "floor"), ours(), ours(), ours()
    cold_memory, memory = Series("a cold one", "floor"), ours()
    server.start(source, warm=True).close()
    for _ in range(rig.count(8, 1)):
        with _start(server, cold, source) as computer:
            cold_memory.samples.append(_memory(computer))
            began = time.perf_counter()
            kept = computer.call("snapshot_build_computer").fields["snapshot_id"]
            snapshots.samples.append(since(began))
        server.call("close_build_computer", snapshot_id=kept)
        with _start(server, warm, source, warm=True) as computer:
            memory.samples.append(_memory(computer))
            resets.samples.append(timed(computer.act, "reset", to="start"))
    yield Measure(f"Warm start of {name}", "ms", [warm, cold]).faster(factor, cold, cold.name)
    yield Measure(f"Warm reset of {name}", "ms", [resets, cold]).faster(factor, cold, cold.name)
    yield Measure(f"Snapshot of {name}", "ms", [snapshots, cold]).faster(3, cold, cold.name)
    copies = Measure(f"Memory of a copy of {name}", "MiB", [memory, cold_memory])
    yield copies.within(1.1, cold_memory, cold_memory.name)


def _spares(rig: Rig, server: Server, name: str, source: Json) -> Iterator[Measure]:
    starts, resets, floor = ours(), ours(), Series("bare sandbox", "floor")
    with server.start() as computer:
        layers = sandbox.layers_of(computer)
    server.start(source, spare=True).close()
    for _ in range(rig.count(8, 1)):
        _await_rest(server)
        floor.samples.append(sandbox.start_ms(rig, layers))
        with _start(server, starts, source, spare=True) as computer:
            _await_rest(server)
            resets.samples.append(timed(computer.act, "reset", to="start"))
    for what, series in (("Start", starts), ("Reset", resets)):
        measure = Measure(f"{what} of {name} from a spare", "ms", [series, floor])
        yield measure.faster(1, floor, "the bare sandbox")


def run(rig: Rig) -> Iterator[Measure]:
    apps = (
        [("Mousepad", MOUSEPAD | {"open": True}, 1)]
        if rig.quick
        else [("Calc", CALC, 8), ("GIMP", GIMP, 25)]
    )
    for name, source, factor in apps:
        with rig.server() as server:
            yield from _app(rig, server, name, source, factor)
            yield from _spares(rig, server, name, source)
