"""carrel --listen: its options, MCP's rules for HTTP, and clients that behave badly."""

import base64
import json
import re
import resource
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress

import pytest
from harness import BUILD, ROOT, ToolError, agentenv, apps, need, wait_until
from harness.forks import descriptors_and_kib
from harness.remote import ALICE, BOB, MODERN, Remote, read_answer, rpc

MIB = 1 << 20
JSON = {"Content-Type": "application/json"}
STREAM = {"Accept": "application/json, text/event-stream"}
LIST = {"name": "list_build_computers", "arguments": {}}
RUN = "run_on_build_computer"


def test_a_token_is_made_up_and_its_files_go_with_the_server(servers):
    listener = servers(listen=True, tokens=())
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/mcp", listener.url)
    assert len(listener.announced["token"]) >= 32
    assert listener.alice.download(listener.alice.upload(b"text")) == b"text"
    listener.process.terminate()
    assert listener.process.wait(60) == 0
    assert not list((listener.state_dir / "owners").iterdir())


def test_a_token_file_is_taken_as_people_write_it(servers):
    listener = servers(
        listen=True, tokens=["\ufeff# trainers\r", f"  {ALICE} \r", "\r", BOB, ALICE]
    )
    assert "token" not in listener.announced
    path = Remote(listener, ALICE).upload(b"text")
    assert (Remote(listener, ALICE).files(), Remote(listener, BOB).files()) == ([path], [])
    assert Remote(listener, "# trainers").ask("ping").status == 401


@pytest.mark.parametrize(
    "words, tokens, said",
    [
        ("--listen 0.0.0.0:0", None, "--token-file is needed"),
        ("--listen 8700", None, "HOST:PORT"),
        ("--listen 127.0.0.1:65536", None, "HOST:PORT"),
        ("--listen", None, "--listen needs a value"),
        ("--listen 127.0.0.1:0 --loud", None, 'unknown argument "--loud"'),
        ("--listen 127.0.0.1:0 --tls-cert a", None, "go together"),
        ("--listen 127.0.0.1:0 --tls-cert a --tls-key b", None, "No such file"),
        ("--listen 127.0.0.1:0 --allow-host http://a/", None, "takes a name"),
        ("--listen 127.0.0.1:0 --token-file t", None, "No such file"),
        ("--listen 127.0.0.1:0 --token-file t", b"# none\n", "has no token"),
        ("--listen 127.0.0.1:0 --token-file t", b"\nsecret word\n", "Line 2"),
        ("--listen 127.0.0.1:0 --token-file t", "secret".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_option_is_named(tmp_path, words, tokens, said):
    if tokens:
        (tmp_path / "t").write_bytes(tokens)
    env = {"CARREL_STATE_DIR": tmp_path, "CARREL_RUN_DIR": tmp_path}
    command = [BUILD / "carrel", *words.split()]
    done = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr and "secret" not in done.stderr


def test_a_server_on_stdio_does_not_load_what_http_needs():
    loaded = subprocess.check_output(["ldd", BUILD / "carrel"], text=True)
    assert "libjansson" in loaded and not re.search("libssl|libcrypto|http_parser", loaded)


def test_nothing_is_served_without_a_token_or_to_another_site(servers):
    alice = servers(listen=True, options=["--allow-host", "desks.test"]).alice
    assert alice.request("GET", "/healthz", headers={"Authorization": None}).status == 200
    places = [
        ("POST", "/mcp"),
        ("PUT", "/files"),
        ("GET", "/metrics"),
        ("GET", "/ports/a/1"),
        ("GET", "/x"),
    ]
    wrong = [None, "Bearer", f"Bearer {ALICE[:-1]}", f"Bearer {ALICE}0", f"Basic {ALICE}", ALICE]
    for method, path in places:
        for given in wrong:
            answer = alice.request(
                method, f"{path}?token={ALICE}", headers={"Authorization": given}
            )
            assert answer.status == 401 and "Bearer" in answer.headers["WWW-Authenticate"]
    foreign = ["evil.test", "localhost.evil.test", "192.0.2.1", "127.0.0.1@evil.test", None]
    for headers in [{"Host": host} for host in foreign] + [
        {"Origin": "http://evil.test"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Host": "evil.test", "Origin": "http://evil.test"},
    ]:
        assert alice.ask("ping", headers=headers).status == 403, headers
    for headers in [
        {"Host": "localhost:9"},
        {"Host": "[::1]:9"},
        {"Host": "Desks.test", "Origin": "http://desks.test"},
        {"Authorization": f"bearer  {ALICE} "},
    ]:
        assert alice.ask("ping", headers=headers).status == 200, headers


def test_each_era_gets_its_statuses(listener):
    alice = listener.alice

    def outcome(answer):
        return answer.status, answer.json().get("error", {}).get("code")

    encoded = f"=?base64?{base64.b64encode(LIST['name'].encode()).decode()}?="
    for headers, expected in [
        ({}, (200, None)),
        ({"Mcp-Name": encoded}, (200, None)),
        ({"Mcp-Name": "close_build_computer"}, (400, -32020)),
        ({"Mcp-Name": None}, (400, -32020)),
        ({"Mcp-Method": "ping"}, (400, -32020)),
        ({"MCP-Protocol-Version": None}, (400, -32020)),
    ]:
        assert outcome(alice.ask("tools/call", LIST, headers=headers)) == expected, headers
    assert outcome(alice.ask("prompts/list")) == (404, -32601)
    assert outcome(alice.ask("prompts/list", modern=False)) == (200, -32601)
    later = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}
    assert outcome(alice.ask("ping", later, headers={"MCP-Protocol-Version": "2099-01-01"})) == (
        400,
        -32022,
    )
    for version, expected in [
        ("2025-06-18", (200, None)),
        ("1999", (400, -32022)),
        (MODERN, (400, -32602)),
    ]:
        assert (
            outcome(alice.ask("ping", modern=False, headers={"MCP-Protocol-Version": version}))
            == expected
        )

    assert "Mcp-Session-Id" not in alice.ask("server/discover").headers
    assert len({alice.ask("initialize", modern=False).headers["Mcp-Session-Id"] for _ in "ab"}) == 2
    notice = json.dumps(
        {"jsonrpc": "2.0", "method": "notifications/initialized"}, indent=1
    ).encode()
    assert alice.request("POST", "/mcp", notice, JSON)[::2] == (202, b"")
    batch = b"[%s,%s,%s]" % (
        rpc("ping", None, False, 1)[0],
        notice,
        rpc("tools/call", LIST, False, 2)[0],
    )
    assert [reply["id"] for reply in alice.request("POST", "/mcp", batch, JSON).json()] == [1, 2]
    for body, code in [(b"", -32700), (b"{", -32700), (b"7", -32600), (b"[" * 99, -32600)]:
        assert outcome(alice.request("POST", "/mcp", body, JSON)) == (400, code)
    assert alice.request("POST", "/mcp", notice, {"Content-Type": "text/plain"}).status == 415
    for method in ("GET", "DELETE", "HEAD"):
        answer = alice.request(method, "/mcp")
        assert (answer.status, answer.headers["Allow"]) == (405, "POST")
    assert alice.request("GET", "/mcpx").status == 404


def test_requests_are_read_however_they_are_cut(listener):
    alice = listener.alice
    body, headers = rpc("ping")
    whole = alice.encode("POST", "/mcp", body, headers)
    chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in body) + b"0\r\nTrailer: x\r\n\r\n"
    chunked = alice.head("POST", "/mcp", {**headers, "Transfer-Encoding": "chunked"}) + chunks
    last = alice.encode("POST", "/mcp", body, {**headers, "Connection": "close"})
    with listener.connect() as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in whole + chunked:
            link.send(bytes([byte]))
        link.sendall(whole * 300 + last)
        assert link.makefile("rb").read().count(b"HTTP/1.1 200") == 303


def test_what_is_not_a_sound_request_is_refused(listener):
    alice = listener.alice
    for content, status in [
        (b"\x16\x03\x01 hello\r\n\r\n", 400),
        (b"GET /healthz HTTP/2.0\r\n\r\n", 400),
        (alice.head("GET", "/files", {"Padding": "x" * 20_000}), 431),
        (alice.head("PUT", "/files", {"Content-Length": 3, "Transfer-Encoding": "chunked"}), 400),
        (alice.head("PUT", "/files", {"Content-Length ": 3}), 400),
        (alice.head("PUT", "/files", {"Content-Length": -1}), 400),
        (alice.head("PUT", "/files", {"Transfer-Encoding": "gzip, chunked"}), 400),
        (alice.head("PUT", "/files", {"Transfer-Encoding": "chunked"}) + b"zz\r\n", 400),
        (alice.head("GET", "/files", {"authorization": f"Bearer {BOB}"}), 400),
        (alice.head("POST", "/mcp", {**JSON, "Content-Length": 17 * MIB}), 413),
        (alice.head("PUT", "/files", {"Content-Length": 1 << 62}), 413),
        (
            alice.head(
                "PUT",
                "/files",
                {"Content-Length": 9, "Authorization": None, "Expect": "100-continue"},
            ),
            401,
        ),
    ]:
        with alice.send(content) as link:
            assert read_answer(link).status == status, content[:200]
            assert link.recv(1) == b""
    endless = alice.head("POST", "/mcp", {**JSON, "Transfer-Encoding": "chunked"})
    with alice.send(endless + (b"100000\r\n" + bytes(MIB) + b"\r\n") * 17) as link:
        assert read_answer(link).status == 413
    assert alice.files() == []


def test_clients_that_dribble_are_cut_off_and_delay_nobody(listener):
    alice = listener.alice
    starts = [
        b"POST /mcp HTTP/1.1\r\nPadding: ",
        alice.head("POST", "/mcp", {**JSON, "Content-Length": MIB}),
        alice.head("PUT", "/files", {"Content-Length": MIB}),
    ]
    links, silent, over = (
        [alice.send(start) for start in starts],
        listener.connect(),
        threading.Event(),
    )

    def dribble():
        while not over.wait(0.2):
            for link in links:
                with suppress(OSError):
                    link.send(b"x")

    (dribbler := threading.Thread(target=dribble)).start()
    try:
        assert (
            alice.computers() == [] and alice.metric('carrel_http_responses_total{code="408"}') == 0
        )
        assert [read_answer(link).status for link in links] == [408] * 3
        assert silent.recv(1) == b""
    finally:
        over.set()
        dribbler.join()
    wait_until(lambda: not list(listener.state_dir.glob("owners/*/files/.upload-*")))


def test_a_client_that_never_reads_costs_little_and_delays_nobody(servers):
    listener = servers(listen=True, env={"ASAN_OPTIONS": "quarantine_size_mb=1"})
    alice = listener.alice
    path, computer = alice.upload(bytes(64 * MIB)), alice.start(apps.MOUSEPAD)
    before_kib = descriptors_and_kib(listener.pid)[1]
    with ExitStack() as stack:
        deaf = [stack.enter_context(alice.send(alice.encode("GET", path))) for _ in range(8)]
        flood = stack.enter_context(listener.connect())
        flood.settimeout(0.5)
        with pytest.raises(TimeoutError):  # the server has stopped reading too
            for _ in range(100_000):
                flood.sendall(alice.encode("POST", "/mcp", *rpc("tools/list")) * 100)
        assert computer.act("screenshot").images
        assert descriptors_and_kib(listener.pid)[1] - before_kib < 32 * 1024
        assert len(read_answer(deaf[0]).body) == 64 * MIB


@pytest.mark.slow
def test_unread_answers_are_dropped_when_too_many_or_too_old(listener):
    alice = listener.alice
    computer = alice.start(apps.MOUSEPAD)
    loud = {
        "computer_id": computer.id,
        "argv": ["head", "-c", "700000", "/dev/zero"],
        "request_key": "loud",
    }
    assert len(alice.call(RUN, **loud)["stdout"]) == 700_000
    with ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(alice.begin(RUN, **loud))
        wait_until(lambda: alice.metric("carrel_calls_repeated_total") == 100)
        wait_until(lambda: 2 < alice.metric("carrel_http_requests_in_flight") < 80)
        wait_until(lambda: alice.metric("carrel_http_requests_in_flight") == 1, timeout=120)


def test_too_many_connections_shut_nobody_else_out(servers):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
    listener = servers(listen=True, env={"CARREL_OWNER_CONNECTIONS": 3})
    alice, bob = listener.alice, listener.bob
    waits = alice.head("POST", "/mcp", {**JSON, "Content-Length": 9, "Expect": "100-continue"})
    with ExitStack() as stack:
        for _ in range(9):  # an idle one gives way
            assert (
                read_answer(stack.enter_context(alice.send(alice.encode("GET", "/files")))).status
                == 200
            )
        for _ in range(3):
            assert b" 100 " in stack.enter_context(alice.send(waits)).recv(100)
        refused = alice.ask("ping")
        assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
        strangers = [stack.enter_context(listener.connect()) for _ in range(1100)]
        assert bob.computers() == []
        assert read_answer(strangers[0]).status == 503
    wait_until(lambda: alice.ask("ping").status == 200)


def test_progress_is_streamed_and_each_era_cancels_in_its_own_way(listener):
    alice = listener.alice
    computer = alice.start(apps.MOUSEPAD)

    def begin(**options):
        return alice.begin(
            RUN, computer_id=computer.id, argv=["sleep", "600"], timeout_s=600, **options
        )

    def sleeper():
        return next(
            (pid for pid, argv in listener.processes().items() if argv[:1] == ["sleep"]), None
        )

    def cancel(client, session):
        notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
        headers = {**JSON, "Mcp-Session-Id": session}
        assert client.request("POST", "/mcp", json.dumps(notice).encode(), headers).status == 202

    call = {"name": RUN, "arguments": {"computer_id": computer.id, "argv": ["sleep", "600"]}}
    body, headers = rpc("tools/call", {**call, "_meta": {"progressToken": "p"}})
    with (
        alice.send(alice.encode("POST", "/mcp", body, headers | STREAM)) as link,
        link.makefile("rb") as lines,
    ):
        assert any(line == b"X-Accel-Buffering: no\r\n" for line in lines)
        event = json.loads(next(line for line in lines if line.startswith(b"data: "))[6:])
        assert event["params"]["progressToken"] == "p" and sleeper()
    wait_until(lambda: not sleeper(), "a hang-up to cancel", timeout=30)

    with begin(modern=False, headers={"Mcp-Session-Id": "one"}):
        pid = wait_until(sleeper)
    wait_until(lambda: alice.metric("carrel_http_connections") == 1)
    cancel(alice, "other")
    cancel(listener.bob, "one")
    assert computer.status()["queue"] == 1 and sleeper() == pid
    cancel(alice, "one")
    wait_until(lambda: not sleeper())


OLD_SDK = """
import asyncio, httpx, json, sys
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client

async def main(url, token, source):
    headers = {"Authorization": f"Bearer {token}"}
    web = httpx.AsyncClient(headers=headers, timeout=300, trust_env=False)
    link = streamable_http_client(url, http_client=web)
    async with link as (read, write, _), ClientSession(read, write) as session:
        await session.initialize()
        assert len((await session.list_tools()).tools) > 10
        arguments = {"source": json.loads(source), "request_key": "only once"}
        first, again = [await session.call_tool("start_build_computer", arguments) for _ in "ab"]
        assert first == again and first.content[-1].type == "image"
        print(first.structuredContent["computer_id"])

asyncio.run(main(*sys.argv[1:]))
"""


def test_the_sdk_of_the_first_generation(listener):
    agentenv.need_venv()
    command = [
        agentenv.VENV / "bin/python",
        "-c",
        OLD_SDK,
        listener.url,
        ALICE,
        json.dumps(apps.MOUSEPAD),
    ]
    started = subprocess.check_output(command, text=True).split()
    assert listener.alice.computers() == started != []


def test_metrics_are_prometheuses_and_a_full_server_says_to_retry(servers):
    listener = servers(
        listen=True,
        env={"CARREL_MAX_COMPUTERS": 2, "CARREL_OWNER_COMPUTERS": 1},
        tokens=[ALICE, "carol-7d2b9f4e1a6c0358", BOB],
    )
    alice, bob, carol = listener.alice, listener.bob, Remote(listener, listener.tokens[1])

    def refusal(client):
        with pytest.raises(ToolError) as caught:
            client.start(apps.MOUSEPAD, request_key="start")
        assert (caught.value.code, caught.value.error["retryable"]) == ("resource_constraint", True)
        return caught.value.message

    first = alice.start(apps.MOUSEPAD)
    assert "CARREL_OWNER_COMPUTERS" in refusal(alice)
    bob.start(apps.MOUSEPAD)
    assert "CARREL_MAX_COMPUTERS" in refusal(carol)
    assert (
        alice.metric('carrel_computers{state="ready"}'),
        alice.metric("carrel_computers_free"),
    ) == (2, 0)
    assert alice.metric("carrel_starts_refused_total") == 2
    first.close()
    carol.start(apps.MOUSEPAD, request_key="start")
    need(shutil.which("promtool"), "promtool")
    subprocess.run(["promtool", "check", "metrics"], input=alice.download("/metrics"), check=True)


def test_sigterm_lets_episodes_end(servers):
    listener = servers(listen=True, env={"CARREL_DRAIN_S": 600})
    alice = listener.alice
    computer = alice.start(apps.MOUSEPAD)
    listener.process.terminate()
    wait_until(lambda: alice.request("GET", "/healthz").status == 503)
    with pytest.raises(ToolError) as caught:
        alice.start(apps.MOUSEPAD)
    assert caught.value.error["retryable"] and "shutting down" in caught.value.message
    assert computer.run("echo", "on")["stdout"] == "on\n"
    computer.close()
    assert listener.process.wait(60) == 0


@pytest.mark.parametrize(
    "drain_s, signals", [(1, [signal.SIGTERM]), (600, [signal.SIGTERM, signal.SIGHUP])]
)
def test_a_drain_has_an_end_and_its_last_calls_are_told(servers, drain_s, signals):
    listener = servers(listen=True, env={"CARREL_DRAIN_S": drain_s})
    alice = listener.alice
    computer = alice.start(apps.MOUSEPAD)
    call = alice.begin(RUN, computer_id=computer.id, argv=["sleep", "600"])
    wait_until(lambda: computer.status()["queue"] == 1)
    for each in signals:
        listener.process.send_signal(each)
    with pytest.raises(ToolError) as caught:
        alice.result(call)
    assert caught.value.code == "cancelled"
    assert listener.process.wait(60) == 0


def test_the_unit_is_one_that_systemd_takes(tmp_path):
    need(shutil.which("systemd-analyze"), "systemd", could_have=False)
    unit = (ROOT / "tools/package/carrel.service").read_text()
    (tmp_path / "carrel.service").write_text(unit.replace("/usr/bin/carrel", str(BUILD / "carrel")))
    command = ["systemd-analyze", "verify", "--man=no", tmp_path / "carrel.service"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "carrel" not in done.stderr, done.stderr
