"""Input, judged by what an app that logs its events has received."""

import string

import pytest
from harness import ToolError, apps, wait_until
from harness.driver import driver_at
from harness.eventlog import BUNDLE, EventLog
from harness.made_bundles import EXAMPLES
from harness.texts import TEXTS


@pytest.fixture
def computer(server):
    return server.start(apps.bundle(BUNDLE))


@pytest.fixture
def log(computer):
    log = EventLog(computer)
    computer.act("click", **log.at("left", 180, 280))
    log.take()
    return log


def test_text_arrives_exactly(computer, log):
    for name, text in TEXTS.items():
        computer.act("type", text=text)
        assert log.take().text() == text, name
    computer.act("type", text="a\r\nb")
    assert log.take().text() == "a\nb"


def test_caps_lock_changes_no_text_and_stays_on(computer, log):
    computer.act("key", keys=["CapsLock"])
    log.take()
    computer.act("type", text="aBéÉ")
    computer.act("key", keys=["x"])
    keys = log.take().of("down").column("key")
    assert [key for key in keys if key not in ("Shift_L", "Caps_Lock")] == [
        *("a", "B", "eacute", "Eacute", "X")
    ]


def test_key_spellings(computer, log):
    for keys, pressed in [
        (["enter"], ("Return", [])),
        (["ENTER"], ("Return", [])),
        (["Page_Down"], ("Next", [])),
        (["cmd+a"], ("a", ["Super"])),
        (["ctrl++"], ("plus", ["Shift", "Control"])),
        (["<"], ("less", ["Shift"])),
        (["Control", "é"], ("eacute", ["Control"])),
        (["F13"], ("F13", [])),
        ("Ctrl+S", ("s", ["Control"])),
        (["CTRL", "S"], ("s", ["Control"])),
        ("Control+A", ("a", ["Control"])),
        ("ctrl a", ("a", ["Control"])),
        ("ctrl+S", ("S", ["Shift", "Control"])),
        (["Control", "S"], ("S", ["Shift", "Control"])),
        ("KP_0", ("KP_0", [])),
        ("KP_Home", ("KP_Home", [])),
        ("num7", ("KP_7", [])),
        ("decimal", ("KP_Decimal", [])),
        ("add", ("KP_Add", [])),
        ("KP_Enter", ("KP_Enter", [])),
        ("Shift_R", ("Shift_R", [])),
        ("ctrlright", ("Control_R", [])),
        ("altright+x", ("x", ["Alt"])),
        ("winleft+x", ("x", ["Super"])),
        ("apps", ("Menu", [])),
    ]:
        computer.act("key", keys=keys)
        events = log.take()
        assert events.of("down").column("key", "held")[-1] == pressed, keys
        assert len(events.of("up")) == len(events.of("down")), keys
    with pytest.raises(ToolError, match="bogus"):
        computer.act("key", keys=["ctrl+bogus"])
    assert log.take() == []


def test_chords_with_spaces_between_them_are_pressed_in_turn(computer, log):
    computer.act("key", keys="Down Ctrl+A Return", repeat=2)
    assert log.take().of("down").column("key", "held") == 2 * [
        *(("Down", []), ("Control_L", []), ("a", ["Control"]), ("Return", []))
    ]
    with pytest.raises(ToolError, match="bogus"):
        computer.act("key", keys="Down bogus")
    assert log.take() == []


def test_shortcuts_as_models_write_them_select_and_save(server):
    computer = server.start(apps.bundle(EXAMPLES / "editor"))
    computer.act("key", keys="Control+A")
    computer.act("type", text="all new")
    computer.act("key", keys=["CTRL", "S"])
    wait_until(lambda: computer.read("Documents/notes.txt") == "all new", "the saved file")


def test_a_chord_goes_down_in_order_and_up_in_reverse(computer, log):
    computer.act("key", keys=["Control", "Shift", "Home"], repeat=2)
    order = ["Control_L", "Shift_L", "Home"]
    once = [("down", key) for key in order] + [("up", key) for key in reversed(order)]
    assert log.take().column("kind", "key") == once * 2


def test_text_follows_a_click_into_another_window(computer, log):
    """The two go in one batch, so that nothing but the driver comes between them."""
    steps, expected = [], []
    for index, letter in enumerate(string.ascii_lowercase):
        pane, window = [("second", "other"), ("left", "eventlog")][index % 2]
        above = -8 if index % 4 < 2 else 250  # half of them on the title bar
        steps += [{"action": "click", **log.at(pane, 60 + index * 2, above)}]
        steps += [{"action": "type", "text": letter}]
        expected.append((letter, window == "other"))
    computer.batch(*steps)
    received = log.take().of("down").column("key", "in")
    assert [(key, window == "other") for key, window in received] == expected


def test_a_cancelled_drag_leaves_nothing_held(server, computer, log):
    path = [log.pair("left", 10, 10), log.pair("right")]
    drag = server.begin(
        "act_on_build_computer",
        computer_id=computer.id,
        action="drag",
        path=path,
        modifiers=["shift"],
        duration_ms=10_000,
    )
    # Through the server, any question would wait behind the drag.
    driver = driver_at(computer.folder / "driver.sock")
    wait_until(
        lambda: driver.act("pointer_position")["screen"]["y"] in range(path[0][1] + 1, path[1][1])
    )
    drag.cancel()
    computer.act("type", text="a")
    events = log.take()
    assert events.of("press").column("held") == [["Shift"]]
    assert events.of("release").column("at") != [path[-1]]
    assert len(events.of("release")) == 1
    assert events.of("down").column("key", "held")[-1] == ("a", [])


def test_click_counts(computer, log):
    for pane, counts, seen in [
        ("right", [2], [1, 2]),
        ("left", [3], [1, 2, 3]),
        ("right", [1, 1], [1, 1]),
        ("left", [2, 1], [1, 2, 1]),
    ]:
        for count in counts:
            computer.act("click", **log.at(pane), count=count)
        assert log.take().of("press").column("count") == seen


def test_buttons_and_modifiers_reach_a_window_without_the_focus(computer, log):
    for button, number, pane in [
        ("right", 3, "second"),
        ("middle", 2, "left"),
        ("back", 8, "second"),
        ("wheel", 2, "left"),
    ]:
        computer.act("click", **log.at(pane), button=button, modifiers=["ctrl", "shift"])
        assert log.take().of("press", "release").column("in", "at", "button", "held") == 2 * [
            (pane, log.pair(pane), number, ["Shift", "Control"])
        ]


def test_scroll_goes_to_the_pane_under_the_point(computer, log):
    # Tk reports a sideways notch as a vertical one with Shift.
    for direction, notch in [
        ("up", (4, [])),
        ("down", (5, [])),
        ("left", (4, ["Shift"])),
        ("right", (5, ["Shift"])),
    ]:
        computer.act("move", **log.at("left"))
        computer.act("scroll", direction=direction, amount=3, **log.at("right"))
        assert log.take().of("press").column("in", "button", "held") == 3 * [("right", *notch)]


def test_a_drag_keeps_to_its_path(computer, log):
    path = [log.pair("left", 10, 10), log.pair("left", 150, 10), log.pair("left", 150, 200)]
    computer.act("drag", path=path, duration_ms=100)
    events = log.take()
    assert events.of("press", "release").column("at") == [path[0], path[-1]]
    (x0, y0), (x1, _), (_, y1) = path
    for x, y in events.of("move").column("at"):
        assert (y == y0 and x0 <= x <= x1) or (x == x1 and y0 <= y <= y1)
    assert len(events.of("move")) >= 4


def test_a_drag_of_one_point_starts_at_the_pointer(computer, log):
    computer.act("move", **log.at("left", 10, 10), modifiers="shift")
    assert log.take().of("move").column("held") == [["Shift"]]
    computer.act("drag", path=[log.pair("right")], duration_ms=0)
    assert log.take().of("press", "release").column("at", "held") == [
        *((log.pair("left", 10, 10), []), (log.pair("right"), []))
    ]


def test_a_press_lasts_as_long_as_was_asked(computer, log):
    """The times are the X server's, whose clock has whole milliseconds."""
    computer.act("key", keys="a", duration_ms=300)
    down, *_, up = log.take().of("down", "up").column("ms")
    assert up - down >= 299
    computer.act("click", **log.at("right"), count=2, duration_ms=300)
    events = log.take()
    assert events.of("press").column("count") == [1, 2]
    *_, down, up = events.of("press", "release").column("ms")
    assert up - down >= 299


def test_points_off_the_frame_are_refused(computer, log):
    for x, y in [(-1, 100), (1280, 100), (100, -1), (100, 800)]:
        for action, arguments in [
            ("click", {"x": x, "y": y}),
            ("move", {"x": x, "y": y}),
            ("scroll", {"x": x, "y": y, "direction": "up"}),
            ("drag", {"path": [log.pair("left"), [x, y]]}),
        ]:
            with pytest.raises(ToolError, match="outside"):
                computer.act(action, **arguments)
    assert log.take() == []
