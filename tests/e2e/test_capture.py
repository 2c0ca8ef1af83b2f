"""From a demonstration to a bundle."""

import json

import pytest
from harness import Operator, apps, made_bundles, wait_until
from harness.tasks import (
    ADD_MILK,
    LIST,
    OTHER,
    REST,
    SAVE,
    SEED,
    Capture,
    adding,
    editor,
    grade,
    has,
    named,
    put,
    refusal,
    task,
)

EXPORT = "export_build_environment"


@pytest.fixture
def server(servers, tmp_path_factory):
    """An export reads, and may add to, the store of secrets."""
    return servers(env={"XDG_CONFIG_HOME": tmp_path_factory.mktemp("config")})


def capture_request(server, **options):
    computer = server.start(apps.MOUSEPAD, **options)
    for path, text in SEED.items():
        put(computer, path, text)
    capture = Capture(computer, arguments=[f"/home/user/{LIST}"])
    capture.mark("seed")
    return capture


def kept(folder, name):
    return json.loads((folder / f"checks/{name}.json").read_text())


def verdicts(server, folder, **more):
    proof = server.call("prove_build_task", bundle=str(folder), runs=1, **more)
    print(json.dumps(proof, indent=1))
    return {row["name"]: row["verdict"] for row in proof["tasks"]}


def go_the_whole_way(server, folder):
    capture = capture_request(server, screen="1024x768")
    assert capture.started.image.size == (1024, 768)
    assert capture.do(adding("milk\n"), "end")["changed_files"][0] == LIST
    capture.do(adding("tea\n"), "near-add-milk")
    stopped = capture.stop()
    assert stopped["end_reason"] == "stop_requested"
    assert stopped["package"]["name"] == "mousepad" and stopped["package"]["version"][0].isdigit()
    draft = stopped["draft"]
    assert draft["task"]["checks"] == [has("milk"), REST]
    assert [note["code"] for note in draft["notes"]] == []
    assert capture.computer.titles() == []

    exported = capture.export(folder, named(draft, "add-milk", "Add milk."), name="list")
    (row,) = exported["tasks"]
    assert (row["failing_on_seed"], row["failing_on_near"]) == (["check-1"], ["check-2"])
    assert (exported["environment"], row["solution_steps"]) == ("list", 3)
    capture.computer.close()
    assert verdicts(server, folder) == {"add-milk": "proved"}

    episode = server.start(apps.bundle(folder), task="add-milk")
    assert (episode.started["prompt"], episode.started.image.size) == ("Add milk.", (1024, 768))
    assert grade(episode)["reward"] == 0
    episode.batch(*adding("milk\n"))
    assert grade(episode)["reward"] == 1
    episode.close()


def test_a_demonstration_becomes_a_proved_task(forking, tmp_path):
    go_the_whole_way(forking(), tmp_path / "out")
    assert Operator(forking())("check", tmp_path / "out").stderr == ""


@pytest.mark.slow
def test_and_as_an_ordinary_user(as_nobody, servers):
    env, command = as_nobody
    server = servers(env=env | {"CARREL_HOST_DIRS": env["HOME"]}, command=command)
    go_the_whole_way(server, env["HOME"] / "out")


@pytest.mark.slow
@pytest.mark.xdist_group("docker")
def test_and_on_docker(servers, docker_env, tmp_path):
    go_the_whole_way(servers(env=docker_env), tmp_path / "out")


def test_each_call_is_refused_out_of_its_turn(server, tmp_path):
    computer = server.start(editor(tmp_path / "bundle"))
    export = {"tasks": [{"task": {**ADD_MILK, "name": "a"}}], "directory": str(tmp_path / "out")}
    assert "start_build_capture" in refusal(computer, "mark_build_checkpoint", name="seed")
    assert "start_build_capture" in refusal(computer, "stop_build_capture")
    assert "start_build_capture" in refusal(computer, EXPORT, **export)
    capture = Capture(computer)
    assert "stop_build_capture" in refusal(computer, "start_build_capture")
    assert "stop_build_capture" in refusal(computer, EXPORT, **export)
    capture.mark("end")
    assert "another name" in refusal(computer, "mark_build_checkpoint", name="end")
    assert "baseline" in refusal(computer, "mark_build_checkpoint", name="stop")
    stopped = capture.stop()
    assert stopped["draft"] is None and "seed" in stopped["draft_refusal"]
    assert [row["name"] for row in stopped["checkpoints"]] == ["baseline", "end", "stop", "exit"]
    assert capture.stop()["checkpoints"] == stopped["checkpoints"]
    assert "no checkpoint seed" in refusal(computer, EXPORT, **export)
    assert "start_build_capture" in refusal(computer, "mark_build_checkpoint", name="late")
    Capture(computer).mark("end")  # a new capture replaces the old, and opens the app again
    assert len(computer.titles()) == 1


def test_an_export_that_would_mislead_is_refused_whole(server, tmp_path):
    capture = capture_request(server)
    capture.do(adding("milk\n"), "end")
    capture.do(adding("tea\n"), "near-loose")
    capture.stop()
    out = tmp_path / "out"
    out.mkdir()

    def why(*tasks, **more):
        rows = [each if "task" in each else {"task": each} for each in tasks]
        message = refusal(capture.computer, EXPORT, tasks=rows, directory=str(out), **more)
        assert list(tmp_path.iterdir()) == [out] and not list(out.iterdir())
        return message

    good = task(has("milk"), REST, name="good")
    assert "does not pass at the checkpoint end" in why(good, task(has("eggs"), name="bad"))
    assert "no check fails at the checkpoint seed" in why(task(has("bread"), name="done"))
    assert "no check fails at the checkpoint near-loose" in why(task(has("milk"), name="loose"))
    assert "has the name of tasks[0]" in why(good, good)
    assert "prompt" in why({**good, "prompt": "REPLACE: it"})
    assert "name is required" in why(task(has("milk")))
    assert "no checkpoint end-b" in why({"task": good, "end_checkpoint": "end-b"})
    assert "withheld" in why(good, withhold=["Documents"])
    assert "consent" in why(good, seed_sign_in=True)
    assert "element_present" in why(task({"kind": "screen_judge", "question": "?"}, name="a"))

    exported = capture.export(out, good, withhold=[f"~/{OTHER}"])
    assert [row["file"] for row in exported["withheld_files"]] == [OTHER]
    assert [path.name for path in out.rglob("*.txt")] == ["list.txt"]
    assert "exists" in refusal(capture.computer, EXPORT, tasks=[{"task": good}], directory=str(out))


def test_tasks_are_added_to_a_bundle(forking, tmp_path):
    server = forking()
    source = editor(tmp_path / "bundle", add_milk=ADD_MILK)
    before = made_bundles.fingerprint(tmp_path / "bundle")
    capture = Capture(server.start(source))
    capture.computer.act("key", keys="ctrl+End")  # before the seed, so a part of the setup
    capture.mark("seed")
    capture.do([{"action": "type", "text": "eggs\n"}, SAVE], "end")
    capture.do(adding("tea\n"), "end-tea")
    capture.do([{"action": "reset"}, *adding("jam\n")], "end-jam")
    stopped = capture.stop()
    tea, jam = stopped["later_drafts"]
    assert (tea["draft"]["seed_checkpoint"], jam["draft"]["seed_checkpoint"]) == ("end", "seed")
    out = tmp_path / "out"
    capture.export(
        out,
        named(stopped["draft"], "eggs"),
        {"task": named(tea["draft"], "tea"), "end_checkpoint": "end-tea"},
        {"task": task(has("eggs", "tea"), REST, name="both"), "end_checkpoint": "end-tea"},
        {"task": named(jam["draft"], "jam"), "end_checkpoint": "end-jam"},
    )
    assert made_bundles.fingerprint(tmp_path / "bundle") == before
    assert kept(out, "add-milk") == ADD_MILK
    assert (out / "envs/notes/seed" / LIST).read_text() == SEED[LIST]
    assert (out / kept(out, "tea")["files"] / LIST).read_text() == SEED[LIST] + "eggs\n"
    lengths = {name: len(kept(out, name)["solution"]) for name in ("eggs", "tea", "both", "jam")}
    assert lengths == {"eggs": 2, "tea": 3, "both": 5, "jam": 3}
    for name in lengths:
        episode = server.start(apps.bundle(out), task=name)
        assert grade(episode)["reward"] == 0
        episode.batch(*kept(out, name)["solution"])
        assert grade(episode)["reward"] == 1, name
        episode.close()


def test_noise_is_measured_by_playing_the_steps_again(server, tmp_path):
    script = 'while read -r word; do echo "$word" >>log; od -An -N6 -tu2 /dev/urandom >>log; done'
    terminal = made_bundles.xterm("-e", "sh", "-c", f"cd; {script}", seed={"log": "begun\n"})
    capture = Capture(server.start(apps.bundle(made_bundles.write(tmp_path / "in", a=terminal))))
    capture.mark("seed")
    capture.do([{"action": "type", "text": "hello\n"}], "end")
    draft = capture.stop()["draft"]
    noise = capture.computer.read("log").splitlines()[-1]
    assert has("hello", file="log") in draft["task"]["checks"]
    assert noise not in json.dumps(draft["task"])
    (note,) = [note for note in draft["notes"] if note["code"] == "differs_when_replayed"]
    assert noise in json.dumps(note["checks"])


def draft_of_terminal(server, folder, script, steps):
    """The app keeps its state in .app, and is reset before the steps."""
    terminal = made_bundles.xterm(
        "-e", "sh", "-c", f"cd; mkdir -p .app; {script}", seed={"notes": "a\n"}, paths=[".app"]
    )
    computer = server.start(apps.bundle(made_bundles.write(folder, a=terminal)))
    wait_until(lambda: computer.run("test", "-s", ".app/log")["exit_code"] == 0)
    capture = Capture(computer)
    capture.mark("seed")
    computer.act("reset", settle=True)
    capture.do([{**step, "settle": True} for step in steps], "end")
    return capture, capture.stop()["draft"]


LOGS_ITS_START = "cat /proc/sys/kernel/random/uuid >.app/log"
TYPE_HELLO = [{"action": "type", "text": "hello\n"}]


def test_what_an_app_writes_at_each_start_is_not_drafted(server, tmp_path):
    script = f'{LOGS_ITS_START}; read -r word; echo "$word" >.app/choice; read -r word'
    _, draft = draft_of_terminal(server, tmp_path, script, TYPE_HELLO)
    assert has("hello", file=".app/choice") in draft["task"]["checks"]
    assert ".app/log" not in json.dumps(draft["task"])


def test_a_task_that_only_changes_the_screen_is_offered_a_check_of_its_window(server, tmp_path):
    script = rf'{LOGS_ITS_START}; read -r word; printf "\033]2;%s\007" "$word"; read -r word'
    capture, draft = draft_of_terminal(server, tmp_path / "in", script, TYPE_HELLO)
    assert draft["task"]["checks"] == []
    (note,) = [note for note in draft["notes"] if note["code"] == "new_window"]
    assert note["checks"] == [{"kind": "window_present", "title": "hello"}, REST]
    exported = capture.export(tmp_path / "out", {**named(draft, "a"), "checks": note["checks"]})
    assert exported["tasks"][0]["failing_on_seed"] == ["check-1"]


def test_a_large_value_that_is_noise_does_not_fill_the_drafts_notes(server, tmp_path):
    blob = r"""printf '{"blob": "%s"}' "$(head -c 30000 /dev/urandom | base64 -w0)" >kept.json"""
    script = f'{LOGS_ITS_START}; read -r word; echo "$word" >>notes; {blob}; read -r word'
    _, draft = draft_of_terminal(server, tmp_path, script, TYPE_HELLO)
    (note,) = [note for note in draft["notes"] if note["code"] == "differs_when_replayed"]
    assert "kept.json" in json.dumps(note) and len(json.dumps(note)) < 4000


def test_work_that_no_step_can_repeat_gives_no_solution(server, tmp_path):
    capture = capture_request(server)
    put(capture.computer, "Documents/new.txt", "made by a command\n")
    capture.mark("end")
    draft = capture.stop()["draft"]
    assert "not_replayed" in [note["code"] for note in draft["notes"]]
    inline = {**named(draft, "new"), "quiet_ms": 0}
    assert grade(capture.computer, task=inline)["reward"] == 1
    put(capture.computer, OTHER, "spoiled\n")
    assert grade(capture.computer, task=inline)["reward"] == 0
    exported = capture.export(tmp_path / "out", inline)
    assert "new has no solution" in exported["limitations"][0]
    assert verdicts(server, tmp_path / "out") == {"new": "unsolved"}


def test_a_click_in_a_scaled_frame_is_kept_in_the_screens_pixels(server, tmp_path):
    capture = Capture(server.start(editor(tmp_path / "bundle")))
    capture.mark("seed")
    capture.computer.act("screenshot", scale=0.5)
    capture.do([{"action": "click", "x": 320, "y": 200}, *adding("milk\n")], "end")
    capture.export(tmp_path / "out", named(capture.stop()["draft"], "milk"))
    click = kept(tmp_path / "out", "milk")["solution"][0]
    assert click["x"] in (640, 641) and click["y"] in (400, 401)


def test_the_wait_of_a_grade_comes_from_how_late_the_app_saved(server, tmp_path):
    script = 'cd; while read -r word; do sleep 1; echo "$word" >>log; done'
    terminal = made_bundles.xterm("-e", "sh", "-c", script, seed={"log": ""})
    computer = server.start(apps.bundle(made_bundles.write(tmp_path / "in", a=terminal)))
    capture = Capture(computer)
    capture.mark("seed")
    computer.act("type", text="late")
    computer.act("key", keys="Enter")
    assert grade(computer, task=task(has("late", file="log"), quiet_ms=3000))["reward"] == 1
    capture.mark("end")
    exported = capture.export(tmp_path / "out", named(capture.stop()["draft"], "late"))
    assert exported["tasks"][0]["quiet_ms"] > 2000
