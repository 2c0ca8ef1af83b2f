"""Over HTTP: a screenshot beside stdio's, and many clients for a long time."""

import itertools
import secrets
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mcp_stdio import CallFailed

from .. import processes
from ..computer import Computer
from ..editor import Editor
from ..figures import Measure, Series, ours, timed
from ..listener import Listener, Remote
from ..rig import Rig

FLAT_MIB = 2
CLEARING_S = 60


@contextmanager
def _listening(rig: Rig, owners: int, **settings: str) -> Iterator[tuple[Listener, list[Remote]]]:
    tokens = [secrets.token_hex(24) for _ in range(owners)]
    (rig.scratch / "tokens").write_text("\n".join(tokens))
    places = {"CARREL_STATE_DIR": f"{rig.scratch}/state", "CARREL_HOST_DIRS": f"{rig.scratch}"}
    with ExitStack() as stack:
        listener = stack.enter_context(
            Listener(rig.build, places | settings, rig.scratch / "tokens", rig.scratch / "log")
        )
        yield listener, [stack.enter_context(Remote(listener, token)) for token in tokens]


def run(rig: Rig) -> Iterator[Measure]:
    """The two take turns, so that both meet the same noise. Each picture is of a new page."""
    with rig.server() as local, _listening(rig, 1) as (_, [remote]):
        over_http, on_stdio = ours(), Series("on stdio", "other")
        pairs = [(Editor(remote, rig.bundle), over_http), (Editor(local, rig.bundle), on_stdio)]
        for _ in range(rig.count(100)):
            for editor, series in pairs:
                editor.turn_page()
                series.samples.append(timed(editor.act, "screenshot", format="png"))
    measure = Measure("PNG screenshot over HTTP", "ms", [over_http, on_stdio])
    yield measure.within(1.25, on_stdio, "stdio's")


def _drive(computers: list[Computer], over: threading.Event) -> tuple[list[float], list[str]]:
    times, errors = [], []
    for step in itertools.count():
        for computer in computers:
            try:
                times.append(
                    timed(computer.act, "move", x=100 + step % 1000, y=300, screenshot=True)
                )
            except CallFailed as failure:
                errors.append(str(failure))
        if over.is_set():
            break
    return times, errors


def _memory(listener: Listener, seconds: float) -> tuple[float, float]:
    """Medians over that time: of the server, and of all carrel's processes for each computer."""
    own = processes.carrels_own(processes.tree(listener.process.pid))
    count = len(processes.children(listener.process.pid))
    samples = []
    for _ in range(9):
        time.sleep(seconds / 9)
        samples.append((processes.anonymous_mib(own[:1]), processes.anonymous_mib(own[1:]) / count))
    return statistics.median(s[0] for s in samples), statistics.median(s[1] for s in samples)


def _count_left(listener: Listener, run_folder: str, patience_s: float) -> int:
    deadline = time.monotonic() + patience_s
    while True:
        left = len(processes.tree(listener.process.pid)) - 1 + len(list(Path(run_folder).iterdir()))
        if left == 0 or time.monotonic() > deadline:
            return left
        time.sleep(0.5)


def run_soak(rig: Rig) -> Iterator[Measure]:
    """Each client is an owner. Growth is from the second fifth of the time to the last."""
    clients, each, seconds = rig.count(32, 2), rig.count(4, 2), rig.count(600, 3)
    lease_s, over = rig.count(120, 5), threading.Event()
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as run_folder,
        _listening(
            rig, clients, CARREL_RUN_DIR=run_folder, CARREL_MAX_COMPUTERS=str(clients * each)
        ) as (listener, remotes),
        ThreadPoolExecutor(clients) as pool,
    ):
        fleets = list(
            pool.map(lambda remote: [remote.start(lease_s=lease_s) for _ in range(each)], remotes)
        )
        drivers = [pool.submit(_drive, computers, over) for computers in fleets]
        try:
            fifths = [_memory(listener, seconds / 5) for _ in range(5)]
        finally:
            over.set()
        results = [driver.result() for driver in drivers]
        left = _count_left(listener, run_folder, lease_s + CLEARING_S)

    times = [sample for samples, _ in results for sample in samples]
    errors = [error for _, errors in results for error in errors]
    among = f"{clients * each} computers of {clients} clients"
    failed = Series("carrel", "carrel", [len(errors)], errors[0] if errors else "")
    yield Measure(
        f"Errors in {len(times):,} calls to {among}, over {seconds} s", "", [failed]
    ).at_most(0)
    percentiles = statistics.quantiles(times, n=100) if len(times) > 1 else times
    yield Measure(f"A move and a screenshot, among {among}", "ms", [ours(*percentiles)])
    server_mib, computer_mib = (
        last - early for early, last in zip(fifths[1], fifths[-1], strict=True)
    )
    yield Measure("Memory that the server gained meanwhile", "MiB", [ours(server_mib)]).at_most(
        FLAT_MIB
    )
    yield Measure(
        "Memory that each computer's own processes gained", "MiB", [ours(computer_mib)]
    ).at_most(0.5)
    yield Measure(
        "Processes and folders left once the leases had run out", "", [ours(left)]
    ).at_most(0)
