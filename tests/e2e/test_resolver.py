"""Names are found whatever the host's /etc/resolv.conf is. The DNS server and the web server are
made here, on the loopback of a network namespace that has nothing else."""

import ctypes
import os
import shutil
import socket
import socketserver
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness import BUILD, apps, debian, failed_start, need
from harness.cache import helper, write_bundle

CLONE_NEWNET = 0x40000000
NAME = "mirror.test"
STUB = "/run/systemd/resolve/stub-resolv.conf"

# Each is the address of the only DNS server, and what makes the host. `name` writes its settings.
KINDS = {
    "systemd-resolved": ("127.0.0.53", f"name {STUB}; ln -s ..{STUB} /etc/resolv.conf"),
    "links through /run": (
        "127.0.0.54",
        "name /run/a/b; ln -s a/b /run/link; ln -s /var/run/link /etc/resolv.conf",
    ),
    "link elsewhere": ("127.0.0.55", "name /mnt/wsl/names; ln -s /mnt/wsl/names /etc/resolv.conf"),
    "file": ("127.0.0.11", "name /etc/resolv.conf"),
    "empty": ("127.0.0.1", "touch /etc/resolv.conf"),
    "dangling link": ("127.0.0.1", f"ln -s {STUB} /etc/resolv.conf"),
    "missing": ("127.0.0.1", "true"),
}
HOST = """
set -e
address=$0
name() { mkdir -p "$(dirname "$1")"; echo "nameserver $address" >"$1"; }
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /mnt
mkdir /run/upper /run/work
mount -t overlay -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work overlay /etc
rm -f /etc/resolv.conf
"""


class Answerer(socketserver.BaseRequestHandler):
    """NAME is 127.0.0.1, and no other name has an address."""

    def handle(self):
        query, link = self.request
        question = query[12 : query.index(b"\0", 12) + 5]
        known = question == b"\6mirror\4test\0\0\1\0\1"
        header = query[:2] + b"\x81\x80\0\1\0" + bytes([known]) + bytes(4)
        record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton("127.0.0.1")
        link.sendto(header + question + record * known, self.client_address)


@pytest.fixture(params=KINDS)
def host(request):
    """The command of a server on such a host, and a site that it can reach only by NAME."""
    need(os.geteuid() == 0, "root, to make namespaces", could_have=False)
    address, making = KINDS[request.param]
    with ThreadPoolExecutor(1) as thread, ExitStack() as stack:

        def serve():
            assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0  # for this thread alone
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            dns = stack.enter_context(socketserver.UDPServer((address, 53), Answerer))
            threading.Thread(target=dns.serve_forever, args=[0.02], daemon=True).start()
            stack.callback(dns.shutdown)
            return threading.get_native_id(), stack.enter_context(debian.serving())

        inside, site = thread.submit(serve).result()
        site.url = site.url.replace("127.0.0.1", NAME)
        script = f'{HOST}{making}\nexec "$@"'
        enter = ["nsenter", "-t", inside, "--net", "unshare", "--mount"]
        yield [*enter, "sh", "-c", script, address, BUILD / "carrel"], site


def test_the_build_of_a_base_finds_its_mirror(empty_cache, host, servers):
    command, site = host
    failed_start(servers(env=empty_cache.env | {"CARREL_APT_MIRROR": site.url}, command=command))
    assert [path for path in site.requests if path.endswith("/InRelease")]


def test_a_download_finds_its_site(cache, host, servers):
    command, site = host
    install = site.package_file(debian.Package())
    site.files.clear()  # which ends the build there
    server = servers(env=cache.env | {"CARREL_APT_MIRROR": site.url}, command=command)
    failed_start(server, apps.installing("app", install))
    assert site.requests


def test_outbound_finds_names(host, servers, tmp_path):
    need(all(map(shutil.which, ["nft", "slirp4netns"])), "nft and slirp4netns")
    bundle = write_bundle(tmp_path, bare={})
    assert helper("prepare", bundle, env={"CARREL_PROVIDER": "local"}).returncode == 0
    computer = servers(command=host[0]).start(apps.bundle(bundle), network="outbound")
    assert computer.run("getent", "hosts", NAME)["stdout"].split() == ["127.0.0.1", NAME]
