"""Results, reduced to what a program can rely on.

A shape is a type's name ("string", or "integer|null"), a value that must stay ("=true"), an object
of shapes, or a list with the one shape of its items. A member that only some items have ends in ?.
"""

import json

TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
HELD_VALUES = {"action", "applied", "code", "driver_code", "exit_code", "format", "mimeType", "ran"}
HELD_VALUES |= {"isError", "stdout", "stderr", "teardown", "timed_out", "truncated", "what"}
# Whether these are null, or have items, depends on the moment.
UNSTEADY = {"changed", "states", "left_out"}


def shape_of(*values, name=None):
    """The one shape that fits all the values."""
    if name in UNSTEADY:
        return "any"
    if all(isinstance(value, dict) for value in values):
        shape = {}
        for member in dict.fromkeys(member for value in values for member in value):
            found = [value[member] for value in values if member in value]
            shape[member + "?" * (len(found) < len(values))] = shape_of(*found, name=member)
        return shape
    if all(isinstance(value, list) for value in values):
        items = [item for value in values for item in value]
        return [shape_of(*items)] if items else []
    if any(isinstance(value, dict | list) for value in values):
        return "any"
    if name in HELD_VALUES and len(values) == 1:
        return f"={json.dumps(values[0], ensure_ascii=False)}"
    return "|".join(sorted({TYPES[type(value)] for value in values}))


def _fits(shape, value):
    if shape.startswith("="):
        return json.dumps(value, ensure_ascii=False) == shape[1:]
    allowed = shape.replace("number", "number|integer").split("|")
    # A member that was only ever seen empty has no known type.
    return shape in ("any", "null") or TYPES.get(type(value)) in allowed


def misfits(shape, *values, at="", on_any_host=False):
    """Where the values differ from the shape. `on_any_host`: lists may lack some kinds of item."""
    expected = type(shape) if isinstance(shape, dict | list) else None
    for value in values:
        if not (isinstance(value, expected) if expected else _fits(shape, value)):
            yield f"{at} was {json.dumps(shape)[:80]}, and is {json.dumps(value)[:300]}"
            return
    if expected is dict:
        for marked, inner in shape.items():
            member = marked.removesuffix("?")
            found = [value[member] for value in values if member in value]
            least = len(values) if member == marked else int(not on_any_host)
            if len(found) < least:
                yield f"{at}.{member} is missing"
            elif found:
                yield from misfits(inner, *found, at=f"{at}.{member}", on_any_host=on_any_host)
    elif expected is list and shape:
        if items := [item for value in values for item in value]:
            yield from misfits(shape[0], *items, at=f"{at}[]", on_any_host=on_any_host)
        else:
            yield f"{at} is empty"


def losses(old, new, at=""):
    """What `new` lacks of the very values of `old`. It may have more, and a higher max_..."""
    if isinstance(old, dict) and isinstance(new, dict):
        for member, value in old.items():
            if member not in new:
                yield f"{at}.{member} is missing"
            elif member.startswith("max") and isinstance(value, int | float):
                if new[member] < value:
                    yield f"{at}.{member} fell from {value} to {new[member]}"
            else:
                yield from losses(value, new[member], f"{at}.{member}")
    elif isinstance(old, list) and isinstance(new, list):
        for item in old:
            tries = [list(losses(item, other, f"{at}[]")) for other in new]
            yield from min(tries, key=len, default=[f"{at} is empty"])
    elif old != new:
        yield f"{at} was {json.dumps(old)[:80]}, and is {json.dumps(new)[:80]}"
