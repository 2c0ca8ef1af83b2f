"""Copies of a live computer have all that it had, and from then on nothing of each other's."""

import ctypes
import json
import os
import signal
import socket

import pytest
from harness import (
    Computer,
    Operator,
    ToolError,
    apps,
    failed_start,
    made_bundles,
    need,
    wait_until,
)
from harness.cache import write_bundle
from harness.driver import driver_at
from harness.forks import (
    await_one_sandbox,
    copy_of,
    descriptors_and_kib,
    fork,
    listed,
    shelved,
    snapshot,
)
from test_episodes import editor
from test_evidence import Evidence

EDITOR = apps.opened(apps.MOUSEPAD)
FLAT = {"ASAN_OPTIONS": "quarantine_size_mb=0"}  # or ASan would keep what is freed


@pytest.fixture
def server(forking):
    return forking()


def shell(computer, script, **options) -> str:
    done = computer.run("sh", "-c", script, **options)
    assert done["exit_code"] == 0, done["stderr"]
    return done["stdout"]


def saved(computer) -> str:
    computer.act("key", keys="ctrl+s", settle=True)
    wait_until(lambda: not computer.titles()[0].startswith("*"), "the save")
    return computer.read("Documents/n.txt")


def check_branches(server, source):
    original = server.start(source)
    original.act("type", text="unsaved ", settle=True)
    left, right = fork(original)
    assert left.started["restored"] and not original.started["restored"]
    left.act("type", text="left ")
    right.act("key", keys="ctrl+z", repeat=9)  # back past the fork
    original.act("type", text="original ")
    assert [saved(each) for each in (left, right, original)] == [
        "unsaved left a seed",
        "a seed",
        "unsaved original a seed",
    ]
    [grandchild] = fork(left, 1)
    grandchild.act("type", text="again ")
    assert saved(grandchild) == "unsaved left again a seed"
    assert left.act("reset", to="start")["result"]["restored"]
    assert left.read("Documents/n.txt") == "a seed" and saved(left) == "unsaved a seed"
    assert left.act("reset")["result"]["reset"] and left.read("Documents/n.txt") == "a seed"


def test_a_reset_goes_to_a_snapshot_and_earlier_frames_are_stale(server, tmp_path):
    computer = server.start(editor(tmp_path))
    computer.act("type", text="kept ")
    computer.act("key_down", keys="shift")
    kept, frame = snapshot(computer), computer.act("screenshot")["result"]["frame_id"]
    for _ in range(2):
        shell(computer, "touch /tmp/later")
        computer.act("reset", to=kept)
        with pytest.raises(ToolError, match="before a reset"):
            computer.act("click", x=1, y=1, frame_id=frame)
        frame = computer.act("screenshot")["result"]["frame_id"]
        assert computer.act("type", text="x")["result"]["held"]["keys"] == []
        assert (saved(computer), computer.read("/tmp/later")) == ("kept xa seed", None)
    assert not computer.act("reset", to="start")["result"]["restored"]
    assert saved(computer) == "a seed"


ODD_FILES = """cd /tmp; mkdir -p outer/empty; for i in 1 2 3; do : > gone; rm gone; done
echo text > outer/file; ln outer/file twin; ln -s nowhere link; mkfifo pipe
truncate -s 1G sparse; echo end >> sparse; mkdir newer; mv outer newer
echo no > closed; chmod 0 closed
perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0); bind(S, pack_sockaddr_un("socket")) or die'
touch -d 2001-02-03 "$(printf 'odd\\377\\nname')"; chmod 1750 newer; echo shared > /dev/shm/file"""
LIST_FILES = """cd /tmp; find . ~ /dev/shm -path ./.X11-unix -prune -o \\
-printf '%p %y %m %i %n %s %b %T@ %l %u\\n' | cat -v; cat twin /dev/shm/file; tail -c 4 sparse"""

# It has a deleted file, a lock, a connection over loopback and a place in a file.
HOLDER = r"""use IO::Socket::INET; use Fcntl ':flock'; $| = 1;
open(D, '+>', '/run/deleted'); syswrite(D, 'one two'); sysseek(D, 4, 0); unlink '/run/deleted';
open(L, '>', '/run/lock'); flock(L, LOCK_EX);
$listener = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 1);
$client = IO::Socket::INET->new(PeerAddr => '127.0.0.1', PeerPort => $listener->sockport);
$server = $listener->accept; print $client "sent before\n"; open(R, '>', '/run/ready');
select(undef, undef, undef, 0.02) until -e '/run/tell';
print $client "and after\n"; sysread(D, $rest, 9);
open(T, '>', '/run/told'); print T "$rest, " . <$server> . <$server>; close T; sleep 999;"""


def test_a_copy_has_every_kind_of_file_and_descriptor(server):
    original = server.start(apps.MOUSEPAD)
    shell(original, ODD_FILES)
    original.run("perl", "-e", HOLDER, background=True)
    stopped = original.run("sleep", "999", background=True)["pid"]
    shell(original, f"kill -STOP {stopped}")
    wait_until(lambda: original.read("/run/ready") is not None)
    files = shell(original, LIST_FILES)
    [copy] = fork(original, 1)
    assert shell(copy, LIST_FILES) == files and "./newer/outer/file f 644" in files
    assert shell(copy, f"cut -d' ' -f3 /proc/{stopped}/stat") == "T\n"
    assert copy.run("flock", "-n", "/run/lock", "true")["exit_code"] == 1
    shell(copy, "touch /run/tell")
    wait_until(lambda: copy.read("/run/told") == "two, sent before\nand after\n", "its answers")
    assert original.read("/run/told") is None


CONFINEMENT = """id; hostname; ulimit -a; cat /proc/self/cgroup /proc/sys/user/max_user_namespaces
cat /proc/self/oom_score_adj; cut -d' ' -f5,6 /proc/self/mountinfo | sort; df -k /tmp ~ | cut -c1-28
cat /proc/[0-9]*/task/*/status | grep -E '^(Cap|NoNew|Seccomp|Uid|Gid|Groups)' | sort -u
unshare -U true; touch /usr/x; cat /proc/1/environ; perl -e 'syscall(250); print $!'
tail -n +3 /proc/net/dev | cut -d: -f1"""


def token_of(computer) -> str:
    """From where the helper's line waits for the next actor."""
    pidfd = os.pidfd_open(computer.pid_of("carrel-actor"))
    fd = ctypes.CDLL(None).syscall(438, pidfd, 3, 0)  # pidfd_getfd
    os.close(pidfd)
    with socket.socket(fileno=fd) as line:
        return json.loads(line.recv(65536, socket.MSG_PEEK))["control_token"]


def test_a_copy_is_confined_as_its_original_and_has_a_token_of_its_own(forking):
    server = forking(env={"CARREL_MEMORY_MIB": 400, "CARREL_MAX_PROCESSES": 200})
    original = server.start(EDITOR)
    [copy] = fork(original, 1)
    [grandchild] = fork(copy, 1)
    seen = [each.run("sh", "-c", CONFINEMENT) for each in (original, copy, grandchild)]
    seen = [done["stdout"] + done["stderr"] for done in seen]
    assert seen[0] == seen[1] == seen[2] and "CapEff:\t0000000000000000" in seen[0]
    for namespace in ("user", "net", "pid", "mnt", "ipc"):
        links = {shell(each, f"readlink /proc/self/ns/{namespace}") for each in (original, copy)}
        assert len(links) == 2
    if "warnings" not in original.started:
        glutton = copy.run("dd", "if=/dev/zero", "of=/dev/null", "bs=600M", "count=1")
        assert glutton["exit_code"] != 0
    driver = driver_at(copy.folder / "driver.sock", token_of(original))
    assert driver.request("/agentenv/ext/carrel/release", {})[0] == 401
    driver.token = token_of(copy)
    assert driver.request("/agentenv/ext/carrel/release", {})[0] == 200


# prctl(PR_SET_SECCOMP) with a filter of one instruction, which allows everything.
OWN_FILTER = """$0 = 'filtered'; $allow = pack('SCCL', 6, 0, 0, 0x7fff0000);
$program = pack('Sx6P', 1, $allow); syscall(157, 22, 2, $program) == 0 or die $!;
open(R, '>', '/run/ready'); sleep 999 while 1"""


def test_a_process_with_its_own_filter_is_refused_and_nothing_is_harmed(server):
    need(os.uname().machine == "x86_64", "x86-64, for the numbers of calls", could_have=False)
    computer = server.start(EDITOR)
    pid = computer.run("perl", "-e", OWN_FILTER, background=True)["pid"]
    wait_until(lambda: computer.read("/run/ready") is not None)
    with pytest.raises(ToolError, match="filtered.* has a filter .* live: false"):
        snapshot(computer)
    assert shelved(server) == [] and computer.run("kill", str(pid))["exit_code"] == 0
    # What no snapshot could see cannot be had at all: Landlock, and PR_SET_MDWE.
    script = 'syscall(444, 0, 0, 1); print "$!;"; syscall(157, 65, 1, 0, 0, 0); print $!'
    said = computer.run("perl", "-e", script)["stdout"]
    assert said == "Function not implemented;Invalid argument"
    [copy] = fork(computer, 1)
    copy.act("type", text="x", settle=True)
    assert copy.titles()[0].startswith("*")


def test_recording_inspection_and_take_over_work_on_a_copy(server, tmp_path):
    original = server.start(EDITOR, record=True)
    original.act("type", text="before", settle=True)
    original.act("set_clipboard", text="clip")
    plain, recorded = (server.start(copy_of(snapshot(original)), record=on) for on in (False, True))
    assert plain.pid_inside("carrel-record") is None
    assert "before" in str(plain.inspect("elements", query="text"))
    assert plain.inspect("clipboard")["text"] == "clip"
    os.kill(plain.pid_of("carrel-actor"), signal.SIGKILL)
    wait_until(lambda: plain.status()["restarts"] == 1)
    plain.act("reset", to="start")
    recorded.act("type", text="after", settle=True)
    for computer, actions in ((recorded, 1), (original, 4)):
        closed = computer.close()
        assert "evidence_problems" not in closed
        evidence = Evidence(closed["evidence"], tmp_path / computer.id)
        assert len(evidence.actions) == actions and len(evidence.recordings) == 1


def test_a_snapshot_outlives_its_computer_and_its_copies_outlive_it(server):
    original = server.start(EDITOR, screen="800x600")
    made = original.call("snapshot_build_computer")
    kept = made["snapshot_id"]
    assert made["live"] and made["bytes"] > 1 << 20
    operator = Operator(server)
    assert [row["snapshot_id"] for row in original.status()["snapshots"]] == [kept]
    original.close()
    [row] = server.call("list_build_computers")["snapshots"]
    assert (row["snapshot_id"], row["computer_id"], row["bytes"]) == (
        kept,
        original.id,
        made["bytes"],
    )
    assert kept in operator("status").stdout
    assert operator.json("status", "--snapshots")[0]["snapshot_id"] == kept
    [folder] = server.run_dir.glob("shelf-*/snap-*")
    assert folder.stat().st_mode & 0o077 == 0

    copy = server.start(copy_of(kept))
    assert copy.started["screenshot"]["width"] == 800
    assert server.call("close_build_computer", snapshot_id=kept)["snapshot_id"] == kept
    assert listed(server) == []
    assert "No snapshot has this id" in failed_start(server, copy_of(kept)).message
    assert copy.act("reset", to="start")["result"]["restored"]
    copy.close()
    assert shelved(server) == []


def test_bad_input_names_the_cause_and_harms_nothing(server, forking):
    computer, other = server.start(EDITOR), server.start(EDITOR, screen="800x600")
    kept, unknown = snapshot(computer), "snap-" + "0" * 16
    for name, value in dict(
        screen="800x600", base="debian-13", timezone="UTC", locale="de_DE"
    ).items():
        error = failed_start(server, copy_of(kept), **{name: value})
        assert error.code == "invalid_request" and f"original's {name}" in error.message
    assert "Leave provider out" in failed_start(server, copy_of(kept), provider="docker").message
    for stranger in (unknown, "../" + computer.id):
        assert "No snapshot has" in failed_start(server, copy_of(stranger)).message
        with pytest.raises(ToolError, match="No snapshot has"):
            server.call("close_build_computer", snapshot_id=stranger)
    neighbour = forking(env={"CARREL_RUN_DIR": server.run_dir}, expect_clean=False)
    assert "No snapshot has" in failed_start(neighbour, copy_of(kept)).message
    with pytest.raises(ToolError, match="not both"):
        computer.call("close_build_computer", snapshot_id=kept)

    shell(other, "touch /tmp/still")
    for to, cause in (
        (kept, "another screen"),
        (unknown, "No snapshot has"),
        ("end", "must be start"),
    ):
        with pytest.raises(ToolError, match=cause) as caught:
            other.act("reset", to=to)
        assert caught.value.details["applied"] == "no"
    assert other.read("/tmp/still") == ""


def test_a_snapshot_past_the_cap_is_refused(forking):
    server = forking(env={"CARREL_SNAPSHOT_MIB": 150})
    computer = server.start(apps.MOUSEPAD)
    shell(computer, "head -c 70M /dev/urandom > big")
    first = snapshot(computer)
    with pytest.raises(ToolError, match="limit of 150 .* CARREL_SNAPSHOT_MIB") as caught:
        snapshot(computer)
    assert caught.value.code == "resource_constraint" and shelved(server) == [first]
    server.call("close_build_computer", snapshot_id=first)
    assert listed(server) == [] and snapshot(computer)


@pytest.mark.parametrize("damage", ["write", "remove"])
def test_a_damaged_snapshot_is_never_restored(server, damage):
    computer = server.start(apps.MOUSEPAD)
    kept = snapshot(computer)
    pages = max(server.run_dir.glob("shelf-*/snap-*/image/pages-*"), key=os.path.getsize)
    if damage == "remove":
        pages.unlink()
    else:
        with pages.open("r+b") as file:
            file.write(b"changed")
    assert "have been changed" in failed_start(server, copy_of(kept)).message
    with pytest.raises(ToolError, match="have been changed"):
        computer.act("reset", to=kept)
    assert computer.run("true")["exit_code"] == 0


def test_snapshots_end_with_a_server_that_is_killed(forking):
    wire = forking(wire=True)
    computer = wire.start(apps.MOUSEPAD)
    wire.start(copy_of(snapshot(computer)))
    computer.close()
    wire.processes()
    wire.process.kill()
    wire.await_nothing_left()


def test_pruning_spares_what_a_snapshot_rests_on(cache, forking, tmp_path):
    server = forking(env=cache.env)
    files = {"envs/app/set-up.sh": "echo made > /usr/share/mine\n"}
    bundle = write_bundle(tmp_path, files, app={"install": {"run": [{"script": "set-up.sh"}]}})
    computer = server.start(apps.bundle(bundle))
    kept = snapshot(computer)
    computer.close()
    assert "the app app" not in [row["content"] for row in cache.rows("prune")]
    copy = server.start(copy_of(kept))
    assert copy.read("/usr/share/mine") == "made\n"
    copy.close()
    server.call("close_build_computer", snapshot_id=kept)
    assert "the app app" in [row["content"] for row in cache.rows("prune")]


def check_files_alone(server, source):
    original = server.start(source)
    shell(original, "echo new > new; rmdir Desktop; echo changed > Documents/n.txt; touch /tmp/x")
    made = original.call("snapshot_build_computer", live=False)
    assert not made["live"]
    copy = server.start(copy_of(made["snapshot_id"]))
    assert not copy.started["restored"] and len(copy.titles()) == 1
    shell(original, "rm new")
    original.act("reset", to=made["snapshot_id"])
    for computer in (copy, original):
        assert (
            shell(computer, "cat new Documents/n.txt; ls")
            == "new\nchanged\nDocuments\nDownloads\nnew\n"
        )
        assert computer.read("/tmp/x") is None
        assert "Documents/n.txt" in computer.inspect("changes")["changed"]  # the seed is kept
    original.act("reset", to="start")
    copy.act("reset", to="start")
    assert (original.read("new"), copy.read("new")) == (None, "new\n")


def test_a_snapshot_of_files_alone(servers, tmp_path):
    check_files_alone(servers(), editor(tmp_path))


@pytest.mark.xdist_group("docker")
def test_docker_keeps_files_and_says_why_not_processes(docker_env, servers, tmp_path):
    server = servers(env=docker_env)
    check_files_alone(server, editor(tmp_path))
    computer = server.start(apps.MOUSEPAD, spare=True)
    assert not computer.started["restored"]
    assert "only the local provider" in computer.started["warnings"][-1]
    with pytest.raises(ToolError, match="only the local provider .* live: false") as caught:
        snapshot(computer)
    assert caught.value.code == "capability_unavailable"


def test_sixteen_at_once(server, tmp_path):
    check_sixteen_at_once(server, editor(tmp_path))


def check_sixteen_at_once(server, source):
    original = server.start(source)
    source = copy_of(snapshot(original))
    starts = [server.begin("start_build_computer", source=source) for _ in range(16)]
    copies = [Computer(server, start.result()) for start in starts]
    for number, copy in enumerate(copies):
        copy.batch({"action": "type", "text": f"{number} "}, {"action": "key", "keys": "ctrl+s"})
    for number, copy in enumerate(copies):
        wait_until(lambda c=copy, n=number: c.read("Documents/n.txt") == f"{n} a seed", "the save")


def test_restores_in_a_row_take_input_and_leave_nothing(forking, tmp_path):
    check_restores(forking(env=FLAT), editor(tmp_path), 6)


def check_restores(server, source, count):
    computer = server.start(source)
    kept = snapshot(computer)
    pids = [server.pid, computer.pid_of("carrel-actor"), computer.pid_of("carrel-helper")]

    def held():
        await_one_sandbox(computer)
        computer.run("true")
        return [descriptors_and_kib(pid) for pid in pids]

    for number in range(count):
        computer.act("reset", to=kept)
        computer.batch(
            {"action": "type", "text": f"{number} "}, {"action": "key", "keys": "ctrl+s"}
        )
        wait_until(lambda n=number: computer.read("Documents/n.txt") == f"{n} a seed", "the save")
        if number == count // 4:
            early = held()
    wait_until(lambda: all(now[0] <= was[0] for was, now in zip(early, held(), strict=True)))
    print(f"descriptors and KiB of the server, actor and helper: {early}, then {held()}")
    assert all(now[1] - was[1] < 1024 for was, now in zip(early, held(), strict=True))


@pytest.mark.slow
def test_copies_of_copies_ten_deep(server, tmp_path):
    computer = server.start(editor(tmp_path))
    for number in range(10):
        computer.act("type", text=str(number))
        [copy] = fork(computer, 1)
        computer.close()
        computer = copy
    assert saved(computer) == "0123456789a seed"


# As Firefox does: it maps shared memory, sends that on, and closes its own descriptor.
PASSING = """
import ctypes, mmap, os, socket
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
sender, receiver = socket.socketpair()
sender.send(b"first")
fd = os.memfd_create("shared")
os.ftruncate(fd, 4096)
address = libc.mmap(None, 4096, 3, mmap.MAP_SHARED, fd, 0)
socket.send_fds(sender, [b"x"], [fd])
os.close(fd)
os.mkfifo("take")
open("take").read()
libc.epoll_wait(libc.epoll_create(1), ctypes.create_string_buffer(16), 1, -1)  # until it is frozen
[fd] = socket.recv_fds(receiver, 99, 1)[1]
os.mkfifo("go")
open("go").read()
ctypes.memmove(address, b"late", 4)
open("seen", "wb").write(os.read(fd, 4))
"""


def test_no_snapshot_is_made_while_a_descriptor_is_on_its_way(server, tmp_path):
    original = server.start(
        apps.bundle(made_bundles.write(tmp_path, app=made_bundles.app(packages=["python3-tk"])))
    )
    original.run("python3", "-c", PASSING, background=True)
    wait_until(lambda: original.run("test", "-p", "take")["exit_code"] == 0)
    with pytest.raises(ToolError, match="has not yet taken an open file"):
        snapshot(original)
    assert shelved(server) == []
    original.run("sh", "-c", ": >take")
    [copy] = fork(original, 1)
    for computer in (copy, original):
        wait_until(lambda computer=computer: computer.run("test", "-p", "go")["exit_code"] == 0)
        computer.run("sh", "-c", ": >go")
        assert wait_until(lambda computer=computer: computer.read("seen")) == "late"
