"""What calls return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Frame:
    """A picture of the screen. It shows itself in a notebook."""

    data: bytes = field(repr=False)
    media_type: str
    width: int
    height: int
    frame_id: str | None  # a zoom has none

    @property
    def png(self) -> bytes:
        if self.media_type != "image/png":
            raise ValueError(f"This frame is {self.media_type}. Read `data`, or ask for a PNG.")
        return self.data

    def _repr_png_(self) -> bytes | None:
        return self.data if self.media_type == "image/png" else None

    def _repr_jpeg_(self) -> bytes | None:
        return self.data if self.media_type == "image/jpeg" else None


class Result(Json):
    """The server's JSON, whose members are attributes too. `frames` has the call's pictures."""

    def __init__(self, members: Json, frames: Sequence[Frame] = ()) -> None:
        super().__init__(members)
        self.frames = list(frames)

    if not TYPE_CHECKING:  # so that a checker knows only the members that are declared

        def __getattr__(self, name: str) -> Any:
            try:
                return self[name]
            except KeyError:
                raise AttributeError(f"This result has no {name}, only {list(self)}.") from None
