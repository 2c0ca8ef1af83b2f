"""One suite, on each way of making a computer that runs carrel's guest."""

import os
import random
import signal
import tarfile

import pytest
from harness import ToolError, apps, descendants, engine, wait_until

pytestmark = pytest.mark.xdist_group("docker")

TEXT = "Héllo, 東京 😀\nsecond line"


@pytest.fixture(params=["local", "docker", "docker-by-tcp"])
def env(request):
    if request.param == "local":
        return {"CARREL_PROVIDER": "local"}
    env = request.getfixturevalue("docker_env")
    if request.param == "docker":
        return env
    return env | {"DOCKER_HOST": request.getfixturevalue("relay").address}


def shown_text(computer):
    found = computer.inspect("elements", query="text")["elements"]
    return next((element.get("value") for element in found if element["role"] == "text"), None)


def test_drive_an_app_and_keep_the_evidence(env, servers):
    server = servers(env=env)
    computer = server.start(apps.MOUSEPAD, screen="800x600", record=True)
    assert computer.started["provider"] == env["CARREL_PROVIDER"]
    assert computer.started.image.size == (800, 600)
    assert computer.started.image.getcolors(1) is None, "the desktop is drawn"

    computer.act("launch")
    after = computer.act("type", text=TEXT, settle=True, screenshot=True)
    assert after.image != computer.started.image
    wait_until(lambda: shown_text(computer) == TEXT, "the typed text")

    os.kill(computer.pid_of("carrel-actor"), signal.SIGKILL)
    wait_until(lambda: computer.status()["restarts"] == 1, "a new actor")
    assert shown_text(computer) == TEXT

    server.processes()
    closed = computer.close()
    assert closed["teardown"] == env["CARREL_PROVIDER"]
    assert server.leftovers() == []
    with tarfile.open(closed["evidence"]) as archive:
        assert any(name.endswith(".mp4") for name in archive.getnames())


def test_copy_save_and_reset(env, servers, tmp_path):
    server = servers(env=env | {"CARREL_HOST_DIRS": tmp_path})
    computer = server.start(apps.MOUSEPAD)
    large = random.Random(0).randbytes(3_000_000)
    (tmp_path / "large").write_bytes(large)
    for direction, name in (("in", "large"), ("out", "back")):
        paths = {"host_path": str(tmp_path / name), "computer_path": "Documents/large"}
        computer.call("copy_build_computer_files", direction=direction, **paths)
    assert (tmp_path / "back").read_bytes() == large

    computer.run("sh", "-c", "printf seeded > Documents/note")
    saved = {"path": str(tmp_path / "saved"), "paths": ["Documents"]}
    computer.call("save_build_computer", arguments=["Documents/note"], **saved)
    computer.close()

    again = server.start(apps.bundle(tmp_path / "saved"))
    wait_until(lambda: shown_text(again) == "seeded", "the seed in the editor")
    again.run("rm", "-r", "Documents")
    again.act("reset")
    assert again.read("Documents/note") == "seeded"
    assert again.run("stat", "-c%s", "Documents/large")["stdout"] == f"{len(large)}\n"


def test_isolation_cancelling_and_loss(env, servers):
    server = servers(env=env | {"CARREL_DISK_MIB": 32, "HOST_ONLY": "1"})
    computer = server.start(apps.MOUSEPAD)

    def says(script):
        done = computer.run("sh", "-c", script)
        return done["stdout"].strip() + done["stderr"]

    assert says("id -un; hostname") == "user\ncarrel"
    assert says("grep -E 'CapEff|NoNewPrivs' /proc/self/status | cut -f2") == "0" * 16 + "\n1"
    assert says("tail -n +3 /proc/net/dev | cut -d: -f1") == "lo"
    assert says("getent hosts carrel | cut -d' ' -f1") == "127.0.0.1"
    assert "HOST_ONLY" not in says("env")
    assert "Read-only" in says("touch /usr/file")
    for folder in ("/home/user", "/tmp", "/run", "/dev/shm"):
        assert says(f"cp /bin/echo {folder}/e && {folder}/e runs") == "runs"
        assert "No space left" in says(f"head -c 33M /dev/zero > {folder}/e; rm {folder}/e")

    argv = ["sleep", f"600.{os.getpid()}"]
    running = server.begin("run_on_build_computer", computer_id=computer.id, argv=argv)
    wait_until(lambda: argv in descendants(1).values(), "the command")
    running.cancel()
    wait_until(lambda: says("pgrep -cx sleep") == "0", "the command to be stopped")

    with pytest.raises(ToolError, match=r"computer is lost: .*X server"):
        computer.run("sh", "-c", "kill -9 $(pgrep -x Xvfb); sleep 60")
    assert computer.close()["teardown"] == env["CARREL_PROVIDER"]


def test_a_killed_server_leaves_nothing(env, servers):
    wire = servers(env=env, wire=True)
    computer = wire.start(apps.MOUSEPAD)
    wire.process.kill()
    wire.await_nothing_left()
    if env["CARREL_PROVIDER"] == "docker":
        assert engine.containers(computer.started["sandbox_id"]) == []
