"""The MCP server by itself: both eras, schemas, and bad input. No computer is started."""

import json
import subprocess

import pytest
from harness import BUILD, ToolError, apps

MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
TOOLS = [
    "start_build_computer",
    "act_on_build_computer",
    "batch_on_build_computer",
    "inspect_build_computer",
    "run_on_build_computer",
    "copy_build_computer_files",
    "save_build_computer",
    "snapshot_build_computer",
    "start_build_capture",
    "mark_build_checkpoint",
    "stop_build_capture",
    "export_build_environment",
    "check_build_task",
    "record_build_consent",
    "prove_build_task",
    "list_build_computers",
    "close_build_computer",
]
NOBODY = "8d0f5d0e-6f0b-4a52-9d0c-0c5f6a1f7b11"


def initialize(wire, version="2025-11-25", client="test"):
    params = {"protocolVersion": version, "capabilities": {}}
    return wire.ask("initialize", {**params, "clientInfo": {"name": client, "version": "1"}})


def failure(wire, tool, **arguments):
    with pytest.raises(ToolError) as caught:
        wire.call(tool, **arguments)
    return caught.value


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_sdk_lists_the_tools(servers, mode, version):
    server = servers(mode=mode)
    assert server.client.protocol_version == version
    assert [tool.name for tool in server.portal.call(server.client.list_tools).tools] == TOOLS
    assert server.call("list_build_computers") == {"computers": [], "snapshots": []}
    assert not server.run_dir.exists(), "a server that starts nothing touches nothing"


@pytest.mark.parametrize(
    ("asked", "given"),
    [(version, version) for version in ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")]
    + [("2026-07-28", "2025-11-25"), ("1999-01-01", "2025-11-25")],
)
def test_initialize_settles_on_a_version(wire, asked, given):
    assert initialize(wire, asked)["result"]["protocolVersion"] == given
    assert wire.ask("ping")["result"] == {}


def test_both_eras_on_one_process_and_two_servers_at_once(servers):
    for wire in [servers(wire=True), servers(wire=True)]:
        found = wire.ask("server/discover", {"_meta": MODERN})["result"]
        assert found["resultType"] == "complete"
        assert "2026-07-28" in found["supportedVersions"]
        assert len(initialize(wire)["result"]["instructions"]) <= 2048
        assert "resultType" not in wire.ask("tools/list")["result"]
        listed = wire.ask("tools/list", {"_meta": MODERN})["result"]
        assert listed["ttlMs"] >= 0
        assert listed["cacheScope"] == "public"
        assert listed["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "carrel"


def test_a_modern_request_needs_its_meta(wire):
    key = "io.modelcontextprotocol/protocolVersion"
    error = wire.ask("tools/list", {"_meta": {**MODERN, key: "2031-01-01"}})["error"]
    assert (error["code"], error["data"]["requested"]) == (-32022, "2031-01-01")
    assert wire.ask("tools/list", {"_meta": {key: "2026-07-28"}})["error"]["code"] == -32602


def test_schemas_are_plain_and_small(wire):
    allowed = {"type", "properties", "required", "items", "enum", "description"}
    allowed |= {"minimum", "maximum", "minItems", "maxItems", "additionalProperties"}

    def check(schema):
        assert set(schema) <= allowed
        assert isinstance(schema["type"], str)
        if schema["type"] == "array":
            check(schema["items"])
        for member in schema.get("properties", {}).values():
            check(member)

    for tool in wire.ask("tools/list")["result"]["tools"]:
        check(tool["inputSchema"])
        assert len(json.dumps(tool["inputSchema"], separators=",:")) < 4000, tool["name"]
        assert len(tool["description"]) <= 2048
        assert "outputSchema" not in tool


def test_the_tool_list_costs_an_agent_little_context(wire):
    assert len(json.dumps(wire.ask("tools/list"), separators=",:")) < 28_000


def test_a_batch_gets_one_array(wire):
    call = {"name": "list_build_computers"}
    wire.write(
        [
            {"jsonrpc": "2.0", "id": 0, "method": "ping"},
            {"jsonrpc": "2.0", "method": "notifications/initialized"},
            {"jsonrpc": "2.0", "id": "b", "method": "tools/call", "params": call},
        ]
    )
    assert [reply["id"] for reply in wire.read()] == [0, "b"]
    wire.write([{"jsonrpc": "2.0", "method": "notifications/initialized"}])
    assert wire.ask("ping")["result"] == {}


def request_with(text):
    return b'{"jsonrpc":"2.0","method":"ping","params":{"x":%s},"id":7}\n' % text


BAD_LINES = {
    "cut short": (b'{"jsonrpc":"2.0","id":7,"method":\n', -32700, None, "not JSON"),
    "not text": (b"\xff\xfe\x00rubbish\n", -32700, None, "not JSON"),
    "half a surrogate": (request_with(b'"\\ud83d"'), -32700, 7, "Unicode"),
    "a scalar": (b"42\n", -32600, None, "object"),
    "an empty batch": (b"[]\n", -32600, None, "object"),
    "no method": (b'{"jsonrpc":"2.0","id":7}\n', -32600, 7, "method"),
    "a null id": (b'{"jsonrpc":"2.0","id":null,"method":"ping"}\n', -32600, None, "id"),
    "unknown method": (b'{"jsonrpc":"2.0","id":7,"method":"x/y"}\n', -32601, 7, "x/y"),
    "too deep": (request_with(b"[" * 63 + b"]" * 63), -32600, 7, "64"),
    "too long": (request_with(b'"%s"' % (b"x" * 16 * 2**20)), -32600, 7, "16 MiB"),
}


@pytest.mark.parametrize("case", BAD_LINES)
def test_a_bad_line_is_refused_and_the_server_goes_on(wire, case):
    line, code, request_id, words = BAD_LINES[case]
    wire.write(line)
    reply = wire.read()
    assert (reply["error"]["code"], reply.get("id")) == (code, request_id)
    assert words in reply["error"]["message"]
    wire.write(b"\r\n\n" + request_with(b"[" * 62 + b"]" * 62).replace(b"\n", b"\r\n"))
    assert wire.read() == {"jsonrpc": "2.0", "id": 7, "result": {}}


def test_an_unknown_tool_is_a_protocol_error(wire):
    error = wire.ask("tools/call", {"name": "click"})["error"]
    assert error["code"] == -32602
    assert "click" in error["message"]


def test_a_failure_has_one_text_block(wire):
    result = wire.receive(wire.begin("close_build_computer", computer_id=NOBODY))["result"]
    assert result["isError"]
    assert "structuredContent" not in result
    [block] = result["content"]
    error = json.loads(block["text"])["error"]
    assert list(error) == ["code", "category", "message", "retryable", "details"]
    assert (error["code"], error["category"]) == ("invalid_request", "invalid_input")
    assert error["message"].startswith("No build computer has this id")
    assert "start_build_computer" in error["message"]


@pytest.mark.parametrize(
    ("arguments", "path", "reason", "words"),
    [
        ({}, ["action"], "missing_argument", "required"),
        ({"action": "tap"}, ["action"], "invalid_value", "one of screenshot, click"),
        (
            {"action": "wait", "x": 1},
            ["x"],
            "unknown_argument",
            "wait does not take x; it takes ms",
        ),
        ({"action": "click", "coordinate": [1, 2]}, ["coordinate"], "unknown_argument", "x, y"),
        ({"action": "click", "x": "left"}, ["x"], "invalid_type", 'a number, not "left"'),
        ({"action": "scroll", "direction": 1}, ["direction"], "invalid_type", "one of up, down"),
        ({"action": "click", "count": 0}, ["count"], "out_of_range", "at least 1"),
        ({"action": "click", "count": 1.5}, ["count"], "invalid_type", "whole number"),
        ({"action": "type", "text": 12}, ["text"], "invalid_type", "a string"),
        ({"action": "drag", "path": [[1, 2], [3]]}, ["path", 1], "out_of_range", "exactly 2"),
        ({"action": "key", "keys": ["a\0"]}, ["keys", 0], "invalid_format", "NUL"),
    ],
)
def test_a_wrong_argument_is_named(wire, arguments, path, reason, words):
    error = failure(wire, "act_on_build_computer", computer_id=NOBODY, **arguments)
    [issue] = error.details["issues"]
    assert (error.code, issue["path"], issue["reason"]) == ("invalid_request", path, reason)
    assert words in error.message


def test_a_stray_argument_in_a_batch_names_its_step(wire):
    steps = [{"action": "wait"}, {"action": "click", "text": "a"}]
    error = failure(wire, "batch_on_build_computer", computer_id=NOBODY, steps=steps)
    assert error.message.startswith("steps[1]: click does not take text")


REPOSITORY = {
    "kind": "apt_repository",
    "package": "notes",
    "uri": "http://127.0.0.1:1/",
    "suite": "stable",
    "key_file": "/key",
}


@pytest.mark.parametrize(
    ("member", "value"),
    [
        ("package", "-o"),
        ("package", "notes xterm"),
        ("extra_packages", ["xterm\n"]),
        ("uri", "http://127.0.0.1:1/\ndeb http://127.0.0.1:2/ ./"),
        ("uri", "http://user:secret@127.0.0.1:1/"),
        ("uri", "file:///etc"),
        ("suite", "stable main"),
        ("components", ["main]"]),
        ("url", "http://127.0.0.1:1/"),
    ],
)
def test_no_field_of_a_request_can_smuggle_a_word(wire, member, value):
    source = {**apps.MOUSEPAD, "install": {**REPOSITORY, member: value}}
    error = failure(wire, "start_build_computer", source=source)
    assert error.details["issues"][0]["path"][:3] == ["source", "install", member]
    assert not wire.run_dir.exists()


@pytest.mark.parametrize("screen", ["639x480", "2001x800", "1280", "1280x800x24"])
def test_a_screen_outside_the_limits_is_refused(wire, screen):
    error = failure(wire, "start_build_computer", source=apps.MOUSEPAD, screen=screen)
    assert "640x480 to 2000x2000" in error.message


def test_input_from_a_file_with_no_last_line_end(tmp_path):
    requests = tmp_path / "requests"
    requests.write_text("\n".join(['{"jsonrpc":"2.0","id":1,"method":"tools/list"}'] * 50))
    with requests.open() as stdin:
        done = subprocess.run([BUILD / "carrel"], stdin=stdin, capture_output=True, check=True)
    assert len([json.loads(line) for line in done.stdout.splitlines()]) == 50


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CARREL_MAX_RESPONSE_BYTES", "1000"),
        ("REA_MCP_MAX_RESPONSE_BYTES", "10MB"),
        ("CARREL_STRUCTURED_CONTENT", "sometimes"),
        ("CARREL_MAX_COMPUTERS", "0"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    done = subprocess.run(
        [BUILD / "carrel"], stdin=subprocess.DEVNULL, capture_output=True, env={name: value}
    )
    assert (done.returncode, done.stdout) == (2, b"")
    assert name in done.stderr.decode()
