"""The pool on a real Ray: a head and two workers, in network namespaces with no route out."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from benchmark import processes
from benchmark.cluster import cluster
from harness.host import BUILD, need, wait_until
from harness.python import EDITOR

pytestmark = pytest.mark.timeout(3600)  # the suite's images may have to be built

SUITE = EDITOR.parent
TASKS = len(list(SUITE.glob("*/checks/*.json")))
AGENT = """
import pathlib, threading, time
from carrel_desktop.evaluation.agents import solution

lock = threading.Lock()

def held(computer, prompt):
    with lock, open("begun", "a") as log:
        is_late = len(open("begun").readlines()) >= 12
        print(computer.started.agent["url"].split("/")[2].split(":")[0], file=log)
    computer.screenshot()
    while is_late and not pathlib.Path("go").exists():
        time.sleep(0.05)
    return solution(computer, prompt)
"""
TRAINER = """
import sys
from carrel_desktop.ray import Pool
pool = Pool()
computers = [pool.start(sys.argv[1]) for _ in range(pool.capacity)]
print(len(computers), flush=True)
input()
"""


@pytest.fixture
def nodes(python_place):
    need(os.getuid() == 0 and shutil.which("ip"), "root and iproute2", could_have=False)
    for checks in SUITE.glob("*/checks"):  # the nodes cannot download anything
        subprocess.run([BUILD / "carrelctl", "prepare", checks.parent], check=True)
    with cluster(Path(sys.executable), python_place.env, 2, 2) as made:
        yield made
        assert [node.attempts_to_leave() for node in made] == [0, 0, 0]


def drive(head, *words, **options):
    return subprocess.Popen(head.inside(sys.executable, *words), env=head.env, text=True, **options)


def left_on(node):
    names = []
    for pid in node.pids():
        with suppress(OSError):
            names.append(processes.name(pid))
    return [name for name in names if name.startswith("carrel")] + list(node.run_dir.glob("*"))


def await_nothing_left(nodes):
    wait_until(lambda: not any(map(left_on, nodes)), "the nodes to be clean")


def test_a_node_is_killed_half_way_and_each_episode_counts_once(nodes, tmp_path):
    head, doomed, spared = nodes
    (tmp_path / "agent.py").write_text(AGENT)
    (begun := tmp_path / "begun").touch()
    words = [SUITE, "--agent", "agent:held", "--ray", head.env["RAY_ADDRESS"]]
    with drive(head, "-m", "carrel_desktop.evaluation", *words, cwd=tmp_path) as evaluation:
        try:
            wait_until(lambda: len(begun.read_text().split()) == 16, "four held episodes", 300)
            held = sorted(begun.read_text().split()[12:])
            assert held == [doomed.address] * 2 + [spared.address] * 2
            doomed.kill()
            await_nothing_left([doomed])
        finally:
            (tmp_path / "go").touch()
    assert evaluation.returncode == 0
    summary = json.loads((tmp_path / "eval/summary.json").read_text())
    assert [(each["passed"], each["graded"]) for each in summary["tasks"].values()] == [
        (1, 1)
    ] * TASKS
    assert begun.read_text().split()[16:] == [spared.address] * (TASKS - 16 + 2)
    await_nothing_left(nodes)


def test_a_killed_trainer_leaves_no_computer(nodes):
    head, *workers = nodes
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with drive(head, "-c", TRAINER, EDITOR, **pipes) as trainer:
        assert trainer.stdout.readline() == "4\n"
        assert all(map(left_on, workers)) and not left_on(head)
        trainer.kill()
    await_nothing_left(nodes)
