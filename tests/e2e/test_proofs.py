"""What a proof says of right tasks, and of wrong ones."""

import json

import pytest
from harness import Operator, ToolError, made_bundles, wait_until
from harness.host import FORKING
from harness.tasks import ADD_MILK, LIST, OTHER, REST, adding, editor, has, task

slow = pytest.mark.slow


def prove(server, folder, **arguments):
    (row,) = server.call("prove_build_task", bundle=str(folder), **{"runs": 1, **arguments})[
        "tasks"
    ]
    print(json.dumps(row, indent=1))
    return row


def test_a_tight_task_is_proved(forking, tmp_path):
    editor(tmp_path, add_milk=ADD_MILK)
    carrelctl = Operator(forking(), program=FORKING / "carrelctl")
    (row,) = carrelctl.json("prove", tmp_path)["tasks"]
    assert (row["name"], row["verdict"], row["solved"], row["runs"]) == ("add-milk", "proved", 3, 3)
    assert row["mutants"] > 10 and row["survivors"] == row["notes"] == []
    assert row["witness"]["verdict"] == "held"
    assert "step_left_out" in [each["kind"] for each in row["variants"]], "milk may come first"


COUNT = {"kind": "line_count", "file": LIST}
LOOSE = {
    "the rest is unguarded": task(has("milk"), solution=adding("milk\n")),
    "any line will do": task(
        {**COUNT, "contains": "milk", "equals": 1}, REST, solution=adding("milk\n")
    ),
    "half is checked": task(has("milk"), solution=adding("milk\neggs\n")),
    "it is done already": task({"kind": "file_present", "file": LIST}, solution=adding("milk\n")),
    "a command looks at one line": task(
        {"kind": "command", "argv": ["grep", "-qx", "milk", LIST]}, solution=adding("milk\n")
    ),
}


@pytest.mark.parametrize(
    "fault", [pytest.param(name, marks=[slow] * (i > 0)) for i, name in enumerate(LOOSE)]
)
def test_a_loose_task_is_leaky_until_it_has_the_checks_that_its_proof_names(
    forking, tmp_path, fault
):
    server, loose = forking(), LOOSE[fault]
    verdicts = []
    while len(verdicts) < 4:
        editor(tmp_path, loose=loose)
        row = prove(server, tmp_path)
        verdicts.append(row["verdict"])
        if row["verdict"] != "leaky":
            break
        mends = {json.dumps(each["check"]): each["check"] for each in row["survivors"]}
        assert all(mends.values())
        loose = {**loose, "checks": [*loose["checks"], *mends.values()]}
    assert (verdicts[0], verdicts[-1]) == ("leaky", "proved")


def test_tasks_that_cannot_be_solved(server, tmp_path):
    wrong_window = [{"action": "focus", "window": "missing"}]
    editor(
        tmp_path,
        a=task(has("milk")),
        b=task(has("milk"), solution=adding("tea\n")),
        c=task(has("milk"), solution=wrong_window),
        d={"prompt": "It has no checks."},
    )
    done = Operator(server)("prove", tmp_path, "--runs", "1", status=1)
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["unsolved", "note:"] * 4
    for cause in ("no solution", "failed check-1", "could not be played", "checks/d.json"):
        assert cause in done.stdout


@slow
def test_a_task_that_is_solved_only_at_times_is_flaky(forking, tmp_path):
    """The app tosses a coin. That 24 tosses agree is a chance of one in eight million."""
    toss = '[ "$(od -An -N1 -tu1 /dev/urandom)" -lt 128 ]'
    script = f'cd; while read -r word; do {toss} && echo "$word" >>log; done'
    app = made_bundles.xterm("-e", "sh", "-c", script, seed={"log": "a\n"}, paths=["log"])
    made_bundles.write(tmp_path, coin=app)
    (tmp_path / "checks").mkdir()
    coin = task(has("b", file="log"), REST, solution=[{"action": "type", "text": "b\n"}])
    (tmp_path / "checks/coin.json").write_text(json.dumps(coin))
    row = prove(forking(), tmp_path, runs=24)
    assert row["verdict"] == "flaky" and 0 < row["solved"] < 24


LOADS_THEN_LISTENS = r"""
    chdir; $| = 1;
    for (1 .. 100) { print "loading $_\n"; select undef, undef, undef, 0.02 }
    POSIX::tcflush(0, POSIX::TCIFLUSH());
    while (<STDIN>) { open my $log, ">>", "log"; print $log $_; close $log }
"""


@pytest.mark.parametrize("first", [pytest.param("setup", marks=slow), "solution"])
def test_a_replay_waits_for_an_app_that_has_its_window_before_it_takes_input(
    forking, tmp_path, first
):
    command = ("-e", "perl", "-MPOSIX", "-e", LOADS_THEN_LISTENS)
    made_bundles.write(
        tmp_path, late=made_bundles.xterm(*command, seed={"log": "a\n"}, paths=["log"])
    )
    steps = {"setup": [], "solution": [{"action": "type", "text": "\n"}]}
    steps[first].insert(0, {"action": "type", "text": "b"})
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks/b.json").write_text(json.dumps(task(has("b", file="log"), REST, **steps)))
    assert prove(forking(), tmp_path)["verdict"] == "proved"


@slow
def test_a_reset_that_does_not_undo_the_task_is_found(forking, tmp_path):
    editor(tmp_path, paths=[OTHER], add_milk=ADD_MILK)
    row = prove(forking(), tmp_path)
    assert (row["verdict"], row["witness"]["verdict"]) == ("flaky", "failed")
    assert "paths" in row["notes"][0]


def test_a_question_is_proved_by_its_answer(server, tmp_path):
    editor(tmp_path, count=task({"kind": "answer_equals", "value": [3, "three"]}, REST))
    row = prove(server, tmp_path, task="count")
    assert (row["verdict"], row["mutants"]) == ("proved", 2)


def test_a_proof_that_cannot_run_has_no_verdict(server, tmp_path):
    carrelctl = Operator(server)
    editor(tmp_path)
    assert "has no task" in carrelctl("prove", tmp_path, status=2).stderr
    assert "missing" in carrelctl.json("prove", tmp_path, "missing", status=2)["error"]
    carrelctl("prove", tmp_path, "--runs", "0", status=2)
    made_bundles.write(
        tmp_path, notes=made_bundles.app(["false"], packages=["mousepad"], window="No")
    )
    (tmp_path / "checks/a.json").write_text(json.dumps(ADD_MILK))
    with pytest.raises(ToolError, match="could not be tested"):
        prove(server, tmp_path)


@pytest.mark.parametrize("ending", ["cancel", "stop"])
def test_a_proof_that_is_cut_off_leaves_nothing(server, tmp_path, ending):
    editor(tmp_path, long=task(has("milk"), solution=[{"action": "wait", "ms": 30000}] * 9))
    call = server.begin("prove_build_task", bundle=str(tmp_path))
    wait_until(lambda: any("mousepad" in argv[:1] for argv in server.processes().values()))
    call.cancel() if ending == "cancel" else server.stop()
    server.await_nothing_left()
