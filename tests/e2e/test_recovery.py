"""A real computer whose actor, helper or driver is killed or stopped."""

import ctypes
import os
import signal
import time

import pytest
from harness import ToolError, alive, apps, need, wait_until


def text_in_editor(computer):
    computer.act("key", keys="ctrl+a")
    computer.act("key", keys="ctrl+c")
    return wait_until(lambda: computer.inspect("clipboard")["text"], "the copy")


def kill_actor(computer, number=signal.SIGKILL):
    actor = wait_until(lambda: computer.pid_of("carrel-actor"), "an actor")
    os.kill(actor, number)
    wait_until(lambda: not alive(actor), "the actor's end")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_a_new_actor_goes_on_with_the_unsaved_text(server, number):
    computer, other = server.start(apps.opened(apps.MOUSEPAD)), server.start(apps.MOUSEPAD)
    assert computer.act("type", text="before")["action_index"] == 0
    kill_actor(computer, number)
    assert other.act("screenshot").image.size == (1280, 800)
    assert computer.act("type", text=", after")["action_index"] == 1
    assert text_in_editor(computer) == "before, after"
    assert computer.status()["restarts"] == 1
    assert computer.close()["teardown"] == "local"


def starve(pid, seconds):
    """Lets it run a twentieth of the time. Its parent is not told of a tracer's stops."""
    seize, interrupt, go_on, detach = 0x4206, 0x4207, 7, 17
    ptrace = ctypes.CDLL(None).ptrace
    need(ptrace(seize, pid, None, None) == 0, "the right to trace a process", could_have=False)
    for turns_left in reversed(range(seconds * 5)):
        ptrace(interrupt, pid, None, None)
        if not os.WIFSTOPPED(os.waitpid(pid, 0)[1]):
            return
        time.sleep(0.19)
        ptrace(go_on if turns_left else detach, pid, None, None)
        time.sleep(0.01)


def test_an_actor_that_is_slow_with_a_large_result_is_not_taken_for_hung(wire):
    computer = wire.start(apps.MOUSEPAD)
    argv = ["head", "-c", "1M", "/dev/zero"]
    running = wire.begin("run_on_build_computer", computer_id=computer.id, argv=argv)
    starve(computer.pid_of("carrel-actor"), seconds=8)
    with pytest.raises(ToolError) as caught:
        wire.result(running)
    assert caught.value.code == "resource_constraint"
    assert computer.status()["restarts"] == 0


def test_the_call_in_flight_is_not_repeated_and_the_queued_ones_run(wire):
    computer = wire.start(apps.MOUSEPAD)
    scripts = ["echo first >>order; exec sleep 600", "echo second >>order", "echo third >>order"]
    first, *queued = (
        wire.begin("run_on_build_computer", computer_id=computer.id, argv=["sh", "-c", script])
        for script in scripts
    )
    wait_until(lambda: computer.pid_inside("sleep"), "the command")
    kill_actor(computer)
    with pytest.raises(ToolError, match="not repeated") as caught:
        wire.result(first)
    assert caught.value.details["applied"] == "unknown"
    assert [wire.result(request)["action_index"] for request in queued] == [1, 2]
    assert computer.read("order") == "first\nsecond\nthird\n"
    outcomes = [entry["outcome"] for entry in computer.log()]
    assert outcomes == ["failed", "applied", "applied", "applied"]


def test_a_new_actor_lets_go_of_held_keys(wire):
    computer = wire.start(apps.opened(apps.MOUSEPAD))
    drag = {"path": [[600, 400], [700, 450]], "modifiers": ["shift"], "duration_ms": 10000}
    wire.begin("act_on_build_computer", computer_id=computer.id, action="drag", **drag)
    wait_until(lambda: computer.log(), "the drag")
    kill_actor(computer)
    computer.act("type", text="a")
    assert text_in_editor(computer) == "a"


def test_a_new_actor_takes_up_a_start(wire):
    start = wire.begin("start_build_computer", source=apps.opened(apps.MOUSEPAD))

    def actor_of_a_running_sandbox():
        programs = {
            os.path.basename(argv[0]): pid for pid, argv in wire.processes().items() if argv
        }
        return "Xvfb" in programs and programs["carrel-actor"]

    os.kill(wait_until(actor_of_a_running_sandbox, "the sandbox", timeout=500), signal.SIGKILL)
    computer_id = wire.result(start)["computer_id"]
    assert wire.call("inspect_build_computer", computer_id=computer_id, what="windows")["windows"]


def test_too_many_restarts_close_the_computer(server):
    computer = server.start(apps.MOUSEPAD)
    for _ in range(10):
        kill_actor(computer)
        computer.act("wait", ms=0)
    kill_actor(computer)
    server.await_nothing_left()
    with pytest.raises(ToolError, match="lost: its actor was restarted over 10 times"):
        computer.act("screenshot")
    assert computer.close()["teardown"] == "local"


def test_a_killed_helper_loses_the_computer(wire):
    computer = wire.start(apps.MOUSEPAD)
    waiting = wire.begin("act_on_build_computer", computer_id=computer.id, action="wait", ms=60000)
    os.kill(computer.pid_of("carrel-helper"), signal.SIGKILL)
    with pytest.raises(ToolError, match="lost: its helper was killed by SIGKILL"):
        wire.result(waiting)
    assert computer.close()["teardown"] == "kill"
    assert wire.leftovers() == []


def test_a_stopped_helper_is_killed_with_its_sandbox(server):
    computer = server.start(apps.MOUSEPAD)
    os.kill(computer.pid_of("carrel-helper"), signal.SIGSTOP)
    assert computer.close()["teardown"] == "kill"
    assert server.leftovers() == []


def test_a_killed_driver_fails_only_its_call(wire):
    computer = wire.start(apps.opened(apps.MOUSEPAD))
    argv = ["sh", "-c", "echo once >>count; exec sleep 600"]
    running = wire.begin("run_on_build_computer", computer_id=computer.id, argv=argv)
    wait_until(lambda: computer.pid_inside("sleep"), "the command")
    os.kill(computer.pid_inside("driver"), signal.SIGKILL)
    with pytest.raises(ToolError) as caught:
        wire.result(running)
    assert caught.value.details["applied"] == "unknown"
    assert computer.read("count") == "once\n"
    computer.act("type", text="again")
    assert text_in_editor(computer) == "again"


def test_a_frozen_computer_delays_no_other_and_can_be_closed(wire):
    frozen, other = wire.start(apps.MOUSEPAD), wire.start(apps.MOUSEPAD)
    os.kill(frozen.pid_inside("Xvfb"), signal.SIGSTOP)
    stuck = wire.begin("act_on_build_computer", computer_id=frozen.id, action="screenshot")
    assert other.act("screenshot").image.size == (1280, 800)
    assert stuck not in wire.unclaimed
    assert frozen.close()["teardown"] == "local"
    with pytest.raises(ToolError, match="closed"):
        wire.result(stuck)


def test_the_log_is_bounded_and_outlives_actors(server):
    computer = server.start(apps.MOUSEPAD)
    computer.act("key", keys="Page_Down")
    with pytest.raises(ToolError, match="refused the drag"):
        computer.act("drag", path=[[1, 1]] * 100)
    done = computer.run("sh", "-c", 'printf %s "$0" | wc -c', "é" * 1000)
    assert done["stdout"] == "2000\n", "the driver gets it whole"
    key, drag, run = computer.log()
    assert (key["arguments"], key["outcome"]) == ({"keys": ["PageDown"]}, "applied")
    assert key["started_at"] <= key["ended_at"] <= drag["started_at"]
    assert (drag["outcome"], drag["truncated_arguments"]) == ("refused", ["path"])
    assert len(drag["arguments"]["path"]) == 64
    assert (run["truncated_arguments"], run["arguments"]["argv"][3]) == (["argv"], "é" * 512)

    for _ in range(5):
        computer.batch(*[{"action": "wait", "ms": 0}] * 60)
    kill_actor(computer)
    assert [entry["index"] for entry in computer.log()] == list(range(303 - 256, 303))
    for _ in range(12):
        computer.run("true", *["x" * 1000] * 60)
    kill_actor(computer)
    assert [entry["index"] for entry in computer.log()] == [311, 312, 313, 314]
