"""A run as the table of the manual's page."""

from pathlib import Path

from .figures import Measure, Series, Target, amount

BEGIN = "<!-- tools/bench --page writes from here -->"
END = "<!-- to here -->"


def _beside(measure: Measure, series: Series) -> str:
    found = amount(series.median, measure.unit) if series.samples else "wrong text"
    return f"{series.name}: {found}"


def _target(target: Target) -> str:
    verdict = target.verdict if target.met else f"**{target.verdict}**"
    compares = target.found.endswith("×")
    return f"{target.text}: {verdict}" + (f" ({target.found})" if compares else "")


def _row(measure: Measure) -> str:
    ours, others = measure.ours, measure.series[1:]
    cells = [
        measure.title,
        amount(ours.median, measure.unit),
        amount(ours.p99, measure.unit) if len(ours.samples) > 1 else "",
        "<br>".join(_beside(measure, series) for series in others if series.ran),
        "<br>".join(map(_target, measure.targets)),
    ]
    return f"| {' | '.join(cells)} |"


def has_marks(page: Path) -> bool:
    return END in page.read_text().partition(BEGIN)[2]


def amend(page: Path, measures: list[Measure]) -> None:
    """Replaces the rows of these measures, adds those that are new, and leaves the others."""
    table, _, after = page.read_text().partition(f"\n\n{END}")
    lines = table.split("\n")
    for measure in measures:
        at = [i for i, line in enumerate(lines) if line.startswith(f"| {measure.title} |")]
        lines[at[-1] if at else len(lines) : at[-1] + 1 if at else len(lines)] = [_row(measure)]
    page.write_text("\n".join(lines) + f"\n\n{END}{after}")


def write(page: Path, hardware: str, peers: str, measures: list[Measure]) -> None:
    """Replaces what lies between the page's two marks."""
    before, _, rest = page.read_text().partition(BEGIN)
    lines = [
        f"Measured on {hardware}.",
        f"The peers: {peers}.",
        "",
        "| Measure | Median | 99th percentile | Beside it | Targets |",
        "| --- | ---: | ---: | --- | --- |",
        *map(_row, measures),
    ]
    page.write_text("\n".join([before + BEGIN, "", *lines, "", END + rest.partition(END)[2]]))
