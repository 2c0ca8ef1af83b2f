"""Owners, policies, leases and request keys."""

import hashlib
import json
import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from anyio.from_thread import start_blocking_portal
from harness import Computer, ToolError, apps, failed_start, forks, wait_until
from harness.remote import ALICE, Remote, sdk_client

ACT, BATCH, RUN = "act_on_build_computer", "batch_on_build_computer", "run_on_build_computer"
COUNT = ["sh", "-c", "echo >>count; wc -l <count"]


def refusal(client, tool, **arguments) -> ToolError:
    with pytest.raises(ToolError) as caught:
        client.call(tool, **arguments)
    return caught.value


def test_an_owner_cannot_tell_that_anothers_things_exist(listener):
    alice, bob = listener.alice, listener.bob
    store = (
        listener.state_dir / "owners" / hashlib.sha256(ALICE.encode()).hexdigest()[:12] / "secrets"
    )
    store.mkdir(parents=True)
    (store / "password").touch(0o600)
    (store / "password").write_text("correct horse")
    hers = alice.start(apps.opened(apps.MOUSEPAD), record=True, request_key="key")
    his = bob.start(apps.MOUSEPAD, request_key="key")
    kept, upload = forks.snapshot(hers, live=False), alice.upload(b"hers")
    assert (alice.computers(), bob.computers()) == ([hers.id], [his.id])
    assert (forks.listed(alice), forks.listed(bob)) == ([kept], [])

    for tool, more in [
        (ACT, {"action": "screenshot"}),
        (RUN, {"argv": ["true"]}),
        ("close_build_computer", {}),
    ]:
        assert (
            refusal(bob, tool, computer_id=hers.id, **more).error
            == refusal(bob, tool, computer_id="none", **more).error
        )
    for error in [
        failed_start(bob, forks.copy_of(kept)),
        refusal(bob, "close_build_computer", snapshot_id=kept),
        refusal(his, ACT, action="reset", to=kept),
    ]:
        assert "No snapshot has this id" in error.message
    hers.act("type_secret", secret="password")
    assert (
        "There is no secret" in refusal(his, ACT, action="type_secret", secret="password").message
    )

    evidence = hers.close()["evidence"]
    assert set(alice.files()) == {upload, evidence} and bob.files() == []
    for path in (upload, evidence):
        assert [bob.request(method, path).status for method in ("GET", "DELETE")] == [404, 404]
        arguments = {"direction": "in", "host_path": path, "computer_path": "taken"}
        assert (
            f"the host has no {path}"
            in refusal(his, "copy_build_computer_files", **arguments).message
        )
    assert alice.download(upload) == b"hers"


def test_the_servers_own_secrets_and_agentenv_are_closed(servers, tmp_path):
    store = tmp_path / "rea/build-secrets"
    store.mkdir(parents=True)
    (store / "own").touch(0o600)
    (store / "own").write_text("the operator's")
    env = {"XDG_CONFIG_HOME": tmp_path, "REA_AGENT_ENV_COMMAND": "/bin/true"}
    alice = servers(listen=True, env=env).alice
    assert (
        "no secret"
        in refusal(alice.start(apps.MOUSEPAD), ACT, action="type_secret", secret="own").message
    )
    assert "REA_AGENT_ENV_COMMAND is not set" in failed_start(alice, provider="agentenv").message


def test_a_policy_can_only_drive_its_own_computer(listener):
    alice = listener.alice
    computer, other = alice.start(apps.opened(apps.MOUSEPAD)), alice.start(apps.MOUSEPAD)
    agent = computer.started["agent"]
    policy = Remote(listener, agent["token"])
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())
        client = sdk_client(stack, portal, agent["url"], agent["token"])
        tools = portal.call(client.list_tools).tools
        assert not portal.call(
            client.call_tool, ACT, {"action": "type", "text": "hello", "settle": True}
        ).is_error
    assert computer.titles()[0].startswith("*")
    assert [tool.name for tool in tools] == [ACT, BATCH]
    offered = tools[0].input_schema["properties"]["action"]["enum"]
    assert "click" in offered and not {"reset", "launch", "type_secret"} & set(offered)

    before = computer.status()["action_count"]
    for step in [
        {"action": "reset", "to": "start"},
        {"action": "Launch"},
        {"action": "type_secret", "secret": "a"},
    ]:
        assert refusal(policy, ACT, **step).code == "invalid_request"
        for steps in ([{"action": "wait", "ms": 0}, step], json.dumps([step])):
            assert refusal(policy, BATCH, steps=steps).code == "invalid_request"
    assert (
        "No build computer"
        in refusal(policy, ACT, computer_id=other.id, action="screenshot").message
    )
    for tool in alice.ask("tools/list").json()["result"]["tools"][3:] + [
        {"name": "start_build_computer"},
        {"name": "log"},
    ]:
        answer = policy.ask(
            "tools/call", {"name": tool["name"], "arguments": {"computer_id": computer.id}}
        )
        assert "Unknown tool" in answer.message
    for method, path in [
        ("GET", "/files"),
        ("PUT", "/files"),
        ("GET", "/metrics"),
        ("GET", f"/ports/{computer.id}/80"),
    ]:
        assert policy.request(method, path).status == 403
    assert (computer.status()["action_count"], other.status()["action_count"]) == (before, 0)

    step = {"action": "wait", "ms": 0, "request_key": "same"}
    assert (
        computer.act(**step)["action_index"]
        < policy.call(ACT, computer_id=computer.id, **step)["action_index"]
    )
    assert (
        Remote(listener, other.started["agent"]["token"]).call(ACT, **step)["computer_id"]
        == other.id
    )
    computer.close()
    wait_until(lambda: policy.ask("ping").status == 401)


def test_a_lease_outlasts_a_long_call_and_then_ends_all(forking):
    listener = forking(listen=True)
    alice = listener.alice
    computer = alice.start(apps.MOUSEPAD, lease_s=2, record=True, spare=True)
    assert computer.run("sleep", "3")["exit_code"] == 0
    assert computer.act("screenshot").images
    wait_until(lambda: alice.computers() == [], "the lease's end")
    listener.await_nothing_left()
    assert alice.files() == [f"/files/{computer.id}.tar"]
    assert "lease" in refusal(computer, ACT, action="screenshot").message
    assert alice.metric("carrel_leases_expired_total") == 1


def test_a_lease_holds_on_stdio_too_but_only_if_it_is_asked_for(server):
    kept = server.start(apps.MOUSEPAD)
    assert "agent" not in kept.started
    server.start(apps.MOUSEPAD, lease_s=1)
    wait_until(lambda: len(server.call("list_build_computers")["computers"]) == 1)
    assert kept.act("screenshot").images


def test_a_key_gives_the_first_answer_on_stdio_too(wire):
    first, again = [
        wire.begin("start_build_computer", source=apps.MOUSEPAD, request_key="s") for _ in "ab"
    ]
    computer = Computer(wire, wire.result(first))
    assert wire.result(again).raw == computer.started.raw
    assert [computer.run(*COUNT, request_key=key)["stdout"] for key in "aba"] == [
        "1\n",
        "2\n",
        "1\n",
    ]
    assert "different call" in refusal(computer, RUN, argv=["true"], request_key="a").message

    slow = {
        "computer_id": computer.id,
        "argv": ["sh", "-c", "echo >>count; sleep 600"],
        "request_key": "c",
    }
    first, again = wire.begin(RUN, **slow), wire.begin(RUN, **slow)
    wait_until(lambda: ["sleep", "600"] in wire.processes().values())
    wire.cancel(first)
    for request in (again, wire.begin(RUN, **slow)):
        with pytest.raises(ToolError) as caught:
            wire.result(request)
        assert caught.value.details["applied"] == "unknown"
    assert computer.run(*COUNT)["stdout"] == "4\n"
    closed = computer.call("close_build_computer", request_key="z")
    assert computer.call("close_build_computer", request_key="z") == closed
    for tool in wire.ask("tools/list")["result"]["tools"]:
        assert "request_key" in tool["inputSchema"]["properties"]


def test_an_answer_that_is_no_longer_kept_is_not_made_again(listener):
    alice = listener.alice
    loud, quiet = alice.start(apps.MOUSEPAD), alice.start(apps.MOUSEPAD)
    assert quiet.run(*COUNT, request_key="quiet")["stdout"] == "1\n"
    script = ["sh", "-c", "echo >>count; head -c 700000 /dev/zero"]
    for number in range(6):
        last = loud.run(*script, request_key=f"{number}")
    assert loud.run(*script, request_key="5") == last
    assert "no longer kept" in refusal(loud, RUN, argv=script, request_key="0").message
    assert loud.run(*COUNT)["stdout"] == "7\n"
    assert quiet.run(*COUNT, request_key="quiet")["stdout"] == "1\n"


def drop(client, content, dice):
    """Loses the connection before the request is whole, before its answer, or within that."""
    way = dice.randrange(4)
    with client.send(content[: dice.randrange(len(content))] if way == 0 else content) as link:
        link.settimeout(dice.random() / 200)
        with suppress(TimeoutError):
            link.recv(way > 1 and dice.randrange(1, 200))
        if dice.random() < 0.5:
            link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def test_a_thousand_dropped_connections_repeat_and_lose_no_action(listener):
    alice = listener.alice

    def work(seed):
        computer, dice = alice.start(apps.MOUSEPAD), random.Random(seed)
        for number in range(250):
            call = {
                "computer_id": computer.id,
                "argv": ["sh", "-c", f"echo {number} >>ledger; echo {number}"],
                "request_key": f"{seed}-{number}",
            }
            for _ in range(2):
                drop(alice, alice.encode_call(RUN, modern=dice.random() < 0.7, **call), dice)
            assert alice.call(RUN, **call)["stdout"] == f"{number}\n"
        return computer.read("ledger").split()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, [1, 2])) == [[str(number) for number in range(250)]] * 2
    assert alice.metric("carrel_calls_repeated_total") > 500
    wait_until(lambda: alice.metric("carrel_http_connections") == 1)
