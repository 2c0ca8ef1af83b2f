"""The four tasks, each with the grader that its user would write in Python.

A grader runs in the trainer's process, so its import is paid only once."""

import csv
import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mcp_stdio import Json

from ..rig import Rig

SUITE = Path(__file__).resolve().parents[3] / "docs/examples/suite"
PICTURE_SIZE = (640, 400)
GIMP_TITLE = (
    "[dawn] (imported)-1.0 (RGB color 8-bit gamma integer, GIMP built-in sRGB, 1 layer)"
    " 640x400 \N{EN DASH} GIMP"
)


@dataclass(frozen=True)
class Task:
    app: str
    bundle: Path
    name: str
    passes: Callable[[bytes], bool]  # given the file that the first check names

    @property
    def source(self) -> Json:
        return {"kind": "bundle", "path": str(self.bundle)}

    @property
    def folder(self) -> Path:
        """Its app's."""
        return next((self.bundle / "envs").iterdir())

    @property
    def declaration(self) -> Json:
        declaration: Json = json.loads((self.folder / "app.json").read_text())
        return declaration

    @property
    def fields(self) -> Json:
        fields: Json = json.loads((self.bundle / "checks" / f"{self.name}.json").read_text())
        return fields

    @property
    def file(self) -> str:
        return f"/home/user/{self.fields['checks'][0]['file']}"


def mousepad(_: Rig) -> Task:
    def passes(content: bytes) -> bool:
        return b"raincoat" in content.splitlines() and b"umbrella" not in content

    return Task("Mousepad", SUITE / "editor", "swap-item", passes)


def calc(rig: Rig) -> Task:
    openpyxl = rig.library("graders", "openpyxl")

    def passes(content: bytes) -> bool:
        sheet = openpyxl.load_workbook(io.BytesIO(content))["Stock"]
        return bool(sheet["E8"].value == "=SUM(E2:E7)")

    return Task("Calc", SUITE / "calc", "total-formula", passes)


def chromium(_: Rig) -> Task:
    def passes(content: bytes) -> bool:
        rows = list(csv.reader(content.decode().splitlines()))
        return rows[-1][:3] == ["Marigold", "3", "collect"]

    return Task("Chromium", SUITE / "shop", "place-order", passes)


def _write_gimp_bundle(folder: Path) -> None:
    app = {
        "format": 1,
        "base": "debian-12",
        "install": {"packages": {"apt": ["gimp"]}},
        "launch": {
            "at": "boot",
            "command": ["gimp", "--no-splash", "/home/user/Documents/dawn.png"],
            "window": {"title": GIMP_TITLE},
            "ready": {"window": True, "timeout_s": 60},
        },
        "paths": ["Documents"],
    }
    # Colours, Invert; then File, Overwrite.
    keys = ["alt+c", "v", "enter", "alt+f", "w"]
    like = {"file": "Documents/dawn.png", "like": "checks/invert.png", "tolerance": 0.001}
    task = {
        "format": 1,
        "name": "invert",
        "prompt": "Invert the picture's colours, and overwrite its file.",
        "checks": [{"kind": "image_matches", **like}, {"kind": "rest_unchanged"}],
        "quiet_ms": 400,
        "solution": [
            {"action": "key", "keys": [key], "settle": True, "settle_ms": 10000} for key in keys
        ],
    }
    smoke = [{"id": "env", "type": "deploy_env", "env_id": "gimp"}]
    files = {"envs/gimp/app.json": app, "checks/invert.json": task, "tasks/smoke.json": smoke}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))


def gimp(rig: Rig) -> Task:
    """The suite has no task for it, so this writes one."""
    image, folder = rig.library("graders", "PIL.Image"), rig.scratch / "gimp"
    _write_gimp_bundle(folder)
    dawn = image.linear_gradient("L").resize(PICTURE_SIZE).convert("RGB")
    inverted = dawn.point(lambda value: 255 - value)
    (folder / "envs/gimp/seed/Documents").mkdir(parents=True, exist_ok=True)
    dawn.save(folder / "envs/gimp/seed/Documents/dawn.png")
    inverted.save(folder / "checks/invert.png")

    def passes(content: bytes) -> bool:
        try:
            saved = image.open(io.BytesIO(content)).convert("RGB")
        except OSError:
            return False
        return bool(saved.tobytes() == inverted.tobytes())

    return Task("GIMP", folder, "invert", passes)
