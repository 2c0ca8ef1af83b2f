"""save_build_computer, judged by starting what it saved."""

import json
import os
import tarfile

import pytest
from harness import ToolError, apps, wait_until
from harness.made_bundles import EXAMPLES, app, fingerprint, write

NOTE = "Documents/note é.txt"
SETTING = "/org/xfce/mousepad/preferences/view/show-line-numbers"


def save(computer, path, **arguments):
    return computer.call("save_build_computer", path=str(path), **arguments)


def type_and_save(computer, text, expected):
    computer.act("type", text=text)
    computer.act("key", keys=["ctrl+s"])
    wait_until(lambda: computer.read(NOTE) == expected, "the saved text")


def test_arguments_reach_an_app_that_a_shell_launches(server, tmp_path):
    def start(name, script):
        notes = app(["sh", "-c", script], packages=["mousepad"], window="Mousepad")
        return server.start(apps.bundle(write(tmp_path / name, notes=notes)))

    computer = start("plain", "exec mousepad")
    computer.run("touch", NOTE)
    with pytest.raises(ToolError, match="a folder or a tar archive"):
        save(computer, tmp_path / "saved.zip")
    save(computer, tmp_path / "saved", arguments=[f"~/{NOTE}"])
    assert server.start(apps.bundle(tmp_path / "saved")).titles() == [f"~/{NOTE} - Mousepad"]
    with pytest.raises(ToolError, match="takes no arguments"):
        save(start("compound", "mousepad; true"), tmp_path / "refused", arguments=["a"])
    assert not (tmp_path / "refused").exists()


def test_a_name_that_cannot_be_declared_is_saved_all_the_same(server, tmp_path):
    computer = server.start(apps.MOUSEPAD)
    computer.run("touch", "two\nlines", "~", "plain")
    paths = save(computer, tmp_path / "saved")["paths"]
    assert {"two\nlines", "~", "plain"} & set(paths) == {"plain"}
    assert {"two\nlines", "~"} < set(os.listdir(tmp_path / "saved/envs/mousepad/seed"))


def test_a_file_and_a_setting_go_through_save_start_and_reset(server, tmp_path):
    computer = server.start(apps.opened(apps.MOUSEPAD))
    with pytest.raises(ToolError, match="save"):
        computer.act("reset")
    computer.act("type", text="saved")
    computer.act("key", keys=["ctrl+s"])
    wait_until(lambda: "Save As" in computer.titles(), "the dialog")
    computer.act("type", text=f"/home/user/{NOTE}\n")
    wait_until(lambda: computer.read(NOTE) == "saved", "the file")
    computer.run("dconf", "write", SETTING, "true")
    computer.act("type", text=" and not saved", settle=True)
    bundle = tmp_path / "new folder/notes"
    save(computer, bundle, arguments=[NOTE])
    computer.act("type", text=" it goes on", settle=True)
    computer.close()

    before = fingerprint(bundle)
    computer = server.start(apps.bundle(bundle))
    for _ in range(2):
        assert computer.titles() == [f"~/{NOTE} - Mousepad"]
        assert computer.run("dconf", "read", SETTING)["stdout"] == "true\n"
        computer.act("key", keys=["ctrl+End"])
        type_and_save(computer, " again", "saved again")
        computer.run("dconf", "write", SETTING, "false")
        computer.act("reset")
        assert computer.read(NOTE) == "saved"
    assert fingerprint(bundle) == before

    save(computer, tmp_path / "second", arguments=["Documents/other.txt"])
    (declared,) = (tmp_path / "second").glob("envs/*/app.json")
    command = json.loads(declared.read_text())["launch"]["command"]
    assert command[-2:] == ["org.xfce.mousepad", "Documents/other.txt"]


def test_a_database_with_an_open_log_keeps_all_its_rows(server, tmp_path):
    writer = """
        (echo 'pragma journal_mode=wal; pragma wal_autocheckpoint=0; create table t(n);'
         seq -f 'insert into t values(%g);' 500; echo '.shell touch written'; sleep infinity) |
        sqlite3 Documents/data.db >/dev/null"""
    source = write(tmp_path / "source", db=app(packages=["sqlite3"]))
    computer = server.start(apps.bundle(source))
    computer.run("sh", "-c", f"({writer}) >/dev/null 2>&1 &")
    wait_until(lambda: computer.read("written") == "", "the rows")
    whole = save(computer, tmp_path / "whole.tar.gz")
    assert {"path": "Documents/data.db-shm", "reason": "lock"} in whole["left_out"]
    with tarfile.open(tmp_path / "whole.tar.gz") as archive:
        assert archive.getmember("envs/db/seed/Documents/data.db-wal").size > 0
    save(computer, tmp_path / "part", paths=["~/Documents/data.db"])
    assert not (tmp_path / "part/envs/db/seed/written").exists()
    assert computer.run("pgrep", "-r", "T", "")["stdout"] == ""

    for name in ("whole.tar.gz", "part"):
        saved = server.start(apps.bundle(tmp_path / name))
        query = ["sqlite3", "Documents/data.db", "select count(*) from t"]
        assert saved.run(*query)["stdout"] == "500\n"
        saved.run("sqlite3", "Documents/data.db", "delete from t")
        saved.act("reset")
        assert saved.run(*query)["stdout"] == "500\n"


def test_caches_locks_and_outward_links_are_left_out_and_listed(server, tmp_path):
    computer = server.start(apps.bundle(EXAMPLES / "editor"))
    script = """
        mkdir -p .cache/x .config/app/GPUCache Documents/Cache && cd Documents &&
        touch ../.config/app/x.lock Cargo.lock Cache/mine '.~lock.a.ods#' && mkfifo pipe &&
        ln -s /etc/hostname out && ln -s ~/Documents/notes.txt in &&
        printf x > run && chmod +x run"""
    assert computer.run("sh", "-c", script)["exit_code"] == 0
    saved = save(computer, tmp_path / "saved")
    assert {each["path"]: each["reason"] for each in saved["left_out"]} == {
        ".cache": "cache",
        ".config/app/GPUCache": "cache",
        ".config/app/x.lock": "lock",
        "Documents/.~lock.a.ods#": "lock",
        "Documents/out": "link out of the home",
        "Documents/pipe": "pipe or device",
    }
    documents = tmp_path / "saved/envs/notes/seed/Documents"
    assert sorted(os.listdir(documents)) == ["Cache", "Cargo.lock", "in", "notes.txt", "run"]
    again = server.start(apps.bundle(tmp_path / "saved"))
    assert again.read("Documents/in") == (documents / "notes.txt").read_text()
    assert again.run("test", "-x", "Documents/run")["exit_code"] == 0


def test_a_failed_save_leaves_nothing(server, tmp_path):
    computer = server.start(apps.MOUSEPAD)
    (tmp_path / "taken").write_text("mine")
    computer.run("mkdir", "-p", "deep/" * 70)
    failures = [
        ("taken", {}, "already exists"),
        ("a/b", {"paths": ["nothing"]}, "the home has no nothing"),
        ("a/b", {"paths": ["../other"]}, "outside the home"),
        ("a/b", {}, "limit of 64 folders"),
        ("a.tar", {}, "limit of 64 folders"),
        (".hidden", {}, "hidden name"),
    ]
    for name, arguments, cause in failures:
        with pytest.raises(ToolError, match=cause):
            save(computer, tmp_path / name, **arguments)
        assert os.listdir(tmp_path) == ["taken"]
    assert (tmp_path / "taken").read_text() == "mine"
    assert "carrel-draft" not in computer.run("ls", "-A", "/tmp")["stdout"]


def names(computer, query):
    return [each["name"] for each in computer.inspect("elements", query=query)["elements"]]


@pytest.mark.slow
def test_a_saved_chromium_starts_with_no_prompt(server, tmp_path):
    computer = server.start(apps.opened(apps.CHROMIUM))
    preferences = ".config/chromium/Default/Preferences"
    wait_until(lambda: '"Crashed"' in (computer.read(preferences) or ""), "its mark of a live run")
    saved = save(computer, tmp_path / "saved")
    assert ".config/chromium/SingletonLock" in [each["path"] for each in saved["left_out"]]
    computer.close()
    computer = server.start(apps.bundle(tmp_path / "saved"))
    for _ in range(2):
        computer.act("wait", ms=0, settle=True)
        wait_until(lambda: names(computer, "reload"), "its tool bar")
        assert len(computer.titles()) == 1
        assert names(computer, "restore pages") == []
        computer.act("reset")


@pytest.mark.slow
def test_a_saved_libreoffice_starts_with_no_prompt(server, tmp_path):
    computer = server.start(apps.CALC)
    convert = (
        "echo 1,2 > /tmp/a.csv && soffice --headless --convert-to ods --outdir Documents /tmp/a.csv"
    )
    computer.run("sh", "-c", f"{convert} && setsid -f soffice Documents/a.ods >/dev/null 2>&1")
    wait_until(lambda: any("a.ods" in title for title in computer.titles()), "the sheet")
    settings = ".config/libreoffice/4/user/registrymodifications.xcu"
    wait_until(lambda: "RecoveryList" in computer.read(settings), "its note of the open sheet")
    saved = save(computer, tmp_path / "saved", arguments=["Documents/a.ods"])
    assert "Documents/.~lock.a.ods#" in [each["path"] for each in saved["left_out"]]
    computer.close()
    computer = server.start(apps.bundle(tmp_path / "saved"))
    for _ in range(2):
        assert computer.titles() == ["a.ods - LibreOffice Calc"]
        computer.act("reset")
