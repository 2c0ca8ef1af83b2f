"""What a remote client may reach: its own files and ports, and nothing of the server's."""

import hashlib
import io
import json
import os
import select
import socket
import tarfile
import urllib.request

import pytest
from harness import ToolError, apps, debian, failed_start, made_bundles, tasks, wait_until
from harness.cache import SHARED
from harness.remote import ALICE, names, packed, read_answer
from test_ports import echoing
from websockets.sync.client import connect

MIB = 1 << 20
COPY = "copy_build_computer_files"
NOT_YOURS = "which a remote client may not name"
NOT_PUBLIC = "is not a public address"


def test_files_and_folders_go_up_in_out_and_down(listener):
    alice = listener.alice
    computer, content = alice.start(apps.MOUSEPAD), os.urandom(5 * MIB + 1)
    path = alice.upload(content)
    assert (
        computer.call(COPY, direction="in", host_path=path, computer_path="a/b")["host_path"]
        == path
    )
    folder = alice.upload(debian.tar_of({"c": "text"}, "gz"), "?unpack")
    computer.call(COPY, direction="in", host_path=folder, computer_path="a")
    assert (
        computer.call(COPY, direction="out", host_path="año 1", computer_path="a")["host_path"]
        == "/files/año 1"
    )
    assert alice.download("/files/a%C3%B1o%201/b") == content
    assert names(alice.download("/files/a%C3%B1o%201")) == ["b", "c"]
    for name in ("/files/saved.tar.gz", "saved"):
        saved = computer.call("save_build_computer", path=name)["path"]
        assert alice.start(apps.bundle(alice.upload(alice.download(saved)))).read("a/c") == "text"
    assert alice.download(alice.upload(b"")) == b""
    for each in alice.files():
        assert alice.request("DELETE", urllib.request.quote(each)).status == 200
    assert alice.request("GET", "/files").json()["used_bytes"] == 0
    assert alice.request("GET", path).status == 404


@pytest.mark.slow
def test_a_task_is_captured_exported_and_proved_with_no_file_of_the_servers(forking, tmp_path):
    alice = forking(listen=True).alice
    tasks.editor(tmp_path, add_milk=tasks.ADD_MILK)
    computer = alice.start(apps.bundle(alice.upload(packed(tmp_path))))
    capture = tasks.Capture(computer)
    capture.mark("seed")
    capture.do(tasks.adding("tea\n"), "end")
    task = tasks.named(capture.stop()["draft"], "add-tea")
    assert NOT_YOURS in tasks.refusal(
        computer,
        "export_build_environment",
        tasks=[{"task": task}],
        directory=str(tmp_path / "out"),
    )
    assert capture.export("exported", task)["directory"] == "/files/exported"
    assert "checks/add-tea.json" in names(alice.download("/files/exported"))
    proof = alice.call("prove_build_task", bundle="/files/exported", task="add-tea", runs=1)
    assert proof["tasks"][0]["solved"] == 1


def naming(computer, path):
    """Each way for a path to reach the server."""
    install = {
        "kind": "apt_repository",
        "package": "a1",
        "uri": "http://repository.invalid/",
        "suite": "./",
        "key_file": path,
    }
    own = {"computer_id": computer.id}
    return [
        ("start_build_computer", {"source": apps.bundle(path)}),
        ("start_build_computer", {"source": json.dumps(apps.installing("a", install))}),
        ("prove_build_task", {"bundle": path}),
        (COPY, {**own, "direction": "in", "host_path": path, "computer_path": "in"}),
        (COPY, {**own, "direction": "out", "host_path": path, "computer_path": "out"}),
        ("save_build_computer", {**own, "path": path}),
        ("export_build_environment", {**own, "directory": path, "tasks": [{"task": {}}]}),
        ("check_build_task", {**own, "stage": "seed", "directory": path}),
    ]


def assert_closed(client, computer, paths):
    for path in map(str, paths):
        for tool, arguments in naming(computer, path):
            with pytest.raises(ToolError, match=NOT_YOURS):
                client.call(tool, **arguments)


def test_no_argument_names_a_file_of_the_servers(servers, tmp_path):
    tasks.editor(tmp_path / "bundle")
    listener = servers(
        listen=True, cwd=tmp_path, env={"HOME": tmp_path, "CARREL_CACHE_DIR": SHARED}
    )
    alice = listener.alice
    his = next(listener.state_dir.glob(f"owners/*{listener.bob.upload(b'his')}"))
    sideways = f"../../{his.parents[1].name}/files/{his.name}"
    hers = next(listener.state_dir.glob(f"owners/*{alice.upload(b'hers')}"))
    (hers.parent / "link").symlink_to(tmp_path)
    paths = [
        tmp_path / "bundle",
        tmp_path / "new",
        "~/new",
        "..",
        "/files",
        "/files/",
        his,
        sideways,
        f"/files/{sideways}",
        "link/bundle",
        "link/new",
        ".hidden",
    ]
    computer = alice.start(apps.MOUSEPAD)
    assert_closed(alice, computer, paths)
    assert "No such file" in failed_start(alice, apps.bundle("bundle")).message
    for path in [
        sideways,
        sideways.replace("/", "%2f").replace(".", "%2e"),
        f"/{his}",
        "link",
        "",
        ".",
        f"{hers.name}%00",
    ]:
        assert [alice.request(method, f"/files/{path}").status for method in ("GET", "DELETE")] == [
            404,
            404,
        ], path
    assert os.listdir(tmp_path) == ["bundle"]

    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        archive.add(hers.parent / "link", "out")
    refused = alice.request("PUT", "/files?unpack", content.getvalue())
    assert refused.status == 400 and "out" in refused.message


def test_the_operator_may_allow_folders_but_never_other_owners(servers, tmp_path):
    allowed, closed = tmp_path / "allowed", tmp_path / "closed"
    debian.write_files(closed, {"file": "text"})
    listener = servers(
        listen=True, env={"CARREL_HOST_DIRS": allowed, "CARREL_STATE_DIR": allowed / "deep/state"}
    )
    alice = listener.alice
    computer = alice.start(tasks.editor(allowed / "bundle"))
    computer.call(COPY, direction="out", host_path=str(allowed / "list"), computer_path=tasks.LIST)
    assert (allowed / "list").read_text() == tasks.SEED[tasks.LIST]
    (allowed / "link").symlink_to(closed)
    his = next(listener.state_dir.glob(f"owners/*{listener.bob.upload(b'his')}"))
    assert_closed(
        alice,
        computer,
        [closed / "file", allowed / "../closed/file", allowed / "link/file", his, allowed / "deep"],
    )


def test_the_quota_holds_for_every_way_in(servers):
    listener = servers(listen=True, env={"CARREL_OWNER_FILES_MIB": 4})
    alice = listener.alice
    computer = alice.start(apps.MOUSEPAD)
    promise = alice.head("PUT", "/files", {"Content-Length": 3 * MIB, "Expect": "100-continue"})
    with alice.send(promise) as link:
        assert b" 100 " in link.recv(100)
        link.sendall(bytes(MIB))
        assert "CARREL_OWNER_FILES_MIB" in alice.request("PUT", "/files", bytes(2 * MIB)).message
    wait_until(lambda: not list(listener.state_dir.glob("owners/*/files/.upload-*")))
    assert alice.files() == [], "one that was cut off is not kept"

    path = alice.upload(bytes(3 * MIB))
    chunked = alice.head("PUT", "/files", {"Transfer-Encoding": "chunked"})
    with alice.send(chunked + (b"100000\r\n" + bytes(MIB) + b"\r\n") * 2) as link:
        assert read_answer(link).status == 413
    assert (
        alice.request("PUT", "/files?unpack", debian.tar_of({"a": "x" * 2 * MIB}, "gz")).status
        == 413
    )
    computer.run("sh", "-c", "head -c 2000000 /dev/urandom >large")
    out = {"direction": "out", "host_path": "large", "computer_path": "large"}
    with pytest.raises(ToolError, match="quota") as caught:
        computer.call(COPY, **out)
    assert caught.value.code == "resource_constraint" and alice.files() == [path]
    listener.bob.upload(bytes(4 * MIB))
    alice.request("DELETE", path)
    wait_until(lambda: not list(listener.state_dir.glob("owners/*/files/.upload-*")))
    computer.call(COPY, **out)

    next(listener.state_dir.glob("owners/*/files/large")).write_bytes(os.urandom(5 * MIB))
    assert "quota" in failed_start(alice, record=True).message


def test_no_download_reaches_the_servers_network(cache, servers, site, tmp_path):
    alice = servers(listen=True, env=cache.env).alice
    package = debian.Package()
    install = site.package_file(package)
    for host in ("127.0.0.1", "localhost"):
        source = apps.installing(
            package.name, {**install, "url": install["url"].replace("127.0.0.1", host)}
        )
        assert NOT_PUBLIC in failed_start(alice, source).message
    secure = {**install, "url": install["url"].replace("http:", "https:")}
    for each in (
        secure,
        {**install, "kind": "appimage"},
        {**install, "kind": "tarball", "program": "a"},
    ):
        assert NOT_PUBLIC in failed_start(alice, apps.installing(package.name, each)).message
    app = made_bundles.app(install={"downloads": [{**site.download("a", b"text"), "to": "a"}]})
    assert (
        NOT_PUBLIC
        in failed_start(
            alice, apps.bundle(alice.upload(packed(made_bundles.write(tmp_path / "b", a=app))))
        ).message
    )
    assert site.requests == []


def test_an_allowed_address_serves_but_cannot_redirect_to_another(cache, servers, site, tmp_path):
    with debian.serving(tmp_path / "trusted.pem") as secure:
        env = {
            **cache.env,
            "CARREL_DOWNLOAD_ALLOW": "127.0.0.1/32",
            "SSL_CERT_FILE": tmp_path / "trusted.pem",
        }
        alice = servers(listen=True, env=env).alice

        def source(*downloads):
            rows = [{**each, "to": f"file{at}"} for at, each in enumerate(downloads)]
            app = made_bundles.app(install={"downloads": rows})
            return apps.bundle(alice.upload(packed(made_bundles.write(tmp_path / "b", a=app))))

        moved = {**secure.download("moved", b"one"), "url": f"{site.url}/moved"}
        with socket.create_server(("127.0.0.2", 0)) as unlisted:
            site.elsewhere = f"http://127.0.0.2:{unlisted.getsockname()[1]}/"
            assert f"127.0.0.2 {NOT_PUBLIC}" in failed_start(alice, source(moved)).message
            assert not select.select([unlisted], [], [], 0)[0]
        site.elsewhere = f"{secure.url}/"
        computer = alice.start(source(moved, site.download("plain", b"two")))
        assert [computer.read(f"/opt/agentenv/apps/a/file{at}") for at in (0, 1)] == ["one", "two"]


@pytest.mark.slow
def test_a_private_repository_serves_only_if_it_is_allowed(cache, servers, site, signer):
    package = debian.Package(Depends="hello")  # which comes from the host's mirror
    install = {**site.repository(signer, package), "package": package.name}

    def source(client):
        return apps.installing(
            package.name, {**install, "key_file": client.upload(signer.gpg("--export"))}
        )

    alice = servers(listen=True, env=cache.env).alice
    assert NOT_PUBLIC in failed_start(alice, source(alice)).message and site.requests == []
    alice = servers(listen=True, env={**cache.env, "CARREL_DOWNLOAD_ALLOW": "127.0.0.1"}).alice
    assert alice.start(source(alice)).run("hello")["exit_code"] == 0


def test_a_forwarded_port_is_its_owners_alone_and_never_sees_the_token(listener, tmp_path):
    alice = listener.alice
    echoing(tmp_path)
    computer = alice.start(apps.bundle(alice.upload(packed(tmp_path))), ports=[7000, 7001, 8000])
    top = f"/ports/{computer.id}"
    assert computer.started["ports"]["7000"] == f"http://{listener.authority}{top}/7000"
    raw = {"Connection": "Upgrade", "Upgrade": "tcp"}
    with (
        alice.send(alice.head("GET", f"{top}/7000", raw) + b"early") as link,
        link.makefile("rb") as answer,
    ):
        assert b" 101 " in answer.readline() and any(line == b"\r\n" for line in answer)
        assert answer.read(10) == b"helloearly"
        for _ in range(40):
            link.sendall(content := os.urandom(100_000))
            assert answer.read(len(content)) == content
    assert listener.bob.request("GET", f"{top}/7000", headers=raw).status == 404
    assert [alice.request("GET", f"{top}/{port}/").status for port in (7001, 7006, "x")] == [
        502,
        404,
        404,
    ]

    # It answers with all that it was sent, once that has ended in a full stop, and would go on.
    mirror = """
    use IO::Socket::IP; $listener = IO::Socket::IP->new(LocalPort => 8000, Listen => 9) or die;
    while ($client = $listener->accept) { $all = "";
        1 while $all !~ /\\.(\\r\\n0\\r\\n\\r\\n)?\\z/ && sysread $client, $all, 65536, length $all;
        print $client "HTTP/1.1 201 Made\\r\\nConnection: keep-alive\\r\\n",
            "Content-Length: ${\\length $all}\\r\\n\\r\\n$all";
        open $rest, ">>", "rest"; print {$rest} readline $client; close $rest; close $client }
    """
    computer.run("perl", "-e", mirror, background=True)
    wait_until(lambda: alice.request("POST", f"{top}/8000", b".").status == 201)
    content = os.urandom(MIB).hex().encode() + b"."
    first = alice.encode("POST", f"{top}/8000/a%20b?c=d", content, {"X-Own": "kept"})
    with alice.send(first + alice.encode("GET", "/files")) as link:
        answer = read_answer(link)
    head, _, body = answer.body.partition(b"\r\n\r\n")
    assert (
        head.startswith(b"POST /a%20b?c=d HTTP/1.1\r\nHost: 127.0.0.1:8000\r\n")
        and b"X-Own: kept" in head
    )
    assert hashlib.sha256(body).digest() == hashlib.sha256(content).digest()
    assert answer.headers["Connection"] == "close" and ALICE.encode() not in head
    chunked = (
        alice.head("PUT", f"{top}/8000", {"Transfer-Encoding": "chunked"})
        + b"3\r\nab.\r\n0\r\n\r\n"
    )
    with alice.send(chunked) as link:
        assert b"\r\n\r\n3\r\nab." in read_answer(link).body
    assert ALICE not in computer.read("rest")


@pytest.mark.slow
def test_chromium_is_driven_by_a_websocket_through_the_server(listener):
    alice = listener.alice
    computer = alice.start(apps.CHROMIUM, ports=[9222])
    computer.act(
        "launch",
        arguments=["--remote-debugging-port=9222", "--user-data-dir=/tmp/profile", "about:blank"],
    )
    page = next(
        each
        for each in json.loads(alice.download(f"/ports/{computer.id}/9222/json"))
        if each["type"] == "page"
    )
    url = f"{computer.started['ports']['9222'].replace('http', 'ws', 1)}/devtools/page/{page['id']}"
    with connect(url, proxy=None, additional_headers={"Authorization": f"Bearer {ALICE}"}) as link:
        link.send(
            json.dumps(
                {
                    "id": 1,
                    "method": "Runtime.evaluate",
                    "params": {"expression": "'x'.repeat(900000)"},
                }
            )
        )
        assert json.loads(link.recv())["result"]["result"]["value"] == "x" * 900_000
