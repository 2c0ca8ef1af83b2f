"""1, 8 and 256 computers on one server. Calls go to all of them at once."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from .. import processes
from ..computer import ACT, MOUSEPAD, START, Computer, Server
from ..figures import LINEAR, Measure, Series, ours, since
from ..rig import Rig

CALMING_S = 3
IDLE_PERCENT = 5 / 64  # of a core, for each


class Costs(NamedTuple):
    """The first four are for each computer."""

    start_ms: float
    screenshot_ms: float
    memory_mib: float
    close_ms: float
    idle_percent: float


def _on_all(server: Server, computers: list[Computer], tool: str, **arguments: object) -> float:
    began = time.perf_counter()
    for call in [computer.begin(tool, **arguments) for computer in computers]:
        server.end(call)
    return since(began) / len(computers)


def _costs(rig: Rig, count: int, idle_s: float) -> Costs:
    with rig.server({"CARREL_MAX_COMPUTERS": str(count)}) as server:
        began = time.perf_counter()
        calls = [server.begin(START, source=MOUSEPAD) for _ in range(count)]
        computers = [Computer(server, server.end(call).fields) for call in calls]
        start_ms = since(began) / count

        shots = ours(*(_on_all(server, computers, ACT, action="screenshot") for _ in range(10)))
        memory_mib = processes.anonymous_mib(server.pids()) / count
        time.sleep(min(idle_s, CALMING_S))
        meter = processes.Meter(server.pids())
        time.sleep(idle_s)
        idle_percent = meter.percent()
        close_ms = _on_all(server, computers, "close_build_computer")
    return Costs(start_ms, shots.median, memory_mib, close_ms, idle_percent)


def run(rig: Rig) -> Iterator[Measure]:
    some, many = rig.count(8, 2), rig.count(256, 4)
    runs = {
        many: [_costs(rig, many, idle_s=rig.count(20, 1))],
        some: [_costs(rig, some, idle_s=0) for _ in range(rig.count(3, 1))],
        1: [_costs(rig, 1, idle_s=0) for _ in range(rig.count(5, 1))],
    }
    titles = [("Start", "ms"), ("Screenshot", "ms"), ("Memory", "MiB"), ("Close", "ms")]
    for index, (title, unit) in enumerate(titles):
        samples = {count: [costs[index] for costs in runs[count]] for count in runs}
        alone = Series("one alone", "other", samples[1])
        few = Series(f"each of {some}", "other", samples[some])
        measure = Measure(f"{title}, for each of {many}", unit, [ours(*samples[many]), few, alone])
        yield measure.within(LINEAR, few, few.name).within(LINEAR, alone, alone.name)
    idle = ours(runs[many][0].idle_percent)
    yield Measure(f"{many} idle computers", "% of a core", [idle]).at_most(many * IDLE_PERCENT)
