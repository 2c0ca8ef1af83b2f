"""A server on one host and curl on another, over TLS; and nginx in front of a server."""

import json
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from harness import ROOT, Reply, apps, descendants, forks, need, tasks, wait_until
from harness.host import FORKING
from harness.remote import ALICE, names, packed, rpc, sdk_client
from test_ports import echoing

# Of a range for documentation. They exist only in namespaces that have no other link.
SERVER, CLIENT = "198.51.100.1", "198.51.100.2"


@contextmanager
def host():
    """Yields the words that run a command in a new network namespace."""
    with subprocess.Popen(
        ["unshare", "--net", "sh", "-c", "echo; exec cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        need(holder.stdout.readline(), "network namespaces", could_have=False)
        yield ["nsenter", "--net", "--target", str(holder.pid)]


def ip(on, words):
    subprocess.run([*on, "ip", *words.split()], check=True)


@pytest.fixture
def hosts():
    need(os.getuid() == 0, "root, to link network namespaces")
    with host() as near, host() as far:
        ip(near, f"link add wire type veth peer name wire netns {far[-1]}")
        for on, address in [(near, SERVER), (far, CLIENT)]:
            ip(on, f"address add {address}/24 dev wire")
            ip(on, "link set wire up")
            ip(on, "link set lo up")
        yield near, far


class Curl:
    def __init__(self, on, url, certificate):
        self.top = url.removesuffix("/mcp")
        self.words = [
            *on,
            "curl",
            "--silent",
            "--show-error",
            "--fail-with-body",
            "--noproxy",
            "*",
            "--cacert",
            certificate,
            "--oauth2-bearer",
            ALICE,
        ]

    def __call__(self, path, *options, content=None) -> bytes:
        return subprocess.check_output([*self.words, *options, self.top + path], input=content)

    def call(self, tool, *options, **arguments) -> Reply:
        body, headers = rpc("tools/call", {"name": tool, "arguments": arguments})
        given = [f"-H{name}: {value}" for name, value in headers.items()]
        return Reply(json.loads(self("/mcp", "--data-binary", body, *given, *options))["result"])


def test_an_episode_from_another_host_over_a_link_that_is_cut(hosts, forking, tmp_path):
    need(shutil.which("curl"), "curl")
    near, far = hosts
    bundle = tasks.editor(tmp_path / "bundle", add_milk=tasks.ADD_MILK)
    forking().start(bundle).close()  # the server's host has no way to build an image
    certificate, key = tmp_path / "certificate", tmp_path / "key"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    making += f" -subj /CN=test -addext subjectAltName=IP:{SERVER}"
    subprocess.run(
        [*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    listener = forking(
        listen=True,
        host=SERVER,
        command=[*near, FORKING / "carrel"],
        options=["--tls-cert", certificate, "--tls-key", key],
    )
    curl = Curl(far, listener.url, certificate)

    large = os.urandom(20 << 20)
    assert curl(json.loads(curl("/files", "-T-", content=large))["path"]) == large
    path = json.loads(curl("/files", "-T-", content=packed(tmp_path / "bundle")))["path"]
    started = curl.call(
        "start_build_computer", source=apps.bundle(path), task="add-milk", record=True
    )
    assert started["agent"]["url"] == listener.url == f"https://{SERVER}:{listener.port}/mcp"
    first = {"computer_id": started["computer_id"]}
    kept = curl.call("snapshot_build_computer", **first)["snapshot_id"]
    second = {
        "computer_id": curl.call("start_build_computer", source=forks.copy_of(kept))["computer_id"]
    }

    wait = {
        **second,
        "argv": ["sh", "-c", "echo >>/tmp/count; sleep 600; wc -l </tmp/count"],
        "request_key": "once",
    }
    with ThreadPoolExecutor(1) as pool:
        lost = pool.submit(curl.call, "run_on_build_computer", **wait)
        sleeper = wait_until(
            lambda: [pid for pid, argv in listener.processes().items() if argv == ["sleep", "600"]]
        )
        ip(far, "link set wire down")
        callers = [pid for pid, argv in descendants(os.getpid()).items() if argv[:1] == ["curl"]]
        for pid in callers + sleeper:
            os.kill(pid, 9)
        assert lost.exception()
    ip(far, "link set wire up")
    assert (
        curl.call("run_on_build_computer", "--retry", "9", "--retry-all-errors", **wait)["stdout"]
        == "1\n"
    )

    curl.call("batch_on_build_computer", **first, steps=tasks.adding("milk\n"))
    assert [curl.call("check_build_task", **each)["reward"] for each in (first, second)] == [1, 0]
    evidence = curl(curl.call("close_build_computer", **first)["evidence"])
    assert any(name.endswith("trajectory.jsonl") for name in names(evidence))


NGINX = """
daemon off; master_process off; pid {folder}/pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder};
    server {{
        listen 127.0.0.1:{port};
        {location}
    }}
}}
"""


def test_nginx_in_front_as_the_guide_has_it(listener, tmp_path):
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    need(program, "nginx")
    location = (ROOT / "docs/guide/server.md").read_text().split("```nginx")[1].split("```")[0]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "conf").write_text(
        NGINX.format(
            folder=tmp_path, port=port, location=location.replace(":8700", f":{listener.port}")
        )
    )
    listener.port, listener.authority = port, f"localhost:{port}"
    alice, url = listener.alice, f"http://localhost:{port}/mcp"
    with ExitStack() as stack:
        nginx = stack.enter_context(
            subprocess.Popen([program, "-e", "stderr", "-c", tmp_path / "conf"])
        )
        stack.callback(nginx.terminate)
        wait_until((tmp_path / "pid").exists)
        content = os.urandom(8 << 20)
        assert alice.download(alice.upload(content)) == content
        echoing(tmp_path / "bundle")
        computer = alice.start(apps.bundle(alice.upload(packed(tmp_path / "bundle"))), ports=[7000])
        assert computer.started["agent"]["url"] == url
        with (
            alice.send(
                alice.head(
                    "GET", f"/ports/{computer.id}/7000", {"Connection": "Upgrade", "Upgrade": "tcp"}
                )
            ) as link,
            link.makefile("rb") as answer,
        ):
            assert any(line == b"\r\n" for line in answer) and answer.read(5) == b"hello"

        async def on_progress(*_):
            for pid, argv in listener.processes().items():
                if argv == ["sleep", "600"]:
                    os.kill(pid, 9)

        portal = stack.enter_context(start_blocking_portal())
        for mode in ("auto", "legacy"):
            client = sdk_client(stack, portal, url, ALICE, mode)
            arguments = {"computer_id": computer.id, "argv": ["sleep", "600"]}
            result = portal.call(
                lambda c=client, a=arguments: c.call_tool(
                    "run_on_build_computer", a, progress_callback=on_progress
                )
            )
            assert result.structured_content["exit_code"] == -9, "progress came while the call ran"
