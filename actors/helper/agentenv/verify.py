"""Grades one task for agentenv. It fetches the app's files, and `carrelctl grade` judges them.

The checks are in the bundle's checks folder. CARREL_BUNDLE names the bundle if it has been moved,
and CARRELCTL the program if that is not on PATH. Whatever prevents a grade raises an exception, so
that the run is left unscored.
"""

import asyncio
import base64
import json
import os
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urljoin

SETTINGS: dict[str, Any] = {}

READ_EVERY_S = 0.5
PATIENCE_S = 12
OBJECTS = "urn:agentenv:data-objects/v1"


def find_bundle() -> Path:
    named = os.environ.get("CARREL_BUNDLE")
    beside = Path(__file__).resolve().parent.parent.parent
    for folder in [Path(named)] if named else [beside, Path(SETTINGS["exported_to"])]:
        if (folder / "checks" / f"{SETTINGS['task']}.json").is_file():
            return folder
    raise RuntimeError(f"set CARREL_BUNDLE to the bundle that has the task {SETTINGS['task']}")


def ask(url: str, body: object = None) -> Any:
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get("AGENTENV_CONTROL_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.urlopen(urllib.request.Request(url, data, headers), timeout=120) as reply:
        return json.load(reply)


def find_app(env_url: str) -> str:
    base = env_url.rstrip("/") + "/"
    for child in ask(base + ".well-known/agent-env.json").get("children_environments") or []:
        if child["name"] == SETTINGS["app"]:
            return urljoin(base, str(child["url"]).lstrip("/"))
    raise RuntimeError(f"the computer at {env_url} has no app {SETTINGS['app']}")


def fetch_files(app_url: str) -> dict[str, str]:
    reply = ask(app_url, {"jsonrpc": "2.0", "id": 1, "method": "data/get", "params": {}})
    if "result" not in reply:
        raise RuntimeError(f"the app gave no files: {reply.get('error')}")
    parts = [part for part in reply["result"]["parts"] if part["kind"] == "file"]
    return {part["metadata"][OBJECTS]["path"]: part["file"]["bytes"] for part in parts}


def await_rest(app_url: str) -> tuple[dict[str, str], bool]:
    """The files once they have held still, and whether they did."""
    quiet_s = SETTINGS["quiet_ms"] / 1000
    files = fetch_files(app_url)
    began = changed = time.monotonic()
    while time.monotonic() - changed < quiet_s:
        if time.monotonic() - began > quiet_s + PATIENCE_S:
            return files, False
        time.sleep(min(READ_EVERY_S, quiet_s))
        if (latest := fetch_files(app_url)) != files:
            files, changed = latest, time.monotonic()
    return files, True


def lay_out(files: dict[str, str], home: Path) -> None:
    for name, content in files.items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise RuntimeError(f"the app gave a file outside the home: {name!r}")
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_bytes(base64.b64decode(content))


def grade(env_url: str) -> list[dict[str, Any]]:
    command = [os.environ.get("CARRELCTL", "carrelctl"), "grade", "--json", str(find_bundle())]
    files, settled = await_rest(find_app(env_url))
    with tempfile.TemporaryDirectory() as home:
        lay_out(files, Path(home))
        done = subprocess.run(
            [*command, SETTINGS["task"], home], capture_output=True, text=True, check=False
        )
    if done.returncode not in (0, 1):
        raise RuntimeError(f"carrelctl could not grade: {done.stderr.strip() or done.stdout}")
    shared = {"settled": settled, "read_cut": False}
    return [
        {"id": row["id"], "result": row["passed"], "description": row["description"], **shared}
        for row in json.loads(done.stdout)["results"]
    ]


async def verify(mcp_url: str, env_url: str | None = None) -> list[dict[str, Any]]:
    return await asyncio.to_thread(grade, env_url or mcp_url.rstrip("/").removesuffix("/mcp"))
