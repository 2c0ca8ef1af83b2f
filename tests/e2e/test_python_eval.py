"""carrel-eval: its grades, its going on where it stopped, and its report."""

import functools
import json
import signal
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from carrel_desktop.evaluation.report import wilson_interval
from harness import tasks, wait_until
from harness.browser import browse
from harness.python import EDITOR, editor_with
from harness.remote import ALICE

EVAL = ("-m", "carrel_desktop.evaluation")
MARKUP = "<img src=x onerror=\"document.title='ran'\"></td> {{ 7*7 }} & é 東京"

AGENTS = """
import itertools, os, pathlib, time

calls = itertools.count(1)

def log():
    with open("calls", "a") as file:
        print("called", file=file)
    return next(calls)

async def alternating(computer, prompt):
    text = "milk" if log() % 2 else prompt
    save = {"action": "key", "keys": "ctrl+s"}
    await computer.step([{"action": "type", "text": text + "\\n"}, save])
    await computer.step({"action": "key", "keys": prompt})
    return prompt

def rambling(computer, prompt):
    return "impossible \\0 \\ud800" * 10_000

def troubled(computer, prompt):
    call = log()
    if pathlib.Path("trouble").exists():
        if call == 2:
            raise RuntimeError("the model's API is down")
        if call == 3:
            computer.close()  # and goes on as if nothing had happened
        if call == 4:
            time.sleep(600)
    return "impossible"
"""


@pytest.fixture
def evaluate(python_place, tmp_path):
    (tmp_path / "agents.py").write_text(AGENTS)
    return functools.partial(python_place.python, *EVAL, cwd=tmp_path)


def summary(tmp_path):
    return json.loads((tmp_path / "eval/summary.json").read_text())


def counts(figures):
    return [figures[name] for name in ("passed", "graded", "errors", "not_run")]


def test_the_interval_is_wilsons():
    assert wilson_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


@pytest.mark.parametrize(("agent", "passed"), [("solution", 2), ("random", 0)])
def test_a_built_in_agent_on_a_full_remote_server(
    evaluate, python_place, servers, tmp_path, agent, passed
):
    listener = servers(listen=True, env={"CARREL_MAX_COMPUTERS": 1})
    python_place.env["CARREL_TOKEN"] = ALICE
    editor_with(tmp_path / "suite/editor", "swap-item", "missing-day")
    done = evaluate("suite", "--agent", agent, "--jobs", "2", "--url", listener.url)
    assert done.returncode == 0, done.stderr
    assert counts(summary(tmp_path)) == [passed, 2, 0, 0]
    assert (listener.alice.computers(), listener.alice.files()) == ([], [])


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("agent", "rates"), [("solution", (1, 1)), ("random", (0, 0.1))])
def test_a_built_in_agent_on_the_whole_suite(evaluate, tmp_path, agent, rates):
    done = evaluate(EDITOR.parent, "--agent", agent)
    assert done.returncode == 0, done.stderr
    assert rates[0] <= summary(tmp_path)["pass_rate"] <= rates[1], done.stdout


def test_any_answer_is_graded(evaluate, tmp_path):
    assert evaluate(EDITOR, "--task", "missing-day", "--agent", "agents:rambling").returncode == 0
    assert counts(summary(tmp_path)) == [0, 1, 0, 0]


def test_a_fault_is_no_grade_and_a_run_goes_on_where_it_stopped(evaluate, python_place, tmp_path):
    bundle = editor_with(tmp_path / "editor", "missing-day")
    words = ("editor", "--agent", "agents:troubled", "--episodes", "4", "--jobs", "1")
    (tmp_path / "trouble").touch()
    (calls := tmp_path / "calls").touch()
    first = python_place.spawn(*EVAL, *words, cwd=tmp_path)
    wait_until(lambda: len(calls.read_text().split()) == 4, "the fourth episode", 300)
    python_place.processes()
    assert "Another carrel-eval" in evaluate(*words).stderr
    first.send_signal(signal.SIGINT)
    output, errors = first.communicate(timeout=60)
    assert first.returncode == 130 and "in no rate" in output and "API is down" in errors
    assert counts(summary(tmp_path)) == [1, 1, 2, 1]
    python_place.await_nothing_left()

    (tmp_path / "trouble").unlink()
    assert evaluate(*words).returncode == 0
    assert counts(summary(tmp_path)) == [4, 4, 0, 0]
    assert len(calls.read_text().split()) == 4 + 3

    assert "a different --agent" in evaluate("editor", "--agent", "random").stderr
    (bundle / "envs/mousepad/seed/Documents/route.txt").write_text("day 6: 3 km\n")
    assert "a different content of editor" in evaluate(*words).stderr


def test_the_report_in_a_browser_keeps_text_as_text(evaluate, tmp_path):
    task = {
        **tasks.task(tasks.has("milk"), tasks.has("apples") | {"lines": [MARKUP]}),
        "prompt": MARKUP,
    }
    task["checks"][1]["kind"] = "lines_absent"
    tasks.editor(tmp_path / "a #1 <b>", add_milk=task)
    done = evaluate("a #1 <b>", "--agent", "agents:alternating", "--episodes", "2")
    assert done.returncode == 0, done.stderr

    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "eval")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            with browse(f"http://127.0.0.1:{site.server_port}/report.html") as page:
                assert "50% passed: 1 of 2" in page.text("#summary")
                assert "9% to 91%" in page.text("table")
                assert page.text(".prompt") == MARKUP
                assert "{{ 7*7 }}" in page.text("td ul") and "check-1" in page.text("td ul")
                assert page.evaluate("document.querySelectorAll('img, b').length") == 0

                page.press("a.failed")
                page.wait("document.images.length > 0 && document.images[0].naturalWidth == 1280")
                assert page.text(".answer") == f"Answer: {MARKUP}"
                assert "refused" in page.text("table")
                sources = page.evaluate("[...document.images].map(each => each.src)")
                assert len(sources) == 3 and all("/frames/" in each for each in sources)
        finally:
            site.shutdown()


@pytest.mark.parametrize(
    ("words", "way_out"),
    [
        (["absent", "--agent", "random"], "There is no file or folder"),
        ([".", "--agent", "random"], "checks/NAME.json"),
        ([EDITOR, "--agent", "agents"], "MODULE:FUNCTION"),
        ([EDITOR, "--agent", "agents:log"], "a function of (computer, prompt)"),
        ([EDITOR, "--agent", "random", "--task", "swap"], "Choose from"),
        ([EDITOR, "--agent", "random", "--start", "hot=true"], "warm"),
        ([EDITOR, "--agent", "random", "--out", "."], "holds other files"),
    ],
)
def test_a_mistake_is_named_at_once(evaluate, words, way_out):
    done = evaluate(*words)
    assert done.returncode == 2 and way_out in done.stderr and "Traceback" not in done.stderr
