"""Reads a bundle's tasks, with no server."""

import json
import os
import re
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ._errors import InvalidRequest
from ._result import Json
from ._session import existing

# An archive may have the bundle in one top folder.
_TASK_FILE = re.compile(r"(?:\./)?(?:[^/]+/)?checks/([^/.][^/]*)\.json")


def _task_files(bundle: Path) -> Iterator[tuple[str, bytes]]:
    if bundle.is_dir():
        yield from ((path.stem, path.read_bytes()) for path in bundle.glob("checks/[!.]*.json"))
    elif tarfile.is_tarfile(bundle):
        with tarfile.open(bundle) as tar:
            for member in tar:
                if (name := _TASK_FILE.fullmatch(member.name)) and (
                    file := tar.extractfile(member)
                ):
                    yield name[1], file.read()
    elif zipfile.is_zipfile(bundle):
        with zipfile.ZipFile(bundle) as archive:
            for name in filter(None, map(_TASK_FILE.fullmatch, archive.namelist())):
                yield name[1], archive.read(name[0])
    else:
        raise InvalidRequest(f"{bundle} is no bundle. Give a folder, or a tar or zip archive.")


def read_tasks(
    bundle: str | os.PathLike[str], names: Sequence[str] | None = None
) -> dict[str, Json]:
    """The content of the bundle's `checks/NAME.json` by name: of all, or of those named."""
    files = dict(sorted(_task_files(existing(bundle))))
    if not files:
        raise InvalidRequest(f"{bundle} has no tasks. A bundle keeps each as checks/NAME.json.")
    tasks = {}
    for name in names or files:
        if name not in files:
            raise InvalidRequest(f"{bundle} has no task {name!r}. It has {', '.join(files)}.")
        try:
            tasks[name] = json.loads(files[name])
            tasks[name]["prompt"]
        except (ValueError, KeyError, TypeError):
            raise InvalidRequest(
                f"checks/{name}.json of {bundle} is no task. `carrelctl check` says why."
            ) from None
    return tasks
