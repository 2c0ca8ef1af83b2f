"""The focus, the clipboard and the zoom."""

import pytest
from harness import ToolError, apps, wait_until
from harness.eventlog import BUNDLE, EventLog
from harness.made_bundles import EXAMPLES

RED = (255, 0, 0)


@pytest.fixture
def computer(server):
    return server.start(apps.bundle(BUNDLE))


def test_keys_follow_the_focus(computer):
    log = EventLog(computer)
    windows = {window["class"]: window for window in computer.inspect("windows")["windows"]}
    for name, kind, pane in [
        (windows["Eventlog"]["id"], "Eventlog", "eventlog"),
        ("toplevel", "Toplevel", "other"),
        ("EVENTLOG", "Eventlog", "eventlog"),
        (windows["Toplevel"]["id"], "Toplevel", "other"),
    ]:
        steps = computer.batch({"action": "focus", "window": name}, {"action": "type", "text": "a"})
        assert steps["steps"][0]["result"]["window"]["class"] == kind
        assert log.take().of("down").column("in") == [pane]
    with pytest.raises(ToolError, match="no window has .* of class 'Eventlog'"):
        computer.act("focus", window="absent")


def test_a_focus_that_is_in_doubt_or_refused_is_an_error(server):
    computer = server.start(apps.bundle(EXAMPLES / "editor"))
    [title] = computer.titles()
    computer.act("key", keys="ctrl+o")
    wait_until(lambda: len(computer.titles()) == 2, "the dialog")
    with pytest.raises(ToolError, match="several windows fit"):
        computer.act("focus", window="Mousepad")
    with pytest.raises(ToolError, match="the dialog 'Open File' blocks"):
        computer.act("focus", window=title)


def test_the_clipboard_is_pasted_and_does_not_outlast_a_reset(server):
    computer = server.start(apps.bundle(EXAMPLES / "editor"))
    for text in ("a\r\nb", "", "😀" * 10_000):
        computer.act("set_clipboard", text=text)
        assert computer.inspect("clipboard")["text"] == text
    for text in ("é one\n\ttwo", "東京 😀"):
        computer.act("set_clipboard", text=text)
        computer.act("key", keys="ctrl+a ctrl+v", settle=True)
        computer.act("key", keys="ctrl+s")
        wait_until(lambda text=text: computer.read("Documents/notes.txt") == text, "the text")
    computer.act("reset")
    assert computer.inspect("clipboard")["text"] is None


def test_a_zoom_is_fresh_and_enlarged_and_takes_no_later_points(computer):
    log = EventLog(computer)
    computer.act("click", **log.at("left"), settle=True, screenshot=True)
    computer.act("key", keys="F7", settle=True)  # paints (20, 20) to (60, 50) of the pane
    x, y = log.pair("left", 0, 0)
    zoom = computer.act("zoom", region=[x, y, x + 80, y + 80])
    assert zoom.image.size == (800, 800)
    inside = [(210, 210), (590, 490)]
    outside = [(190, 210), (210, 190), (610, 490), (590, 510)]
    assert [point for point in inside + outside if zoom.image.getpixel(point) == RED] == inside

    log.take()
    computer.act("click", **log.at("right"))
    assert log.take().of("press").column("at") == [log.pair("right")]
    with pytest.raises(ToolError, match="outside"):
        computer.act("zoom", region=[0, 0, 1281, 10])


def test_a_zoom_that_is_too_large_becomes_a_jpeg(computer):
    log = EventLog(computer)
    computer.act("click", **log.at("left"))
    computer.act("key", keys="F8", settle=True)
    zoom = computer.act("zoom", region=log.pair("right", 0, 0) + log.pair("right", 200, 125))
    assert (zoom.image.format, zoom.image.size) == ("JPEG", (1280, 800))
