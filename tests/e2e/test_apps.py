"""Apps inside a computer: readiness, launches, services, resets and init."""

import base64
import json
import socket
from contextlib import ExitStack

import pytest
from harness import ToolError, apps, wait_until
from harness.driver import Refused, computer_driver
from harness.made_bundles import EXAMPLES, app, fingerprint, write, xterm

OBJECTS = "urn:agentenv:data-objects/v1"
NOTES = "Documents/notes.txt"


@pytest.fixture
def start(server, tmp_path):
    return lambda **declared: server.start(apps.bundle(write(tmp_path / "bundle", **declared)))


@pytest.fixture
def drive(server, tmp_path):
    """Gives the driver of a computer, for what no tool shows."""
    with ExitStack() as stack:

        def make(**declared):
            folder = server.folder / "own"
            folder.mkdir()
            bundle = write(tmp_path / "bundle", **declared)
            driver = stack.enter_context(computer_driver(folder, bundle))
            stack.callback(assert_no_sanitizer_report, driver)
            return driver

        yield make


def output(computer):
    return computer.inspect("output")["apps"][0]


def programs(driver):
    return {each["name"]: each for each in driver.extension("carrel/tail", {})["programs"]}


def assert_no_sanitizer_report(driver):
    """Inside a computer a crash is restarted, and shows only in the program's output."""
    for name in programs(driver):
        text = driver.extension("carrel/tail", {"program": name})["text"]
        assert "Sanitizer" not in text and "runtime error" not in text, text


def details(driver):
    status = driver.extension("computer-ready/status")
    return {check["name"]: check["detail"] for check in status["checks"]}


def rpc(driver, path, method, **params):
    return driver.request(path, {"jsonrpc": "2.0", "id": 7, "method": method, "params": params})[1]


def part(path, text):
    file = {"bytes": base64.b64encode(text.encode()).decode()}
    return {"kind": "file", "file": file, "metadata": {OBJECTS: {"path": path}}}


def files(answer):
    return {
        each["metadata"][OBJECTS]["path"]: base64.b64decode(each["file"]["bytes"]).decode()
        for each in answer["result"]["parts"]
    }


def test_the_editor_example_takes_text_at_once_and_resets(server):
    bundle = EXAMPLES / "editor"
    before = fingerprint(bundle)
    computer = server.start(apps.bundle(bundle))
    computer.act("type", text="first ")
    computer.act("key", keys=["ctrl+s"])
    seed = (bundle / "envs/notes/seed" / NOTES).read_text()
    wait_until(lambda: computer.read(NOTES) == "first " + seed, "the saved text")
    computer.run("touch", "Documents/new.txt", "Desktop/outside.txt")
    changes = computer.inspect("changes")
    assert changes["changed"] == [NOTES]
    assert changes["added"][:2] == ["Desktop/outside.txt", "Documents/new.txt"]

    computer.act("type", text="unsaved ")
    computer.act("reset")
    assert computer.read(NOTES) == seed
    assert computer.read("Documents/new.txt") is None
    assert computer.read("Desktop/outside.txt") == ""
    computer.act("type", text="second ")
    computer.act("key", keys=["ctrl+s"])
    wait_until(lambda: computer.read(NOTES) == "second " + seed, "the text typed after the reset")

    computer.run("rm", NOTES)
    assert computer.inspect("changes")["removed"] == [NOTES]
    computer.close()
    assert fingerprint(bundle) == before


def test_the_service_example_serves_returns_and_resets(server):
    computer = server.start(apps.bundle(EXAMPLES / "service"))

    def page():
        return computer.run("busybox", "wget", "-qO-", "http://127.0.0.1:8080/")["stdout"]

    assert "Hello from the seed" in page()
    computer.run("sh", "-c", "echo changed > Site/index.html")
    first = computer.run("pgrep", "-xo", "busybox")["stdout"].strip()
    computer.run("kill", "-KILL", first)
    wait_until(lambda: page() == "changed\n", "the service to return")
    assert computer.run("pgrep", "-xo", "busybox")["stdout"].strip() != first
    computer.act("reset")
    assert "Hello from the seed" in page()


@pytest.mark.parametrize("rounds", [3, pytest.param(25, marks=pytest.mark.slow)])
@pytest.mark.parametrize("dark", [False, True], ids=["light", "dark"])
def test_the_first_frame_shows_the_app(server, tmp_path, dark, rounds):
    command = ["env", f"GTK_THEME=Adwaita{':dark' * dark}", "mousepad", f"/home/user/{NOTES}"]
    notes = app(
        command, packages=["mousepad"], window="Mousepad", seed={NOTES: "text"}, paths=["Documents"]
    )
    source = apps.bundle(write(tmp_path, notes=notes))
    for _ in range(rounds):
        computer = server.start(source)
        firsts = [computer.started.image, computer.act("reset", screenshot=True).image]
        (window,) = computer.inspect("windows")["windows"]
        left, top, right, _ = window["box"]
        menus = (left, top, right, top + 24)
        rested = computer.act("screenshot", settle=True).image.crop(menus)
        assert len(rested.getcolors(1 << 16)) > 10
        assert (sum(rested.convert("RGB").getpixel((right - left - 5, 5))) < 300) == dark
        assert [first.crop(menus).tobytes() == rested.tobytes() for first in firsts] == [True] * 2
        computer.close()


@pytest.mark.slow
def test_chromium_takes_text_the_moment_it_is_ready(start):
    page = '<title>empty</title><textarea autofocus oninput="document.title = value"></textarea>'
    command = ["chromium", "/home/user/page.html"]
    computer = start(
        web=app(command, packages=["chromium"], window="Chromium", seed={"page.html": page})
    )
    computer.act("type", text="Typed at once")
    wait_until(lambda: computer.titles() == ["Typed at once - Chromium"], "the whole text")


@pytest.mark.slow
def test_calc_takes_text_the_moment_it_is_ready(server):
    computer = server.start(apps.opened(apps.CALC))
    computer.act("type", text="Typed at once\n")

    def values():
        return [each["value"] for each in computer.inspect("elements", query="once")["elements"]]

    wait_until(lambda: "Typed at once" in values(), "the whole text")


FAILED_STARTS = {
    "the app fails": (
        app(["sh", "-c", "echo no licence >&2; exit 3"], window="Never"),
        ["no window with class 'Never'", "exited with status 3", "no licence"],
    ),
    "the app that a launcher left behind fails": (
        app(["sh", "-c", "sh -c 'echo late >&2; exit 4' &"], window="Never"),
        ["exited with status 4", "late"],
    ),
    "the app fails and leaves a helper": (
        app(["sh", "-c", "sleep infinity & exit 6"], window="Never"),
        ["exited with status 6"],
    ),
    "its program is missing": (
        app(["no-such-program"]),
        ["its server failed to start", "its launch failed", "no-such-program"],
    ),
    "its launcher cannot be written": (
        app(["true"], install={"run": [{"script": "block", "scope": "session"}]})
        | {"block": "rm -rf /run/carrel/share; touch /run/carrel/share"},
        ["its server failed to start", "launcher cannot be written", "Not a directory"],
    ),
    "its session script fails": (
        app(install={"run": [{"script": "set-up", "scope": "session"}]})
        | {"set-up": "echo no profile >&2; exit 5"},
        ["its server failed to start", "set-up exited with status 5: no profile"],
    ),
}


@pytest.mark.parametrize("case", FAILED_STARTS)
def test_a_start_fails_with_its_cause(server, start, case):
    declared, causes = FAILED_STARTS[case]
    with pytest.raises(ToolError) as failure:
        start(broken=declared)
    assert [cause for cause in causes if cause not in failure.value.message] == []
    wait_until(lambda: not server.processes(), "the computer to go")


@pytest.mark.slow
def test_a_window_that_never_opens_fails_the_start_at_the_deadline(server, start):
    with pytest.raises(ToolError, match=r"not ready after \d+ s: no window with class 'Never'"):
        start(silent=app(["sleep", "infinity"], window="Never", timeout_s=1))
    wait_until(lambda: not server.processes(), "the computer to go")


def test_a_launch_that_opens_the_wrong_window_names_the_open_ones(start):
    computer = start(
        wrong=app(["xterm"], packages=["xterm"], window="Other", at="demand", timeout_s=1)
    )
    with pytest.raises(ToolError, match="not ready after .* no window with class 'Other'"):
        computer.act("launch")
    wait_until(lambda: computer.titles(), "its window")
    with pytest.raises(ToolError, match="open windows are .* of class 'XTerm'"):
        computer.act("launch")


def test_an_app_that_never_rests_becomes_ready(start):
    busy = app(["sh", "-c", "xterm & while :; do :; done"], packages=["xterm"], window="XTerm")
    assert len(start(busy=busy).titles()) == 1


def test_several_apps_launch_and_reset_each_by_itself(start):
    computer = start(
        one=xterm("-T", "one", name="One", seed={"one/a": "a"}, paths=["one"]),
        two=xterm("-T", "two", name="Two", at="demand", seed={"two/b": "b"}),
    )
    assert computer.titles() == ["one"]
    with pytest.raises(ToolError, match="one, two"):
        computer.act("launch")
    with pytest.raises(ToolError, match="no app 'three'"):
        computer.act("launch", app="three")
    second = computer.act("launch", app="two")["result"]["pid"]
    computer.act("launch", app="one")
    computer.run("sh", "-c", "rm one/a two/b; setsid -f xterm -class One -T one >/dev/null 2>&1")
    wait_until(lambda: computer.titles().count("one") == 3, "a copy that no server launched")

    computer.act("reset")
    assert sorted(computer.titles()) == ["one", "two"]
    assert computer.run("kill", "-0", str(second))["exit_code"] == 0
    assert (computer.read("one/a"), computer.read("two/b")) == ("a", None)


def test_a_reset_ends_an_app_that_ignores_sigterm_and_keeps_what_a_script_made(start):
    stubborn = app(
        ["sh", "-c", "trap '' TERM; echo $$ >> ~/pids; exec sleep infinity"],
        install={"run": [{"script": "set-up", "scope": "session"}]},
        ready_checks=[{"name": "up", "command": ["sh", "-c", "kill -0 $(tail -1 ~/pids)"]}],
        paths=["data"],
    )
    computer = start(stubborn=stubborn | {"set-up": "mkdir ~/data; echo made > ~/data/file"})
    computer.run("sh", "-c", "rm data/file; mkdir data/shut; touch data/shut/x; chmod 0 data/shut")
    computer.act("reset")
    first, _ = computer.read("pids").split()
    assert computer.run("kill", "-0", first)["exit_code"] != 0
    assert computer.run("ls", "data")["stdout"] == "file\n"


def test_a_killed_window_is_reported_and_screenshots_go_on(drive):
    driver = drive(shell=xterm())
    assert details(driver)["app shell"] == "ready"
    driver.run("kill", "-KILL", str(programs(driver)["shell"]["pid"]))
    wait_until(lambda: "no window with class 'XTerm'" in details(driver)["app shell"])
    assert driver.act("screenshot").image.size == (1280, 800)
    ready = driver.request("/svc/shell/agentenv/ext/computer-app/ready")[1]
    assert set(ready) == {"ready", "problems", "launched", "waited_s", "timeout_s"}
    assert ready["problems"][0] == "no window with class 'XTerm'"


def test_a_killed_app_never_seems_to_have_ended_well(server):
    computer = server.start(apps.MOUSEPAD)
    for _ in range(3):
        computer.act("launch")
        computer.run("kill", "-KILL", str(output(computer)["pid"]))
        ended = wait_until(lambda: (now := output(computer))["state"] == "exited" and now)
        assert (ended.get("failure"), ended.get("exit_code")) == ("was killed by SIGKILL", None)


def test_a_killed_server_returns_and_leaves_its_window_alone(start):
    computer = start(shell=xterm("-T", "shell"))

    def server_pid():
        return computer.run("pgrep", "-f", "carrel-guest app shell$")["stdout"].strip()

    first, shell = server_pid(), output(computer)["pid"]
    computer.run("sh", "-c", f"rm /run/agentenv/state/shell/server.sock; kill -KILL {first}")
    listening = ["test", "-S", "/opt/agentenv/apps/shell/.agentenv/server.sock"]
    wait_until(lambda: computer.run(*listening)["exit_code"] == 0, "the server to return")
    assert server_pid() not in ("", first)
    assert (computer.titles(), output(computer)["pid"]) == (["shell"], shell)

    for x, y in [(60, 785), (30, 755), (130, 755)]:  # Applications, Other, shell
        computer.act("click", x=x, y=y, settle=True)
    wait_until(lambda: computer.titles() == ["shell"] * 2, "the menu to open a second window")


def test_the_desktops_programs_return_and_the_app_stays(drive):
    driver = drive(shell=xterm())
    before = programs(driver)
    for name in ("icewm", "dbus"):
        driver.run("kill", "-KILL", str(before[name]["pid"]))
        wait_until(lambda name=name: programs(driver)[name]["restarts"] == 1, name)
    with pytest.raises(ConnectionError):
        driver.run("sh", "-c", "kill -KILL $PPID")
    assert driver.extension("carrel/wait_ready", {"timeout_ms": 50_000})["ready"]
    after = programs(driver)
    assert after["driver"]["restarts"] == 1
    assert after["shell"]["pid"] == before["shell"]["pid"]


def test_a_hanging_check_runs_once_and_delays_nothing_else(drive):
    hang = "test ! -e ~/hang || { echo >> ~/hangs; exec sleep infinity; }"
    checks = [
        {"name": "stuck", "command": ["sh", "-c", hang]},
        {"name": "quick", "command": ["sh", "-c", "echo >> ~/quick"]},
    ]
    driver = drive(slow=app(ready_checks=checks), other=app())
    driver.run("sh", "-c", "rm quick; touch hang")
    asked = []
    for count in range(1, 4):
        asked.append(driver.send("/svc/slow/agentenv/ext/computer-app/ready"))
        wait_until(lambda count=count: driver.run("cat", "quick")["stdout"] == "\n" * count)
    assert driver.request("/svc/other/agentenv/ext/computer-app/ready")[1]["ready"]
    assert driver.run("pgrep", "-cx", "sleep")["stdout"] == "1\n"
    assert [driver.receive(link)[1]["problems"] for link in asked] == [["stuck ran past 10 s"]] * 3
    assert driver.run("cat", "hangs")["stdout"] == "\n"
    wait_until(lambda: driver.run("pgrep", "-x", "sleep")["exit_code"] == 1, "the check to end")


def test_the_data_plane_and_the_card(drive):
    driver = drive(
        store=app(["sleep", "infinity"], seed={"Documents/own/a": "a"}, paths=["Documents/own"])
    )
    card = driver.request("/.well-known/agent-env.json", headers={})[1]
    (child,) = card["children_environments"]
    url = child["url"]
    assert url == "/svc/store/agentenv"
    assert card["capabilities"]["operations"] == ["data/add", "data/get"]
    assert child["capabilities"]["operations"] == ["data/add", "data/get", "data/reset"]
    assert driver.request(url, {}, headers={})[0] == 401
    assert driver.request("/svc/nobody/agentenv", {})[0] == 404

    assert rpc(driver, "/agentenv", "data/add", parts=[part("Documents/é/b", "b")])["result"] == {}
    assert files(rpc(driver, "/agentenv", "data/get")) == {"Documents/é/b": "b"}
    first = programs(driver)["store"]["pid"]
    assert rpc(driver, url, "data/add", parts=[part("Documents/own/c", "c")])["result"] == {}
    assert programs(driver)["store"]["pid"] not in (first, None)
    assert files(rpc(driver, url, "data/get")) == {"Documents/own/a": "a", "Documents/own/c": "c"}
    assert rpc(driver, url, "data/reset")["result"] == {}
    assert files(rpc(driver, url, "data/get")) == {"Documents/own/a": "a"}

    driver.run("ln", "-s", "/tmp", "away")
    refusals = [
        ("/agentenv", "data/reset", {}, -32601),
        ("/agentenv", "data/add", {"parts": []}, -32602),
        ("/agentenv", "data/add", {"parts": [part("../x", "x")]}, -32602),
        ("/agentenv", "data/add", {"parts": [part("away/x", "x")]}, -32000),
        ("/agentenv", "data/get", {"write_namespace": {}}, -32602),
        (url, "data/get", {"paths": ["Documents"]}, -32602),
        (url, "data/add", {"parts": [part("Desktop/x", "x")]}, -32000),
    ]
    for path, method, params, code in refusals:
        assert rpc(driver, path, method, **params)["error"]["code"] == code, (method, params)
    assert driver.run("ls", "/tmp/x", "Desktop/x")["stdout"] == ""


def test_exec_tail_and_the_token(drive):
    driver = drive(talker=app(["sh", "-c", "echo hello; exec sleep infinity"]))
    once = {"argv": ["sh", "-c", "echo $A >> log; cat log"], "env": {"A": "a"}, "request_id": "r"}
    assert [driver.extension("computer-exec/run", once)["stdout"] for _ in "12"] == ["a\n"] * 2
    with pytest.raises(Refused, match="no-such-program"):
        driver.run("no-such-program")
    link = driver.send(
        "/agentenv/ext/computer-exec/run", {"argv": ["tail", "-f", "log"], "request_id": "t"}
    )
    wait_until(lambda: driver.run("pgrep", "-x", "tail")["stdout"], "the command")
    link.close()
    wait_until(lambda: not driver.run("pgrep", "-x", "tail")["stdout"], "the hang-up to end it")

    tail = driver.extension("carrel/tail", {"from": 2})
    assert (tail["program"], tail["text"], tail["next"]) == ("talker", "llo\n", 6)
    with pytest.raises(Refused, match="xvfb"):
        driver.extension("carrel/tail", {"program": "nothing"})

    visible = driver.run("sh", "-c", "cat /proc/*/environ /proc/*/cmdline; grep -ra '' /run ~ /tmp")
    assert "DISPLAY=" in visible["stdout"] and driver.token not in json.dumps(visible)
    for pid in (1, programs(driver)["driver"]["pid"]):
        assert "Permission denied" in driver.run("cat", f"/proc/{pid}/maps")["stderr"]


def test_a_gtk_app_uses_the_computers_own_bus(servers, tmp_path):
    with socket.socket(socket.AF_UNIX) as bus:
        bus.bind(str(tmp_path / "bus"))
        bus.listen()
        bus.setblocking(False)
        server = servers(env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={tmp_path}/bus"})
        computer = server.start(apps.opened(apps.MOUSEPAD))
        computer.act("key", keys=["ctrl+o"])
        wait_until(lambda: "Open File" in computer.titles(), "the app's own file dialog")
        assert "portal" not in output(computer)["output"].lower()
        assert computer.run("dconf", "write", "/test/key", "1")["exit_code"] == 0
        with pytest.raises(BlockingIOError):
            bus.accept()


def test_a_noisy_app_neither_stalls_nor_fills_memory(start):
    script = "cat; yes noise | head -c 100000000; echo the end; exec xterm"
    computer = start(noisy=app(["sh", "-c", script], packages=["xterm"], window="XTerm"))
    text = output(computer)["output"]
    assert "noise\nnoisthe end\n" in text and len(text) <= 32 * 1024
    held = computer.run("awk", "/RssAnon/ {print $2}", "/proc/1/status")["stdout"]
    assert int(held) < 50_000


def test_an_idle_computer_does_not_wake(server):
    computer = server.start(apps.MOUSEPAD)
    script = """
        count() { for pid in 1 $(pgrep -P 1); do grep ^voluntary /proc/$pid/status; done; }
        before=$(count); sleep 1; printf '%s|%s' "$before" "$(count)"
    """

    def rests():
        before, after = computer.run("sh", "-c", script)["stdout"].split("|")
        return len(before.splitlines()) == 6 and before == after

    wait_until(rests, "a second without a wake-up", timeout=15)
    assert "-extension GLX" in computer.run("pgrep", "-a", "Xvfb")["stdout"]
