"""`carrelctl view`: its guards, and its page in a real Chromium."""

import contextlib
import http.client
import json
import signal
from pathlib import Path
from urllib.parse import urlsplit

from harness import BUILD, Operator, apps, wait_until
from harness.browser import browse
from harness.eventlog import BUNDLE, EventLog

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@contextlib.contextmanager
def viewing(computer, *options):
    with Operator(computer.server).running("view", computer.id[:8], *options) as process:
        process.url = process.stdout.readline().strip()
        yield process


def request(url, path="", body=None, **headers):
    """`path` is relative to the view's address. A POST has the page's own Origin, by default."""
    parts = urlsplit(url)
    if body is not None:
        headers = {"Origin": f"http://{parts.netloc}", **headers}
    headers = {name.replace("_", "-"): value for name, value in headers.items() if value}
    with contextlib.closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as link:
        target = path if path.startswith("/") else parts.path + path
        verb, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        link.request(verb, target, text, headers)
        response = link.getresponse()
        response.body = response.read()
        return response


def listeners_on(port):
    lines = [
        line.split()
        for table in Path("/proc/net").glob("tcp*")
        for line in table.read_text().splitlines()[1:]
    ]
    return [line[1] for line in lines if line[1].endswith(f":{port:04X}") and line[3] == "0A"]


def test_it_serves_only_its_own_page_on_loopback(server):
    computer = server.start(apps.MOUSEPAD, screen="640x480")
    with viewing(computer) as view:
        url, parts = view.url, urlsplit(view.url)
        assert listeners_on(parts.port) == [f"0100007F:{parts.port:04X}"]
        page = request(url)
        assert page.status == 200
        assert "frame-ancestors 'none'" in page.getheader("Content-Security-Policy")
        assert b"http" not in page.body, "the page must need nothing from elsewhere"
        assert request(url, Host="localhost:1").status == 200, "as through a tunnel"

        token = parts.path.strip("/")
        near_miss = token[:-1] + ("1" if token[-1] == "0" else "0")
        for path in ["/", "/screen", f"/{near_miss}/", f"/{near_miss}/log", f"/{token[:-1]}/"]:
            assert request(url, path).status == 403, path
        for host in ["carrel.test", f"127.0.0.1.carrel.test:{parts.port}", "localhost.test"]:
            assert request(url, "screen", Host=host).status == 403, host
        for origin in [
            "http://carrel.test",
            "null",
            "http://127.0.0.1:1",
            f"https://{parts.netloc}",
        ]:
            assert request(url, "log", Origin=origin).status == 403, origin
            assert request(url, "take-over", {}, Origin=origin).status == 403, origin
        assert request(url, "take-over", {}, Origin=None).status == 403
        assert request(url, "take-over").status == 404
        assert request(url, "screen?after=soon").status == 400

        busy = Operator(server)("view", computer.id, "--port", parts.port, status=1)
        assert "Address already in use" in busy.stderr
        view.send_signal(signal.SIGINT)
        assert view.wait() == 0


def test_only_the_page_that_took_over_last_can_act(server):
    computer = server.start(apps.MOUSEPAD, screen="640x480")
    move = {"action": "move", "x": 5, "y": 5}
    with viewing(computer) as view:

        def take_over():
            return json.loads(request(view.url, "take-over", {}).body)["hand"]

        def act(hand, body):
            return request(view.url, "act", body, Carrel_Hand=hand).status

        assert act(None, move) == act("0" * 32, move) == 403
        first, second = take_over(), take_over()
        assert act(first, move) == 403
        assert act(second, move) == 200
        for body in [
            [],
            {"action": "reset"},
            {"action": "screenshot"},
            {**move, "screenshot": True},
        ]:
            assert act(second, body) == 400, body
        request(view.url, "hand-back", {}, Carrel_Hand=second)
        assert act(second, move) == 403
    with viewing(computer, "--view-only") as view:
        assert request(view.url, "take-over", {}).status == 403
    assert [entry["action"] for entry in computer.log()] == ["move"]


def on_page(page, x, y):
    """Where the page draws the middle of that pixel of the screen."""
    box = page.box("#screen")
    width, height = page.evaluate("[canvas.width, canvas.height]")
    scale = min(1, box["width"] / width, box["height"] / height)
    return (
        box["x"] + box["width"] / 2 + (x + 0.5 - width / 2) * scale,
        box["y"] + box["height"] / 2 + (y + 0.5 - height / 2) * scale,
    )


def take_over(page):
    page.wait("canvas.width > 0 && !$('control').disabled")
    page.press("#control")
    page.wait("document.body.classList.contains('driving')")


def hand_back(page):
    page.key("Escape", "Shift")
    page.wait("!document.body.classList.contains('driving')")


def test_a_person_watches_then_types_and_saves(server):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    with viewing(computer) as view, browse(view.url) as page:
        page.wait("canvas.width === 1280 && $('state').textContent === 'live'")
        before = page.evaluate("canvas.toDataURL()")
        computer.act("type", text=f"The agent wrote {MARKUP}\n", settle=True)
        wait_until(lambda: MARKUP in page.text("#actions"), "the action on the page")
        wait_until(lambda: page.evaluate("canvas.toDataURL()") != before, "the screen to follow")
        assert page.evaluate("document.querySelectorAll('img, b').length") == 0
        assert page.text("#name") == "mousepad"

        page.click(on_page(page, 640, 400))
        page.key("x")
        take_over(page)
        for key in "Me too, ":
            page.key(key)
        page.send("Input.imeSetComposition", text="ni", selectionStart=2, selectionEnd=2)
        page.send("Input.insertText", text="你é!")
        page.key("Backspace")
        page.key("s", "Control")
        wait_until(lambda: len(computer.inspect("windows")["windows"]) == 2, "the dialog")
        computer.act("wait", ms=0, settle=True)
        page.send("Input.insertText", text="both.txt")
        page.key("Enter")
        saved = wait_until(lambda: computer.read("both.txt"), "the saved file")
        assert saved == f"The agent wrote {MARKUP}\nMe too, 你é"
        assert "click" not in [entry["action"] for entry in computer.log()]

        page.wait(f"$('count').textContent === '{len(computer.log())} actions'")
        page.screenshot().save(BUILD / "view-page.png")
        hand_back(page)
        Operator(server)("restart", computer.id)
        computer.act("key", keys=["End"])
        page.wait("$('actions').lastChild.textContent.includes('End')")

        computer.close()
        assert view.wait() == 0
        page.wait("$('state').textContent === 'ended'")


def test_the_mouse_lands_on_the_screens_pixels_and_the_agents_frame_stays(server):
    computer = server.start(apps.bundle(BUNDLE))
    app = EventLog(computer)
    start, end = app.pair("left"), app.pair("left", 160, 290)
    aside = app.pair("left", 40, 200)  # the app joins quick clicks on one spot, of any buttons
    computer.act("screenshot", region=[*start, *end])
    with viewing(computer) as view, browse(view.url) as page:
        take_over(page)
        page.click(on_page(page, *aside), "right")
        page.mouse("mousePressed", on_page(page, *start), "left", clickCount=1)
        page.mouse("mouseMoved", on_page(page, *end), "left")
        page.mouse("mouseReleased", on_page(page, *end), "left", clickCount=1)
        page.mouse("mouseWheel", on_page(page, *end), deltaX=0, deltaY=120)
        wait_until(lambda: computer.log()[-1]["action"] == "scroll", "the scroll")
        # In one turn of the page's loop, so that no load on this host can part the two.
        x, y = on_page(page, *start)
        page.evaluate(f"""for (const kind of ["down", "up", "down", "up"]) canvas.dispatchEvent(
            new PointerEvent("pointer" + kind, {{pointerId: 1, clientX: {x}, clientY: {y}}}))""")
        hand_back(page)
    computer.act("click", x=30, y=20, button="middle")

    events = app.take()
    presses = events.of("press")
    assert presses.column("button", "count") == [(3, 1), (1, 1), (5, 1), (1, 1), (1, 2), (2, 1)]
    right, drag, _, double, _, agents = presses.column("at")
    assert (right, drag, double) == (aside, start, start)
    assert events.of("release").column("at")[1] == end
    assert agents == [start[0] + 30, start[1] + 20], "still relative to the agent's crop"
