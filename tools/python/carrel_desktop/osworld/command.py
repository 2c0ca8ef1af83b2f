"""Runs OSWorld's harness on carrel."""

import argparse
import json
import runpy
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from pathlib import Path

from .. import CarrelError
from . import BUNDLE, Unsupported


def _run(script: Path, words: list[str]) -> None:
    from desktop_env import desktop_env as harness

    from .env import DesktopEnv

    harness.DesktopEnv = DesktopEnv
    sys.argv = [str(script), *words]
    sys.path.insert(0, str(script.resolve().parent))
    runpy.run_path(str(script), run_name="__main__")


def _read_task(path: Path) -> dict[str, object]:
    try:
        task: dict[str, object] = json.loads(path.read_bytes())
        task["id"], task["instruction"], task["evaluator"]
    except (ValueError, KeyError, TypeError):
        raise OSError(f"{path} is not one of OSWorld's tasks.") from None
    return task


def _survey(paths: Sequence[Path]) -> None:
    files = [
        f for path in paths for f in (sorted(path.rglob("*.json")) if path.is_dir() else [path])
    ]
    tasks = {file: _read_task(file) for file in files}
    from .env import DesktopEnv

    with (
        tempfile.TemporaryDirectory() as cache,
        closing(DesktopEnv(cache_dir=cache, require_a11y_tree=False)) as env,
    ):
        for file, task in tasks.items():
            try:
                with redirect_stdout(sys.stderr):  # the harness prints as it goes
                    env.reset(task)
                verdict = "runs"
            except Unsupported as reason:
                verdict = f"unsupported: {' '.join(str(reason).split())}"
            print(f"{file}\t{verdict}", flush=True)


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="carrel-osworld", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run a script whose DesktopEnv is then on carrel")
    run.add_argument("script", type=Path)
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="ARGUMENT")
    survey = commands.add_parser("survey", help="say of each task whether it runs")
    survey.add_argument("tasks", nargs="+", type=Path, help="JSON files, or folders of them")
    commands.add_parser("bundle", help="print the bundle's path, for `carrelctl prepare`")
    options = parser.parse_args(words)
    try:
        if options.command == "run":
            _run(options.script, options.words)
        elif options.command == "survey":
            _survey(options.tasks)
        else:
            print(BUNDLE)
    except ModuleNotFoundError as error:
        if error.name != "desktop_env":
            raise
        parser.exit(2, "carrel-osworld: install carrel-desktop[osworld], in a venv of its own.\n")
    except (CarrelError, OSError) as error:
        parser.exit(2, f"carrel-osworld: {error}\n")
    return 0
