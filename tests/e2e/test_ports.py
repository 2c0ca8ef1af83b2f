"""Ports of a computer, forwarded to the host's loopback."""

import hashlib
import json
import os
import signal
import socket
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import apps, failed_start, made_bundles, wait_until
from websockets.sync.client import connect

# Greets, echoes until the client has ended its side, and then says goodbye.
ECHO = """
use IO::Socket::IP; $SIG{CHLD} = "IGNORE";
$listener = IO::Socket::IP->new(LocalHost => $ARGV[0], LocalPort => $ARGV[1], Listen => 256) or die;
while (1) { my $client = $listener->accept or next; next if fork;
    syswrite $client, "hello"; syswrite $client, $bytes while sysread $client, $bytes, 65536;
    syswrite $client, "bye"; exit }
"""


def echoing(folder):
    services = [
        {"name": "four", "command": "perl echo.pl 127.0.0.1 7000"},
        {"name": "six", "command": "perl echo.pl ::1 7006"},
    ]
    listens = {"name": "listens", "command": ["bash", "-c", ": </dev/tcp/127.0.0.1/7000"]}
    app = made_bundles.app(
        packages=["mousepad"], install={"services": services}, ready_checks=[listens]
    )
    return apps.bundle(made_bundles.write(folder, echo={**app, "echo.pl": ECHO}))


def dial(computer, port):
    host, _, number = computer.started["ports"][str(port)].partition(":")
    assert host == "127.0.0.1"
    return socket.create_connection((host, int(number)), timeout=60)


def exchange(computer, port, content):
    with dial(computer, port) as link, ThreadPoolExecutor(1) as pool:
        assert link.recv(5) == b"hello", "the server may speak first"
        pool.submit(lambda: (link.sendall(content), link.shutdown(socket.SHUT_WR)))
        echoed = link.makefile("rb").read()
    assert hashlib.sha256(echoed).digest() == hashlib.sha256(content + b"bye").digest()


def is_refused(computer, port):
    try:
        with dial(computer, port) as link:
            return link.recv(1) == b""
    except (ConnectionResetError, ConnectionRefusedError):
        return True


def carry(server, source, size):
    computer = server.start(source, ports=[7000, 7001, 7000])
    assert set(computer.started["ports"]) == {"7000", "7001"}
    exchange(computer, 7000, os.urandom(size))
    assert is_refused(computer, 7001)
    with dial(computer, 7000) as held:
        assert held.recv(5) == b"hello"
        os.kill(computer.pid_of("carrel-actor"), signal.SIGKILL)
        wait_until(lambda: computer.status()["restarts"] == 1)
        held.sendall(b"on")
        assert held.recv(2) == b"on"
        computer.act("reset", to="start")
        assert held.recv(1) == b""
    exchange(computer, 7000, b"after a reset")
    with dial(computer, 7000) as held:
        computer.close()
    with pytest.raises(ConnectionRefusedError):
        dial(computer, 7000)


def test_bytes_go_both_ways_for_as_long_as_the_computer_lasts(server, tmp_path):
    carry(server, echoing(tmp_path), 32 << 20)


@pytest.mark.xdist_group("docker")
@pytest.mark.slow
def test_and_on_docker(servers, docker_env, tmp_path):
    carry(servers(env=docker_env), echoing(tmp_path), 8 << 20)


def test_and_as_an_ordinary_user(as_nobody, servers):
    env, command = as_nobody
    computer = servers(env=env, command=command).start(echoing(env["HOME"] / "in"), ports=[7000])
    exchange(computer, 7000, b"text")


def test_many_connections_and_a_server_on_ipv6(server, tmp_path):
    computer = server.start(echoing(tmp_path), ports=[7000, 7006])
    with ThreadPoolExecutor(160) as pool:
        list(pool.map(lambda number: exchange(computer, 7000, b"%d" % number), range(320)))
    wait_until(lambda: not is_refused(computer, 7006))
    exchange(computer, 7006, b"six")


def test_nothing_is_forwarded_unless_it_is_asked_for(forking, tmp_path):
    server, source = forking(), echoing(tmp_path)
    for ports in ([0], [65536], ["http"], list(range(1, 18))):
        assert "ports" in failed_start(server, source, ports=ports).message
    original = server.start(source, ports=[7000])
    with dial(original, 7000) as held:
        assert held.recv(5) == b"hello"
        kept = original.call("snapshot_build_computer")["snapshot_id"]
        held.sendall(b"on")
        assert held.recv(2) == b"on"
    copy = {"kind": "snapshot", "snapshot_id": kept}
    assert "ports" not in server.start(copy).started
    exchange(server.start(copy, ports=[7000]), 7000, b"from a copy")


def test_chromium_is_driven_through_its_debugging_port(server):
    computer = server.start(apps.CHROMIUM, ports=[9222])
    computer.act(
        "launch",
        arguments=["--remote-debugging-port=9222", "--user-data-dir=/tmp/profile", "about:blank"],
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{computer.started['ports']['9222']}/json") as reply:
        page = next(each for each in json.load(reply) if each["type"] == "page")
    with connect(page["webSocketDebuggerUrl"], proxy=None) as link:
        script = "document.title = 'Set from the host'"
        link.send(
            json.dumps({"id": 1, "method": "Runtime.evaluate", "params": {"expression": script}})
        )
        assert json.loads(link.recv())["result"]["result"]["value"] == "Set from the host"
    wait_until(lambda: any("Set from the host" in title for title in computer.titles()))
