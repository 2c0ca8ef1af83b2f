"""Windows, elements and the clipboard, judged by clicking what they report."""

import pytest
from harness import ToolError, apps, wait_until


def find(computer, query, **wanted):
    """Waits for an element that fits the query and has those members."""

    def look():
        elements = computer.inspect("elements", query=query)["elements"]
        return next((each for each in elements if wanted.items() <= each.items()), None)

    return wait_until(look, f"an element for {query!r} with {wanted}")


def click(computer, element):
    x0, y0, x1, y1 = element["box"]
    computer.act("click", x=(x0 + x1) // 2, y=(y0 + y1) // 2, settle=True)


def test_gtk_app_is_driven_by_its_elements(server):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    computer.act("type", text="Grüße <b>東京</b>")
    editor = find(computer, "GRÜßE", value="Grüße <b>東京</b>")
    assert {"editable", "focused"} <= set(editor["states"])
    assert computer.inspect("elements", query="save as")["elements"] == []

    click(computer, find(computer, "file", role="menu", name="File"))
    click(computer, find(computer, "item save as"))
    find(computer, "button save", name="Save")
    wait_until(lambda: computer.inspect("windows")["windows"][0]["focused"], "the dialog's focus")
    dialog, main = computer.inspect("windows")["windows"]
    assert (dialog["title"], dialog["focused"]) == ("Save As", True)
    assert (main["class"], main["focused"]) == ("Mousepad", False)

    computer.act("key", keys=["ctrl", "a"])
    computer.act("type", text="/tmp/found.txt", settle=True)
    click(computer, find(computer, "button save", name="Save"))
    wait_until(lambda: computer.read("/tmp/found.txt") == "Grüße <b>東京</b>", "the saved file")


def test_qt_app_is_driven_by_its_elements_through_a_crop(server):
    computer = server.start(apps.opened(apps.FEATHERPAD))
    assert "disabled" in find(computer, "button undo")["states"]
    whole = find(computer, "button", name="New")["box"]

    left, top = whole[0] - 3, whole[1] - 7
    crop = computer.act("screenshot", region=[left, top, left + 200, top + 100])["result"]
    assert computer.inspect("windows")["frame_id"] == crop["frame_id"]
    button = find(computer, "button", name="New")
    assert button["box"][:2] == [3, 7]

    def tabs():
        elements = computer.inspect("elements", query="tab")["elements"]
        return [each for each in elements if each["role"] == "page tab"]

    assert len(tabs()) == 1
    click(computer, button)
    wait_until(lambda: len(tabs()) == 2, "a second tab")


def test_clipboard_is_read_and_left_alone(server):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    assert computer.inspect("clipboard")["text"] is None
    computer.act("type", text="naïve 東京\n")
    for key in "ac":
        computer.act("key", keys=["ctrl", key])
    wait_until(lambda: computer.inspect("clipboard")["text"] == "naïve 東京\n", "the copy")
    computer.act("key", keys=["ctrl", "v"], repeat=2)
    find(computer, "naïve", value="naïve 東京\n" * 2)


def test_long_text_is_cut_between_characters(server):
    computer = server.start(apps.MOUSEPAD)
    line = "東京" * 20
    computer.run("sh", "-c", 'yes "$0" | head -n 5000 >long; mousepad long >/dev/null 2>&1 &', line)
    value = find(computer, line, role="text")["value"]
    assert value.endswith("…") and len(value.encode()) <= 1024 + 3

    click(computer, find(computer, line, role="text"))
    for key in "ac":
        computer.act("key", keys=["ctrl", key])
    wait_until(lambda: computer.inspect("clipboard")["text"], "the copy")
    copied = computer.inspect("clipboard")
    assert copied["truncated"]
    assert len(copied["text"].encode()) > 65536 - 3
    assert (f"{line}\n" * 5000).startswith(copied["text"])


def test_a_stopped_app_is_named_and_holds_nothing_up(server):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    computer.act("type", text="kept")
    for key in "ac":
        computer.act("key", keys=["ctrl", key])
    wait_until(lambda: computer.inspect("clipboard")["text"], "the copy")
    find(computer, "kept")
    [window] = computer.inspect("windows")["windows"]

    pid = computer.run("pgrep", "-x", "mousepad")["stdout"].strip()
    computer.run("kill", "-STOP", pid)
    answer = computer.inspect("elements")
    assert (answer["elements"], answer["unresponsive"]) == ([], [window["title"]])
    with pytest.raises(ToolError, match="LIMIT_CLIPBOARD_MS"):
        computer.inspect("clipboard")
    assert computer.inspect("windows")["windows"] == [window]

    computer.run("kill", "-CONT", pid)
    find(computer, "kept")


def test_an_app_without_elements_is_named(server):
    computer = server.start(apps.opened(apps.XTERM))
    answer = computer.inspect("elements")
    assert answer["elements"] == [] and len(answer["without_elements"]) == 1


def test_a_long_list_gives_only_the_rows_in_view(server):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    computer.run("sh", "-c", "for i in $(seq 1000 1999); do echo $i >f$i; done")
    computer.act("key", keys=["ctrl", "o"], settle=True)
    click(computer, find(computer, "home", role="label", name="Home"))
    wait_until(lambda: find(computer, "cell f1")["name"] == "f1000", "the sorted list")
    computer.act("wait", ms=0, settle=True)
    row = find(computer, "cell", name="f1005")
    names = [each["name"] for each in computer.inspect("elements", query="cell f1")["elements"]]
    assert len(names) < 60 and names == [f"f{1000 + i}" for i in range(len(names))]
    click(computer, row)
    click(computer, find(computer, "button", name="Open"))
    find(computer, "1005", role="text", value="1005\n")


@pytest.mark.slow
def test_a_long_web_page_gives_what_is_in_view_within_the_limit(server):
    form = "<input type=password value=hunter2><select><option>tea<option selected>milk</select>"
    buttons = "".join(f"<button style='font-size:6px'>b{i}</button>" for i in range(600))
    page = f"{form}<br>{buttons}" + "".join(f"<p>line {i}</p>" for i in range(600))
    computer = server.start(apps.CHROMIUM)
    script = 'echo "$0" >a.html; chromium --no-sandbox --kiosk ~/a.html >/dev/null 2>&1 &'
    computer.run("sh", "-c", script, page)
    find(computer, "combo", value="milk")
    assert "value" not in find(computer, "password")
    find(computer, "line 2", role="paragraph")
    assert computer.inspect("elements", query="line 599")["elements"] == []

    wait_until(lambda: len(computer.inspect("elements")["elements"]) == 500, "a full list")
    assert computer.inspect("elements")["truncated"]
    find(computer, "button b599")


@pytest.mark.slow
def test_gtk4_windows_and_menus_are_placed_on_the_screen(server):
    computer = server.start(apps.opened(apps.request("gnome-text-editor", "org.gnome.TextEditor")))
    click(computer, find(computer, "button", name="Menu"))
    click(computer, find(computer, "item", name="New Window"))
    wait_until(lambda: len(computer.inspect("windows")["windows"]) == 2, "a second window")


@pytest.mark.slow
def test_a_spreadsheet_lists_its_visible_cells_where_they_are(server):
    computer = server.start(apps.opened(apps.CALC))
    click(computer, find(computer, "cell", name="C7"))
    computer.act("type", text="=6*7\n")
    find(computer, "42", role="table cell", name="C7", value="42")

    answer = computer.inspect("elements")
    cells = [each["name"] for each in answer["elements"] if each["role"] == "table cell"]
    assert cells == ["C7", "C8"] and not answer["truncated"]

    click(computer, find(computer, "button bold"))
    wait_until(lambda: "checked" in find(computer, "button bold")["states"], "Bold to be on")
