# mypy: allow-untyped-calls
"""Computers on a Ray cluster. It needs `carrel-desktop[ray]`, and carrel on each node.

Ray only starts each node's server, and ends it when this program ends. Calls go straight to those
servers over HTTP, so a pool's computers are ordinary ones, and the agent stays in this process.
"""

import json
import logging
import os
import secrets
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self, TypeVar, Unpack

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from . import Carrel, CarrelError, Computer, InvalidRequest, ServerUnavailable, Snapshot
from ._computer import Source
from ._result import Json
from ._stdio import find_server
from .types import StartOptions

T = TypeVar("T")

RESOURCE = "carrel"
_COMPUTERS_PER_CPU = 2
_MOST_COMPUTERS = 4096  # that a server takes; the pool's capacity is the real cap
_TRIES = 3
_SERVER_PATIENCE_S = 120
_SURVEY_EVERY_S = 5
_ROOM_PAUSE_S = 0.02

_log = logging.getLogger(__name__)


class _Server:
    """The actor."""

    def serve(self, address: str, token: str, settings: Mapping[str, str]) -> str:
        env = {"CARREL_MAX_COMPUTERS": str(_MOST_COMPUTERS), **os.environ, **settings}
        host = f"[{address}]" if ":" in address else address
        with tempfile.NamedTemporaryFile("w") as tokens:
            print(token, file=tokens, flush=True)
            # However this process ends, the server gets SIGINT, and closes its computers. In a
            # session of its own, it is spared when Ray kills a worker's process group.
            words = ["setpriv", "--pdeathsig", "INT", find_server(env)]
            words += ["--listen", f"{host}:0", "--token-file", tokens.name]
            self._process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                env=env,
                start_new_session=True,
            )
            assert self._process.stdout
            if not (announced := self._process.stdout.readline()):
                raise ServerUnavailable(
                    "carrel ended as it began. Ray's log of the actor says why."
                )
        return str(json.loads(announced)["url"])

    def stop(self) -> None:
        self._process.send_signal(signal.SIGINT)
        self._process.wait()


@dataclass
class _Node:
    address: str
    capacity: int
    actor: Any
    carrel: Carrel
    starting: int = 0

    @property
    def free(self) -> int:
        return self.capacity - self.starting - self.carrel.open_count

    def answers(self) -> bool:
        try:
            self.carrel.list()
        except ServerUnavailable:
            return False
        return True


def _capacities(nodes: list[Json]) -> dict[str, int]:
    is_declared = any(RESOURCE in node["Resources"] for node in nodes)
    resource, factor = (RESOURCE, 1) if is_declared else ("CPU", _COMPUTERS_PER_CPU)
    return {node["NodeID"]: int(node["Resources"].get(resource, 0) * factor) for node in nodes}


class Pool:
    """One actor and one server on each node. Threads may share a pool.

    A node takes as many computers as its Ray resource "carrel" says. If no node has that, each
    takes two for each processor. `env` has settings for the servers.
    """

    def __init__(self, address: str = "auto", *, env: Mapping[str, str] | None = None) -> None:
        self._settings = dict(env or {})
        self._nodes: dict[str, _Node] = {}
        self._known: set[str] = set()
        self._surveyed_at = 0.0
        self._placing, self._surveying = threading.Lock(), threading.Lock()
        self._closed = False
        self._owns_ray = not ray.is_initialized()
        if self._owns_ray:
            try:
                ray.init(address=address, logging_level=logging.WARNING)
            except (OSError, ValueError) as error:
                raise ServerUnavailable(f"Cannot join Ray at {address}: {error}") from error
        try:
            if faults := self._survey():
                raise ServerUnavailable(faults[0])
            if not self._nodes:
                raise InvalidRequest(f'No node has processors, or the resource "{RESOURCE}".')
        except BaseException:
            self.close()
            raise

    @property
    def capacity(self) -> int:
        return sum(node.capacity for node in list(self._nodes.values()))

    def _survey(self) -> list[str]:
        """Starts a server on each node that is new, and gives what went wrong."""
        alive = [node for node in ray.nodes() if node["Alive"]]
        capacities, launches, faults = _capacities(alive), [], []
        for node in alive:
            if capacities[key := node["NodeID"]] and key not in self._known:
                self._known.add(key)
                pinned = NodeAffinitySchedulingStrategy(key, soft=False)
                actor: Any = (
                    ray.remote(_Server).options(num_cpus=0, scheduling_strategy=pinned).remote()
                )
                address, token = node["NodeManagerAddress"], secrets.token_hex(24)
                serving = actor.serve.remote(address, token, self._settings)
                launches.append((key, address, token, actor, serving))
        for key, address, token, actor, serving in launches:
            try:
                url = ray.get(serving, timeout=_SERVER_PATIENCE_S)
            except RayError as error:
                faults.append(f"No server on {address}: {getattr(error, 'cause', error)}")
                ray.kill(actor)
                continue
            carrel = Carrel(url, token=token, progress=False)
            self._nodes[key] = _Node(address, capacities[key], actor, carrel)
        self._surveyed_at = time.monotonic()
        return faults

    def _reserve(self) -> _Node:
        """Waits for room, and takes it on the node that has the largest share free."""
        while not self._closed:
            with self._placing:
                nodes = list(self._nodes.values())
                node = max(nodes, key=lambda each: each.free / each.capacity, default=None)
                if node and node.free > 0:
                    node.starting += 1
                    return node
            with self._surveying:
                if not self._nodes or time.monotonic() > self._surveyed_at + _SURVEY_EVERY_S:
                    for fault in self._survey():
                        _log.warning("%s", fault)
                if not self._nodes:
                    raise ServerUnavailable("Every node of the pool is lost.")
            time.sleep(_ROOM_PAUSE_S)
        raise ServerUnavailable("This pool is closed.")

    def _drop_if_lost(self, node: _Node) -> bool:
        if self._closed or node.answers():
            return False
        with self._placing:
            keys = [key for key, each in self._nodes.items() if each is node]
            for key in keys:
                del self._nodes[key]
        for key in keys:
            _log.warning("The node %s is lost. Its episodes run again elsewhere.", node.address)
            ray.kill(node.actor)
            node.carrel.close()
            self._known.discard(key)  # if only its server died, it gets a new one
        return True

    def _place(self, work: Callable[[Computer], T], source: Source, options: StartOptions) -> T:
        if isinstance(source, Snapshot):
            raise InvalidRequest("A snapshot stays on its node. Use computer.fork() instead.")
        tries_left = _TRIES
        while True:
            node = self._reserve()
            try:
                try:
                    computer = node.carrel.start(source, **options)
                finally:
                    with self._placing:
                        node.starting -= 1
                return work(computer)
            except Exception:  # an agent may have wrapped the loss in an error of its own
                tries_left -= 1
                if not self._drop_if_lost(node) or not tries_left:
                    raise

    def start(self, source: Source, **options: Unpack[StartOptions]) -> Computer:
        """Starts a computer where there is most room, and waits for room if there is none."""
        return self._place(lambda computer: computer, source, options)

    def run(
        self, episode: Callable[[Computer], T], source: Source, **options: Unpack[StartOptions]
    ) -> T:
        """Calls `episode` with a new computer, and again with another if its node is lost."""

        def whole(computer: Computer) -> T:
            with computer:
                return episode(computer)

        return self._place(whole, source, options)

    def close(self) -> None:
        """Ends every server, with its computers."""

        def stop(node: _Node) -> None:
            node.carrel.close()
            with suppress(RayError, CarrelError):
                ray.get(node.actor.stop.remote(), timeout=_SERVER_PATIENCE_S)
            ray.kill(node.actor)

        self._closed = True
        with self._surveying, ThreadPoolExecutor(32) as threads:
            nodes, self._nodes = self._nodes, {}
            list(threads.map(stop, nodes.values()))
        if self._owns_ray:
            ray.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
