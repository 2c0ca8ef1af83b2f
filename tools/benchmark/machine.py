"""What a run was measured on."""

import os
import platform
import subprocess
from pathlib import Path

PEER_PACKAGES = ("cua_driver", "agentenv_framework", "openpyxl")


def _field(path: str, name: str) -> str:
    lines = Path(path).read_text().splitlines()
    return next((line.split(":")[1].strip() for line in lines if line.startswith(name)), "")


def hardware() -> str:
    processor = _field("/proc/cpuinfo", "model name") or platform.machine()
    memory_gib = int(_field("/proc/meminfo", "MemTotal").split()[0]) / 2**20
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    kernel = platform.release().partition("-")[0]
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {processor}, {memory_gib:.0f} GiB, {system}, Linux {kernel}"


def peers(build: Path) -> str:
    query = [
        "dpkg-query",
        "-W",
        "-f",
        "${Package} ${source:Upstream-Version}\n",
        "xdotool",
        "scrot",
    ]
    found = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    for package in PEER_PACKAGES:
        for path in build.glob(f"peers/*/lib/*/site-packages/{package}-*.dist-info"):
            found.append(path.stem.replace("-", " ").replace("_", "-"))
    return ", ".join(found)
