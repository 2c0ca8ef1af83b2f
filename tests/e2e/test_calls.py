"""A computer's queue, and the form of its replies: cancelling, progress, batches and budgets."""

import json
import re

import pytest
from harness import ToolError, apps, wait_until

ACT, RUN = "act_on_build_computer", "run_on_build_computer"


def begin_blocking(wire, computer, **options):
    """Begins a call that does not end, and returns once it runs."""
    request = wire.begin(RUN, computer_id=computer.id, argv=["sleep", "600"], **options)
    wait_until(lambda: computer.pid_inside("sleep"), "the command")
    return request


def begin_append(wire, computer, word, **options):
    argv = ["sh", "-c", 'echo "$0" >>order', word]
    return wire.begin(RUN, computer_id=computer.id, argv=argv, **options)


def test_arguments_are_taken_as_clients_really_send_them(server):
    source = json.dumps({**apps.MOUSEPAD, "kind": "REQUEST", "open": "true", "electron": None})
    computer = server.start(source, screenshot="{}", network="None", base=None)
    computer.act("CLICK", x="400", y=300.0, button="Left", modifiers=None, text=None)
    computer.act("drag", path="[[400,300],[410,310]]", modifiers="shift", duration_ms="0")
    computer.act("type", text="[1,2]\r\nnull", screenshot="false")
    computer.act("key", keys="ctrl+a")
    computer.act("key", keys='["Control_L", "c"]')
    wait_until(lambda: computer.inspect("clipboard")["text"] == "[1,2]\nnull", "the text")


def test_a_likely_slip_is_not_passed_over_in_silence(server):
    computer = server.start(apps.MOUSEPAD)
    assert "added Shift" in computer.act("key", keys="ctrl+S")["result"]["note"]
    for meant in ("ctrl+s", "Ctrl+S", "ctrl+shift+S", "S"):
        assert "note" not in computer.act("key", keys=meant)["result"]
    assert "settled" in computer.act("wait", ms=0, settle_ms=100)["result"]
    assert "settled" not in computer.act("wait", ms=0, settle_ms=100, settle=False)["result"]


def test_only_calls_that_reach_the_driver_get_an_index(server):
    computer = server.start(apps.MOUSEPAD)
    with pytest.raises(ToolError, match="wait does not take x"):
        computer.act("wait", x=1)
    with pytest.raises(ToolError, match="The computer refused the click: out_of_bounds") as caught:
        computer.act("click", x=-1, y=0)
    assert (caught.value.code, caught.value.details["applied"]) == ("invalid_request", "no")
    reply = computer.act("wait", ms=0)
    assert list(reply) == ["computer_id", "action", "action_index", "result"]
    assert (reply["action_index"], reply["result"]["waited_ms"]) == (1, 0)
    [row] = server.call("list_build_computers")["computers"]
    assert row.pop("age_s") >= 0
    assert row == {
        "computer_id": computer.id,
        "state": "ready",
        "environment": "mousepad",
        "provider": "local",
        "action_count": 2,
    }


def test_a_request_cannot_be_reset(server):
    with pytest.raises(ToolError, match="save a bundle"):
        server.start(apps.MOUSEPAD).act("reset")


def test_a_cancelled_call_stops_and_a_queued_one_never_runs(wire):
    computer, other = wire.start(apps.MOUSEPAD), wire.start(apps.MOUSEPAD)
    running = begin_blocking(wire, computer)
    requests = {word: begin_append(wire, computer, word) for word in "abcd"}
    assert other.run("true")["exit_code"] == 0, "another computer does not wait"
    wire.cancel(requests.pop("b"))
    wire.cancel(running)
    assert [wire.result(request)["action_index"] for request in requests.values()] == [1, 2, 3]
    assert computer.read("order") == "a\nc\nd\n"
    wait_until(lambda: not computer.pid_inside("sleep"), "the command's end")
    assert wire.unclaimed == {}, "a cancelled call gets no reply"


def test_a_close_cuts_off_the_running_call_and_a_full_queue(wire):
    computer = wire.start(apps.MOUSEPAD)
    running = begin_blocking(wire, computer)
    queued = [wire.begin(ACT, computer_id=computer.id, action="screenshot") for _ in range(1024)]
    with pytest.raises(ToolError, match="1024 calls wait") as caught:
        computer.act("screenshot")
    assert caught.value.code == "resource_constraint"

    closes = [wire.begin("close_build_computer", computer_id=computer.id) for _ in range(2)]
    assert [wire.result(close)["teardown"] for close in closes] == ["local", "local"]
    assert wire.leftovers() == []
    for request in [running, *queued]:
        with pytest.raises(ToolError) as caught:
            wire.result(request)
        assert caught.value.code == "cancelled"
        assert caught.value.details["applied"] == ("unknown" if request == running else "no")


def test_running_and_queued_calls_report_progress(wire):
    computer = wire.start(apps.MOUSEPAD)
    begin_blocking(wire, computer, _meta={"progressToken": "running"})
    begin_append(wire, computer, "a", _meta={"progressToken": 2})
    begin_append(wire, computer, "no token")
    while len(wire.notifications) < 4:
        wire.read_and_keep()
    notes = [note["params"] for note in wire.notifications]
    for token in ("running", 2):
        assert [note["progress"] for note in notes if note["progressToken"] == token] == [1, 2]
    assert re.fullmatch(r"run_on_build_computer: working \(\d+ s\)", notes[-1]["message"])


def never_ready(folder):
    """A bundle on Mousepad's image whose check never passes."""
    launch = {"command": ["sleep", "600"], "ready": {"port": 1}}
    app = {"format": 1, "install": {"packages": {"apt": ["mousepad"]}}, "launch": launch}
    for name, value in {
        "tasks/smoke.json": [{"id": "env", "type": "deploy_env", "env_id": "slow"}],
        "envs/slow/app.json": app,
    }.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(json.dumps(value))
    return apps.bundle(folder)


def test_a_start_shows_what_it_waits_for_and_can_be_cancelled_then(wire, tmp_path):
    source = never_ready(tmp_path)
    start = wire.begin("start_build_computer", _meta={"progressToken": 1}, source=source)
    while not wire.notifications or "port 1" not in wire.notifications[-1]["params"]["message"]:
        wire.read_and_keep()
        assert wire.unclaimed == {}
    assert "waiting for the computer's readiness" in wire.notifications[-1]["params"]["message"]
    wire.processes()
    wire.cancel(start)
    wire.await_nothing_left()
    assert wire.call("list_build_computers")["computers"] == []
    assert wire.unclaimed == {}


@pytest.mark.parametrize("phase", ["carrel-actor", "carrel-helper", "Xvfb", "mousepad"])
def test_a_start_cancelled_as_a_process_appears_leaves_nothing(wire, phase):
    wire.start(apps.MOUSEPAD).close()  # so that the image is there
    start = wire.begin("start_build_computer", source=apps.opened(apps.MOUSEPAD))
    wait_until(lambda: any(phase in " ".join(argv) for argv in wire.processes().values()), phase)
    wire.cancel(start)
    for row in wire.call("list_build_computers")["computers"]:
        if start in wire.unclaimed:  # it won the race, and so is the client's to close
            wire.call("close_build_computer", computer_id=row["computer_id"])
    wire.await_nothing_left()


def test_a_batch_is_checked_first_and_stops_at_a_failure(server):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    with pytest.raises(ToolError) as caught:
        computer.batch({"action": "type", "text": "never"}, {"action": "key", "keys": []})
    assert caught.value.details["issues"][0]["path"] == ["steps", 1, "keys"]
    with pytest.raises(ToolError, match="from 1 to 64"):
        computer.batch(*[{"action": "wait"}] * 65)
    with pytest.raises(ToolError, match=r"stopped at steps\[1\].*refused the click") as caught:
        computer.batch(
            {"action": "type", "text": "one"},
            {"action": "click", "x": 9999, "y": 1},
            {"action": "type", "text": "never"},
        )
    details = caught.value.details
    assert (details["ran"], details["failed_step"], len(details["steps"])) == (1, 1, 1)

    reply = computer.batch(
        {"action": "type", "text": " two", "screenshot": True},
        {"action": "key", "keys": "ctrl+a"},
        {"action": "key", "keys": "ctrl+c", "settle": True},
        {"action": "screenshot", "region": [0, 0, 30, 20]},
    )
    assert [step["action_index"] for step in reply["steps"]] == [2, 3, 4, 5]
    assert [image.size for image in reply.images] == [(1280, 800), (30, 20)]
    wait_until(lambda: computer.inspect("clipboard")["text"] == "one two", "the text")


@pytest.mark.parametrize(
    ("setting", "client", "alone", "beside_image"),
    [
        (None, "some-client", True, True),
        (None, "codex-mcp-client", True, False),
        ("always", "codex-mcp-client", True, True),
        ("never", "some-client", False, False),
    ],
)
def test_structured_content(servers, setting, client, alone, beside_image):
    wire = servers(wire=True, env={"CARREL_STRUCTURED_CONTENT": setting})
    wire.ask("initialize", {"clientInfo": {"name": client, "version": "1"}})
    computer = wire.start(apps.MOUSEPAD)
    assert [block["type"] for block in computer.started.content] == ["text", "text", "image"]
    for reply, expected in [(computer.act("wait", ms=0), alone), (computer.started, beside_image)]:
        assert reply.raw.get("structuredContent") == (reply if expected else None)


NOISE = """data:text/html,<body style=margin:0><canvas id=c width=1280 height=800></canvas><script>
x = c.getContext('2d'); d = x.createImageData(1280, 800);
d.data.forEach((_, i) => d.data[i] = i & 3 ^ 3 ? Math.random() * 256 : 255); x.putImageData(d, 0, 0)
</script>"""


def test_a_large_picture_becomes_a_jpeg_unless_png_was_named(servers):
    wire = servers(wire=True)
    computer = wire.start(apps.CHROMIUM)
    computer.run("setsid", "-f", "chromium", "--no-sandbox", "--kiosk", NOISE)

    def shows_noise():
        assert computer.act("screenshot", format="png").image.format == "PNG"
        return len(wire.lines.pop()) > 3_000_000

    wait_until(shows_noise, "the noise")
    for reply in [computer.act("screenshot"), computer.act("wait", ms=0, screenshot=True)]:
        assert (reply.image.format, reply.image.size) == ("JPEG", (1280, 800))
        assert "JPEG" in reply["result"]["note"]
    assert max(map(len, wire.lines[-2:])) < 1_000_000


def test_a_reply_over_the_budget_keeps_carrels_own_result(servers):
    wire = servers(wire=True, env={"REA_MCP_MAX_RESPONSE_BYTES": 65536})
    large = {"format": "jpeg", "quality": 95}
    with pytest.raises(ToolError, match=r"region.*jpeg") as caught:
        wire.start(apps.opened(apps.MOUSEPAD), screen="2000x2000", screenshot=large)
    assert caught.value.code == "resource_constraint"
    computer_id = caught.value.details["result"]["computer_id"]
    small = wire.call(ACT, computer_id=computer_id, action="screenshot", region=[0, 0, 99, 99])
    assert small.image.size == (99, 99)

    with pytest.raises(ToolError, match="CARREL_MAX_RESPONSE_BYTES") as caught:
        wire.call(RUN, computer_id=computer_id, argv=["seq", "100000"])
    result = caught.value.details["result"]
    assert (result["exit_code"], result["omitted"]) == (0, ["stdout"])
    assert max(map(len, wire.lines)) <= 65536


def test_a_client_that_stops_reading_holds_its_computers(wire):
    computer = wire.start(apps.MOUSEPAD)
    argv = ["seq", "150000"]  # each reply is over 2 MB
    requests = [wire.begin(RUN, computer_id=computer.id, argv=argv) for _ in range(16)]
    status = wait_until(lambda: (row := computer.status())["held"] and row, "the hold")
    assert status["queue"] >= 8
    assert [wire.result(request)["action_index"] for request in requests] == list(range(16))
