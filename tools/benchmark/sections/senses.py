"""Settling, and the accessibility tree."""

import time
from collections.abc import Iterator

from mcp_stdio import CallFailed

from ..computer import Computer, request
from ..editor import Editor
from ..figures import Measure, ours, since
from ..rig import Rig

CALC = request("libreoffice-calc", "libreoffice-calc", "libreoffice-gtk3") | {"open": True}
LEAST_MENU_HEIGHT = 100


def _settled_menu(rig: Rig, editor: Editor) -> Measure:
    menus = [item for item in editor.inspect("elements")["elements"] if item["role"] == "menu"]
    series = ours()
    for index in range(rig.count(30)):
        left, top, right, bottom = menus[index % 2]["box"]
        point = {"x": (left + right) // 2, "y": (top + bottom) // 2}
        began = time.perf_counter()
        reply = editor.act("click", **point, settle=True, screenshot=True)
        series.samples.append(since(began))
        result = reply.fields["result"]
        _, top, _, bottom = result["changed"] or (0, 0, 0, 0)
        if not result["settled"] or bottom - top < LEAST_MENU_HEIGHT:
            raise CallFailed(f"no menu was drawn: {result}")
        editor.act("key", keys="Escape", settle=True)
    return Measure("A click that opens a menu, settled", "ms", [series]).at_most(250)


def _elements(rig: Rig, computer: Computer, title: str) -> Measure:
    series = ours()
    for _ in range(rig.count(20)):
        began = time.perf_counter()
        elements = computer.inspect("elements")["elements"]
        series.samples.append(since(began))
        if not elements:
            raise CallFailed("the app showed no elements")
        series.note = f"{len(elements)} elements"
    return Measure(title, "ms", [series])


def run(rig: Rig) -> Iterator[Measure]:
    with rig.server() as server, Editor(server, rig.bundle) as editor:
        yield _settled_menu(rig, editor)
        yield _elements(rig, editor, "Elements of an editor").at_most(300)


def run_spreadsheet(rig: Rig) -> Iterator[Measure]:
    with rig.server() as server, server.start(CALC) as computer:
        computer.act("wait", ms=0, settle=True)
        yield _elements(rig, computer, "Elements of a spreadsheet").at_most(2000)
