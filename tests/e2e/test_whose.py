"""Whose window it is, where input went, and whether an app runs."""

import pytest
from harness import ToolError, apps, wait_until
from harness.eventlog import BUNDLE, EventLog
from harness.made_bundles import app, write

SHARE = "/usr/local/share"


@pytest.fixture
def start(server, tmp_path):
    return lambda **declared: server.start(apps.bundle(write(tmp_path / "bundle", **declared)))


def state(computer):
    return computer.inspect("output")["apps"][0]


def test_input_names_the_window_that_had_the_focus(server):
    computer = server.start(apps.bundle(BUNDLE))
    log = EventLog(computer)
    for pane in ("second", "left", "right", "second"):
        clicked = computer.act("click", **log.at(pane))["result"]
        typed = computer.act("type", text="a")["result"]
        assert log.take().of("down").column("in") == ["other" if pane == "second" else "eventlog"]
        kind = "Toplevel" if pane == "second" else "Eventlog"
        assert clicked["window"]["class"] == typed["window"]["class"] == kind
        assert "warning" not in clicked and "warning" not in typed


@pytest.mark.parametrize("clicked_before", [False, True])
def test_a_click_that_closes_a_window_names_it(server, clicked_before):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    [window] = computer.inspect("windows")["windows"]
    left, top, right, _ = window["box"]
    if clicked_before:
        computer.act("click", x=left + 100, y=top + 200)
    result = computer.act("click", x=right - 8, y=top - 10)["result"]
    assert result["window"] == {"title": window["title"], "class": "Mousepad"}
    assert "warning" not in result
    wait_until(lambda: not computer.titles(), "the window's end")


def test_input_into_nothing_says_so(server):
    computer = server.start(apps.MOUSEPAD)
    result = computer.act("type", text="a")["result"]
    assert (result["window"], result["warning"]) == (None, "No window had the focus.")

    computer.act("launch")
    [title] = computer.titles()
    result = computer.act("key", keys="ctrl+q")["result"]
    assert result["window"] == {"title": title, "class": "Mousepad"} and "warning" not in result
    wait_until(lambda: state(computer)["state"] == "exited" and not computer.titles(), "its end")
    for step in ({"action": "type", "text": "a"}, {"action": "click", "x": 600, "y": 300}):
        result = computer.act(**step)["result"]
        assert result["window"] is None
        assert "No window had the focus. The app mousepad has ended." in result["warning"]


@pytest.mark.parametrize("window", [{}, {"class": "XTerm"}])
def test_one_apps_window_never_makes_another_ready(start, window):
    """The late one starts the other, whose window is thus new to it, and never has its own."""

    def declared(*command):
        ready = {"window": True, "timeout_s": 3}
        launch = {"at": "demand", "command": command, "window": window, "ready": ready}
        return app(packages=["xterm"], desktop_entry="debian-xterm", launch=launch)

    script = 'test -e "$HOME/go" && exec xterm -T late; "$0" launch quick; exec sleep 600'
    computer = start(
        late=declared("sh", "-c", script, "/opt/carrel/carrel-guest"),
        quick=declared("xterm", "-T", "quick"),
    )
    with pytest.raises(ToolError, match="late was launched, but is not ready"):
        computer.act("launch", app="late")
    wait_until(lambda: computer.titles() == ["quick"], "the other's window")
    computer.run("touch", "go")
    computer.act("launch", app="late")
    assert "late" in computer.titles()


def test_two_apps_may_be_one_program(start):
    def pad(name):
        command = ["mousepad", "--opening-mode=window", f"/tmp/{name}"]
        return app(command, packages=["mousepad"], window="Mousepad", at="demand", timeout_s=20)

    computer = start(one=pad("one"), two=pad("two"))
    computer.act("launch", app="one")
    computer.act("launch", app="two")
    assert len(computer.titles()) == 2


def test_an_app_that_the_bus_starts_runs_and_its_crash_is_seen(start):
    name, program = "org.xfce.mousepad", "/usr/bin/mousepad --gapplication-service"
    service = f"[D-BUS Service]\nName={name}\nExec=/bin/sh -c 'echo by the bus; exec {program}'\n"
    script = f"#!/bin/sh\ninstall -D service {SHARE}/dbus-1/services/{name}.service\n"
    declared = app(
        ["gapplication", "launch", name],
        packages=["mousepad"],
        install={"run": [{"script": "add"}]},
    )
    computer = start(pad={**declared, "service": service, "add": script})
    wait_until(lambda: "by the bus" in state(computer)["output"], "its output")
    wait_until(computer.titles, "its window")
    pid = int(computer.run("pidof", "mousepad")["stdout"])
    assert (state(computer)["state"], state(computer)["pid"]) == ("running", pid)
    assert "ended" not in computer.act("type", text="a")["result"].get("warning", "")

    computer.run("kill", "-SEGV", str(pid))
    wait_until(lambda: "SIGSEGV" in state(computer).get("failure", ""), "its crash")
    assert state(computer)["state"] == "exited"
