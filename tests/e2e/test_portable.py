"""Apps that come as an AppImage or a tarball."""

import json
import lzma
import shutil
import tarfile

import pytest
from harness import Operator, ToolError, agentenv, apps, failed_start, wait_until
from harness.cache import helper, write_bundle
from harness.debian import ARCHITECTURE, OTHER_ARCHITECTURE, write_files
from harness.portable import (
    EDITOR,
    TELLTALE,
    appimage_of,
    editor_appimage,
    editor_files,
    install_of,
    member,
    program_for,
    served,
    tarball_of,
)
from harness.tasks import LIST, SEED, Capture, adding, grade, has, named, put
from test_agentenv_bundles import TOOLS, Rendered

ENTRIES = "/usr/local/share/applications"
PROGRAM = ("app/run", TELLTALE, 0o4700)
ENTRY = "[Desktop Entry]\nType=Application\nName=Notes\nExec=notes %U\n"


@pytest.fixture
def server(cache, servers):
    return servers(env=cache.env)


def launched(computer, entry, *files):
    """The program that the entry ran, and its arguments."""
    assert computer.run("gtk-launch", entry, *files)["exit_code"] == 0
    return wait_until(lambda: computer.read("ran")).split()


def editor_tarball(site):
    install = install_of(site, lzma.compress(editor_files()), program=f"usr/bin/{EDITOR}")
    return apps.installing("org.example.Pad", install, open=True)


def capture_and_export(server, source, folder):
    computer = server.start(source)
    put(computer, LIST, SEED[LIST])
    capture = Capture(computer, arguments=[f"/home/user/{LIST}"])
    capture.mark("seed")
    capture.do(adding("milk\n"), "end")
    stopped = capture.stop()
    assert has("milk") in stopped["draft"]["task"]["checks"]
    exported = capture.export(folder, named(stopped["draft"], "add-milk"))
    computer.close()
    return stopped, exported


def solve(server, folder):
    episode = server.start(apps.bundle(folder), task="add-milk")
    assert grade(episode)["reward"] == 0
    episode.batch(*adding("milk\n"))
    assert grade(episode)["reward"] == 1
    episode.close()


def test_a_real_tarball_runs_and_its_save_starts_again(server, site, tmp_path):
    computer = server.start(editor_tarball(site))
    assert "Name=Pad\n" in computer.read(f"{ENTRIES}/org.example.Pad.desktop")
    put(computer, LIST, "apples\n")
    saved = {"path": str(tmp_path / "saved"), "arguments": [f"/home/user/{LIST}"]}
    computer.call("save_build_computer", **saved)
    again = server.start(apps.bundle(tmp_path / "saved"))
    again.batch(*adding("milk\n"))
    wait_until(lambda: again.read(LIST) == "apples\nmilk\n")
    assert len(site.requests) == 1


@pytest.mark.parametrize("compression", ["", "gz", "bz2"])
def test_a_tarball_in_app_json(server, site, tmp_path, compression):
    link = member("app/bin/start", tarfile.SYMTYPE, "../run")
    content = tarball_of(PROGRAM, link, compression=compression)
    own = served(site, content, program="app/bin/start", name="Zoë's $(notes) \\ 100%")
    other = {**own, "url": f"{site.url}/gone", "architecture": OTHER_ARCHITECTURE}
    app = {
        "desktop_entry": "notes.desktop",
        "electron": True,
        "install": {"tarballs": [other, own]},
        "launch": {"at": "demand"},
    }
    computer = server.start(apps.bundle(write_bundle(tmp_path, notes=app)))
    top = "/opt/rea-apps/notes/app"
    assert launched(computer, "notes", "/etc/hosts") == [
        f"{top}/bin/start",
        "--no-sandbox",
        "/etc/hosts",
    ]
    assert "Name=Zoë's $(notes) \\\\ 100%\n" in computer.read(f"{ENTRIES}/notes.desktop")
    assert computer.run("stat", "-c", "%a", f"{top}/run")["stdout"] == "755\n"
    assert computer.run("touch", f"{top}/run")["exit_code"] == 1


def test_a_bad_tarball_fails_by_cause_and_leaves_nothing(server, cache, site):
    def holding(*members):
        return install_of(site, tarball_of(*members), program="app/run")

    good = holding(PROGRAM)
    up = member("app/up", tarfile.SYMTYPE, "../../../../etc")
    before = cache.contents()
    for install, cause in [
        ({**good, "sha256": "0" * 64}, f"is {good['sha256']}, not {'0' * 64}"),
        ({**good, "architecture": OTHER_ARCHITECTURE}, f"this host runs {ARCHITECTURE}"),
        ({**good, "program": "run"}, "no executable run. Its programs are: app/run"),
        ({**good, "program": "app/../run"}, "program must be a path from the archive's top"),
        (holding(("app/run", TELLTALE, 0o644)), "no executable app/run"),
        (
            holding(("app/run", program_for(OTHER_ARCHITECTURE), 0o755)),
            f"architecture of app/run is {OTHER_ARCHITECTURE}",
        ),
        (holding(PROGRAM, up, ("app/up/hosts", "", 0o644)), "leads out of it: app/up -> ../"),
        (holding(PROGRAM, member("sh", tarfile.SYMTYPE, "/bin/sh")), "out of it: sh -> /bin/sh"),
        (holding(PROGRAM, member("twin", tarfile.LNKTYPE, "/etc/hosts")), "out of it: twin"),
        (holding(PROGRAM, ("../beside", "", 0o644)), "../beside"),
        (holding(PROGRAM, member("app/a pipe", tarfile.FIFOTYPE)), "socket): app/a pipe"),
        (holding(PROGRAM, member("app/disk", tarfile.BLKTYPE)), "socket): app/disk"),
        (install_of(site, b"<html>" * 200, program="app/run"), "tar archive"),
        (install_of(site, tarball_of(PROGRAM)[:-30], program="app/run"), "tar archive"),
    ]:
        assert cause in failed_start(server, apps.installing("notes", install)).message
    assert (cache.contents(), cache.unfinished()) == (before, [])


def test_an_appimage_fails_by_cause_and_works_once_corrected(server, cache, site, tmp_path):
    def holding(files, *options, **more):
        shutil.rmtree(tmp_path / "image", ignore_errors=True)
        folder = write_files(tmp_path / "image", files)
        return install_of(site, appimage_of(folder, *options, **more))

    entry = (
        "[Desktop Entry]\r\nType=Application\r\nName=Notes\r\nTryExec=notes\r\nIcon=notes\r\n"
        'Exec=env -u X "MOOD=very calm" "/my apps/notes" --own %U\r\n'
        "[Desktop Action new]\r\nName=New\r\nExec=notes --new\r\n"
    )
    files = {"AppRun": TELLTALE, "notes.desktop": entry, "notes.svg": "<svg/>"}
    good = holding(files, "-comp", "zstd", "-p", ".DirIcon s 777 0 0 /build/notes.svg")
    for install, cause in [
        ({**good, "sha256": "0" * 64}, f"is {good['sha256']}, not {'0' * 64}"),
        ({**good, "architecture": OTHER_ARCHITECTURE}, f"this host runs {ARCHITECTURE}"),
        (holding(files, architecture=OTHER_ARCHITECTURE), f"AppImage is {OTHER_ARCHITECTURE}"),
        (holding({"AppRun": TELLTALE, "pad.desktop": ENTRY}), "entries at its top are: pad"),
        (holding({"notes.desktop": ENTRY}), "no executable AppRun"),
        (holding({"notes.desktop": ENTRY}, "-p", "AppRun s 777 0 0 /bin/sh"), "AppRun of its own"),
        (holding(files, "-p", "null c 666 0 0 1 3"), "socket): /null"),
        (install_of(site, b"<html>"), "not an AppImage of type 2"),
        (install_of(site, site.files["download-0"][:-4000]), "file system cannot be unpacked"),
    ]:
        assert cause in failed_start(server, apps.installing("notes", install)).message
    assert cache.unfinished() == []
    assert not any("AppImage" in content for content in cache.contents())

    root = "/opt/rea-apps/notes/squashfs-root"
    computer = server.start(apps.installing("notes", good))
    assert launched(computer, "notes") == [f"{root}/AppRun", "--own", "very", "calm"]
    lines = computer.read(f"{ENTRIES}/notes.desktop").splitlines()
    assert {f"Icon={root}/notes.svg", f"Exec={root}/AppRun --new"} < set(lines)

    # One with another file system, which only its own runtime can unpack.
    packed = tarball_of(
        ("squashfs-root/AppRun", TELLTALE, 0o755), ("squashfs-root/notes.desktop", ENTRY, 0o600)
    )
    runtime = b'#!/bin/sh\n[ "$1" = --appimage-extract ] && tail -n +4 "$0" | tar -xz\nexit\n'
    app = {
        "desktop_entry": "notes",
        "install": {"appimages": [served(site, runtime + packed)]},
        "launch": {"at": "demand"},
    }
    computer = server.start(apps.bundle(write_bundle(tmp_path / "bundle", notes=app)))
    assert launched(computer, "notes") == [f"{root}/AppRun"]


def test_app_json_is_refused_without_an_entry_or_with_two_files(site, tmp_path):
    file = served(site, b"")
    two = {"appimages": [file], "tarballs": [{**file, "program": "a"}]}
    for app, cause in [
        ({"install": {"appimages": [file]}}, "install.appimages needs desktop_entry"),
        ({"desktop_entry": "a", "install": two}, f"has a file for {ARCHITECTURE} already"),
        ({"desktop_entry": "a", "install": {"tarballs": [file]}}, "tarballs[0].program"),
    ]:
        done = helper("check", write_bundle(tmp_path, notes=app))
        assert done.returncode == 1 and cause in done.stderr, done.stderr


@pytest.mark.slow
def test_a_task_on_an_appimage_is_exported_and_proved(server, site, tmp_path):
    install = install_of(site, editor_appimage(tmp_path / "image"))
    out = tmp_path / "out"
    stopped, exported = capture_and_export(server, apps.installing(EDITOR, install), out)
    assert (stopped["package"]["kind"], stopped["package"]["sources"]) == (
        "appimage",
        [install["url"]],
    )
    assert not any("Only carrel" in line for line in exported["limitations"])
    assert install["sha256"] in (out / f"envs/{EDITOR}/{EDITOR}_app.py").read_text()
    assert "AppImage" in (out / f"envs/{EDITOR}/install-download.sh").read_text()
    [row] = Operator(server).json("prove", out, "--runs", 1)["tasks"]
    assert row["verdict"] == "proved", row
    solve(server, out)


@pytest.mark.slow
@pytest.mark.xdist_group("docker")
def test_both_kinds_on_docker(servers, docker_env, site, tmp_path):
    server = servers(env=docker_env)
    appimage = apps.installing(EDITOR, install_of(site, editor_appimage(tmp_path / "image")))
    for kind, source in [("appimage", appimage), ("tarball", editor_tarball(site))]:
        stopped, _ = capture_and_export(server, {**source, "open": False}, tmp_path / kind)
        assert stopped["package"]["kind"] == kind
        solve(server, tmp_path / kind)
    leading_out = tarball_of(PROGRAM, member("sh", tarfile.SYMTYPE, "/bin/sh"))
    source = apps.installing("notes", install_of(site, leading_out, program="app/run"))
    assert "leads out of it: sh -> /bin/sh" in failed_start(server, source).message


@pytest.mark.xdist_group("agentenv")
@pytest.mark.parametrize("kind", ["tarball", pytest.param("appimage", marks=pytest.mark.slow)])
def test_what_is_rendered_for_agentenv_installs_the_app(server, servers, site, tmp_path, kind):
    """The local provider does with the declarations what agentenv would."""
    if kind == "tarball":
        install = install_of(site, tarball_of(PROGRAM), program="app/run", name="It's; mine")
    else:
        folder = write_files(tmp_path / "image", {"AppRun": TELLTALE, "notes.desktop": ENTRY})
        install = install_of(site, appimage_of(folder))
    copy = tmp_path / "rendered"
    with pytest.raises(ToolError, match="its Python exited with status 0"):
        env = agentenv.pretended(tmp_path, f'cp -R "$2" {copy}')
        servers(env=env).start(apps.installing("notes", install))
    got = Rendered(copy)
    [download] = got.linux["downloads"]
    assert [run["script"] for run in got.linux["run"]] == ["install-download.sh", "check-entry.sh"]
    steps = {
        "packages": {"apt": [name for name in got.linux["packages"]["apt"] if name not in TOOLS]},
        "downloads": [{name: download[name] for name in ("url", "sha256", "to", "arch")}],
        "run": [{"script": "install-download.sh"}],
    }
    (got.folder / "app.json").write_text(json.dumps({"install": steps}))
    computer = server.start(apps.bundle(copy))
    assert launched(computer, "notes")[0].startswith("/opt/rea-apps/notes/")
    assert computer.read(f"/opt/agentenv/apps/notes/{download['to']}") is None
