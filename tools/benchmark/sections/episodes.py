"""Graded episodes a minute, one at a time and with the machine full, and where the time goes."""

import math
import os
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import NamedTuple

from mcp_stdio import CallFailed

from .. import processes
from ..episodes import container, tasks
from ..episodes.players import Cold, Player, Warm
from ..figures import Measure, Role, Series, ours, since
from ..rig import CannotRun, Rig

CORES = len(os.sched_getaffinity(0))
OSWORLD_PAUSE_S = 2
OVERBOOKING = 1.6  # since the players' waits are not spread evenly
MOST_PLAYERS = 16 * CORES
TIMED_MS = 20_000
DESKTOP = {"Xvfb", "icewm", "dbus-daemon"}


class Way(NamedTuple):
    name: str
    role: Role
    new_player: Callable[[], Player]


def _note_failures(series: Series, passed: list[bool]) -> None:
    """Another's failed episodes count as played, which flatters it."""
    if not all(passed) and series.role == "carrel":
        raise CallFailed("a task's own solution failed")
    if not all(passed):
        series.name += f" ({passed.count(False)} of {len(passed)} failed)"


def _alone(rig: Rig, way: Way) -> tuple[Series, float]:
    """Also gives how many cores it kept busy."""
    series, passed = Series(way.name, way.role), []
    with closing(way.new_player()) as player:
        first, used_ms = time.perf_counter(), processes.machine_ms()
        for _ in range(rig.count(3, 1)):
            began = time.perf_counter()
            passed.append(player.play())
            series.samples.append(since(began))
        cores = (processes.machine_ms() - used_ms) / since(first)
    _note_failures(series, passed)
    return series, cores


def _together(rig: Rig, way: Way, episode_ms: float, cores_of_one: float) -> Series:
    """None is timed before all have begun, and each goes on until all have been timed."""
    count = rig.count(min(math.ceil(OVERBOOKING * CORES / cores_of_one), MOST_PLAYERS))
    # Players that begin together also wait together, and leave the machine idle.
    gap_s = episode_ms / 1000 * cores_of_one / CORES
    ready, passed = threading.Barrier(count), []
    begun: list[int] = []
    rates: list[float] = []
    loads: list[float] = []

    def keep_playing(index: int) -> None:
        try:
            with closing(way.new_player()) as player:
                ready.wait()
                time.sleep(index * gap_s)
                begun.append(index)
                while len(begun) < count and not ready.broken:
                    passed.append(player.play())
                began, used_ms, played = time.perf_counter(), processes.machine_ms(), 0
                while not played or since(began) < rig.count(TIMED_MS, 0):
                    passed.append(player.play())
                    played += 1
                loads.append((processes.machine_ms() - used_ms) / since(began) / CORES)
                rates.append(played * 60_000 / since(began))
                while len(rates) < count and not ready.broken:
                    passed.append(player.play())
        except threading.BrokenBarrierError:
            pass  # another player has failed, and says why
        except BaseException:
            ready.abort()
            raise

    with ThreadPoolExecutor(count) as pool:
        list(pool.map(keep_playing, range(count)))
    note = f"{count} at once, {statistics.mean(loads):.0%} busy"
    series = Series(way.name, way.role, [sum(rates)], note)
    _note_failures(series, passed)
    return series


def _spent_ms(pids: list[int]) -> list[float]:
    """By carrel, by the desktop, and by the app."""
    spent = [0.0, 0.0, 0.0]
    for pid in pids:
        name = processes.name(pid)
        # What the guest's init reaps are the app's orphans.
        reaped = 0 if name.startswith("carrel") and name != "carrel-guest" else 2
        spent[0 if name.startswith("carrel") else 1 if name in DESKTOP else 2] += (
            processes.lifetime_ms(pid)
        )
        spent[reaped] += processes.reaped_ms(pid)
    return spent


def _costs(rig: Rig, task: tasks.Task) -> Iterator[Measure]:
    count, restore_ms, parts_ms = rig.count(10, 1), 0.0, [0.0, 0.0, 0.0]
    with closing(Warm(rig, task)) as player:
        for _ in range(count):
            began_ms = processes.machine_ms()
            player.reset()
            processes.await_quiet_machine()  # the old sandbox goes in the background
            restore_ms += (processes.machine_ms() - began_ms) / count
            before = _spent_ms(player.server.pids())
            player.solve_and_grade()
            for part, after_ms in enumerate(_spent_ms(player.server.pids())):
                parts_ms[part] += (after_ms - before[part]) / count
        memory_mib = processes.anonymous_mib(player.computer.pids())
    own_ms, desktop_ms, app_ms = parts_ms
    total_ms = restore_ms + sum(parts_ms)
    yield Measure(
        f"Processor time of a {task.app} episode",
        "ms",
        [
            ours(total_ms),
            Series("the app", "floor", [app_ms]),
            Series("X and the desktop", "other", [desktop_ms]),
            Series("carrel's own", "other", [own_ms]),
            Series("the restore", "other", [restore_ms]),
        ],
    )
    restore = Series("the restore", "other", [100 * restore_ms / total_ms])
    shares = [ours(100 * own_ms / total_ms), restore]
    yield Measure(f"carrel's own share of a {task.app} episode", "%", shares).at_most(15)
    yield Measure(f"Memory of a computer with {task.app}", "MiB", [ours(memory_mib)])


def _contest(rig: Rig, task: tasks.Task, image: str | CannotRun) -> Iterator[Measure]:
    ways = [
        Way("carrel", "carrel", partial(Warm, rig, task)),
        Way("cold starts", "other", partial(Cold, rig, task)),
    ]
    pauses, absent = {"Docker, no pause": 0, "Docker, 2 s pauses": OSWORLD_PAUSE_S}, []
    for name, pause_s in pauses.items():
        if isinstance(image, str):
            ways.append(Way(name, "peer", partial(container.Container, rig, task, image, pause_s)))
        else:
            absent.append(Series.not_run(name, "peer", image))
    times, cores = zip(*(_alone(rig, way) for way in ways), strict=True)
    rates = [
        _together(rig, way, alone.median, used)
        for way, alone, used in zip(ways, times, cores, strict=True)
    ] + absent
    full = Measure(f"{task.app} episodes a minute, machine full", "", rates, more_is_better=True)
    if task.app == "Calc":
        full.faster(2.5, rates[1], "cold starts").faster(5, rates[2], "Docker with no pause")
    yield full
    yield Measure(f"A {task.app} episode, one at a time", "ms", [*times, *absent])


def run(rig: Rig) -> Iterator[Measure]:
    image: str | CannotRun = CannotRun("--quick builds no image for it")
    if not rig.quick:
        try:
            image = container.make_image(rig)
        except CannotRun as reason:
            image = reason
    makers = [tasks.calc, tasks.mousepad, tasks.gimp, tasks.chromium]
    for make in [tasks.mousepad] if rig.quick else makers:
        task = make(rig)
        yield from _contest(rig, task, image)
        yield from _costs(rig, task)
