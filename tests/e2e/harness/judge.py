"""Drives carrel-judge, and makes the files that it reads."""

import io
import json
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from xml.sax.saxutils import escape

import openpyxl
from PIL import Image

from .host import LIBEXEC

PROGRAM = LIBEXEC / "carrel-judge"
REST = {"kind": "rest_unchanged"}
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def check(kind, file=None, **members):
    return {"kind": kind, **({"file": file} if file else {}), **members}


def task(checks, **members):
    return {"prompt": "Do it.", "checks": list(checks), **members}


def ask(order, command=(PROGRAM,), **options):
    """Gives the exit status and the answer."""
    text = order if isinstance(order, str) else json.dumps(order, default=str)
    ran = subprocess.run(command, input=text, capture_output=True, text=True, **options)
    assert ran.stderr == ""
    return ran.returncode, json.loads(ran.stdout)


class Judge:
    """Takes each folder as {path: content}, or as a path."""

    def __init__(self, top):
        self.top, self.count = top, 0

    def folder(self, files):
        if not isinstance(files, dict):
            return files
        self.count += 1
        top = self.top / str(self.count)
        top.mkdir()
        for name, content in files.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return top

    def order(self, op, **members):
        for name in members.keys() & {"home", "seed", "end", "twin", "other", "bundle"}:
            members[name] = self.folder(members[name])
        return {"op": op, **members}

    def serve(self, op, **members):
        status, answer = ask(self.order(op, **members))
        assert status == 0, answer
        return answer

    def refusal(self, op, **members):
        status, answer = ask(self.order(op, **members))
        assert status != 0 and list(answer) == ["error"]
        return answer["error"]

    def grade(self, home, *checks, **members):
        return self.serve("grade", task=task(checks), home=home, **members)

    def outcomes(self, home, *checks, **members):
        return outcomes(self.grade(home, *checks, **members))

    def view(self, name, content):
        return self.serve("view", home={name: content}, file=name)

    def draft(self, seed, end, role="document", **members):
        changed = sorted(name for name in seed.keys() | end if seed.get(name) != end.get(name))
        files = [{"file": name, "role": role} for name in changed]
        return self.serve("draft", seed=seed, end=end, files=files, **members)

    def mutate(self, seed, end, checks, **members):
        files = sorted(seed.keys() | end)
        return self.serve("mutate", task=task(checks), seed=seed, end=end, files=files, **members)

    def compare(self, seed, end, other, checks, **members):
        folders = {"seed": seed, "end": end, "other": other}
        return self.serve("compare", task=task(checks), files=sorted(end), **folders, **members)


def outcomes(grade):
    """For each check: True, False, or None if it is undecided."""
    assert not any(row["passed"] and row.get("undecided") for row in grade["results"])
    return [None if row.get("undecided") else row["passed"] for row in grade["results"]]


def zipped(entries):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def xlsx(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def links(**targets):
    rows = "".join(
        f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{rows}</Relationships>'


def raw_xlsx(rows, strings=""):
    return zipped(
        {
            "_rels/.rels": links(officeDocument="xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{LINKS}"><sheets>'
            '<sheet name="S" r:id="worksheet"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": links(worksheet="/xl/s.xml", sharedStrings="t.xml"),
            "xl/s.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
            "xl/t.xml": f"<sst>{strings}</sst>",
        }
    )


def raw_docx(body):
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return zipped(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/'
            'content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats'
            '-package.relationships+xml"/>'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": links(officeDocument="word/document.xml"),
            "word/document.xml": f'<w:document xmlns:w="{WORD}">'
            f"<w:body>{body}</w:body></w:document>",
        }
    )


def docx(*paragraphs):
    run = '<w:p><w:r><w:t xml:space="preserve">{}</w:t></w:r></w:p>'
    return raw_docx("".join(run.format(escape(text)) for text in paragraphs))


def odf(kind, body):
    content = (
        f"<office:document-content><office:body>{body}</office:body></office:document-content>"
    )
    return zipped(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content}
    )


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


def picture(size, colour, form="PNG"):
    out = io.BytesIO()
    Image.new("RGB", size, colour).save(out, form)
    return out.getvalue()
