"""A run as it is shown while it goes on."""

import sys

from .figures import Measure, Series, amount, number

COLOURS = {"met": "32", "missed": "1;31", "not judged": "33", "not run": "33", "title": "1"}


def _paint(text: str, meaning: str) -> str:
    return f"\033[{COLOURS[meaning]}m{text}\033[0m" if sys.stdout.isatty() else text


def _row(measure: Measure, series: Series) -> str:
    if not series.samples:
        return f"  {series.name:<26}{_paint(series.note, 'not run')}"
    p99 = amount(series.p99, measure.unit) if len(series.samples) > 1 else ""
    comparable = series is not measure.ours and measure.ours.median > 0
    ratio = f"{number(series.median / measure.ours.median)}×" if comparable else ""
    cells = f"{amount(series.median, measure.unit):>16}{p99:>12}{ratio:>9}{len(series.samples):>6}"
    return f"  {series.name:<26}{cells}  {series.note}".rstrip()


def show_heading(hardware: str, peers: str) -> None:
    print(f"{hardware}\nPeers: {peers}\n\n{'median':>44}{'p99':>12}{'ratio':>9}{'n':>6}")


def show_measure(measure: Measure) -> None:
    print(_paint(measure.title, "title"))
    for series in measure.series:
        print(_row(measure, series))
    for target in measure.targets:
        found = f": {target.found}" if target.found else ""
        print(f"  {_paint(f'{target.verdict:<10}', target.verdict)} {target.text}{found}")
    print(flush=True)


def show_failure(section: str, reason: str) -> None:
    print(f"{_paint(section, 'title')}\n  {_paint(f'not run: {reason}', 'not run')}\n", flush=True)


def show_totals(measures: list[Measure]) -> None:
    verdicts = [target.verdict for measure in measures for target in measure.targets]
    counts = (f"{verdicts.count(verdict)} {verdict}" for verdict in dict.fromkeys(verdicts))
    print(f"Targets: {', '.join(counts) or 'none'}.")
