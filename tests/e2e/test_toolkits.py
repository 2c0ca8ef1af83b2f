"""The matrix of exact input: each toolkit, in one long-used computer, by the app's own record."""

import json
import math
import os
import random
from dataclasses import dataclass

import pytest
from harness import ToolError, probes, wait_until
from harness.probes import Probe, settle
from harness.texts import ASCII, SCRIPTS, cjk, random_text

BASES = ["debian-12", "debian-13"]
IN_CI = ["gtk3", "tk", "sdl", "xterm", "chromium"]  # other tests need Chromium's image anyway
WITHOUT_ELEMENTS = ["tk", "sdl", "xterm"]
CHARACTERS_A_CALL = 250
CHARACTERS_A_CELL, CELLS_A_CALL = 25, 10
PAIRS_A_BATCH = 25
CHORDS = ["ctrl+y", "alt+y", "ctrl+alt+y", "F8"]

# Spaces, joiners, marks, private use, and letters whose case is irregular.
ODD_BUT_TAKEN = (
    "a\xa0\xad\xb5\u0130\u0131\u0301\u200b\u200d\u200e\u3000\ue000\ufe0f\ufffd\U000e0067b"
)
ODD = "\u0378\u17ff\ufdd0\ufefb\ufeff\uffff\U0010ffff"


@dataclass
class Size:
    characters: int
    click_pairs: int
    rounds: int  # of each other check
    busy: bool


SIZES = {"small": Size(500, 10, 2, busy=False), "full": Size(10_000, 500, 20, busy=True)}


def cells(toolkits):
    for toolkit in toolkits:
        for base in BASES:
            for size in SIZES:
                quick = toolkit in IN_CI and (base, size) == (BASES[0], "small")
                marks = [] if quick else [pytest.mark.slow, pytest.mark.timeout(3600)]
                yield pytest.param(toolkit, base, size, marks=marks)


def start(server, folder, toolkit, base, size):
    computer = probes.start(server, folder, toolkit, base=base)
    if size.busy:
        workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))  # each does its share
        for _ in range(math.ceil(len(os.sched_getaffinity(0)) / workers)):
            computer.run("sh", "-c", "yes >/dev/null 2>&1 &")
    return computer


def click(point):
    return {"action": "click", **point}


def key(keys):
    return {"action": "key", "keys": [keys]}


def typing(text):
    return {"action": "type", "text": text}


def check_text(probe, size, dice):
    probe.act("type", text="x")  # Chromium reads the keyboard's map at its first key
    assert probe.take() == ([], "x")
    ranges = [*SCRIPTS.values(), *[ASCII] * 4]
    for _ in range(size.characters // CHARACTERS_A_CALL):
        text = random_text(dice, CHARACTERS_A_CALL - 1, ranges) + "\n"
        probe.act("type", text=text)
        assert probe.take() == ([], text)
    probe.act("type", text=cjk(300))
    assert probe.take() == ([], cjk(300))


def check_odd_characters(probe, _size, _dice):
    """Each arrives as it is, or the call is refused and nothing arrives."""
    probe.act("type", text=ODD_BUT_TAKEN)
    assert probe.take() == ([], ODD_BUT_TAKEN)
    for character in ODD:
        text = f"a{character}b"
        try:
            probe.act("type", text=text)
        except ToolError as error:
            assert f"character 2 is U+{ord(character):04X}" in error.message
            text = ""
        assert probe.take() == ([], text)


def check_chords(probe, size, dice):
    for _ in range(size.rounds):
        chords = dice.sample(CHORDS * 3, 12)
        probe.batch(*map(key, chords))
        assert probe.take() == ([f"key {chord}" for chord in chords], "")


def check_repeated_keys(probe, size, _dice):
    for _ in range(size.rounds):
        probe.act("key", keys=["F8"], repeat=10)
        probe.act("key", keys=["z"], repeat=10)
        assert probe.take() == (["key F8"] * 10, "z" * 10)


def random_pair(dice):
    return [(left + dice.randrange(200), 10 + dice.randrange(180)) for left in (10, 300)]


def check_clicks(probe, size, dice):
    for done in range(0, size.click_pairs, PAIRS_A_BATCH):
        pairs = min(PAIRS_A_BATCH, size.click_pairs - done)
        points = [point for _ in range(pairs) for point in random_pair(dice)]
        probe.batch(*[click(probe.at(*point)) for point in points])
        lines = [f"{kind} {x} {y}" for x, y in points for kind in ("press", "release")]
        assert probe.take() == (lines, "")


def check_drags(probe, size, dice):
    for _ in range(size.rounds):
        ends = random_pair(dice)
        probe.act("drag", path=[list(probe.at(*end).values()) for end in ends], duration_ms=100)
        assert probe.take() == (
            ["press {} {}".format(*ends[0]), "release {} {}".format(*ends[1])],
            "",
        )


def check_holds(probe, size, dice):
    """A key and a button that are held from one call to the next."""
    for _ in range(size.rounds):
        start, end = random_pair(dice)
        probe.batch(
            {"action": "key_down", "keys": ["ctrl"]},
            key("y"),
            {"action": "key_up"},
            {"action": "mouse_down", **probe.at(*start)},
            {"action": "move", **probe.at(*end)},
            {"action": "mouse_up"},
            key("y"),
        )
        lines = ["key ctrl+y", "press {} {}".format(*start), "release {} {}".format(*end)]
        assert probe.take() == (lines, "y")


def check_dialogs(probe, size, _dice):
    for _ in range(size.rounds):
        probe.act("key", keys=["F2"])
        wait_until(lambda: probe.peek() == ["opened"], "the dialog")
        settle(probe.computer)
        probe.batch(key("Escape"), typing("after"))
        assert probe.take() == (["opened", "closed"], "after")


def only_element(probe, name):
    result = probe.computer.inspect("elements", query=name)
    assert not result["truncated"]
    assert not {"incomplete", "unresponsive", "without_elements"} & set(result)
    boxes = {tuple(element["box"]) for element in result["elements"] if element["name"] == name}
    assert len(boxes) == 1, result
    return boxes.pop()


def check_elements(probe, _size, _dice):
    assert only_element(probe, "Pad") == probe.pad


def check_no_elements(probe, _size, _dice):
    result = probe.computer.inspect("elements")
    assert (result["elements"], result["without_elements"]) == ([], probe.computer.titles())


def check_menu(probe, _size, _dice):
    """A box is true if a click just inside either corner of it hits."""
    for across, down, inward in [(0, 1, 3), (2, 3, -4)]:
        for name in ["Tools", "Polish"]:
            box = only_element(probe, name)
            corner = {"x": box[across] + inward, "y": box[down] + inward}
            probe.act("click", **corner, settle=True, settle_ms=20_000)
        assert probe.take() == (["polished"], "")


def check_tool_tip(probe, _size, _dice):
    def on_the_pad(result):
        return result.image.convert("RGB").crop(probe.pad).getcolors(1 << 24)

    waiting = {"settle": True, "settle_ms": 20_000, "screenshot": True}
    assert len(on_the_pad(probe.act("move", x=1000, y=700, **waiting))) == 1
    assert len(on_the_pad(probe.act("move", **probe.at(200, 80), **waiting))) > 1


CHECKS = [
    check_text,
    check_odd_characters,
    check_chords,
    check_repeated_keys,
    check_clicks,
    check_drags,
    check_holds,
    check_dialogs,
]


@pytest.mark.parametrize(
    ("toolkit", "base", "size"), list(cells(name for name in probes.TOOLKITS if name != "calc"))
)
def test_input_is_exact(server, tmp_path, toolkit, base, size):
    probe = Probe(start(server, tmp_path, toolkit, base, SIZES[size]))
    dice = random.Random(f"{toolkit} {base}")
    senses = [check_elements, check_tool_tip, check_menu]
    for check in [*([check_no_elements] if toolkit in WITHOUT_ELEMENTS else senses), *CHECKS]:
        if (check, toolkit) != (check_dialogs, "xterm"):
            check(probe, SIZES[size], dice)


def test_a_game_that_stalls_gets_each_press_once_or_the_call_fails(server, tmp_path):
    probe = Probe(probes.start(server, tmp_path, "sdl"))
    run = probe.computer.run
    game = run("pgrep", "-f", "^python3 sdl_probe")["stdout"].strip()
    for step, seen in [
        (click(probe.at(50, 50)), (["press 50 50", "release 50 50"], "")),
        (typing("a\n"), ([], "a\n")),
        (key("F8"), (["key F8"], "")),
    ]:
        settle(probe.computer)
        run("sh", "-c", f"kill -STOP {game}; (sleep 1.5; kill -CONT {game}) >/dev/null 2>&1 &")
        probe.batch(step)
        assert probe.take() == seen
    settle(probe.computer)
    manager = run("pidof", "icewm")["stdout"].strip()
    run("sh", "-c", f"kill -STOP {manager}; (sleep 1; kill -CONT {manager}) >/dev/null 2>&1 &")
    probe.batch(click(probe.at(150, 50)))
    assert probe.take() == (["press 150 50", "release 150 50"], "")
    run("kill", "-STOP", game)
    with pytest.raises(ToolError, match="stopped looking"):
        probe.act("key", keys=["F8"])


@pytest.mark.parametrize("browser", ["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def test_the_elements_of_a_page_that_is_loading_are_called_incomplete(server, tmp_path, browser):
    computer = Probe(probes.start(server, tmp_path, browser)).computer
    computer.batch(key("ctrl+l"), typing(probes.PAGE + "endless\n"))
    titles = wait_until(lambda: computer.inspect("elements").get("incomplete"), "the warning")
    assert len(titles) == 1 and browser in titles[0].lower()


class Sheet:
    """Calc is its own probe: a script asks it what its cells hold."""

    def __init__(self, computer):
        self.computer, self.act, self.batch = computer, computer.act, computer.batch
        wait_until(lambda: any("Calc" in title for title in computer.titles()), "Calc", timeout=180)
        settle(computer)
        menus = wait_until(lambda: computer.inspect("elements", query="menu data")["elements"])
        x0, y0, x1, y1 = menus[0]["box"]
        self.menu = {"x": (x0 + x1) // 2, "y": (y0 + y1) // 2}
        self._below_menu = (x0 + 10, y1 + 200, x0 + 100, y1 + 300)

    def read(self, cell="A1") -> dict:
        return json.loads(self.computer.run("python3", "calc_state.py", cell)["stdout"])

    def expect(self, member, value, cell="A1"):
        settle(self.computer)
        assert self.read(cell)[member] == value

    def below_menu(self) -> bytes:
        return self.act("screenshot").image.crop(self._below_menu).tobytes()


def check_cell_text(sheet, size, dice):
    """Calc corrects words and punctuation, and completes from above: so one word, with no ASCII."""
    ranges = list(SCRIPTS.values())
    for first in range(1, size.characters // CHARACTERS_A_CELL, CELLS_A_CALL):
        rows = range(first, first + CELLS_A_CALL)
        text = "\n".join(f"{row}x" + random_text(dice, CHARACTERS_A_CELL, ranges) for row in rows)
        sheet.act("type", text=text + "\n")
        sheet.expect("text", text, f"A{rows[0]}:A{rows[-1]}")
    sheet.batch(key("ctrl+a"), key("Delete"), key("ctrl+Home"))
    sheet.expect("text", "")


def check_cell_keys(sheet, size, _dice):
    for _ in range(size.rounds):
        sheet.act("key", keys=["ctrl+Home"])
        sheet.act("key", keys=["ArrowDown"], repeat=10)
        sheet.act("key", keys=["shift+ArrowRight"], repeat=3)
        sheet.expect("selected", "A11:D11")


def check_menu_clicks(sheet, size, dice):
    shut = sheet.below_menu()
    for _ in range(size.click_pairs):
        cell = {"x": 700 + dice.randrange(300), "y": 300 + dice.randrange(300)}
        sheet.batch(click(cell), click(sheet.menu))
        wait_until(lambda: sheet.below_menu() != shut, "the Data menu")
        sheet.act("key", keys=["Escape"])
        wait_until(lambda: sheet.below_menu() == shut, "the menu's end")


def check_cell_drag(sheet, _size, _dice):
    path, corners = [[200, 300], [500, 500]], []
    for x, y in path:
        sheet.act("click", x=x, y=y, settle=True, settle_ms=20_000)
        corners.append(sheet.read()["selected"])
    sheet.act("drag", path=path)
    sheet.expect("selected", ":".join(corners))


def check_cell_dialog(sheet, size, _dice):
    for run in range(size.rounds):
        sheet.batch(key("ctrl+Home"), key("ctrl+1"))
        wait_until(lambda: "Format Cells" in sheet.computer.titles(), "the dialog")
        settle(sheet.computer)
        sheet.batch(key("Escape"), typing(f"{run}after\n"))
        sheet.expect("text", f"{run}after")


CELL_CHECKS = [
    check_cell_text,
    check_cell_keys,
    check_menu_clicks,
    check_cell_drag,
    check_cell_dialog,
]


@pytest.mark.parametrize(("toolkit", "base", "size"), list(cells(["calc"])))
def test_input_is_exact_in_calc(server, tmp_path, toolkit, base, size):
    sheet = Sheet(start(server, tmp_path, toolkit, base, SIZES[size]))
    dice = random.Random(base)
    for check in CELL_CHECKS:
        check(sheet, SIZES[size], dice)


@pytest.mark.slow
def test_calc_without_gtk_gets_each_of_a_keys_repeats(server, tmp_path):
    computer = probes.start(server, tmp_path, "calc", env={"SAL_USE_VCLPLUGIN": "gen"})
    wait_until(lambda: any("Calc" in title for title in computer.titles()), "Calc", timeout=180)
    settle(computer)
    text = "\n".join(f"{row}x{'aabb000ééé東東' * 20}" for row in range(1, 11))
    computer.batch(typing(text + "\n"), {**key("ArrowDown"), "repeat": 9})
    settle(computer)
    state = json.loads(computer.run("python3", "calc_state.py", "A1:A10")["stdout"])
    assert (state["text"], state["selected"]) == (text, "A20")
