"""What is particular to the docker provider: its images, its engine, and what it leaves there."""

import json
import os
import signal
import socket
import subprocess
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from harness import BUILD, ToolError, apps, engine, failed_start, wait_until
from harness.cache import helper, write_bundle
from harness.debian import Package
from harness.engine import SECRET, containers, docker

pytestmark = pytest.mark.xdist_group("docker")


def rows(env, command="images") -> list[dict]:
    listed = json.loads(engine.succeed(command, "--json", env=env))
    return [row for row in listed if row["provider"] == "docker"]


def inspect(computer) -> dict:
    return json.loads(docker("inspect", *containers(computer.started["sandbox_id"])))[0]


def state(server) -> str:
    return server.call("list_build_computers")["computers"][0]["state"]


def test_the_container_is_closed_in_and_its_image_holds_no_secret(docker_env, servers):
    caps = {"CARREL_MEMORY_MIB": 700, "CARREL_MAX_PROCESSES": 300, "CARREL_CPUS": 1.5}
    computer = servers(env=docker_env | caps).start(apps.MOUSEPAD)
    container = inspect(computer)
    host = container["HostConfig"]
    assert (container["Mounts"], host["Binds"], host["PortBindings"]) == ([], None, {})
    assert (host["Memory"], host["PidsLimit"]) == (700 << 20, 300)
    assert host["CpuQuota"] == 150_000

    image = container["Config"]["Image"]
    assert SECRET not in docker("inspect", image) + docker("history", "--no-trunc", image)
    assert json.loads(docker("inspect", image))[0]["Config"]["Labels"][engine.LABEL] == ""
    search = f"grep -rl {SECRET} /etc /root /run /tmp /var/log /var/lib/apt /opt/agentenv; true"
    assert docker("run", "--rm", "--network=none", image, "sh", "-c", search) == ""

    used = [row for row in rows(docker_env) if row["in_use"]]
    assert [row["content"] for row in used] == [
        "the desktop",
        "mousepad",
        "the app mousepad",
        "carrel's guest",
    ]
    assert [row.get("parent") for row in used] == [None, *(row["id"] for row in used[:-1])]


def test_streams_are_reused_and_outlast_the_driver(docker_env, servers):
    server = servers(env=docker_env)
    computer = server.start(apps.MOUSEPAD)

    def streams():
        return {pid for pid, argv in server.processes().items() if argv[-1:] == ["relay"]}

    before = streams()
    assert len(before) == 2, "one in use, and one ready"
    for _ in range(20):
        computer.act("screenshot")
    assert streams() == before

    with pytest.raises(ToolError):
        computer.run("sh", "-c", 'kill -KILL "$PPID"')  # the driver
    assert computer.act("screenshot").image.size == (1280, 800)
    wait_until(lambda: len(streams()) == 2 and streams() != before, "a new spare")


def test_a_commit_that_was_cancelled_is_not_trusted(docker_env, servers, tmp_path):
    printed = tmp_path / "printed"
    cli = engine.cli_with(tmp_path, commit=f'"$docker" "$@" > {printed}; exec sleep 600')
    server = servers(env=docker_env | {"REA_DOCKER_COMMAND": cli, "CARREL_BUILD_GRACE_S": 0})
    bundle = write_bundle(tmp_path / "bundle", cancelled={})
    start = server.begin("start_build_computer", source=apps.bundle(bundle))
    image = wait_until(lambda: printed.exists() and printed.read_text().strip(), timeout=300)
    server.processes()
    start.cancel()
    server.await_nothing_left()
    assert "the app cancelled" not in [row["content"] for row in rows(docker_env)]

    server.start(apps.MOUSEPAD)
    assert image in docker("images", "-aq", "--no-trunc")
    rows(docker_env, "prune")
    assert image not in docker("images", "-aq", "--no-trunc")


def test_build_cancel_resume_and_prune(docker_env, relay, servers, site):
    """Through TCP, so nothing can depend on the engine seeing this host's files."""
    interfaces = "(tail -n +3 /proc/net/dev | cut -d: -f1; ls /run/build/host) > /usr/share/seen"
    package = Package(files={"DEBIAN/postinst": f"#!/bin/sh\n{interfaces}\n"})
    install = site.package_file(package)
    source = {
        "kind": "request",
        "desktop_entry": package.name,
        "electron": True,
        "install": install,
    }
    env = docker_env | {"DOCKER_HOST": relay.address, "CARREL_BUILD_GRACE_S": 0}
    first, second = servers(env=env), servers(env=env)
    kept = first.start(apps.MOUSEPAD)

    gate = site.hold(f"{package.name}.deb")
    cancelled = first.begin("start_build_computer", source=source)
    wait_until(lambda: site.requests, "the download")
    [folder] = first.run_dir.glob("ahead-*")
    builder = json.loads((folder / "sandbox.json").read_text())["sandbox_id"]
    assert len(containers(builder)) == 1

    lines = []
    waiting = second.begin(
        "start_build_computer", lambda _, line: lines.append(line), source=source
    )
    wait_until(lambda: any("Waiting for another start to build" in line for line in lines))
    cancelled.cancel()
    wait_until(lambda: not folder.exists(), "the cancelled start's teardown")
    assert containers(builder) == []
    gate.set()

    built = {"computer_id": waiting.result()["computer_id"]}
    files = ["/usr/share/seen", f"/usr/share/applications/{package.name}.desktop"]
    seen = second.call("run_on_build_computer", argv=["cat", *files], **built)["stdout"]
    assert seen.split()[:2] == ["lo", "[Desktop"], "an install has no network, and no credentials"
    assert f"Exec={package.name} --no-sandbox --own" in seen
    second.call("close_build_computer", **built)

    pruned = [row["content"] for row in rows(env, "prune")]
    assert {f"{package.name}.deb", f"the app {package.name}"} <= set(pruned)
    assert [row["in_use"] for row in rows(env)] == [True] * 4
    assert kept.run("true")["exit_code"] == 0


def test_prune_and_close_spare_what_a_user_made_from_ours(docker_env, servers):
    computer = servers(env=docker_env).start(apps.MOUSEPAD)
    [container] = containers(computer.started["sandbox_id"])
    repository = inspect(computer)["Config"]["Image"].split(":")[0]
    notes = Path(docker_env["CARREL_CACHE_DIR"], "docker", "Dockerfile")
    notes.write_text("FROM scratch\n")
    with ExitStack() as made:
        volume = docker("volume", "create", f"{repository}-notes")
        made.callback(docker, "volume", "rm", "--force", volume)
        unused, used = (docker("commit", "--message", word, container) for word in "ab")
        made.callback(subprocess.run, ["docker", "rmi", "--no-prune", unused, used])
        own = docker("create", "--network=none", used, "true")
        made.callback(subprocess.run, ["docker", "rm", own])

        computer.close()
        rows(docker_env, "prune")
        assert own in docker("ps", "-aq", "--no-trunc")
        assert unused in docker("images", "-aq", "--no-trunc")
        assert volume in docker("volume", "ls", "-q") and notes.exists()


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["/opt/carrel/carrel-guest", "/usr/bin/dash", "/usr/bin/Xvfb"])
def test_a_damaged_image_is_built_again(docker_env, servers, tmp_path, lost):
    """The engine's storage is not ours to damage, so an image that lacks a file takes the name."""
    server = servers(env=docker_env)
    source = apps.bundle(write_bundle(tmp_path, damaged={}))
    computer = server.start(source)
    image = inspect(computer)["Config"]["Image"]
    computer.close()
    name = f"carrel-test-{uuid.uuid4().hex}"
    docker("run", "--name", name, "--network=none", image, "rm", lost)
    damaged = docker("commit", name, image)
    docker("rm", name)
    try:
        if not lost.endswith("dash"):  # the container does start, so this start is lost
            with suppress(ToolError):
                server.start(source)
        assert server.start(source).run("test", "-x", lost)["exit_code"] == 0
    finally:
        subprocess.run(["docker", "rmi", "--no-prune", damaged], capture_output=True)


def test_a_failed_download_names_its_cause(docker_env, servers, site):
    install = site.package_file(Package()) | {"sha256": uuid.uuid4().hex * 2}
    source = {"kind": "request", "desktop_entry": "notes", "install": install}
    assert f"not {install['sha256']}" in failed_start(servers(env=docker_env), source).message


@pytest.mark.parametrize("fault", ["no CLI", "relative CLI", "no engine", "no base"])
def test_a_missing_part_is_named(servers, tmp_path, fault):
    address = f"unix://{engine.need_engine()}"
    offline = engine.cli_with(tmp_path, images="", pull="echo 'no such host' >&2; exit 1")
    settings, cause = {
        "no CLI": ({"PATH": tmp_path / "bin"}, "There is no Docker CLI on PATH"),
        "relative CLI": ({"REA_DOCKER_COMMAND": "docker"}, "is not the absolute path"),
        "no engine": ({"DOCKER_HOST": f"unix://{tmp_path}/none"}, "engine cannot be reached"),
        "no base": ({"REA_DOCKER_COMMAND": offline}, "could not pull it: `docker pull` exited"),
    }[fault]
    env = {"CARREL_PROVIDER": "docker", "CARREL_CACHE_DIR": tmp_path / "cache"}
    env |= {"DOCKER_HOST": address, **settings}
    error = failed_start(servers(wire=True, env=env))
    assert (error.code, cause in error.message) == ("capability_unavailable", True), error.message

    found = json.loads(helper("doctor", "--json", env=env).stdout)
    broken = [r["detail"] for r in found if (r["provider"], r["state"]) == ("docker", "broken")]
    assert [cause in detail for detail in broken] == ([] if fault == "no base" else [True])


def test_a_silent_engine_does_not_hold_up_a_cancel(servers, tmp_path):
    engine.need_engine()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"DOCKER_HOST": f"tcp://127.0.0.1:{silent.getsockname()[1]}"}
        server = servers(env=env | {"CARREL_CACHE_DIR": tmp_path})
        start = server.begin("start_build_computer", source=apps.MOUSEPAD, provider="docker")
        with silent.accept()[0]:
            server.processes()
            start.cancel()
            wait_until(lambda: not server.leftovers(), "the teardown", timeout=20)


def test_outbound_needs_a_named_network(docker_env, servers):
    error = failed_start(servers(env=docker_env), network="outbound")
    assert (error.code, "CARREL_DOCKER_NETWORK" in error.message) == (
        "capability_unavailable",
        True,
    )

    name = f"carrel-test-{uuid.uuid4().hex}"
    server = servers(env=docker_env | {"CARREL_DOCKER_NETWORK": name})
    assert f"network {name} not found" in failed_start(server, network="outbound").message
    docker("network", "create", "--internal", name)
    try:
        computer = server.start(apps.MOUSEPAD, network="outbound")
        assert list(inspect(computer)["NetworkSettings"]["Networks"]) == [name]
    finally:
        server.stop()
        server.await_nothing_left()
        docker("network", "rm", name)


def test_with_the_engine_cut_off_a_close_names_what_is_left(docker_env, relay, servers):
    server = servers(env=docker_env | {"DOCKER_HOST": relay.address})
    computer = server.start(apps.MOUSEPAD)
    sandbox_id = computer.started["sandbox_id"]
    [container] = containers(sandbox_id)
    engine.pause(computer)  # or it would end by itself, at the end of its stdin
    relay.cut()
    wait_until(lambda: state(server) == "lost", "the loss")
    with pytest.raises(ToolError, match="Docker engine was lost"):
        computer.act("screenshot")
    with pytest.raises(ToolError) as caught:
        computer.close()
    assert caught.value.code == "cleanup_incomplete"
    assert caught.value.details["resources"] == [f"containers labelled {engine.LABEL}={sandbox_id}"]
    assert containers(sandbox_id) == [container]

    relay.mend()
    assert computer.close()["teardown"] == "container_label"
    assert containers(sandbox_id) == []


def test_a_removed_container_is_a_lost_computer(docker_env, servers):
    server = servers(env=docker_env)
    computer = server.start(apps.MOUSEPAD)
    docker("rm", "-f", *containers(computer.started["sandbox_id"]))
    wait_until(lambda: state(server) == "lost", "the loss")
    with pytest.raises(ToolError, match=r"The container ended.* status 137"):
        computer.act("screenshot")
    assert computer.close()["teardown"] == "docker"


def test_a_sweep_removes_only_what_a_killed_server_left(docker_env, servers):
    wire = servers(env=docker_env, wire=True)
    living = servers(env=docker_env | {"CARREL_RUN_DIR": wire.run_dir})
    doomed, kept = wire.start(apps.MOUSEPAD), living.start(apps.MOUSEPAD)
    engine.pause(doomed)
    pids = [doomed.pid_of("carrel-actor"), doomed.pid_of("carrel-helper"), wire.pid]
    wire.process.send_signal(signal.SIGSTOP)
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    wire.process.wait()
    assert containers(doomed.started["sandbox_id"])

    # The record, not the sweeper's own settings, says which engine has the container.
    elsewhere = wire.env | {"DOCKER_HOST": f"unix://{wire.folder}/none"}
    wait_until(lambda: helper("sweep", env=elsewhere) and not doomed.folder.exists(), "the sweep")
    assert containers(doomed.started["sandbox_id"]) == []
    assert kept.run("true")["exit_code"] == 0
    assert kept.close()["teardown"] == "docker"


def test_auto_takes_docker_where_user_namespaces_are_forbidden(docker_env, servers):
    script = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$0"'
    command = ["unshare", "--user", "--map-root-user", "sh", "-c", script, BUILD / "carrel"]
    server = servers(env=docker_env | {"CARREL_PROVIDER": None}, command=command)
    assert server.start(apps.MOUSEPAD).started["provider"] == "docker"


@pytest.mark.slow
def test_a_build_from_the_bare_release(docker_env, servers, tmp_path):
    base = engine.Base()
    bare = f"carrel-test-bare:{uuid.uuid4().hex}"
    renaming = (
        f'for word; do shift; [ "$word" != {base.image} ] || word={bare}; '
        'set -- "$@" "$word"; done; exec "$docker" "$@"'
    )
    pull = engine.import_command(tmp_path, bare, base.release)
    cli = engine.cli_with(tmp_path, pull=pull, images=renaming, image=renaming, run=renaming)
    env = docker_env | {"CARREL_CACHE_DIR": tmp_path / "cache", "REA_DOCKER_COMMAND": cli}
    try:
        computer = servers(env=env).start(apps.opened(apps.MOUSEPAD))
        assert [window["class"] for window in computer.inspect("windows")["windows"]] == [
            "Mousepad"
        ]
        computer.close()
    finally:
        engine.succeed("prune", env=env)
        docker("rmi", bare)
