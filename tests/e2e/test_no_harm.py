"""One call harms nothing else: not the host's files, the seed, the apps or later calls."""

import os
import signal
import sys
import uuid
from pathlib import Path

import pytest
from harness import BUILD, Operator, ToolError, alive, apps, need, wait_until
from harness.host import stat
from harness.made_bundles import app, fingerprint, write, xterm
from test_copy import moved_bytes, transfers
from test_evidence import Evidence
from test_save import save
from test_whole_files import shell

MIB = 1 << 20


def test_only_carrels_own_leftovers_go_from_the_run_folder(servers, tmp_path_factory):
    killed = servers(wire=True, expect_clean=False)
    run = killed.run_dir
    computer = killed.start(apps.MOUSEPAD)
    doomed = [killed.pid, computer.pid_of("carrel-actor")]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in doomed:
            os.kill(pid, number)
    wait_until(lambda: not any(map(alive, doomed)), "their end")

    elsewhere = tmp_path_factory.mktemp("elsewhere")
    for folder in (run / "Documents", run / str(uuid.uuid4()), elsewhere):
        folder.mkdir(exist_ok=True)
        (folder / "thesis.txt").write_text("mine")
    (run / "empty").mkdir()
    (run / str(uuid.uuid4())).symlink_to(elsewhere)
    mine = fingerprint(elsewhere)
    names = set(os.listdir(run)) - {computer.id}

    server = servers(env={"CARREL_RUN_DIR": run}, expect_clean=False)
    server.start(apps.MOUSEPAD).close()
    wait_until(lambda: not computer.folder.exists(), "the sweep")
    server.stop()
    assert set(os.listdir(run)) == names
    assert len(list(run.glob("*/thesis.txt"))) == 3 and fingerprint(elsewhere) == mine


def test_nothing_in_a_computer_changes_what_a_reset_restores(server, tmp_path):
    seeded = xterm(paths=["Documents"], seed={"Documents/n.txt": "a seed"})
    computer = server.start(apps.bundle(write(tmp_path / "bundle", term=seeded)))
    vandal = """
        find / -name n.txt 2>/dev/null | xargs sed -i s/a/b/
        for open in /proc/[0-9]*/fd/*; do
            case $(readlink $open) in *memfd*seed* | *.tar*) echo b 1<>$open; : >$open;; esac
        done"""
    computer.run("bash", "-c", vandal)
    assert computer.read("Documents/n.txt") == "b seed"
    assert computer.inspect("changes")["changed"] == ["Documents/n.txt"]
    computer.act("reset")
    assert computer.read("Documents/n.txt") == "a seed"


def test_a_save_needs_no_second_copy_inside(servers, tmp_path):
    computer = servers(env={"CARREL_MEMORY_MIB": 512}).start(apps.opened(apps.MOUSEPAD))
    editor = computer.pid_inside("mousepad")
    shell(computer, "head -c 240M /dev/urandom > Documents/large")
    assert save(computer, tmp_path / "saved")["bytes"] >= 240 * MIB
    (tmp_path / "saved/envs/mousepad/seed/Documents/large").unlink()
    assert alive(editor)
    computer.act("type", text="still here", settle=True)
    assert computer.titles() == ["*Untitled 1 - Mousepad"]


@pytest.mark.parametrize("victim", ["driver", "carrel-transfer", "carrel-actor"])
def test_a_pause_ends_whoever_dies_during_a_save(server, tmp_path, victim):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    editor, driver = computer.pid_inside("mousepad"), computer.pid_inside("driver")
    shell(computer, "head -c 300M /dev/zero > large")
    call = server.begin("save_build_computer", computer_id=computer.id, path=str(tmp_path / "a"))
    wait_until(lambda: stat(editor)[0] == "T", "the pause")
    others = {"driver": driver, "carrel-actor": computer.pid_of("carrel-actor")}
    os.kill(others.get(victim) or transfers(server)[0], signal.SIGKILL)
    with pytest.raises(ToolError):
        call.result()
    wait_until(lambda: stat(editor)[0] != "T", "the pause's end", timeout=30)
    computer.act("type", text="still here", settle=True)
    assert computer.titles() == ["*Untitled 1 - Mousepad"]
    assert os.listdir(tmp_path) == []


def test_a_pause_ends_when_the_host_stalls_and_the_save_then_fails(server, tmp_path):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    editor = computer.pid_inside("mousepad")
    shell(computer, "head -c 300M /dev/zero > large")
    call = server.begin("save_build_computer", computer_id=computer.id, path=str(tmp_path / "a"))
    wait_until(lambda: moved_bytes(server) > 4 * MIB, "the save to be under way")
    [transfer] = transfers(server)
    os.kill(transfer, signal.SIGSTOP)
    wait_until(lambda: stat(editor)[0] != "T", "the pause's end")
    os.kill(transfer, signal.SIGCONT)
    with pytest.raises(ToolError, match="stalled"):
        call.result()
    assert os.listdir(tmp_path) == []


def test_nothing_of_carrels_lives_in_the_home(server, tmp_path):
    computer = server.start(apps.bundle(write(tmp_path / "bundle", term=xterm())), record=True)
    assert shell(computer, "find ~ -ipath '*agentenv*' -o -ipath '*carrel*'") == ""
    shell(computer, "rm -rf ~/.[a-z]*")
    computer.act("type", text="echo recorded\n", settle=True)
    closed = computer.close()
    assert "evidence_problems" not in closed
    [recording] = Evidence(closed["evidence"], tmp_path / "evidence").recordings
    assert recording["ended_by"] == "end" and recording["segments"]


def test_the_call_after_a_cancelled_reset_waits_for_it(wire, tmp_path):
    slow_to_stop = "trap 'sleep 2; exit' TERM; while :; do sleep 0.1; done"
    declared = app(["sh", "-c", slow_to_stop, "slow"], packages=["xterm"], paths=["Documents"])
    computer = wire.start(apps.bundle(write(tmp_path / "bundle", slow=declared)))
    shell(computer, "touch Documents/earlier")
    reset = wire.begin("act_on_build_computer", computer_id=computer.id, action="reset")
    wait_until(lambda: ["sleep", "2"] in wire.processes().values(), "the reset to be under way")
    wire.cancel(reset)
    shell(computer, "echo later > Documents/note")
    wait_until(lambda: computer.read("Documents/earlier") is None, "the reset's end")
    assert computer.read("Documents/note") == "later\n"


def test_the_call_after_a_cancelled_command_meets_none_of_it(wire):
    computer = wire.start(apps.MOUSEPAD)
    stubborn = "trap '' TERM; while :; do echo x >> /tmp/grows; done"
    running = wire.begin(
        "run_on_build_computer", computer_id=computer.id, argv=["sh", "-c", stubborn]
    )
    wait_until(lambda: ["sh", "-c", stubborn] in wire.processes().values(), "the command")
    wire.cancel(running)
    assert shell(computer, "pgrep -fc 'echo [x] >>' || true") == "0\n"


def test_background_work_outlives_its_command(server):
    computer = server.start(apps.MOUSEPAD)
    shell(computer, "mkfifo go; (read x <go; seq 100000; echo x >&2; touch /tmp/m) &")
    shell(computer, "echo >go")
    wait_until(lambda: computer.read("/tmp/m") == "", "the background work", timeout=20)


def test_evidence_goes_on_after_its_disk_was_full(servers, tmp_path):
    need(os.geteuid() == 0, "root, to mount a small disk", could_have=False)
    (state := tmp_path / "state").mkdir()
    mount = 'mount -t tmpfs -o size=16m none "$0" && exec "$@"'
    command = ["unshare", "--mount", "sh", "-c", mount, state, BUILD / "carrel"]
    server = servers(env={"CARREL_STATE_DIR": state}, command=command)
    seen = Path(f"/proc/{server.pid}/root{state}")
    computer = server.start(apps.MOUSEPAD, record=True)
    with pytest.raises(OSError, match="No space"):
        (seen / "filler").write_bytes(bytes(17 * MIB))
    for _ in range(8):
        computer.run("true", "during", "x" * 3000)
        computer.act("type", text="y" * 1000)
    (seen / "filler").unlink()
    computer.run("true", "after")
    closed = computer.close()
    assert any("gap in the evidence" in problem for problem in closed["evidence_problems"])
    evidence = Evidence(f"/proc/{server.pid}/root{closed['evidence']}", tmp_path / "evidence")
    assert [action["index"] for action in evidence.actions] == list(range(17))
    assert "No space" in evidence.manifest["gaps"][0]


def test_a_call_too_large_for_an_actor_fails_alone(wire):
    computer = wire.start(apps.MOUSEPAD)
    drag = {"action": "drag", "path": [[1, 1]] * 4096, "modifiers": ["shift"] * 4096}
    with pytest.raises(ToolError) as refusal:
        computer.batch(*[drag] * 64)
    assert refusal.value.code == "invalid_request"
    assert computer.act("screenshot").image.size == (1280, 800)
    assert computer.status()["restarts"] == 0


def test_the_largest_number_is_refused_like_any_point_off_the_screen(wire):
    computer = wire.start(apps.MOUSEPAD)
    with pytest.raises(ToolError, match="out_of_bounds"):
        computer.act("click", x=sys.float_info.max, y=0)
    assert computer.status()["restarts"] == 0


def test_a_call_that_kills_each_actor_is_given_up_and_the_computer_stays(wire):
    computer = wire.start(apps.MOUSEPAD)
    killed = [computer.pid_of("carrel-actor")]
    calls = [
        wire.begin("run_on_build_computer", computer_id=computer.id, argv=["sleep", "600"])
        for _ in range(30)
    ]
    wire.ask("ping")
    for _ in range(6):
        os.kill(killed[-1], signal.SIGKILL)
        killed.append(wait_until(lambda: {computer.pid_of("carrel-actor")} - {None, *killed}).pop())
    with pytest.raises(ToolError, match="not sent again") as refusal:
        wire.result(calls[-1])
    assert refusal.value.details["applied"] == "unknown"
    assert computer.run("true")["exit_code"] == 0


def test_the_servers_log_spells_out_a_strangers_text(servers):
    server = servers(wire=True, env={"CARREL_RUN_DIR": "/dev/null/\033]0;title\007"})
    with pytest.raises(ToolError):
        server.start(apps.MOUSEPAD)
    printed = Operator(server)("status", status=None)
    assert "\\x1b]0;title\\x07" in printed.stderr
    assert "\033" not in printed.stdout + printed.stderr + server.stderr()
