"""Real apps, forked with unsaved work, by root and by an ordinary user."""

import json
import shutil
from contextlib import ExitStack

import pytest
from harness import apps, wait_until
from harness.cache import SHARED, helper
from harness.forks import fork
from harness.host import FORKING, PLAIN, need
from harness.made_bundles import app, write
from harness.nobody import ordinary_user
from test_episodes import check_episodes, editor
from test_forks import check_branches, check_restores, check_sixteen_at_once

SLOW = pytest.mark.slow
pytestmark = pytest.mark.timeout(1800)

# The title is the page's own word on what its field holds.
PAGE = """<title>[]</title><textarea autofocus rows=20 cols=80
oninput="document.title = '[' + this.value + ']'"></textarea>"""


@pytest.fixture(params=["root", "ordinary"])
def start_server(request, criu, forking):
    """Gives a server and a folder that it can read, once the images of those sources are built."""
    with ExitStack() as stack:

        def start(make_source, build=FORKING):
            source = make_source(request.getfixturevalue("tmp_path"))
            if request.param == "root":
                return forking(command=[build / "carrel"]), source
            assert (
                helper("prepare", json.dumps({"source": source, "provider": "local"})).returncode
                == 0
            )
            env, command = stack.enter_context(ordinary_user(SHARED, build))
            if "path" in source:
                source = apps.bundle(shutil.copytree(source["path"], env["HOME"] / "bundle"))
                (env["HOME"] / "bundle").chmod(0o755)
            server = forking(env=env, command=command)
            stack.callback(server.await_nothing_left)
            stack.callback(server.stop)
            return server, source

        yield start


def test_mousepad(start_server):
    check_branches(*start_server(editor))


def await_title(computer, part):
    wait_until(lambda: any(part in title for title in computer.titles()), f"the title {part}")


def calcs_column(computer) -> list[str]:
    computer.batch(*({"action": "key", "keys": keys} for keys in ("ctrl+Home", "ctrl+shift+Down")))
    computer.act("set_clipboard", text="nothing yet")
    computer.act("key", keys="ctrl+c", settle=True)
    return computer.inspect("clipboard")["text"].split()


@SLOW
def test_calc(start_server):
    server, source = start_server(lambda _: apps.opened(apps.CALC))
    original = server.start(source)
    original.act("type", text="1\n2\n3\n", settle=True)
    left, right = fork(original)
    left.act("type", text="4\n")
    right.act("key", keys="ctrl+z", settle=True)
    columns = [calcs_column(each) for each in (left, right, original)]
    assert columns == [["1", "2", "3", "4"], ["1", "2"], ["1", "2", "3"]]


@SLOW
def test_gimp(start_server):
    def source(folder):
        picture = "P2 64 64 255 " + "255 " * 64 * 64
        command = ["gimp", "--no-splash", "/home/user/white.pgm"]
        declared = app(command, packages=["gimp"], window="Gimp", seed={"white.pgm": picture})
        return apps.bundle(write(folder, gimp=declared))

    server, source = start_server(source)
    original = server.start(source)
    await_title(original, "1 layer")
    original.act("wait", ms=0, settle=True, settle_ms=20000)
    original.act("key", keys="ctrl+shift+d")
    await_title(original, "2 layers")
    left, right = fork(original)
    left.act("key", keys="ctrl+shift+d")
    right.act("key", keys="ctrl+z")
    for computer, layers in ((left, "3 layers"), (right, "1 layer"), (original, "2 layers")):
        await_title(computer, layers)


def test_a_terminal(start_server):
    server, source = start_server(lambda _: apps.opened(apps.XTERM))
    original = server.start(source)
    original.act("type", text="kept=variable\necho $kept line", settle=True)
    original.act("key", keys="ctrl+w", settle=True)
    left, right = fork(original)
    left.act("type", text="left > said\n")
    right.batch({"action": "key", "keys": "ctrl+_"}, {"action": "type", "text": " > said\n"})
    wait_until(lambda: left.read("said") == "variable left\n", "the left one's line")
    wait_until(lambda: right.read("said") == "variable line\n", "the right one's line")
    assert original.read("said") is None


@SLOW
@pytest.mark.parametrize(("browser", "window"), [("chromium", "Chromium"), ("firefox-esr",) * 2])
def test_a_browser(start_server, browser, window):
    command = [browser, "file:///home/user/page.html"]
    declared = app(command, packages=[browser], window=window, seed={"page.html": PAGE})
    server, source = start_server(lambda folder: apps.bundle(write(folder, browser=declared)))
    original = server.start(source, forkable=True)
    await_title(original, "[]")
    original.act("click", x=200, y=250, settle=True)
    original.act("type", text="unsaved")
    await_title(original, "[unsaved]")
    assert "sandbox" not in str(original.inspect("elements"))
    left, right = fork(original)
    left.act("type", text=" left")
    right.act("key", keys="ctrl+z", repeat=7)
    for computer, text in ((left, "[unsaved left]"), (right, "[]"), (original, "[unsaved]")):
        await_title(computer, text)


@SLOW
def test_a_thousand_restores(start_server):
    need((PLAIN / "carrel").exists(), "the build without sanitizers that `tools/test --all` makes")
    check_restores(*start_server(editor, PLAIN), 1000)


@SLOW
def test_sixteen_at_once(start_server):
    check_sixteen_at_once(*start_server(editor))


@SLOW
def test_nothing_of_an_episode_is_left(start_server):
    check_episodes(*start_server(editor), 10, warm=True)
