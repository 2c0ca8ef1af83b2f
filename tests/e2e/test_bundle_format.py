"""Bundles as folders and archives: every install field, and files that are wrong or hostile."""

import io
import json
import os
import tarfile
import zipfile

import pytest
from harness import ToolError, apps, debian
from harness.cache import helper, write_bundle
from harness.debian import ARCHITECTURE, OTHER_ARCHITECTURE, Package

EDITOR = {"launch": {"command": ["sleep", "infinity"]}, "paths": ["Documents"]}


@pytest.fixture
def server(cache, servers):
    return servers(env=cache.env)


def check(path):
    done = helper("check", path, "--json")
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["valid"] else 1)
    return report


def snapshot(folder):
    return {
        path: (path.lstat().st_mode, path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def test_two_apps_with_every_install_field(server, site, signer, tmp_path):
    listed, lone = Package(), Package()
    repository = site.repository(signer, listed)
    source = {"apt": repository["uri"], "suite": "stable", "components": ["main"], "key": "key.gpg"}
    first = {
        "install": {
            "files": "shipped",
            "packages": {"apt": [listed.name]},
            "sources": [source],
            "downloads": [
                {**site.download("own", b"fetched"), "to": "vendor/data", "arch": ARCHITECTURE},
                {**site.download("other", b"x"), "to": "vendor/data", "arch": OTHER_ARCHITECTURE},
            ],
            "run": [{"script": "set up.sh"}, {"script": "later.sh", "scope": "session"}],
            "services": [{"name": "idle", "command": "sleep infinity"}],
            "ports": [8000],
        }
    }
    package_file = site.package_file(lone)
    del package_file["kind"]
    second = {"install": {"package_files": [package_file]}, **EDITOR}
    files = {
        "envs/first/shipped/set up.sh": "\ufeff#!/bin/sh\r\n(id -u; cat vendor/*) >/got\r\n",
        "envs/first/shipped/later.sh": "id -u > ~/later\n",
        "envs/first/unshipped": "",
        "envs/second/seed/Documents/résumé 1.txt": "seeded",
    }
    bundle = write_bundle(tmp_path / "mon café", files, first=first, second=second)
    signer.export(bundle / "envs/first/key.gpg")
    before = snapshot(bundle)

    computer = server.start(apps.bundle(bundle))
    assert computer.started["environment"] == "first+second"
    assert computer.run("which", listed.name, lone.name)["exit_code"] == 0
    assert computer.read("/got") == "0\nfetched" and "other" not in site.requests
    assert computer.read("later") == "1000\n"
    assert computer.read("Documents/résumé 1.txt") == "seeded"
    shipped = computer.run("ls", "/opt/agentenv/apps/first")["stdout"]
    assert shipped.splitlines() == ["later.sh", "set up.sh", "vendor"]
    assert snapshot(bundle) == before


def test_python_requirements_get_a_venv(cache, servers, site, tmp_path):
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as packed:
        packed.writestr("greeter.py", "print('hello from a wheel')")
        packed.writestr(
            "greeter-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeter\nVersion: 1\n"
        )
        packed.writestr("greeter-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        packed.writestr("greeter-1.dist-info/RECORD", "")
    url = site.download("greeter-1-py3-none-any.whl", wheel.getvalue())["url"]
    site.files["simple/greeter/"] = f'<!DOCTYPE html><a href="{url}">greeter</a>'.encode()
    files = {"envs/app/needs.txt": "# pinned\r\ngreeter==1\r\n"}
    bundle = write_bundle(tmp_path, files, app={"install": {"python": "needs.txt"}})

    server = servers(env={**cache.env, "PIP_INDEX_URL": f"{site.url}/simple"})
    python = "/opt/agentenv/apps/app/.venv/bin/python"
    done = server.start(apps.bundle(bundle)).run(python, "-m", "greeter")
    assert done["stdout"] == "hello from a wheel\n"


def test_programs_saved_on_windows_run(server, tmp_path):
    launch = {"command": ["./go.sh"], "ready": {"command": ["./up.sh"]}}
    files = {
        "envs/app/go.sh": "#!/bin/sh\r\necho launched > ~/mark\r\nexec sleep infinity\r\n",
        "envs/app/up.sh": "\ufeff#!/bin/sh\r\ntest -s ~/mark\r\n",
    }
    bundle = write_bundle(tmp_path, files, app={"launch": launch})
    (bundle / "envs/app/go.sh").chmod(0o644)
    assert server.start(apps.bundle(bundle)).read("mark") == "launched\n"


def test_seeds_and_launch_rebuild_nothing_but_files_do(server, cache, tmp_path):
    seed, shipped = "envs/app/seed/Documents/a", "envs/app/file"
    server.start(apps.bundle(write_bundle(tmp_path, {seed: "1", shipped: "1"}, app={}))).close()
    built = len(cache.rows())
    large = os.urandom(3 << 20)
    computer = server.start(apps.bundle(write_bundle(tmp_path, {seed: large}, app=EDITOR)))
    assert computer.run("sha256sum", "Documents/a")["stdout"].split()[0] == debian.sha256(large)
    assert len(cache.rows()) == built
    computer = server.start(apps.bundle(write_bundle(tmp_path, {shipped: "2"}, app=EDITOR)))
    assert computer.read("/opt/agentenv/apps/app/file") == "2"


@pytest.mark.parametrize("compression, top", [("", "."), ("gz", "my bundle"), ("xz", "a")])
def test_archives_start(server, tmp_path, compression, top):
    bundle = write_bundle(tmp_path / "b", {"envs/app/seed/Documents/é": "seeded"}, app=EDITOR)
    (bundle / "envs/app/seed/link").symlink_to("Documents/é")
    os.link(bundle / "envs/app/seed/Documents/é", bundle / "envs/app/seed/twin")
    with tarfile.open(tmp_path / "packed", f"w:{compression}") as archive:
        archive.add(bundle, top)
    computer = server.start(apps.bundle(tmp_path / "packed"))
    assert computer.run("cat", "Documents/é", "link", "twin")["stdout"] == "seeded" * 3


def member(name, kind=tarfile.REGTYPE, **fields):
    entry = tarfile.TarInfo(name)
    entry.type = kind
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry


HOSTILE = {
    "dots": (lambda out: [member("../../../../../.." + out)], 'has ".."'),
    "absolute": (lambda out: [member(out)], "is absolute"),
    "absolute link": (lambda out: [member("a", tarfile.SYMTYPE, linkname=out)], "leads outside"),
    "climbing link": (lambda _: [member("a/b", tarfile.SYMTYPE, linkname="../..")], "outside"),
    "chained links": (
        lambda _: [
            member("a/up", tarfile.SYMTYPE, linkname=".."),
            member("b", tarfile.SYMTYPE, linkname="a/up/.."),
        ],
        "leads outside",
    ),
    "through a link": (
        lambda _: [member("a", tarfile.SYMTYPE, linkname="."), member("a/b")],
        "lies under a link",
    ),
    "hard link": (lambda out: [member("a", tarfile.LNKTYPE, linkname=out)], "leads outside"),
    "device": (lambda _: [member("a", tarfile.CHRTYPE, devmajor=1, devminor=3)], "device"),
    "pipe": (lambda _: [member("a", tarfile.FIFOTYPE)], "pipe"),
    "huge": (lambda _: [member("a", size=2 << 30)], "limit of 1024 MiB"),
    "deep": (lambda _: [member("a/" * 65 + "b")], "limit of 64 folders"),
    "many": (lambda _: [member("a", tarfile.DIRTYPE)] * 100_001, "limit of 100000 files"),
    "cut short": (lambda _: [member("a", size=100_000)], "not a whole tar or zip archive"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_archives_are_refused(tmp_path, name):
    make, cause = HOSTILE[name]
    outside = tmp_path / "outside"
    members = make(str(outside))
    headers = {entry: entry.tobuf() for entry in set(members)}
    (tmp_path / "packed").write_bytes(b"".join(map(headers.get, members)) + bytes(1024))
    assert cause in check(tmp_path / "packed")["error"]
    assert not outside.exists()


@pytest.mark.parametrize("name", ["app.json", "seed", "seed/notes", "data", "key.gpg", "../app"])
def test_no_link_leads_out_of_a_folder(tmp_path, name):
    bundle = write_bundle(tmp_path / "bundle", {"envs/app/seed/kept": ""}, app={})
    outside = write_bundle(tmp_path / "outside", {"envs/app/seed/notes": ""}, app={})
    link = (bundle / "envs/app" / name).resolve()
    if link.exists():
        link.rename(tmp_path / "moved")
    link.symlink_to((outside / "envs/app" / name).resolve())
    assert "leads outside" in check(bundle)["error"]


def test_files_as_editors_save_them(tmp_path):
    text = json.dumps({"launch": {"at": "Demand", "command": ["échō", "😀"]}}, ensure_ascii=False)
    task = '[\r\n\t{"type": "DEPLOY_ENV", "env_id": "app"}, {"type": "prompt_agent"}\r\n]'
    for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]:
        files = {"envs/app/app.json": text.encode(encoding)}
        files["tasks/smoke.json"] = task.encode(encoding)
        launch = check(write_bundle(tmp_path, files))["apps"][0]["declaration"]["launch"]
        assert launch == {"at": "demand", "command": ["échō", "😀"], "env": {}}


SOURCE = {"apt": "http://127.0.0.1/", "suite": "./", "key": "k.asc"}
MISTAKES = [
    ({"envs/app/app.json": '{\n"paths": [],\n}'}, "app.json: line 3", "trailing comma"),
    ({"envs/app/app.json": b'{"paths": ["caf\xe9"]}'}, "app.json: line 1", "as UTF-8"),
    ({"envs/app/app.json": '{"format": 2, "new": 1}'}, "app.json", "format 2 is newer"),
    ({"envs/app/app.json": {"Launch": {}}}, "app.json", 'spelled "launch"'),
    ({"envs/app/app.json": {"install": {"run": [{"script": "s"}]}}}, "run[0].script", "s is miss"),
    ({"envs/app/app.json": {"install": {"sources": [SOURCE]}}}, "sources[0].key", "k.asc is miss"),
    ({"envs/app/app.json": {"install": {"files": "dist"}}}, "install.files", "dist is missing"),
    ({"envs/app/app.json": {"install": {"python": "r"}}}, "install.python", "r is missing"),
    (
        {"envs/app/app.json": {"install": {"python": "r"}}, "envs/app/r": "a\n--no-binary :all:"},
        "r, line 2",
        "Options",
    ),
    ({"envs/app/app.json": {"base": "arch"}}, '"arch" is unknown', "debian-13"),
    ({"tasks/smoke.json": [{"type": "deploy-env"}]}, "[0].type", 'spelled "deploy_env"'),
    ({"tasks/smoke.json": "[]"}, "smoke.json", "deploy_env"),
    ({"tasks/smoke.json": [{"type": "deploy_env", "env_id": "../x"}]}, "smoke.json", "[0].env_id"),
    ({"tasks/smoke.json": [{"type": "deploy_env", "env_id": "x"}]}, "envs/x", "is missing"),
]


@pytest.mark.parametrize("files, where, what", MISTAKES)
def test_a_mistake_is_named_in_one_line(tmp_path, files, where, what):
    as_text = {n: c if isinstance(c, str | bytes) else json.dumps(c) for n, c in files.items()}
    error = check(write_bundle(tmp_path, as_text, app={}))["error"]
    assert where in error and what in error and "\n" not in error


def test_a_start_refuses_before_it_builds(server, cache, tmp_path):
    before = cache.contents()
    ready = {"launch": {"command": ["true"], "ready": {"timeout_s": 5}}}
    foreign = {"tasks/smoke.json": '[{"type": "deploy_env", "env_id": "a"}]', "envs/a/env.toml": ""}
    for path, code, cause in [
        (write_bundle(tmp_path / "a", app=ready), "invalid_request", "launch.ready has no check"),
        (tmp_path / "nowhere", "invalid_request", "No such file"),
        (write_bundle(tmp_path / "b", foreign), "capability_unavailable", "REA_AGENT_ENV_COMMAND"),
    ]:
        with pytest.raises(ToolError) as caught:
            server.start(apps.bundle(path))
        assert caught.value.code == code and cause in caught.value.message
    assert cache.contents() == before
