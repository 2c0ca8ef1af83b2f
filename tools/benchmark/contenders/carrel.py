"""carrel, through its MCP server."""

from ..figures import timed
from .contender import Contender, Shot, shoot


class Carrel(Contender):
    name = "carrel"
    role = "carrel"

    def screenshot(self) -> Shot:
        return shoot(self.editor.act, "screenshot", format="png")

    def click(self, x: int, y: int) -> float:
        return timed(self.editor.act, "click", x=x, y=y)

    def click_and_screenshot(self, x: int, y: int) -> Shot:
        return shoot(self.editor.act, "click", x=x, y=y, screenshot=True)

    def type(self, text: str) -> None:
        self.editor.act("type", text=text)
