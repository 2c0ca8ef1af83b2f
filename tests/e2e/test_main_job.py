"""Start a desktop, drive it, close it; and what is left after each way of stopping."""

import os
import signal
from pathlib import Path

import pytest
from harness import ToolError, apps, wait_until

TEXT = "Héllo, 東京 <carrel> 😀\nsecond\tline"


def save_as(computer, name):
    computer.act("key", keys=["ctrl", "s"])
    wait_until(lambda: "Save As" in computer.titles(), "the save dialog")
    computer.act("wait", ms=0, settle=True)
    computer.act("type", text=f"{name}\n")
    return wait_until(lambda: computer.read(name), "the saved file")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_open_from_the_menu_type_and_save(servers, mode):
    server = servers(mode=mode)
    computer = server.start(apps.MOUSEPAD)
    started = computer.started
    assert (started["provider"], started["environment"]) == ("local", "mousepad")
    assert started.image.size == (1280, 800)
    assert (started["screenshot"]["width"], started["screenshot"]["height"]) == (1280, 800)
    assert started.image.getcolors(1) is None, "the desktop is drawn"
    assert computer.titles() == []

    computer.act("click", x=60, y=785, settle=True)
    for key in ("Right", "Enter"):
        computer.act("key", keys=key, settle=True)
    wait_until(lambda: computer.titles(), "Mousepad's window")
    wait_until(lambda: computer.inspect("elements", query="text")["elements"], "its text area")
    computer.act("type", text=TEXT)
    assert save_as(computer, "note.txt") == TEXT

    server.processes()
    assert computer.close() == {"computer_id": computer.id, "teardown": "local"}
    assert server.leftovers() == []
    with pytest.raises(ToolError, match="No build computer has this id"):
        computer.act("screenshot")


def test_killing_one_x_server_leaves_the_other_computer_working(server):
    first, second = (server.start(apps.opened(apps.MOUSEPAD)) for _ in range(2))
    first.run("touch", "mine")
    assert second.read("mine") is None
    os.kill(first.pid_inside("Xvfb"), signal.SIGKILL)

    def states():
        return [row["state"] for row in server.call("list_build_computers")["computers"]]

    wait_until(lambda: states() == ["lost", "ready"], "the loss")
    with pytest.raises(ToolError, match=r"computer is lost: .*X server") as caught:
        first.act("screenshot")
    assert caught.value.code == "execution_failure"
    second.act("type", text="still here")
    assert save_as(second, "note.txt") == "still here"
    assert first.close()["teardown"] == "local"
    assert states() == ["ready"]


def end_stdin(wire):
    assert wire.stop() == 0
    assert wire.leftovers() == []


def signal_group(*numbers):
    def stop(wire):
        for number in numbers:
            os.killpg(wire.pid, number)
        status = wire.process.wait()
        if signal.SIGKILL not in numbers:
            assert (status, wire.leftovers()) == (0, [])

    return stop


STOPS = {
    "end of stdin": end_stdin,
    "SIGINT": signal_group(signal.SIGINT),
    "SIGTERM": signal_group(signal.SIGTERM),
    "SIGHUP": signal_group(signal.SIGHUP),
    "SIGKILL": signal_group(signal.SIGKILL),
    "all three at once": signal_group(signal.SIGINT, signal.SIGTERM, signal.SIGKILL),
}


@pytest.mark.parametrize("way", STOPS)
def test_nothing_stays_after_the_server_stops(wire, way):
    computer = wire.start(apps.opened(apps.MOUSEPAD))
    wire.begin("act_on_build_computer", computer_id=computer.id, action="wait", ms=60000)
    wire.begin("start_build_computer", source=apps.opened(apps.MOUSEPAD))
    assert len(wire.call("list_build_computers")["computers"]) == 2
    assert len(wire.processes()) > 6
    STOPS[way](wire)
    wire.await_nothing_left()
    assert str(wire.folder) not in Path("/proc/self/mounts").read_text()


def test_an_unknown_package_fails_the_start_and_the_server_goes_on(server):
    with pytest.raises(ToolError, match="no-such-package") as caught:
        server.start(apps.request("no-such-package", "nothing"))
    output = caught.value.details["captured_output"]
    assert output["exit_code"] == 2
    assert 0 < len(output["stderr"].encode()) <= 16 * 1024
    assert server.leftovers() == []
    assert server.start(apps.MOUSEPAD).act("screenshot")["action_index"] == 0


def test_the_screen_and_screenshot_options(server):
    options = {"region": [0, 500, 200, 600], "format": "jpeg", "quality": 50}
    computer = server.start(apps.MOUSEPAD, screen="800x600", screenshot=options)
    assert (computer.started.image.format, computer.started.image.size) == ("JPEG", (200, 100))
    assert computer.act("screenshot").image.size == (800, 600)

    refused = server.start(apps.MOUSEPAD, screenshot={"region": [0, 0, 5000, 5]}).started
    assert refused["screenshot"] is None
    assert "out_of_bounds" in refused.content[1]["text"]


def test_the_number_of_computers_is_capped(servers):
    server = servers(env={"CARREL_MAX_COMPUTERS": 1})
    computer = server.start(apps.MOUSEPAD)
    with pytest.raises(ToolError, match="CARREL_MAX_COMPUTERS"):
        server.start(apps.MOUSEPAD)
    computer.close()
    server.start(apps.MOUSEPAD)
