"""The app that is measured: Mousepad, open on a text that fills the screen."""

import json
from pathlib import Path

from mcp_stdio import CallFailed, Json

from .computer import Computer, Server, wait_until

DOCUMENT = "/home/user/Documents/notes.txt"
MARK = "-"


def write_bundle(folder: Path, text: str) -> Json:
    """Gives the source that starts it."""
    app = {
        "format": 1,
        "install": {"packages": {"apt": ["mousepad"]}},
        "launch": {
            "at": "boot",
            "command": ["mousepad", DOCUMENT],
            "window": {"class": "Mousepad"},
            "ready": {"window": True},
        },
        "paths": ["Documents"],
    }
    files = {
        "tasks/smoke.json": json.dumps([{"id": "env", "type": "deploy_env", "env_id": "notes"}]),
        "envs/notes/app.json": json.dumps(app),
        "envs/notes/seed/Documents/notes.txt": text,
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return {"kind": "bundle", "path": str(folder)}


class Editor(Computer):
    def __init__(self, server: Server, bundle: Json, **options: object) -> None:
        super().__init__(server, server.start(bundle, **options).started)
        left, top, right, _ = self.inspect("windows")["windows"][0]["box"]
        self.act("click", x=(left + right) // 2, y=top - 10, count=2, settle=True)  # maximises
        self.act("key", keys="PageDown", settle=True)
        self._turns = 0

    def turn_page(self, settle: bool = True) -> None:
        """Two pages on, then two back, and so on."""
        self.act("key", keys="PageUp" if self._turns & 2 else "PageDown", settle=settle)
        self._turns += 1

    def copy(self, selecting_keys: str) -> None:
        for keys in (selecting_keys, "ctrl+c"):
            self.act("key", keys=keys)

    def clipboard(self) -> str:
        return self.inspect("clipboard")["text"] or ""

    def clear(self) -> None:
        """Leaves only MARK in the document, selected, and on the clipboard."""
        self.act("key", keys="ctrl+a")
        self.act("type", text=MARK)
        self.copy("ctrl+a")
        wait_until("an empty document", lambda: self.clipboard() == MARK)
        self.act("wait", ms=0, settle=True)

    def read_back(self) -> str:
        """What was typed since clear(). The app copies it only after it has taken every key."""
        self.copy("ctrl+a")
        wait_until("the typed text", self._has_copied, pause_s=0.001)
        return self.clipboard()

    def _has_copied(self) -> bool:
        try:
            return self.clipboard() != MARK
        except CallFailed:  # the app is still too busy with keys to answer
            return False
