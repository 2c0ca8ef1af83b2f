"""The benchmark runs, and its report, table and chart agree. No timing is judged."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from harness import BUILD, apps
from harness.host import FORKING, ROOT

MARKS = "<!-- tools/bench --page writes from here -->\nold\n<!-- to here -->"


def bench(server, *words):
    command = [sys.executable, "-B", "-m", "benchmark", "--build", BUILD, *words]
    env = server.env | {"PYTHONPATH": str(ROOT / "tools")}
    return subprocess.run(command, env=env, capture_output=True, text=True)


def test_a_quick_run_fills_the_report_the_table_and_the_chart(server, tmp_path):
    server.start(apps.MOUSEPAD).close()
    done = bench(server, "--quick", "--json", "screen", "start")
    assert done.returncode == 0, done.stderr
    run = json.loads(done.stdout)
    assert run["not_run"] == {}
    assert len(run["measures"]) == 8
    for measure in run["measures"]:
        assert measure["title"] in done.stderr and measure["targets"]
        for series in measure["series"]:
            absent = series["role"] == "peer" and series["note"].startswith("not run: ")
            assert len(series["samples"]) == (0 if absent else 2), series
            assert series["note"] in done.stderr

    saved, page = tmp_path / "run.json", tmp_path / "page.md"
    saved.write_text(done.stdout)
    page.write_text(f"above\n{MARKS}\nbelow\n")
    again = bench(server, "--from", saved, "--page", page)
    assert again.returncode == 0 and again.stdout in done.stderr
    lines = page.read_text().splitlines()
    assert (lines[0], lines[-1]) == ("above", "below") and "old" not in lines
    assert sum(line.startswith("| ") for line in lines) == 2 + len(run["measures"])
    assert "Click" in ElementTree.parse(tmp_path / "page.svg").getroot().itertext()


def test_pings_are_timed_beside_both_kinds_of_output(server):
    server.start(apps.MOUSEPAD).close()
    done = bench(server, "--quick", "--json", "output")
    assert done.returncode == 0, done.stderr
    measures = json.loads(done.stdout)["measures"]
    assert [[len(series["samples"]) for series in m["series"]] for m in measures] == [[1, 1]] * 2
    assert all(measure["targets"][0]["met"] is not None for measure in measures)


def test_the_judge_is_timed_on_sheets_that_it_passes(server):
    done = bench(server, "--quick", "--json", "grading")
    assert done.returncode == 0, done.stderr
    measures = json.loads(done.stdout)["measures"]
    assert [len(measure["series"][0]["samples"]) for measure in measures] == [2, 2, 2, 1]
    assert all(measure["targets"][0]["met"] is not None for measure in measures[2:])


def test_episodes_are_played_and_their_time_is_shared_out(server, criu):
    done = bench(server, "--quick", "--json", "--build", FORKING, "episodes")
    assert done.returncode == 0, done.stderr
    rates, _, costs, *_ = json.loads(done.stdout)["measures"]
    assert [series["name"] for series in rates["series"] if series["samples"]] == [
        "carrel",
        "cold starts",
    ]
    total, *parts = (series["samples"][0] for series in costs["series"])
    assert min(parts) > 0 and sum(parts) == pytest.approx(total)


def test_a_section_names_the_library_that_it_lacks(tmp_path):
    bare_python = [sys.executable, "-B", "-S"]
    command = [*bare_python, "-m", "benchmark", "--build", tmp_path, "--json", "steps"]
    done = subprocess.run(command, cwd=ROOT / "tools", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["not_run"] == {"steps": "tools/bench could not install httpx"}


def test_the_python_client_is_timed_beside_a_bare_one(server):
    done = bench(server, "--quick", "--json", "python")
    assert done.returncode == 0, done.stderr
    [measure] = json.loads(done.stdout)["measures"]
    assert [len(series["samples"]) for series in measure["series"]] == [2, 2]


def test_another_build_takes_turns_with_this_one(server):
    done = bench(server, "--quick", "--json", "--earlier", BUILD, "earlier")
    assert done.returncode == 0, done.stderr
    measures = json.loads(done.stdout)["measures"]
    assert [[len(series["samples"]) for series in m["series"]] for m in measures] == [[2, 2]] * 3


def test_an_unknown_section_is_refused_with_the_known_ones(server):
    done = bench(server, "speed")
    assert done.returncode == 2 and "no section speed; choose from episodes, " in done.stderr
