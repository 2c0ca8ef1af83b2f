"""OSWorld's own harness and evaluators on carrel. The tasks are ours, in OSWorld's format."""

import io
import json
from contextlib import closing
from xml.etree import ElementTree

import openpyxl
import pytest
from carrel_desktop import CarrelError
from carrel_desktop.osworld import Unsupported
from carrel_desktop.osworld.env import DesktopEnv
from PIL import Image

pytestmark = pytest.mark.timeout(1800)  # the first builds a large image


def step(kind, **parameters):
    return {"type": kind, "parameters": parameters}


def task(name, config=(), asks="cat note", expects="hello\n", **more):
    evaluator = {
        "func": "exact_match",
        "result": {"type": "vm_command_line", "command": asks, "shell": True},
        "expected": {"type": "rule", "rules": {"expected": expects}},
    }
    about = {"id": name, "instruction": "Write hello in a note.", "related_apps": ["os"]}
    return {**about, "config": list(config), "evaluator": evaluator, **more}


IN_A_TERMINAL = task(
    "terminal",
    [
        step(
            "execute", command=["python", "-c", "import pyautogui as p; p.hotkey('ctrl','alt','t')"]
        ),
        step("activate_window", window_name="Terminal"),
    ],
)


@pytest.fixture
def env(python_place, tmp_path):
    with closing(DesktopEnv("vmware", cache_dir=str(tmp_path), require_terminal=True)) as made:
        yield made


def test_a_task_is_solved_by_keys_and_its_work_does_not_reach_the_next_episode(env):
    observation = env.reset(IN_A_TERMINAL)
    assert Image.open(io.BytesIO(observation["screenshot"])).size == (1920, 1080)
    assert ElementTree.fromstring(observation["accessibility_tree"]).find(".//terminal") is not None
    observation, *_ = env.step("pyautogui.write('echo hello | tee note\\n')")
    assert "\nhello\n" in observation["terminal"]
    assert env.evaluate() == 1
    env.reset(IN_A_TERMINAL)
    assert env.evaluate() == 0


def test_a_document_is_sent_in_edited_saved_and_compared(env, tmp_path):
    openpyxl.Workbook().save(tmp_path / "in.xlsx")
    path = "/home/user/Desktop/sheet.xlsx"
    sent = step("upload_file", files=[{"local_path": str(tmp_path / "in.xlsx"), "path": path}])
    save = "import pyautogui as p, time; p.hotkey('ctrl', 's'); time.sleep(3)"
    cell = {"type": "check_cell", "sheet_idx": 0, "coordinate": "A1"}
    evaluator = {
        "postconfig": [
            step("activate_window", window_name="sheet.xlsx - LibreOffice Calc", strict=True),
            step("execute", command=["python", "-c", save]),
        ],
        "func": "compare_table",
        "result": {"type": "vm_file", "path": path, "dest": "sheet.xlsx"},
        "options": {"rules": [{**cell, "props": {"value": {"method": "eq", "ref": 42}}}]},
    }
    env.reset(task("sheet", [sent, step("open", path=path)], evaluator=evaluator))
    env.step("pyautogui.write('42\\n')")
    assert env.evaluate() == 1


def test_a_task_that_needs_what_is_lacking_is_never_scored(env):
    for lacking, reason in [
        (task("a", proxy=True), "internet"),
        (task("b", related_apps=["vscode"]), "no vscode"),
        (task("c", [step("chrome_open_tabs", urls_to_open=[])]), "chrome_open_tabs"),
        (task("d", [step("execute", command=["false"])]), "set-up failed"),
        (task("e", [step("launch", command="no-such-app", shell=True)]), "no-such-app"),
        (task("f", asks="no-such-tool | cat"), "evaluator failed"),
        (task("g", asks="echo hello"), "with no action"),
    ]:
        with pytest.raises(Unsupported, match=reason):
            env.reset(lacking)
        with pytest.raises(Unsupported):
            env.evaluate()


def test_a_lost_computer_is_an_error_and_the_next_reset_mends_it(env):
    env.reset(task("plain"))
    env.provider.computer.close()
    with pytest.raises(CarrelError):
        env.evaluate()
    env.reset(task("plain"))
    assert env.evaluate() == 0


SCRIPT = """
import json, sys
from desktop_env.desktop_env import DesktopEnv
env = DesktopEnv(provider_name="vmware", path_to_vm="Ubuntu.vmx", require_a11y_tree=False)
env.reset(task_config=json.load(open(sys.argv[1])))
env.controller.start_recording()
env.step("open('note', 'w').write('hello\\\\n')")
env.controller.end_recording("video.mp4")
print("score", env.evaluate())
"""


def test_the_launcher_runs_a_script_unedited_and_surveys_tasks(python_place, tmp_path):
    (tmp_path / "run.py").write_text(SCRIPT)
    (tmp_path / "a.json").write_text(json.dumps(task("a")))
    (tmp_path / "b.json").write_text(json.dumps(task("b", related_apps=["vscode"])))
    done = python_place.python(
        "-m", "carrel_desktop.osworld", "run", "run.py", "a.json", cwd=tmp_path
    )
    assert "score 1" in done.stdout, done.stderr
    assert b"ftyp" in (tmp_path / "video.mp4").read_bytes()[:16]
    done = python_place.python("-m", "carrel_desktop.osworld", "survey", ".", cwd=tmp_path)
    rows = ["a.json\truns", "b.json\tunsupported: the bundle has no vscode"]
    assert done.stdout.splitlines()[-2:] == rows, done.stderr
