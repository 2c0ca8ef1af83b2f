"""Prints carrel_desktop/types.py, from the server's descriptors.

Usage: python3 tools/python/write_types.py build/carrelctl > tools/python/carrel_desktop/types.py
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

HEAD = '''\
# tools/python/write_types.py writes this file from the descriptors in proto/ops/. Edit those.
"""The options and results of the tools and actions. docs/reference/tools.md explains each."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._result import Result'''

# Each tool's result, and its options less those that its method spells out or supplies.
RESULTS = {
    "start_build_computer": "Started",
    "batch_on_build_computer": "Batch",
    "run_on_build_computer": "Command",
    "copy_build_computer_files": "Copied",
    "save_build_computer": "Saved",
    "snapshot_build_computer": "Kept",
    "start_build_capture": "CaptureStarted",
    "mark_build_checkpoint": "Marked",
    "stop_build_capture": "CaptureStopped",
    "export_build_environment": "Exported",
    "check_build_task": "Grade",
    "record_build_consent": "Consent",
    "prove_build_task": "Proof",
    "list_build_computers": "Listing",
    "close_build_computer": "Closed",
}
TOOL_OPTIONS = {
    "start_build_computer": ("Start", "source"),
    "run_on_build_computer": ("Run", "argv"),
    "save_build_computer": ("Save", "path"),
    "start_build_capture": ("Capture", ""),
    "export_build_environment": ("Export", "tasks directory"),
    "prove_build_task": ("Prove", "bundle"),
}
SUPPLIED = {"computer_id", "request_key"}
POSITIONAL = {"x", "y", "ms", "keys"}

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
OPTION_TYPES = SCALARS | {"array": "Sequence[Any]", "object": "Mapping[str, Any]"}
RESULT_TYPES = SCALARS | {"array": "list[Any]", "object": "Any"}
# Where a schema, which is kept simple for models, says less than the server takes.
WIDER_OPTIONS = {("Tool", "arguments"): "Mapping[str, Any]"}


def option_type(schema: Json) -> str:
    if "enum" in schema:
        return f"Literal[{', '.join(map(json.dumps, schema['enum']))}]"
    return OPTION_TYPES[schema["type"]]


def options(name: str, members: Json) -> str:
    lines = [
        f"    {member}: {WIDER_OPTIONS.get((name, member)) or option_type(schema)}"
        for member, schema in members.items()
    ]
    return "\n".join([f"class {name}Options(TypedDict, total=False):", *lines])


def result(name: str, members: Json) -> str:
    def line(member: str, schema: Json) -> str:
        kind = RESULT_TYPES[schema["type"]]
        nullable = kind != "Any" and "null" in schema.get("description", "").lower()
        return f"    {member}: {kind}{' | None' * nullable}"

    return "\n".join([f"class {name}(Result):", *(line(*pair) for pair in members.items())])


def members_of_variants(tool: Json) -> Json:
    results = [variant["result"]["properties"] for variant in tool["variants"].values()]
    return {name: schema for members in results for name, schema in members.items()}


def classes(tools: Json) -> Iterator[str]:
    for tool, (name, spelt_out) in TOOL_OPTIONS.items():
        members = tools[tool]["arguments"]["properties"]
        left_out = SUPPLIED | set(spelt_out.split())
        yield options(name, {key: value for key, value in members.items() if key not in left_out})
    act, inspect = tools["act_on_build_computer"], tools["inspect_build_computer"]
    for action, variant in act["variants"].items():
        taken = f"{variant['optional']} {variant['shared']}".split()
        members = {
            key: act["arguments"]["properties"][key] for key in taken if key not in POSITIONAL
        }
        yield options(action.title().replace("_", ""), members)
    shared = act["result"]["properties"]["result"]["properties"]
    yield result("Acted", shared | members_of_variants(act))
    yield result("Inspected", inspect["result"]["properties"] | members_of_variants(inspect))
    for tool, name in RESULTS.items():
        yield result(name, tools[tool]["result"]["properties"])


if __name__ == "__main__":
    described = json.loads(subprocess.check_output([sys.argv[1], "describe"]))
    print(HEAD, *classes(described["tools"]), sep="\n\n\n")
