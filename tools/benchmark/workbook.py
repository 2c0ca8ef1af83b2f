"""A workbook of orders, laid out as Calc saves one: shared strings, numbers and a formula a row."""

import zipfile
from pathlib import Path

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
LINKS = f"{SCHEMAS}/officeDocument/2006/relationships"
KINDS = "application/vnd.openxmlformats-officedocument.spreadsheetml"
GOODS = ["Tea", "Jam", "Bread", "Oats", "Figs", "Salt", "Rice"]


def _links(**targets: str) -> str:
    links = "".join(
        f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def _types(**kinds: str) -> str:
    parts = "".join(
        f'<Override PartName="/xl/{name}.xml" ContentType="{KINDS}.{kind}+xml"/>'
        for name, kind in kinds.items()
    )
    return f'<Types xmlns="{SCHEMAS}/package/2006/content-types">{parts}</Types>'


def _row(number: int, count: int) -> str:
    price = number * 37 % 1000 / 4
    return (
        f'<row r="{number}" customFormat="false" ht="12.8" hidden="false" customHeight="false" '
        'outlineLevel="0" collapsed="false">'
        f'<c r="A{number}" s="0" t="s"><v>{len(GOODS) + number - 1}</v></c>'
        f'<c r="B{number}" s="0" t="s"><v>{number % len(GOODS)}</v></c>'
        f'<c r="C{number}" s="0" t="n"><v>{count}</v></c>'
        f'<c r="D{number}" s="0" t="n"><v>{price:g}</v></c>'
        f'<c r="E{number}" s="0" t="n"><f aca="false">C{number}*D{number}</f>'
        f"<v>{count * price:.15g}</v></c></row>"
    )


def write(path: Path, rows: int, last_count: int) -> None:
    """`last_count` goes into column C of the last row."""
    texts = GOODS + [f"Order {number}" for number in range(1, rows + 1)]
    strings = "".join(f'<si><t xml:space="preserve">{text}</t></si>' for text in texts)
    cells = "".join(_row(n, n % 20 + 1) for n in range(1, rows)) + _row(rows, last_count)
    entries = {
        "[Content_Types].xml": _types(
            workbook="sheet.main", sheet="worksheet", strings="sharedStrings"
        ),
        "_rels/.rels": _links(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": _links(worksheet="sheet.xml", sharedStrings="strings.xml"),
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{LINKS}"><sheets>'
        '<sheet name="Orders" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/sheet.xml": f"<worksheet {MAIN}><sheetData>{cells}</sheetData></worksheet>",
        "xl/strings.xml": f"<sst {MAIN}>{strings}</sst>",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
