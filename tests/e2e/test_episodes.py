"""After a reset to the start, an episode knows nothing of the one before."""

import os
import random
import shutil
import signal
from pathlib import Path

import pytest
from harness import Operator, ToolError, apps, probes, wait_until
from harness.made_bundles import app, write
from PIL import ImageChops
from test_evidence import Evidence, replace_actor

WRITABLE = ["/home/user", "/tmp", "/run", "/dev/shm"]
CARET_WIDTH = 3
FILES = (
    "find {} -xdev -printf '%p %y %m %l ' "
    "-type f ! -name '*.pid' -exec md5sum {{}} ';' -o -printf '\\n'"
)
FACTS = {
    "files": FILES.format(" ".join(WRITABLE)),
    "processes": "cat /proc/[0-9]*/comm",
    "shared memory": "cut -c1-10 /proc/sysvipc/shm",
    "keyboard": "xkbcomp $DISPLAY - | md5sum",
    "screen": "xprop -root | grep -c EPISODE",
}
MESSES = [
    {"action": "type", "text": "unsaved 未保存\n"},
    {"action": "key", "keys": ["CapsLock"]},
    {"action": "key", "keys": ["ctrl+t"]},
    {"action": "key_down", "keys": ["shift"]},
    {"action": "set_clipboard", "text": "a secret"},
    {"action": "click", "x": 60, "y": 785},  # the task bar's menu
    {"action": "click", "x": 300, "y": 200, "button": "right"},
    {"action": "drag", "path": [[300, 14], [500, 214]]},
    "echo left | tee ~/left /tmp/left /dev/shm/left /run/left",
    "setsid sleep 999 >/dev/null 2>&1 &",
    "rm -rf ~/Documents; chmod 700 ~",
    "gsettings set org.xfce.mousepad.preferences.view word-wrap true",
    "ipcmk --shmem 4096",
    "xprop -root -f EPISODE 8s -set EPISODE one",
]


def editor(folder):
    # It would write its settings on a timer, so that two new starts differ by chance.
    command = ["env", "GSETTINGS_BACKEND=memory", "mousepad", "/home/user/Documents/n.txt"]
    declared = app(
        command,
        packages=["mousepad"],
        window="Mousepad",
        seed={"Documents/n.txt": "a seed"},
        paths=["Documents"],
    )
    return apps.bundle(write(folder / "bundle", editor=declared))


def reset(computer, **more):
    return computer.act("reset", to="start", **more)


def facts(computer) -> set:
    probes.settle(computer)
    found = {
        (name, line)
        for name, script in FACTS.items()
        for line in computer.run("sh", "-c", script)["stdout"].splitlines()
    }
    found.add(("clipboard", computer.inspect("clipboard")["text"]))
    return found | {("pointer", str(computer.act("pointer")["result"]["screen"]))}


def names(found) -> set:
    return {(name, line.split()[0] if name == "files" else line) for name, line in found}


def is_as_new(now, first, second) -> bool:
    """Whether it has all on which two new starts agree, and no name that both lack. A start has
    passing files and processes, so look again where this is false."""
    return first & second <= now and names(now) <= names(first | second)


def same_but_for_a_caret(a, b) -> bool:
    box = ImageChops.difference(a.convert("RGB"), b.convert("RGB")).getbbox()
    return not box or box[2] - box[0] <= CARET_WIDTH


def check_episodes(server, source, episodes, **options):
    computer, twin = server.start(source, **options), server.start(source)
    first, second = facts(computer), facts(twin)
    picture = twin.act("screenshot").image
    assert {name for name, _ in first & second} >= set(FACTS)
    for episode in range(episodes):
        for mess in random.Random(episode).sample(MESSES, len(MESSES)):
            computer.batch(mess) if isinstance(mess, dict) else computer.run("sh", "-c", mess)
        assert not facts(computer) >= first & second
        assert reset(computer)["result"]["reset"]
        wait_until(lambda: is_as_new(facts(computer), first, second), "the facts of a new start")
        assert same_but_for_a_caret(computer.act("screenshot").image, picture)
        computer.batch({"action": "type", "text": "next"}, {"action": "key", "keys": ["ctrl+s"]})
        wait_until(lambda: computer.read("Documents/n.txt") == "nexta seed", "the saved file")


@pytest.mark.parametrize("episodes", [2, pytest.param(20, marks=pytest.mark.slow)])
def test_nothing_of_an_episode_is_left(server, tmp_path, episodes):
    check_episodes(server, editor(tmp_path), episodes)


@pytest.mark.xdist_group("docker")
def test_nothing_of_an_episode_is_left_on_docker(docker_env, servers, tmp_path):
    check_episodes(servers(env=docker_env), editor(tmp_path), 2)


def test_a_request_resets_and_its_earlier_frames_are_stale(server):
    computer = server.start(apps.opened(apps.MOUSEPAD), screenshot={"scale": 0.5})
    titles, old = computer.titles(), computer.started["screenshot"]["frame_id"]
    typed = computer.act("type", text="unsaved", settle=True)
    assert computer.titles() != titles
    assert reset(computer)["action_index"] > typed["action_index"]
    assert computer.titles() == titles
    with pytest.raises(ToolError, match="before a reset"):
        computer.act("click", x=1, y=1, frame_id=old)
    computer.act("move", x=100, y=50)  # in the start's frame, as at first
    at = computer.act("pointer", frame_id="screen")["result"]
    assert abs(at["x"] - 200) <= 1 and abs(at["y"] - 100) <= 1


def test_the_seed_is_that_of_the_start_whatever_becomes_of_the_bundle(server, tmp_path):
    computer = server.start(editor(tmp_path))
    shutil.rmtree(tmp_path / "bundle")
    computer.run("rm", "Documents/n.txt")
    reset(computer)
    assert computer.read("Documents/n.txt") == "a seed"
    assert computer.inspect("changes")["removed"] == []


def test_the_log_and_the_recording_go_on(server, tmp_path):
    computer = server.start(apps.opened(apps.MOUSEPAD), record=True)
    computer.act("type", text="one", settle=True)
    reset(computer)
    computer.act("type", text="two", settle=True)
    closed = computer.close()
    assert "evidence_problems" not in closed
    evidence = Evidence(closed["evidence"], tmp_path / "unpacked")
    assert [each["action"] for each in evidence.actions] == ["type", "reset", "type"]
    assert [(r["ended_by"], bool(r["segments"])) for r in evidence.recordings] == [
        ("end", True)
    ] * 2


@pytest.mark.parametrize("fault", ["cancel", "actor"])
def test_a_reset_that_is_cut_off_ends_before_the_next_call(wire, tmp_path, fault):
    computer = wire.start(editor(tmp_path))
    computer.run("touch", "/tmp/left")
    helper = computer.pid_of("carrel-helper")
    os.kill(helper, signal.SIGSTOP)
    call = wire.begin("act_on_build_computer", computer_id=computer.id, action="reset", to="start")
    wait_until(lambda: "replacing" in str(Operator(wire).row(computer.id)), "the reset")
    if fault == "cancel":
        wire.cancel(call)
    else:
        replace_actor(computer)
    os.kill(helper, signal.SIGCONT)
    if fault == "actor":
        with pytest.raises(ToolError) as caught:
            wire.result(call)
        assert caught.value.details["applied"] == "unknown"
    assert computer.read("/tmp/left") is None
    assert len(computer.titles()) == 1


def test_a_computer_that_cannot_be_made_again_is_lost_with_the_cause(server):
    computer = server.start(apps.MOUSEPAD)
    (computer.folder / "driver.sock").unlink()
    (computer.folder / "driver.sock").mkdir()
    with pytest.raises(ToolError, match="driver.sock"):
        reset(computer)
    with pytest.raises(ToolError, match="driver.sock"):
        computer.act("screenshot")


@pytest.mark.parametrize("resets", [5, pytest.param(300, marks=pytest.mark.slow)])
def test_resets_leave_no_descriptor_or_process_behind(server, resets):
    computer = server.start(apps.MOUSEPAD)

    def held():
        reset(computer)
        helper = computer.pid_of("carrel-helper")
        children = Path(f"/proc/{helper}/task/{helper}/children").read_text().split()
        return len(os.listdir(f"/proc/{helper}/fd")), len(children)

    assert len({held() for _ in range(resets)}) == 1
