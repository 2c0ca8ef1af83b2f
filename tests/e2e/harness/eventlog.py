"""Reads what fixtures/eventlog, an app that writes down its input, has received."""

import json
from collections.abc import Callable
from pathlib import Path

from .host import wait_until

BUNDLE = Path(__file__).parents[1] / "fixtures/eventlog"
MARK = "F12"
NAMED_CHARACTERS = {"Return": "\n", "Tab": "\t"}
UNICODE_KEYSYMS = 0x01000000


class Events(list):
    def of(self, *kinds: str) -> "Events":
        return Events(event for event in self if event["kind"] in kinds)

    def column(self, *names: str) -> list:
        return [tuple(e[name] for name in names) if names[1:] else e[names[0]] for e in self]

    def text(self) -> str:
        return "".join(
            NAMED_CHARACTERS.get(event["key"]) or chr(event["keysym"] % UNICODE_KEYSYMS)
            for event in self.of("down")
            if event["key"] != "Shift_L"
        )


class EventLog:
    """`computer` needs `act` and `run`: one behind the server, or a harness.driver.Driver."""

    def __init__(self, computer):
        self.act: Callable = computer.act
        self._run = computer.run
        self._seen = 0
        self.boxes = json.loads(self._run("cat", "layout.json")["stdout"])

    def at(self, pane: str, x: int = 100, y: int = 250) -> dict[str, int]:
        return {"x": self.boxes[pane][0] + x, "y": self.boxes[pane][1] + y}

    def pair(self, pane: str, x: int = 100, y: int = 250) -> list[int]:
        return list(self.at(pane, x, y).values())

    def peek(self) -> Events:
        """The events since the last take(), as far as the app has come."""
        text = self._run("tail", "-n", f"+{self._seen + 1}", "events.jsonl")["stdout"]
        return Events(json.loads(line) for line in text.split("\n")[:-1])

    def take(self) -> Events:
        """All events since the last take(). A key is sent after them, so none can be late."""
        self.act("key", keys=[MARK])
        wait_until(lambda: MARK in self.peek().of("up").column("key"))
        events = self.peek()
        self._seen += len(events)
        return Events(event for event in events if event.get("key") != MARK)
