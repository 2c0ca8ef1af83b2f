"""The server's answers to pings, while a computer prints megabytes."""

import json
import time
from collections.abc import Iterator

from mcp_stdio import CallFailed

from ..computer import RUN, Computer
from ..figures import Measure, Series, ours, timed
from ..rig import Rig

PAUSE_S = 0.001
STREAM_BYTES = 2**20
# JSON spells a NUL in six bytes, so nothing makes a larger reply.
PRINTERS = {"NULs": "cat /dev/zero", "text": "yes 'The quick brown fox jumps over the lazy dog.'"}


def _ping_during(computer: Computer, script: str) -> tuple[list[float], int]:
    """Gives each ping's time, and the command's call, whose reply is in but not yet parsed."""
    server, samples = computer.server, []
    call = computer.begin(RUN, argv=["sh", "-c", script])
    while not server.has_unclaimed_reply:
        time.sleep(PAUSE_S)
        samples.append(timed(server.ping))
    return samples, call


def _expect_megabytes(computer: Computer, call: int) -> None:
    """A reply that was too large to send shows as well that the command printed."""
    try:
        fields = computer.server.end(call).fields
    except CallFailed as failure:
        if json.loads(str(failure))["error"]["code"] != "resource_constraint":
            raise
    else:
        if not len(fields["stdout"]) == len(fields["stderr"]) == STREAM_BYTES:
            raise CallFailed("the command's output did not arrive whole")


def run(rig: Rig) -> Iterator[Measure]:
    """Both are watched for equally long, since a longer watch finds a worse worst."""
    with rig.server() as server, server.start() as computer:
        for kind, printer in PRINTERS.items():
            once = f"{printer} | head -c {STREAM_BYTES}"
            loud: list[float] = []
            quiet: list[float] = []
            for _ in range(rig.count(10, 1)):
                began = time.perf_counter()
                samples, call = _ping_during(computer, f"{once}; {once} >&2")
                took_s = time.perf_counter() - began
                loud += samples
                _expect_megabytes(computer, call)
                samples, call = _ping_during(computer, f"sleep {took_s:.3f}")
                quiet += samples
                server.end(call)
            usual = Series("beside a quiet one", "other", [max(quiet)])
            title = f"The worst ping beside a computer that prints 2 MiB of {kind}"
            measure = Measure(title, "ms", [ours(max(loud)), usual])
            yield measure.within_or_under(10, usual, "the usual", 50)
