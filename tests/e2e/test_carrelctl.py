"""carrelctl's commands, on real computers."""

import io
import json
import os
import pwd
import re
import shutil
import signal
import subprocess
import tarfile

import pytest
from harness import BUILD, Operator, ToolError, alive, apps, made_bundles, need, wait_until
from harness.eventlog import BUNDLE, EventLog
from harness.host import stat
from PIL import Image

SMALL = {"screen": "640x480"}
# Sets a title, moves the cursor by the 7-bit and the 8-bit sequence, and reverses the text.
HOSTILE = "\x1b]0;title\x07\x1b[2J\r\u009b1A\u202e\x7f"
SPELT_OUT = r"\x1b]0;title\x07\x1b[2J\x0d\u009b1A\u202e\x7f"
COLOUR = re.compile(rb"\x1b\[[0-9]+m")


@pytest.fixture
def ctl(wire):
    return Operator(wire)


@pytest.fixture
def computer(wire):
    return wire.start(apps.MOUSEPAD, **SMALL)


def stop(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: stat(pid)[0] == "T", "the process to stop")


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["stats"], 2, 'no command "stats"'),
        (["status", "--jsno"], 2, "no option --jsno"),
        (["status", "--json=1"], 2, "takes no value"),
        (["status", "a", "b"], 2, 'no use for "b"'),
        (["status", "abc"], 3, 'starts with "abc"'),
        (["restart", ""], 3, "No computer"),
        (["log"], 2, "needs ID"),
        (["view", "a", "--port"], 2, "needs a value"),
        (["view", "a", "--port=http"], 2, "from 0 to 65535"),
        (["screenshot", "a", "a.png", "--quality", "50"], 2, "names a PNG"),
        (["act", "a", "clik"], 2, 'no action "clik"'),
        (["act", "a", "type", "two", "words"], 2, 'no use for "words"'),
        (["act", "a", "type", os.fsdecode(b"\xff")], 2, r'"\xff" is not UTF-8'),
        (["act", "a", "screenshot"], 2, "carrelctl screenshot"),
        (["act", "a", "key", "a", "screenshot=true"], 2, "carrelctl screenshot"),
        (["act", "a", "move", 1, 1, "frame_id=f1"], 2, "Leave out frame_id"),
        (["run", "a"], 2, "needs ID -- ARGV"),
        (["run", "a", "true"], 125, "No computer"),
        (["record", "a", "pause"], 2, "start or stop"),
        (["evidence", "a", "a.tar"], 2, "no evidence"),
        (["close"], 2, "either ids or --all"),
        (["close", "a", "--all"], 2, "either ids or --all"),
    ],
)
def test_a_wrong_command_is_told_why(ctl, words, status, said):
    done = ctl(*words, status=status)
    assert said in done.stderr
    assert done.stdout == ""


def test_status_lists_the_computers_of_all_servers(wire, servers, ctl, computer):
    other = servers(wire=True, env={"CARREL_RUN_DIR": wire.run_dir})
    second = other.start(apps.opened(apps.MOUSEPAD), **SMALL)
    rows = {row["computer_id"]: row for row in ctl.json("status")}
    assert sorted(rows) == sorted(ctl("status", "-q").stdout.split())
    for each in computer, second:
        row = rows.pop(each.id)
        assert (row["state"], row["restarts"], row["server_pid"]) == ("ready", 0, each.server.pid)
        assert row["actor_pid"] == each.pid_of("carrel-actor")
        assert row["helper_pid"] == each.pid_of("carrel-helper")
        assert row["memory_bytes"] > 5 * 2**20
    assert rows == {}

    heading, *lines = ctl("status").stdout.splitlines()
    assert len(lines) == 2
    for line in lines:
        assert line[heading.index("PROVIDER") :].startswith("local ")
        assert len(line) == len(heading) and line.endswith("MiB")
    assert b"\x1b[32mready\x1b[0m" in ctl.on_terminal("status")
    assert b"\x1b" not in Operator(wire, {"NO_COLOR": 1}).on_terminal("status")

    assert {row["computer_id"] for row in ctl.json("close", "--all")} == {computer.id, second.id}
    assert ctl.json("status") == []
    assert "No computer" in ctl("status").stdout


def test_a_server_is_found_whatever_its_run_folder(wire, computer):
    ctl = Operator(wire, {"CARREL_RUN_DIR": None})
    assert ctl.json("status", computer.id)[0]["server_pid"] == wire.pid


def test_an_id_may_be_shortened_until_it_fits_two(wire, ctl):
    by_first_digit = {}
    while True:  # seventeen ids cannot all differ there
        computer = wire.start(apps.MOUSEPAD, **SMALL)
        if twin := by_first_digit.get(computer.id[0]):
            break
        by_first_digit[computer.id[0]] = computer
    refused = ctl("close", computer.id, computer.id[0], status=2)
    assert computer.id in refused.stderr and twin.id in refused.stderr
    assert ctl.json("status", computer.id[:8].upper())[0]["computer_id"] == computer.id


def test_status_of_one_has_its_readiness_programs_and_processes(wire, ctl):
    computer = wire.start(apps.opened(apps.MOUSEPAD), **SMALL)
    (row,) = ctl.json("status", computer.id[:6])
    assert row["readiness"]["ready"]
    assert {"xvfb", "driver", "mousepad"} <= {program["name"] for program in row["programs"]}
    by_name = {process["name"]: process for process in row["processes"]}
    assert by_name["Xvfb"]["pid"] == computer.pid_inside("Xvfb")
    assert by_name["Xvfb"]["depth"] > by_name["carrel-helper"]["depth"]
    assert row["memory_bytes"] == sum(process["memory_bytes"] for process in row["processes"])
    text = ctl("status", computer.id).stdout
    assert re.search(r"^app mousepad +yes +ready$", text, re.M)
    assert re.search(rf"^ *{by_name['Xvfb']['pid']} .* MiB +Xvfb :", text, re.M)


def test_a_frozen_server_hangs_nothing(wire, servers, ctl, computer):
    healthy = servers(wire=True, env={"CARREL_RUN_DIR": wire.run_dir}).start(apps.MOUSEPAD, **SMALL)
    with ctl.running("log", "-f", computer.id) as follower:
        follower.stdout.readline()
        stop(wire.pid)
        try:
            rows = {row["computer_id"]: row for row in ctl.json("status", status=4)}
            assert f"kill -CONT {wire.pid}" in ctl("act", computer.id, "key", "a", status=4).stderr
            assert follower.wait() == 4, "one that froze during a call"
        finally:
            os.kill(wire.pid, signal.SIGCONT)
    frozen = rows[computer.id]
    assert (frozen["state"], frozen["server_pid"]) == ("unresponsive", wire.pid)
    assert frozen["memory_bytes"] > 0
    assert rows[healthy.id]["state"] == ctl.row(computer.id)["state"] == "ready"
    assert computer.log() == []
    ctl("close", "--all")


def test_a_frozen_driver_costs_status_only_the_readiness(ctl, computer):
    driver = computer.pid_inside("driver")
    stop(driver)
    (row,) = ctl.json("status", computer.id)
    os.kill(driver, signal.SIGCONT)
    assert "No answer" in row["readiness"]["error"]
    assert [each["pid"] for each in row["processes"] if each["state"] == "stopped"] == [driver]


def test_looking_and_acting_leave_the_agents_frame(wire, ctl, tmp_path):
    computer = wire.start(apps.bundle(BUNDLE))
    app = EventLog(computer)
    start, end = app.pair("left"), app.pair("left", 160, 290)
    computer.act("screenshot", region=[*start, *end])

    saved = ctl.json("screenshot", computer.id, tmp_path / "a.png")
    assert (saved["width"], saved["height"]) == (1280, 800)
    assert Image.open(tmp_path / "a.png").getpixel(tuple(start)) == (0x33, 0x66, 0x99)
    ctl("screenshot", computer.id, tmp_path / "a.JPG")
    assert Image.open(tmp_path / "a.JPG").format == "JPEG"
    piped = ctl("screenshot", computer.id, "-", text=False).stdout
    assert Image.open(io.BytesIO(piped)).size == (1280, 800)
    assert b"not written to a terminal" in ctl.on_terminal("screenshot", computer.id, "-")
    assert "No such file" in ctl("screenshot", computer.id, tmp_path / "no/a.png", status=1).stderr

    def act(*words, **options):
        return ctl("act", computer.id, *words, **options)

    act("click", *start, "right", "modifiers=shift", "settle=true")
    act("drag", *(f"{x},{y}" for x, y in (start, end)))
    act("scroll", "down", "amount=1")
    act("type", "a=b é")
    act("type", "--", "--help")
    act("key", "x", 2)
    assert "outside" in act("move", -1, 5, status=2).stderr
    assert "does not take buton" in act("click", *start, "buton=left", status=2).stderr
    computer.act("click", x=1, y=1, button="middle")

    events = app.take()
    assert events.of("press").column("button", "at", "held") == [
        (3, start, ["Shift"]),
        (1, start, []),
        (5, end, []),
        (2, [start[0] + 1, start[1] + 1], []),
    ]
    assert events.text() == "a=b é--helpxx"


def test_run_passes_on_the_streams_and_the_status(ctl, computer):
    done = ctl("run", computer.id, "sh", "-c", 'pwd; echo "$0" >&2; exit 7', "--json", status=7)
    assert (done.stdout, done.stderr) == ("/home/user\n", "--json\n")
    assert ctl.json("run", "--cwd", "/tmp", computer.id, "--", "pwd")["stdout"] == "/tmp\n"
    ctl("run", computer.id, "sh", "-c", "kill -9 $$", status=137)
    assert "timed out" in ctl("run", "--timeout=1", computer.id, "sleep", 60, status=124).stderr
    long = "x" * 50_000  # too long for one message, both ways
    assert ctl("run", computer.id, "echo", long).stdout == f"{long}\n"


def test_log_shows_who_did_what_and_follows_until_the_close(ctl, computer):
    computer.act("key", keys=["ctrl", "a"])
    with pytest.raises(ToolError):
        computer.act("click", x=9999, y=1)
    ctl("act", computer.id, "wait", 0)
    _, first, second, third = ctl("log", computer.id).stdout.splitlines()
    assert re.search(r' 0 .* ms +agent +key +applied +keys=\["Control","a"\]$', first)
    assert re.search(" agent +click +refused +x=9999 y=1$", second)
    assert re.search(" operator +wait +applied", third)

    with ctl.running("log", computer.id, "-f", "--json") as follower:
        seen = [json.loads(follower.stdout.readline()) for _ in range(3)]
        assert seen == ctl.json("log", computer.id)
        ctl("restart", computer.id)
        computer.act("wait", ms=50)
        entry = json.loads(follower.stdout.readline())
        assert (entry["index"], entry["outcome"]) == (3, "applied")
        computer.close()
        assert follower.wait() == 0
        assert follower.stdout.read() == ""


def talker(tmp_path):
    """An app that prints whatever is written to ~/say."""
    script = "mkfifo ~/say; echo first; while cat ~/say; do :; done"
    return apps.bundle(made_bundles.write(tmp_path, talker=made_bundles.app(["sh", "-c", script])))


def say(computer, text):
    computer.run("sh", "-c", 'printf "%s\\n" "$0" >say', text)


def test_tail_follows_a_programs_output(wire, ctl, tmp_path):
    computer = wire.start(talker(tmp_path), **SMALL)
    with ctl.running("tail", "-f", computer.id) as follower:
        assert follower.stdout.readline() == "first\n"
        say(computer, "second")
        assert follower.stdout.readline() == "second\n"
        assert ctl("tail", computer.id, "talker").stdout == "first\nsecond\n"
        assert ctl.json("tail", computer.id, "xvfb")["program"] == "xvfb"
        unknown = ctl("tail", computer.id, "nobody", status=None)
        assert unknown.returncode != 0 and "xvfb" in unknown.stderr
        with ctl.running("tail", "-f", computer.id) as left:
            left.stdout.close()
            assert (left.wait(), left.stderr.read()) == (0, ""), "it ends with its reader"
        computer.close()
        assert follower.wait() == 0


def test_a_computers_text_never_controls_the_terminal(wire, ctl, tmp_path):
    computer = wire.start(talker(tmp_path), **SMALL)
    wait_until(lambda: ctl("tail", computer.id).stdout, "the app")
    say(computer, HOSTILE)
    wait_until(lambda: HOSTILE in ctl.json("tail", computer.id)["text"], "the app's output")
    computer.run("sh", "-c", "sh -c 'sleep 600; :' \"$0\" >/dev/null 2>&1 &", HOSTILE)
    wait_until(lambda: HOSTILE in sum(wire.processes().values(), []), "the process")

    echo = ["sh", "-c", 'printf %s "$0"; printf %s "$0" >&2', HOSTILE]
    for command, *words in [
        ["tail"],
        ["tail", HOSTILE],
        ["status"],
        ["log"],
        ["run", *echo],
        ["run", "--raw", *echo],
        *([command, "--json"] for command in ["tail", "status", "log"]),
    ]:
        shown = COLOUR.sub(b"", ctl.on_terminal(command, computer.id, *words)).decode()
        assert "]0;title" in shown, (command, words)
        assert shown.replace("\r\n", "").isprintable(), (command, words)
    assert ctl("run", computer.id, *echo).stdout == SPELT_OUT
    assert ctl("run", "--raw", computer.id, *echo, text=False).stdout == HOSTILE.encode()


def test_restart_gives_a_new_actor_the_same_desktop(ctl, computer):
    before = ctl.row(computer.id)
    computer.run("touch", "/tmp/mark")
    after = ctl.json("restart", computer.id)
    assert not alive(before["actor_pid"]) and alive(after["actor_pid"])
    assert (after["helper_pid"], after["restarts"]) == (before["helper_pid"], 1)
    assert computer.read("/tmp/mark") == ""
    assert "Xvfb" in ctl("status", computer.id).stdout, "the adopted helper is still in the tree"


def test_record_evidence_and_close(wire, ctl, computer, tmp_path):
    assert ctl.json("record", computer.id, "start")["recording"]
    ctl("act", computer.id, "launch")
    assert ctl.json("record", computer.id, "stop")["segments"] >= 1
    assert "index.html" in ctl("evidence", computer.id[:8], "live.tar", cwd=tmp_path).stdout
    with tarfile.open(tmp_path / "live.tar") as archive:
        assert any(name.endswith(".mp4") for name in archive.getnames())
    assert ctl("evidence", computer.id, tmp_path / "live.tar", status=None).returncode != 0

    wire.processes()
    assert "its evidence is" in ctl("close", computer.id[:8], computer.id).stdout
    assert wire.leftovers() == []
    with pytest.raises(ToolError, match="closed"):
        computer.act("screenshot")
    assert ctl.json("evidence", computer.id, tmp_path / "later.zip")["actions"] == 1


def test_the_commands_that_need_no_server(cache, servers, tmp_path):
    engines = {"DOCKER_HOST": f"unix://{tmp_path}/no-engine"}
    ctl = Operator(servers(wire=True, env={**cache.env, **engines}))
    assert "local" in {finding["provider"] for finding in ctl.json("doctor")}
    bundle = made_bundles.write(tmp_path / "a bundle", ahead=made_bundles.app())
    assert ctl.json("check", bundle)["valid"]
    assert "smoke.json" in ctl("check", tmp_path, status=1).stderr

    ctl("prepare", bundle)
    assert "the app ahead" in ctl("images").stdout
    assert "the app ahead" in [row["content"] for row in ctl.json("prune")]
    assert ctl.json("images") == []


def test_another_user_cannot_use_the_control_socket(wire, computer):
    need(os.geteuid() == 0, "root, to become another user", could_have=False)
    nobody = pwd.getpwnam("nobody")
    as_nobody = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": [], "cwd": "/"}
    wire.folder.chmod(0o755)
    stranger = Operator(wire, program=shutil.copy(BUILD / "carrelctl", wire.folder))
    assert "of your own" in stranger("close", computer.id, status=1, **as_nobody).stderr

    control = computer.folder / "control"
    call = ["/usr/bin/python3", "-c", RAW_CALL, control]
    assert b"ready" in subprocess.run(call, capture_output=True, check=True).stdout
    assert b"PermissionError" in subprocess.run(call, capture_output=True, **as_nobody).stderr

    # Even where the owner has opened the folders to all, the server asks who is calling.
    for path in wire.run_dir, computer.folder, control:
        path.chmod(0o777)
    assert subprocess.run(call, capture_output=True, check=True, **as_nobody).stdout == b""
    wire.run_dir.chmod(0o700)
    assert "another user" in wire.stderr()


# Asks for `status` in nng's own framing, and prints whatever answer comes.
RAW_CALL = r"""
import socket, struct, sys
link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[1])
link.sendall(b"\0SP\0\0\x30\0\0")
link.recv(8, socket.MSG_WAITALL)
body = b"\x80\0\0\1" + b"\x96\1\1\1\1\x81\xa4tool\xa6status\xc4\0"
link.sendall(b"\1" + struct.pack(">Q", len(body)) + body)
sys.stdout.buffer.write(link.recv(65536))
"""
