"""What a local computer can see, take and reach. Everything that it is aimed at is made here."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import BUILD, ToolError, apps, descendants, need, wait_until
from harness.cache import helper, local_findings, write_bundle
from harness.debian import Package
from harness.forks import fork
from harness.host import FORKING
from harness.nobody import NOBODY

LOCAL = {"CARREL_PROVIDER": "local"}


@pytest.fixture
def bare(tmp_path):
    return apps.bundle(write_bundle(tmp_path / "bare", bare={}))


def need_root(what):
    need(os.geteuid() == 0, f"root, to {what}", could_have=False)


def sh(computer, script, *arguments):
    return computer.run("bash", "-c", script, "bash", *map(str, arguments))


def init_of(computer):
    return json.loads((computer.folder / "sandbox.json").read_text())["pid"]


def host_uids(computer):
    inside = [init_of(computer), *descendants(init_of(computer))]
    lines = [
        line for pid in inside for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    ]
    return {int(uid) for line in lines if line.startswith("Uid:") for uid in line.split()[1:]}


def reaches(computer, address, port):
    return sh(computer, ": </dev/tcp/$1/$2", address, port)["exit_code"] == 0


def test_a_computer_sees_nothing_of_the_host_or_of_another(servers, bare, tmp_path):
    (tmp_path / "private").write_text("")
    server = servers(env={**LOCAL, "HOST_SECRET": "hunter2", "DBUS_SESSION_BUS_ADDRESS": "hunter2"})
    one, other = server.start(bare), server.start(bare)

    uids = host_uids(one)
    assert len(uids) == 1 and not uids & {0, os.getuid()}
    assert sh(one, "echo $(id -u) $(id -G) $HOSTNAME")["stdout"] == "1000 1000 carrel\n"
    status = dict(line.split(":\t", 1) for line in one.read("/proc/self/status").splitlines())
    assert int(status["CapBnd"], 16) == 0 and status["NoNewPrivs"] == "1"

    for path in [tmp_path / "private", server.run_dir, BUILD]:
        assert one.run("test", "-e", str(path))["exit_code"] == 1
    assert "hunter2" not in sh(one, "cat /proc/*/environ; env")["stdout"]
    assert "carrel-helper" not in one.run("ps", "-eo", "args")["stdout"]

    sh(other, "for d in ~ /tmp /run /dev/shm; do touch $d/mark; done; ipcmk -Q")
    assert sh(one, "ls ~/mark /tmp/mark /run/mark /dev/shm/mark")["stdout"] == ""
    assert (
        one.read("/proc/sysvipc/msg").count("\n") == 1 < other.read("/proc/sysvipc/msg").count("\n")
    )

    with socket.create_server(("127.0.0.1", 0)) as port, socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(f"\0{tmp_path}")
        assert not reaches(one, *port.getsockname())
        assert str(tmp_path) not in one.read("/proc/net/unix")
    assert [line.split(":")[0].strip() for line in one.read("/proc/net/dev").splitlines()[2:]] == [
        "lo"
    ]


def test_the_image_cannot_be_changed(servers, bare):
    computer = servers(env=LOCAL).start(bare)
    for folder in ["/", "/usr/bin", "/opt/carrel", "/opt/agentenv/apps/bare"]:
        assert "Read-only file system" in computer.run("touch", f"{folder}/new")["stderr"]
    assert "Permission denied" in computer.run("touch", "/dev/new")["stderr"]
    assert computer.run("unshare", "--user", "true")["exit_code"] == 1


def test_a_filled_disk_stays_inside(servers, bare):
    server = servers(env={**LOCAL, "CARREL_DISK_MIB": 32})
    full, other = server.start(bare), server.start(bare)
    for folder in ["/home/user", "/tmp", "/run", "/dev/shm"]:
        done = full.run("dd", "if=/dev/zero", f"of={folder}/fill", "bs=1M", "count=40")
        assert "No space left" in done["stderr"]
    assert full.act("screenshot").image.size == (1280, 800)
    assert sh(other, "echo fine > file && cat file")["stdout"] == "fine\n"


# Forks until that fails, says how often it could, and takes its children with it.
COUNT_FORKS = """
while (@children < 200 and defined($pid = fork)) { $pid ? push @children, $pid : sleep 600 }
print scalar @children; kill KILL => @children; 1 while wait > 0
"""


def test_a_fork_bomb_stays_inside(servers, bare):
    server = servers(env={**LOCAL, "CARREL_MAX_PROCESSES": 64})
    bombed, other = server.start(bare), server.start(bare)
    assert 16 < int(bombed.run("perl", "-e", COUNT_FORKS)["stdout"]) < 64

    # Only now, with the cap seen to hold. The pause spares the tests that run beside this one.
    bomb = "exit if fork; close STDOUT; close STDERR; while (1) { defined fork or sleep 1 }"
    bombed.run("perl", "-e", bomb)
    wait_until(lambda: len(descendants(init_of(bombed))) > 40, "the bomb")
    assert len(descendants(init_of(bombed))) < 64
    assert int(other.run("perl", "-e", COUNT_FORKS)["stdout"]) > 16
    assert bombed.act("screenshot").image.size == (1280, 800)
    server.processes()
    assert bombed.close()["teardown"] == "local"


def as_root(computer, script, **options):
    return computer.run("bash", "-c", script, user="root", **options)


def test_root_sees_nothing_of_the_host_or_of_another(servers, bare, tmp_path):
    (tmp_path / "private").write_text("")
    server = servers(env={**LOCAL, "HOST_SECRET": "hunter2"})
    one, other = server.start(bare, root=True), server.start(bare, root=True)
    as_root(one, "exec sleep 600", background=True)
    wait_until(lambda: len(host_uids(one)) == 2, "a process of root's")
    assert not host_uids(one) & {0, os.getuid()}
    assert "Seccomp:\t2" in as_root(one, "cat /proc/self/status")["stdout"]
    for path in [tmp_path / "private", server.run_dir, BUILD]:
        assert as_root(one, f"test -e {path}")["exit_code"] == 1
    assert "hunter2" not in as_root(one, "cat /proc/*/environ")["stdout"]
    assert "carrel-helper" not in as_root(one, "ps -eo args")["stdout"]
    for script in [
        "mount -t tmpfs tmpfs /mnt",
        "umount /proc",
        "mount -o remount,rw /opt/carrel",
        "touch /opt/carrel/new",
        "mknod /tmp/disk b 8 0",
        "unshare --user true",
        "echo 9 >/proc/sys/user/max_user_namespaces",
        "head -c1 /proc/1/environ",
        "ls /proc/1/fd/ >/dev/null && cat /proc/1/fdinfo/0",
        "hostname other",
    ]:
        assert as_root(one, script)["exit_code"] != 0, script

    assert as_root(one, "echo changed >/etc/hostname && rm /usr/bin/perl")["exit_code"] == 0
    for computer in (other, server.start(bare, root=True), server.start(bare)):
        assert computer.read("/etc/hostname") == "carrel\n"
        assert computer.run("perl", "-e", "1")["exit_code"] == 0


def test_root_cannot_undo_its_caps(servers, bare):
    capped = local_findings()["memory cap"]["state"] == "ok"
    need(capped, "a cgroup that this user may divide", could_have=False)
    caps = {"CARREL_DISK_MIB": 32, "CARREL_MAX_PROCESSES": 96, "CARREL_MEMORY_MIB": 384}
    computer = servers(env=LOCAL | caps).start(bare, root=True)
    assert "warnings" not in computer.started
    assert (
        "No space left"
        in as_root(computer, "dd if=/dev/zero of=/fill bs=1M count=40; rm /fill")["stderr"]
    )
    assert as_root(computer, "mount -o remount,size=1g /tmp")["exit_code"] != 0
    assert as_root(computer, "ulimit -u 5000")["exit_code"] != 0
    assert as_root(computer, "exec dd if=/dev/zero of=/dev/null bs=500M count=1")["exit_code"] == -9
    as_many_users = COUNT_FORKS.replace("sleep 600", "do { $< = $> = 2000 + @children; sleep 600 }")
    assert 16 < int(computer.run("perl", "-e", as_many_users, user="root")["stdout"]) < 96


def test_memory_is_capped_where_doctor_says_so(servers, bare):
    capped = local_findings()["memory cap"]["state"] == "ok"
    need(capped, "a cgroup that this user may divide", could_have=False)
    computer = servers(env={**LOCAL, "CARREL_MEMORY_MIB": 256}).start(bare)
    cgroup = Path(json.loads((computer.folder / "sandbox.json").read_text())["cgroup"])

    def take(mib):
        return computer.run("dd", "if=/dev/zero", "of=/dev/null", f"bs={mib}M", "count=1")

    assert take(32)["exit_code"] == 0
    assert take(400)["exit_code"] == -9
    assert computer.act("screenshot").image.size == (1280, 800)
    computer.close()
    assert not cgroup.exists()


def test_processor_time_is_capped_where_doctor_says_so(servers, bare):
    capped = local_findings()["processors"]["state"] == "ok"
    need(capped, "a cgroup that this user may divide", could_have=False)
    computer = servers(env={**LOCAL, "CARREL_CPUS": "0.2"}).start(bare)
    assert "warnings" not in computer.started
    cgroup = Path(json.loads((computer.folder / "sandbox.json").read_text())["cpu_cgroup"])
    quota = next(
        path for path in [cgroup / "cpu.max", cgroup / "cpu.cfs_quota_us"] if path.exists()
    )
    assert quota.read_text().split()[0] == "20000"
    sh(computer, "yes >/dev/null 2>&1 &")
    wait_until(lambda: "nr_throttled 0" not in (cgroup / "cpu.stat").read_text(), "the throttle")
    computer.close()
    assert not cgroup.exists()


@pytest.mark.parametrize("cpus", ["0", "-1", "1,5", "nan", "5000"])
def test_a_wrong_processor_cap_is_refused(cpus, servers, bare):
    with pytest.raises(ToolError, match="CARREL_CPUS .* such as 1.5"):
        servers(env={**LOCAL, "CARREL_CPUS": cpus}).start(bare)


def test_a_start_warns_of_each_cap_that_does_not_hold(servers, bare):
    need_root("hide the cgroups")
    script = 'mount -t tmpfs -o ro tmpfs /sys/fs/cgroup && exec "$0"'
    command = ["unshare", "--mount", "sh", "-c", script, BUILD / "carrel"]
    server = servers(env={**LOCAL, "CARREL_CPUS": 1, "CARREL_MEMORY_MIB": 512}, command=command)
    memory, processors = server.start(bare).started["warnings"]
    assert memory.startswith("The memory cap of 512 MiB does not hold.")
    assert processors.startswith("The cap CARREL_CPUS=1 does not hold.")


def test_a_removal_spares_a_folder_that_is_not_the_sandboxs_cgroup(tmp_path):
    folder, other = tmp_path / "computer", tmp_path / "carrel-abc"
    folder.mkdir()
    other.mkdir()
    record = {"provider": "local", "sandbox_id": "abc", "cgroup": str(other)}
    (folder / "sandbox.json").write_text(json.dumps(record))
    assert helper("remove", folder).returncode == 0
    assert other.exists()


PUBLIC, HOST, PRIVATE, ALLOWED, LINK_LOCAL = (
    "203.0.113.2",
    "203.0.113.1",
    "192.168.7.2",
    "192.168.8.2",
    "169.254.7.7",
)
LISTEN = """
import socket, sys
listener = socket.create_server(("0.0.0.0", 7000))
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def enter_host():
    """Two network namespaces, joined only to each other, each listening on all its addresses.
    One stands for the host, and the other for the rest of the world."""
    need_root("make network namespaces")
    need(all(map(shutil.which, ["ip", "nft", "slirp4netns"])), "ip, nft and slirp4netns")
    with ExitStack() as stack:
        command = ["unshare", "--net", sys.executable, "-c", LISTEN]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        host, world = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(2)]
        assert host.stdout.readline() and world.stdout.readline()

        def configure(side, *lines):
            command = ["nsenter", "-t", str(side.pid), "--net", "ip", "-batch", "-"]
            subprocess.run(command, input="\n".join(lines), text=True, check=True)

        up = ["link set lo up", "link set wire up", "route add default dev wire"]
        configure(host, f"link add wire type veth peer name wire netns {world.pid}")
        configure(host, f"address add {HOST} dev wire", *up)
        addresses = [PUBLIC, PRIVATE, ALLOWED, LINK_LOCAL]
        configure(world, *(f"address add {address} dev wire" for address in addresses), *up)
        yield ["nsenter", "-t", str(host.pid), "--net"]


def check_outbound(computer):
    expected = {PUBLIC: True, ALLOWED: True, PRIVATE: False, LINK_LOCAL: False, HOST: False}
    expected |= {"10.0.2.2": False, "10.0.2.3": False, "127.0.0.1": False}  # other ways to the host
    assert {address: reaches(computer, address, 7000) for address in expected} == expected


ALLOW = {"CARREL_NETWORK_ALLOW": f"192.168.8.0/24, {HOST}"}


def test_outbound_reaches_only_public_and_allowed_addresses(enter_host, servers, bare):
    assert helper("prepare", bare["path"], env=LOCAL).returncode == 0
    for address in [HOST, PRIVATE, LINK_LOCAL]:
        subprocess.run([*enter_host, "bash", "-c", f": </dev/tcp/{address}/7000"], check=True)
    server = servers(env=LOCAL | ALLOW, command=[*enter_host, BUILD / "carrel"])
    computer = server.start(bare, network="outbound")
    check_outbound(computer)
    computer.act("reset", to="start")
    check_outbound(computer)
    assert not reaches(server.start(bare), PUBLIC, 7000)


def test_a_wrong_allow_list_is_refused(servers, bare):
    server = servers(env={**LOCAL, "CARREL_NETWORK_ALLOW": "10.0.0.0/8 accept;"})
    with pytest.raises(ToolError, match="CARREL_NETWORK_ALLOW|/dev/net/tun"):
        server.start(bare, network="outbound")


def test_an_ordinary_user_builds_and_runs(as_nobody, servers, site):
    env, command = as_nobody
    # Files of other owners are what a single mapped id cannot have.
    app = Package(files={"DEBIAN/postinst": "#!/bin/sh\ninstall -d -o man -g utmp -m 700 /kept\n"})
    source = {"kind": "request", "desktop_entry": app.name, "install": site.package_file(app)}
    computer = servers(env=env, command=command).start(source)
    assert computer.run("stat", "-c", "%U %G", "/kept", "/usr")["stdout"] == "man utmp\nroot root\n"
    assert not host_uids(computer) & {0, NOBODY}
    assert computer.close()["teardown"] == "local"
    assert os.listdir(env["CARREL_CACHE_DIR"] / "building") == []


def test_an_ordinary_user_gets_the_outbound_network(as_nobody, enter_host, servers):
    env, command = as_nobody
    bundle = apps.bundle(write_bundle(env["HOME"] / "bundle", bare={}))
    server = servers(env=env | ALLOW, command=enter_host + command)
    check_outbound(server.start(bundle, network="outbound"))


def test_root_cannot_change_the_network_rules(enter_host, servers, bare):
    tools = apps.bundle(
        write_bundle(
            Path(bare["path"]).with_name("tools"),
            bare={"install": {"packages": {"apt": ["iproute2", "nftables"]}}},
        )
    )
    servers(env=LOCAL).start(tools, root=True).close()  # builds it, which needs the host's network
    server = servers(env=LOCAL | ALLOW, command=[*enter_host, BUILD / "carrel"])
    computer = server.start(tools, network="outbound", root=True)
    for script in [
        "nft flush ruleset",
        "ip link set tap0 down",
        "ip address add 10.0.2.99 dev tap0",
        "unshare --net true",
    ]:
        assert "not permitted" in as_root(computer, script)["stderr"], script
    raw = "perl -e 'socket(S, 17, 3, 0) or die $!'"
    assert "not permitted" in as_root(computer, raw)["stderr"]
    check_outbound(computer)
    assert as_root(computer, f": </dev/tcp/{PRIVATE}/7000")["exit_code"] == 1


def test_a_copy_has_its_originals_network(enter_host, bare, forking):
    server = forking(env=LOCAL | ALLOW, command=[*enter_host, FORKING / "carrel"])
    [copy] = fork(server.start(bare, network="outbound"), 1)
    check_outbound(copy)
    copy.act("reset", to="start")
    check_outbound(copy)


def test_an_ordinary_user_without_subordinate_ids_is_told_the_fix(as_nobody, servers):
    env, command = as_nobody
    (env["HOME"] / "ids").write_text("")
    with pytest.raises(ToolError, match="usermod --add-subuids .* nobody") as caught:
        servers(env=env, command=command).start(apps.MOUSEPAD)
    assert caught.value.code == "capability_unavailable"
