"""The driver of a real computer, spoken to directly: agentenv's own conformance suite, and the
tools and methods that the server does not offer."""

import http.server
import json
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
from harness import agentenv, wait_until
from harness.driver import Refused, computer_driver, decode_image
from harness.eventlog import BUNDLE, EventLog


@pytest.fixture
def driver():
    # Not tmp_path, which is too long for a socket's name.
    with tempfile.TemporaryDirectory() as folder, computer_driver(Path(folder), BUNDLE) as driver:
        yield driver


@pytest.fixture
def log(driver):
    log = EventLog(driver)
    driver.act("click", **log.at("left"), screenshot=True, frame_id="screen")
    log.take()
    return log


@pytest.fixture
def driver_url(driver):
    """The suite knows only TCP, and has no option for a token: this relay adds both."""

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_GET(self, body=None):
            headers = {**self.headers, "Authorization": f"Bearer {driver.token}"}
            link = driver.send(self.path, body, headers)
            response = link.getresponse()
            self.send_response(response.status)
            for name, value in response.getheaders():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.read())
            link.close()

        def do_POST(self):
            self.do_GET(self.rfile.read(int(self.headers["Content-Length"])))

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_port}"
        relay.shutdown()


def test_agentenv_conformance_at_level_full(driver_url, tmp_path):
    agentenv.need_venv()
    report_path = tmp_path / "report.json"
    suite = [agentenv.VENV / "bin/python", "-m", "agentenv_protocol.computer.conformance"]
    ended = subprocess.run([*suite, driver_url, "--level", "full", "--json", report_path])
    checks = json.loads(report_path.read_text())["checks"]
    leasing = [check for check in checks if check["check"] == "P8"]
    assert [check["status"] for check in leasing] == ["not_applicable"]
    assert [check for check in checks if check["status"] != "passed"] == leasing
    assert {check["check"] for check in checks} == {"X", *(f"P{n}" for n in range(10))}
    assert ended.returncode == 0


def test_a_key_held_on_purpose_applies_until_it_is_released(driver, log):
    driver.act("keyboard_down", keys=["Shift"])
    driver.act("type", text="aB<")
    with pytest.raises(Refused):
        driver.act("key", keys=["bogus"])
    driver.act("click", **log.at("right"))
    driver.act("keyboard_up", keys=["Shift"])
    driver.act("type", text="c")
    events = log.take()
    assert events.text() == "AB<c"
    assert events.of("press").column("held") == [["Shift"]]


def test_a_held_capital_takes_its_shift_with_it(driver, log):
    driver.act("keyboard_down", keys=["A"])
    driver.act("keyboard_up", keys=["A"])
    driver.act("keyboard_down", keys=["Control"], hold_ms=1)
    driver.act("type", text="b")
    assert log.take().of("down").column("key", "held")[-1] == ("b", [])


def test_keys_wait_for_a_slow_window_manager_to_move_the_focus(driver, log):
    manager = driver.run("pidof", "icewm")["stdout"].strip()
    driver.run("kill", "-STOP", manager)
    driver.act("click", **log.at("second"))
    typing = driver.begin("type", text="a")
    driver.act("wait", ms=20)  # by its answer, the driver has begun that call
    driver.run("kill", "-CONT", manager)
    driver.end(typing)
    assert log.take().of("down").column("key", "in") == [("a", "other")]


def test_a_click_waits_until_the_app_has_handled_the_one_before(driver, log):
    app = driver.run("pgrep", "-f", "^python3 .*eventlog")["stdout"].strip()
    driver.run("kill", "-STOP", app)
    driver.act("click", **log.at("left"))
    second = driver.begin("click", **log.at("right"))
    driver.act("wait", ms=20)  # by its answer, the driver has begun that call
    assert driver.act("pointer_position")["screen"] == log.at("left")
    driver.end(second)  # an app that hangs holds nothing up for good
    driver.run("kill", "-CONT", app)
    assert log.take().of("press").column("in") == ["left", "right"]


def test_a_forgotten_key_is_released(driver, log):
    assert driver.extension("computer-keyboard/set", {"max_hold_ms": 20})["max_hold_ms"] == 20
    driver.act("keyboard_down", keys=["Control"])
    wait_until(lambda: log.peek().of("up").column("key") == ["Control_L"])


def test_release_stops_a_drag_and_lets_go_of_everything(driver, log):
    driver.act("keyboard_down", keys=["Control"])
    path = [log.pair("left", 10, 10), log.pair("right")]
    drag = driver.begin("drag", path=path, modifiers=["Shift"], duration_ms=10_000)
    wait_until(lambda: log.peek().of("press"))
    driver.extension("carrel/release", {})
    with pytest.raises(Refused) as caught:
        driver.end(drag)
    assert caught.value.applied == "unknown"
    driver.act("type", text="a")
    events = log.take()
    assert len(events.of("release")) == 1
    assert events.of("down").column("key", "held")[-1] == ("a", [])


def test_a_queued_call_whose_client_hangs_up_never_runs(driver, log):
    first = driver.begin("keyboard_down", keys=["Shift"], hold_ms=10_000)
    wait_until(lambda: log.peek().of("down"))
    driver.begin("type", text="never").close()
    driver.act("wait", ms=1)  # by its answer, the driver has seen that call and its end
    first.close()
    driver.act("type", text="a")
    assert log.take().text() == "a"


def test_a_new_driver_releases_what_the_old_one_held(driver, log):
    def old_pid() -> int:
        programs = driver.extension("carrel/tail", {})["programs"]
        return next(program["pid"] for program in programs if program["name"] == "driver")

    driver.act("keyboard_down", keys=["Shift"])
    driver.act("pointer_down", **log.at("right"))
    with pytest.raises(OSError):
        driver.run("kill", "-KILL", str(old_pid()))
    driver.act("type", text="a")
    events = log.take()
    assert events.text() == "a"
    assert len(events.of("release")) == 1


def test_a_look_is_held_until_the_screen_changes(driver, log):
    driver.act("wait", ms=0, settle=True)
    before = driver.extension("carrel/look", {})
    held = driver.send("/agentenv/ext/carrel/look", {"after": before["serial"], "wait_ms": 50_000})
    driver.act("key", keys=["F7"])
    after = driver.receive(held)[1]
    assert after["serial"] != before["serial"]
    assert decode_image(after["data"]).getpixel(tuple(log.pair("left", 30, 30))) == (255, 0, 0)
