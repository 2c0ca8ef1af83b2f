"""A Ray cluster on this machine, for the benchmark and the tests. It needs root.

Each node has a network namespace of its own, with no route out. Ray's look-ups of cloud metadata
and of a public address are turned off besides. Nodes are stopped by their process ids.
"""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from . import processes

PORT = 6379
PATIENCE_S = 180


class Node:
    def __init__(self, stack: ExitStack, folder: Path, number: int, env: Mapping[str, str]) -> None:
        self.address = f"10.77.0.{number}"
        self.run_dir = folder / f"run-{number}"
        self.log = folder / f"ray-{number}.log"
        self.env = {**env, "NODE_ADDRESS": self.address, "CARREL_RUN_DIR": str(self.run_dir)}
        self.ray: subprocess.Popen[bytes] | None = None
        holding = ["unshare", "--net", "--uts", "sh", "-c", "echo; exec cat"]
        pipe = subprocess.PIPE
        self.holder = stack.enter_context(subprocess.Popen(holding, stdin=pipe, stdout=pipe))
        assert self.holder.stdout
        if not self.holder.stdout.readline():
            raise OSError("cannot make a network namespace")
        stack.callback(self.stop)
        subprocess.run(self.inside("hostname", "localhost"), check=True)  # needs no resolver
        self.ip("link set lo up")

    def inside(self, *words: object) -> list[str]:
        return ["nsenter", "--target", str(self.holder.pid), "--net", "--uts", *map(str, words)]

    def ip(self, *commands: str) -> None:
        script = "\n".join(commands).encode()
        subprocess.run(self.inside("ip", "-batch", "-"), input=script, check=True)

    def start_ray(self, python: Path, *options: str) -> None:
        words = [python.with_name("ray"), "start", "--block", "--disable-usage-stats", *options]
        words += [f"--node-ip-address={self.address}", "--num-gpus=0", "--num-cpus=0"]
        words += ["--object-store-memory=100000000"]
        with self.log.open("wb") as log:
            self.ray = subprocess.Popen(self.inside(*words), env=self.env, stdout=log, stderr=log)

    def await_ray(self) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while "Ray runtime started" not in self.log.read_text():
            if not self.ray or self.ray.poll() is not None or time.monotonic() > deadline:
                raise OSError(f"Ray did not start: {self.log.read_text()[-2000:]}")
            time.sleep(0.1)

    def pids(self) -> list[int]:
        """Of all in its namespaces, orphans too, less the holder."""
        own, found = os.readlink(f"/proc/{self.holder.pid}/ns/net"), []
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(OSError):
                if pid != self.holder.pid and os.readlink(f"/proc/{pid}/ns/net") == own:
                    found.append(pid)
        return found

    def attempts_to_leave(self) -> int:
        """How often anything asked for an address to which there is no route."""
        lines = Path(f"/proc/{self.holder.pid}/net/snmp").read_text().splitlines()
        return int(dict(zip(lines[0].split(), lines[1].split(), strict=True))["OutNoRoutes"])

    def kill(self) -> None:
        """As a crash of the node's Ray."""
        [raylet] = [pid for pid in self.pids() if processes.name(pid) == "raylet"]
        os.kill(raylet, signal.SIGKILL)

    def stop(self) -> None:
        if self.ray:
            self.ray.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.ray.wait(30)
        for pid in self.pids():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        if self.ray:
            self.ray.wait()


@contextmanager
def cluster(python: Path, env: Mapping[str, str], *capacities: int) -> Iterator[list[Node]]:
    """Gives the head, which takes no computer, and then a worker for each capacity."""
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix="ray-", dir="/tmp"))  # short, for sockets
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        # With this file Ray takes itself to be configured, and asks no cloud's metadata address.
        (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
        shared = {
            "CARREL_CACHE_DIR": str(Path.home() / ".cache/carrel"),
            **env,
            "HOME": str(folder),
            "PYTHONPATH": f"{Path(__file__).with_name('ray_site')}:{env['PYTHONPATH']}",
            "RES_OPTIONS": "attempts:0",  # or Ray asks the host's resolver for its own name
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.urandom(32).hex(),
            "RAY_ADDRESS": f"10.77.0.1:{PORT}",
        }
        head, *workers = [Node(stack, folder, n + 1, shared) for n in range(len(capacities) + 1)]
        head.ip(
            "link add hub type bridge", f"addr add {head.address}/24 dev hub", "link set hub up"
        )
        for number, worker in enumerate(workers):
            pair = f"link add to{number} type veth peer name wire netns {worker.holder.pid}"
            head.ip(pair, f"link set to{number} master hub up")
            worker.ip(f"addr add {worker.address}/24 dev wire", "link set wire up")
        options = [f"--port={PORT}", "--include-dashboard=false", f"--temp-dir={folder}/t"]
        head.start_ray(python, "--head", *options)
        head.await_ray()
        for worker, capacity in zip(workers, capacities, strict=True):
            resources = json.dumps({"carrel": capacity})
            worker.start_ray(python, f"--address={head.address}:{PORT}", f"--resources={resources}")
            worker.await_ray()  # two that start at once may pick one name for their sockets
        yield [head, *workers]
