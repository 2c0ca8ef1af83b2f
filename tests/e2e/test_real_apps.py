"""Real apps, each started from a request and judged by what it saved or shows."""

import json
import string
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import ToolError, apps, wait_until
from harness.texts import TEXTS, cjk

ALL_TEXTS = "\n".join(TEXTS.values()) + "\n"
PAGE = Path(__file__).parent / "fixtures/page.html"
ZONE_COLOUR = (0xCC, 0x99, 0x33)
EDITORS = pytest.mark.parametrize("source", [apps.MOUSEPAD, apps.FEATHERPAD], ids=["GTK", "Qt"])
RUNS = pytest.mark.parametrize("runs", [2, pytest.param(30, marks=pytest.mark.slow)])


def focused(computer) -> dict:
    windows = computer.inspect("windows")["windows"]
    return next((window for window in windows if window["focused"]), {"title": ""})


def await_title(computer, part):
    wait_until(
        lambda: part in focused(computer)["title"].lower(), f"a focused window called {part}"
    )
    computer.act("wait", ms=0, settle=True, settle_ms=20_000)


def await_file(computer, path, text):
    wait_until(lambda: computer.read(path), path)
    assert computer.read(path) == text


def save_as(computer, name):
    computer.act("key", keys="ctrl+s")
    await_title(computer, "save")
    computer.act("key", keys="ctrl+a")
    computer.act("type", text=f"{name}\n")


def copied(computer) -> str:
    computer.act("key", keys="ctrl+a")
    computer.act("key", keys="ctrl+c", settle=True, settle_ms=20_000)
    return computer.inspect("clipboard")["text"]


def find(computer, query) -> dict:
    return wait_until(lambda: computer.inspect("elements", query=query)["elements"], query)[0]


def middle(box) -> dict:
    return {"x": (box[0] + box[2]) // 2, "y": (box[1] + box[3]) // 2}


def ask_to_save(computer, confirm) -> dict:
    """Opens the dialog for a short text, and gives the step that confirms it."""
    computer.act("type", text="kept")
    computer.act("key", keys="ctrl+s")
    await_title(computer, "save")
    buttons = computer.inspect("elements", query="button save")["elements"]
    save = max(buttons, key=lambda button: button["box"][0])
    steps = {"key": {"keys": ["Enter"]}, "click": middle(save["box"])}
    return {"action": confirm, **steps[confirm]}


def keep_cores_busy(computer):
    """For half a minute, or until the computer closes."""
    computer.run("sh", "-c", "for core in 1 2; do timeout 30 yes >/dev/null 2>&1 & done")


@EDITORS
def test_an_editor_saves_exactly_what_was_typed(server, source):
    computer = server.start(apps.opened(source))
    computer.act("type", text=ALL_TEXTS)
    save_as(computer, "/home/user/typed é.txt")
    await_file(computer, "typed é.txt", ALL_TEXTS)
    assert computer.inspect("clipboard")["text"] is None


@EDITORS
def test_an_editor_sees_a_double_click_and_a_drag(server, source):
    computer = server.start(apps.opened(source))
    computer.act("type", text="first\nsecond", settle=True)
    elements = computer.inspect("elements")["elements"]
    box = next(e["box"] for e in elements if e.get("value") == "first\nsecond")
    word = {"x": box[0] + 20, "y": box[1] + 12}
    computer.act("click", **word, count=2)
    computer.act("drag", path=[list(word.values()), list(middle(box).values())], settle=True)
    wait_until(lambda: copied(computer) == "\nsecondfirst", "the word at the end")


@RUNS
def test_more_characters_than_spare_keys_reach_gtk_every_time(server, runs):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    lines = [cjk(300, run * 300) + "\n" for run in range(runs)]
    for line in lines:
        computer.act("type", text=line)
    save_as(computer, "many.txt")
    await_file(computer, "many.txt", "".join(lines))


@pytest.mark.parametrize("confirm", ["key", "click"])
def test_the_save_dialog_takes_what_follows_a_name_at_once(server, confirm):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    step = ask_to_save(computer, confirm)
    computer.batch({"action": "type", "text": "name.txt"}, step)
    await_file(computer, "name.txt", "kept")


@pytest.mark.parametrize("confirm", ["key", "click"])
def test_the_save_dialog_settles_once_its_button_has_acted(server, confirm):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    step = ask_to_save(computer, confirm)
    computer.act("type", text="name.txt")
    computer.act(**step, settle=True, settle_ms=20_000)
    assert computer.read("name.txt") == "kept"


def test_a_command_that_works_in_silence_settles_once_it_has_ended(server):
    computer = server.start(apps.opened(apps.XTERM))
    command = "perl -e '1 until (times)[0] > 2'; touch ended\n"
    computer.act("type", text=command, settle=True, settle_ms=50_000)
    assert computer.read("ended") == ""


@pytest.mark.slow
def test_gimp_settles_with_a_large_picture_loaded(server):
    computer = server.start(apps.opened(apps.GIMP))
    picture = r'open F, ">big.ppm"; print F "P6 6000 6000 255\n", "\xcc\x99\x33" x 6000**2'
    computer.run("perl", "-e", picture)
    await_title(computer, "manipulation")
    computer.act("key", keys="ctrl+o")
    await_title(computer, "open image")
    for text in ["/", "/", "home/user/big.ppm"]:  # GTK 2 shows its field only at the second slash
        computer.act("type", text=text, settle=True, settle_ms=50_000)
    reply = computer.act("key", keys="Enter", settle=True, settle_ms=50_000, screenshot=True)
    assert reply["result"]["settled"]
    assert reply.image.convert("RGB").getpixel((700, 400)) == (0xCC, 0x99, 0x33)


def test_a_click_settles_with_its_menu_drawn(server):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    menu = find(computer, "menu file")["box"]
    reply = computer.act("click", **middle(menu), settle=True, settle_ms=20_000, screenshot=True)
    assert reply["result"]["settled"]
    item = find(computer, "menu item quit")["box"]
    x0, y0, x1, y1 = reply["result"]["changed"]
    assert x0 <= item[0] < item[2] <= x1 and y0 <= item[1] < item[3] <= y1
    later = computer.act("wait", ms=0, settle=True, screenshot=True)
    assert later.image.crop(item).tobytes() == reply.image.crop(item).tobytes()


@pytest.mark.slow
def test_a_hung_app_gets_no_wrong_text(server):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    pid = str(computer.run("pidof", "mousepad")["stdout"]).strip()
    computer.run("kill", "-STOP", pid)
    assert not computer.act("type", text="a", settle=True, settle_ms=300)["result"]["settled"]
    with pytest.raises(ToolError, match="LIMIT_DRAIN_MS"):
        computer.act("type", text="b東c")
    computer.run("kill", "-CONT", pid)
    computer.act("type", text="東c")
    assert copied(computer) == "ab東c"


def test_xterm_gets_text_in_order_under_load(server):
    computer = server.start(apps.opened(apps.XTERM))
    computer.act("type", text="cat >draft; mv draft typed\n", settle=True)
    keep_cores_busy(computer)
    for _ in range(100):
        computer.act("type", text=string.ascii_lowercase + "\n")
    computer.act("type", text=ALL_TEXTS)
    computer.act("key", keys="ctrl+d")
    await_file(computer, "typed", (string.ascii_lowercase + "\n") * 100 + ALL_TEXTS)


class Browser:
    def __init__(self, server, more="", **options):
        self.computer = server.start(apps.CHROMIUM, **options)
        self.computer.run("sh", "-c", 'printf %s "$0" >page.html', PAGE.read_text() + more)
        self.computer.run("sh", "-c", "gtk-launch chromium ~/page.html >/dev/null 2>&1")
        wait_until(lambda: ZONE_COLOUR in self.areas(), "the page")  # input is dropped until then
        await_title(self.computer, "drops")

    def areas(self) -> list[tuple]:
        """The colours that fill a good part of the screen."""
        colours = self.computer.act("screenshot").image.getcolors(2**24)
        return [colour for count, colour in colours if count > 5000]

    def seen(self) -> dict:
        return json.JSONDecoder().raw_decode(focused(self.computer)["title"])[0]

    def await_seen(self, name, value):
        try:
            wait_until(lambda: self.seen()[name] == value)
        except AssertionError:
            pytest.fail(f"{name} is not {value} in {self.seen()}")

    def point(self, across, down) -> list[int]:
        x0, y0, x1, y1 = focused(self.computer)["box"]
        return [int(x0 + (x1 - x0) * across), int(y0 + (y1 - y0) * down)]


@RUNS
def test_chromium_gets_exactly_what_was_typed(server, runs):
    browser = Browser(server)
    x, y = browser.point(0.5, 0.4)
    browser.computer.act("click", x=x, y=y)
    for text in [ALL_TEXTS.replace("\t", " ")] + [cjk(300, run * 300) for run in range(1, runs)]:
        browser.computer.act("type", text=text)
        browser.await_seen("length", len(text))
        assert copied(browser.computer) == text
        browser.computer.act("key", keys="Backspace")
        browser.await_seen("length", 0)


@RUNS
def test_chromium_sees_drops_clicks_and_notches(server, runs):
    browser = Browser(server)
    thing, zone = browser.point(0.25, 0.8), browser.point(0.75, 0.8)
    for run in range(runs):
        browser.computer.act("drag", path=[thing, zone], **({"duration_ms": 0} if run % 2 else {}))
        browser.await_seen("drops", run + 1)
    for count in [1, 1, 2, 3]:
        browser.computer.act("click", x=zone[0], y=zone[1], count=count)
    browser.await_seen("clicks", [1, 1, 1, 2, 1, 2, 3])
    for direction, notches in [
        ("down", [0, 3]),
        ("right", [3, 3]),
        ("up", [3, 0]),
        ("left", [0, 0]),
    ]:
        browser.computer.act("scroll", x=zone[0], y=zone[1], direction=direction, amount=3)
        browser.await_seen("notches", notches)


def test_chromium_drops_on_a_page_that_is_slow_to_begin_a_drag(server):
    stall = "for (const end = Date.now() + 400; Date.now() < end; );"
    browser = Browser(server, f"<script>onmousedown = () => {{ {stall} }}</script>")
    path = [browser.point(0.25, 0.8), browser.point(0.75, 0.8)]
    browser.computer.act("drag", path=path, duration_ms=0)
    browser.await_seen("drops", 1)


def test_chromium_gets_an_address_that_follows_its_shortcut_at_once(server):
    browser = Browser(server)
    for run in range(3):
        x, y = browser.point(0.6 + run / 20, 0.8)
        browser.computer.act("click", x=x, y=y, settle=True, settle_ms=20_000)
        browser.computer.batch(
            {"action": "key", "keys": ["ctrl+l"]}, {"action": "type", "text": f"address{run}"}
        )
        assert copied(browser.computer) == f"address{run}"
        browser.computer.act("key", keys="Escape", repeat=2)


def test_chromium_shows_a_page_of_large_images(server):
    browser = Browser(server, screen="1920x1080")
    x, y = browser.point(0.25, 0.8)
    browser.computer.act("click", x=x, y=y)
    pictures = {(0, index * 6, 255) for index in range(40)}
    wait_until(lambda: pictures <= set(browser.areas()), "forty pictures")


@pytest.mark.slow
def test_calc_saves_the_result_of_a_formula(server):
    computer = server.start(apps.opened(apps.CALC))
    computer.act("type", text="Größe 東京\t6\t7\t=B1*C1\n")
    save_as(computer, "/home/user/sums.fods")
    wait_until(lambda: "</office:document>" in (computer.read("sums.fods") or ""), "the file")
    assert "<text:p>Größe 東京</text:p>" in computer.read("sums.fods")
    assert 'office:value="42"' in computer.read("sums.fods")


@pytest.mark.slow
def test_inkscape_saves_a_dragged_rectangle(server):
    computer = server.start(apps.opened(apps.INKSCAPE))
    for query in ["tab time to draw", "button new document"]:  # on its welcome dialog
        computer.act("click", **middle(find(computer, query)["box"]), settle=True)
    await_title(computer, "new document")
    x, y = middle(focused(computer)["box"]).values()
    computer.act("move", x=x, y=y)
    computer.act("key", keys="r", settle=True)
    computer.act("drag", path=[[x - 100, y - 50], [x, y]], settle=True)
    save_as(computer, "/home/user/shape.svg")
    wait_until(lambda: "</svg>" in (computer.read("shape.svg") or ""), "the file")
    (shape,) = ElementTree.fromstring(computer.read("shape.svg")).findall(".//{*}rect")
    assert float(shape.get("width")) == pytest.approx(2 * float(shape.get("height")), rel=0.01)


@pytest.mark.parametrize("source", [apps.MOUSEPAD, apps.FEATHERPAD], ids=["gtk", "qt"])
def test_each_paste_of_a_batch_gets_its_own_text(server, source):
    assert_pastes_keep_their_order(server.start(apps.opened(source)))


def assert_pastes_keep_their_order(computer):
    texts = [f"東京 {index};" for index in range(8)]
    paste = {"action": "key", "keys": "ctrl+v"}
    computer.batch(
        *(step for text in texts for step in ({"action": "set_clipboard", "text": text}, paste))
    )
    computer.act("wait", ms=0, settle=True, settle_ms=20_000)
    assert copied(computer) == "".join(texts)


def test_chromium_takes_pastes_and_a_drag_by_hand(server):
    browser = Browser(server)
    places = [browser.point(*share) for share in ((0.5, 0.4), (0.25, 0.8), (0.75, 0.8))]
    text, thing, zone = ({"x": x, "y": y} for x, y in places)
    browser.computer.act("click", **text, settle=True)
    assert_pastes_keep_their_order(browser.computer)
    browser.computer.batch(
        {"action": "mouse_down", **thing}, {"action": "move", **zone}, {"action": "mouse_up"}
    )
    browser.await_seen("drops", 1)
