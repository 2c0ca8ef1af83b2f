"""The docker provider, beside `docker run` and the local provider.

Its images are kept for the next run, as those of the cache build/bench/docker."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator

from .. import sandbox
from ..computer import Server
from ..editor import Editor
from ..figures import Measure, Series, Target, amount, ours, since, timed
from ..rig import CannotRun, Rig

MOST_ADDED_MS = 500


def _docker(*words: str) -> str:
    return subprocess.check_output(["docker", *words], text=True).strip()


def _check_engine(rig: Rig, settings: dict[str, str], on_host: Editor) -> None:
    """So that nothing is pulled. A layer has the same key on both providers."""
    if (
        not shutil.which("docker")
        or subprocess.run(["docker", "ps"], capture_output=True).returncode
    ):
        raise CannotRun("there is no Docker engine")
    listing = [str(rig.build / "carrelctl"), "images", "--json"]
    rows = json.loads(subprocess.check_output(listing, env=os.environ | settings))
    built = {row["id"] for row in rows if row["provider"] == "docker"}
    *_, desktop, _ = sandbox.layers_of(on_host)
    base = on_host.started["base"].replace("-", ":")
    if desktop.parent.name not in built and not _docker("images", "--quiet", base):
        raise CannotRun(f"the engine has no base; run `docker pull {base}`")


def _start(rig: Rig, server: Server) -> Measure:
    with server.start() as computer:
        container = f"carrel-{computer.started['sandbox_id']}"
        image = _docker("inspect", "--format", "{{.Image}}", container)
    starts, floor = ours(), Series("docker run of true", "floor")
    for _ in range(rig.count(15)):
        floor.samples.append(timed(_docker, "run", "--rm", "--network=none", image, "true"))
        began = time.perf_counter()
        with server.start():
            starts.samples.append(since(began))
    added_ms = starts.median - floor.median
    text = f"at most {MOST_ADDED_MS} ms more"
    target = Target(text, amount(added_ms, "ms"), added_ms <= MOST_ADDED_MS)
    return Measure("Cached start on Docker", "ms", [starts, floor], [target])


def _screenshots(rig: Rig, on_docker: Editor, on_host: Editor) -> Measure:
    shots, local = ours(), Series("local", "other")
    for _ in range(rig.count(50)):
        for editor, series in ((on_docker, shots), (on_host, local)):
            editor.turn_page()
            series.samples.append(timed(editor.act, "screenshot", format="png"))
    return Measure("PNG screenshot on Docker", "ms", [shots, local]).within(2, local, "local")


def run(rig: Rig) -> Iterator[Measure]:
    with rig.server() as local, Editor(local, rig.bundle) as on_host:
        settings = {"CARREL_PROVIDER": "docker", "CARREL_CACHE_DIR": f"{rig.build}/bench/docker"}
        _check_engine(rig, settings, on_host)
        with rig.server(settings) as server:
            yield _start(rig, server)
            with Editor(server, rig.bundle) as on_docker:
                yield _screenshots(rig, on_docker, on_host)
