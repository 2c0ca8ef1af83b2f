"""Keys and buttons that stay down between calls, judged by what the app received."""

import json
import shutil

import pytest
from harness import Operator, ToolError, apps, wait_until
from harness.driver import driver_at
from harness.eventlog import BUNDLE, EventLog
from test_view import request, viewing

NOTHING = {"keys": [], "buttons": []}
BOTH = {"keys": ["Control"], "buttons": ["right"]}


@pytest.fixture
def computer(server, tmp_path):
    """Its reset restarts a second app, and so leaves the one that keeps the log alone."""
    bundle = shutil.copytree(BUNDLE, tmp_path / "bundle")
    (bundle / "envs/data").mkdir()
    (bundle / "envs/data/app.json").write_text(json.dumps({"paths": ["Documents"]}))
    steps = [{"id": name, "type": "deploy_env", "env_id": name} for name in ("eventlog", "data")]
    (bundle / "tasks/smoke.json").write_text(json.dumps(steps))
    return server.start(apps.bundle(bundle))


@pytest.fixture
def log(computer):
    log = EventLog(computer)
    computer.act("click", **log.at("left", 180, 280))
    log.take()
    return log


def hold_both(computer):
    computer.act("key_down", keys="ctrl")
    assert computer.act("mouse_down", button="right")["result"]["held"] == BOTH


def held_in_driver(computer):
    """Asking thus is no call, and so breaks no silence."""
    return driver_at(computer.folder / "driver.sock").act("pointer_position")["held"]


def assert_both_were_released(log):
    events = log.take()
    assert events.of("release").column("button") == [3]
    assert events.of("up").column("key") == ["Control_L"]


def test_a_held_key_applies_until_it_is_released(computer, log):
    assert computer.act("key_down", keys="Ctrl shift")["result"]["held"]["keys"] == [
        *("Control", "Shift")
    ]
    computer.act("click", **log.at("right"))
    assert computer.act("screenshot")["result"]["held"]["keys"] == ["Control", "Shift"]
    assert computer.act("key_up", keys="shift")["result"]["held"]["keys"] == ["Control"]
    computer.act("key", keys="a")
    assert computer.act("key_up")["result"]["held"] == NOTHING
    computer.act("key", keys="b")
    events = log.take()
    assert events.of("press").column("held") == [["Shift", "Control"]]
    assert events.of("down").column("key", "held")[-2:] == [("a", ["Control"]), ("b", [])]
    assert "held" not in computer.act("screenshot")["result"]


def test_a_drag_by_hand(computer, log):
    start, end = log.at("left", 10, 10), log.at("right")
    assert computer.act("mouse_down", **start)["result"]["held"]["buttons"] == ["left"]
    with pytest.raises(ToolError, match="left button is held"):
        computer.act("click", **end)
    computer.act("move", **end)
    assert computer.act("mouse_up")["result"]["held"] == NOTHING
    events = log.take()
    assert events.of("press", "release").column("at") == [[*start.values()], [*end.values()]]
    assert len(events.of("move")) > 4, "a browser drops only after several motions"

    computer.act("screenshot", region=[100, 50, 600, 500])
    at = computer.act("pointer")["result"]
    assert (at["x"] + 100, at["y"] + 50, at["screen"]) == (*end.values(), end)


def cancel(computer):
    call = computer.server.begin(
        "run_on_build_computer", computer_id=computer.id, argv=["sleep", "600"]
    )
    wait_until(lambda: computer.pid_inside("sleep"), "the command")
    assert held_in_driver(computer) == BOTH
    call.cancel()


def take_over(computer):
    with viewing(computer) as view:
        assert request(view.url, "take-over", {}).status == 200
        wait_until(lambda: held_in_driver(computer) == NOTHING, "the release")


def test_what_lets_go(computer, log):
    carrelctl = Operator(computer.server)
    for end in (
        lambda: computer.act("reset"),
        lambda: cancel(computer),
        lambda: take_over(computer),
        lambda: carrelctl("act", computer.id, "move", *log.pair("left")),
        lambda: carrelctl("restart", computer.id),
    ):
        hold_both(computer)
        end()
        wait_until(lambda: held_in_driver(computer) == NOTHING, "the release")
        assert_both_were_released(log)


@pytest.mark.slow
def test_silence_lets_go_but_a_long_call_does_not(computer, log):
    hold_both(computer)
    assert computer.act("wait", ms=15_000)["result"]["held"] == BOTH
    wait_until(lambda: held_in_driver(computer) == NOTHING, "the release", timeout=120)
    assert_both_were_released(log)
