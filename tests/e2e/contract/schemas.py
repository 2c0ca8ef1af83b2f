"""Published schemas. A later one may refuse more only where the release refused it too."""

import math
from typing import NamedTuple

WORDING = {"description", "title", "examples"}
STRUCTURE = {"properties", "required", "items"}
# For each bound: a value's measure, and the step from the bound to the nearest measure outside it.
BOUNDS = {
    "minimum": (float, -1),
    "maximum": (float, 1),
    "exclusiveMinimum": (float, 0),
    "minItems": (len, -1),
    "maxItems": (len, 1),
    "minLength": (len, -1),
    "maxLength": (len, 1),
}


class Tried(NamedTuple):
    """The values that the release took, and those that it refused, in one place of a schema."""

    taken: tuple = ()
    refused: tuple = ()

    def member(self, name):
        return Tried(
            *(
                [v[name] for v in side if isinstance(v, dict) and v.get(name) is not None]
                for side in self
            )
        )

    def items(self):
        return Tried(*([item for v in side if isinstance(v, list) for item in v] for side in self))


def without_wording(node, in_properties=False):
    if isinstance(node, list):
        return [without_wording(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        name: without_wording(value, name == "properties" and not in_properties)
        for name, value in node.items()
        if in_properties or name not in WORDING
    }


def _bound_is_kept(keyword, old, new, tried):
    measure, step = BOUNDS[keyword]
    outward = step or -1
    if old is not None and (new - old) * outward >= 0:
        return True
    if measure is len and (new, step) == (0, -1):
        return True
    step *= new / 10 if new % 1 else 1
    edge = new + step
    inside = all((measure(value) - edge) * outward < 0 for value in tried.taken)
    return inside and any(math.isclose(measure(value), edge) for value in tried.refused)


def _is_kept(keyword, old, new, tried):
    if keyword in BOUNDS:
        return _bound_is_kept(keyword, old, new, tried)
    if keyword == "enum" and old is not None:
        return set(old) <= set(new)
    if keyword == "enum":
        inside = all(value.lower() in new for value in tried.taken)
        return inside and any(value not in new for value in tried.refused)
    if (keyword, old, new) == ("type", "number", "integer"):
        took_one, refused_one = (any(float(value) % 1 for value in side) for side in tried)
        return refused_one and not took_one
    return old == new or (keyword, old, new) == ("type", "integer", "number")


def breaks(old, new, tried, at):
    """What the new schema refuses, or no longer names, of what the old one allowed."""
    for keyword in sorted(new.keys() - STRUCTURE - WORDING - {"default"} | old.keys() & {"type"}):
        if not _is_kept(keyword, old.get(keyword), new.get(keyword), tried):
            yield f"{at}: {keyword} was {old.get(keyword)}, and is {new.get(keyword)}"
    for name in sorted(set(new.get("required", [])) - set(old.get("required", []))):
        yield f"{at}.{name} is newly required"
    for name, inner in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from breaks(inner, new["properties"][name], tried.member(name), f"{at}.{name}")
        else:
            yield f"{at}.{name} is missing"
    if "items" in new:
        yield from breaks(old.get("items", {}), new["items"], tried.items(), f"{at}[]")
