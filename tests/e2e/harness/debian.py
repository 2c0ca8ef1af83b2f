"""Packages, signed apt repositories and a web server for them, all made here and on loopback."""

import contextlib
import hashlib
import http.server
import io
import shutil
import ssl
import subprocess
import tarfile
import tempfile
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

ARCHITECTURE = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
OTHER_ARCHITECTURE = {"amd64": "arm64", "arm64": "amd64"}[ARCHITECTURE]


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_files(folder: Path, files: dict[str, str | bytes]) -> Path:
    """A file that begins with #! is made executable."""
    for name, content in files.items():
        path = folder / name
        data = content.encode() if isinstance(content, str) else content
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith(b"#!") else 0o644)
    return folder


class Package:
    """An app that writes its arguments to ~/NAME.ran. `fields` go into its control file."""

    def __init__(self, name: str | None = None, files: dict | None = None, **fields: str):
        self.name = name = name or f"app{uuid.uuid4().hex[:8]}"
        fields = {"Package": name, "Version": "1", "Architecture": ARCHITECTURE, **fields}
        fields |= {"Maintainer": "Test <test@example.invalid>", "Description": "a test"}
        self.control = "".join(f"{key}: {value}\n" for key, value in fields.items())
        entry = f"[Desktop Entry]\nType=Application\nName={name}\nExec={name} --own %U\n"
        files = {
            "DEBIAN/control": self.control,
            f"usr/bin/{name}": f'#!/bin/sh\necho "$@" > ~/{name}.ran\n',
            f"usr/share/applications/{name}.desktop": entry,
            **(files or {}),
        }
        with tempfile.TemporaryDirectory() as folder:
            root = write_files(Path(folder, "root"), files)
            for path in [root, *filter(Path.is_dir, root.rglob("*"))]:
                path.chmod(0o755)
            command = ["dpkg-deb", "--root-owner-group", "-Zgzip", "--build", root, f"{root}.deb"]
            subprocess.run(command, check=True, capture_output=True)
            self.content = Path(f"{root}.deb").read_bytes()


class Signer:
    """A new OpenPGP key. gpg starts an agent for it, which `close` ends."""

    def __init__(self):
        self.home = tempfile.mkdtemp(prefix="gpg-", dir="/tmp")
        self.gpg("--quick-generate-key", "test@example.invalid", "rsa2048", "sign", "never")

    def gpg(self, *arguments: str, data: bytes | None = None) -> bytes:
        command = ["gpg", "--homedir", self.home, "--batch", "--pinentry-mode=loopback"]
        command += ["--passphrase", "", *arguments]
        return subprocess.run(command, input=data, check=True, capture_output=True).stdout

    def export(self, path: Path, *options: str) -> str:
        path.write_bytes(self.gpg(*options or ["--export"]))
        return str(path)

    def release(self, suite: str, indexes: dict[str, bytes]) -> dict[str, bytes]:
        """The indexes, and a signed InRelease of them."""
        text = f"Suite: {suite}\nDate: Sat, 01 Jan 2022 00:00:00 UTC\nSHA256:\n"
        text += "".join(f" {sha256(data)} {len(data)} {name}\n" for name, data in indexes.items())
        return {**indexes, "InRelease": self.gpg("--clearsign", data=text.encode())}

    def close(self) -> None:
        subprocess.run(["gpgconf", "--homedir", self.home, "--kill", "gpg-agent"], check=True)
        shutil.rmtree(self.home, ignore_errors=True)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        site, path = self.server, self.path.replace("/./", "/").lstrip("/")
        site.requests.append(path)
        if gate := site.gates.get(path):
            gate.wait()
        status, headers, body = 200, {}, site.files.get(path, b"")
        if site.authorization not in (None, self.headers["Authorization"]):
            status, body = 401, b""
        elif path not in site.files and site.elsewhere:
            status, headers = 302, {"Location": site.elsewhere + path}
        elif path not in site.files:
            status = 404
        elif path.endswith("/"):
            headers = {"Content-Type": "text/html"}
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Site(http.server.ThreadingHTTPServer):
    """Serves `files`, and lists what was asked in `requests`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files: dict[str, bytes] = {}
        self.requests: list[str] = []
        self.gates: dict[str, threading.Event] = {}
        self.authorization: str | None = None  # the header that every request must have
        self.elsewhere: str | None = None  # where requests for other files are sent

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""

    def use_tls(self, certificate: Path) -> None:
        key = certificate.with_suffix(".key")
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
        subprocess.run(command, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")

    def hold(self, path: str) -> threading.Event:
        """Requests for the path wait until the event is set."""
        return self.gates.setdefault(path, threading.Event())

    def download(self, path: str, content: bytes) -> dict:
        self.files[path] = content
        return {"url": f"{self.url}/{path}", "sha256": sha256(content)}

    def package_file(self, package: Package) -> dict:
        """The install of a request."""
        where = self.download(f"{package.name}.deb", package.content)
        return {"kind": "package_file", **where, "architecture": ARCHITECTURE}

    def repository(self, signer: Signer, *packages: Package, flat: bool = False) -> dict:
        """The address of a new repository, as in the install of a request."""
        top, index = uuid.uuid4().hex[:8], ""
        for package in packages:
            self.files[f"{top}/{package.name}.deb"] = package.content
            index += f"{package.control}Filename: {package.name}.deb\n"
            index += f"Size: {len(package.content)}\nSHA256: {sha256(package.content)}\n\n"
        folder = top if flat else f"{top}/dists/stable"
        name = "Packages" if flat else f"main/binary-{ARCHITECTURE}/Packages"
        for path, data in signer.release("stable", {name: index.encode()}).items():
            self.files[f"{folder}/{path}"] = data
        layout = {"suite": "./"} if flat else {"suite": "stable", "components": ["main"]}
        return {"kind": "apt_repository", "uri": f"{self.url}/{top}", **layout}


@contextlib.contextmanager
def serving(certificate: Path | None = None) -> Iterator[Site]:
    """With `certificate`, it serves HTTPS, and writes there what a client must trust."""
    with Site() as site:
        if certificate:
            site.use_tls(certificate)
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield site
        finally:
            for gate in site.gates.values():
                gate.set()
            site.shutdown()


def host_mirror() -> str | None:
    """Where this host gets Debian's packages, with a final slash."""
    command = ["apt-get", "indextargets", "--format", "$(RELEASE) $(REPO_URI)", "Origin: Debian"]
    targets = [line.split() for line in subprocess.check_output(command, text=True).splitlines()]
    return next((url for suite, url in targets if "-" not in suite and url[:4] == "http"), None)


def tar_of(files: dict[str, str], compression: str) -> bytes:
    with tarfile.open(fileobj=(content := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()
