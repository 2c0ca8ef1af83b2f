"""Which episodes a run has."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import InvalidRequest, read_tasks
from .._session import existing


@dataclass(frozen=True)
class Episode:
    bundle: Path
    task: str
    prompt: str
    number: int

    @property
    def id(self) -> str:
        """Also its folder, below `episodes/`."""
        return f"{self.bundle.name}/{self.task}/{self.number}"


def find_bundles(paths: Sequence[Path]) -> list[Path]:
    """A folder of bundles stands for each of them."""
    bundles: list[Path] = []
    for path in map(existing, paths):
        inner = [] if (path / "checks").is_dir() else sorted(path.glob("[!.]*/checks"))
        bundles += [checks.parent for checks in inner] or [path]
    names = [bundle.name for bundle in bundles]
    if twice := {name for name in names if names.count(name) > 1}:
        raise InvalidRequest(f"Two bundles are named {min(twice)}. Rename one, or give it once.")
    return bundles


def list_episodes(bundles: Sequence[Path], only: Sequence[str], count: int) -> list[Episode]:
    """Round by round, so that a run which is cut short has tried every task alike."""
    tasks = [(bundle, *task) for bundle in bundles for task in read_tasks(bundle).items()]
    names = [name for _, name, _ in tasks]
    if unknown := set(only) - set(names):
        raise InvalidRequest(f"There is no task {min(unknown)!r}. Choose from {', '.join(names)}.")
    return [
        Episode(bundle, name, task["prompt"], number)
        for number in range(1, count + 1)
        for bundle, name, task in tasks
        if not only or name in only
    ]


def digest(bundle: Path) -> str:
    whole = hashlib.sha256()
    for path in filter(Path.is_file, [bundle, *sorted(bundle.rglob("*"))]):
        with path.open("rb") as file:
            whole.update(bytes(path.relative_to(bundle)))
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()
