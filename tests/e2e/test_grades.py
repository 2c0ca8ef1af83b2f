"""Episodes of a bundle's tasks, and their grades."""

import json
import shutil
import tarfile

import pytest
from harness import BUILD, LIBEXEC, Operator, ToolError, apps, failed_start
from harness.browser import browse
from harness.tasks import (
    ADD_MILK,
    LIST,
    OTHER,
    REST,
    SEED,
    adding,
    editor,
    grade,
    has,
    put,
    refusal,
    task,
)
from PIL import Image

CHECK = "check_build_task"


def passed(result):
    return [row["passed"] for row in result["results"]]


def test_a_right_episode_and_wrong_ones(server, tmp_path):
    computer = server.start(editor(tmp_path, add_milk=ADD_MILK), task="add-milk")
    assert (computer.started["task"], computer.started["prompt"]) == ("add-milk", "Add milk.")
    first = grade(computer)
    assert (first["reward"], first["score"], first["settled"]) == (0, 0.5, True)
    assert "milk" in first["results"][0]["description"]

    computer.batch(*adding("milk\n")[:2])
    assert grade(computer)["reward"] == 0, "it is not saved"
    computer.act("key", keys="ctrl+s")
    assert grade(computer)["reward"] == grade(computer, task="add-milk")["reward"] == 1
    put(computer, OTHER, "one\n")
    assert passed(grade(computer)) == [True, False]

    computer.act("reset")
    computer.batch({"action": "key", "keys": "ctrl+a"}, *adding("milk\n")[1:])
    replaced = grade(computer)
    assert passed(replaced) == [True, False] and "apples" in replaced["results"][1]["description"]


def test_nothing_of_a_task_enters_its_computer(server, tmp_path):
    secret = "the-expected-value"
    source = editor(tmp_path, hidden=task(has(secret), REST, solution=adding(secret)))
    computer = server.start(source, task="hidden")
    assert grade(computer)["reward"] == 0
    places = ["/home", "/opt", "/run", "/tmp", "/etc"]
    found = computer.run("grep", "-rlsD", "skip", "-f", "-", *places, stdin=f"{secret}\ncheese\n")
    assert found["stdout"] == f"/home/user/{LIST}\n"


def test_a_hostile_file_is_undecided(server, tmp_path):
    absent = {"kind": "lines_absent", "file": LIST, "lines": ["apples"]}
    computer = server.start(editor(tmp_path, gone=task(absent)), task="gone")
    for script in (
        'ln -s /etc/passwd "$0"',
        'mkfifo "$0"',
        'truncate -s 65M "$0"',
        'mkdir "$0"',
        'touch "$0"; chmod 0 "$0"',
        "rmdir Documents 2>/dev/null || rm -r Documents; ln -s /etc Documents",
    ):
        assert computer.run("sh", "-ec", f'rm -rf "$0"; {script}', LIST)["exit_code"] == 0
        result = grade(computer)
        assert (result["reward"], result["results"][0].get("undecided")) == (0, True), script


def test_a_wrong_task_fails_only_the_calls_that_name_it(server, tmp_path):
    wrong = task({"kind": "lines_present", "file": LIST, "lines": "milk", "line": 1})
    source = editor(tmp_path, add_milk=ADD_MILK, wrong=wrong, future={**ADD_MILK, "format": 2})
    assert "checks/wrong.json: checks[0]" in failed_start(server, source, task="wrong").message
    assert "newer carrel" in failed_start(server, source, task="future").message
    assert "add-milk, future, wrong" in failed_start(server, source, task="milk").message
    assert "checks/future.json" in Operator(server)("check", tmp_path, status=None).stderr
    computer = server.start(source)
    assert "started with no task" in refusal(computer, CHECK)
    assert "checks/wrong.json" in refusal(computer, CHECK, task="wrong")
    assert "checks[0]" in refusal(computer, CHECK, task=wrong)
    assert grade(computer, task="add-milk")["reward"] == 0
    assert grade(computer, task=json.dumps(task(has("bread"))))["reward"] == 1


def test_a_computer_with_no_seed_cannot_guard_the_rest(server):
    assert "has none" in refusal(server.start(apps.MOUSEPAD), CHECK, task=task(REST))


def test_files_and_a_setup_shape_each_start_and_reset(forking, tmp_path):
    server = forking()
    shaped = {**ADD_MILK, "files": "checks/more", "setup": adding("set up\n")}
    source = editor(tmp_path / "in", shaped=shaped)
    (tmp_path / "in/checks/more/Documents").mkdir(parents=True)
    (tmp_path / "in/checks/more" / LIST).write_text("own\n")
    plain = server.start(source)
    assert plain.read(LIST) == SEED[LIST]
    assert "Name it as the task of a start" in refusal(plain, CHECK, task="shaped")
    plain.close()

    def play(computer):
        assert passed(grade(computer)) == [False, True]
        assert (computer.read(LIST), computer.read(OTHER)) == ("own\nset up\n", SEED[OTHER])
        computer.batch(*adding("milk\n"))
        assert grade(computer)["reward"] == 1

    for options in ({}, {"warm": True}, {"warm": True}):
        computer = server.start(source, task="shaped", **options)
        for reset in ({}, {"to": "start"}):
            play(computer)
            computer.act("reset", **reset)
        for live in (True, False):
            kept = computer.call("snapshot_build_computer", live=live)["snapshot_id"]
            copy = server.start({"kind": "snapshot", "snapshot_id": kept})
            assert copy.started["prompt"] == "Add milk."
            play(copy)
            copy.close()
        computer.close()


def test_a_save_keeps_the_tasks(server, tmp_path):
    computer = server.start(editor(tmp_path / "in", add_milk=ADD_MILK))
    computer.call("save_build_computer", path=str(tmp_path / "saved.tar"))
    again = server.start(apps.bundle(tmp_path / "saved.tar"), task="add-milk")
    again.batch(*adding("milk\n"))
    assert grade(again)["reward"] == 1


def test_checks_of_the_screen_a_setting_and_an_answer(server, tmp_path):
    computer = server.start(editor(tmp_path))
    asked = task(
        {"kind": "window_present", "title": "Save As", "class": "mousepad"},
        {"kind": "element_present", "role": "push button", "name": "Cancel"},
        {"kind": "element_absent", "name": "Cancel"},
        {"kind": "answer_equals", "value": ["Three items", "3"]},
    )
    assert passed(grade(computer, task=asked)) == [False, False, True, False]
    computer.act("key", keys="ctrl+shift+s", settle=True)
    answered = grade(computer, task=asked, answer=" three  ITEMS\n")
    assert passed(answered) == [True, True, False, True], answered["results"]

    key = "/org/xfce/mousepad/preferences/view/word-wrap"
    wraps = task({"kind": "setting_equals", "key": key, "value": True})
    computer.act("key", keys="Escape", settle=True)
    assert grade(computer, task=wraps)["reward"] == 0
    computer.batch(*[{"action": "key", "keys": keys, "settle": True} for keys in ("alt+d", "w")])
    assert grade(computer, task=wraps)["reward"] == 1


def test_commands_and_readers_run_in_other_computers(server, tmp_path):
    computer = server.start(editor(tmp_path))
    count = 'echo noise; echo "REA $(wc -l <"$0") $(ls ~/Documents 2>/dev/null | wc -l)"; rm "$0"'
    asked = task(
        {"kind": "command", "argv": ["sh", "-c", f"grep -x milk {LIST} && rm {LIST}"]},
        {"kind": "command", "argv": ["test", "!", "-e", "/tmp/left-by-the-episode"]},
        {"kind": "lines_present", "reader": "count", "lines": ["4 0"]},
        readers=[
            {"id": "count", "file": LIST, "argv": ["sh", "-c", count, "{file}"], "output": "lines"}
        ],
    )
    put(computer, "/tmp/left-by-the-episode", "x")
    assert passed(grade(computer, task=asked)) == [False, True, False]
    computer.batch(*adding("milk\n"))
    assert passed(grade(computer, task=asked)) == [True, True, True]
    assert computer.read(LIST) == SEED[LIST] + "milk\n"
    computer.run("rm", LIST)
    assert passed(grade(computer, task=asked)) == [False, True, False]
    assert len(server.call("list_build_computers")["computers"]) == 1


def test_a_grade_waits_for_a_file_that_is_still_changing(server, tmp_path):
    computer = server.start(editor(tmp_path, slow=task(has("milk"), quiet_ms=2000)), task="slow")
    script = 'for word in a b c milk; do sleep 0.3; echo $word >>"$0"; done'
    computer.run("sh", "-c", script, LIST, background=True)
    assert grade(computer)["reward"] == 1


def test_without_its_judge_a_grade_fails(servers, tmp_path):
    top = tmp_path / "carrel"
    shutil.copytree(LIBEXEC, top / "libexec/carrel", symlinks=True)
    shutil.copy(BUILD / "carrel", top)
    (top / "libexec/carrel/carrel-judge").unlink()
    server = servers(command=[top / "carrel"])
    computer = server.start(editor(tmp_path / "in", add_milk=ADD_MILK), task="add-milk")
    with pytest.raises(ToolError, match="carrel-judge") as caught:
        grade(computer)
    assert caught.value.code == "execution_failure" and "reward" not in caught.value.details


def test_the_witness(server, tmp_path):
    computer = server.start(editor(tmp_path / "in", add_milk=ADD_MILK), task="add-milk")
    record = tmp_path / "record"
    assert "next stage is seed" in refusal(computer, CHECK, stage="after_edit")
    assert "needs directory" in refusal(computer, CHECK, stage="seed")
    assert grade(computer, stage="seed", directory=str(record))["witness"]["status"] == "open"
    assert "needs input" in refusal(computer, CHECK, stage="after_edit")
    computer.batch(*adding("milk\n"))
    assert grade(computer, stage="after_edit")["witness"]["next_stage"] == "near_miss"
    computer.batch(*adding("tea\n"))
    assert grade(computer, stage="near_miss")["witness"]["held"]
    assert "needs a reset" in refusal(computer, CHECK, stage="after_reset")
    computer.act("reset")
    witness = grade(computer, stage="after_reset")["witness"]
    assert (witness["status"], witness["record"]["verdict"]) == ("held", "held")
    assert grade(computer, stage="after_reset")["witness"] == witness
    written = json.loads((record / "witness.json").read_text())
    assert written["evidence_id"] == witness["record"]["evidence_id"]
    segments = written["normalized_result"]["recording"]["segments"]
    assert segments and all((record / s["path"]).stat().st_size == s["bytes"] for s in segments)


def test_a_witness_that_does_not_hold(server, tmp_path):
    computer = server.start(editor(tmp_path / "in", done=task(has("bread"))), task="done")
    witness = grade(computer, stage="seed", directory=str(tmp_path / "record"))["witness"]
    assert (witness["status"], witness["record"]["failed_stage"]) == ("failed", "seed")
    assert "has ended" in refusal(computer, CHECK, stage="after_edit")


def test_evidence_has_the_trajectory(server, tmp_path):
    prompt = "Add <b>milk</b> </script><script>document.title='x'</script>"
    source = editor(tmp_path / "in", add_milk={**ADD_MILK, "prompt": prompt})
    computer = server.start(source, task="add-milk", record=True)
    computer.batch(*adding("milk\n"))
    given = computer.act("screenshot", scale=0.5).image
    grade(computer)
    with tarfile.open(computer.close()["evidence"]) as archive:
        archive.extractall(tmp_path)
    top = tmp_path / computer.id
    steps = [json.loads(line) for line in (top / "trajectory.jsonl").read_text().splitlines()]
    assert [step["action"] for step in steps] == ["key", "type", "key", "screenshot", "check"]
    assert steps[1]["arguments"] == {"text": "milk\n"} and steps[1]["result"]["applied"] == "yes"
    assert Image.open(top / steps[3]["frame"]).tobytes() == given.tobytes()
    assert steps[4]["grade"]["reward"] == 1
    with browse((top / "index.html").as_uri()) as page:
        page.wait("document.querySelector('#first img')?.naturalWidth === 1280")
        assert page.text("#prompt") == prompt
        assert page.text("#reward") == "Reward 1: 2 of 2 checks passed"
        page.press("#actions li:nth-child(4) button")
        page.wait("document.querySelector('[aria-current] img')?.naturalWidth === 640")
        page.screenshot().save(tmp_path / "page.png")


def test_a_folder_is_graded_with_no_computer(wire, tmp_path):
    screen = task({"kind": "window_present", "title": "list"})
    question = task({"kind": "answer_equals", "value": "3"})
    bundle, home, carrelctl = tmp_path / "in", tmp_path / "home", Operator(wire)
    editor(bundle, add_milk=ADD_MILK, screen=screen, question=question)
    shutil.copytree(bundle / "envs/notes/seed", home)
    assert "failed     check-1" in carrelctl("grade", bundle, "add-milk", home, status=1).stdout
    (home / LIST).write_text(SEED[LIST] + "milk\n")
    assert carrelctl.json("grade", bundle, "add-milk", home)["reward"] == 1
    carrelctl("grade", bundle, "question", home, "--answer", "3")
    carrelctl("grade", bundle, "question", home, status=1)
    assert "needs a computer" in carrelctl("grade", bundle, "screen", home, status=2).stderr
    carrelctl("grade", bundle, "add-milk", tmp_path / "missing", status=2)
    carrelctl("grade", bundle, "missing", home, status=2)
    carrelctl("grade", tmp_path / "missing", "add-milk", home, status=2)
