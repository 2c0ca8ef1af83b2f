"""The judge reads what LibreOffice saves as LibreOffice itself and openpyxl do.

LibreOffice 7.4 made fixtures/judge/office/saved, by the script `convert` beside it."""

import csv
import datetime
import io
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest
from harness import apps
from harness.judge import REST, check, picture, zipped

SOURCES = Path(__file__).parent / "fixtures/judge/office"
OFFICE = apps.request(
    "libreoffice-calc", "libreoffice-calc", ["libreoffice-writer", "libreoffice-impress"]
)
RESAVED = ["book.xlsx", "book.ods", "letter.docx", "letter.odt", "slides.pptx", "slides.odp"]


def as_shown(value):
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, datetime.datetime | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    return value


def trimmed(row):
    row = list(row)
    while row and row[-1] in (None, ""):
        row.pop()
    return [None if cell == "" else cell for cell in row]


def cells(judge, path, member):
    """By sheet. Of a cell with a formula, it gives that member."""
    return {
        sheet["name"]: [
            trimmed(cell[member] if isinstance(cell, dict) else cell for cell in row)
            for row in sheet["rows"]
        ]
        for sheet in judge.view(path.name, path.read_bytes())["sheets"]
    }


def cells_by_openpyxl(path, member):
    book = openpyxl.load_workbook(path, data_only=member == "value")
    return {sheet.title: [trimmed(map(as_shown, row)) for row in sheet.values] for sheet in book}


def assert_cells_agree_with_openpyxl(judge, saved):
    for member in ["value", "formula"]:
        for path in [saved / "book.xlsx", saved / "again/foreign.xlsx"]:
            expected = cells_by_openpyxl(path, member)
            if member == "formula" and path.name == "foreign.xlsx":
                expected["Sheet 1"][0][3] = True  # which Calc saves as =TRUE()
            assert cells(judge, path, member) == expected, (path, member)
    expected = cells_by_openpyxl(saved / "book.xlsx", "value")
    assert cells(judge, saved / "book.ods", "value") == expected
    formulas = [
        check("cell_equals", "book.ods", sheet=sheet.title, cell=c.coordinate, formula=c.value)
        for sheet in openpyxl.load_workbook(saved / "book.xlsx")
        for row in sheet
        for c in row
        if c.data_type == "f"
    ]
    assert judge.outcomes(saved, *formulas) == [True] * 8


def assert_cells_agree_with_calcs_csv(judge, saved):
    with open(saved / "comma/book.csv", newline="", encoding="utf-8") as text:
        rows = list(csv.reader(text))
    names = ["book.xlsx", "book.ods", "comma/book.csv", "semicolon/book.csv", "utf-16/book.csv"]
    for name in names:
        whole = check("cell_equals", name, cell="A1:D11", value=rows)
        assert judge.grade(saved, whole)["results"][0]["passed"], name
    tables = [cells(judge, saved / name, "value") for name in names[2:]]
    assert tables[0] == tables[1] == tables[2]


def assert_paragraphs_agree_with_writers_text(judge, saved):
    text = (saved / "letter.txt").read_text("utf-8-sig")
    # Writer's text also has bullets, a footnote's number, and what a tracked change deleted.
    text = text.replace("    • ", "").replace("claim1", "claim").replace("not ", "")
    for name in ["letter.docx", "letter.odt"]:
        found = judge.view(name, (saved / name).read_bytes())
        assert "\n".join(found["paragraphs"]) == text.replace("\n\n", "\n").rstrip(), name
        assert found["asides"] == ["Head office", "In the box", "Its source", "Page "]
        assert found["comments"] == ["Is it right?"]
    for name in ["slides.pptx", "slides.odp"]:
        found = judge.view(name, (saved / name).read_bytes())
        assert found["paragraphs"] == ["Plans", "Grow  fast", "Then\nrest", "Thanks"]
        assert found["asides"] == ["Speak slowly"]


def assert_saving_again_changes_nothing(judge, saved):
    seeded = [saved / name for name in RESAVED] + sorted(SOURCES.glob("foreign.*"))
    seed = {path.name: path.read_bytes() for path in seeded}
    assert all(content != (saved / "again" / name).read_bytes() for name, content in seed.items())
    checks = [check("rest_unchanged", name) for name in seed]
    results = judge.grade(saved / "again", *checks, seed=seed)["results"]
    assert [row["description"] for row in results if not row["passed"]] == []


CROSS_CHECKS = [
    assert_cells_agree_with_openpyxl,
    assert_cells_agree_with_calcs_csv,
    assert_paragraphs_agree_with_writers_text,
    assert_saving_again_changes_nothing,
]


@pytest.mark.parametrize("cross_check", CROSS_CHECKS)
def test_files_that_libreoffice_saved(judge, cross_check):
    cross_check(judge, SOURCES / "saved")


@pytest.mark.slow
def test_files_that_a_computers_libreoffice_saves_now(judge, server, tmp_path):
    shutil.copytree(SOURCES, tmp_path / "sources", ignore=shutil.ignore_patterns("saved"))
    computer = server.start(OFFICE)

    def copy(direction, here, there):
        places = {"host_path": str(tmp_path / here), "computer_path": there}
        computer.call("copy_build_computer_files", direction=direction, **places)

    copy("in", "sources", "/tmp/office")
    done = computer.run("sh", "-c", "cd /tmp/office && sh convert", timeout_s=300)
    assert done["exit_code"] == 0, done["stderr"]
    copy("out", "saved", "/tmp/office/saved")
    for cross_check in CROSS_CHECKS:
        cross_check(judge, tmp_path / "saved")


def rewritten(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return zipped({name: change(name, archive.read(name)) for name in archive.namelist()})


@pytest.mark.parametrize("name", RESAVED[2:])
def test_another_picture_in_a_document_is_a_change(judge, name):
    seeded, blue = (SOURCES / "saved" / name).read_bytes(), picture((2, 2), "blue")
    end = rewritten(seeded, lambda entry, own: blue if entry.endswith(".png") else own)
    assert judge.outcomes({name: end}, REST, seed={name: seeded}) == [False]


@pytest.mark.parametrize("name", RESAVED[:4])
def test_a_comment_is_guarded_and_drafted_but_is_no_paragraph(judge, name):
    seed = {name: (SOURCES / "saved" / name).read_bytes()}
    old = b"Check these" if name.startswith("book") else b"Is it right?"
    end = {name: rewritten(seed[name], lambda _, own: own.replace(old, b"New"))}
    typed = check("paragraph_present", name, text="New")
    assert judge.outcomes(end, typed, REST, seed=seed) == [False, False]
    checks = judge.draft(seed, end)["task"]["checks"]
    assert checks == [check("value_equals", name, pointer="/comments", value=["New"]), REST]
    assert judge.mutate(seed, end, checks)["survivors"] == []
