"""A run as an SVG: a panel of bars for each of some measures."""

from html import escape

from .figures import Measure, Series, amount

COLUMNS, PANELS = 2, 6
PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH = 440, 132, 222
TITLE_HEIGHT, ROW_HEIGHT, GAP, MARGIN = 26, 24, 22, 20
FILLS = {"carrel": "#2563eb", "peer": "#94a3b8", "floor": "#d5dce6", "other": "#94a3b8"}


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(text)}</text>'


def _bar(measure: Measure, series: Series, top: int, longest: float) -> list[str]:
    weight = 'font-weight="bold"' if series.role == "carrel" else ""
    label = _text(
        LABEL_WIDTH - 8, top + 13, series.name.partition(" (")[0], f'text-anchor="end" {weight}'
    )
    if not series.samples:
        return [label, _text(LABEL_WIDTH, top + 13, series.note, 'fill="#b91c1c"')]
    width = max(1.5, BAR_WIDTH * series.median / longest)
    shape = f'x="{LABEL_WIDTH}" y="{top}" width="{width:.1f}" height="17"'
    value = _text(LABEL_WIDTH + width + 6, top + 13, amount(series.median, measure.unit), weight)
    return [label, f'<rect {shape} fill="{FILLS[series.role]}"/>', value]


def _panel(measure: Measure, x: int, y: int) -> list[str]:
    shown = [series for series in measure.series if series.ran]
    if not measure.more_is_better:
        shown.sort(key=lambda series: series.median if series.samples else float("inf"))
    longest = max(series.median for series in shown if series.samples)
    parts = [_text(0, 14, measure.title, 'font-size="15" font-weight="bold"')]
    for row, series in enumerate(shown):
        parts += _bar(measure, series, TITLE_HEIGHT + row * ROW_HEIGHT, longest)
    return [f'<g transform="translate({x} {y})">', *parts, "</g>"]


def of_rates(measures: list[Measure]) -> str:
    rates = [measure for measure in measures if measure.more_is_better]
    caption = "Each episode is a whole reset, a task's solution with screenshots, and a grade."
    return _draw(rates, f"Longer is better. {caption}") if rates else ""


def of_times(measures: list[Measure]) -> str:
    """Those that have both a floor and a target."""
    times = [m for m in measures if m.targets and any(s.role == "floor" for s in m.series)]
    caption = "Median times; shorter is better. A floor is the bare work, with no server around it."
    return _draw(times[:PANELS], caption) if times else ""


def _draw(contests: list[Measure], caption: str) -> str:
    rows = max((sum(series.ran for series in m.series) for m in contests), default=0)
    panel_height = TITLE_HEIGHT + rows * ROW_HEIGHT + GAP
    width = 2 * MARGIN + COLUMNS * PANEL_WIDTH
    height = 2 * MARGIN + -(-len(contests) // COLUMNS) * panel_height
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="#1e293b">',
        '<rect width="100%" height="100%" rx="8" fill="#ffffff"/>',
    ]
    for index, measure in enumerate(contests):
        row, column = divmod(index, COLUMNS)
        parts += _panel(measure, MARGIN + column * PANEL_WIDTH, MARGIN + row * panel_height)
    parts.append(_text(MARGIN, height - MARGIN, caption, 'fill="#64748b"'))
    return "\n".join([*parts, "</svg>", ""])
