"""The first start ever, beside mmdebstrap installing the same packages from the same mirror."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..figures import Measure, Series, ours, since
from ..rig import CannotRun, Rig

DONE = "all is installed"

# What carrel leaves out too.
DPKG_OPTIONS = [
    "force-unsafe-io",
    "path-exclude=/usr/share/man/*/*",
    "path-exclude=/usr/share/doc/*/*",
    "path-exclude=/usr/share/locale/*/*/*.mo",
]


def _sources(origin: str, suite: str, components: str) -> list[str]:
    """From the host's apt settings, as carrel takes them. With none, mmdebstrap chooses."""
    if mirror := os.environ.get("CARREL_APT_MIRROR"):
        return [f"deb {mirror} {suite}{pocket} {components}" for pocket in ("", "-updates")]
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", f"Origin: {origin}"]
    lines = set(subprocess.check_output(query, text=True).splitlines())
    pockets = [f" {suite}{pocket}" for pocket in ("", "-updates", "-security")]
    return sorted(f"deb {line} {components}" for line in lines if line.endswith(tuple(pockets)))


def _mmdebstrap_s(origin: str, suite: str, packages: list[str]) -> float:
    """Until the last package is installed: packing and removing the tree are not counted."""
    components = "main universe" if origin == "Ubuntu" else "main"
    command = ["mmdebstrap", "--mode=unshare", "--variant=apt", "--format=null"]
    command += [f"--components={components}", f"--include={','.join(packages)}"]
    command += [f"--customize-hook=echo {DONE}", *(f"--dpkgopt={o}" for o in DPKG_OPTIONS)]
    command += [suite, "-", *_sources(origin, suite, components)]
    began, taken_s, last = time.perf_counter(), None, ""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        for line in run.stdout or ():
            last = line.strip() if line.startswith("E:") and not last else last
            if line.strip() == DONE:
                taken_s = since(began) / 1000
    if taken_s is None:
        raise CannotRun(f"mmdebstrap failed: {last}")
    return taken_s


@contextmanager
def _empty_cache(rig: Rig) -> Iterator[dict[str, str]]:
    """Gives the setting for it. All that is built there is removed afterwards."""
    folder = tempfile.mkdtemp(prefix="carrel-bench-cache-")
    os.chmod(folder, 0o755)  # builds run under other ids
    setting = {"CARREL_CACHE_DIR": folder}
    try:
        yield setting
    finally:
        prune = [str(rig.build / "carrelctl"), "prune"]
        subprocess.run(prune, env=os.environ | setting, stdout=subprocess.DEVNULL)
        shutil.rmtree(folder, ignore_errors=True)


def run(rig: Rig) -> Iterator[Measure]:
    with _empty_cache(rig) as cache, rig.server(cache) as server:
        began = time.perf_counter()
        with server.start() as computer:
            first = ours(since(began) / 1000)
            packages = computer.run("apt-mark", "showmanual").split()
            script = '. /etc/os-release && echo "${NAME%% *}" "$VERSION_CODENAME"'
            origin, suite = computer.run("sh", "-c", script).split()
    floor = Series("mmdebstrap and apt", "floor", [_mmdebstrap_s(origin, suite, packages)])
    yield Measure("First start ever", "s", [first, floor]).within(1.25, floor)
