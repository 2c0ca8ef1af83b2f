"""What ordinary apps expect of a desktop, judged by what they do on it."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import apps, eventlog, made_bundles, probes
from harness.host import wait_until

# One word in each: the 20 most written scripts, and some more.
SCRIPTS = (
    "word 汉字 كلمة ٹھیکہے शब्द শব্দ слово かなカナ 한글 పదం சொல் શબ્દ ಪದ വാക്ക് ଶବ୍ଦ ਸ਼ਬਦ คำ စကား ቃል ពាក្យ "
    "වචනය λέξη מילה ຄຳ բառ სიტყვა"
)

PAGE = """<body style="margin: 0"><canvas style="width: 100vw; height: 100vh; display: block">
</canvas><script>
const gl = document.querySelector("canvas").getContext("webgl2");
gl.clearColor(0, 1, 0, 1);
gl.clear(gl.COLOR_BUFFER_BIT);
let resizes = 0;
setTimeout(() => onresize = () => resizes++, 2000);
setInterval(() => document.title = `${Math.floor(performance.now() / 1000)} ${resizes}`, 500);
</script>"""

SWING = """import javax.swing.*;
public class Form {
    public static void main(String[] arguments) {
        JFrame frame = new JFrame("Form");
        JButton button = new JButton("Press here");
        button.addActionListener(event -> frame.setTitle("Pressed"));
        frame.add(button);
        frame.setSize(300, 200);
        frame.setVisible(true);
    }
}"""

DIES_WHEN_ASKED_AGAIN = """import os, tkinter
window = tkinter.Tk()
def answer(*_):
    if window.title() == "asked":
        os._exit(0)
    window.title("asked")
    return "naïve 東京"
window.selection_handle(answer, selection="CLIPBOARD")
window.selection_own(selection="CLIPBOARD")
window.mainloop()"""

BASES = ["debian-12", "debian-13"]


def output(computer, *argv, **options):
    done = computer.run(*argv, **options)
    assert done["exit_code"] == 0, done["stderr"]
    return done["stdout"]


def start(server, folder, app, **options):
    return server.start(apps.bundle(made_bundles.write(folder, app=app)), **options)


def editor(**more):
    return made_bundles.app(["mousepad"], packages=["mousepad"], window="Mousepad", **more)


def window(computer):
    [only] = computer.inspect("windows")["windows"]
    return only


def click(computer, query):
    [element, *_] = wait_until(
        lambda: computer.inspect("elements", query=query)["elements"], query, timeout=60
    )
    x0, y0, x1, y1 = element["box"]
    computer.act("click", x=(x0 + x1) // 2, y=(y0 + y1) // 2)


@pytest.fixture(
    params=[
        "local",
        pytest.param("docker", marks=pytest.mark.xdist_group("docker")),
        pytest.param("debian-13", marks=pytest.mark.slow),
    ]
)
def computer(request, servers):
    """With Mousepad installed, but not open."""
    if request.param == "docker":
        return servers(env=request.getfixturevalue("docker_env")).start(apps.MOUSEPAD)
    return servers().start(
        apps.MOUSEPAD, **{"base": request.param} if request.param in BASES else {}
    )


def test_xdg_open_returns_and_leaves_the_file_open_in_its_app(computer):
    output(computer, "sh", "-c", 'echo words > "$0"', "a $note.txt")
    output(computer, "xdg-open", "a $note.txt")
    wait_until(lambda: any("a $note.txt" in title for title in computer.titles()), "the editor")
    assert computer.run("xdg-open", "missing.txt")["exit_code"] != 0


def test_sound_plays_at_half_volume_and_starts_only_when_asked_for(computer):
    assert computer.run("pgrep", "pulseaudio")["exit_code"] == 1
    before = output(computer, "find", ".")
    assert "[50%]" in output(computer, "amixer", "get", "Master")
    assert " 50%" in output(computer, "pactl", "get-sink-volume", "@DEFAULT_SINK@")
    output(computer, "pactl", "set-sink-volume", "@DEFAULT_SINK@", "80%")
    assert "[80%]" in output(computer, "amixer", "get", "Master")
    output(computer, "aplay", "--samples=800", "/dev/zero")
    output(computer, "sh", "-c", "head -c 8000 /dev/zero | pacat")
    assert output(computer, "find", ".") == before


def test_the_sound_server_is_no_part_of_the_app_that_started_it(server, tmp_path):
    app = made_bundles.app(
        ["sh", "-c", "pactl info && exec xterm"], packages=["xterm"], window="XTerm"
    )
    computer = start(server, tmp_path, app)
    computer.act("type", text="exit\n")
    wait_until(lambda: computer.inspect("output")["apps"][0]["state"] == "exited", "the app's end")
    output(computer, "pgrep", "pulseaudio")


def test_the_processors_are_in_sys(computer):
    online = "/sys/devices/system/cpu/online"
    assert computer.read(online) == Path(online).read_text()
    listing = ["lscpu", "--parse=cpu,core,socket"]
    assert (
        output(computer, *listing).split("Socket")[1]
        == subprocess.check_output(listing, text=True).split("Socket")[1]
    )


def test_sys_has_nothing_else_and_cannot_be_changed(server):
    computer = server.start(apps.MOUSEPAD)
    files = output(computer, "find", "/sys", "!", "-type", "d", "-printf", "%P\n").split()
    folders = {re.sub(r"\d+", "N", os.path.dirname(name)) for name in files}
    assert folders == {"devices/system/cpu", "devices/system/cpu/cpuN/topology"}
    assert "Read-only" in computer.run("touch", "/sys/new")["stderr"]


def test_each_script_has_a_font(computer):
    def has_font(word):
        letters = " ".join(f"{ord(letter):x}" for letter in word)
        return output(computer, "fc-list", f":scalable=true:charset={letters}")

    assert [word for word in SCRIPTS.split() if not has_font(word)] == []


def test_a_file_goes_to_the_trash(computer):
    output(computer, "sh", "-c", "echo words > Documents/old.txt")
    output(computer, "gio", "trash", "Documents/old.txt")
    assert computer.read("Documents/old.txt") is None
    assert computer.read(".local/share/Trash/files/old.txt") == "words\n"


@pytest.mark.slow
@pytest.mark.parametrize("base", BASES)
def test_a_file_manager_shows_the_trash_and_restores_from_it(server, base):
    computer = server.start(apps.request("thunar", "thunar"), base=base)
    output(computer, "sh", "-c", "echo words > Documents/old.txt; gio trash Documents/old.txt")
    computer.act("launch", arguments=["trash:///"])
    wait_until(lambda: any("Trash" in title for title in computer.titles()), "the trash")
    probes.settle(computer)
    computer.act("key", keys="ctrl+a", settle=True)
    click(computer, "Restore")
    wait_until(lambda: computer.read("Documents/old.txt") == "words\n", "the file's return")


def test_copied_text_outlives_its_app(computer):
    computer.act("launch")
    computer.act("type", text="naïve 東京")
    computer.act("key", keys="ctrl+a")
    computer.act("key", keys="ctrl+x", settle=True)
    output(computer, "kill", "-KILL", output(computer, "pgrep", "-x", "mousepad").strip())
    wait_until(lambda: not computer.titles(), "the editor's end")
    output(computer, "sh", "-c", "rm -rf .local/share/Mousepad; touch pasted")
    computer.act("launch", arguments=["/home/user/pasted"])
    computer.act("key", keys="ctrl+v", settle=True)
    computer.act("key", keys="ctrl+s")
    wait_until(lambda: computer.read("pasted") == "naïve 東京", "the pasted text")


def test_copied_text_is_read_although_its_app_dies_when_asked(server, tmp_path):
    argv = ["python3", "-c", DIES_WHEN_ASKED_AGAIN]
    computer = start(server, tmp_path, made_bundles.app(argv, packages=["python3-tk"], window="Tk"))
    wait_until(lambda: computer.titles() == ["asked"], "the desktop's own copy")
    assert computer.inspect("clipboard")["text"] == "naïve 東京"
    wait_until(lambda: not computer.titles(), "the app's end")


@pytest.mark.parametrize("lines", [1, 20_000])
def test_text_that_is_copied_just_before_quitting_is_kept_whole(server, lines):
    computer = server.start(apps.MOUSEPAD)
    output(computer, "sh", "-c", 'seq -f "line %20g" "$0" > text; touch pasted', str(lines))
    computer.act("launch", arguments=["/home/user/text"])
    probes.settle(computer)
    computer.act("key", keys="ctrl+a ctrl+c ctrl+q")
    wait_until(lambda: computer.run("pgrep", "-x", "mousepad")["exit_code"], "the editor's end")
    computer.act("launch", arguments=["/home/user/pasted"])
    computer.act("key", keys="ctrl+v", settle=True)
    computer.act("key", keys="ctrl+s")
    wait_until(lambda: computer.run("cmp", "text", "pasted")["exit_code"] == 0, "the pasted text")


@pytest.mark.parametrize("quits", [False, True])
def test_copied_text_does_not_outlive_a_reset(server, tmp_path, quits):
    computer = start(server, tmp_path, editor(paths=["Documents"]))
    computer.act("type", text="secret")
    computer.act("key", keys="ctrl+a ctrl+x", settle=True)
    if quits:
        output(computer, "kill", output(computer, "pgrep", "-x", "mousepad").strip())
        wait_until(lambda: not computer.titles(), "the editor's end")
    assert computer.inspect("clipboard")["text"] == "secret"
    computer.act("reset")
    assert computer.inspect("clipboard")["text"] is None


@pytest.mark.parametrize("base", [None, pytest.param("debian-13", marks=pytest.mark.slow)])
def test_super_and_a_drag_bring_the_foot_of_a_tall_window_into_view(server, tmp_path, base):
    tall = "import tkinter; w = tkinter.Tk(); w.minsize(400, 1200); w.mainloop()"
    app = made_bundles.app(["python3", "-c", tall], packages=["python3-tk"], window="Tk")
    computer = start(server, tmp_path, app, **{"base": base} if base else {})

    def foot():
        return window(computer)["box"][3]

    before = foot()
    assert before > 800
    middle = window(computer)["box"][0] + 200
    path = [[middle, 700], [middle, 100]]
    computer.act("drag", path=path, modifiers=["alt"], settle=True)
    assert foot() == before
    computer.act("drag", path=path, modifiers=["super"])
    wait_until(lambda: foot() == before - 600, "the window's move")


def test_alt_and_the_buttons_still_reach_the_app(server):
    log = eventlog.EventLog(server.start(apps.bundle(eventlog.BUNDLE)))
    for button in ("left", "middle", "right"):
        for held in (["Alt"], ["Control", "Alt"]):
            log.act(
                "drag", path=[log.pair("left"), log.pair("right")], button=button, modifiers=held
            )
            assert log.take().of("press", "release").column("at", "held") == [
                (log.pair("left"), held),
                (log.pair("right"), held),
            ]


def test_the_pointer_starts_in_a_corner_and_a_new_driver_leaves_it_alone(server):
    computer = server.start(apps.MOUSEPAD)

    def pointer():
        at = computer.act("pointer")["result"]["screen"]
        return at["x"], at["y"]

    assert pointer() == (1279, 799)
    computer.act("move", x=640, y=400)
    driver = computer.pid_inside("driver")
    os.kill(driver, signal.SIGKILL)
    wait_until(lambda: computer.pid_inside("driver") not in (None, driver), "a new driver")
    assert pointer() == (640, 400)


@pytest.mark.slow
@pytest.mark.parametrize("base", BASES)
def test_firefox_shows_the_page_alone_with_webgl_for_two_minutes(server, tmp_path, base):
    command = ["firefox-esr", "/home/user/page.html"]
    app = made_bundles.app(command, packages=["firefox-esr"], seed={"page.html": PAGE})
    computer = start(server, tmp_path, app, base=base)

    def seconds_and_resizes():
        words = " ".join(computer.titles()).split()[:2]
        return [int(word) for word in words if word.isdigit()] or [0, 0]

    wait_until(lambda: seconds_and_resizes()[0] >= 120, "two minutes of the page", timeout=300)
    assert seconds_and_resizes()[1] == 0
    x0, y0, x1, y1 = window(computer)["box"]
    below_toolbar = (x0, y0 + 90, x1, y1)
    page = computer.act("screenshot").image.convert("RGB").crop(below_toolbar)
    assert [colour for _, colour in page.getcolors(1 << 24)] == [(0, 255, 0)]
    elements = computer.inspect("elements", query="tab")["elements"]
    assert len([each for each in elements if each["role"] == "page tab"]) == 1

    def filters(pid):
        return output(computer, "grep", "Seccomp_filters", f"/proc/{pid}/status").split()[1]

    pages = output(computer, "pgrep", "Web Co").split()
    assert all(int(filters(pid)) > int(filters("self")) for pid in pages)


@pytest.mark.slow
@pytest.mark.parametrize("base", BASES)
def test_a_swing_app_has_elements(server, tmp_path, base):
    command = ["java", "/home/user/Form.java"]
    app = made_bundles.app(command, packages=["default-jre"], seed={"Form.java": SWING})
    computer = start(server, tmp_path, app, base=base)
    click(computer, "Press here")
    wait_until(lambda: computer.titles() == ["Pressed"], "the press")


@pytest.mark.slow
def test_a_headless_java_gets_no_wrapper_and_runs(server, tmp_path):
    source = """class Plain { public static void main(String[] arguments) {
        java.awt.Toolkit.getDefaultToolkit(); System.out.print("ran"); } }"""
    app = made_bundles.app(packages=["default-jre-headless"], seed={"Plain.java": source})
    computer = start(server, tmp_path, app)
    assert output(computer, "java", "Plain.java") == "ran"
    assert computer.run("dpkg", "--status", "libatk-wrapper-java-jni")["exit_code"] == 1
