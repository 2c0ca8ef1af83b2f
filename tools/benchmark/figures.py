"""What a section of the benchmark finds: measures, each with its samples and targets."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["carrel", "peer", "floor", "other"]

# A cost that grows with the work stays the same for each unit of it. This allows for noise.
LINEAR = 1.1

NOT_RUN = "not run: "


@dataclass
class Series:
    """One contender's samples. With none, `note` says why."""

    name: str
    role: Role
    samples: list[float] = field(default_factory=list)
    note: str = ""

    @staticmethod
    def not_run(name: str, role: Role, reason: object) -> "Series":
        return Series(name, role, note=f"{NOT_RUN}{reason}")

    @property
    def ran(self) -> bool:
        """True also of one that ran and was wrong, and so has no samples."""
        return not self.note.startswith(NOT_RUN)

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    @property
    def p99(self) -> float:
        """By nearest rank, which for under 100 samples is the largest."""
        return sorted(self.samples)[math.ceil(0.99 * len(self.samples)) - 1]


@dataclass
class Target:
    """`met` is None where what it compares with could not be run."""

    text: str
    found: str
    met: bool | None

    @property
    def verdict(self) -> str:
        return {True: "met", False: "missed", None: "not judged"}[self.met]


@dataclass
class Measure:
    """The first series is the one that the targets are about."""

    title: str
    unit: str
    series: list[Series]
    targets: list[Target] = field(default_factory=list)
    more_is_better: bool = False

    @property
    def ours(self) -> Series:
        return self.series[0]

    @property
    def fastest_peer(self) -> Series | None:
        peers = [series for series in self.series if series.role == "peer" and series.samples]
        return min(peers, key=lambda series: series.median, default=None)

    def at_most(self, limit: float) -> "Measure":
        found = self.ours.median
        text = f"at most {amount(limit, self.unit)}"
        self.targets.append(Target(text, amount(found, self.unit), found <= limit))
        return self

    def within(self, factor: float, other: Series, called: str = "the floor") -> "Measure":
        """Ours costs at most `factor` times the other."""
        return self._compare(f"within {factor:g}× {called}", other, lambda r: (r, r <= factor))

    def within_or_under(self, factor: float, other: Series, called: str, limit: float) -> "Measure":
        """As `within`, but a cost under `limit` is too small for its ratio to matter."""
        text = f"within {factor:g}× {called}, or under {amount(limit, self.unit)}"
        return self._compare(text, other, lambda r: (r, r <= factor or self.ours.median < limit))

    def faster(self, factor: float, other: Series | None, called: str) -> "Measure":
        """Ours has at least `factor` times the other's speed."""
        text = f"no slower than {called}" if factor == 1 else f"{factor:g}× as fast as {called}"
        return self._compare(text, other, lambda r: (1 / r, r * factor <= 1))

    def _compare(
        self, text: str, other: Series | None, judge: Callable[[float], tuple[float, bool]]
    ) -> "Measure":
        if other and other.samples:
            share = self.ours.median / other.median
            ratio, met = judge(1 / share if self.more_is_better else share)
            self.targets.append(Target(text, f"{number(ratio)}×", met))
        else:
            self.targets.append(Target(text, "", None))
        return self

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Measure":
        series = [Series(**item) for item in fields["series"]]
        targets = [Target(**item) for item in fields["targets"]]
        parts: dict[str, Any] = {"series": series, "targets": targets}
        return Measure(**fields | parts)


def ours(*samples: float, name: str = "carrel") -> Series:
    return Series(name, "carrel", list(samples))


def number(value: float) -> str:
    """Three digits at most after the first that counts, and no zeros at the end."""
    places = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    places += 0 < abs(value) < 0.1
    text = f"{round(value, places) + 0:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def amount(value: float, unit: str) -> str:
    return f"{number(value)}{'' if unit.startswith('%') else ' '}{unit}".rstrip()


def timed(action: Callable[..., object], *arguments: Any, **named: Any) -> float:
    """Calls the action, and gives its milliseconds."""
    began = time.perf_counter()
    action(*arguments, **named)
    return since(began)


def since(began: float) -> float:
    return (time.perf_counter() - began) * 1000
