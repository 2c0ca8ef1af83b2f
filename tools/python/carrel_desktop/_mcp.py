"""The little of MCP that the client needs: a tool's call, and its reply."""

import base64
import json
import os
from collections.abc import Iterator, Mapping

from . import _errors
from ._result import Frame, Json, Result

VERSION = "2026-07-28"  # it has no handshake
_META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}
_CALLERS_FAULTS = {-32700, -32600, -32602}


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's and torch's numbers
        return value.tolist()
    raise _errors.InvalidRequest(f"A {type(value).__name__} cannot be sent as JSON.")


def encode_call(request_id: int, tool: str, arguments: Json, with_progress: bool) -> bytes:
    meta = _META | {"progressToken": request_id} if with_progress else _META
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    message = {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": params}
    return json.dumps(message, default=_plain).encode()


def encode_cancel(request_id: int) -> bytes:
    params = {"requestId": request_id}
    message = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}
    return json.dumps(message).encode()


def _pictures_described(fields: Json) -> Iterator[Json]:
    """In the order of the reply's images."""
    if fields.get("screenshot"):
        yield fields["screenshot"]
    for step in fields.get("steps", [fields]):
        result = step.get("result", {})
        if step.get("action") in ("screenshot", "zoom"):
            yield result
        elif result.get("frame"):
            yield result["frame"]


def decode_reply(message: Json) -> Result:
    if error := message.get("error"):
        is_callers = error.get("code") in _CALLERS_FAULTS
        raise (_errors.InvalidRequest if is_callers else _errors.ExecutionFailure)(error["message"])
    first, *others = message["result"]["content"]
    fields = json.loads(first["text"])
    if message["result"].get("isError"):
        raise _errors.from_json(fields["error"])
    images = [block for block in others if block["type"] == "image"]
    frames = [
        Frame(
            base64.b64decode(image["data"]),
            image["mimeType"],
            about["width"],
            about["height"],
            about.get("frame_id"),
        )
        for image, about in zip(images, _pictures_described(fields), strict=True)
    ]
    return Result(fields, frames)
