"""Builds are shared, survive being cut short, and leave the cache whole."""

import json
import os
import pty
import signal
import subprocess
import time
import uuid
from pathlib import Path

import pytest
from harness import (
    LIBEXEC,
    Computer,
    Operator,
    ToolError,
    alive,
    apps,
    descendants,
    engine,
    wait_until,
)
from harness.cache import helper, local_findings, write_bundle
from harness.debian import Package

START = "start_build_computer"


@pytest.fixture
def bare(tmp_path):
    return apps.bundle(write_bundle(tmp_path / "bare", bare={}))


def with_downloads(folder, site, *names, **install):
    downloads = [{**site.download(name, name.encode()), "to": name} for name in names]
    declaration = {"install": {"downloads": downloads, **install}}
    return apps.bundle(write_bundle(folder, app=declaration))


def pid_running(server, *words):
    found = [pid for pid, argv in server.processes().items() if argv[: len(words)] == list(words)]
    return found[0] if found else None


def test_four_starts_build_once_and_a_cached_app_does_not_wait(cache, servers, site, bare):
    app = Package()
    source = {"kind": "request", "desktop_entry": app.name, "install": site.package_file(app)}
    gate = site.hold(f"{app.name}.deb")
    pair = [servers(env=cache.env), servers(env=cache.env)]
    pair[0].start(bare).close()

    waiting = set()

    def begin(index):
        def on_progress(_, message):
            if "Waiting for another build" in message:
                waiting.add(index)

        return pair[index % 2].begin(START, on_progress, source=source)

    starts = [begin(index) for index in range(4)]
    wait_until(lambda: site.requests and len(waiting) == 3, "three starts to say that they wait")
    assert pair[1].start(bare).run("true")["exit_code"] == 0
    assert not any(start.done() for start in starts)

    gate.set()
    assert len({start.result()["computer_id"] for start in starts}) == 4
    assert site.requests == [f"{app.name}.deb"]
    assert cache.contents().count(f"{app.name}.deb") == 1


def workshops(server):
    return [pid for pid, argv in server.processes().items() if argv[1:2] == ["build"]]


def cancel(wire, request_id):
    """Cancels a start, and waits until nothing is left of it but its build."""
    wire.cancel(request_id)
    wait_until(lambda: all(path.name.startswith("ahead-") for path in wire.run_dir.iterdir()))


ON_DOCKER = pytest.param("docker", marks=[pytest.mark.slow, pytest.mark.xdist_group("docker")])


@pytest.fixture(params=["local", ON_DOCKER])
def env(request):
    if request.param == "local":
        return request.getfixturevalue("cache").env
    return request.getfixturevalue("docker_env")


def with_slow_script(folder, text=""):
    """Its script runs until the `sleep` of this test's own is killed."""
    sleep = ["sleep", f"600.{uuid.uuid4().int % 10**9}"]
    files = {"envs/app/slow.sh": f"{' '.join(sleep)} & wait; {text or 'echo once >> /ran'}\n"}
    bundle = write_bundle(folder, files, app={"install": {"run": [{"script": "slow.sh"}]}})

    def sleepers():
        return [pid for pid, argv in descendants(1).items() if argv == sleep]

    return apps.bundle(bundle), sleepers


def test_a_retry_joins_the_build_of_a_cancelled_start(env, servers, tmp_path):
    source, sleepers = with_slow_script(tmp_path)
    wire = servers(wire=True, env=env)
    first = wire.begin(START, source=source)
    [sleeper] = wait_until(sleepers, "the script", timeout=300)
    cancel(wire, first)
    assert wire.call("list_build_computers")["computers"] == []

    retry = wire.begin(START, source=source)
    wait_until(lambda: "Waiting for another build" in str(Operator(wire).json("status")))
    assert sleepers() == [sleeper] and len(workshops(wire)) == 1
    os.kill(sleeper, signal.SIGKILL)
    assert Computer(wire, wire.result(retry)).read("/ran") == "once\n"
    wait_until(lambda: not workshops(wire), "the build's end")


def test_a_retry_gets_the_error_of_the_build_that_it_joined(cache, servers, tmp_path):
    source, sleepers = with_slow_script(tmp_path, "echo no licence >&2; exit 3")
    wire = servers(wire=True, env=cache.env)
    first = wire.begin(START, source=source)
    [sleeper] = wait_until(sleepers, "the script")
    cancel(wire, first)
    retry = wire.begin(START, source=source)
    wait_until(lambda: "Waiting for another build" in str(Operator(wire).json("status")))
    os.kill(sleeper, signal.SIGKILL)
    with pytest.raises(ToolError, match=r"Running slow.sh failed.*no licence"):
        wire.result(retry)


def test_a_build_that_nobody_waits_for_is_finished_and_cached(cache, servers, tmp_path):
    source, sleepers = with_slow_script(tmp_path)
    wire = servers(wire=True, env=cache.env)
    request_id = wire.begin(START, source=source)
    [sleeper] = wait_until(sleepers, "the script")
    cancel(wire, request_id)
    os.kill(sleeper, signal.SIGKILL)
    wire.processes()
    wire.await_nothing_left()
    assert wire.start(source).read("/ran") == "once\n"


@pytest.mark.parametrize("end", ["grace", "stdin", "SIGKILL"])
def test_a_cancelled_build_stops_and_leaves_nothing(env, servers, tmp_path, end):
    source, sleepers = with_slow_script(tmp_path)
    wire = servers(wire=True, env=env | ({"CARREL_BUILD_GRACE_S": 2} if end == "grace" else {}))
    request_id = wire.begin(START, source=source)
    wait_until(sleepers, "the script", timeout=300)
    [record] = wire.run_dir.glob("ahead-*/plan.json")
    on_docker = env["CARREL_PROVIDER"] == "docker"
    sandbox = on_docker and json.loads(record.with_name("sandbox.json").read_text())["sandbox_id"]
    wire.processes()
    cancel(wire, request_id)
    if end != "grace":
        assert sleepers()
        wire.stop() if end == "stdin" else wire.process.kill()
    wire.await_nothing_left()
    assert not sleepers() and not list(Path(env["CARREL_CACHE_DIR"]).glob("building/*"))
    assert not on_docker or engine.containers(sandbox) == []


@pytest.mark.slow
def test_the_grace_is_five_minutes(cache, servers, tmp_path):
    source, sleepers = with_slow_script(tmp_path)
    wire = servers(wire=True, env=cache.env)
    request_id = wire.begin(START, source=source)
    wait_until(sleepers, "the script")
    began = time.monotonic()
    cancel(wire, request_id)
    wait_until(lambda: not sleepers(), "the build to stop", timeout=360)
    assert time.monotonic() - began >= 300


def test_a_waiting_start_takes_over_a_build_whose_server_ends(cache, servers, site, tmp_path):
    source = with_downloads(tmp_path, site, "first", "second")
    gate = site.hold("second")
    doomed, server = servers(wire=True, env=cache.env), servers(env=cache.env)
    doomed.begin(START, source=source)
    wait_until(lambda: "second" in site.requests)
    said = []
    heir = server.begin(START, lambda _, message: said.append(message), source=source)
    wait_until(lambda: any("Waiting for another build" in message for message in said))

    doomed.stop()
    wait_until(lambda: site.requests.count("second") == 2, "the second start to build")
    gate.set()
    computer_id = heir.result()["computer_id"]
    done = server.call(
        "run_on_build_computer",
        computer_id=computer_id,
        argv=["cat", "first", "second"],
        cwd="/opt/agentenv/apps/app",
    )
    assert done["stdout"] == "firstsecond"
    assert site.requests.count("first") == 1, "a finished download was fetched again"


@pytest.mark.parametrize("how", ["cancel", "kill the helper", "kill the build", "kill the server"])
def test_a_build_cut_short_in_an_install_leaves_nothing(cache, servers, site, tmp_path, how):
    source = with_downloads(tmp_path, site, "file", run=[{"script": "slow.sh"}])
    (tmp_path / "envs/app/slow.sh").write_text("touch /half-made; sleep 600 & wait; true\n")
    wire = servers(wire=True, env=cache.env | {"CARREL_BUILD_GRACE_S": 0})
    before = cache.contents()
    request_id = wire.begin(START, source=source)
    sleeper = wait_until(lambda: pid_running(wire, "sleep", "600"), "the script")
    assert Path(f"/proc/{sleeper}").stat().st_uid not in (0, os.getuid())
    cache.rows("prune")
    assert "the desktop" in cache.contents() and cache.unfinished(), "a live build was pruned"

    if how == "cancel":
        wire.cancel(request_id)
    elif how == "kill the server":
        wire.process.kill()
    else:
        role = "up" if how == "kill the helper" else "build"
        os.kill(pid_running(wire, str(LIBEXEC / "carrel-helper"), role), signal.SIGKILL)
        with pytest.raises(ToolError):
            wire.result(request_id)
    wait_until(lambda: not alive(sleeper) and not cache.unfinished(), "the clean-up")
    assert set(cache.contents()) - set(before) == {"the download file of app", "the app app"}

    retry = servers(wire=True, env=cache.env)
    request_id = retry.begin(START, source=source)
    os.kill(wait_until(lambda: pid_running(retry, "sleep", "600")), signal.SIGKILL)
    assert retry.result(request_id)["environment"] == "app"
    assert site.requests == ["file"]


def test_prune_spares_what_is_in_use(cache, servers, bare, tmp_path):
    server = servers(env=cache.env)
    server.start(apps.bundle(write_bundle(tmp_path / "idle", idle={}))).close()
    live = server.start(bare)
    assert {row["content"] for row in cache.rows() if row["in_use"]} == {
        live.started["base"],
        "the desktop",
        "the app bare",
    }

    removed = [row["content"] for row in cache.rows("prune")]
    assert "the app idle" in removed and "the app bare" not in removed
    assert all(row["in_use"] for row in cache.rows()) and len(cache.rows()) == 3
    assert live.run("ls", "-A", "/opt/agentenv/apps/bare")["stdout"] == ".agentenv\n"

    live.close()
    assert len(cache.rows("prune")) == 3
    assert [path for area in cache.path.iterdir() for path in area.iterdir()] == []


def make_as_carrel_does(folder):
    folder.mkdir(mode=0o700)
    (folder / ".carrel-run").touch()


def bring_up(folder, source, env):
    """A helper with no server above it."""
    make_as_carrel_does(folder)
    (folder / "plan.json").write_text(json.dumps({"source": source}))
    command = [LIBEXEC / "carrel-helper", "up", folder]
    env = {**os.environ, **env}
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
    assert "socket" in json.loads(process.stdout.readline())
    return process, json.loads((folder / "sandbox.json").read_text())


def test_remove_and_sweep_take_only_their_own(cache, servers, bare):
    server = servers(env=cache.env)
    owned = server.start(bare)
    env = {**cache.env, "CARREL_RUN_DIR": str(server.run_dir)}

    stuck, old = (server.run_dir / str(uuid.uuid4()) for _ in range(2))

    # A stopped helper can do nothing for its computer.
    for command in [["remove", stuck], ["sweep"]]:
        process, record = bring_up(stuck, bare, env)
        with process:
            process.send_signal(signal.SIGSTOP)
            inside = [record["pid"], *descendants(record["pid"])]
            done = helper(*command, env=env)
            process.send_signal(signal.SIGCONT)
            assert done.returncode == 0
            assert command == ["sweep"] or json.loads(done.stdout) == {"teardown": "kill"}
            assert not any(map(alive, inside))
            assert not Path(record.get("cgroup", "/none")).exists()
        assert not stuck.exists()

    # The recorded pid now belongs to another process.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        make_as_carrel_does(old)
        (old / "sandbox.json").write_text(json.dumps(record | {"pid": bystander.pid}))
        assert helper("sweep", env=env).returncode == 0
        assert bystander.poll() is None and not old.exists()
    assert owned.run("true")["exit_code"] == 0


def test_prepare_draws_a_bar_and_the_start_then_builds_nothing(cache, servers, site):
    app = Package()
    source = {"kind": "request", "desktop_entry": app.name, "install": site.package_file(app)}
    terminal, other_end = pty.openpty()
    command = [LIBEXEC / "carrel-helper", "prepare", json.dumps(source)]
    env = {**os.environ, **cache.env, "TERM": "xterm"}
    drawn = b""
    with subprocess.Popen(command, env=env, stdout=other_end, stderr=other_end) as process:
        os.close(other_end)
        with open(terminal, "rb", buffering=0) as screen, pytest.raises(OSError):
            while True:
                drawn += screen.read(4096)
    assert process.returncode == 0
    assert "█" in drawn.decode() and f"✓ Installing {app.name}.deb" in drawn.decode()
    assert f"The image of {app.name} is ready" in drawn.decode()

    prepared = cache.contents()
    servers(env=cache.env).start(source)
    assert cache.contents() == prepared and len(site.requests) == 1

    heading, *lines = helper("images", env=cache.env).stdout.splitlines()
    assert any(line[heading.index("CONTENT") :].strip() == f"{app.name}.deb" for line in lines)


def test_doctor_names_what_is_missing_and_the_command_that_mends_it(cache):
    assert "broken" not in [row["state"] for row in local_findings(cache.env).values()]
    lacking = local_findings({**cache.env, "PATH": "/nowhere"})
    assert lacking["base"]["state"] == "limited", "since the base is cached"
    assert "apt-get install mmdebstrap" in lacking["base"]["detail"]
    assert lacking["outbound network"]["state"] == "limited"
