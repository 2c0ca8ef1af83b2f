"""The judge's verdicts, for each kind of check and each spelling of a file."""

import datetime
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from harness.judge import (
    REST,
    ask,
    check,
    database,
    docx,
    odf,
    outcomes,
    picture,
    raw_docx,
    raw_xlsx,
    task,
    xlsx,
    zipped,
)

# `dconf compile` made it.
SETTINGS = (Path(__file__).parent / "fixtures/judge/dconf-user").read_bytes()
NOTES = "create table notes(id integer primary key, title, done, modified);"
NOTES += "insert into notes values (1, 'one', 0, 1700000000), (2, 'two', 0, 1700000000);"


def assert_outcomes(judge, home, *cases, **members):
    grade = judge.grade(home, *(each for each, _ in cases), **members)
    assert outcomes(grade) == [expected for _, expected in cases], grade["results"]


def test_a_grade_has_its_counts_and_says_what_it_found(judge):
    grade = judge.grade(
        {"a.txt": "bread\nmilc\n"},
        check("file_present", "a.txt", id="there"),
        check("lines_present", "~/a.txt", lines=["milk"]),
    )
    assert [row["id"] for row in grade["results"]] == ["there", "check-2"]
    assert "milc" in grade.pop("results")[1]["description"]
    assert grade == {"passed": 1, "failed": 1, "reward": 0, "score": 0.5}


def test_files_and_lines(judge):
    assert_outcomes(
        judge,
        {"a": "one\ntwo\ntwo\n", "b": b"\0\1", "c.json": "{}"},
        (check("file_absent", "a"), False),
        (check("file_absent", "a/below"), True),
        (check("file_present", "none"), False),
        (check("lines_present", "a", lines=["two", "one"]), True),
        (check("lines_present", "a", lines=["one", "tw"]), False),
        (check("lines_absent", "a", lines=["One", ""]), True),
        (check("lines_absent", "a", lines=["x", "one"]), False),
        (check("lines_absent", "none", lines=["x"]), True),
        (check("lines_absent", "b", lines=["x"]), False),
        (check("lines_absent", "c.json", lines=["x"]), False),
        (check("line_count", "a", exact="two", equals=2), True),
        (check("line_count", "a", contains="o", at_most=2), False),
        (check("line_count", "a", contains="w", at_least=3), False),
    )


def test_a_long_file_is_read_whole(judge):
    text = "".join(f"{number}\n" for number in range(20000))
    assert judge.outcomes({"a": text}, check("lines_absent", "a", lines=["19999"])) == [False]


def test_values_and_selectors(judge):
    people = [{"name": "a/b", "age": 1, "at": {"town": "X"}}, {"name": "c", "age": "2.5"}]
    people += [{"name": "twin"}, {"name": "twin"}]
    assert_outcomes(
        judge,
        {"p.json": json.dumps({"all": people}), "k.ini": "# c\n[Main]\nfont = Serif\n"},
        (check("value_equals", "p.json", pointer="/all/[name=a~1b]/age", value=1.0), True),
        (check("value_equals", "p.json", pointer="/all/0/age", value="1"), False),
        (check("value_equals", "p.json", pointer="/all/00/age", value=1), False),
        (check("value_equals", "p.json", pointer="/all/1/age", value=2.4, tolerance=0.1), True),
        (check("value_equals", "p.json", pointer="/all/1/age", value=2.3, tolerance=0.1), False),
        (check("value_equals", "p.json", pointer="/all/[>at~1town=X]/age", value=1), True),
        (check("value_absent", "p.json", pointer="/all/[name=d]"), True),
        (check("value_absent", "p.json", pointer="/all/[name=d]/age"), False),
        (check("value_absent", "p.json", pointer="/all/[name=twin]/age"), False),
        (check("value_absent", "p.json", pointer="/all/[name]"), False),
        (check("value_absent", "p.json", pointer="/all/1/age"), False),
        (check("member_count", "p.json", pointer="/all", matching="[name=twin]", equals=2), True),
        (check("member_count", "p.json", pointer="/typo", at_most=9), False),
        (check("value_equals", "k.ini", pointer="/groups/Main/font", value="Serif"), True),
        (check("text_equals", "k.ini", pointer="/groups/Main/font", value="Serif"), False),
    )


def test_xml_plain_packed_and_in_a_zip(judge):
    text = '<a>\n <b id="1">x <i>y</i>\n z</b><!-- c -->\n <b id="2"><g c="h"/><g c="i"/></b></a>'
    first, second = "/root/children/[name=b][@id=1]", "/root/children/[>g@c=i]"
    inside = "/entries/[name=d~1é.xml]/view"
    assert_outcomes(
        judge,
        {"a.xml": text, "a.svgz": gzip.compress(text.encode()), "a.zip": zipped({"d/é.xml": text})},
        (check("text_equals", "a.xml", pointer=first, value="x y z"), False),
        (
            check("text_equals", "a.xml", pointer=first, value="x y z", normalize_whitespace=True),
            True,
        ),
        (check("text_equals", "a.svgz", pointer=second, value="hi", text_attribute="c"), True),
        (check("text_contains", "a.zip", pointer=inside + first, value="x y"), True),
        (check("member_count", "a.xml", pointer="/root/children", equals=2), True),
    )


def test_rows_are_read_with_the_write_ahead_log(judge):
    home = judge.folder({})
    with closing(sqlite3.connect(home / "n.db")) as connection:
        connection.executescript(f"pragma journal_mode=wal; {NOTES}")
        connection.execute("insert into notes values (3, x'00ff', 9007199254740993, null)")
        connection.commit()
        connection.execute("pragma cache_size=1")  # so that what follows reaches the log
        connection.execute("insert into notes values (4, zeroblob(200000), 0, 0)")
        odd = {"title": {"blob_hex": "00ff"}, "done": {"integer": "9007199254740993"}}
        assert_outcomes(
            judge,
            home,
            (check("row_present", "n.db", table="notes", where={"title": "two", "done": 0}), True),
            (check("row_present", "n.db", table="notes", where={"done": "0"}), False),
            (check("row_present", "n.db", table="notes", where=odd), True),
            (check("row_absent", "n.db", table="notes", where={"id": 1}), False),
            (check("row_absent", "n.db", table="none", where={"id": 1}), True),
            (check("row_count", "n.db", table="notes", equals=3), True),
        )
        layers = [home, judge.folder({"n.db": database(NOTES)})]  # the log is not this one's
        assert_outcomes(judge, layers, (check("row_count", "n.db", table="notes", equals=2), True))


def test_cells(judge):
    rows = [["Tea", 0.1 + 0.2, "42", True], [datetime.date(2024, 3, 1), "=SUM(B1:B1)", 7]]
    assert_outcomes(
        judge,
        {"a.xlsx": xlsx(One=rows, Two=[[5]])},
        (check("cell_equals", "a.xlsx", cell="A1:D1", value=[["Tea", 0.3, "42", True]]), True),
        (check("cell_equals", "a.xlsx", cell="A1:B1", value=[["Tea", 0.4]]), False),
        (check("cell_equals", "a.xlsx", cell="B1", value=0.4, tolerance=0.1), True),
        (check("cell_equals", "a.xlsx", cell="C1", value=42), False),
        (check("cell_equals", "a.xlsx", cell="C2", value="7.0"), True),
        (check("cell_equals", "a.xlsx", cell="C2", value="007"), False),
        (check("cell_equals", "a.xlsx", cell="A2", value="2024-03-01"), True),
        (check("cell_equals", "a.xlsx", cell="B2", formula="sum( b1:b1 )"), True),
        (check("cell_equals", "a.xlsx", cell="B2", formula="=SUM(B1:B2)"), False),
        (check("cell_equals", "a.xlsx", cell="C2", formula="=7"), False),
        (check("cell_equals", "a.xlsx", cell="Z9", value=None), True),
        (check("cell_equals", "a.xlsx", sheet="Two", cell="A1", value=5), True),
        (check("cell_equals", "a.xlsx", sheet="Three", cell="A1", value=None), False),
        (check("cell_equals", "none.xlsx", cell="A1", value=None), False),
    )


def test_a_cell_with_a_formula_is_not_empty(judge):
    book = raw_xlsx('<row><c><f>1+1</f></c><c t="str"><f>""</f><v/></c></row>')
    assert_outcomes(
        judge,
        {"a.xlsx": book},
        (check("cell_equals", "a.xlsx", cell="A1", value=None), False),
        (check("cell_equals", "a.xlsx", cell="A1", value=""), False),
        (check("cell_equals", "a.xlsx", cell="A1:A1", value=[[None]]), False),
        (check("cell_equals", "a.xlsx", cell="B1", value=None), False),
        (check("cell_equals", "a.xlsx", cell="B1:C1", value=[["", ""]]), True),
    )


def test_a_renamed_file_was_not_converted(judge):
    book, red, letter = xlsx(S=[[1]]), picture((2, 2), "red"), docx("a")
    assert_outcomes(
        judge,
        {"a.ods": book, "a.csv": book, "a.JPG": red, "a.odt": letter, "a.copy": book},
        (check("cell_equals", "a.ods", cell="A1", value=1), False),
        (check("cell_equals", "a.csv", cell="A1", value=1), False),
        (check("image_matches", "a.JPG", width=2), False),
        (check("paragraph_present", "a.odt", text="a"), False),
        (check("cell_equals", "a.copy", cell="A1", value=1), True),
        (check("file_present", "a.ods"), True),
    )


def test_breaking_a_file_does_not_remove_a_value(judge):
    home = {"a.json": '{"x": 1,}', "a.ini": "[A]\nx=1\noops\n", "a.xml": "<a x='1'>", "empty": ""}
    inner = "/entries/[name=a.xml]/view/root/attributes/x"
    assert_outcomes(
        judge,
        home | {"a.zip": zipped(home), "sound.xml": "<a/>"},
        (check("value_absent", "a.json", pointer="/x"), False),
        (check("value_absent", "a.ini", pointer="/groups/A/x"), False),
        (check("value_absent", "a.xml", pointer="/root/attributes/x"), False),
        (check("value_absent", "a.zip", pointer=inner), False),
        (check("value_absent", "empty", pointer="/groups/A/x"), True),
        (check("value_absent", "sound.xml", pointer="/doctype"), True),
        (check("value_absent", "a.json", pointer="/lines/1"), True),
    )


def test_pictures(judge):
    home = {"a.png": picture((8, 6), "red"), "a.jpg": picture((8, 6), "red", "JPEG"), "t": "x"}
    bundle = {"red.png": home["a.png"], "blue.png": picture((8, 6), "blue")}
    assert_outcomes(
        judge,
        home,
        (check("image_matches", "a.png", width=8, height=6), True),
        (check("image_matches", "a.png", width=6), False),
        (check("image_matches", "a.jpg", like="red.png"), True),
        (check("image_matches", "a.jpg", like="blue.png"), False),
        (check("image_matches", "a.png", like="blue.png", tolerance=0.7), True),
        (check("image_matches", "t", width=8), False),
        bundle=bundle,
    )


@pytest.mark.parametrize("name", ["alpha.png", "deep.png", "gamma18.png", "indexed.png"])
def test_a_picture_that_gimp_only_saved_again_is_unchanged(judge, name):
    top = Path(__file__).parent / "fixtures/judge/gimp"  # by GIMP 2.10, with its defaults
    rest = check("rest_unchanged", name)
    assert judge.outcomes(top / "saved", rest, seed=top / "opened") == [True]


def test_settings(judge):
    values = {"font": "Serif 12", "wrap": True, "tabs": 4, "offset": -3, "scale": 1.5}
    values |= {"names": ["a", "bé"], "size": [640, "wide", 7], "maybe": None, "none": []}
    values |= {"extras": {"depth": 2, "tags": ["x"]}}
    assert_outcomes(
        judge,
        {".config/dconf/user": SETTINGS},
        *[
            (check("setting_equals", key=f"/org/example/app/{key}", value=value), True)
            for key, value in values.items()
        ],
        (check("setting_equals", key="/org/example/app/wrap", value=False), False),
        (check("setting_equals", key="/org/example/app/unset", value=False), False),
    )


def test_the_screen_and_the_answer(judge):
    screen = {
        "windows": [{"title": "a.txt - Mousepad", "class": "Mousepad"}],
        "elements": [{"role": "check box", "name": "Wrap", "states": ["checked"]}],
    }
    hit, miss = check("element_present", name="Wrap"), check("element_absent", name="Other")
    assert_outcomes(
        judge,
        {},
        (check("window_present", title="a.txt", **{"class": "mousepad"}), True),
        (check("window_present", title="b.txt"), False),
        (check("element_present", role="check box", state="checked"), True),
        (check("element_present", name="Wrap", state="focused"), False),
        (check("element_absent", name="Wrap"), False),
        (miss, True),
        (check("answer_equals", value=["Paris", "São  Paulo"]), True),
        (check("answer_equals", value="São"), False),
        screen=screen,
        answer=" SÃO paulo\n",
    )
    assert judge.outcomes({}, hit, miss, screen=screen | {"truncated": True}) == [True, None]
    assert judge.outcomes({}, hit, miss, screen={"error": "frozen"}) == [None, None]
    assert judge.outcomes({}, check("answer_equals", value=4)) == [False]


def test_commands_and_readers(judge):
    ids = {"good": "lines", "json": "json", "mute": "lines", "dead": "lines"}
    readers = [{"id": id, "file": "f", "argv": ["x"], "output": form} for id, form in ids.items()]
    checks = [check("command", id=id, argv=["x"]) for id in "abc"]
    checks += [check("lines_absent", reader=id, lines=["noise"]) for id in ["good", "mute", "dead"]]
    checks += [check("value_equals", reader="json", pointer="/a", value=1)]
    grade = judge.serve(
        "grade",
        task=task(checks, readers=readers),
        home={},
        commands={"a": {"exit_code": 0}, "b": {"exit_code": 3}, "c": {"error": "too slow"}},
        readers={
            "good": {"output": "noise\nREA layer\n"},
            "json": {"output": 'REA {"a":\nnoise\nREA 1}'},
            "mute": {"output": "layer\n"},
            "dead": {"error": "exit 1"},
        },
    )
    assert outcomes(grade) == [True, False, None, True, None, None, True]


@pytest.mark.parametrize(
    ("checks", "members", "words"),
    [
        ([check("window_present", title="x")], {}, "needs a computer"),
        ([check("element_absent", name="x")], {"screen": {"windows": []}}, "needs a computer"),
        ([check("command", argv=["true"])], {}, "needs a computer"),
        ([REST], {}, "needs the seed"),
        ([check("image_matches", "a", like="b.png")], {"bundle": {}}, "b.png"),
        ([check("file_absent", "../a")], {}, "checks[0].file"),
        ([check("file_absent", "a")], {"home": "/no/such/folder"}, "/no/such/folder"),
    ],
)
def test_what_cannot_be_graded_has_no_verdict(judge, checks, members, words):
    assert words in judge.refusal("grade", task=task(checks), **{"home": {}, **members})


@pytest.mark.parametrize("order", ["", "[1]", '{"op": "guess"}', '{"op": "view", "file": "/a"}'])
def test_a_bad_order_is_refused(order):
    status, answer = ask(order)
    assert status == 1 and "must" in answer["error"]


def test_text_is_the_same_however_it_is_spelt(judge):
    text = "é𝄞\n\ntwo\n"
    spellings = [text[:-1], "\ufeff" + text, text.replace("\n", "\r\n"), text.replace("\n", "\r")]
    spellings += [("\ufeff" + text).encode(form) for form in ["utf-16-le", "utf-16-be"]]
    for spelt in spellings:
        assert judge.view("a", spelt)["view"]["lines"] == ["é𝄞", "", "two"]


def test_cells_are_the_same_however_they_are_spelt(judge):
    inline = '<c t="inlineStr"><is><r><t>a, </t></r><r><t>"b"</t></r><rPh><t>x</t></rPh></is></c>'
    number = '<t:table-cell t:number-columns-repeated="2" o:value-type="float" o:value="1.5"/>'
    spellings = {
        "comma.csv": '"a, ""b""",1.50,1.5\r\n"a, ""b""",1.5,1.5,,\r\n',
        "semicolon.csv": '\ufeff"a, ""b""";1,5;1,5\n"a, ""b""";1,5;1,50',
        "hint.csv": "sep=|\n" + 'a, "b"|1.5|1.5\n' * 2,
        "tab.tsv": ('a, "b"\t1.5\t1.5\n' * 2).encode("utf-16"),
        "shared.xlsx": xlsx(S=[['a, "b"', 1.5, 1.5]] * 2),
        "inline.xlsx": raw_xlsx(f"<row>{inline}<c><v>1.5</v></c><c><v>15E-1</v></c></row>" * 2),
        "repeated.ods": odf(
            "spreadsheet",
            '<t:table t:name="S"><t:table-row t:number-rows-repeated="2"><t:table-cell>'
            f'<x:p>a,<x:s/><x:span>"b"</x:span></x:p></t:table-cell>{number}</t:table-row>'
            '<t:table-row t:number-rows-repeated="1048574">'
            '<t:table-cell t:number-columns-repeated="16384"/></t:table-row></t:table>',
        ),
    }
    for name, content in spellings.items():
        assert judge.view(name, content)["sheets"][0]["rows"] == [['a, "b"', 1.5, 1.5]] * 2, name


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("1.200;2,5;1,125", ["1.200", 2.5, 1.125]),
        ("1,200;2.5;1.125", ["1,200", 2.5, 1.125]),
        ("1.200;1.234,75;0.125", ["1.200", "1.234,75", 0.125]),
    ],
)
def test_a_mark_between_thousands_is_no_decimal_point(judge, text, row):
    assert judge.view("a.csv", f"a;b;c\n{text}")["sheets"][0]["rows"][1] == row


def test_a_shared_formula_moves_with_its_cell(judge):
    first = '<c r="B1"><f t="shared" si="0">LOG10(A1)+$A$1&amp;"A1"+SUM(A:A)</f><v>1</v></c>'
    book = raw_xlsx(f'<row>{first}</row><row><c r="C3"><f t="shared" si="0"/><v>2</v></c></row>')
    cell = judge.view("a.xlsx", book)["sheets"][0]["rows"][2][2]
    assert cell == {"formula": '=LOG10(B3)+$A$1&"A1"+SUM(B:B)', "value": 2}


def test_paragraphs_are_the_same_however_they_are_spelt(judge):
    home = {
        "a.docx": raw_docx(
            "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>On</w:t></w:r><w:del><w:r>"
            "<w:delText>gone</w:delText></w:r></w:del><w:r><w:t>e  two</w:t><w:tab/><w:t>3</w:t>"
            "</w:r></w:p>"
        ),
        "a.odt": odf(
            "text",
            "<t:tracked-changes><t:p>gone</t:p></t:tracked-changes><t:h>\n On<t:span>e</t:span>\n "
            "<t:s/>two<t:tab/><o:annotation><d:creator>me</d:creator><t:p>hm</t:p></o:annotation>3"
            "</t:h>",
        ),
    }
    for name in home:
        assert_outcomes(
            judge,
            home,
            (check("paragraph_present", name, text="One  two\t3"), True),
            (check("paragraph_present", name, text="One"), False),
            (check("paragraph_absent", name, text="gone"), True),
            (check("paragraph_absent", name, text="One  two\t3"), False),
        )


def items(*names, **more):
    return json.dumps({"items": [{"name": name, "n": 1} for name in names], **more})


def notes(script):
    return database(NOTES + script)


ADD_ROW = "insert into notes values (3, 'new', 0, 1800000000);"
FINISH = "update notes set done = 1, modified = 1800000000 where id = 2;"
COLUMNS = ["id", "title", "done", "modified"]
ADD_COLUMN = "alter table notes add column due default 0;"
DROP_COLUMN = "alter table notes drop column title;"
# A file, its seed, the other checks, the outcomes that are right, and those that are wrong.
GUARDED = {
    "lines": (
        "a.txt",
        "a\nb\nc\n",
        [check("lines_present", "a.txt", lines=["new", "b"])],
        ["a\nb\nc\nnew", "new\r\na\r\nb\r\nc\r\n\r\n"],
        [
            "b\nnew\n",
            "a\nb\nc\nnew\nnew\n",
            "c\nb\na\nnew\n",
            "a\nb\nc\nc\nnew\n",
            "a\n\nb\nc\nnew\n",
        ],
    ),
    "counted lines": (
        "a.log",
        "run 1\nend\n",
        [check("line_count", "a.log", contains="run ", equals=2)],
        ["run 1\nend\nrun 2\n"],
        ["run 0\nend\nrun 2\n"],
    ),
    "paragraphs": (
        "a.docx",
        docx("a", "old", "c"),
        [
            check("paragraph_present", "a.docx", text="new"),
            check("paragraph_absent", "a.docx", text="old"),
        ],
        [docx("a", "new", "c", "")],
        [docx("new", "c"), docx("c", "new", "a"), docx("a", "new", "new", "c"), "new"],
    ),
    "cells": (
        "a.xlsx",
        xlsx(S=[[1, "=A1*2"]], T=[["x"]]),
        [check("cell_equals", "a.xlsx", cell="A1", value=5)],
        [xlsx(S=[[5, "=a1 * 2"]], T=[["x"]])],
        [
            xlsx(S=[[5, 10]], T=[["x"]]),
            xlsx(S=[[5, "=A1*2"]], T=[[5]]),
            xlsx(S=[[5, "=A1*2"]]),
            xlsx(S=[[5, "=A1*2"]], U=[["x"]]),
            xlsx(S=[[5, "=A1*2", 0]], T=[["x"]]),
            xlsx(S=[[5, "=A1*2"]], T=[["x"]], U=[]),
        ],
    ),
    "a new row": (
        "n.db",
        notes(""),
        [check("row_present", "n.db", table="notes", where={"title": "new"})],
        [notes(ADD_ROW)],
        [
            notes(ADD_ROW + "delete from notes where id = 1;"),
            notes(ADD_ROW + ADD_ROW.replace("3", "4")),
            notes(ADD_ROW + FINISH),
            notes(ADD_ROW + "create table more(a);"),
        ],
    ),
    "a changed row": (
        "n.db",
        notes(""),
        [check("row_present", "n.db", table="notes", where={"id": 2, "done": 1})],
        [notes(FINISH)],
        [notes("update notes set done = 1;"), notes(FINISH.replace("set", "set title = 'x',"))],
    ),
    "one row of several": (
        "n.db",
        notes(""),
        [check("row_present", "n.db", table="notes", where={"title": "new", "done": 1})],
        [notes("update notes set title = 'new', done = 1 where id = 2;")],
        [
            notes("update notes set title = 'new', done = 1;"),
            notes(ADD_ROW + "update notes set title = 'new', done = 1 where id > 1;"),
        ],
    ),
    "a new column": (
        "n.db",
        notes(""),
        [check("value_equals", "n.db", pointer="/tables/notes/columns", value=[*COLUMNS, "due"])],
        [notes(ADD_COLUMN)],
        [notes(ADD_COLUMN + "delete from notes where id = 1;"), notes(ADD_COLUMN + FINISH)],
    ),
    "a dropped column": (
        "n.db",
        notes(""),
        [check("value_equals", "n.db", pointer="/tables/notes/columns/1", value="done")],
        [notes(DROP_COLUMN)],
        [notes(DROP_COLUMN + FINISH)],
    ),
    "JSON that resembles XML": (
        "a.json",
        '[{"name": "p", "attributes": {}, "children": [], "text": "a"}]',
        [],
        ['[{"text": "a", "name": "p", "attributes": {}, "children": []}]'],
        ['[{"name": "p", "attributes": {}, "children": [], "text": "b"}]'],
    ),
    "entries": (
        "a.zip",
        zipped({"Thumbnails/thumbnail.png": "1", "thumbnail-sizes.txt": "a"}),
        [],
        [zipped({"Thumbnails/thumbnail.png": "2", "thumbnail-sizes.txt": "a"})],
        [zipped({"Thumbnails/thumbnail.png": "1", "thumbnail-sizes.txt": "b"}), zipped({})],
    ),
    "an array in a formula": (
        "a.xlsx",
        xlsx(S=[["=ROWS({1,2})+SUM(1,2)"]]),
        [],
        [xlsx(S=[["=ROWS({1, 2})+SUM(1;2)"]])],
        [xlsx(S=[["=ROWS({1;2})+SUM(1,2)"]])],
    ),
    "values": (
        "a.json",
        items("a", "b", updated="2024-01-01T10:00:00Z"),
        [check("value_equals", "a.json", pointer="/items/[name=c]/name", value="c")],
        [items("c", "a", "b", updated="2025-01-01T10:00:00Z")],
        [
            items("a", "c", updated="2024-01-01T10:00:00Z"),
            items("b", "a", "c", updated="2024-01-01T10:00:00Z"),
            items("a", "b", "c"),
        ],
    ),
    "keys": (
        "a.ini",
        "[A]\nx=1\n",
        [check("value_equals", "a.ini", pointer="/groups/B/y", value="2")],
        ["[B]\ny=2\n[A]\nx = 1\n"],
        ["[A]\nx=1\n[B]\ny=2\nz=3\n", "[B]\ny=2\n"],
    ),
    "xml": (
        "a.svg",
        '<svg><rect x="1"/><text>a</text></svg>',
        [check("text_contains", "a.svg", pointer="/root", value="new")],
        ['<svg e:version="1"><defs/><e:namedview/><rect id="r" x="1"/><text>new</text></svg>'],
        ['<svg><rect x="2"/><text>new</text></svg>', "<svg><text>new</text></svg>"],
    ),
}


@pytest.mark.parametrize("case", GUARDED)
def test_rest_unchanged_guards_what_the_checks_do_not_speak_of(judge, case):
    name, seeded, checks, right, wrong = GUARDED[case]
    seed = judge.folder({name: seeded})
    for index, content in enumerate(right + wrong):
        grade = judge.grade({name: content}, REST, *checks, seed=seed)
        assert outcomes(grade)[0] is (index < len(right)), (index, grade)
        assert grade["reward"] == (index < len(right))


def test_rest_unchanged_guards_each_seeded_document_and_no_other_file(judge):
    documents = {"a": "1", "deep/b.bin": b"\0\1", "c.png": picture((2, 2), "red")}
    seed = judge.folder(documents | {".config/state": "1", "a~": "0"})
    assert judge.outcomes(documents | {"new": "x"}, REST, seed=seed) == [True]
    for change in [{"deep/b.bin": b"\0\2"}, {"c.png": picture((2, 2), "blue")}, {"a": ""}]:
        assert judge.outcomes([seed, judge.folder(change)], REST, seed=seed) == [False]
    del documents["a"]
    assert judge.outcomes(documents, REST, seed=seed) == [False]
    assert judge.outcomes(documents, REST, check("file_absent", "a"), seed=seed) == [True, True]
