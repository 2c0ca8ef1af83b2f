"""Checks what only a whole host can show: caps under systemd, its resolver, and AppArmor.

Usage: check.py [WORD...]   only the checks whose names hold a word
tools/hosts runs this in its machine, after the demo. It changes the system, by sudo.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from demo import wait_for
from mcp_stdio import CallFailed, Client, Json

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
BARE = {"kind": "bundle", "path": str(HERE / "bare")}
CGROUPS = Path("/sys/fs/cgroup")
MIB = 2**20
STRIPPED = ["env", "-i", f"HOME={Path.home()}", "PATH=/usr/bin:/bin"]
STRIPPED += [f"{name}={value}" for name, value in os.environ.items() if name.startswith("CARREL_")]
CAPPED = [*STRIPPED, "CARREL_MEMORY_MIB=300", "CARREL_CPUS=0.5"]
LIMIT = ["-p", "MemoryMax=1G"]
DELEGATE = ["-p", "Delegate=yes"]
USER_SCOPE = ["systemd-run", "--quiet", "--user", "--scope"]
SERVICE = ["sudo", "systemd-run", "--quiet", "--pipe", "--collect", f"--uid={os.getuid()}"]


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL)


def cgroup_of(pid: int | str) -> Path:
    return CGROUPS / Path(f"/proc/{pid}/cgroup").read_text().strip().removeprefix("0::/")


@dataclass
class Computer:
    client: Client
    started: Json

    def run(self, *argv: str) -> Json:
        identity = self.started["computer_id"]
        return self.client.call("run_on_build_computer", computer_id=identity, argv=argv).fields

    @property
    def cgroup(self) -> Path:
        """Where the kernel says that its init is."""
        records = Path(f"/tmp/carrel-{os.getuid()}").rglob("sandbox.json")
        (record,) = (path for path in records if path.parent.name == self.started["computer_id"])
        return cgroup_of(json.loads(record.read_text())["pid"])

    def count(self, file: str, name: str) -> int:
        return int(dict(map(str.split, (self.cgroup / file).read_text().splitlines()))[name])

    def spin(self, processes: int) -> None:
        self.run("sh", "-c", "yes >/dev/null 2>&1 &" * processes)

    def is_under_the_limit(self) -> bool:
        files = [folder / "memory.max" for folder in [self.cgroup, *self.cgroup.parents]]
        return f"{1024 * MIB}\n" in [file.read_text() for file in files if file.exists()]

    def has_its_caps(self) -> bool:
        caps = [(self.cgroup / file).read_text().split()[0] for file in ("memory.max", "cpu.max")]
        return caps == [str(300 * MIB), "50000"] and "warnings" not in self.started


def start(client: Client, **arguments: Any) -> Computer:
    return Computer(client, client.call("start_build_computer", source=BARE, **arguments).fields)


@contextmanager
def started(enter: Sequence[str], folder: Path = BUILD, **arguments: Any) -> Iterator[Computer]:
    with Client([*enter, str(folder / "carrel")]) as client:
        yield start(client, **arguments)


def check_caps_hold_over_ssh_with_a_stripped_environment() -> None:
    assert cgroup_of("self").name.startswith("session-")
    with started(CAPPED) as computer:
        scope = computer.cgroup.parent
        assert computer.has_its_caps(), computer.started
        assert (
            computer.run("dd", "if=/dev/zero", "of=/dev/null", "bs=400M", "count=1")["exit_code"]
            != 0
        )
        assert computer.count("memory.events", "oom_kill") > 0
        before = computer.count("cpu.stat", "nr_throttled")
        computer.spin(1)
        wait_for("the throttle", lambda: computer.count("cpu.stat", "nr_throttled") > before)
    wait_for("the scope to go", lambda: not scope.exists())


def check_computers_share_the_processors_evenly() -> None:
    with Client([*STRIPPED, str(BUILD / "carrel")]) as client:
        modest, greedy = start(client), start(client)
        modest.spin(1)
        greedy.spin(8)
        first = {id(each): each.count("cpu.stat", "usage_usec") for each in (modest, greedy)}

        def used(computer: Computer) -> int:
            return computer.count("cpu.stat", "usage_usec") - first[id(computer)]

        wait_for("two seconds of work", lambda: used(greedy) > 2_000_000)
        assert 0.7 < used(modest) / used(greedy) < 1.4, (used(modest), used(greedy))


def check_a_delegated_unit_has_caps_inside_its_limit() -> None:
    for unit in USER_SCOPE, SERVICE:
        with started([*unit, *LIMIT, *DELEGATE, *CAPPED]) as first:
            for computer in first, start(first.client):
                assert computer.is_under_the_limit() and computer.has_its_caps(), computer.started


def check_any_other_unit_keeps_its_limit_and_warns() -> None:
    for unit in USER_SCOPE, SERVICE:
        with started([*unit, *LIMIT, *CAPPED]) as computer:
            assert computer.is_under_the_limit(), computer.cgroup
            warnings = computer.started["warnings"]
            assert ["`Delegate=yes`" in warning for warning in warnings] == [True, True], warnings


def check_a_limited_slice_has_caps_inside_it() -> None:
    run("systemctl", "--user", "set-property", "--runtime", "limited.slice", LIMIT[1])
    with started([*USER_SCOPE, "--slice=limited.slice", *CAPPED]) as computer:
        assert computer.is_under_the_limit() and computer.has_its_caps(), computer.started


def check_a_limited_login_is_not_left() -> None:
    change = ["sudo", "systemctl", "set-property", "--runtime", cgroup_of("self").name]
    run(*change, LIMIT[1])
    try:
        with started(CAPPED) as computer:
            assert computer.is_under_the_limit() and computer.started["warnings"]
    finally:
        run(*change, "MemoryMax=infinity")


def check_root_gets_caps_too() -> None:
    with tempfile.TemporaryDirectory() as cache:
        enter = ["sudo", *CAPPED, f"CARREL_CACHE_DIR={cache}/cache"]
        rows = json.loads(run(*enter, BUILD / "carrelctl", "doctor", "--json"))
        run("sudo", "rm", "-r", f"{cache}/cache")
    states = {row["check"]: row["state"] for row in rows if row["provider"] == "local"}
    assert states["memory cap"] == states["processors"] == "ok", rows


def check_outbound_asks_systemd_resolved() -> None:
    assert Path("/etc/resolv.conf").resolve() == Path("/run/systemd/resolve/stub-resolv.conf")
    unit = Path("/etc/systemd/system/names.service").read_text()
    ((name, address),) = re.findall(r"--host-record=(\S+),(\S+)", unit)
    with started(STRIPPED, network="outbound") as computer:
        assert computer.run("getent", "hosts", name)["stdout"].split() == [address, name]


def like_ubuntu(profile: str | None = None) -> list[str]:
    """The start of a command that sees Ubuntu's setting, and runs under one of ubuntu.profiles."""
    # A sandbox gets a /proc only if some other is whole, hence the one on /mnt.
    script = """mount -t proc proc /mnt; mount -t tmpfs tmpfs /proc/sys/kernel
        ln -s /mnt/sys/kernel/* /proc/sys/kernel
        echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns; exec "$@" """
    user = [f"--reuid={os.getuid()}", f"--regid={os.getgid()}", "--init-groups"]
    confine = ["aa-exec", "-p", profile, "--"] if profile else []
    enter = ["sudo", "unshare", "--mount", "sh", "-ec", script, "sh", "setpriv", *user]
    run("sudo", "apparmor_parser", "--replace", HERE / "ubuntu.profiles")
    return [*enter, *confine, *STRIPPED]


def refusal(enter: Sequence[str], folder: Path = BUILD) -> str:
    """The command that a start's error and doctor both give."""
    try:
        with started(enter, folder):
            raise AssertionError("it started without a profile")
    except CallFailed as failure:
        (command,) = re.findall(r"`(sudo [^`]+)`", json.loads(str(failure))["error"]["message"])
    doctor = subprocess.run([*enter, folder / "carrelctl", "doctor", "--json"], capture_output=True)
    assert doctor.returncode == 1
    assert any(command in row["detail"] for row in json.loads(doctor.stdout))
    return str(command)


def assert_works(enter: Sequence[str], folder: Path = BUILD) -> None:
    run(*enter, folder / "carrelctl", "doctor")
    with started(enter, folder, network="outbound") as computer:
        assert computer.run("true")["exit_code"] == 0


def check_apparmor_is_mended_by_the_printed_command() -> None:
    with tempfile.TemporaryDirectory(prefix="it's [an] odd é* ") as prefix:
        os.chmod(prefix, 0o755)
        run("cmake", "--install", BUILD, "--prefix", prefix)
        for profile in "no-namespaces", "no-capabilities":
            enter = like_ubuntu(profile)
            command = refusal(enter, Path(prefix, "bin"))
            run("sh", "-c", command)
            assert_works(enter, Path(prefix, "bin"))
            run("sh", "-c", f"{command} --remove")


def check_apparmor_is_mended_by_setup() -> None:
    enter = like_ubuntu("no-capabilities")
    command = refusal(enter)
    run(*like_ubuntu(), HERE.parent / "setup")
    assert_works(enter)
    run("sh", "-c", f"{command} --remove")


def check_apparmor_is_mended_by_the_package() -> None:
    run("sudo", "apt-get", "-qq", "install", "-y", "--no-install-recommends", "file")
    run("cmake", "--build", BUILD, "--target", "package")
    run(*like_ubuntu(), "sudo", "dpkg", "--install", *BUILD.glob("carrel_*.deb"))
    assert_works(like_ubuntu("no-capabilities"), Path("/usr/bin"))
    run("sudo", "dpkg", "--purge", "carrel")
    assert not list(Path("/etc/apparmor.d").glob("carrel-*"))


def passes(name: str, check: Callable[[], None]) -> bool:
    began, passed = time.monotonic(), True
    try:
        check()
    except Exception:
        traceback.print_exc()
        passed = False
    title = name.removeprefix("check_").replace("_", " ")
    print(f"  {'✓' if passed else '✗'} {title:<60}{time.monotonic() - began:6.0f} s", flush=True)
    return passed


if __name__ == "__main__":
    results = [
        passes(name, check)
        for name, check in list(globals().items())
        if name.startswith("check_") and any(word in name for word in sys.argv[1:] or [""])
    ]
    sys.exit(0 if results and all(results) else 1)
