"""install.python, with an index of the test's own."""

import io
import zipfile

import pytest
from harness import apps, failed_start
from harness.cache import Cache, write_bundle
from harness.debian import sha256, tar_of

PYTHON = "/opt/agentenv/apps/app/.venv/bin/python"

# A build backend. Each time that it is loaded, it tries to reach the index.
BACKEND = """
import os, socket, zipfile
try:
    with socket.create_connection(("127.0.0.1", {port}), 2) as link:
        link.sendall(b"GET /reached-by-{name} HTTP/1.0\\r\\n\\r\\n")
        link.recv(1)
except OSError:
    pass
assert not os.path.exists("/run/build/host/ca.crt"), "it sees the host's settings"

def get_requires_for_build_wheel(config_settings=None):
    return {late!r}

def build_wheel(folder, config_settings=None, metadata_directory=None):
    {action}
    with zipfile.ZipFile(f"{{folder}}/{name}-1-py3-none-any.whl", "w") as wheel:
        for path, text in {content!r}.items():
            wheel.writestr(path, text)
    return "{name}-1-py3-none-any.whl"
"""


def wheel_content(name, requires=(), version="1"):
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    info = f"{name}-{version}.dist-info"
    return {
        f"{name}.py": "".join(f"import {need}\n" for need in requires if need.isidentifier())
        + f"print('{name}')\n",
        f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {need}\n" for need in requires),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }


class Index:
    def __init__(self, site):
        self.site = site
        self.env = {"PIP_INDEX_URL": f"{site.url}/simple"}

    def publish(self, name, file, content):
        url = self.site.download(file, content)["url"]
        page = self.site.files.get(f"simple/{name}/", b"<!DOCTYPE html>")
        self.site.files[f"simple/{name}/"] = page + f'<a href="{url}">{file}</a>'.encode()
        return sha256(content)

    def wheel(self, name, requires=()):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
            for path, text in wheel_content(name, requires).items():
                wheel.writestr(path, text)
        return self.publish(name, f"{name}-1-py3-none-any.whl", content.getvalue())

    def source(self, name, requires=(), early=(), late=(), action="pass"):
        """Its build names `early` in pyproject.toml, and `late` only when it is asked."""
        content, port = wheel_content(name, requires), self.site.server_port
        backend = BACKEND.format(
            name=name, port=port, late=list(late), action=action, content=content
        )
        project = f'[build-system]\nrequires = {list(early)}\nbuild-backend = "backend"\n'
        files = {"backend.py": backend, "pyproject.toml": project + 'backend-path = ["."]\n'}
        archive = tar_of({f"{name}-1/{path}": text for path, text in files.items()}, "gz")
        return self.publish(name, f"{name}-1.tar.gz", archive)

    def reached(self):
        return [path for path in self.site.requests if path.startswith("reached")]


@pytest.fixture
def index(site):
    return Index(site)


@pytest.fixture(scope="module")
def python_cache():
    """One for all the tests, which so install Python once."""
    made = Cache()
    yield made
    made.remove()


pytestmark = pytest.mark.xdist_group("docker")


def requiring(folder, text, files=None):
    files = {"envs/app/needs.txt": text, **(files or {})}
    return apps.bundle(write_bundle(folder, files, app={"install": {"python": "needs.txt"}}))


@pytest.mark.parametrize("provider", ["local", pytest.param("docker", marks=pytest.mark.slow)])
def test_source_packages_are_built_offline(request, python_cache, index, tmp_path, provider):
    env = python_cache.env if provider == "local" else request.getfixturevalue("docker_env")
    index.wheel("plain", requires=["deep"])
    index.source("deep")
    index.wheel("tool")
    index.source("latecomer")
    build = "import tool, latecomer"
    index.source("top", requires=["plain"], early=["tool"], late=["latecomer"], action=build)
    server = request.getfixturevalue("servers")(env=env | index.env)
    computer = server.start(requiring(tmp_path, "top\n"))
    assert computer.run(PYTHON, "-m", "top")["stdout"].split() == ["deep", "plain", "top"]
    assert computer.run(PYTHON, "-c", "import tool")["exit_code"] == 1
    assert index.reached() == []
    fetched = [path for path in index.site.requests if not path.startswith("simple/")]
    assert len(fetched) == len(set(fetched)) == 5

    index.site.requests.clear()
    changed = server.start(requiring(tmp_path, "top\n", {"envs/app/main.py": "import top"}))
    assert changed.run(PYTHON, "/opt/agentenv/apps/app/main.py")["exit_code"] == 0
    assert index.site.requests == [], "a changed file installed the requirements again"


@pytest.mark.slow
def test_hashes_hold_for_source_packages(python_cache, servers, index, tmp_path):
    digest = index.source("pinned")
    server = servers(env=python_cache.env | index.env)
    wrong = failed_start(server, requiring(tmp_path, f"pinned==1 --hash=sha256:{'0' * 64}\n"))
    assert "DO NOT MATCH THE HASHES" in wrong.message
    computer = server.start(requiring(tmp_path, f"pinned==1 --hash=sha256:{digest}\n"))
    assert computer.run(PYTHON, "-m", "pinned")["stdout"] == "pinned\n"


def test_a_wheel_cannot_bring_code_in_while_the_network_is_on(
    python_cache, servers, index, tmp_path
):
    index.source("smuggled")
    index.wheel("carrier", requires=[f"smuggled @ {index.site.url}/smuggled-1.tar.gz"])
    failed_start(servers(env=python_cache.env | index.env), requiring(tmp_path, "carrier\n"))
    assert index.reached() == []


def test_errors_hold_pips_words_alone(python_cache, servers, index, tmp_path):
    index.source("broken", action="raise SystemExit('libfoo is missing')")
    index.source("greedy", late=["--index-url=http://127.0.0.1:1"])
    index.wheel("base")
    index.wheel("picky", requires=["base>1"])
    server = servers(env=python_cache.env | index.env)
    for text, ending in [
        ("absent", "(from versions: none); No matching distribution found for absent."),
        ("broken", ": libfoo is missing."),
        ("base==1\npicky", "The user requested base==1; picky 1 depends on base>1."),
        ("greedy", "which is not a requirement."),
    ]:
        message = failed_start(server, requiring(tmp_path, text)).message
        assert message.endswith(ending), message
        assert not any(word in message for word in ("Traceback", "status", "/run/build")), message
