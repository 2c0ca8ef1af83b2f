"""copy_build_computer_files."""

import hashlib
import os
import random
from pathlib import Path

import pytest
from harness import LIBEXEC, ToolError, apps, wait_until
from harness.made_bundles import fingerprint

MIB = 1 << 20


@pytest.fixture
def computer(server):
    return server.start(apps.MOUSEPAD)


def copy(computer, direction, host_path, computer_path):
    return computer.call("copy_build_computer_files", **order(direction, host_path, computer_path))


def order(direction, host_path, computer_path):
    return {"direction": direction, "host_path": str(host_path), "computer_path": computer_path}


def write_dense(path, mebibytes):
    path.write_bytes(b"x" * mebibytes * MIB)


def drafts(computer):
    return computer.run("find", "/home/user", "/tmp", "-name", ".carrel-draft*")["stdout"]


def test_a_folder_goes_in_and_comes_out_the_same(computer, tmp_path):
    source = tmp_path / "source"
    (source / "a b/empty").mkdir(parents=True)
    (source / "a b/é&=%+?\n.bin").write_bytes(random.Random(1).randbytes(2 * MIB + 1))
    (source / os.fsdecode(b"\xff")).write_text("not UTF-8")
    (source / ".nothing").touch()
    (source / "run").write_text("#!/bin/sh\necho ran\n")
    (source / "run").chmod(0o755)
    (source / "a b/link").symlink_to("../run")
    sent = copy(computer, "in", source, "~/new/place")
    assert (sent["files"], sent["computer_path"]) == (4, "/home/user/new/place")
    assert computer.run("new/place/a b/link")["stdout"] == "ran\n"
    fetched = copy(computer, "out", tmp_path / "new/back", "new/place/")
    assert fetched["bytes"] == sent["bytes"] > 2 * MIB
    assert fingerprint(tmp_path / "new/back") == fingerprint(source)
    assert drafts(computer) == ""


def test_a_folder_is_merged_into_the_home_or_tmp_itself(computer, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a").write_text("new")
    for place in ("~", "/tmp"):
        copy(computer, "in", tmp_path / "in", place)
    assert (computer.read("a"), computer.read("/tmp/a"), drafts(computer)) == ("new", "new", "")
    with pytest.raises(ToolError, match="/home/user is a folder"):
        copy(computer, "in", tmp_path / "in/a", "~")


def test_a_file_does_not_take_the_name_of_a_folder_to_be(computer, tmp_path):
    (tmp_path / "a").touch()
    with pytest.raises(ToolError, match="new/ names a folder"):
        copy(computer, "in", tmp_path / "a", "new/")
    with pytest.raises(ToolError, match="new/ names a folder"):
        copy(computer, "out", f"{tmp_path}/new/", "/etc/passwd")
    assert (computer.read("new"), (tmp_path / "new").exists()) == (None, False)


def test_in_the_computer_a_file_is_replaced_and_a_folder_merged(computer, tmp_path):
    computer.run("sh", "-c", "echo old > Documents/a; echo kept > Documents/b; mkdir Desktop/c")
    (tmp_path / "folder").mkdir()
    for name in "ac":
        (tmp_path / "folder" / name).write_text("new")
    copy(computer, "in", tmp_path / "folder", "Documents")
    assert computer.run("cat", "a", "b", "c", cwd="Documents")["stdout"] == "newkept\nnew"
    with pytest.raises(ToolError, match="Desktop/c is a folder"):
        copy(computer, "in", tmp_path / "folder", "Desktop")
    assert (computer.read("Desktop/a"), drafts(computer)) == (None, "")


def test_no_link_leads_out_of_a_copy(computer, tmp_path):
    (tmp_path / "private").write_text("the host's")
    script = f"mkdir f; cd f; ln -s {tmp_path}/private a; ln -s ../private b; mkfifo c; touch d"
    computer.run("sh", "-c", script)
    fetched = copy(computer, "out", tmp_path / "out", "f")
    assert [each["path"] for each in fetched["left_out"]] == ["a", "b", "c"]
    assert os.listdir(tmp_path / "out") == ["d"]
    with pytest.raises(ToolError, match="is a link"):
        copy(computer, "out", tmp_path / "a", "f/a")
    (tmp_path / "out/e").symlink_to(tmp_path / "private")
    copy(computer, "in", tmp_path / "out", "g")
    assert computer.read("g/e") is None


def test_a_refused_copy_names_the_cause_and_leaves_nothing(servers, tmp_path):
    allowed, other = tmp_path / "allowed", tmp_path / "other"
    (allowed / ".hidden").mkdir(parents=True)
    other.mkdir()
    for path in (allowed / "file", allowed / ".hidden/file", other / "file"):
        path.write_text("mine")
    (allowed / "away").symlink_to(other)
    (allowed / "dangling").symlink_to(other / "new")
    computer = servers(env={"CARREL_HOST_DIRS": allowed}).start(apps.MOUSEPAD)
    script = "touch f; truncate -s 1025G big; mkdir d; echo | tee d/a d/b; chmod 0 d/b"
    computer.run("sh", "-c", script)
    before = fingerprint(tmp_path)
    refusals = [
        ("out", allowed / "file", "f", "already exists"),
        ("out", allowed / "dangling", "f", "already exists"),
        ("out", allowed / "dangling/below", "f", "already exists"),
        ("out", other / "new", "f", "CARREL_HOST_DIRS"),
        ("out", allowed / "away/new", "f", "CARREL_HOST_DIRS"),
        ("out", allowed / "../other/new", "f", "CARREL_HOST_DIRS"),
        ("out", allowed / ".hidden/new", "f", "hidden name"),
        ("out", allowed / "new/new", "nothing", "No such file"),
        ("out", allowed / "new", "big", "limit of 1 GiB"),
        ("out", allowed / "new", "d", "d/b: Permission denied"),
        ("in", other / "file", "new", "CARREL_HOST_DIRS"),
        ("in", allowed / "away/file", "new", "CARREL_HOST_DIRS"),
        ("in", allowed / ".hidden/file", "new", "hidden name"),
        ("in", allowed / "nothing", "new", "the host has no"),
        ("in", allowed / "file", "/usr/new", "Read-only|Permission denied"),
        ("in", allowed / "file", "Documents", "is a folder"),
    ]
    for direction, host_path, computer_path, cause in refusals:
        with pytest.raises(ToolError, match=cause) as refusal:
            copy(computer, direction, host_path, computer_path)
        assert refusal.value.code == "invalid_request", host_path
    assert fingerprint(tmp_path) == before
    assert (computer.read("new"), drafts(computer)) == (None, "")


def test_by_default_the_working_folder_is_allowed_and_the_run_folder_is_not(servers, tmp_path):
    (tmp_path / "work").mkdir()
    server = servers(cwd=tmp_path / "work", env={"TMPDIR": "/tmp"})
    computer = server.start(apps.MOUSEPAD)
    assert copy(computer, "out", "copied", "Documents")["host_path"] == f"{tmp_path}/work/copied"
    with pytest.raises(ToolError, match="carrel's own"):
        copy(computer, "in", computer.folder / "plan.json", "plan.json")


def test_a_file_too_large_for_the_computers_disk_is_refused_at_once(computer, tmp_path):
    free = int(computer.run("df", "--output=avail", "-B1", "/dev/shm")["stdout"].split()[1])
    computer.run("fallocate", "-l", str(free - 15 * MIB), "/dev/shm/filler")
    write_dense(tmp_path / "big", 16)
    with pytest.raises(ToolError, match="disk is capped") as refusal:
        copy(computer, "in", tmp_path / "big", "/dev/shm/big")
    assert refusal.value.code == "resource_constraint"


@pytest.mark.parametrize("direction", ["in", "out"])
def test_a_cancelled_copy_leaves_no_partial_file(server, computer, tmp_path, direction):
    computer.run("sh", "-c", "head -c 300M /dev/zero > out")
    write_dense(tmp_path / "in", 300)
    ends = (tmp_path / "in", "new") if direction == "in" else (tmp_path / "new", "out")
    call = server.begin(
        "copy_build_computer_files", computer_id=computer.id, **order(direction, *ends)
    )
    wait_until(lambda: moved_bytes(server) > 4 * MIB, "the copy to be under way")
    call.cancel()
    wait_until(lambda: not transfers(server), "the copy to end")
    assert os.listdir(tmp_path) == ["in"]
    assert (computer.read("new"), drafts(computer)) == (None, "")


def transfers(server):
    running = server.processes().items()
    return [pid for pid, argv in running if argv and argv[0].endswith("carrel-transfer")]


def figure(pid, file, name):
    try:
        return int(Path(f"/proc/{pid}/{file}").read_text().split(f"{name}:")[1].split()[0])
    except (OSError, IndexError):
        return 0


def moved_bytes(server):
    return sum(figure(pid, "io", name) for pid in transfers(server) for name in ("rchar", "wchar"))


@pytest.mark.parametrize("mebibytes", [128, pytest.param(1024, marks=pytest.mark.slow)])
def test_a_large_copy_takes_little_memory(server, computer, tmp_path, mebibytes):
    block, digest = random.Random(2).randbytes(MIB - 8), hashlib.sha256()
    with (tmp_path / "large").open("wb") as large:
        for index in range(mebibytes):
            large.write(numbered := index.to_bytes(8, "big") + block)
            digest.update(numbered)

    def held_kib():
        return sum(figure(pid, "status", "RssAnon") for pid in server.processes())

    before, added = held_kib(), 0
    for direction, name in [("in", "large"), ("out", "back")]:
        arguments = order(direction, tmp_path / name, "large")
        call = server.begin("copy_build_computer_files", computer_id=computer.id, **arguments)
        samples = []
        wait_until(lambda c=call, s=samples: s.append(held_kib()) or c.done(), "the copy", 300)
        assert call.result()["bytes"] == mebibytes * MIB
        added = max(added, max(samples) - before)
        (tmp_path / "large").unlink(missing_ok=True)
    with (tmp_path / "back").open("rb") as back:
        assert hashlib.file_digest(back, "sha256").digest() == digest.digest()
    (tmp_path / "back").unlink()
    # The sanitizer keeps what was freed, so it would be measured in our place.
    if not any((LIBEXEC / "guest/lib").glob("libasan*")):
        assert added < 32 * 1024
