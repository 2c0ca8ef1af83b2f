"""Files cross into and out of a computer whole, as what they are, or not at all."""

import json
import os
import shutil
import sqlite3
import subprocess
import tarfile
import zipfile
from contextlib import closing, suppress

import pytest
from harness import ToolError, apps
from harness.made_bundles import app, fingerprint, write, xterm
from test_copy import copy, drafts
from test_save import save

MIB = 1 << 20
LONG_AGO_NS = 1_000_000_000_123_456_789

MAKE_ODD_FILES = """
mkdir -p odd/private odd/closed && cd odd && echo secret > key && chmod 600 key &&
echo shared > first && ln first private/second && chmod 700 private &&
echo x > closed/x && chmod 555 closed && echo > setid && chmod 6755 setid &&
truncate -s 8G holes && echo middle | dd of=holes bs=1M seek=4096 conv=notrunc status=none &&
ln -s key link && touch -h -d @1000000000.123456789 key private link"""


@pytest.fixture
def computer(server):
    return server.start(apps.MOUSEPAD)


def shell(computer, script):
    done = computer.run("sh", "-c", script)
    assert done["exit_code"] == 0, done
    return done["stdout"]


def assert_odd_files_inside(computer, folder):
    script = f"cd {folder} && stat -c '%n %a %h' key first closed setid && stat -c %a private"
    assert shell(computer, script) == "key 600 1\nfirst 644 2\nclosed 555 2\nsetid 755 1\n700\n"
    times = shell(computer, f"cd {folder} && stat -c %.9Y key private link")
    assert times == "1000000000.123456789\n" * 3
    shell(computer, f"cd {folder} && test first -ef private/second && test -L link")
    size, blocks = shell(computer, f"stat -c '%s %b' {folder}/holes").split()
    assert (int(size), int(blocks) < 64) == (8 << 30, True)
    middle = f"dd if={folder}/holes bs=7 count=1 skip={4 << 30} iflag=skip_bytes status=none"
    assert shell(computer, middle) == "middle\n"


def test_a_copy_keeps_modes_times_links_and_holes(computer, tmp_path):
    shell(computer, MAKE_ODD_FILES)
    copy(computer, "out", out := tmp_path / "out", "odd")
    modes = {name: (out / name).stat().st_mode & 0o7777 for name in ("key", "setid", "closed")}
    assert modes == {"key": 0o600, "setid": 0o755, "closed": 0o555}
    assert (out / "key").stat().st_mtime_ns == LONG_AGO_NS
    assert (out / "first").samefile(out / "private/second")
    assert (out / "holes").stat().st_blocks < 64
    copy(computer, "in", out, "back")
    assert_odd_files_inside(computer, "back")


@pytest.mark.parametrize("name", ["folder", "packed.tar.gz"])
def test_a_save_keeps_modes_times_links_and_holes(server, computer, tmp_path, name):
    shell(computer, MAKE_ODD_FILES)
    save(computer, tmp_path / name)
    started = server.start(apps.bundle(tmp_path / name))
    assert_odd_files_inside(started, "odd")
    shell(started, "chmod -R u+w odd && rm -r odd")
    started.act("reset")
    assert_odd_files_inside(started, "odd")


def test_a_save_outlasts_a_carrier_that_keeps_only_names_and_bytes(server, computer, tmp_path):
    shell(computer, "echo a > key && chmod 600 key && ln key twin && touch -d @1000000000 key")
    save(computer, tmp_path / "saved")
    shutil.copytree(
        tmp_path / "saved", cloned := tmp_path / "as git has it", False, None, shutil.copyfile
    )
    facts = "stat -c '%a %h %Y' key"
    assert shell(server.start(apps.bundle(cloned)), facts) == "600 2 1000000000\n"

    (cloned / "envs/mousepad/seed/twin").write_text("edited since")
    assert shell(server.start(apps.bundle(cloned)), "cat key twin") == "a\nedited since"

    (cloned / "seed-record.json").unlink()
    (cloned / "envs/mousepad/seed/key").chmod(0o466)
    assert shell(server.start(apps.bundle(cloned)), facts).startswith("644 1 ")


def copies_out(computer, path, folder, tries=20):
    """The copies that succeed. An error is an honest answer, but not every time."""
    made = []
    for index in range(tries):
        with suppress(ToolError):
            copy(computer, "out", folder / str(index), path)
            made.append(folder / str(index))
    assert len(made) > tries / 2
    return made


def test_a_file_that_is_being_replaced_comes_out_as_one_edition(computer, tmp_path):
    shell(computer, "for c in a b; do head -c 8M /dev/zero | tr '\\0' $c > $c; done; cp a file")
    shell(computer, "while :; do for c in a b; do ln $c n; mv n file; done; done >/dev/null 2>&1 &")
    for made in copies_out(computer, "file", tmp_path):
        assert made.read_bytes() in (b"a" * 8 * MIB, b"b" * 8 * MIB)
        made.unlink()


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_busy_database_comes_out_whole(server, tmp_path, journal):
    computer = server.start(apps.bundle(write(tmp_path / "source", db=app(packages=["sqlite3"]))))
    table = f"""pragma journal_mode={journal}; create table t(n, filler);
        insert into t select 0, randomblob(2000) from generate_series(1, 2000);"""
    computer.run("sqlite3", "data.db", table)
    shell(computer, "yes 'update t set n = n + 1;' | sqlite3 data.db >/dev/null 2>&1 &")
    editions = set()
    for made in copies_out(computer, "data.db", tmp_path):
        with closing(sqlite3.connect(made)) as database:
            assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
            [(edition, rows)] = database.execute("select n, count(*) from t group by n")
        assert rows == 2000
        editions.add(edition)
    assert len(editions) > 1, "the database was busy"


def test_a_save_leaves_out_only_what_is_an_apps_own(computer, tmp_path):
    work = [
        ".local/src/app/Cargo.lock",
        ".local/share/project/yarn.lock",
        ".git/refs/heads/cache/fix",
        ".dotfiles/Cache/notes",
        ".config/app/Cache/notes",
        "Documents/plan-shm",
    ]
    computer.run("sh", "-c", 'for f; do mkdir -p "${f%/*}"; echo work > "$f"; done', "sh", *work)
    save(computer, tmp_path / "saved")
    seed = tmp_path / "saved/envs/mousepad/seed"
    assert [path for path in work if not (seed / path).exists()] == []


def test_a_wide_home_is_saved_and_reset(server, computer, tmp_path):
    shell(computer, "seq 1100 | xargs touch")
    assert save(computer, tmp_path / "saved")["paths"] == ["."]
    started = server.start(apps.bundle(tmp_path / "saved"))
    shell(started, "rm 7 && touch later")
    started.act("reset")
    assert shell(started, "ls | grep -c '^[0-9]*$'; ls later 2>/dev/null; true") == "1100\n"


def test_a_dot_in_paths_is_the_whole_home(server, tmp_path):
    bundle = write(tmp_path / "bundle", term=xterm(paths=["."], seed={"a": "seeded"}))
    computer = server.start(apps.bundle(bundle))
    shell(computer, "echo edited > a; touch .b")
    computer.act("reset")
    assert (computer.read("a"), computer.read(".b")) == ("seeded", None)
    shell(computer, "touch c")
    save(computer, tmp_path / "saved", paths=["."])
    assert (tmp_path / "saved/envs/term/seed/c").exists()


def test_a_copy_in_that_cannot_finish_leaves_the_folder_as_it_was(computer, tmp_path):
    shell(computer, "mkdir -p to/m && echo old | tee to/a to/z && chmod 555 to/m")
    for path in ("a", "b", "m/new", "y", "z"):
        (tmp_path / "from" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "from" / path).write_text("new")
    with pytest.raises(ToolError, match="to/m.*Permission denied"):
        copy(computer, "in", tmp_path / "from", "to")
    assert shell(computer, "cd to; find . | sort | xargs; cat a z") == ". ./a ./m ./z\nold\nold\n"
    assert drafts(computer) == ""


@pytest.fixture
def plain_bundle(tmp_path):
    seed = {"Documents/é.txt": "seeded", "run": "#!/bin/sh\necho ran"}
    bundle = write(tmp_path / "my bundle", term=xterm(seed=seed))
    (bundle / "envs/term/seed/run").chmod(0o755)
    return bundle


def assert_plain_home(computer):
    assert computer.read("Documents/é.txt") == "seeded"
    assert computer.run("./run")["stdout"] == "ran\n"
    assert shell(computer, "find ~ /opt/agentenv -name '._*' -o -name .DS_Store") == ""


APPLE_DOUBLE = b"\0\5\26\7\0\2\0\0Mac OS X        \0\0"


def test_a_zip_starts(server, plain_bundle, tmp_path):
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        for path in plain_bundle.rglob("*"):
            name = path.relative_to(tmp_path)
            packed.write(path, name)
            packed.writestr(f"__MACOSX/{name.parent}/._{name.name}", APPLE_DOUBLE)
    assert_plain_home(server.start(apps.bundle(tmp_path / "bundle.zip")))


def test_a_tar_from_macos_starts(server, plain_bundle, tmp_path):
    for path in [plain_bundle, *plain_bundle.rglob("*")]:
        (path.parent / f"._{path.name}").write_bytes(APPLE_DOUBLE)
    (plain_bundle / "envs/term/seed/.DS_Store").write_bytes(b"\0\0\0\1Bud1")
    with tarfile.open(tmp_path / "bundle.tgz", "w:gz") as packed:
        for name in ("._my bundle", "my bundle"):
            packed.add(tmp_path / name, name)
    assert_plain_home(server.start(apps.bundle(tmp_path / "bundle.tgz")))


def test_host_paths_may_be_relative_or_begin_with_a_tilde(servers, plain_bundle, tmp_path):
    cache = os.environ.get("CARREL_CACHE_DIR", os.path.expanduser("~/.cache/carrel"))
    server = servers(env={"HOME": tmp_path, "CARREL_CACHE_DIR": cache}, cwd=plain_bundle / "envs")
    for path in ("~/my bundle", "..", "../../my bundle/"):
        assert_plain_home(computer := server.start(apps.bundle(path)))
    assert save(computer, "~/saved")["path"] == str(tmp_path / "saved")
    copy(computer, "out", "~/copied", "run")
    assert (tmp_path / "copied").exists()


def test_an_archives_ending_may_be_in_capitals(computer, tmp_path):
    save(computer, tmp_path / "X.TAR.GZ")
    with tarfile.open(tmp_path / "X.TAR.GZ", "r:gz") as packed:
        assert json.load(packed.extractfile("envs/mousepad/app.json"))["format"] == 1


def test_gnu_tar_unpacks_a_saved_archive_to_the_saved_folder(computer, tmp_path):
    shell(computer, "echo a > 'é e\u0301' && ln é* twin && echo b | dd of=holes bs=1M seek=2")
    save(computer, tmp_path / "folder")
    save(computer, tmp_path / "packed.tar")
    (tmp_path / "unpacked").mkdir()
    subprocess.run(["tar", "xpf", tmp_path / "packed.tar", "-C", tmp_path / "unpacked"], check=True)
    assert fingerprint(tmp_path / "unpacked") == fingerprint(tmp_path / "folder")
    assert computer.server.start(apps.bundle(tmp_path / "packed.tar")).read("é e\u0301") == "a\n"
