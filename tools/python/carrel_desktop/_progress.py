"""A line on a terminal or in a notebook, while a long call is at work."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._transport import OnProgress


@contextmanager
def progress_line() -> Iterator[OnProgress]:
    """Nothing is drawn, nor is tqdm loaded, until the server first reports."""
    lines: list[Any] = []
    ended = False

    def show(message: str) -> None:
        if ended:
            return
        if not lines:
            from tqdm.auto import tqdm

            lines.append(tqdm(bar_format="carrel [{elapsed}] {desc}", leave=False, disable=None))
        lines[0].set_description_str(message)

    try:
        yield show
    finally:
        ended = True
        for line in lines:
            line.close()
