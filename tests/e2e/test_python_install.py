"""The Python package as its users get it: a wheel, a git URL and a container, beside the .deb."""

import os
import re
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import BUILD, ROOT, engine, need, wait_until
from harness.python import EDITOR, PACKAGE
from harness.remote import ALICE

[EXAMPLE] = re.findall(r"^```python\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)
PRINTS = ["raincoat 1", "parasol 0"]
# What a pod's Unconfined profiles and `procMount: Unmasked` are to Docker.
AS_A_POD = [f"--security-opt={each}=unconfined" for each in ("seccomp", "apparmor", "systempaths")]

pytestmark = pytest.mark.xdist_group("package")


def run(*words, **options):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=PACKAGE)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder, build = tmp_path_factory.mktemp("deb"), BUILD
    if "CARREL_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        build = ROOT / "build/plain"  # which tools/test has configured
        run("cmake", "--build", build)
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", folder)
    return next(folder.glob("*.deb"))


@pytest.fixture
def elsewhere(tmp_path):
    """A folder with the example's bundle, and nothing else of the checkout."""
    shutil.copytree(EDITOR, tmp_path / "work" / EDITOR.relative_to(ROOT))
    return tmp_path / "work"


def test_the_readmes_example_runs_from_the_wheel(python_place, criu, wheel, elsewhere, tmp_path):
    shutil.unpack_archive(wheel, site := tmp_path / "site", "zip")
    sources = [path for path in (PACKAGE / "carrel_desktop").rglob("*") if path.is_file()]
    shipped = [site / path.relative_to(PACKAGE) for path in sources if path.suffix != ".pyc"]
    assert [path for path in shipped if not path.exists()] == []
    python_place.env["PYTHONPATH"] = str(site)
    done = python_place.python("-c", EXAMPLE, cwd=elsewhere)
    assert done.stdout.splitlines()[1:] == PRINTS, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_pip_installs_it_beside_the_deb(
    python_place, criu, wheel, deb, elsewhere, tmp_path, origin
):
    need(origin == "wheel" or (ROOT / ".git").exists(), "a clone", could_have=False)
    run("dpkg-deb", "--extract", deb, tmp_path / "system")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    wanted = wheel if origin == "wheel" else f"git+file://{ROOT}#subdirectory=tools/python"
    env = {k: v for k, v in os.environ.items() if k not in ("CARREL", "PYTHONPATH")}
    env["PATH"] = f"{tmp_path}/venv/bin:{tmp_path}/system/usr/bin:{env['PATH']}"
    run("pip", "install", "--no-compile", wanted, env=env)
    assert run("python", "-c", EXAMPLE, env=env, cwd=elsewhere).splitlines()[1:] == PRINTS
    words = ["docs/examples/suite", "--agent", "solution", "--task", "swap-item"]
    assert "100%  1/1" in run("carrel-eval", *words, env=env, cwd=elsewhere)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_container_runs_an_evaluation_with_a_pods_settings(wheel, deb, elsewhere, tmp_path):
    engine.need_engine()
    base, name = engine.Base(), f"carrel-test-{uuid.uuid4().hex[:8]}"
    (context := tmp_path / "context").mkdir()
    for package in (wheel, deb):
        shutil.copy(package, context)
    # No registry is asked. The stand-in for its image trusts what this host trusts.
    trusted = tmp_path / "trust/usr/local/share/ca-certificates"
    trusted.mkdir(parents=True)
    for certificate in Path("/usr/local/share/ca-certificates").rglob("*.crt"):
        shutil.copy(certificate, trusted)
    importing = engine.import_command(tmp_path, f"{name}:base", base.release, tmp_path / "trust")
    with ExitStack() as stack:
        run("sh", "-c", importing, env={**os.environ, "docker": "docker"})
        stack.callback(engine.docker, "rmi", f"{name}:base")
        building = [
            "--network=host",
            "--force-rm",
            f"--build-arg=BASE={name}:base",
            f"--tag={name}",
        ]
        run("docker", "build", *building, "--file", PACKAGE / "Containerfile", context)
        stack.callback(engine.docker, "rmi", name)
        stack.callback(engine.docker, "volume", "rm", "--force", name)
        running = ["docker", "run", "--rm", *AS_A_POD, f"--volume={name}:/var/cache/carrel"]
        running += [f"--volume={elsewhere}:/work:ro", "--workdir=/work"]
        run(*running, "--network=host", name, "carrelctl", "prepare", EDITOR.relative_to(ROOT))

        (tokens := tmp_path / "tokens").write_text(ALICE)
        running += ["--network=none", f"--volume={tokens}:/etc/carrel/tokens:ro"]
        container = run(*running, "--detach", name).strip()
        stack.callback(engine.docker, "rm", "--force", container)
        wait_until(lambda: "/mcp" in run("docker", "logs", container), "its server")
        words = ["docker", "exec", f"--env=CARREL_TOKEN={ALICE}", container, "carrel-eval"]
        words += [EDITOR.relative_to(ROOT), "--agent=solution", "--out=/tmp/eval"]
        assert "100%  6/6" in run(*words, "--url=http://127.0.0.1:8700")
