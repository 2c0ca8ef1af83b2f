"""carrel's own batch steps."""

from .._result import Json
from ._plan import MalformedAction, Plan

# As for a policy's token on a server: it may not undo its episode, nor reach past the screen.
_WITHHELD = {"reset", "launch", "type_secret"}


def translate(action: Json) -> Plan:
    name = action.get("action")
    if not isinstance(name, str):
        raise MalformedAction('Name the action, as in {"action": "click", "x": 310, "y": 199}.')
    if (name := name.strip().lower()) in _WITHHELD:
        raise MalformedAction(f"The action {name} is not open to a model.")
    defaults: Json = {"format": "png"} if name in ("screenshot", "zoom") else {}
    if name != "wait":
        defaults["settle"] = True
    return Plan([defaults | action | {"action": name}])
