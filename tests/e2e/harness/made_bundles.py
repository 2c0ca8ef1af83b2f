"""Small bundles that tests write for themselves."""

import hashlib
import json
from pathlib import Path

from .host import ROOT

EXAMPLES = ROOT / "docs/examples"


def app(command=None, *, packages=(), window=None, at="boot", timeout_s=60, seed=None, **more):
    """One app. `window` is a class, `seed` maps paths to text, and `more` goes into app.json."""
    install = {"packages": {"apt": list(packages)}, **more.pop("install", {})}
    declaration = {"format": 1, "install": install, **more}
    if command:
        declaration["launch"] = {"at": at, "command": command}
    if window:
        declaration["launch"]["window"] = {"class": window}
        declaration["launch"]["ready"] = {"window": True, "timeout_s": timeout_s}
    seeds = {f"seed/{path}": text for path, text in (seed or {}).items()}
    return {"app.json": json.dumps(declaration), **seeds}


def xterm(*options, name="XTerm", **more):
    return app(["xterm", "-class", name, *options], packages=["xterm"], window=name, **more)


def write(folder: Path, **apps) -> Path:
    steps = [{"id": name, "type": "deploy_env", "env_id": name} for name in apps]
    files = {"tasks/smoke.json": json.dumps(steps)}
    for name, own in apps.items():
        files |= {f"envs/{name}/{path}": text for path, text in own.items()}
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def fingerprint(folder: Path) -> dict:
    """Every name below the folder, with its mode and the hash of its content or its target."""

    def content(path):
        if path.is_symlink():
            return str(path.readlink())
        return None if path.is_dir() else hashlib.sha256(path.read_bytes()).hexdigest()

    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, content(path))
        for path in folder.rglob("*")
    }
