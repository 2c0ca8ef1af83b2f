"""What a launch and a command can be given."""

import pytest
from harness import ToolError, apps, wait_until
from harness.made_bundles import app, write


def test_a_launch_opens_the_files_that_it_is_given(server):
    computer = server.start(apps.MOUSEPAD)
    computer.run("touch", "a b; $c.txt", "second.txt")
    for given, name in (("a b; $c.txt", "a b; $c.txt"), ("~/second.txt", "second.txt")):
        computer.act("launch", arguments=[given])
        wait_until(lambda name=name: any(name in title for title in computer.titles()), name)


def test_a_launchs_arguments_are_its_alone(server, tmp_path):
    declared = app(["sh", "-c", "exec xterm -T"], packages=["xterm"], window="XTerm", at="demand")
    computer = server.start(apps.bundle(write(tmp_path / "bundle", term=declared)))
    for title in ("first one", "second"):
        computer.act("launch", arguments=[title])
    assert sorted(computer.titles()) == ["first one", "second"]


def test_a_commands_input_variables_and_output(server):
    computer = server.start(apps.MOUSEPAD)
    text = "é $HOME\n" * 100_000
    assert computer.run("cat", stdin=text)["stdout"] == text
    assert computer.run("cat")["stdout"] == ""
    assert computer.run("true", stdin=text)["exit_code"] == 0
    env = {"WORD": "a b", "HOME": "/tmp"}
    assert computer.run("printenv", "WORD", "HOME", env=env)["stdout"] == "a b\n/tmp\n"
    with pytest.raises(ToolError, match="no ="):
        computer.run("true", env={"A=B": "c"})
    done = computer.run("sh", "-c", "echo abcdef; echo ghijkl >&2; exit 3", max_bytes=4)
    assert [done[name] for name in ("stdout", "stderr", "truncated", "exit_code")] == [
        *("abcd", "ghij", True, 3)
    ]


def test_a_command_in_the_background(server):
    computer = server.start(apps.MOUSEPAD)

    def lives(pid):
        return computer.run("kill", "-0", str(pid))["exit_code"] == 0

    script = "echo noise; echo $$ $(cat) >said; exec sleep 600"
    pid = computer.run("sh", "-c", script, background=True, stdin="hello")["pid"]
    wait_until(lambda: computer.read("said") == f"{pid} hello\n", "its words")
    brief = computer.run("sleep", "600", background=True, timeout_s=0.1)["pid"]
    wait_until(lambda: not lives(brief), "the timeout")
    assert lives(pid)
    computer.run("kill", str(pid))
    wait_until(lambda: not lives(pid), "its end, with no zombie")
    with pytest.raises(ToolError, match="no-such-program"):
        computer.run("no-such-program", background=True)
