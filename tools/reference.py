"""Prints docs/reference/tools.md, from what `carrelctl describe` says of the tools.

Usage: python3 tools/reference.py build/carrelctl > docs/reference/tools.md
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

OPENING = """\
<!-- tools/reference.py writes this page from the descriptors in proto/ops/. Edit those. -->
# Tools and actions

These are the tools that `carrel` serves, in the words that an agent is given. [Calls](calls.md)
has what they share, and [Errors](errors.md) has their failures.

A result that is about one computer also has its `computer_id`, and an `action_index` if the call
was logged. Arguments in **bold** are required.
"""
TYPES = {"string": "text", "boolean": "true or false", "array": "list"}


def table(headings: list[str], rows: list[list[str]]) -> Iterator[str]:
    for row in [headings, ["---"] * len(headings), *rows]:
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"
    yield ""


def prose(text: str) -> str:
    """The descriptors hold plain text, of which Markdown would eat some."""
    return text.replace("\\", "\\\\").replace("<", "&lt;").replace("*", r"\*")


def code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def span(least: float, most: float | None) -> str:
    if most is None:
        return f"{least:,} or more"
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def value(schema: Json) -> str:
    if "enum" in schema:
        return code(schema["enum"])
    kind = TYPES.get(schema["type"]) or str(schema["type"])
    if "minimum" in schema:
        return f"{kind}, {span(schema['minimum'], schema.get('maximum'))}"
    if "minItems" in schema:
        return f"{kind} of {span(schema['minItems'], schema.get('maxItems'))}"
    return kind


def members(schema: Json, prefix: str = "") -> Iterator[list[str]]:
    for name, member in schema.get("properties", {}).items():
        label = f"`{prefix}{name}`"
        if name in schema.get("required", []):
            label = f"**{label}**"
        yield [label, value(member), prose(member.get("description", ""))]
        yield from members(member, f"{prefix}{name}.")


def variants(tool: Json) -> Iterator[str]:
    """A row for each form of the call, and then the members of their results."""
    arguments = tool["arguments"]["properties"]
    chooser = next(name for name in arguments if name != "computer_id")
    forms: list[list[str]] = []
    results: dict[tuple[str, ...], list[str]] = {}
    for name, variant in tool["variants"].items():
        required = [f"**`{word}`**" for word in variant.get("required", "").split()]
        optional = [f"`{word}`" for word in variant.get("optional", "").split()]
        shared = [f"`{word}`" for word in variant.get("shared", "").split()]
        forms.append([f"`{name}`", prose(variant["help"]), ", ".join(required + optional + shared)])
        for row in members(variant["result"]):
            results.setdefault(tuple(row), []).append(name)
    yield from table([f"`{chooser}`", "Does", "Takes"], forms)
    rows = [[code(names), *row] for row, names in results.items()]
    yield from table([f"`{chooser}`", "Gives", "Value", "Meaning"], rows)


def page(tools: Json) -> Iterator[str]:
    yield OPENING
    rows = [
        [f"[`{name}`](#{name})", "yes" if tool["drives"] else "no"] for name, tool in tools.items()
    ]
    yield from table(["Tool", "Offered with `CARREL_TOOLS=drive`"], rows)
    for name, tool in tools.items():
        yield from (f"## {name}", "", prose(tool["description"]), "")
        if arguments := list(members(tool["arguments"])):
            yield from table(["Argument", "Value", "Meaning"], arguments)
        yield from table(["Result", "Value", "Meaning"], list(members(tool["result"])))
        if tool["variants"]:
            yield from variants(tool)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    described = json.loads(subprocess.check_output([sys.argv[1], "describe"]))
    print("\n".join(page(described["tools"])), end="")
