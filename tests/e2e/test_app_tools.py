"""The tools that an app has of its own."""

import asyncio
import json
from contextlib import closing

import httpx2
import pytest
from harness import Operator, ToolError, apps, made_bundles, wait_until
from harness.engine import Relay
from harness.tasks import refusal
from harness.token import token_of
from mcp.client.streamable_http import streamable_http_client

from mcp import Client

ACT = "act_on_build_computer"
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def tool(name, script, **more):
    return {"name": name, "description": f"It can {name}.", "command": ["sh", "-c", script], **more}


TOOLS = [
    tool("keep", "tee ~/kept.json", input_schema=SCHEMA),
    tool("where", 'printf "[\\"%s\\"]" "$PWD"'),
    tool("hang", "exec sleep 601", timeout_s=0.2),
    tool("linger", "exec sleep 602", timeout_s=100),
    tool("babble", "echo not JSON"),
    tool("flood", "head -c 2000000 /dev/zero"),
    tool("fail", "echo {}; echo no such note >&2; exit 3"),
    {"name": "missing", "command": ["./missing"]},
]


def start(server, folder):
    notes = made_bundles.app(packages=["mousepad"], tools=TOOLS)
    other = made_bundles.app(tools=[tool("where", "echo 1")])
    return server.start(apps.bundle(made_bundles.write(folder, notes=notes, other=other)))


def list_and_call(computer):
    listed = computer.inspect("tools")["tools"]
    first = {"app": "notes", "name": "keep", "description": "It can keep.", "input_schema": SCHEMA}
    assert (listed[0], len(listed)) == (first, len(TOOLS) + 1)
    assert [row["name"] for row in computer.inspect("tools", app="other")["tools"]] == ["where"]
    given = {"text": "$(id) 東京\n'\""}
    for arguments in (given, [given], json.dumps(given)):
        called = computer.act("tool", name="keep", arguments=arguments, screenshot=True)
        assert called["result"]["output"] == json.loads(computer.read("kept.json")) == given
        assert called.image.size == (1280, 800)
    where = computer.act("tool", app="notes", name="where")["result"]
    assert where["output"] == ["/opt/agentenv/apps/notes"]


def test_they_are_listed_and_called(server, tmp_path):
    computer = start(server, tmp_path)
    list_and_call(computer)
    assert (
        '"b"'
        in Operator(server)(
            "act", computer.id, "tool", "keep", 'arguments={"text": "b"}', "--json"
        ).stdout
    )


@pytest.mark.slow
@pytest.mark.xdist_group("docker")
def test_and_on_docker(servers, docker_env, tmp_path):
    list_and_call(start(servers(env=docker_env), tmp_path))


def test_a_wrong_call_or_a_bad_tool_is_an_error_with_its_cause(server, tmp_path):
    computer = start(server, tmp_path)
    for call, cause in [
        ({"name": "none"}, "There are: keep, where"),
        ({"name": "where"}, "notes, other"),
        ({"name": "where", "app": "none"}, "no app none"),
        ({"name": "keep"}, "needs the argument text"),
        ({"name": "keep", "arguments": 3}, "must be an object"),
        ({"name": "missing"}, "./missing"),
    ]:
        assert cause in refusal(computer, ACT, action="tool", **call)
    for name, cause in {
        "hang": "timeout_s of 0.2",
        "babble": "not JSON",
        "flood": "over 1 MiB",
        "fail": "status 3: no such note",
    }.items():
        with pytest.raises(ToolError, match=cause) as caught:
            computer.act("tool", name=name)
        assert (caught.value.code, caught.value.details["applied"]) == (
            "execution_failure",
            "unknown",
        )

    def sleepers():
        return [argv[1] for argv in server.processes().values() if argv[:1] == ["sleep"]]

    call = server.begin(ACT, computer_id=computer.id, action="tool", name="linger")
    wait_until(lambda: sleepers() == ["602"])
    call.cancel()
    wait_until(lambda: not sleepers())


def test_the_apps_server_serves_them_to_the_sdk(server, tmp_path):
    computer = start(server, tmp_path)

    async def call(url):
        headers = {"Authorization": f"Bearer {token_of(computer)}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), mode="legacy") as client,
        ):
            return await client.list_tools(), await client.call_tool("keep", {"text": "a"})

    with closing(Relay(computer.folder / "driver.sock")) as relay:
        listed, called = asyncio.run(call(relay.address.replace("tcp", "http") + "/svc/notes/mcp"))
    assert listed.tools[0].input_schema == SCHEMA
    assert called.structured_content == {"text": "a"}
