"""A forwarded port, beside plain loopback. One echo server runs in a computer, and one outside."""

import socket
import subprocess
import threading
import time
from collections.abc import Iterator

from mcp_stdio import CallFailed

from ..computer import wait_until
from ..figures import Measure, Series, ours, since
from ..rig import Rig

PORT = 7000
MIB = 2**20
# Port 0 picks one, which it prints.
ECHO = """
use IO::Socket::INET; use Socket qw(IPPROTO_TCP TCP_NODELAY); $| = 1;
$listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1", LocalPort => $ARGV[0], Listen => 8);
print $listener->sockport, "\\n";
while (my $client = $listener->accept) {
    setsockopt $client, IPPROTO_TCP, TCP_NODELAY, 1;
    syswrite $client, $bytes while sysread $client, $bytes, 262144;
}
"""


def _connect(port: int) -> socket.socket:
    link = socket.create_connection(("127.0.0.1", port), timeout=60)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return link


def _answers(port: int) -> bool:
    try:
        with _connect(port) as link:
            link.sendall(b"x")
            return link.recv(1) == b"x"
    except ConnectionError:
        return False


def _round_trips(port: int, count: int) -> Iterator[float]:
    with _connect(port) as link:
        for _ in range(count):
            began = time.perf_counter()
            link.sendall(b"x")
            link.recv(1)
            yield since(began)


def _echo_ms(port: int, mib: int) -> float:
    with _connect(port) as link:
        sender = threading.Thread(target=link.sendall, args=(bytes(mib * MIB),))
        room, left, began = bytearray(MIB), mib * MIB, time.perf_counter()
        sender.start()
        while left:
            if not (got := link.recv_into(room)):
                raise CallFailed("the echo was cut short")
            left -= got
        sender.join()
        return since(began)


def _compare(rig: Rig, forwarded: int, plain: int) -> Iterator[Measure]:
    trips = [ours(), Series("plain loopback", "floor")]
    bulk = [ours(), Series("plain loopback", "floor")]
    for _ in range(rig.count(10, 1)):
        for port, trip, large in zip((forwarded, plain), trips, bulk, strict=True):
            trip.samples.extend(_round_trips(port, rig.count(200)))
            large.samples.append(_echo_ms(port, rig.count(256, 1)))
    yield Measure("A round trip through a forwarded port", "ms", trips)
    yield Measure("256 MiB each way through a forwarded port", "ms", bulk)


def run(rig: Rig) -> Iterator[Measure]:
    with (
        rig.server() as server,
        server.start(ports=[PORT]) as computer,
        subprocess.Popen(["perl", "-e", ECHO, "0"], stdout=subprocess.PIPE) as echo,
    ):
        try:
            assert echo.stdout
            argv = ["perl", "-e", ECHO, str(PORT)]
            computer.call("run_on_build_computer", argv=argv, background=True)
            forwarded = int(computer.started["ports"][str(PORT)].partition(":")[2])
            wait_until("the echo server", lambda: _answers(forwarded))
            yield from _compare(rig, forwarded, int(echo.stdout.readline()))
        finally:
            echo.kill()
