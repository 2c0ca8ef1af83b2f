"""Ordinary apps work first time on the base."""

import pytest
from harness import apps, wait_until
from test_inspect import click, find


def save_as(computer, path):
    computer.act("key", keys=["ctrl", "s"])
    wait_until(lambda: len(computer.titles()) > 1, "the dialog")
    computer.act("key", keys=["ctrl", "a"], settle=True)
    computer.act("type", text=f"{path}\n")
    wait_until(lambda: computer.run("test", "-s", path)["exit_code"] == 0, "the saved file")


def test_the_main_scripts_have_fonts_whose_cache_is_fresh(server):
    computer = server.start(apps.MOUSEPAD)
    for character in "ßЖ東あ한अก😀":
        assert computer.run("fc-list", f":charset={ord(character):x}")["stdout"], character
    assert computer.run("test", "-e", ".cache/fontconfig")["exit_code"] == 1


def test_emoji_are_drawn_in_colour(server):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    image = computer.act("type", text="🟩" * 20, settle=True, screenshot=True).image.convert("RGB")
    colours = image.getcolors(image.width * image.height)
    assert sum(count for count, (r, g, b) in colours if g > r + 40 and g > b + 40) > 1000


@pytest.mark.slow
def test_calc_opens_with_no_dialog_and_saves_a_formula(server):
    computer = server.start(apps.opened(apps.CALC))
    computer.act("type", text="=6*7\n", settle=True)
    assert len(computer.titles()) == 1
    save_as(computer, "/home/user/sum.fods")
    wait_until(lambda: 'office:value="42"' in computer.read("sum.fods"), "the result")


@pytest.mark.slow
def test_inkscape_draws_a_rectangle(server):
    computer = server.start(apps.opened(apps.INKSCAPE))
    click(computer, find(computer, "tab time to draw"))
    click(computer, find(computer, "button new document"))
    find(computer, "file", role="menu")
    computer.act("click", x=500, y=400, settle=True)
    computer.act("key", keys=["r"], settle=True)
    computer.act("drag", path=[[450, 300], [650, 450]], settle=True)
    save_as(computer, "/home/user/box.svg")
    wait_until(lambda: "<rect" in computer.read("box.svg"), "the rectangle")
