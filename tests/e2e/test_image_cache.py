"""What the image cache builds again, what it leaves alone, and what its commands print."""

import json
import os
import pty
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import BUILD, ToolError, apps, failed_start, need, wait_until
from harness.cache import Cache, helper, write_bundle
from harness.debian import Package, write_files

KEY = "0123456789abcdef01234567"
HOSTILE = "\x1b]0;title\x07\x9b31m\u202e"


def layer_of(cache, content) -> Path:
    [row] = [row for row in cache.rows() if content in (row["content"], row["id"])]
    for folder, below, _ in os.walk(cache.path / "layers"):
        below[:] = [name for name in below if name != "fs"]
        if folder.endswith(row["id"]):
            return Path(folder)
    raise AssertionError(f"no folder for {row}")


def change_in_place(path):
    path.write_bytes(path.read_bytes().upper())
    os.utime(path, (1, 1))


DAMAGE = {
    "a file is gone": lambda layer: (layer / "fs/opt/agentenv/apps/app/file").unlink(),
    "a file is cut": lambda layer: os.truncate(layer / "fs/opt/agentenv/apps/app/file", 2),
    "a file is changed": lambda layer: change_in_place(layer / "fs/opt/agentenv/apps/app/file"),
    "all files are gone": lambda layer: shutil.rmtree(layer / "fs"),
    "the record is cut": lambda layer: os.truncate(layer / "layer.json", 9),
    "a mount point is a link": lambda layer: (
        shutil.rmtree(layer / "fs/opt"),
        (layer / "fs/opt").symlink_to("/usr"),
    ),
}


def test_a_damaged_layer_is_built_again_by_the_start_that_meets_it(cache, servers, tmp_path):
    need(os.geteuid() == 0, "root, to change an image's files", could_have=False)
    files = {"envs/app/file": "whole", "envs/app/seed/Documents/note": "seeded"}
    source = apps.bundle(write_bundle(tmp_path, files, app={}))
    server = servers(env=cache.env)
    running = server.start(source)
    # The cache may also hold other bases' desktops, and those of earlier versions.
    [desktop] = [row["parent"] for row in cache.rows() if row["content"] == "the app app"]
    base = layer_of(cache, desktop).stat().st_ino
    for name, damage in DAMAGE.items():
        damage(layer_of(cache, "the app app"))
        computer = server.start(source)
        assert computer.read("/opt/agentenv/apps/app/file") == "whole", name
        assert computer.read("Documents/note") == "seeded", name
        computer.close()
    assert running.run("true")["exit_code"] == 0
    assert layer_of(cache, desktop).stat().st_ino == base
    running.close()
    cache.rows("prune")
    assert cache.unfinished() == []


def test_damage_in_usr_share_is_noticed_once_a_whole_check_is_due(cache, servers, tmp_path):
    need(os.geteuid() == 0, "root, to change an image's files", could_have=False)
    files = {"envs/app/add.sh": "mkdir /usr/share/app; echo whole > /usr/share/app/file"}
    app = {"install": {"run": [{"script": "add.sh"}]}}
    source = apps.bundle(write_bundle(tmp_path, files, app=app))
    server = servers(env=cache.env)

    def a_minute_passes(layer, _computer):
        os.utime(layer / "checked", (time.time() - 61,) * 2)

    def a_computer_dies(layer, computer):
        with suppress(ToolError):
            computer.run("sh", "-c", "kill $(pidof Xvfb)")
        wait_until(lambda: not (layer / "checked").exists(), "the doubt")

    for cause in [a_minute_passes, a_computer_dies]:
        computer, layer = server.start(source), layer_of(cache, "the script add.sh of app")
        (layer / "fs/usr/share/app/file").unlink()
        cause(layer, computer)
        assert server.start(source).read("/usr/share/app/file") == "whole\n", cause.__name__


def test_nothing_is_built_on_a_damaged_layer(cache, site, tmp_path):
    need(os.geteuid() == 0, "root, to change an image's files", could_have=False)
    install = {"downloads": [{**site.download("file", b"whole"), "to": "file"}]}
    bundle = write_bundle(tmp_path, app={"install": install})
    assert helper("prepare", bundle, env=cache.env).returncode == 0
    DAMAGE["a file is gone"](layer_of(cache, "the download file of app"))
    (bundle / "envs/app/new").touch()
    assert "is damaged, and is built again" in helper("prepare", bundle, env=cache.env).stderr
    assert site.requests == ["file", "file"]


def stamping(name, extra=""):
    return f"cat /proc/sys/kernel/random/uuid > /{name}.stamp\n{extra}"


def test_a_changed_step_rebuilds_only_what_follows_it(cache, servers, site, tmp_path):
    server = servers(env=cache.env)
    scripts = [{"script": f"{name}.sh"} for name in ("one", "two")]
    scripts += [{"script": "boot.sh", "scope": "session"}]
    files = {f"envs/app/{name}.sh": stamping(name) for name in ("one", "two")}
    files |= {"envs/app/boot.sh": "true", "envs/app/data": "1", "envs/app/a": "overridden"}
    contents = {"a": b"a", "b": b"b"}
    stamps = {}

    def done_again(**changed):
        files.update({f"envs/app/{name}": text for name, text in changed.items()})
        downloads = [{**site.download(name, data), "to": name} for name, data in contents.items()]
        app = {"install": {"downloads": downloads, "run": scripts}}
        site.requests.clear()
        computer = server.start(apps.bundle(write_bundle(tmp_path, files, app=app)))
        before = dict(stamps)
        stamps.update({name: computer.read(f"/{name}.stamp") for name in ("one", "two")})
        for name, text in files.items():
            expected = "a" if name == "envs/app/a" else text
            assert computer.read(name.replace("envs/", "/opt/agentenv/apps/")) == expected
        computer.close()
        return site.requests + [name for name in stamps if stamps[name] != before.get(name)]

    assert done_again() == ["a", "b", "one", "two"]
    assert done_again(**{"boot.sh": "true # changed"}) == []
    assert done_again(**{"two.sh": stamping("two", "# changed")}) == ["two"]
    assert done_again(data="2") == ["one", "two"]
    contents["b"] = b"changed"
    assert done_again() == ["b", "one", "two"]
    # The first script now needs the others to be there.
    assert done_again(**{"one.sh": stamping("one", "ls *.sh | grep -q boot")}) == ["one", "two"]
    assert done_again(**{"one.sh": stamping("one", "test -x two.sh")}) == ["one", "two"]


@pytest.mark.slow
def test_more_steps_than_layers_still_build(cache, servers, site, tmp_path):
    names = [f"s{number}" for number in range(18)]
    files = {f"envs/first/{name}": f"cat got >> /log; echo {name} >> /log\n" for name in names}
    downloads = [{**site.download("got", b"+"), "to": "got"}]
    first = {"install": {"downloads": downloads, "run": [{"script": name} for name in names]}}
    files["envs/second/s"] = "cat got >> /log\n"
    second = {"install": {"downloads": downloads, "run": [{"script": "s"}]}}
    bundle = write_bundle(tmp_path, files, first=first, second=second)
    computer = servers(env=cache.env).start(apps.bundle(bundle))
    assert computer.read("/log").split() == [*(f"+{name}" for name in names), "+"]


def test_sweep_and_prune_leave_a_users_own_files_in_the_cache_folder():
    cache = Cache(empty=True)
    names = (f"{KEY}/file", f"{KEY}/fs/file", "notes.txt", "carrel-notes/file")
    areas = ("layers", "building", "downloads")
    own = {f"{area}/{name}": "mine" for area in areas for name in names}
    own |= {"docker/Dockerfile": "mine", f"docker/{KEY}": "mine"}
    write_files(cache.path, own | {f"building/carrel-{KEY}/in/file": "a killed build's"})
    with tempfile.TemporaryDirectory(dir="/tmp") as run:
        env = cache.env | {"CARREL_RUN_DIR": run, "DOCKER_HOST": "unix:///nonexistent"}
        helper("sweep", env=env)
        listed = [helper(command, "--json", env=env).stdout for command in ("images", "prune")]
    left = {str(path.relative_to(cache.path)) for path in cache.path.rglob("*") if path.is_file()}
    shutil.rmtree(cache.path)
    assert left == set(own)
    assert list(map(json.loads, listed)) == [[], []]


def printed(*words, env, terminal=False) -> str:
    """All that carrelctl prints, less its own way of redrawing a line."""
    reading, writing = pty.openpty() if terminal else os.pipe()
    env = {**os.environ, **{name: str(value) for name, value in env.items()}}
    env |= {"TERM": "xterm", "NO_COLOR": "1"}
    shown = b""
    with subprocess.Popen([BUILD / "carrelctl", *words], env=env, stdout=writing, stderr=writing):
        os.close(writing)
        with open(reading, "rb", buffering=0) as stream, suppress(OSError):
            while more := stream.read(4096):
                shown += more
    return shown.decode().replace("\r\x1b[K", "\n")


def assert_spelt_out(text):
    assert not set(text) & set("\x1b\x07\x9b\u202e"), ascii(text)
    assert "31m\\u202e" in text.lower(), text


@pytest.mark.parametrize("command", ["check", "check --json", "prepare"])
def test_a_name_in_an_error_is_spelt_out(cache, tmp_path, command):
    for number, app in enumerate([{HOSTILE: 1}, {"install": {"files": HOSTILE}}]):
        bundle = write_bundle(tmp_path / str(number), app=app)
        assert_spelt_out(printed(*command.split(), bundle, env=cache.env))
    assert_spelt_out(printed(*command.split(), tmp_path / HOSTILE, env=cache.env))


@pytest.mark.parametrize("terminal", [False, True])
def test_names_and_output_in_a_build_are_spelt_out(cache, tmp_path, terminal):
    name = "\x9b31m\u202e.sh"
    files = {f"envs/app/{name}": "true\n", "envs/app/loud.sh": f"echo '{HOSTILE}'; exit 1\n"}
    app = {"install": {"run": [{"script": name}, {"script": "loud.sh"}]}}
    bundle = write_bundle(tmp_path, files, app=app)
    shown = printed("prepare", bundle, env=cache.env, terminal=terminal)
    assert_spelt_out(shown)
    assert "\\x1b]0;title\\x07" in shown.splitlines()[-1], "the error quotes the script"
    for words in (["images"], ["images", "--json"], ["prune"]):
        assert_spelt_out(printed(*words, env=cache.env, terminal=terminal))


@pytest.mark.slow
def test_a_packages_output_is_spelt_out(cache, servers, site):
    app = Package(files={"DEBIAN/postinst": f"#!/bin/sh\necho 'E: {HOSTILE}' >&2; exit 3\n"})
    source = apps.installing(app.name, site.package_file(app))
    assert_spelt_out(failed_start(servers(env=cache.env), source).message)
