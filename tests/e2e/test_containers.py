"""The local provider in a container, and what it and doctor say where a host stands in its way."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, ROOT, apps, failed_start, need
from harness.cache import helper, write_bundle

# Runs a command as root of a user namespace with the given map, and with its own mounts.
WITH_MAP = """
import ctypes, os, sys
reader, writer = os.pipe()
if os.fork() == 0:
    os.read(reader, 1)
    for kind in "uid", "gid":
        with open(f"/proc/{os.getppid()}/{kind}_map", "w") as table:
            table.write(sys.argv[1])
    os._exit(0)
assert ctypes.CDLL(None).unshare(0x10020000) == 0
os.write(writer, b"!")
assert os.wait()[1] == 0
os.execvp(sys.argv[2], sys.argv[2:])
"""
FEW_IDS = "0 0 65536"
USER = 1000


def with_map(table):
    return [sys.executable, "-c", WITH_MAP, table]


def after(script):
    return ["sh", "-ec", f'{script}\nexec "$@"', "sh"]


FORBID = "echo 0 >/proc/sys/user/max_user_namespaces"
# Only Ubuntu's kernels have the setting, so a limit does the refusing. tools/hosts has the profile.
APPARMOR = """echo 0 >/proc/sys/user/max_uts_namespaces
    mount -t tmpfs tmpfs /proc/sys/kernel
    echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns"""
OBSTACLES = {
    "masked /proc": (
        ["unshare", "--mount", *after("mount --bind /dev/null /proc/version")],
        "/proc is masked here (/proc/",
    ),
    "too few ids": (with_map("0 0 2000"), "too few ids for the local provider: 1999 "),
    "forbidden namespace": (with_map(FEW_IDS) + after(FORBID), "`sudo sysctl user.max_user_"),
    "AppArmor": (
        with_map(FEW_IDS) + after(APPARMOR),
        f"run `sudo {BUILD}/libexec/carrel/allow-namespaces`",
    ),
}


@pytest.fixture(autouse=True)
def root():
    need(os.geteuid() == 0, "root, to make containers", could_have=False)


def doctor(enter, env):
    """Its exit status, and what it finds broken in the local provider."""
    env = {**os.environ, "DOCKER_HOST": "unix:///nonexistent", **env}
    command = [*enter, BUILD / "carrelctl", "doctor", "--json"]
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE)
    rows = [row for row in json.loads(done.stdout) if row["provider"] == "local"]
    return done.returncode, [row["detail"] for row in rows if row["state"] == "broken"]


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_each_obstacle_has_its_own_message(obstacle, empty_cache, servers):
    enter, message = OBSTACLES[obstacle]
    server = servers(env=empty_cache.env, command=[*enter, BUILD / "carrel"])
    error = failed_start(server)
    assert error.code == "capability_unavailable"
    assert [name for name, (_, text) in OBSTACLES.items() if text in error.message] == [obstacle]
    status, broken = doctor(enter, server.env)
    assert status == 1 and [message in detail for detail in broken] == [True]


def test_a_host_that_forbids_user_namespaces_is_told_the_fix(cache, servers):
    command = [*with_map(FEW_IDS), *after(FORBID), BUILD / "carrel"]
    error = failed_start(servers(env=cache.env, command=command), apps.MOUSEPAD)
    assert error.code == "capability_unavailable"
    assert "forbids the user namespaces" in error.message
    assert "sysctl user.max_user_namespaces=" in error.message


@pytest.mark.parametrize("table", [FEW_IDS, "0 0 1\n1 300000 999\n1000 200000 64536"])
def test_a_sandbox_runs_with_only_65536_ids(table, empty_cache):
    assert doctor(with_map(table), empty_cache.env) == (0, [])
    assert empty_cache.unfinished() == []


def test_doctor_passes_when_a_start_from_the_cache_needs_no_builder(cache, servers, tmp_path):
    bare = apps.bundle(write_bundle(tmp_path, bare={}))
    assert helper("prepare", bare["path"], env=cache.env).returncode == 0
    hidden = ["unshare", "--mount", *after(f"mount --bind /dev/null {shutil.which('mmdebstrap')}")]
    server = servers(env=cache.env, command=[*hidden, BUILD / "carrel"])
    assert server.start(bare).run("true")["exit_code"] == 0
    assert doctor(hidden, server.env) == (0, [])


def test_doctor_fails_when_the_cache_cannot_hold_layers(tmp_path):
    overlay = f"""cd {tmp_path}; mount -t tmpfs tmpfs .; cd {tmp_path}; mkdir low up work cache
        mount -t overlay -o lowerdir=low,upperdir=up,workdir=work overlay cache"""
    env = {"CARREL_CACHE_DIR": tmp_path / "cache", "CARREL_PROVIDER": "local"}
    status, broken = doctor(["unshare", "--mount", *after(overlay)], env)
    assert status == 1 and ["itself an overlay" in detail for detail in broken] == [True]


@pytest.mark.parametrize(
    "setting",
    [{"CARREL_PROVIDER": "docker"}, {"CARREL_RUN_DIR": "/dev/null/run"}, {"CARREL_CPUS": "lots"}],
    ids=lambda setting: next(iter(setting)),
)
def test_doctor_fails_on_a_setting_that_stops_a_start(setting, empty_cache):
    assert doctor([], empty_cache.env)[0] == 0
    assert doctor([], empty_cache.env | setting)[0] == 1


@pytest.mark.parametrize(
    "name, value",
    [
        ("CARREL_CPUS", "lots"),
        ("CARREL_RUN_DIR", "/dev/null/run"),
        ("CARREL_CACHE_DIR", "/dev/null/cache"),
        ("CARREL_BASE", "nope"),
        ("CARREL_MAX_COMPUTERS", "many"),
    ],
)
def test_a_working_docker_does_not_hide_a_wrong_setting(name, value, empty_cache):
    env = empty_cache.env | {"CARREL_PROVIDER": "auto"}
    need("local, docker" in helper("doctor", env=env).stdout, "a Docker engine")
    done = helper("doctor", env=env | {name: value})
    assert done.returncode == 1 and value in done.stdout


@pytest.mark.parametrize(
    "release, advice",
    [
        ("ID=linuxmint\nID_LIKE=ubuntu", "`sudo apt-get install slirp4netns nftables`"),
        ("ID=fedora", "`sudo dnf install slirp4netns nftables`"),
        ("ID=arch", "this host's package manager"),
    ],
)
def test_advice_suits_the_host(release, advice, empty_cache, tmp_path):
    (tmp_path / "release").write_text(release)
    script = f"mount --bind {tmp_path}/release /etc/os-release; PATH=/nowhere"
    command = ["unshare", "--mount", *after(script), BUILD / "carrelctl", "doctor"]
    done = subprocess.run(command, env=os.environ | empty_cache.env, capture_output=True, text=True)
    assert advice in done.stdout


# The user has no ids but those of the container, and no sudo, as in most pods.
AS_USER = f"""printf 'podder:1:{USER - 1}\\npodder:{USER + 1}:64535\\n' >"$HOME/ids"
    mount --bind "$HOME/ids" /etc/subuid; mount --bind "$HOME/ids" /etc/subgid
    (grep -v ':{USER}:' /etc/passwd; echo "podder:x:{USER}:{USER}::$HOME:/bin/sh") >"$HOME/users"
    mount --bind "$HOME/users" /etc/passwd
    chown -R {USER}:{USER} "$HOME"
    set -- setpriv --reuid {USER} --regid {USER} --clear-groups "$@" """


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


def user_doctor(home, bounds, preparation="true"):
    """What doctor tells an ordinary user. `preparation` may change newuidmap and newgidmap."""
    script = f"""mount -t tmpfs tmpfs /mnt
        for name in newuidmap newgidmap; do
            cp -p /usr/bin/$name /mnt; mount --bind /mnt/$name /usr/bin/$name
        done
        {preparation}"""
    enter = (
        with_map(FEW_IDS) + after(script) + after(AS_USER.replace("setpriv", f"setpriv {bounds}"))
    )
    return doctor(
        enter, {"HOME": home, "CARREL_CACHE_DIR": home / "cache", "CARREL_RUN_DIR": home / "run"}
    )


@pytest.mark.parametrize("bounds", ["--no-new-privs", "--bounding-set -setuid"])
def test_a_user_who_may_gain_no_privilege_is_told_so(bounds, home):
    status, (detail,) = user_doctor(home, bounds)
    assert status == 1 and "`allowPrivilegeEscalation: true`" in detail


def test_the_printed_command_mends_newuidmap_in_an_unprivileged_container(home):
    bounds = "--bounding-set -sys_admin"
    status, broken = user_doctor(home, bounds)
    need(status != 0, "a newuidmap that stays root, as Debian 12's does", could_have=False)
    (command,) = re.findall("`(setcap .*)`", broken[0])
    assert user_doctor(home, bounds, command) == (0, [])


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_the_demo_from_an_empty_cache_with_only_65536_ids(user, home):
    need((ROOT / ".git").exists(), "a git checkout", could_have=False)
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), home / "carrel"], check=True)
    env = {"HOME": home, "PATH": "/usr/sbin:/usr/bin", "LANG": "C.UTF-8"}
    env |= {"CARREL_PROVIDER": "local", "CARREL_RUN_DIR": home / "run"}
    enter = with_map(FEW_IDS) + after(AS_USER if user == "ordinary" else "true")
    subprocess.run([*enter, home / "carrel/tools/demo"], env=env, cwd=home, check=True)
    assert (home / "carrel/build/demo.png").read_bytes().startswith(b"\x89PNG")
    assert {path.stat().st_uid for path in home.glob(".cache/carrel/layers/*/fs")} == {1}
