"""Fixtures. Each server is checked, after its test, for leftovers and sanitizer reports."""

import json
from contextlib import ExitStack, closing

import pytest
from harness import Server, Wire, apps, debian, engine, transports
from harness.cache import Cache
from harness.host import FORKING
from harness.judge import Judge
from harness.nobody import ordinary_user
from harness.python import PythonPlace
from harness.remote import HttpServer, Listener


def pytest_generate_tests(metafunc):
    transports.parametrize(metafunc)


@pytest.fixture
def transport():
    return "stdio"


@pytest.fixture
def servers(transport):
    """Makes servers: `servers(env={...})`. With `wire=True` it is on bare pipes, and with
    `listen=True` on HTTP with no client yet."""
    usual = HttpServer if transport == "http" else Server
    with ExitStack() as stack:

        def make(wire=False, listen=False, expect_clean=True, **options):
            server = (Wire if wire else Listener if listen else usual)(**options)
            stack.callback(server.finish, expect_clean)
            stack.callback(server.stop)
            return server

        yield make


@pytest.fixture
def server(servers):
    return servers()


@pytest.fixture
def wire(servers):
    return servers(wire=True)


@pytest.fixture
def listener(servers):
    return servers(listen=True)


@pytest.fixture
def python_place(monkeypatch):
    """`Carrel()` runs the build under test in it, here or in a Python that it spawns."""
    place = PythonPlace()
    place.enter(monkeypatch)
    yield place
    place.finish(expect_clean=True)


@pytest.fixture
def judge(tmp_path):
    return Judge(tmp_path)


@pytest.fixture
def cache():
    """An image cache of the test's own. Ask for it before `servers`, so that it outlasts them."""
    made = Cache()
    yield made
    made.remove()


@pytest.fixture
def empty_cache():
    made = Cache(empty=True)
    yield made
    made.remove()


@pytest.fixture
def as_nobody(cache):
    with ordinary_user(cache.path) as options:
        yield options


@pytest.fixture(scope="session")
def criu():
    """Has the shared cache fetch it. Private caches that are made later borrow it."""
    source = json.dumps({"source": apps.MOUSEPAD, "warm": True, "provider": "local"})
    engine.succeed("prepare", source)


@pytest.fixture
def forking(servers, criu):
    """As `servers`, for those that restore computers."""
    return lambda **options: servers(**{"command": [FORKING / "carrel"], **options})


@pytest.fixture
def site():
    with debian.serving() as served:
        yield served


@pytest.fixture(scope="session")
def signer():
    with closing(debian.Signer()) as made:
        yield made


@pytest.fixture(scope="session")
def docker_env(tmp_path_factory):
    """The settings of a server on the docker provider. Its users share the xdist group "docker"."""
    with engine.cache_with_mousepad(tmp_path_factory.mktemp("docker")) as env:
        yield env


@pytest.fixture
def relay():
    with closing(engine.Relay()) as made:
        yield made
