"""The agentenv provider: its Python, its teardown, and drivers that are not carrel's."""

import contextlib
import http.server
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import tarfile
import tempfile
import threading
import urllib.request
import uuid
from pathlib import Path

import pytest
from harness import Operator, ToolError, agentenv, apps, failed_start, wait_until
from harness.agentenv import FIXTURES, VENV
from harness.cache import helper, write_bundle
from harness.debian import write_files
from harness.driver import Display, computer_driver, running
from harness.engine import LABEL, containers, docker, need_engine
from harness.made_bundles import EXAMPLES

pytestmark = pytest.mark.xdist_group("agentenv")


def announcing(url, sandbox_id=None, token=None) -> str:
    """Shell that names a computer, and waits for the end of its stdin."""
    sandbox_id = sandbox_id or uuid.uuid4().hex
    line = {"base_url": url, "mcp_url": f"{url}/mcp", "sandbox_id": sandbox_id}
    return f"echo {shlex.quote(json.dumps(line | {'control_token': token}))}; cat >/dev/null\n"


class Idlers:
    """Containers that only sleep, from an image of this host's `sleep`."""

    def __init__(self):
        need_engine()
        self.image = f"carrel-test-idle:{uuid.uuid4().hex}"
        files = re.findall(r"/\S+", subprocess.check_output(["ldd", "/bin/sleep"], text=True))
        with tempfile.TemporaryFile() as file:
            with tarfile.open(fileobj=file, mode="w", dereference=True) as archive:
                for path in ["/bin/sleep", *files]:
                    archive.add(path)
            file.seek(0)
            docker("import", "-", self.image, stdin=file)
        self.arguments = ["--detach", "--network=none", self.image, "/bin/sleep", "600"]

    def start(self, *options) -> str:
        return docker("run", *options, *self.arguments)

    def all(self) -> list[str]:
        return docker("ps", "-aq", "--no-trunc", "--filter", f"ancestor={self.image}").split()

    def close(self):
        if left := self.all():
            docker("rm", "-f", *left)
        docker("rmi", self.image)


@pytest.fixture
def idlers():
    with contextlib.closing(Idlers()) as made:
        yield made


class Reference:
    """agentenv's reference driver on a bare display, with a window that tells what it receives."""

    def __init__(self, stack, home):
        agentenv.installed(home)
        python = VENV / "bin/python"
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        env = {"DISPLAY": Display(stack).name, "HOME": str(home), "PATH": os.environ["PATH"]}
        env |= {"MCP_HOST": "127.0.0.1", "MCP_PORT": str(port)}
        (home / ".Xauthority").touch()
        [driver] = VENV.glob("lib/*/site-packages/agent_env/drivers/envs/reference/driver.py")
        self.log = home / "driver.log"
        log = stack.enter_context(self.log.open("w"))
        stack.enter_context(running([python, driver], env=env, stdout=log, stderr=log))
        command = [python, FIXTURES / "window.py"]
        self.window = stack.enter_context(running(command, env=env, stdout=subprocess.PIPE))
        while self.received() != "mapped":
            pass
        wait_until(lambda: "running on" in self.log.read_text(), "the reference driver")
        self.url = f"http://127.0.0.1:{port}"

    def received(self) -> str:
        line = self.window.stdout.readline()
        assert line, "the window has gone"
        return line.strip()


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Reference(stack, tmp_path_factory.mktemp("reference"))


def standing_in(folder, idlers, url=None, fault=None) -> dict:
    order = json.dumps({"url": url, "container": idlers.arguments, "fault": fault})
    return agentenv.installed(folder) | {"PYTHONPATH": FIXTURES, "STAND_IN": order}


def test_drive_the_reference_driver_and_have_agentenv_tear_down(
    reference, idlers, servers, tmp_path
):
    server = servers(
        env=standing_in(tmp_path, idlers, reference.url) | {"CARREL_HOST_DIRS": tmp_path}
    )
    computer = server.start(apps.MOUSEPAD)
    started = computer.started
    assert (started["provider"], started["base"]) == ("agentenv", "ubuntu-24.04")
    assert (started["environment"], started.image.size) == ("mousepad", (800, 600))
    assert len(containers(started["sandbox_id"])) == 1

    computer.act("click", x=30, y=40)
    computer.act("type", text="hi")
    assert [reference.received() for _ in range(3)] == ["30 40", "h", "i"]
    assert computer.run("echo", "ran")["stdout"] == "ran\n"
    assert computer.run("printenv", "A", env={"A": "b"}, background=False)["stdout"] == "b\n"
    with pytest.raises(ToolError, match="refused the click: out_of_bounds"):
        computer.act("click", x=800, y=0)

    # There an operator's look makes a frame, but the agent's points still refer to its own.
    assert computer.act("screenshot", region=[100, 100, 200, 200]).image.size == (100, 100)
    Operator(server)("screenshot", computer.id, tmp_path / "look.png")
    computer.act("click", x=5, y=6)
    assert reference.received() == "105 106"

    Operator(server)("restart", computer.id)
    computer.act("click", x=7, y=8)
    assert reference.received() == "107 108"

    computer.batch(
        {"action": "key_down", "keys": "z"},
        {"action": "key_up"},
        {"action": "mouse_down", "x": 9, "y": 10},
        {"action": "mouse_up"},
    )
    assert [reference.received() for _ in range(2)] == ["z", "109 110"]
    at = computer.act("pointer")["result"]
    assert (at["x"], at["y"]) == (9, 10)

    lacking = [
        lambda: computer.inspect("windows"),
        lambda: computer.act("launch", arguments=["a"]),
        lambda: computer.run("cat", stdin="a"),
        lambda: computer.run("true", background=True),
        lambda: computer.act("screenshot", scale=0.5),
        lambda: computer.act("wait", ms=0, pointer=True),
        lambda: computer.act("key", keys="a", duration_ms=10),
        lambda: computer.act("move", x=1, y=1, modifiers="shift"),
        lambda: computer.act("drag", path=[[1, 1]]),
        lambda: computer.act("zoom", region=[0, 0, 9, 9]),
        lambda: computer.act("focus", window="a"),
        lambda: computer.act("set_clipboard", text="a"),
        lambda: computer.act("key", keys="KP_0"),
        lambda: computer.act("key", keys="Down Down"),
        lambda: computer.act("wait", ms=0, settle=True),
        lambda: computer.call("save_build_computer", path=str(tmp_path / "saved")),
        lambda: computer.call(
            "copy_build_computer_files",
            direction="in",
            host_path=str(tmp_path / "look.png"),
            computer_path="look.png",
        ),
    ]
    for call in lacking:
        with pytest.raises(ToolError, match=r"local (or|and) docker") as caught:
            call()
        assert caught.value.code == "capability_unavailable"

    assert computer.close()["teardown"] == "agentenv"
    assert idlers.all() == []
    assert list(tmp_path.glob("sandboxes/agent-env-*")) == []
    assert '"DELETE /mcp HTTP/1.1" 200' in reference.log.read_text(), "the session was ended"


def test_a_driver_without_recording_says_so(reference, servers, tmp_path):
    server = servers(env=agentenv.pretended(tmp_path, announcing(reference.url)))
    card = urllib.request.urlopen(f"{reference.url}/.well-known/agent-env.json").read()
    if b"computer-recording" in card:
        assert server.start(apps.MOUSEPAD, record=True).close()["evidence"]
    else:
        assert "record" in failed_start(server, record=True).message


@pytest.fixture
def plain_driver():
    """A real computer's address and token, with all that carrel adds to the protocol hidden."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self, body=None):
            with contextlib.closing(driver.send(self.path, body, dict(self.headers))) as link:
                response = link.getresponse()
                content = response.read().replace(b"urn:carrel:", b"urn:hidden:")
            self.send_response(404 if "/carrel/" in self.path else response.status)
            self.send_header("Content-Type", response.getheader("Content-Type", ""))
            self.end_headers()
            self.wfile.write(content)

        def do_POST(self):
            self.do_GET(self.rfile.read(int(self.headers["Content-Length"])))

    with (
        tempfile.TemporaryDirectory() as folder,
        computer_driver(Path(folder), EXAMPLES / "editor") as driver,
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site,
    ):
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        yield {"url": f"http://127.0.0.1:{site.server_port}", "token": driver.token}
        site.shutdown()


def test_launch_reset_and_record_by_the_protocol_alone(plain_driver, servers, tmp_path):
    server = servers(env=agentenv.pretended(tmp_path, announcing(**plain_driver)))
    bundle = agentenv.foreign_bundle(tmp_path / "bundle")
    computer = server.start(apps.bundle(bundle), record=True)
    assert computer.started["environment"] == str(bundle)
    computer.run("touch", "Documents/added")
    assert computer.act("reset")["result"]["reset"]
    assert computer.read("Documents/added") is None
    assert computer.act("launch")["result"]["pid"] > 0
    assert computer.run("echo", plain_driver["token"])["stdout"] == "[control token]\n"
    with tarfile.open(computer.close()["evidence"]) as archive:
        assert any(name.endswith(".mp4") for name in archive.getnames())


@pytest.mark.parametrize("status", [0, 1])
def test_a_teardown_that_leaves_its_containers(reference, idlers, servers, tmp_path, status):
    sandbox_id = f"a.{uuid.uuid4().hex[:8]}"
    similar = [
        idlers.start(f"--name=agent-{sandbox_id}0", f"--label={LABEL}={sandbox_id}0"),
        idlers.start(f"--name=agent-{sandbox_id.replace('.', 'x')}"),
    ]
    idlers.start(f"--name=agent-{sandbox_id}")
    idlers.start(f"--label={LABEL}={sandbox_id}")
    script = f"{announcing(reference.url, sandbox_id)} exit {status}"
    env = agentenv.pretended(tmp_path, script) | {"REA_DOCKER_COMMAND": None}
    computer = servers(env=env).start(apps.MOUSEPAD)
    assert computer.close()["teardown"] == "container_label"
    assert sorted(idlers.all()) == sorted(similar)


def test_without_the_cli_a_close_gives_the_command(reference, servers, tmp_path):
    env = agentenv.pretended(tmp_path, f"{announcing(reference.url, 'a.b')} exit 1")
    server = servers(env=env)
    computer = server.start(apps.MOUSEPAD)
    with pytest.raises(ToolError) as caught:
        computer.close()
    assert caught.value.code == "cleanup_incomplete"
    assert caught.value.details["resources"] == [f"containers labelled {LABEL}=a.b"]
    assert "docker rm -f $(docker ps -aq --filter 'name=^agent-a\\.b$')" in caught.value.message
    write_files(tmp_path, {"docker": "#!/bin/sh\n"})
    assert computer.close()["teardown"] == "container_label"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("die", "its Python was killed by SIGKILL"), ("fail", "the task failed: the probe failed")],
)
def test_a_deploy_that_fails_midway_leaves_no_container(idlers, servers, tmp_path, fault, cause):
    error = failed_start(servers(env=standing_in(tmp_path, idlers, "http://127.0.0.1:1", fault)))
    assert f"agentenv did not bring the computer up: {cause}" in error.message
    assert "waiting for another agent-env run" in error.details["captured_output"]["stderr"]
    assert idlers.all() == []


def test_a_waiting_deploy_shows_why_and_can_be_cancelled(idlers, servers, tmp_path):
    server = servers(env=standing_in(tmp_path, idlers, fault="hang"))
    lines = []
    start = server.begin(
        "start_build_computer", on_progress=lambda _, line: lines.append(line), source=apps.MOUSEPAD
    )
    wait_until(lambda: any("waiting for another agent-env run" in line for line in lines))
    assert len(idlers.all()) == 2
    server.processes()
    start.cancel()
    server.await_nothing_left()
    assert idlers.all() == []


def test_python_tears_down_when_all_of_carrel_is_killed(reference, idlers, servers, tmp_path):
    wire = servers(env=standing_in(tmp_path, idlers, reference.url), wire=True)
    computer = wire.start(apps.MOUSEPAD)
    os.kill(computer.pid_of("carrel-helper"), signal.SIGKILL)
    wire.process.kill()
    wait_until(lambda: not idlers.all(), "the teardown")
    wait_until(lambda: helper("sweep", env=wire.env).returncode == 0 and not wire.leftovers())


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo Welcome; cat", "printed a line that names neither a computer nor an error"),
        ("exec tr '\\0' x < /dev/zero", "printed a line that names neither"),
        ('echo \'{"base_url": "file:///x", "mcp_url": 3}\'', "printed a line that names neither"),
        ("echo 'out of luck' >&2; exit 3", "exited with status 3, and last said: out of luck"),
        ('exec /usr/bin/python3 -I -S "$@"', "agent_env does not import with /usr/bin/python3"),
    ],
    ids=["rubbish", "endless", "wrong members", "early death", "not installed"],
)
def test_a_python_that_misbehaves(servers, tmp_path, script, cause):
    error = failed_start(servers(env=agentenv.pretended(tmp_path, script)))
    assert (error.code, cause in error.message) == ("execution_failure", True), error.message


def test_the_interpreter_rule(servers, tmp_path):
    def python(name):
        return f"#!/bin/sh\necho '{json.dumps({'error': name})}'; exit 2"

    write_files(tmp_path, {"bin/python3": python("beside"), "own/python3.12": python("named")})
    write_files(tmp_path, {"own/pypy": python("not a Python"), "lonely/agent-env": "#!/bin/sh\n"})
    (tmp_path / "link").symlink_to("bin/agent-env")
    server = servers(env={"CARREL_PROVIDER": None, "REA_AGENT_ENV_COMMAND": tmp_path / "link"})
    for first_line, chosen in {
        f"#!{tmp_path}/own/python3.12": "named",
        f"#!{tmp_path}/own/python3.12 -I": "beside",
        f"#!{tmp_path}/own/python-gone": "beside",
        f"#!{tmp_path}/own/pypy": "beside",
        "#!/usr/bin/env python3": "beside",
    }.items():
        write_files(tmp_path, {"bin/agent-env": f"{first_line}\n"})
        assert failed_start(server).message.endswith(f"up: {chosen}."), first_line

    for command, cause in {
        None: "is not set",
        "agent-env": "is a relative path",
        tmp_path / "gone": "cannot be read: No such file",
        tmp_path / "bin": "cannot be read: Is a directory",
        tmp_path / "lonely/agent-env": "names no Python",
    }.items():
        error = failed_start(servers(env={"REA_AGENT_ENV_COMMAND": command}), provider="agentenv")
        assert error.code == "capability_unavailable"
        assert re.match(f"REA_AGENT_ENV_COMMAND .*{cause}", error.message)


def test_what_auto_takes_and_what_is_refused(servers, tmp_path):
    theirs = apps.bundle(agentenv.foreign_bundle(tmp_path / "theirs"))
    ours = apps.bundle(write_bundle(tmp_path / "ours", bare={}))
    unset = servers(env={"CARREL_PROVIDER": None})
    assert "set REA_AGENT_ENV_COMMAND" in failed_start(unset, theirs).message

    server = servers(env=agentenv.pretended(tmp_path, 'echo "got $2" >&2'))
    assert failed_start(server, theirs).message.endswith(f"got {tmp_path}/theirs")
    assert "runs its Python" in failed_start(server, theirs, provider="local").message
    assert "app.json" in failed_start(server, ours, provider="agentenv").message
    for option in (
        {"screen": "800x600"},
        {"network": "none"},
        {"base": "debian-12"},
        {"timezone": "UTC"},
        {"locale": "de_DE"},
    ):
        assert f"cannot honour {next(iter(option))}" in failed_start(server, **option).message
    assert server.start(ours).started["provider"] == "local"


def test_doctor_looks_into_the_installed_release(tmp_path):
    rows = json.loads(helper("doctor", "--json", env=agentenv.installed(tmp_path)).stdout)
    found = {row["check"]: row for row in rows if row["provider"] == "agentenv"}
    assert found["Python"]["detail"].startswith(f"{VENV.resolve()}/bin/python")
    assert re.fullmatch(r"[\d.]+", found["framework"]["detail"])
    assert (found["computer apps"]["state"] == "ok") == agentenv.has_computer_apps()
