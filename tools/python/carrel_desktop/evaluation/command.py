"""Runs an agent on the tasks of bundles, and writes its trajectories and a report.

Run the same command again to go on where it stopped. It exits with 0 if every episode was
graded, 1 if some were not, and 2 if it could not run.
"""

import argparse
import json
import os
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import cast

from tqdm import tqdm

from .. import Carrel, CarrelError, InvalidRequest
from .._result import Json
from ..types import StartOptions
from . import agents, plan, report
from .runner import Fleet, Runner
from .store import Store

_INTERRUPTED = 130
_CAUSES_SHOWN = 3


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 1 or more")
    return int(text)


def _start_option(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    names = [each for each in StartOptions.__annotations__ if each not in ("task", "record")]
    if name not in names or not value:
        raise argparse.ArgumentTypeError(f"give NAME=VALUE, with one of {', '.join(names)}")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _parse(words: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="carrel-eval", description=__doc__)
    add = parser.add_argument
    add("bundles", nargs="+", type=Path, metavar="BUNDLE", help="a bundle, or a folder of them")
    add("--agent", required=True, metavar="MODULE:FUNCTION", help="or solution, or random")
    add("--task", action="append", default=[], metavar="NAME", help="only this task; repeatable")
    add("--episodes", type=_count, default=1, metavar="N", help="for each task (default: 1)")
    add("--jobs", type=_count, metavar="N", help="episodes at once (default: by the processors)")
    add("--out", type=Path, default=Path("eval"), metavar="FOLDER", help="(default: eval)")
    add(
        "--start",
        type=_start_option,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of each start, such as warm=true; repeatable",
    )
    where = parser.add_mutually_exclusive_group().add_argument
    where("--url", help="use this server, with the token in CARREL_TOKEN")
    where("--ray", metavar="ADDRESS", help="use this Ray cluster, such as auto")
    return parser.parse_args(words)


def _connect(options: argparse.Namespace) -> tuple[Fleet, int]:
    """Also gives how many episodes suit it at once."""
    if options.ray:
        try:
            from ..ray import Pool
        except ModuleNotFoundError as error:
            raise InvalidRequest(f"{error}. Install carrel-desktop[ray] to use --ray.") from None
        pool = Pool(options.ray)
        return pool, pool.capacity
    carrel = Carrel(options.url, progress=False)
    carrel.list()  # so that a wrong address or token is one error, not one for each episode
    return carrel, len(os.sched_getaffinity(0))


def _play(
    options: argparse.Namespace, agent: agents.Agent, store: Store, episodes: list[plan.Episode]
) -> None:
    left = [episode for episode in episodes if "grade" not in store.result(episode)]
    if not left:
        return
    fleet, jobs = _connect(options)
    runner = Runner(fleet, agent, store, cast(StartOptions, dict(options.start)))
    seen = Counter[str]()
    with (
        closing(fleet),
        closing(runner.run(left, options.jobs or jobs)) as results,
        tqdm(total=len(episodes), initial=len(episodes) - len(left), unit="episode") as bar,
    ):
        for result in results:
            kind = (
                "errors" if "error" in result else ["failed", "passed"][result["grade"]["reward"]]
            )
            seen[kind] += 1
            if kind == "errors" and seen[kind] <= _CAUSES_SHOWN:
                bar.write(result["error"], sys.stderr)
            bar.set_postfix(seen, refresh=False)
            bar.update()


def _print(summary: Json, folder: Path) -> None:
    width = max(map(len, summary["tasks"]))
    for name, figures in [*summary["tasks"].items(), ("all", summary)]:
        rate = "{pass_rate:4.0%}  {passed}/{graded}" if figures["graded"] else "not graded"
        print(f"{name:{width}}  {rate.format_map(figures)}")
    if summary["errors"] or summary["not_run"]:
        print(
            "{errors} ended in an error and {not_run} did not run. They are in no rate: "
            "run the same command again for them.".format_map(summary)
        )
    print(f"Report: {folder / 'report.html'}")


def _evaluate(options: argparse.Namespace) -> int:
    bundles = plan.find_bundles(options.bundles)
    episodes = plan.list_episodes(bundles, options.task, options.episodes)
    agent = agents.load(options.agent)
    terms = {"--agent": options.agent, "--start": json.dumps(dict(options.start), sort_keys=True)}
    terms |= {f"content of {bundle.name}": plan.digest(bundle) for bundle in bundles}
    interrupted = False
    with Store(options.out.absolute(), terms) as store:
        try:
            _play(options, agent, store, episodes)
        except KeyboardInterrupt:
            interrupted = True
        summary = report.write(store, episodes, options.agent)
    _print(summary, options.out)
    return _INTERRUPTED if interrupted else int(summary["graded"] < len(episodes))


def main(words: Sequence[str] | None = None) -> int:
    options = _parse(words)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _evaluate(options)
    except (CarrelError, OSError) as error:
        print(f"carrel-eval: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
