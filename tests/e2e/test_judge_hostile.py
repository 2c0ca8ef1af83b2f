"""A hostile or broken file leaves its checks undecided, and the judge stays confined."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import descendants, need, wait_until
from harness.judge import (
    PROGRAM,
    REST,
    ask,
    check,
    database,
    docx,
    odf,
    outcomes,
    picture,
    raw_xlsx,
    task,
    zipped,
)
from harness.nobody import NOBODY

MIB = 1 << 20
LAUGHS = '<!DOCTYPE a [<!ENTITY e0 "ha">{}]><a>&e9;</a>'.format(
    "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
)
TABLE = "create table t(a); with recursive n(i) as (select 1 union all select i + 1 from n"
TABLE += " where i < 5000) insert into t select i from n;"


def overwritten(content, start, size):
    return content[:start] + b"\xa5" * size + content[start + size :]


def with_size(archive, size):
    """Has a zip of one entry declare another size for it."""
    place = archive.rindex(b"PK\1\2") + 24
    for start in (22, place):
        archive = archive[:start] + size.to_bytes(4, "little") + archive[start + 4 :]
    return archive


HOSTILE = {
    "zip bomb": lambda: zipped({"a": bytes(17 * MIB)}),
    "zip of gigabytes": lambda: with_size(zipped({"a": bytes(MIB)}), 4000 * MIB),
    "zip that understates its size": lambda: with_size(zipped({"a": bytes(MIB)}), 10),
    "gzip bomb": lambda: gzip.compress(bytes(MIB)) * 80,
    "cut zip": lambda: docx("a")[:-30],
    "damaged zip": lambda: overwritten(docx("a"), 60, 20),
    "nested entities": lambda: LAUGHS,
    "outside entity": lambda: '<!DOCTYPE a [<!ENTITY e SYSTEM "other">]><a>&e;</a>',
    "entities in a docx": lambda: zipped({"word/document.xml": LAUGHS}),
    "entities in a zip": lambda: zipped({"a.xml": LAUGHS}),
    "deep XML": lambda: "<a>" * 100000,
    "deep JSON": lambda: "[" * 100000,
    "corrupt database": lambda: overwritten(database(TABLE), 3 * 4096, 4096),
    "cut database": lambda: database(TABLE)[:9000],
    "missing shared string": lambda: raw_xlsx('<row><c t="s"><v>7</v></c></row>'),
    "shared string with no number": lambda: raw_xlsx(
        '<row><c t="s"><v>x</v></c></row>', "<si><t>a</t></si>"
    ),
    "two sheets of one name": lambda: odf("spreadsheet", '<table name="S"/>' * 2),
    "document with another root": lambda: zipped({"word/document.xml": "<html/>"}),
    "repeated spaces": lambda: odf("text", '<t:p><t:s t:c="2000000000"/></t:p>'),
    "repeated cells": lambda: odf(
        "spreadsheet",
        '<table><table-row number-rows-repeated="999999"><table-cell value-type="float" value="1"'
        ' number-columns-repeated="99999"/></table-row></table>',
    ),
    "cut PNG": lambda: picture((99, 99), "red")[:-40],
    "cut JPEG": lambda: picture((99, 99), "red", "JPEG")[:-40],
    "corrupt settings": lambda: b"GVariant" + bytes(8) + b"\xff" * 40,
}


def assert_undecided(judge, home, name="f", **members):
    checks = [
        check("file_present", name),
        check("file_absent", name),
        check("lines_absent", name, lines=["x"]),
        check("value_absent", name, pointer="/x"),
        check("row_absent", name, table="t", where={"a": -1}),
        check("paragraph_absent", name, text="x"),
        check("cell_equals", name, cell="A1", value=None),
        check("rest_unchanged", name),
        REST,
    ]
    sound = check("file_absent", "other")
    found = judge.outcomes(home, *checks, sound, seed={name: "x"}, **members)
    assert found == [None] * len(checks) + [True]


@pytest.mark.parametrize("case", HOSTILE)
def test_a_hostile_file_is_undecided(judge, case):
    assert_undecided(judge, {"f": HOSTILE[case]()})


def test_only_regular_files_are_opened(judge):
    outside, home = judge.folder({"f": "x"}), judge.folder({})
    (home / "link").symlink_to(outside / "f")
    (home / "dangling").symlink_to("nothing")
    (home / "through").symlink_to(outside)
    (home / "folder").mkdir()
    os.mkfifo(home / "fifo")
    with open(home / "huge", "wb") as huge:
        huge.truncate(64 * MIB + 1)
    for name in ["link", "dangling", "through/f", "folder", "fifo", "huge"]:
        assert_undecided(judge, home, name)


def test_a_file_that_was_not_fetched_or_is_half_written_is_undecided(judge):
    sound = {"f": database(TABLE)}
    assert_undecided(judge, {}, unreadable={"f": "it kept changing"})
    assert_undecided(judge, sound, unreadable={"f-wal": "it kept changing"})
    assert_undecided(judge, sound | {"f-journal": bytes.fromhex("d9d505f920a163d7") + bytes(504)})


def slow_database():
    """Each row works out a column of 60 MB."""
    script = "pragma writable_schema = on; update sqlite_schema set sql ="
    return database(
        f"{TABLE} {script} 'create table t(a, b as (length(hex(zeroblob(30000000 + a)))))'"
    )


@pytest.mark.parametrize(
    ("death", "words"), [(signal.SIGKILL, "crashed"), (signal.SIGALRM, "took over")]
)
def test_a_confined_reader_that_dies_spoils_only_its_file(judge, death, words):
    checks = [check("row_absent", "f", table="t", where={"a": 0}), check("file_present", "sound")]
    order = judge.order("grade", task=task(checks), home={"f": slow_database(), "sound": "x"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([PROGRAM], **pipes) as process:
        process.stdin.write(json.dumps(order, default=str))
        process.stdin.close()
        (reader,) = wait_until(lambda: descendants(process.pid), "the reader")
        facts = Path(f"/proc/{reader}")
        size = (order["home"] / "f").stat().st_size
        wait_until(lambda: int((facts / "io").read_text().split()[1]) >= size, "the file's reading")
        status = (facts / "status").read_text()
        os.kill(reader, death)
        grade = json.load(process.stdout)
    assert "Seccomp:\t2" in status and "NoNewPrivs:\t1" in status
    assert outcomes(grade) == [None, True]
    assert words in grade["results"][0]["description"]


@pytest.mark.slow
def test_a_file_that_takes_too_long_is_undecided(judge):
    assert_undecided(judge, {"f": slow_database()})


def test_an_ordinary_user_can_grade_but_not_what_it_may_not_read():
    need(os.getuid() == 0, "root, to become another user", could_have=False)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as top:
        home = Path(top)
        home.chmod(0o755)
        shutil.copy(PROGRAM, home)
        (home / "open").write_text("x")
        (home / "closed").touch(mode=0o600)
        checks = [check("lines_absent", name, lines=["y"]) for name in ["open", "closed"]]
        order = {"op": "grade", "task": task(checks), "home": home}
        status, grade = ask(order, [home / PROGRAM.name], user=NOBODY, group=NOBODY)
    assert (status, outcomes(grade)) == (0, [True, None])
