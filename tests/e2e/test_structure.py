"""The server never blocks, checks a call before it runs, and keeps payloads out of files."""

import ctypes
import fcntl
import os
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from harness import BUILD, LIBEXEC, Operator, ToolError, apps
from PIL import Image

PATIENCE_S = 60
IN_MOVED_TO, IN_CREATE = 0x80, 0x100
EVENT = struct.Struct("iIII")
DRIVING_TOOLS = {
    "start_build_computer",
    "act_on_build_computer",
    "batch_on_build_computer",
    "inspect_build_computer",
    "close_build_computer",
}


def listed_tools(wire):
    return {tool["name"]: tool for tool in wire.ask("tools/list")["result"]["tools"]}


@contextmanager
def locked(folder):
    fd = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX)
        yield
    finally:
        os.close(fd)


@contextmanager
def files_made_in(top):
    """Yields a set, which at the end has the names that appeared in the folder or below it."""
    libc, names = ctypes.CDLL(None), set()
    fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    assert fd >= 0
    try:
        for folder, _, _ in os.walk(top):
            assert libc.inotify_add_watch(fd, os.fsencode(folder), IN_CREATE | IN_MOVED_TO) >= 0
        yield names
        with suppress(BlockingIOError):
            while events := os.read(fd, 65536):
                while events:
                    end = EVENT.size + EVENT.unpack_from(events)[3]
                    names.add(events[EVENT.size : end].rstrip(b"\0").decode())
                    events = events[end:]
    finally:
        os.close(fd)


def test_a_lock_on_the_run_folder_holds_up_neither_a_start_nor_a_ping(wire):
    wire.start(apps.MOUSEPAD).close()  # so that the folder exists, and the image is built
    with ThreadPoolExecutor(1) as reader, locked(wire.run_dir):
        start, ping = wire.begin("start_build_computer", source=apps.MOUSEPAD), wire.send("ping")
        assert reader.submit(wire.receive, ping).result(PATIENCE_S)["result"] == {}
        assert reader.submit(wire.result, start).result(PATIENCE_S)["computer_id"]


@pytest.mark.parametrize(
    "wrong",
    [{"action": "click", "count": 4}, {"action": "screenshot", "format": "jpeg", "quality": 100}],
    ids=["count", "quality"],
)
def test_a_batch_with_a_step_out_of_bounds_runs_no_step(server, wrong):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    titles = computer.titles()
    with pytest.raises(ToolError) as caught:
        computer.batch({"action": "type", "text": "too soon"}, wrong)
    assert (caught.value.code, caught.value.details["applied"]) == ("invalid_request", "no")
    computer.act("wait", ms=0, settle=True)
    assert computer.titles() == titles  # Mousepad marks a changed text in its title


def test_the_bounds_that_are_checked_are_published(wire):
    tools = listed_tools(wire)
    alone = tools["act_on_build_computer"]["inputSchema"]
    step = tools["batch_on_build_computer"]["inputSchema"]["properties"]["steps"]["items"]
    for arguments in (alone["properties"], step["properties"]):
        assert (arguments["count"].get("maximum"), arguments["quality"].get("maximum")) == (3, 95)


def screenshot(computer, _):
    assert computer.act("screenshot", format="jpeg", quality=95).image.size == (2000, 2000)


def large_output(computer, _):
    assert len(computer.run("sh", "-c", "yes | head -c 1000000")["stdout"]) == 1_000_000


def operators_screenshot(computer, folder):
    Operator(computer.server)("screenshot", computer.id, folder / "screen.jpg")
    assert Image.open(folder / "screen.jpg").size == (2000, 2000)


@pytest.mark.parametrize("fetch", [screenshot, large_output, operators_screenshot])
def test_a_large_reply_makes_no_file_in_the_run_folder(server, tmp_path, fetch):
    computer = server.start(apps.MOUSEPAD, screen="2000x2000")
    with files_made_in(server.run_dir) as made_by_any_call:
        computer.act("wait", ms=0)
    with files_made_in(server.run_dir) as made:
        fetch(computer, tmp_path)
        (computer.folder / "seen").touch()
    assert made - made_by_any_call == {"seen"}


def test_the_driving_set_offers_five_tools_and_knows_no_others(servers):
    everything = listed_tools(servers(wire=True))
    wire = servers(wire=True, env={"CARREL_TOOLS": "drive"})
    assert set(listed_tools(wire)) == DRIVING_TOOLS < set(everything)
    computer = wire.start(apps.MOUSEPAD)
    for name in everything.keys() - DRIVING_TOOLS:
        reply = wire.ask("tools/call", {"name": name, "arguments": {"computer_id": computer.id}})
        assert reply["error"]["code"] == -32602 and name in reply["error"]["message"]
    assert computer.act("screenshot").images
    assert computer.batch({"action": "wait", "ms": 0})["ran"] == 1
    assert computer.titles() == []
    assert computer.close()["teardown"] == "local"


def test_an_unknown_set_of_tools_is_named_at_start_up(servers):
    wire = servers(wire=True, env={"CARREL_TOOLS": "steer"})
    assert wire.stop() != 0
    assert all(word in wire.stderr() for word in ("CARREL_TOOLS", "steer", "drive"))


@pytest.mark.parametrize(
    "program", [BUILD / "carrel", LIBEXEC / "carrel-actor"], ids=lambda p: p.name
)
def test_sendmsg_is_the_c_librarys(program):
    listing = subprocess.check_output(["nm", "--defined-only", program], text=True)
    defined = {line.split()[-1] for line in listing.splitlines()}
    assert "main" in defined
    assert "sendmsg" not in defined
