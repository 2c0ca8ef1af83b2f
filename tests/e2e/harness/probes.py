"""Starts the apps of fixtures/probes, one for each toolkit, and reads what they have received."""

from pathlib import Path

from PIL import Image, ImageChops

from . import apps, made_bundles
from .host import wait_until

FOLDER = Path(__file__).parents[1] / "fixtures/probes"
PAD_COLOUR = "#cc9933"
PAD_PIXELS = 50_000  # at least

# Toolkits share images, so that few are built.
LIGHT = ["gir1.2-gtk-3.0", "libsdl2-2.0-0", "python3-gi", "python3-tk", "xterm"]
HEAVY = [
    *("default-jre", "firefox-esr", "gir1.2-gtk-4.0", "libreoffice-calc", "libreoffice-gtk3"),
    *("python3-gi", "python3-pyqt5", "python3-pyqt6", "python3-uno", "qt6-qpa-plugins"),
]

PAGE = "http://127.0.0.1:8000/"
XTERM = f"xterm -b 0 -bg '{PAD_COLOUR}' -geometry 100x16 -xrm '*metaSendsEscape: true'"
TOOLKITS = {
    "gtk3": (LIGHT, "python3 gtk_probe.py 3.0"),
    "gtk4": (HEAVY, "python3 gtk_probe.py 4.0"),
    "qt5": (HEAVY, "python3 qt_probe.py 5"),
    "qt6": (HEAVY, "python3 qt_probe.py 6"),
    "tk": (LIGHT, "python3 tk_probe.py"),
    "sdl": (LIGHT, "python3 sdl_probe.py"),
    "swing": (HEAVY, "java Probe.java"),
    "firefox": (HEAVY, f"perl page_server.pl firefox-esr --profile firefox {PAGE}"),
    "chromium": (["chromium"], f"perl page_server.pl chromium --no-sandbox --no-first-run {PAGE}"),
    "calc": (HEAVY, "soffice --calc --norestore '--accept=pipe,name=probe;urp;'"),
    "xterm": (LIGHT, f"{XTERM} -e python3 terminal_probe.py"),
}


def start(server, folder: Path, toolkit: str, env=None, **options):
    packages, command = TOOLKITS[toolkit]
    command = " ".join(["env", *map("=".join, (env or {}).items()), command])
    seed = {path.name: path.read_text() for path in FOLDER.iterdir() if path.is_file()}
    seed |= {"record": "", "firefox/user.js": ""}
    app = made_bundles.app(["sh", "-c", f"cd && exec {command}"], packages=packages, seed=seed)
    return server.start(apps.bundle(made_bundles.write(folder, probe=app)), **options)


def settle(computer):
    computer.act("wait", ms=0, settle=True, settle_ms=20_000)


class Probe:
    def __init__(self, computer):
        self.computer, self.act, self.batch = computer, computer.act, computer.batch
        self._seen = 0
        wait_until(self._find_pad, "the pad", timeout=180)
        settle(computer)
        self.pad = self._find_pad()

    def _find_pad(self):
        screen = self.act("screenshot").image.convert("RGB")
        difference = ImageChops.difference(screen, Image.new("RGB", screen.size, PAD_COLOUR))
        mask = difference.point(lambda level: 255 * bool(level)).convert("L")
        mask = mask.point(lambda level: 255 * (not level))
        return mask.histogram()[255] >= PAD_PIXELS and mask.getbbox()

    def at(self, x: int, y: int) -> dict[str, int]:
        """A point of the pad, on the screen."""
        return {"x": self.pad[0] + x, "y": self.pad[1] + y}

    def peek(self) -> list[str]:
        """The lines since the last take(), as far as the app has come."""
        lines = self.computer.run("tail", "-n", f"+{self._seen + 1}", "record")["stdout"]
        return lines.split("\n")[:-1]

    def take(self) -> tuple[list[str], str]:
        """The lines and the text since the last take(). A key follows them, so none can be late."""
        self.act("key", keys=["F9"])
        wait_until(lambda: any(line.startswith("text") for line in self.peek()), "the app's text")
        *lines, text = self.peek()
        self._seen += len(lines) + 1
        return lines, bytes.fromhex(text.removeprefix("text")).decode()
