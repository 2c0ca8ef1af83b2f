"""A run's figures, as JSON and as pages."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from .._result import Json
from .plan import Episode
from .store import Store

_Z_95 = 1.959964

_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__.rpartition(".")[0]),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters["percent"] = "{:.0%}".format
_PAGES.filters["as_json"] = lambda value: json.dumps(value, ensure_ascii=False)


def wilson_interval(passed: int, graded: int) -> tuple[float, float]:
    middle = passed + _Z_95**2 / 2
    reach = _Z_95 * math.sqrt(passed * (graded - passed) / graded + _Z_95**2 / 4)
    whole = graded + _Z_95**2
    return max(0.0, (middle - reach) / whole), min(1.0, (middle + reach) / whole)


@dataclass
class Tally:
    """An episode with no grade is in no rate."""

    results: list[tuple[Episode, Json]] = field(default_factory=list)

    def figures(self) -> Json:
        rewards = [result["grade"]["reward"] for _, result in self.results if "grade" in result]
        errors = sum("error" in result for _, result in self.results)
        passed, graded = sum(rewards), len(rewards)
        return {
            "passed": passed,
            "graded": graded,
            "errors": errors,
            "not_run": len(self.results) - graded - errors,
            "pass_rate": passed / graded if graded else None,
            "interval": wilson_interval(passed, graded) if graded else None,
        }

    def failed_checks(self) -> list[tuple[str, int]]:
        """What each found, and how often."""
        return Counter(
            f"{check['id']}: {check['description']}"
            for _, result in self.results
            for check in result.get("grade", {}).get("results", [])
            if not check["passed"]
        ).most_common()


def _write(path: Path, template: str, **values: object) -> None:
    page = _PAGES.get_template(template).render(values)
    path.write_text(page, encoding="utf-8", errors="replace")


def _write_episode(folder: Path, episode: Episode, result: Json) -> None:
    trajectory = folder / "trajectory.jsonl"
    lines = trajectory.read_bytes().splitlines() if trajectory.exists() else []
    steps = [json.loads(line) for line in lines]
    _write(folder / "episode.html", "episode.html", episode=episode, result=result, steps=steps)


def write(store: Store, episodes: Sequence[Episode], agent: str) -> Json:
    """Gives the summary."""
    whole = Tally([(episode, store.result(episode)) for episode in episodes])
    tasks: dict[str, Tally] = {}
    for episode, result in whole.results:
        name = f"{episode.bundle.name}/{episode.task}"
        tasks.setdefault(name, Tally()).results.append((episode, result))
        if result and not (store.folder_of(episode) / "episode.html").exists():
            _write_episode(store.folder_of(episode), episode, result)
    by_task = {name: tally.figures() for name, tally in tasks.items()}
    summary = {"agent": agent, **whole.figures(), "tasks": by_task}
    (store.folder / "summary.json").write_text(json.dumps(summary, indent=1) + "\n")
    _write(store.folder / "report.html", "report.html", summary=summary, tasks=tasks)
    return summary
