"""A method for each action of `act_on_build_computer`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack

from . import types
from ._forms import operation
from ._result import Frame, Json, Result
from ._session import Caller
from .types import Acted

Direction = Literal["up", "down", "left", "right"]
Keys = str | Sequence[str]


class Actions(Caller):
    id: str
    latest_frame: Frame | None  # the one to which points refer

    async def _ask(self, tool: str, arguments: Json) -> Result:
        reply = await self._call(tool, {"computer_id": self.id, **arguments})
        for frame in reply.frames:
            self.latest_frame = frame if frame.frame_id else self.latest_frame
        return reply

    async def _act(self, action: str, options: Mapping[str, Any], **arguments: Any) -> Acted:
        reply = await self._ask("act_on_build_computer", {"action": action, **arguments, **options})
        return Acted(reply["result"], reply.frames)

    @operation
    async def act(self, /, action: str, **arguments: Any) -> Acted:
        """Does any action by its name."""
        return await self._act(action, arguments)

    @operation
    async def screenshot(self, **options: Unpack[types.ScreenshotOptions]) -> Frame:
        """Captures the screen, as a PNG unless `format` says otherwise."""
        return (await self._act("screenshot", options, format="png")).frames[0]

    @operation
    async def zoom(self, region: Sequence[float], **options: Unpack[types.ZoomOptions]) -> Frame:
        """Captures `[x0, y0, x1, y1]` anew, enlarged. Later points do not refer to it."""
        return (await self._act("zoom", options, region=region, format="png")).frames[0]

    @operation
    async def click(
        self, x: float | None = None, y: float | None = None, **options: Unpack[types.ClickOptions]
    ) -> Acted:
        """Clicks at the point, or else where the pointer is."""
        return await self._act("click", options, x=x, y=y)

    @operation
    async def move(self, x: float, y: float, **options: Unpack[types.MoveOptions]) -> Acted:
        """Moves the pointer."""
        return await self._act("move", options, x=x, y=y)

    @operation
    async def drag(
        self, path: Sequence[Sequence[float]], **options: Unpack[types.DragOptions]
    ) -> Acted:
        """Presses at the first point, moves along the path, and lets go."""
        return await self._act("drag", options, path=path)

    @operation
    async def scroll(
        self,
        direction: Direction,
        x: float | None = None,
        y: float | None = None,
        **options: Unpack[types.ScrollOptions],
    ) -> Acted:
        """Turns the wheel at the point, or else where the pointer is."""
        return await self._act("scroll", options, direction=direction, x=x, y=y)

    @operation
    async def mouse_down(
        self,
        x: float | None = None,
        y: float | None = None,
        **options: Unpack[types.MouseDownOptions],
    ) -> Acted:
        """Holds a button down."""
        return await self._act("mouse_down", options, x=x, y=y)

    @operation
    async def mouse_up(
        self,
        x: float | None = None,
        y: float | None = None,
        **options: Unpack[types.MouseUpOptions],
    ) -> Acted:
        """Releases a button."""
        return await self._act("mouse_up", options, x=x, y=y)

    @operation
    async def pointer(self, **options: Unpack[types.PointerOptions]) -> Acted:
        """Says where the pointer is."""
        return await self._act("pointer", options)

    @operation
    async def type(self, text: str, **options: Unpack[types.TypeOptions]) -> Acted:
        """Types into the focused window."""
        return await self._act("type", options, text=text)

    @operation
    async def type_secret(self, secret: str, **options: Unpack[types.TypeSecretOptions]) -> Acted:
        """Types the secret that has this handle in the server's store."""
        return await self._act("type_secret", options, secret=secret)

    @operation
    async def key(self, keys: Keys, **options: Unpack[types.KeyOptions]) -> Acted:
        """Presses a chord, such as "ctrl+s"."""
        return await self._act("key", options, keys=keys)

    @operation
    async def key_down(self, keys: Keys, **options: Unpack[types.KeyDownOptions]) -> Acted:
        """Holds keys down."""
        return await self._act("key_down", options, keys=keys)

    @operation
    async def key_up(
        self, keys: Keys | None = None, **options: Unpack[types.KeyUpOptions]
    ) -> Acted:
        """Releases those keys, or all."""
        return await self._act("key_up", options, keys=keys)

    @operation
    async def wait(self, ms: int | None = None, **options: Unpack[types.WaitOptions]) -> Acted:
        """Waits for a time, or with `settle` until the screen is still."""
        return await self._act("wait", options, ms=ms)

    @operation
    async def focus(self, window: str, **options: Unpack[types.FocusOptions]) -> Acted:
        """Raises the window that has this id, title or class."""
        return await self._act("focus", options, window=window)

    @operation
    async def set_clipboard(self, text: str, **options: Unpack[types.SetClipboardOptions]) -> Acted:
        """Puts the text on the clipboard."""
        return await self._act("set_clipboard", options, text=text)

    @operation
    async def launch(self, **options: Unpack[types.LaunchOptions]) -> Acted:
        """Opens the app, and waits until it is ready."""
        return await self._act("launch", options)

    @operation
    async def tool(self, name: str, **options: Unpack[types.ToolOptions]) -> Acted:
        """Calls one of an app's own tools."""
        return await self._act("tool", options, name=name)

    @operation
    async def reset(self, **options: Unpack[types.ResetOptions]) -> Acted:
        """Puts the apps and their files back; with `to`, the whole computer."""
        return await self._act("reset", options)
