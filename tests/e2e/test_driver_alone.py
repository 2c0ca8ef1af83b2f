"""`carrel-guest driver` on a bare X server, which may lack things or go away."""

import contextlib
import subprocess
import time
from pathlib import Path

import pytest
from harness import LIBEXEC, wait_until
from harness.driver import Display, LoneDriver, Refused, decode_image
from harness.painter import Painter
from PIL import ImageGrab


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def driver(stack, tmp_path):
    return LoneDriver(stack, Display(stack, "-wr"), tmp_path)


def refusal(call, *words, **arguments) -> Refused:
    with pytest.raises(Refused) as caught:
        call(*words, **arguments)
    return caught.value


def failing_checks(driver) -> list[str]:
    return [c["name"] for c in driver.extension("computer-ready/status")["checks"] if not c["ok"]]


def keymap(display) -> str:
    return subprocess.check_output(["xkbcomp", "-w0", display.name, "-"], text=True)


def test_it_needs_a_token_and_a_display():
    for env, cause in [
        ({}, "AGENTENV_CONTROL_TOKEN"),
        ({"AGENTENV_CONTROL_TOKEN": "t"}, "DISPLAY"),
    ]:
        command = [LIBEXEC / "carrel-guest", "driver"]
        ended = subprocess.run(command, env=env | {"MCP_PORT": "0"}, capture_output=True, text=True)
        assert ended.returncode == 1
        assert cause in ended.stderr


def test_the_token_guards_extensions_and_browsers_are_refused(driver):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert driver.request("/mcp", ping, headers={})[0] == 200
    assert driver.request("/mcp", ping, headers={"Origin": "http://page.test"})[0] == 403
    assert driver.request("/.well-known/agent-env.json", headers={})[0] == 200
    for headers in [{}, {"Authorization": "Bearer wrong"}]:
        assert driver.request("/agentenv/ext/carrel/look", {}, headers)[0] == 401
        assert driver.request("/agentenv/ext/computer-ready/status", None, headers)[0] == 401


def test_bad_messages_are_answered_and_it_goes_on(driver):
    request = {"jsonrpc": "2.0", "id": 7}
    for body, code in [
        (b"{", -32700),
        (b"[" * 100_000, -32700),
        ([request | {"method": "ping"}], -32600),
        (request, -32600),
        (request | {"method": "ping", "params": {"pad": "x" * 2**20}}, -32600),
        (request | {"method": "nothing"}, -32601),
    ]:
        assert driver.request("/mcp", body)[1]["error"]["code"] == code
    assert driver.request("/mcp")[0] == 405
    assert driver.request("/mcp", {"jsonrpc": "2.0", "method": "notifications/x"}) == (202, {})
    for params in [{"name": "computer_nothing"}, {"name": "computer_type", "arguments": 3}, {}]:
        call = request | {"method": "tools/call", "params": params}
        assert driver.request("/mcp", call)[1]["result"]["isError"]
    assert driver.act("wait", ms=0)["waited_ms"] == 0


def test_the_tools_are_as_strict_as_the_protocol(driver):
    assert refusal(driver.act, "click", x=1, y=1).code == "stale_frame"
    driver.act("screenshot")
    for tool, arguments, code in [
        ("click", {"x": 1}, "invalid_argument"),
        ("click", {"x": "1", "y": 1}, "invalid_argument"),
        ("click", {"frame_id": "f1"}, "invalid_argument"),
        ("click", {"x": 1, "y": 1, "frame_id": ""}, "stale_frame"),
        ("click", {"x": 1, "y": 1, "button": "sixth"}, "unsupported"),
        ("click", {"x": 1, "y": 1, "space": "inches"}, "invalid_argument"),
        ("drag", {"path": [[1, 1]]}, "invalid_argument"),
        ("drag", {"path": [[1, 1]] * 51}, "invalid_argument"),
        ("drag", {"path": [[1, 1], [2]]}, "invalid_argument"),
        ("scroll", {"direction": "in"}, "invalid_argument"),
        ("type", {"text": ""}, "invalid_argument"),
        ("type", {"text": "a\r\n"}, "invalid_argument"),
        ("type", {"text": "a\0b"}, "invalid_argument"),
        ("type", {"text": "é" * 10_001}, "invalid_argument"),
        ("key", {"keys": []}, "invalid_argument"),
        ("key", {"keys": ["a"] * 17}, "invalid_argument"),
        ("key", {"keys": ["Fn"]}, "unsupported"),
        ("keyboard_down", {"keys": ["a"], "hold_ms": 10_001}, "invalid_argument"),
        ("keyboard_up", {}, "invalid_argument"),
        ("wait", {"ms": 60_001}, "invalid_argument"),
        ("screenshot", {"quality": 50}, "invalid_argument"),
        ("screenshot", {"frame_id": "f1"}, "invalid_argument"),
    ]:
        refused = refusal(driver.act, tool, **arguments)
        assert (refused.code, refused.applied) == (code, "no"), (tool, arguments)
    assert driver.act("pointer_position")["screen"] == {"x": 400, "y": 300}


def test_input_waits_its_turn_for_a_limited_time(stack, tmp_path):
    settings = '{"queue_wait_s": 0.05}'
    driver = LoneDriver(stack, Display(stack), tmp_path, AGENTENV_COMPUTER_SETTINGS=settings)
    drag = driver.begin("drag", path=[[5, 5], [6, 6]], duration_ms=10_000, frame_id="screen")
    wait_until(lambda: driver.act("pointer_position")["screen"] == {"x": 5, "y": 5})
    assert refusal(driver.act, "type", text="a").code == "input_busy"
    assert driver.act("screenshot")["frame_id"] == "f1"
    drag.close()


def test_it_manages_without_shared_memory_and_damage(stack, tmp_path):
    display = Display(stack, "-wr", "-extension", "MIT-SHM", "-extension", "DAMAGE")
    answer = LoneDriver(stack, display, tmp_path).act("screenshot", settle=True)
    assert answer["settled"]
    assert answer.image.getcolors() == [(800 * 600, (255, 255, 255))]


def test_it_names_what_the_display_lacks(stack, tmp_path):
    display = Display(stack, "-extension", "XTEST", screen="800x600x16")
    driver = LoneDriver(stack, display, tmp_path)
    assert failing_checks(driver) == ["capture", "xtest"]
    assert "depth 24" in refusal(driver.act, "screenshot").message
    assert "XTEST" in refusal(driver.act, "type", text="a").message


def test_it_outlives_its_display(driver):
    drag = driver.begin("drag", path=[[5, 5], [700, 500]], duration_ms=10_000, frame_id="screen")
    wait_until(lambda: driver.act("pointer_position")["screen"] != {"x": 400, "y": 300})
    driver.display.process.terminate()
    driver.display.process.wait()
    refused = refusal(driver.end, drag)
    assert (refused.code, refused.applied) == ("delivery_failed", "unknown")
    assert refusal(driver.act, "screenshot").code == "device_unavailable"
    assert failing_checks(driver) == ["display", "capture", "xtest"]


def test_it_gives_the_keyboard_back_when_it_ends(driver):
    driver.act("type", text="東")
    assert "U6771" in keymap(driver.display)
    driver.process.terminate()
    assert driver.process.wait() == 0
    assert "U6771" not in keymap(driver.display)
    assert "XF86Search" in keymap(driver.display)


def test_a_look_makes_no_frame(driver):
    look = driver.extension("carrel/look", {"format": "jpeg", "quality": 50})
    assert (decode_image(look["data"]).format, look["mime_type"]) == ("JPEG", "image/jpeg")
    same = driver.extension("carrel/look", {"after": look["serial"], "wait_ms": 20})
    assert same == {"serial": look["serial"]}
    assert driver.act("screenshot")["frame_id"] == "f1"


@pytest.mark.parametrize("lacks", [[], ["-extension", "DAMAGE"], ["-extension", "MIT-SHM"]])
def test_a_screenshot_has_all_that_was_drawn_since_the_last(stack, tmp_path, lacks):
    display = Display(stack, "-wr", *lacks)
    driver = LoneDriver(stack, display, tmp_path)
    painter = stack.enter_context(Painter(display.name, seed=1))
    seen = set()
    for turn in range(40):
        for _ in range(turn % 4):
            painter.change_something()
        if turn % 5 == 0:
            driver.act("pointer_move", x=turn * 9, y=turn * 7, frame_id="screen")
        shown = driver.act("screenshot").image.tobytes()
        assert shown == ImageGrab.grab(xdisplay=display.name).tobytes(), turn
        seen.add(shown)
    assert len(seen) > 20


def test_it_sleeps_when_idle(driver):
    def wake_ups() -> str:
        return Path(f"/proc/{driver.process.pid}/status").read_text().split("voluntary")[1]

    def sleeps_through() -> bool:
        before = wake_ups()
        time.sleep(1)  # the span that is observed
        return wake_ups() == before

    driver.act("click", x=1, y=1, frame_id="screen", settle=True, screenshot=True)
    driver.act("type", text="é")
    wait_until(sleeps_through)
