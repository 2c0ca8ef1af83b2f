"""A headless Chromium of this host's, driven over its debugging pipe. It reaches only loopback."""

import base64
import contextlib
import io
import itertools
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

from PIL import Image

from .host import need, wait_until

OPTIONS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
]
MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
BUTTONS = {"none": 0, "left": 1, "right": 2, "middle": 4}


class Page:
    """`errors` has the page's uncaught exceptions."""

    def __init__(self, process: subprocess.Popen, url: str, size: tuple[int, int]):
        self._process, self._ids, self._unread, self._session = process, itertools.count(1), b"", {}
        self.errors = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Runtime.enable")
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **metrics)
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.send("Page.navigate", url=url)
        self.wait(f"location.href === {json.dumps(url)} && document.readyState === 'complete'")

    def _read(self) -> dict:
        while b"\0" not in self._unread:
            piece = self._process.stdout.read1()
            assert piece, "Chromium has ended"
            self._unread += piece
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def send(self, method: str, **params) -> dict:
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._read()).get("id") != request["id"]:
            if message.get("method") == "Runtime.exceptionThrown":
                self.errors.append(message["params"])
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, expression: str):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait(self, expression: str):
        return wait_until(lambda: self.evaluate(expression), expression)

    def text(self, selector: str) -> str:
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).textContent")

    def box(self, selector: str) -> dict:
        node = f"document.querySelector({json.dumps(selector)})"
        return self.evaluate(f"{node}.getBoundingClientRect().toJSON()")

    def mouse(self, kind: str, point, button="none", **more):
        held = 0 if kind == "mouseReleased" else BUTTONS[button]
        event = {"x": point[0], "y": point[1], "button": button, "buttons": held, **more}
        self.send("Input.dispatchMouseEvent", type=kind, **event)

    def click(self, point, button="left"):
        self.mouse("mousePressed", point, button, clickCount=1)
        self.mouse("mouseReleased", point, button, clickCount=1)

    def press(self, selector: str):
        box = self.box(selector)
        self.click((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))

    def key(self, key: str, *held: str):
        event = {"key": key, "modifiers": sum(MODIFIERS[name] for name in held)}
        text = {"text": key} if len(key) == 1 and not held else {}
        self.send("Input.dispatchKeyEvent", type="keyDown", **event, **text)
        self.send("Input.dispatchKeyEvent", type="keyUp", **event)

    def screenshot(self) -> Image.Image:
        data = self.send("Page.captureScreenshot")["data"]
        return Image.open(io.BytesIO(base64.b64decode(data)))


@contextlib.contextmanager
def browse(url: str, size=(1440, 860)) -> Iterator[Page]:
    need(shutil.which("chromium"), "Chromium")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # It reads commands from descriptor 3, and answers on 4.
        script = 'export HOME="$0" TMPDIR="$0"; exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        command = ["sh", "-c", script, home, "chromium", *OPTIONS, f"--user-data-dir={home}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                page = Page(process, url, size)
                yield page
                assert page.errors == []
            finally:
                process.terminate()
