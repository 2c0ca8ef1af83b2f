"""Warm starts, and spares."""

import json
import os
import signal
import subprocess

import pytest
from harness import Operator, apps, failed_start, wait_until
from harness.forks import copy_of, inits, snapshot
from harness.host import FORKING, alive
from harness.made_bundles import app, write
from test_episodes import check_episodes, editor

# Its app writes a new name at each launch, by which a boot is told from a restore.
LAUNCH = ["sh", "-c", "cat /proc/sys/kernel/random/uuid > /tmp/launch; exec sleep 9999"]

pytestmark = pytest.mark.usefixtures("criu")


@pytest.fixture
def server(cache, forking):
    return forking(env=cache.env)


def bundle(folder, text="one") -> dict:
    return apps.bundle(write(folder, app=app(LAUNCH, seed={"Documents/file": text})))


def launch(computer) -> str:
    return wait_until(lambda: computer.read("/tmp/launch"), "the launch")


def images(cache) -> list:
    return sorted(cache.path.glob("warm/warm-*"))


def test_a_warm_start_restores_what_an_earlier_server_left(cache, forking, tmp_path):
    source = bundle(tmp_path)
    first = forking(env=cache.env).start(source, warm=True)
    assert not first.started["restored"] and "warnings" not in first.started
    first.run("touch", "/tmp/used")
    server = forking(env=cache.env)
    second = server.start(source, warm=True)
    assert second.started["restored"] and launch(second) == launch(first)
    assert first.act("reset", to="start")["result"]["restored"] and launch(second) == launch(first)
    assert first.read("/tmp/used") is second.read("/tmp/used") is None
    assert launch(server.start(source)) != launch(first)

    assert "app, warm" in cache.contents()
    assert "app, warm" in [row["content"] for row in cache.rows("prune")] and not images(cache)
    assert not second.act("reset", to="start")["result"]["restored"]
    assert second.act("reset", to="start")["result"]["restored"]


def test_all_that_shapes_a_start_is_in_the_key(cache, forking, server, tmp_path):
    source = bundle(tmp_path)

    def restores(server=server, **options):
        computer = server.start(source, warm=True, **options)
        seen = computer.read("Documents/file")
        computer.close()
        return computer.started["restored"] and seen

    assert [restores(), restores(), restores(record=True)] == [False, "one", "one"]
    assert not restores(screen="800x600") and not restores(timezone="Asia/Tokyo")
    assert not restores(forking(env=cache.env | {"CARREL_MAX_PROCESSES": 99}))
    seed = tmp_path / "envs/app/seed/Documents/file"
    before = seed.stat()
    seed.write_text("two")
    os.utime(seed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [restores(), restores()] == [False, "two"]


def test_a_damaged_image_is_made_again(cache, server, tmp_path):
    source = bundle(tmp_path)
    computer = server.start(source, warm=True)
    for damage in ("image/folders", "kept.json"):
        [image] = images(cache)
        os.truncate(image / damage, 10)
        assert not server.start(source, warm=True).started["restored"]
        assert computer.act("reset", to="start")["result"]["restored"]
        assert image not in images(cache)


def test_the_least_used_image_makes_room(cache, forking, server, tmp_path):
    sources = [bundle(tmp_path / name, name) for name in "abc"]
    server.start(sources[0], warm=True).close()
    [size] = [row["bytes"] for row in cache.rows() if row["content"] == "app, warm"]
    small = forking(env=cache.env | {"CARREL_SNAPSHOT_MIB": int(size * 2.5) >> 20})
    restored = [small.start(sources[i], warm=True).started["restored"] for i in (1, 0, 2, 0, 1)]
    assert restored == [False, True, False, True, False] and len(images(cache)) == 2


@pytest.mark.parametrize("cause", ["missing", "failing"])
def test_where_criu_cannot_work_a_warm_computer_boots_and_says_why(cache, forking, tmp_path, cause):
    criu = tmp_path / "criu"
    if cause == "failing":
        criu.write_text("#!/bin/sh\necho 'Error (vdso.c:1): cannot read the vDSO' >&2; exit 1\n")
        criu.chmod(0o755)
    said = "cannot read the vDSO" if cause == "failing" else "CARREL_CRIU is"
    env = cache.env | {"CARREL_CRIU": criu}
    computer = forking(env=env).start(bundle(tmp_path / "bundle"), spare=True)
    first = launch(computer)
    for result in (computer.started, computer.act("reset", to="start")["result"]):
        assert not result["restored"] and said in result["warnings"][-1]
    assert launch(computer) != first and not images(cache)
    assert doctor(env)["state"] == "limited" and said in doctor(env)["detail"]


def doctor(env) -> dict:
    env = os.environ | {"DOCKER_HOST": "unix:///nonexistent"} | {k: str(v) for k, v in env.items()}
    found = subprocess.run(
        [FORKING / "carrelctl", "doctor", "--json"], env=env, capture_output=True
    )
    return next(row for row in json.loads(found.stdout) if row["check"] == "live snapshots")


def test_doctor_dumps_and_restores_a_desktop(cache, empty_cache):
    assert doctor(cache.env)["state"] == "ok" and cache.unfinished() == []
    assert doctor(empty_cache.env)["detail"].startswith("Not tried")


def spares(server) -> list[str]:
    return [
        row["computer_id"] for row in Operator(server).json("status") if row["state"] == "spare"
    ]


def init_of(computer) -> int:
    """Of the sandbox that is in use."""
    namespace = computer.run("readlink", "/proc/self/ns/pid")["stdout"].strip()
    return next(pid for pid in inits(computer) if os.readlink(f"/proc/{pid}/ns/pid") == namespace)


def test_a_spare_serves_the_next_reset(server, tmp_path):
    computer = server.start(bundle(tmp_path), spare=True)
    first, running = launch(computer), init_of(computer)
    for killed in (False, True, False):
        [spare] = wait_until(lambda r=running: set(inits(computer)) - {r}, "the spare")
        if killed:
            os.kill(spare, signal.SIGKILL)
            wait_until(lambda s=spare: not alive(s))
        computer.run("touch", "/tmp/used")
        assert computer.act("reset", to="start")["result"]["restored"]
        assert computer.read("/tmp/used") is None and launch(computer) == first
        wait_until(lambda r=running: not alive(r), "the old sandbox's end")
        running = init_of(computer)
        assert (running == spare) != killed


def test_a_spare_serves_the_next_start_unless_its_source_has_changed(cache, forking, tmp_path):
    server = forking(env=cache.env | {"CARREL_MAX_COMPUTERS": 1})
    source = bundle(tmp_path)
    server.start(source, spare=True).close()
    [waiting] = spares(server)
    assert server.call("list_build_computers")["computers"] == []
    second = server.start(source, spare=True, record=True)
    assert second.id == waiting and second.started["restored"]
    assert "limit" in failed_start(server, source, spare=True).message
    assert "evidence" in second.close()

    [waiting] = spares(server)
    bundle(tmp_path, "two")
    third = server.start(source, spare=True)
    assert third.id != waiting and third.read("Documents/file") == "two"
    assert len(server.call("list_build_computers")["computers"]) == 1


def test_the_spares_of_a_snapshot_end_with_it(server, tmp_path):
    kept = snapshot(server.start(bundle(tmp_path)))
    server.start(copy_of(kept), spare=True).close()
    [waiting] = spares(server)
    assert server.start(copy_of(kept), spare=True).id == waiting
    server.call("close_build_computer", snapshot_id=kept)
    assert spares(server) == []


def test_nothing_of_an_episode_is_left_in_a_warm_computer(server, tmp_path):
    check_episodes(server, editor(tmp_path), 2, spare=True)
