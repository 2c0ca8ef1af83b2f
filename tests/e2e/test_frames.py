"""Frames, crops, spaces and settling, on an app whose pixels are known."""

import pytest
from harness import ToolError, apps
from harness.eventlog import BUNDLE, EventLog
from harness.made_bundles import EXAMPLES
from PIL import ImageChops

LEFT, RIGHT, RED = (0x33, 0x66, 0x99), (0xCC, 0x99, 0x33), (255, 0, 0)


@pytest.fixture
def computer(server):
    return server.start(apps.bundle(BUNDLE))


@pytest.fixture
def log(computer):
    log = EventLog(computer)
    computer.act("click", **log.at("left", 180, 280), settle=True, screenshot=True)
    log.take()
    return log


def colours(image) -> set:
    return {colour for _, colour in image.convert("RGB").getcolors(2**24)}


def frame_id(reply) -> str:
    return reply["result"]["frame_id"]


def test_a_crop_has_its_parents_pixels_and_takes_the_later_points(computer, log):
    whole = computer.act("screenshot")
    assert colours(whole.image.crop(log.boxes["left"])) == {LEFT}
    computer.act("key", keys=["F7"], settle=True)

    x, y = log.pair("left", -7, -11)
    crop = computer.act("screenshot", region=[x, y, x + 301, y + 203])
    assert crop.image.tobytes() == whole.image.crop((x, y, x + 301, y + 203)).tobytes()
    assert crop["result"]["parent_frame_id"] == frame_id(whole)
    assert crop["result"]["captured_at"] == whole["result"]["captured_at"]
    inner = computer.act("screenshot", region=[207, 11, 257, 61])
    assert colours(inner.image) == {RIGHT}

    computer.act("click", x=5, y=6)
    computer.act("click", x=7, y=11, frame_id=frame_id(crop))
    computer.act("click", **log.at("right"), frame_id=frame_id(whole))
    computer.act("click", **log.at("left"), frame_id="screen")
    assert log.take().of("press").column("at") == [
        *(log.pair("right", 5, 6), log.pair("left", 0, 0), log.pair("right"), log.pair("left"))
    ]
    with pytest.raises(ToolError, match="it is a crop"):
        computer.act("click", x=50, y=0)


def test_the_norm_space_spans_the_frame(computer, log):
    computer.act("screenshot", region=log.boxes["right"])
    computer.act("click", x=500, y=500, space="norm")
    computer.act("click", x=1, y=1, space="norm", norm_scale=1)
    assert log.take().of("press").column("at") == [
        *(log.pair("right", 100, 150), log.pair("right", 199, 299))
    ]
    assert computer.act(
        "screenshot", region=[0, 0, 50, 10], space="norm", norm_scale=100
    ).image.size == (100, 30)


def test_a_jpeg_looks_the_same_and_its_crops_are_exact(computer, log):
    jpeg = computer.act("screenshot", format="jpeg", quality=60).image
    assert (jpeg.format, jpeg.size) == ("JPEG", (1280, 800))
    assert jpeg.getpixel(tuple(log.pair("left"))) == pytest.approx(LEFT, abs=8)
    assert colours(computer.act("screenshot", region=log.boxes["left"]).image) == {LEFT}
    crop = computer.act("screenshot", region=[0, 0, 64, 64], format="jpeg").image
    assert crop.getpixel((30, 30)) == pytest.approx(LEFT, abs=8)


def test_old_frames_lose_their_pixels_and_then_go(computer, log):
    old = frame_id(computer.act("screenshot"))
    for _ in range(8):  # each is 180 KB however it is compressed
        computer.act("key", keys=["F8"])
        log.take()
        computer.act("screenshot")
    with pytest.raises(ToolError, match="LIMIT_FRAME_BYTES"):
        computer.act("screenshot", region=[0, 0, 9, 9], frame_id=old)
    computer.act("click", **log.at("left"), frame_id=old)
    assert log.take().of("press").column("at") == [log.pair("left")]
    for _ in range(64 - 8):
        computer.act("screenshot")
    with pytest.raises(ToolError, match="LIMIT_FRAMES"):
        computer.act("click", x=1, y=1, frame_id=old)
    for region in [[0, 0, 1281, 10], [10, 10, 5, 5]]:
        with pytest.raises(ToolError, match="out_of_bounds"):
            computer.act("screenshot", region=region)


def test_settle_says_what_changed(computer, log):
    reply = computer.act("key", keys=["F7"], settle=True, screenshot=True)
    square = log.pair("left", 20, 20) + log.pair("left", 60, 50)
    assert (reply["result"]["settled"], reply["result"]["changed"]) == (True, square)
    assert colours(reply.image.crop(square)) == {RED}


def test_a_caret_does_not_count_and_a_video_never_settles(computer, log):
    caret = computer.act("key", keys=["F6"], settle=True, settle_ms=30_000)["result"]
    assert (caret["settled"], caret["changed"]) == (True, None)
    computer.act("key", keys=["F5"])
    log.take()
    video = computer.act("wait", ms=0, settle=True, settle_ms=400)["result"]
    assert video["settled"] is False


def test_points_and_boxes_are_in_a_scaled_frames_pixels(computer, log):
    x, y = (value // 4 * 2 for value in log.pair("right"))
    [full, *_] = computer.inspect("windows")["windows"]
    half = computer.act("screenshot", scale=0.5)
    assert (half.image.size, half.image.getpixel((x, y))) == ((640, 400), RIGHT)
    [window, *_] = computer.inspect("windows")["windows"]
    assert window["box"] == pytest.approx([side / 2 for side in full["box"]], abs=0.5)
    computer.act("move", x=x, y=y)
    at = computer.act("pointer")["result"]
    assert (at["x"], at["y"]) == (x, y)
    with pytest.raises(ToolError, match="640x400"):
        computer.act("click", x=640, y=0)

    crop = computer.act("screenshot", region=[x, y, x + 40, y + 20])
    assert crop.image.tobytes() == half.image.crop((x, y, x + 40, y + 20)).tobytes()
    computer.act("move", x=3, y=4)
    assert computer.act("screenshot", region=[0, 0, 40, 20], scale=0.5).image.size == (20, 10)
    assert computer.act("move", x=3, y=4, scale=0.1).image.size == (128, 80)
    assert log.take().of("move").column("at") == [
        *([2 * x, 2 * y], [2 * x + 6, 2 * y + 8], [2 * x + 13, 2 * y + 17])
    ]
    zoom = computer.act("zoom", region=[10, 10, 20, 20], scale=0.5)
    assert (zoom.image.size, zoom["result"]["screen_region"]) == ((400, 400), [100, 100, 200, 200])


def test_the_pointer_is_drawn_where_it_is_and_only_on_request(computer, log):
    x, y = log.pair("right")
    computer.act("move", x=x, y=y, settle=True)
    for scale in (1, 0.5):
        plain = computer.act("screenshot", scale=scale).image
        drawn = computer.act("wait", ms=0, scale=scale, pointer=True).image
        x0, y0, x1, y1 = ImageChops.difference(plain, drawn).getbbox()
        assert x0 - 2 <= x * scale <= x1 and y0 - 2 <= y * scale <= y1
        assert max(x1 - x0, y1 - y0) <= 64


def test_a_start_and_a_reset_scale_their_images(server):
    computer = server.start(apps.bundle(EXAMPLES / "editor"), screenshot={"scale": 0.25})
    assert computer.started.image.size == (320, 200)
    assert computer.act("reset", screenshot=True, scale=0.5, pointer=True).image.size == (640, 400)
