"""Requests, rendered as agentenv bundles."""

import ast
import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from harness import LIBEXEC, ToolError, agentenv, apps, need
from harness.agentenv import VENV
from harness.cache import write_bundle
from harness.debian import ARCHITECTURE, OTHER_ARCHITECTURE, Package, tar_of, write_files

pytestmark = pytest.mark.xdist_group("agentenv")

TOOLS = ["libgtk-3-bin", "dconf-cli"]
PLATFORM = {"amd64": "linux-x64", "arm64": "linux-arm64"}[ARCHITECTURE]
NODE = f"node-v24.22.1-{PLATFORM}"


def value_of(node):
    """A call becomes {"is": its name, its keywords...}."""
    if isinstance(node, ast.Call):
        assert not node.args
        return {"is": node.func.id, **{word.arg: value_of(word.value) for word in node.keywords}}
    if isinstance(node, ast.List):
        return [value_of(item) for item in node.elts]
    return ast.literal_eval(node)


class Rendered:
    def __init__(self, root):
        self.root = root
        [step] = json.loads((root / "tasks/smoke.json").read_text())
        self.name = step["env_id"]
        assert step == {"id": "env", "type": "deploy_env", "env_id": self.name}
        self.folder = root / "envs" / self.name
        self.env = tomllib.loads((self.folder / "env.toml").read_text())
        self.module, self.class_name = self.env["module"].split(":")
        _, declared = ast.parse((self.folder / self.module).read_text()).body
        assert declared.name == self.class_name
        self.app, self.linux = map(value_of, declared.decorator_list)


@pytest.fixture
def render(servers, tmp_path):
    def run(source, **env):
        copy = tmp_path / "rendered"
        shutil.rmtree(copy, ignore_errors=True)
        server = servers(env=agentenv.pretended(tmp_path, f'cp -R "$2" {copy}') | env)
        with pytest.raises(ToolError, match="its Python exited with status 0"):
            server.start(source)
        return Rendered(copy)

    return run


def test_a_package_of_the_archive(render):
    got = render(apps.MOUSEPAD)
    assert got.env == {
        "type": "computer_app",
        "module": "mousepad_app.py:Mousepad",
        "computer": "ubuntu-24.04",
        "driver": "reference",
    }
    system = {"type": "linux", "display": ["x11"]}
    assert got.app == {"is": "computer_app", "supports": [{"os": system, "arch": [ARCHITECTURE]}]}
    assert got.linux == {
        "is": "linux",
        "packages": {"is": "Packages", "apt": ["mousepad", *TOOLS]},
        "run": [{"is": "RunScript", "script": "check-entry.sh"}],
        "launch": {
            "is": "Launch",
            "at": "demand",
            "command": [
                "sh",
                "-c",
                "cd \"$HOME\" 2>/dev/null; exec gtk-launch 'org.xfce.mousepad'",
            ],
            "window": {"class": "Mousepad"},
            "ready": {"is": "Ready", "window": True},
        },
    }


@pytest.mark.parametrize(
    ("entry", "module"),
    [
        ("my_notes-3.0.desktop", "my_notes_app.py:MyNotes"),
        ("0ad", "0ad_app.py:App0ad"),
        ("none", "none_app.py:NoneApp"),
        ("run-script", "run_script_app.py:RunScriptApp"),
    ],
)
def test_names_and_text_are_fit_for_python(render, entry, module):
    odd = "a\"\\'é😀"
    got = render(apps.opened(apps.request("dconf-cli", entry, window_class=odd)))
    assert got.env["module"] == module
    assert (got.linux["launch"]["at"], got.linux["launch"]["window"]) == ("boot", {"class": odd})
    assert got.linux["packages"]["apt"] == ["dconf-cli", "libgtk-3-bin"]


def repository_request(signer, folder):
    key_file = signer.export(folder / "key", "--export", "--armor")
    where = {"uri": "http://127.0.0.1:1/apt", "suite": "stable", "components": ["main"]}
    return apps.installing(
        "notes", {"kind": "apt_repository", "package": "notes", "key_file": key_file, **where}
    )


def test_a_repository(render, signer, tmp_path):
    got = render(repository_request(signer, tmp_path))
    where = {"apt": "http://127.0.0.1:1/apt", "suite": "stable", "components": ["main"]}
    assert got.linux["sources"] == [{"is": "AptSource", **where, "key": "apt-keys/notes.asc"}]
    assert (got.folder / "apt-keys/notes.asc").read_bytes() == (tmp_path / "key").read_bytes()
    assert got.linux["launch"].keys() == {"is", "at", "command"}


def test_a_package_file_with_electron_and_rea_installs(cache, render, servers, site, tmp_path):
    """agentenv's build cannot be had, so the local provider downloads, and runs the scripts."""
    node = tar_of({f"{NODE}/bin/node": '#!/bin/sh\nexec sh "$@"\n'}, "xz")
    (tmp_path / "rea.tgz").write_bytes(tar_of({"rea-1/scripts/rea.mjs": "echo rea $1"}, "gz"))
    package = Package("notes")
    install = site.package_file(package) | {"dependencies": ["procps"]}
    got = render(
        apps.installing(package.name, install, electron=True),
        REA_BUILD_COMPUTER_REA_ARCHIVE=tmp_path / "rea.tgz",
        CARREL_NODE_MIRROR=site.url,
        CARREL_NODE_SHA256=site.download(f"v24.22.1/{NODE}.tar.xz", node)["sha256"],
    )
    assert got.linux["packages"]["apt"] == ["procps", *TOOLS, "xz-utils"]
    scripts = [step["script"] for step in got.linux["run"]]
    assert scripts == ["install-rea.sh", "install-package.sh", "prepare-electron-launch.sh"]

    same = {
        "packages": {"apt": ["python3-minimal"]},
        "downloads": [
            {k: v for k, v in row.items() if k != "is"} for row in got.linux["downloads"]
        ],
        "run": [{"script": script} for script in scripts],
    }
    bundle = write_bundle(tmp_path / "ours", app={"install": same})
    shutil.copytree(got.folder, bundle / "envs/app", dirs_exist_ok=True)
    computer = servers(env=cache.env).start(apps.bundle(bundle))
    assert computer.run("rea", "runs")["stdout"] == "rea runs\n"
    assert computer.run("test", "-f", "/opt/rea/package.deb")["exit_code"] == 0
    entry = computer.read(f"/usr/share/applications/{package.name}.desktop")
    assert f"Exec={package.name} --no-sandbox --own %U\n" in entry


def test_another_architecture_is_refused_before_the_deploy(servers, site, tmp_path):
    install = site.package_file(Package()) | {"architecture": OTHER_ARCHITECTURE}
    with pytest.raises(ToolError, match=f"but this host runs {ARCHITECTURE}"):
        servers(env=agentenv.pretended(tmp_path, "")).start(apps.installing("notes", install))


@pytest.mark.parametrize(
    ("given", "want"),
    [
        ("Exec = notes", "Exec = notes --no-sandbox"),
        ("Exec=a\r\nName=b\r\n", "Exec=a --no-sandbox\r\nName=b\r\n"),
        ("Exec=a  %U  --no-sandbox\n", "Exec=a  %U  --no-sandbox\n"),
        ('Exec=env A=1 "/My App/run" %F', 'Exec=env A=1 "/My App/run" --no-sandbox %F'),
        (
            "Exec=/bin/env -i -u A -iC/t -- - a b",
            "Exec=/bin/env -i -u A -iC/t -- - a --no-sandbox b",
        ),
        (r'Exec="a\sb"c "\\$x\\\\" ""', r'Exec="a bc" --no-sandbox "\\$x\\\\" ""'),
        (
            "Exec=a\nExec=c\nExec[de]=b\n[B]\nExec=e",
            "Exec=a\nExec=c --no-sandbox\nExec[de]=b\n[B]\nExec=e",
        ),
        ("Name=a\n[Other]\nExec=a", "it has no Exec line"),
        ('Exec=a "b', "unterminated quote"),
        ("Exec=env -u", "names no program"),
        ("Exec=caf\xe9", "not UTF-8"),
    ],
)
def test_the_electron_rewrite(tmp_path, given, want):
    head = "[Desktop Entry]\n"
    write_files(tmp_path, {"applications/a.desktop": f"{head}{given}".encode("latin-1")})
    command = [sys.executable, LIBEXEC / "agentenv/entry.py", "electron", "a.desktop"]
    done = subprocess.run(command, env={"XDG_DATA_DIRS": tmp_path}, capture_output=True, text=True)
    if want.startswith("Exec"):
        assert (tmp_path / "applications/a.desktop").read_bytes().decode() == head + want
    else:
        assert (done.returncode, want in done.stderr) == (1, True)


def test_agentenv_judges_the_bundles(render, signer, site, tmp_path):
    env = os.environ | agentenv.installed(tmp_path)
    need(agentenv.has_computer_apps(), "an agentenv that has computer apps", could_have=False)
    file = apps.installing("notes", site.package_file(Package()), electron=True)
    for source in (apps.MOUSEPAD, repository_request(signer, tmp_path), file):
        got = render(source)
        declare = ["-m", "agentenv_protocol.computer._declare", ".", got.module, got.class_name]
        subprocess.run([VENV / "bin/python", *declare], cwd=got.folder, env=env, check=True)
        subprocess.run([VENV / "bin/agent-env", "run", got.root, "--dry-run"], env=env, check=True)


def test_a_release_without_computer_apps_reads_the_bundle_and_says_so(servers, tmp_path):
    env = agentenv.installed(tmp_path)
    need(not agentenv.has_computer_apps(), "an agentenv that lacks computer apps", could_have=False)
    with pytest.raises(ToolError, match=r"BundleError: .*envs/mousepad.*computer_app") as caught:
        servers(env=env).start(apps.MOUSEPAD)
    assert caught.value.details["captured_output"]["exit_code"] == 2
