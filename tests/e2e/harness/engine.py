"""This machine's Docker engine. Tests add to it and take away what they added, and nothing else."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import socket
import stat
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

from . import apps, host
from .cache import SHARED, helper
from .host import need

LABEL = "agentenv.sandbox"
# Given to the first build wherever a host has a secret, and looked for in its images.
SECRET = "s3cr3t-of-the-host"


def docker(*words, cli: Path | str = "docker", **options) -> str:
    return subprocess.check_output([cli, *map(str, words)], text=True, **options).strip()


def need_engine() -> Path:
    """The engine's socket."""
    found = shutil.which("docker") and subprocess.run(["docker", "version"], capture_output=True)
    need(found and found.returncode == 0, "a Docker engine")
    address = docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
    need(address.startswith("unix://"), "a Docker engine on this machine")
    return Path(address.removeprefix("unix://"))


def containers(sandbox_id: str) -> list[str]:
    return docker("ps", "-aq", "--filter", f"label={LABEL}={sandbox_id}").split()


def pause(computer) -> None:
    """A pause that catches `docker exec` half way can deadlock the whole engine, so none may."""
    [container] = containers(computer.started["sandbox_id"])
    pid = computer.pid_of("carrel-helper")

    def calm():
        if host.stat(pid)[0] != "T":
            return False
        relays = [row for row in docker("top", container).splitlines() if row.endswith(" relay")]
        return len(host.descendants(pid)) == len(relays) + 1  # the one is `docker run`

    os.kill(pid, signal.SIGSTOP)
    try:
        host.wait_until(calm, "the relays to come to rest")
        docker("pause", container)
    finally:
        os.kill(pid, signal.SIGCONT)


def succeed(*words, env=None) -> str:
    done = helper(*words, env=env)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def cli_with(folder: Path, real: Path | str = "docker", **verbs: str) -> Path:
    """A Docker CLI that runs these lines of shell for some verbs. $docker is the real one."""
    cases = "".join(f"{verb}) {line} ;;\n" for verb, line in verbs.items())
    path = folder / "docker"
    path.write_text(
        f"#!/bin/sh\ndocker={shlex.quote(shutil.which(str(real)))}\n"
        f'case $1 in\n{cases}*) exec "$docker" "$@" ;;\nesac\n'
    )
    path.chmod(0o755)
    return path


class Base:
    """The local provider's base, which mmdebstrap made, to stand for the registry's image."""

    def __init__(self):
        succeed("prepare", json.dumps({"source": apps.MOUSEPAD, "provider": "local"}))
        rows = json.loads(helper("images", "--json").stdout)
        local = [row for row in rows if row["provider"] == "local"]
        top = max(
            (row for row in local if row["content"] == "the desktop"), key=lambda r: r["used"]
        )
        self.name, self.image = top["base"], top["base"].replace("-", ":")
        self.release = Path(SHARED, "layers", top["parent"], "fs")
        self.desktop = Path(SHARED, "layers", top["parent"], top["id"], "fs")


def import_command(folder: Path, image: str, *layers: Path) -> str:
    """A line of shell that imports the overlay of those layers, bottom first."""
    # The files belong to subordinate ids, which an ordinary user can read only so.
    words = [] if os.getuid() == 0 else ["unshare", "--map-auto", "--map-root-user"]
    words += ["tar", "-c", "--owner=0", "--group=0", "--no-recursion"]
    seen, leaves = set(), set()
    for number, layer in enumerate(reversed(layers)):
        names = []
        for path in layer.rglob("*"):
            name = path.relative_to(layer)
            if name in seen or not leaves.isdisjoint(name.parents):
                continue
            seen.add(name)
            mode = path.lstat().st_mode
            if not stat.S_ISDIR(mode):
                leaves.add(name)
            if not stat.S_ISCHR(mode):  # which is how an overlay marks a removal
                names.append(f"./{name}\0")
        listing = folder / f"layer-{number}"
        listing.write_text("".join(names))
        words += ["-C", str(layer), "--null", "-T", str(listing)]
    return f'{shlex.join(words)} | "$docker" import - {image}'


@contextlib.contextmanager
def cache_with_mousepad(folder: Path, cli: Path | None = None) -> Iterator[dict]:
    """Gives the settings of a cache whose Docker images have Mousepad.

    No registry is asked: where the engine lacks the base, the pull is an import. That image has the
    desktop's packages already, which spares a minute of installing them.
    CARREL_TEST_DOCKER_CACHE names a cache to use and keep instead. `cli` is that of another engine.
    """
    engine = None if cli else f"unix://{need_engine()}"
    kept = None if cli else os.environ.get("CARREL_TEST_DOCKER_CACHE")
    cli = cli or Path(shutil.which("docker"))
    base = Base()
    had_base = docker("images", "-q", base.image, cli=cli)
    pull = "exit 1" if had_base else import_command(folder, base.image, base.release, base.desktop)
    env = {
        "CARREL_PROVIDER": "docker",
        "DOCKER_HOST": engine or "",
        "CARREL_BASE": base.name,
        "CARREL_CACHE_DIR": kept or folder / "cache",
        "REA_DOCKER_COMMAND": cli_with(folder, cli, pull=pull),
    }
    address = f"http://user:{SECRET}@127.0.0.1:1"
    (folder / "config.json").write_text(json.dumps({"proxies": {"default": {"ftpProxy": address}}}))
    (folder / "ca.crt").write_text(f"# {SECRET}\n")
    secrets = {
        "DOCKER_CONFIG": folder,
        "SSL_CERT_FILE": folder / "ca.crt",
        "PIP_INDEX_URL": address,
    }
    try:
        succeed("prepare", json.dumps(apps.MOUSEPAD), env=env | secrets)
        yield env | {"REA_DOCKER_COMMAND": cli}
    finally:
        if not kept:
            succeed("prune", env=env)
        if not kept and not had_base and docker("images", "-q", base.image, cli=cli):
            docker("rmi", base.image, cli=cli)


class Relay:
    """The engine, or another socket, at a TCP address on loopback. It can be cut off."""

    def __init__(self, socket_path=None):
        self._socket_path = socket_path or need_engine()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._links: list[socket.socket] = []
        self._lock = threading.Lock()
        self._cut = False
        self.address = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with contextlib.suppress(OSError):
            while client := self._listener.accept()[0]:
                with self._lock:
                    self._join(client)

    def _join(self, client):
        if self._cut:
            client.close()
            return
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        engine = socket.socket(socket.AF_UNIX)
        engine.connect(str(self._socket_path))
        self._links += [client, engine]
        for ends in ((client, engine), (engine, client)):
            threading.Thread(target=self._pump, args=ends, daemon=True).start()

    @staticmethod
    def _pump(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    def cut(self):
        with self._lock:
            self._cut = True
            while self._links:
                with self._links.pop() as link, contextlib.suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self._cut = False

    def close(self):
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
