"""A run's folder. An episode counts once its own folder is there, which happens in one rename."""

import fcntl
import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from .. import InvalidRequest
from .._result import Json
from .plan import Episode

FORMAT = 1


class Store:
    def __init__(self, folder: Path, terms: Mapping[str, str]) -> None:
        """`terms` are what must stay the same for episodes to be counted together."""
        self.folder = folder
        self._scratch = folder / "unfinished"
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "run.json").exists() and any(folder.iterdir()):
            raise InvalidRequest(f"{folder} holds other files. Give a new folder as --out.")
        self._run = (folder / "run.json").open("a+")
        try:
            self._take_over(terms)
        except BaseException:
            self._run.close()
            raise

    def _take_over(self, terms: Mapping[str, str]) -> None:
        try:
            fcntl.flock(self._run, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InvalidRequest(f"Another carrel-eval is writing to {self.folder}.") from None
        self._run.seek(0)
        now = {"format": FORMAT, **terms}
        earlier = json.loads(self._run.read() or "{}") if self._has_grades() else {}
        if changed := [name for name in now if earlier.get(name, now[name]) != now[name]]:
            raise InvalidRequest(
                f"{self.folder} has episodes of a run with a different {changed[0]}. "
                "Give a new folder as --out, or delete that one."
            )
        self._run.truncate(0)
        print(json.dumps(earlier | now, indent=1), file=self._run, flush=True)
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir()

    def _has_grades(self) -> bool:
        results = self.folder.glob("episodes/*/*/*/result.json")
        return any("grade" in json.loads(path.read_bytes()) for path in results)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._run.close()

    def folder_of(self, episode: Episode) -> Path:
        return self.folder / "episodes" / episode.id

    def result(self, episode: Episode) -> Json:
        """It has a `grade` or an `error`, or else is empty, as the episode has not been run."""
        path = self.folder_of(episode) / "result.json"
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def draft(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def commit(self, episode: Episode, draft: Path, result: Json) -> None:
        about = {"bundle": episode.bundle.name, "task": episode.task, "episode": episode.number}
        (draft / "result.json").write_text(json.dumps(about | result))
        draft.chmod(self.folder.stat().st_mode)
        folder = self.folder_of(episode)
        shutil.rmtree(folder, ignore_errors=True)  # an earlier try, which ended in an error
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(folder)
