"""What the Python package adds: its client to a screenshot, and Ray to an episode."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .. import processes
from ..cluster import cluster
from ..figures import Measure, Series, ours, timed
from ..rig import CannotRun, Rig

ROOT = Path(__file__).parents[3]
PACKAGE = ROOT / "tools/python"
LOCAL = {"CARREL_PROVIDER": "local"}
SUITES_EDITOR = ROOT / "docs/examples/suite/editor"

# Both take turns, from the head, while the same idle Ray runs beside them.
EPISODES = """
import json, sys, time
from carrel_desktop import Carrel
from carrel_desktop.evaluation.agents import solution
from carrel_desktop.ray import Pool

def play(computer):
    answer = solution(computer, "")
    computer.screenshot()
    assert computer.check(answer=answer).reward == 1

def timed(fleet):
    began = time.perf_counter()
    fleet.run(play, sys.argv[1], task="swap-item")
    return (time.perf_counter() - began) * 1000

with Pool() as pool, Carrel() as local:
    print(json.dumps([[timed(pool), timed(local)] for _ in range(1 + int(sys.argv[2]))][1:]))
"""


def run_client(rig: Rig) -> Iterator[Measure]:
    sys.path.append(str(PACKAGE))
    from carrel_desktop import Carrel

    env = {"CARREL": str(rig.build / "carrel"), **LOCAL}
    client, bare = ours(name="carrel_desktop"), Series("a bare MCP client", "floor")
    with (
        rig.server() as server,
        server.start(rig.bundle) as plain,
        Carrel(env=env, progress=False) as carrel,
    ):
        computer = carrel.start(rig.bundle)
        plain.act("wait", ms=0, settle=True)
        computer.wait(0, settle=True)
        for _ in range(rig.count(500)):
            client.samples.append(timed(lambda: computer.screenshot().png))
            bare.samples.append(timed(lambda: plain.act("screenshot", format="png").image))
    yield Measure("A screenshot from Python", "ms", [client, bare]).within(1.15, bare, bare.name)


def run_steps(rig: Rig) -> Iterator[Measure]:
    """What a plan for a cluster needs: the processor time of a step, on the node and off it."""
    rig.library("client", "httpx")
    sys.path.append(str(PACKAGE))
    from carrel_desktop import Carrel

    words = [str(rig.build / "carrel"), "--listen", "127.0.0.1:0"]
    node, trainer = ours(name="the node"), Series("the trainer", "other")
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=os.environ | LOCAL) as server:
        try:
            assert server.stdout
            with Carrel(**json.loads(server.stdout.readline()), progress=False) as carrel:
                computer = carrel.start(SUITES_EDITOR)
                computer.step("done")
                pids = processes.tree(server.pid)
                for _ in range(rig.count(200, 20)):
                    before = processes.processor_ms(pids), time.process_time()
                    if error := computer.step({"action": "type", "text": "word\n"}).error:
                        raise CannotRun(error)
                    node.samples.append(processes.processor_ms(pids) - before[0])
                    trainer.samples.append((time.process_time() - before[1]) * 1000)
        finally:
            server.terminate()
    yield Measure("Processor time of a step over HTTP", "ms", [node, trainer])


def run_ray(rig: Rig) -> Iterator[Measure]:
    python = rig.build / "peers/ray/bin/python"
    if os.getuid() != 0 or not python.exists():
        raise CannotRun("it needs root, and the Ray that `tools/bench ray` installs")
    subprocess.run(
        [rig.build / "carrelctl", "prepare", SUITES_EDITOR], check=True, stdout=sys.stderr
    )
    env = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(PACKAGE),
        "CARREL": str(rig.build / "carrel"),
        **LOCAL,
    } | {name: os.environ[name] for name in ["CARREL_CACHE_DIR"] if name in os.environ}
    with cluster(python, env, 1) as (head, _):
        words = head.inside(python, "-c", EPISODES, SUITES_EDITOR, rig.count(20))
        pairs = json.loads(subprocess.check_output(words, env=head.env).splitlines()[-1])
    local = Series("a local server", "floor", [ms for _, ms in pairs])
    pooled = ours(*(ms for ms, _ in pairs), name="another node")
    yield Measure("An episode on Ray", "ms", [pooled, local]).within(1.1, local, local.name)
