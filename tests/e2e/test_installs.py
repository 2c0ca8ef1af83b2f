"""Each kind of install, and what is said when one goes wrong."""

import base64
import gzip
import os
import socket
import subprocess
import urllib.request
from contextlib import closing

import pytest
from harness import BUILD, apps, debian, failed_start, need, wait_until
from harness.cache import Cache, write_bundle
from harness.debian import ARCHITECTURE, OTHER_ARCHITECTURE, Package, Signer, tar_of

UBUNTU_KEYS = "/usr/share/keyrings/ubuntu-archive-keyring.gpg"
NODE = f"node-v24.22.1-linux-{'x64' if ARCHITECTURE == 'amd64' else 'arm64'}"


@pytest.fixture
def server(cache, servers):
    return servers(env=cache.env)


def arguments_of(computer, name):
    """Opens the entry, and gives what its program was passed."""
    assert computer.run("gtk-launch", name)["exit_code"] == 0
    return wait_until(lambda: computer.read(f"{name}.ran")).split()


def test_repository_needs_its_own_key_and_installs_offline(server, site, signer, tmp_path):
    reach = f"(: </dev/tcp/127.0.0.1/{site.server_port}) && echo online || echo offline"
    script = f"#!/bin/bash\n{{ {reach}; ls /run/build; }} > /usr/share/seen\n"
    # The base's archive has a newer "hello", and the only "tree".
    app = Package("hello", {"DEBIAN/postinst": script}, Version="0.1")
    install = {**site.repository(signer, app), "package": "hello", "extra_packages": ["tree"]}

    with closing(Signer()) as stranger:
        install["key_file"] = stranger.export(tmp_path / "other.gpg")
    error = failed_start(server, apps.installing("hello", install))
    assert "NO_PUBKEY" in error.message or "Missing key" in error.message
    assert "key" in error.message and install["uri"] in error.message

    install["key_file"] = signer.export(tmp_path / "right.asc", "--armor", "--export")
    computer = server.start(apps.installing("hello", install))
    assert arguments_of(computer, "hello") == ["--own"]
    assert computer.run("tree", "--version")["exit_code"] == 0
    assert computer.read("/usr/share/seen").split() == ["offline", "downloads", "in", "scratch"]
    assert computer.run("grep", "-rF", site.url, "/etc/apt")["exit_code"] == 1


def test_flat_repository_missing_entry_and_electron(server, cache, site, signer, tmp_path):
    app = Package()
    install = {**site.repository(signer, app, flat=True), "package": app.name}
    install["key_file"] = signer.export(tmp_path / "key.gpg")

    error = failed_start(server, apps.installing("misspelt", install))
    assert "no desktop entry misspelt.desktop" in error.message
    assert f"The entries that it added are: {app.name}." in error.message

    asked = len(site.requests)
    computer = server.start(apps.installing(app.name, install, electron=True))
    assert arguments_of(computer, app.name) == ["--no-sandbox", "--own"]
    assert arguments_of(server.start(apps.installing(app.name, install)), app.name) == ["--own"]
    assert len(site.requests) == asked, "the packages were fetched again"
    assert cache.unfinished() == []


def test_package_file_fails_by_cause_and_works_once_corrected(server, cache, site):
    # It needs "tree" without saying so, and names "hello", which the caller leaves out.
    app = Package(files={"DEBIAN/preinst": "#!/bin/sh\ntree --version\n"}, Depends="hello")
    good = {**site.package_file(app), "dependencies": ["tree"]}
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        cases = [
            ({"sha256": "0" * 64}, f"is {good['sha256']}, not {'0' * 64}"),
            ({"architecture": OTHER_ARCHITECTURE}, f"this host runs {ARCHITECTURE}"),
            ({"url": f"{site.url}/gone.deb"}, "404"),
            ({"url": f"http://127.0.0.1:{unused.getsockname()[1]}/a.deb"}, "Connection refused"),
            (site.download("page.deb", b"<html>"), "not a Debian package"),
            (
                site.package_file(Package(Architecture=OTHER_ARCHITECTURE)),
                f"architecture is {OTHER_ARCHITECTURE}",
            ),
        ]
        for change, cause in cases:
            assert (
                cause in failed_start(server, apps.installing(app.name, {**good, **change})).message
            )
    assert cache.unfinished() == []

    computer = server.start(apps.installing(app.name, good))
    assert arguments_of(computer, app.name) == ["--own"]
    assert computer.run("hello")["stdout"] == "Hello, world!\n"


def test_unknown_package_names_itself_and_the_base(server):
    # As a regular expression, which apt would try by default, this matches Mousepad.
    error = failed_start(server, apps.request("mousep.d", "org.xfce.mousepad"), base="debian-12")
    assert "Unable to locate package mousep.d" in error.message
    assert "on debian-12" in error.message


@pytest.mark.slow
def test_failing_install_script_is_quoted(server, site):
    app = Package(files={"DEBIAN/postinst": "#!/bin/sh\necho no licence >&2; exit 3\n"})
    error = failed_start(server, apps.installing(app.name, site.package_file(app)))
    assert "returned error exit status 3" in error.message
    assert "no licence" in str(error)


def test_no_field_adds_a_word_or_a_line(server, site, signer, tmp_path):
    good = {**site.repository(signer), "package": "hello"}
    good["key_file"] = signer.export(tmp_path / "key.gpg")
    (tmp_path / "text").write_text("secret")
    changes = [
        {"package": "hello tree"},
        {"package": "-oAPT::Update::Pre-Invoke::=id"},
        {"package": "hello\n"},
        {"package": "icewm-"},
        {"extra_packages": ["tree;id"]},
        {"uri": f"{site.url}\nTrusted: yes"},
        {"uri": f"{site.url} {site.url}"},
        {"uri": f"{site.url}/%0aTrusted:%20yes"},
        {"uri": site.url.replace("//", "//name:word@")},
        {"uri": "file:///etc"},
        {"suite": "stable main"},
        {"suite": "stable\nTrusted: yes"},
        {"components": ["main\nTrusted: yes"]},
        {"key_file": str(tmp_path / "text")},
        {"key_file": str(tmp_path)},
        {"key_file": "/dev/zero"},
        {"key_file": signer.export(tmp_path / "secret.gpg", "--export-secret-keys")},
    ]
    for change in changes:
        error = failed_start(server, apps.installing("hello", {**good, **change}))
        assert error.code == "invalid_request", change
        assert next(iter(change)) in error.message, change
    assert failed_start(server, apps.installing("a b", good)).code == "invalid_request"
    assert site.requests == []


def test_full_disk(cache, servers, site):
    need(os.geteuid() == 0, "root, to mount a small disk", could_have=False)
    app = Package(files={"usr/share/ballast": os.urandom(2 << 20)})
    source = apps.installing(app.name, site.package_file(app))
    script = 'mkdir -p "$0" && mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"'
    for area in ["downloads", "building"]:
        command = ["unshare", "--mount", "sh", "-c", script, cache.path / area, BUILD / "carrel"]
        error = failed_start(servers(env=cache.env, command=command), source)
        assert error.code == "resource_constraint"
        assert "The disk is full" in error.message
    assert arguments_of(servers(env=cache.env).start(source), app.name) == ["--own"]


def test_mirror_credentials_stay_out_of_the_image(cache, servers, site, tmp_path):
    site.elsewhere = debian.host_mirror()
    need(site.elsewhere, "a Debian mirror in the host's apt settings", could_have=False)
    site.authorization = "Basic " + base64.b64encode(b"name:pass@w0rd").decode()
    mirror = site.url.replace("//", "//name:pass%40w0rd@")
    server = servers(env={**cache.env, "CARREL_APT_MIRROR": mirror})
    bundle = write_bundle(tmp_path, app={"install": {"packages": {"apt": ["hello"]}}})
    computer = server.start(apps.bundle(bundle), base="debian-12")
    assert any(path.startswith("pool/main/h/hello/") for path in site.requests)
    assert computer.run("grep", "-rs", "w0rd", "/etc", "/var/log", "/opt/agentenv")["stdout"] == ""
    # The search passes over the links to the borrowed base.
    found = subprocess.run(["grep", "-rls", "w0rd", cache.path], capture_output=True)
    assert found.stdout == b""


def downloading(folder, download):
    install = {"downloads": [{**download, "to": "file"}]}
    return apps.bundle(write_bundle(folder, app={"install": install}))


def test_https_trusts_what_the_host_trusts(cache, servers, site, tmp_path):
    with debian.serving(tmp_path / "site.crt") as secure:
        site.elsewhere = f"{secure.url}/"
        redirected = {**secure.download("file", b"over TLS"), "url": f"{site.url}/file"}
        source = downloading(tmp_path / "bundle", redirected)
        assert "certificate" in failed_start(servers(env=cache.env), source).message.lower()
        computer = servers(env={**cache.env, "SSL_CERT_FILE": tmp_path / "site.crt"}).start(source)
    assert computer.read("/opt/agentenv/apps/app/file") == "over TLS"


def test_downloads_go_through_the_hosts_proxy(cache, servers, site, tmp_path):
    download = site.download("file", b"by proxy")
    site.files = {download["url"]: b"by proxy"}  # only a proxy is asked for whole addresses
    computer = servers(env={**cache.env, "HTTP_PROXY": site.url}).start(
        downloading(tmp_path, download)
    )
    assert computer.read("/opt/agentenv/apps/app/file") == "by proxy"


def test_rea_layer_with_a_stand_in_for_node(cache, servers, site, tmp_path):
    node = tar_of({f"{NODE}/bin/node": '#!/bin/sh\nexec sh "$@"\n'}, "xz")
    served = site.download(f"v24.22.1/{NODE}.tar.xz", node)
    archive = tmp_path / "rea.tar.gz"
    archive.write_bytes(tar_of({"rea-1/other.mjs": ""}, "gz"))
    env = {**cache.env, "REA_BUILD_COMPUTER_REA_ARCHIVE": archive, "CARREL_NODE_MIRROR": site.url}
    app = Package()
    source = apps.installing(app.name, site.package_file(app))

    assert f"is {served['sha256']}, not" in failed_start(servers(env=env), source).message
    server = servers(env={**env, "CARREL_NODE_SHA256": served["sha256"]})
    assert "must hold scripts/rea.mjs" in failed_start(server, source).message

    archive.write_bytes(tar_of({"rea-1/scripts/rea.mjs": 'echo "rea got $1"'}, "gz"))
    computer = server.start(source)
    assert computer.run("rea", "a b")["stdout"] == "rea got a b\n"
    bundled = server.start(apps.bundle(computer.folder / "bundle"))
    for other in [bundled, servers(env=cache.env).start(source)]:
        assert other.run("test", "-e", "/opt/rea")["exit_code"] == 1


def test_a_base_whose_keys_are_missing_says_how_to_get_them(servers, tmp_path):
    empty = Cache(empty=True)
    server = servers(env={**empty.env, "CARREL_APT_KEYRING": tmp_path / "none.gpg"})
    error = failed_start(server, apps.MOUSEPAD, base="ubuntu-24.04")
    empty.remove()
    assert error.code == "capability_unavailable"
    assert "Set CARREL_APT_KEYRING to a copy of them" in error.message


def test_advice_names_only_packages_that_the_host_has(servers):
    need(not os.path.exists(UBUNTU_KEYS), "a host without Ubuntu's keys", could_have=False)
    empty = Cache(empty=True)
    error = failed_start(servers(env=empty.env), apps.MOUSEPAD, base="ubuntu-24.04")
    empty.remove()
    shown = subprocess.run(["apt-cache", "show", "ubuntu-keyring"], capture_output=True).stdout
    assert ("apt-get install ubuntu-keyring" in error.message) == (b"Package: " in shown)


@pytest.mark.parametrize("name, real", [("firefox", "firefox-esr"), ("chromium", "chromium")])
def test_ubuntus_stubs_for_snaps_are_refused_before_any_build(server, cache, name, real):
    before = cache.contents()
    error = failed_start(server, apps.request(name, name), base="ubuntu-24.04")
    assert error.code == "invalid_request"
    assert f"{name} on ubuntu-24.04 is only a stub for a snap" in error.message
    assert f"debian-13 has the real one, as the package {real}." in error.message
    assert cache.contents() == before


@pytest.mark.slow
def test_any_other_stub_for_a_snap_is_refused_by_name(server, site, signer, tmp_path):
    """The stubs have the fields that Ubuntu's have."""
    stub = Package(Version="2:1snap1-0ubuntu2")
    waiting = Package(**{"Pre-Depends": "debconf, snapd"})
    bringer = Package(Depends=stub.name)
    install = {**site.repository(signer, stub, bringer), "package": bringer.name}
    install["key_file"] = signer.export(tmp_path / "key.gpg")
    for culprit, how in [(stub, install), (waiting, site.package_file(waiting))]:
        error = failed_start(server, apps.installing("any", how))
        assert error.code == "invalid_request"
        assert f"The package {culprit.name} on " in error.message
        assert "a stub for a snap" in error.message and "debian-13" in error.message
    assert not any(path.endswith(f"{stub.name}.deb") for path in site.requests)


def type_and_save(computer):
    computer.act("type", text="new base")
    computer.act("key", keys=["ctrl", "s"], settle=True)
    wait_until(lambda: len(computer.inspect("windows")["windows"]) > 1, "the dialog")
    computer.act("type", text="/home/user/note\n")
    wait_until(lambda: computer.read("note") == "new base", "the saved file")


@pytest.mark.slow
def test_debian_13(servers):
    computer = servers().start(apps.opened(apps.MOUSEPAD), base="debian-13", provider="local")
    assert computer.started["base"] == "debian-13"
    assert "VERSION_CODENAME=trixie" in computer.read("/etc/os-release")
    type_and_save(computer)


@pytest.mark.slow
def test_ubuntu_row_with_a_stand_in_for_its_archive(servers, site, signer, tmp_path):
    """Debian's packages under Ubuntu's suite and components, signed with our key."""
    site.elsewhere = debian.host_mirror()
    need(site.elsewhere, "a Debian mirror in the host's apt settings", could_have=False)
    index = f"binary-{ARCHITECTURE}/Packages"
    with urllib.request.urlopen(f"{site.elsewhere}dists/bookworm/main/{index}.gz") as answer:
        packages = gzip.decompress(answer.read())
    for suite, main in [("noble", packages), ("noble-updates", b"")]:
        release = signer.release(suite, {f"main/{index}": main, f"universe/{index}": b""})
        site.files |= {f"dists/{suite}/{name}": data for name, data in release.items()}
    empty = Cache(empty=True)
    keyring = signer.export(tmp_path / "keyring.gpg")
    server = servers(
        env={**empty.env, "CARREL_APT_MIRROR": site.url, "CARREL_APT_KEYRING": keyring}
    )
    try:
        computer = server.start(apps.opened(apps.MOUSEPAD), base="ubuntu-24.04")
        assert computer.run("grep", "-r", "noble main universe", "/etc/apt")["exit_code"] == 0
        type_and_save(computer)
    finally:
        server.stop()
        empty.remove()
