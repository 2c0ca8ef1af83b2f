"""The docker provider on other engines than the usual Docker: Podman, and Docker's snap."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import ToolError, apps, engine, need, wait_until
from harness.cache import helper, write_bundle
from harness.debian import write_files
from harness.engine import docker

# A snap has a /tmp of its own, and cannot see the hidden folders of the home.
CONFINE = """mount -t tmpfs tmpfs /tmp
for folder in "$HOME"/.[!.]*/; do mount -t tmpfs -o ro tmpfs "$folder" 2> /dev/null; done
cd /
exec "$@"
"""

# AppArmor will not move a process with no-new-privileges from the snap's profile to a container's.
SNAP_CLI = """#!/bin/sh
case " $* " in *no-new-privileges*)
    echo 'exec /usr/bin/sh: operation not permitted' >&2
    exit 255
esac
exec {confined} "$@"
"""


def confined(*command) -> list[str]:
    return ["unshare", "--mount", "sh", "-c", CONFINE, "sh", *map(str, command)]


def snap_cli(folder: Path, *options: str) -> Path:
    script = SNAP_CLI.format(confined=shlex.join(confined(shutil.which("docker"), *options)))
    return write_files(folder, {"snap/bin/docker": script}) / "snap/bin/docker"


@contextmanager
def daemon(command, socket: Path):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            ask = ["docker", f"--host=unix://{socket}", "version"]
            wait_until(lambda: subprocess.run(ask, capture_output=True).returncode == 0)
            yield f"unix://{socket}"
        finally:
            process.terminate()


def use_a_computer(env, servers, site, tmp_path, cli="docker"):
    """Builds an image with a download and a script, and tries what differs between engines."""
    env = env | {"CARREL_DISK_MIB": 32}
    install = {"downloads": [{**site.download("file", os.urandom(8)), "to": "file"}]}
    install["run"] = [{"script": "set-up.sh"}]
    files = {"envs/app/set-up.sh": "tail -n +3 /proc/net/dev | cut -d: -f1 > /usr/share/seen\n"}
    bundle = write_bundle(tmp_path / "bundle", files, app={"install": install})
    server = servers(env=env)
    computer = server.start(apps.bundle(bundle))

    def says(script):
        done = computer.run("sh", "-c", script)
        return done["stdout"].strip() + done["stderr"]

    assert says("cat /usr/share/seen") == says("tail -n +3 /proc/net/dev | cut -d: -f1") == "lo"
    assert says("id -un; hostname") == "user\ncarrel"
    assert says("grep -E 'CapEff|NoNewPrivs' /proc/self/status | cut -f2") == "0" * 16 + "\n1"
    assert "Read-only" in says("touch /usr/file")
    for folder in ("/home/user", "/tmp", "/var/tmp", "/run", "/dev/shm"):
        assert says(f"cp /bin/echo {folder}/e && {folder}/e runs") == "runs"
        assert "No space left" in says(f"head -c 33M /dev/zero > {folder}/e; rm {folder}/e")

    editor = server.start(apps.opened(apps.MOUSEPAD))
    editor.act("type", text="Héllo", settle=True)
    wait_until(lambda: "Héllo" in str(editor.inspect("elements", query="text")), "the text")
    assert computer.close()["teardown"] == "docker"
    pruned = [row["content"] for row in json.loads(engine.succeed("prune", "--json", env=env))]
    assert "the app app" in pruned and "mousepad" not in pruned
    assert editor.close()["teardown"] == "docker"
    for gone in (computer, editor):
        assert gone.started["sandbox_id"] not in docker("ps", "-a", cli=cli)


@pytest.mark.xdist_group("docker")
def test_the_cli_of_dockers_snap(docker_env, servers, site, tmp_path):
    need(os.geteuid() == 0, "root, to give the CLI its own mounts", could_have=False)
    env = docker_env | {"REA_DOCKER_COMMAND": snap_cli(tmp_path)}
    use_a_computer(env, servers, site, tmp_path)


@pytest.mark.slow
def test_the_cli_and_the_daemon_of_dockers_snap(servers, site, tmp_path):
    need(os.geteuid() == 0, "root, to run a Docker daemon", could_have=False)
    need(shutil.which("dockerd"), "dockerd")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        socket, settings = Path(home, "socket"), write_files(Path(home), {"daemon.json": "{}"})
        command = ["dockerd", f"--config-file={settings}/daemon.json", f"--host=unix://{socket}"]
        command += [f"--data-root={home}/data", f"--exec-root={home}/run", f"--pidfile={home}/pid"]
        command += ["--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"]
        with daemon(confined(*command), socket) as address:
            cli = snap_cli(tmp_path, f"--host={address}")
            with engine.cache_with_mousepad(tmp_path, cli) as env:
                use_a_computer(env, servers, site, tmp_path, cli)


@pytest.fixture(scope="module")
def podman_env():
    """Podman with a store of its own. It is rootless if the tests are."""
    need(shutil.which("podman"), "Podman")
    folder = Path(tempfile.mkdtemp(prefix="podman-", dir="/var/tmp"))
    command = [shutil.which("podman"), f"--root={folder}/store", f"--runroot={folder}/run"]
    command += ["--storage-driver=overlay"]
    write_files(folder, {"podman": f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'})
    try:
        with engine.cache_with_mousepad(folder, folder / "podman") as env:
            yield env
    finally:
        as_owner = [] if os.geteuid() == 0 else [*command, "unshare"]
        script = 'umount "$0/store/overlay" 2> /dev/null; rm -rf "$0"'
        subprocess.run([*as_owner, "sh", "-c", script, folder], capture_output=True)


@pytest.mark.slow
@pytest.mark.xdist_group("podman")
def test_podman_is_found_where_there_is_no_docker(podman_env, servers, site, tmp_path):
    cli = podman_env["REA_DOCKER_COMMAND"]
    only_podman = tmp_path / "bin"
    only_podman.mkdir()
    path = shlex.quote(os.environ["PATH"])
    write_files(only_podman, {"podman": f'#!/bin/sh\nPATH={path} exec {cli} "$@"\n'})
    for program in ("sh", "apt-get", "apt-config"):
        (only_podman / program).symlink_to(shutil.which(program))
    env = podman_env | {"REA_DOCKER_COMMAND": "", "PATH": only_podman}
    use_a_computer(env, servers, site, tmp_path, cli)
    found = json.loads(helper("doctor", "--json", env=env).stdout)
    [row] = [row for row in found if (row["provider"], row["check"]) == ("docker", "engine")]
    assert row["state"] == "ok" and row["detail"].startswith("Podman ")


@pytest.mark.slow
@pytest.mark.xdist_group("podman")
def test_podman_behind_dockers_cli(podman_env, servers, site, tmp_path):
    need(shutil.which("docker"), "the Docker CLI")
    cli = podman_env["REA_DOCKER_COMMAND"]
    socket = cli.with_name("socket")
    with daemon([cli, "system", "service", "--time=0", f"unix://{socket}"], socket) as address:
        env = podman_env | {"REA_DOCKER_COMMAND": shutil.which("docker"), "DOCKER_HOST": address}
        try:
            use_a_computer(env, servers, site, tmp_path, cli)
        except ToolError as error:
            assert "Set REA_DOCKER_COMMAND to the absolute path of podman" in error.message
            pytest.skip("this Podman cannot build for this Docker CLI, and carrel says so")
