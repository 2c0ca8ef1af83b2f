"""What is on the screen, by AT-SPI, in the XML that OSWorld's agents read."""

import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import pyatspi
from gi.repository import GLib

NAMESPACE = "https://accessibility.ubuntu.example.org/ns/"
MOST_CHILDREN = 1024  # a sheet has billions of cells
MOST_LEVELS = 50
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffc-\uffff]")

ElementTree.register_namespace("st", f"{NAMESPACE}state")
ElementTree.register_namespace("cp", f"{NAMESPACE}component")
one_at_a_time = threading.Lock()


def children(node: Any) -> Iterator[Any]:
    for index in range(min(node.childCount, MOST_CHILDREN)):
        child = node.getChildAtIndex(index)
        is_app = child is not None and child.getRole() == pyatspi.ROLE_APPLICATION
        if is_app or (child is not None and child.getState().contains(pyatspi.STATE_SHOWING)):
            yield child


def element_of(node: Any, level: int = 0) -> ElementTree.Element:
    role = re.sub(r"\W", "-", node.getRoleName()) or "unknown"
    element = ElementTree.Element(role, name=NOT_XML.sub("", node.name or ""))
    for state in node.getState().getStates():
        element.set(f"{{{NAMESPACE}state}}{state.value_nick.replace('-', '_')}", "true")
    with suppress(NotImplementedError):
        x, y, width, height = node.queryComponent().getExtents(pyatspi.XY_SCREEN)
        element.set(f"{{{NAMESPACE}component}}screencoord", f"({x}, {y})")
        element.set(f"{{{NAMESPACE}component}}size", f"({width}, {height})")
    with suppress(NotImplementedError):
        element.text = NOT_XML.sub("", node.queryText().getText(0, -1))
    for child in children(node) if level < MOST_LEVELS else ():
        with suppress(GLib.Error):  # it went away meanwhile
            element.append(element_of(child, level + 1))
    return element


def desktop() -> Any:
    root = pyatspi.Registry.getDesktop(0)
    root.clearCache()  # no main loop runs here to keep it fresh
    return root


def tree() -> str:
    with one_at_a_time:
        return ElementTree.tostring(element_of(desktop()), encoding="unicode")


def terminal_text() -> str | None:
    """Of the terminal that has the focus."""
    with one_at_a_time, suppress(GLib.Error):
        for app in children(desktop()):
            if app.name == "gnome-terminal-server":
                focused = f".//terminal[@{{{NAMESPACE}state}}focused]"
                return (element_of(app).findtext(focused) or "").rstrip() or None
    return None
