"""Recording, fetching and the evidence archive. ffmpeg and Chromium judge the video."""

import hashlib
import http.client
import http.server
import io
import json
import os
import shutil
import signal
import socket
import socketserver
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from harness import BUILD, LIBEXEC, Operator, ToolError, alive, apps, need, wait_until
from harness.driver import Display, LoneDriver, Refused
from PIL import Image, ImageChops
from test_inspect import click, find

MARKUP = "</script><h1>not markup</h1>"

# Has the recorder finish its segment, and runs "$0" on that file before the driver can tell of it.
TAMPER = """
recorder=$(pgrep -x carrel-record)
driver=$(ps -o ppid= -p $recorder)
file=/run/carrel/.agentenv-recordings/$(ps -o args= -p $recorder | cut -d' ' -f2)/0000.mp4
kill -STOP $driver
kill $recorder
until test -e $file; do sleep 0.01; done
eval "$0"
kill -CONT $driver
"""


@pytest.fixture(autouse=True)
def _ffmpeg():
    need(shutil.which("ffmpeg"), "ffmpeg")


def ffmpeg(*arguments):
    done = subprocess.run(["ffmpeg", "-v", "error", "-xerror", *arguments], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


class Evidence:
    """An unpacked archive, all of whose segments have been verified and decoded."""

    def __init__(self, path, folder):
        folder.mkdir(exist_ok=True)
        assert (
            subprocess.check_output(["tar", "xf", path, "-C", folder], stderr=subprocess.STDOUT)
            == b""
        )
        [self.top] = folder.iterdir()
        self.manifest = json.loads((self.top / "manifest.json").read_text())
        lines = (self.top / "actions.jsonl").read_text().splitlines()
        self.actions = [json.loads(line) for line in lines]
        self.recordings = self.manifest["recordings"]
        self.segments = [each for recording in self.recordings for each in recording["segments"]]
        assert self.manifest["format"] == 1
        assert len(list(self.top.glob("segments/*"))) == len(self.segments)
        for segment in self.segments:
            video = (self.top / segment["file"]).read_bytes()
            assert hashlib.sha256(video).hexdigest() == segment["sha256"]
            assert video.index(b"moov") < video.index(b"mdat")
            sums = self.decode(segment, "-f", "framecrc").decode().splitlines()
            assert sum(not line.startswith("#") for line in sums) == segment["frames"]

    def decode(self, segment, *output):
        source = ["-i", self.top / segment["file"], "-vsync", "passthrough", "-enc_time_base", "-1"]
        return ffmpeg(*source, *output, "-")

    def frame(self, segment, index):
        select = f"select=eq(n\\,{index % segment['frames']})"
        png = self.decode(segment, "-vf", select, "-c:v", "png", "-f", "image2pipe")
        return Image.open(io.BytesIO(png))


def differing_pixels(a, b):
    return sum(ImageChops.difference(a.convert("L"), b.convert("L")).histogram()[96:])


def pack(server, computer_id, path):
    command = [LIBEXEC / "carrel-evidence", "pack", computer_id, path]
    return json.loads(subprocess.run(command, env=server.env, capture_output=True).stdout)


def spooled(computer):
    return sorted((computer.server.state_dir / "evidence" / computer.id).glob("segments/*.mp4"))


def replace_actor(computer):
    old = computer.pid_of("carrel-actor")
    os.kill(old, signal.SIGKILL)
    wait_until(lambda: computer.pid_of("carrel-actor") not in (None, old), "a new actor")


def cut_segment(computer, tampering=":"):
    """Ends the running recording, and waits for the one that takes its place."""
    journal = computer.server.state_dir / "evidence" / computer.id / "recordings.jsonl"
    before = journal.read_text().count('{"started"')
    assert computer.run("sh", "-c", TAMPER, tampering)["exit_code"] == 0
    wait_until(lambda: journal.read_text().count('{"started"') > before, "a new recording")


def test_a_close_leaves_the_video_and_the_log(server, tmp_path):
    computer = server.start(apps.opened(apps.MOUSEPAD), record=True)
    with pytest.raises(ToolError):
        computer.act("click", x=5000, y=1)
    typed = computer.act("type", text="The quick brown fox\n" * 8, settle=True, screenshot=True)
    closed = computer.close()

    assert "evidence_problems" not in closed
    assert list((server.state_dir / "evidence").iterdir()) == [Path(closed["evidence"])]
    evidence = Evidence(closed["evidence"], tmp_path / "unpacked")
    assert evidence.manifest["computer"]["computer_id"] == computer.id
    assert [each["ended_by"] for each in evidence.recordings] == ["end"]
    assert [(each["action"], each["outcome"]) for each in evidence.actions] == [
        ("click", "refused"),
        ("type", "applied"),
    ]
    first, last = evidence.frame(evidence.segments[0], 0), evidence.frame(evidence.segments[-1], -1)
    pointer_and_caret = 300
    assert differing_pixels(last, typed.image) < pointer_and_caret
    assert differing_pixels(first, typed.image) > 5 * pointer_and_caret

    again = tmp_path / "again.tar.gz"
    assert pack(server, computer.id[-8:], again)["computer_id"] == computer.id
    assert Evidence(again, tmp_path / "again").manifest == evidence.manifest
    assert "exists" in pack(server, computer.id, again)["error"]
    assert computer.id in pack(server, "no-such-id", tmp_path / "other.tar")["error"]


def test_an_operator_records_parts_of_a_session(server, tmp_path):
    computer = server.start(apps.MOUSEPAD, screen="640x480")
    carrelctl = Operator(server)
    for x in range(2):
        for word in ("start", "start"):
            carrelctl("record", computer.id, word)
        computer.act("move", x=x, y=0)
        for word in ("stop", "stop"):
            carrelctl("record", computer.id, word)
    carrelctl("evidence", computer.id, tmp_path / "live.tar")
    live = Evidence(tmp_path / "live.tar", tmp_path / "live")
    assert [(each["ended_by"], bool(each["segments"])) for each in live.recordings] == [
        ("end", True)
    ] * 2
    assert Evidence(computer.close()["evidence"], tmp_path / "closed").manifest == live.manifest


def test_a_computer_that_does_not_record_leaves_nothing(server):
    computer = server.start(apps.MOUSEPAD)
    assert not [argv for argv in server.processes().values() if "carrel-record" in " ".join(argv)]
    assert "evidence" not in computer.close()
    assert not server.state_dir.exists()


def test_bad_segments_are_refused_by_name_and_good_ones_kept(server, tmp_path):
    faults = {
        "echo forged | dd of=$file conv=notrunc": "SHA-256 differs",
        "truncate -s 100 $file": "it has 100 bytes",
        "truncate -s 5M $file": "larger than its manifest",
        "rm $file": "does not give that file",
    }
    computer = server.start(apps.MOUSEPAD, record=True, screen="640x480")
    cut_segment(computer)
    for tampering in faults:
        cut_segment(computer, tampering)
    assert ".agentenv-recordings" not in json.dumps(computer.inspect("changes"))
    closed = computer.close()

    evidence = Evidence(closed["evidence"], tmp_path)
    assert [len(each["segments"]) for each in evidence.recordings] == [1, 0, 0, 0, 0, 1]
    for recording, cause in zip(evidence.recordings[1:], faults.values(), strict=False):
        [refused] = recording["refused"]
        assert f"{recording['recording_id']}/0000.mp4" in refused["error"]
        assert cause in refused["error"]
        assert refused["error"] in closed["evidence_problems"]


def test_a_recording_over_the_limit_is_not_read(servers, tmp_path):
    server = servers(env={"CARREL_MAX_RECORDING_BYTES": 1000})
    computer = server.start(apps.MOUSEPAD, record=True)
    computer.act("move", x=1, y=1)
    closed = computer.close()
    trajectory, video = sorted(closed["evidence_problems"], key=lambda text: "allows" in text)
    assert "the trajectory stops before action 0" in trajectory
    assert "CARREL_MAX_RECORDING_BYTES allows 1000" in video
    evidence = Evidence(closed["evidence"], tmp_path)
    assert (evidence.segments, len(evidence.actions)) == ([], 1)


def test_a_recording_leaves_a_small_disk_to_the_apps(servers, tmp_path):
    server = servers(env={"CARREL_DISK_MIB": 48})
    computer = server.start(apps.MOUSEPAD, record=True, screen="640x480")
    assert computer.run("fallocate", "-l", "20M", "/run/carrel/ballast")["exit_code"] == 0
    journal = server.state_dir / "evidence" / computer.id / "recordings.jsonl"
    computer.run("sh", "-c", TAMPER, ":")
    wait_until(lambda: "LIMIT_RECORDING_FREE_BYTES" in journal.read_text(), "the refusal")
    closed = computer.close()
    assert "LIMIT_RECORDING_FREE_BYTES" in closed["evidence_problems"][-1]
    assert len(Evidence(closed["evidence"], tmp_path).segments) == 1


@pytest.mark.parametrize(
    "env", [{"CARREL_MAX_RECORDING_BYTES": "lots"}, {"CARREL_STATE_DIR": "/dev/null/state"}]
)
def test_a_bad_setting_fails_the_start_by_name(servers, env):
    with pytest.raises(ToolError, match=next(iter(env))):
        servers(env=env).start(apps.MOUSEPAD, record=True)


@pytest.mark.parametrize("with_actor", [False, True])
def test_what_was_finished_outlives_every_kill(wire, tmp_path, with_actor):
    server = wire
    computer = server.start(apps.opened(apps.MOUSEPAD), record=True, screen="800x600")
    computer.act("type", text="before")
    replace_actor(computer)
    wait_until(lambda: computer.run("true"), "the new actor")
    computer.act("type", text="after")
    if with_actor:
        cut_segment(computer)
    finished = wait_until(lambda: spooled(computer), "a finished segment")
    # Once it is safe on the host, it takes no room in the computer.
    wait_until(
        lambda: with_actor or not computer.run("find", ".", "-name", "0000.mp4")["stdout"],
        "the segment to be discarded",
    )

    everything = server.processes()
    actor = computer.pid_of("carrel-actor")
    if with_actor:
        os.kill(server.pid, signal.SIGSTOP)
        os.kill(actor, signal.SIGKILL)
    os.kill(server.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(alive, everything)), "the end of every process")

    assert pack(server, computer.id, tmp_path / "a.tar")["segments"] >= len(finished)
    evidence = Evidence(tmp_path / "a.tar", tmp_path / "unpacked")
    typed = [each["arguments"]["text"] for each in evidence.actions if each["action"] == "type"]
    assert typed == ["before", "after"]
    assert [each["index"] for each in evidence.actions] == list(range(len(evidence.actions)))


def test_recording_goes_on_after_the_driver_is_killed(server, tmp_path):
    computer = server.start(apps.MOUSEPAD, record=True, screen="640x480")
    journal = server.state_dir / "evidence" / computer.id / "recordings.jsonl"
    with pytest.raises(ToolError):
        computer.run("sh", "-c", "kill -KILL $PPID")
    wait_until(lambda: journal.read_text().count('{"started"') == 2, "a new recording")
    evidence = Evidence(computer.close()["evidence"], tmp_path)
    assert [each["ended_by"] for each in evidence.recordings] == ["error", "end"]
    assert evidence.recordings[1]["segments"]


def test_a_lost_computer_still_gives_its_evidence(server, tmp_path):
    computer = server.start(apps.MOUSEPAD, record=True, screen="640x480")
    cut_segment(computer)
    os.kill(computer.pid_of("carrel-helper"), signal.SIGTERM)
    wait_until(lambda: not computer.pid_of("carrel-helper"), "the end of the computer")
    closed = computer.close()
    evidence = Evidence(closed["evidence"], tmp_path)
    assert len(evidence.segments) == 1
    assert evidence.recordings[1]["error"] in closed["evidence_problems"]


@contextmanager
def driver_without_segments(path):
    """Stands in front of the driver's socket, and knows no `segments`. Yields the paths asked."""
    real, asked = path.with_name("real.sock"), []

    class Front(http.server.BaseHTTPRequestHandler):
        def relay(self):
            asked.append(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            driver = http.client.HTTPConnection("localhost")
            with socket.socket(socket.AF_UNIX) as driver.sock, suppress(ConnectionError):
                driver.sock.connect(str(real))
                route = self.path.replace("/carrel/segments", "/carrel/unknown")
                driver.request(self.command, route, body, dict(self.headers))
                answer = driver.getresponse()
                self.send_response_only(answer.status)
                self.end_headers()
                self.wfile.write(answer.read())

        do_GET = do_POST = relay

    path.rename(real)
    with socketserver.ThreadingUnixStreamServer(str(path), Front) as front:
        threading.Thread(target=front.serve_forever).start()
        try:
            yield asked
        finally:
            front.shutdown()


def test_a_driver_without_a_listing_gives_its_segments_at_the_end(server, tmp_path):
    computer = server.start(apps.MOUSEPAD, record=True, screen="640x480")
    with driver_without_segments(computer.folder / "driver.sock") as asked:
        replace_actor(computer)
        wait_until(lambda: "/agentenv/ext/carrel/segments" in asked, "the new actor")
        closed = computer.close()
    assert asked.count("/agentenv/ext/carrel/segments") == 1
    assert Evidence(closed["evidence"], tmp_path).segments


def test_the_page_plays_in_chromium(server, tmp_path):
    recorded = server.start(apps.opened(apps.MOUSEPAD), record=True)
    recorded.act("type", text=f"Dear reader,\n\nthis is {MARKUP}\n", settle=True)
    cut_segment(recorded)
    recorded.act("key", keys=["ctrl", "a"], settle=True)
    with pytest.raises(ToolError):
        recorded.act("click", x=5000, y=1)
    recorded.act("wait", ms=500)
    archive = shutil.copy(recorded.close()["evidence"], tmp_path)

    viewer = server.start(apps.CHROMIUM)
    viewer.call(
        "copy_build_computer_files", direction="in", host_path=archive, computer_path="e.tar"
    )
    script = 'tar xf e.tar; chromium --no-sandbox --kiosk "$HOME/$0/index.html" >/dev/null 2>&1 &'
    viewer.run("sh", "-c", script, recorded.id)
    assert MARKUP in find(viewer, "button type applied")["name"]
    assert viewer.inspect("elements", query="heading markup")["elements"] == []
    find(viewer, "button click refused")

    def clock():
        element = find(viewer, "0:0 /", role="section")
        return (element.get("value") or element["name"]).split(" / ")

    click(viewer, find(viewer, "button play"))
    wait_until(lambda: len(set(clock())) == 1, "both segments to play to their end")

    click(viewer, find(viewer, "button key applied"))
    shot = viewer.act("wait", ms=0, settle=True, screenshot=True).image
    shot.save(BUILD / "evidence-page.png")
    # The page is dark, so what is white is Mousepad's window in the video.
    x0, y0, x1, y1 = find(viewer, "landmark recording")["box"]
    assert sum(shot.crop((x0, y0, x1, y1)).convert("L").histogram()[240:]) > 50_000


@pytest.mark.parametrize("x_options", [(), ("-extension", "MIT-SHM")], ids=["shared", "copied"])
def test_the_driver_alone_keeps_to_the_recording_protocol(tmp_path, x_options):
    need(shutil.which("Xvfb"), "Xvfb")
    with ExitStack() as stack:
        driver = LoneDriver(stack, Display(stack, *x_options, screen="801x601x24"), tmp_path)

        def call(method, **body):
            return driver.extension(f"computer-recording/{method}", body)

        def refusal(method, **body):
            with pytest.raises(Refused) as caught:
                call(method, **body)
            return caught.value.code

        whole = call("start", request_id="a", fps=5)
        small = call("start", request_id="b", max_edge=200, cursor=False)
        assert call("start", request_id="a") == whole
        assert refusal("start", request_id="c") == "limit_exceeded"
        assert refusal("start", request_id="c", scope="window") == "unsupported"
        assert refusal("start", request_id="c", fps=31) == "invalid_argument"
        assert refusal("end", recording_id="rec-0") == "invalid_argument"
        listed = driver.extension("computer-recording/list")["recordings"]
        assert [each["recording_id"] for each in listed] == [
            whole["recording_id"],
            small["recording_id"],
        ]

        first = call("end", recording_id=whole["recording_id"])
        assert call("end", recording_id=whole["recording_id"], reason="reset") == first
        [second] = call("end_all", reason="teardown")["manifests"]

    # The screen is black, but for the pointer.
    expected = [(first, "end", (800, 600), True), (second, "teardown", (200, 150), False)]
    for manifest, reason, size, has_pointer in expected:
        segment = manifest["segments"][-1]
        path = tmp_path / ".agentenv-recordings" / segment["path"]
        picture = Image.open(io.BytesIO(ffmpeg("-i", path, "-frames", "1", "-f", "apng", "-")))
        assert manifest["ended_by"] == reason
        assert picture.size == size == (segment["width"], segment["height"])
        assert (picture.convert("L").getextrema()[1] > 128) == has_pointer
