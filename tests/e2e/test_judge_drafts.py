"""Drafted checks, mutants, and the comparison of outcomes."""

import json
from pathlib import Path

import pytest
from harness.judge import REST, check, database, docx, picture, raw_docx, task, xlsx, zipped

SETTINGS = (Path(__file__).parent / "fixtures/judge/dconf-user").read_bytes()
LIST = "bread\neggs\n\ntea\n"
NOTES = "create table notes(id integer primary key, title, done, created);"
NOTES += "insert into notes values (1, 'one', 0, 1700000000), (2, 'two', 0, 1700000001);"
ADD_NOTES = "insert into notes(title, done, created) values ('{}', 0, {time}), ('{}', 0, {time});"
PRICES = [["Item", "Price"], ["Tea", 3], ["Jam", 4]]
SHAPES = '<svg><e:namedview zoom="{}"/><g id="a"><rect id="r" x="1"/><text>Hi</text>{}</g></svg>'
MILK = check("lines_present", "a", lines=["milk"])


def todo(*items):
    return json.dumps({"items": [{"title": t, "done": d} for t, d in items], "tags": ["x", "y"]})


def numbered(order):
    return [[number, f"row {number}"] for number in order]


# A file, its seed, its end, and the kinds of check that are drafted besides rest_unchanged.
EDITS = {
    "a line": ("a", LIST, LIST + "milk\n", "lines_present"),
    "a replaced line": ("a", LIST, LIST.replace("eggs", "ham"), "lines_present lines_absent"),
    "a second copy": ("a", LIST, LIST + "\ntea\n", "line_count"),
    "a dated line": ("a", LIST, LIST + "Sold at 2025-01-02 10:11:12\n", "line_count"),
    "sorted lines": ("a", "c\nb\na\n", "a\nb\nc\n", "value_equals"),
    "a new file": ("a", None, LIST, "file_present lines_present line_count"),
    "a deleted file": ("a", LIST, None, "file_absent"),
    "a paragraph": ("a.docx", docx("a", "b"), docx("a", "B"), "paragraph_present paragraph_absent"),
    "moved paragraphs": ("a.docx", docx("a", "b", "c"), docx("c", "a", "b"), "value_equals"),
    "a total": ("a.xlsx", xlsx(S=PRICES), xlsx(S=[*PRICES, ["All", "=B2+B3"]]), "cell_equals"),
    "a cleared row": ("a.xlsx", xlsx(S=PRICES), xlsx(S=PRICES[:2]), "cell_equals"),
    "a sorted sheet": (
        "a.xlsx",
        xlsx(S=numbered(range(40, 0, -1))),
        xlsx(S=numbered(range(1, 41))),
        "cell_equals",
    ),
    "a new sheet": ("a.xlsx", xlsx(S=PRICES), xlsx(S=PRICES, T=[[1]]), "value_equals cell_equals"),
    "a deleted sheet": ("a.xlsx", xlsx(S=PRICES, T=[[1]]), xlsx(T=[[1]]), "value_absent"),
    "a CSV cell": ("a.csv", "a,1\nb,2\n", '"a";1\n"b";3\n', "cell_equals"),
    "new rows": (
        "n.db",
        database(NOTES),
        database(NOTES + ADD_NOTES.format("x", "y", time=1800000000)),
        "row_present row_count",
    ),
    "old rows": (
        "n.db",
        database(NOTES),
        database(NOTES + "update notes set done = 1; delete from notes where id = 1;"),
        "row_present row_absent row_count",
    ),
    "a key": ("a.ini", "[A]\nx=1\ny=2\nz=3\n", "[A]\nx=5\nz=3\n", "value_equals value_absent"),
    "records": (
        "a.json",
        todo(("a", False), ("b", False), ("c", False)),
        todo(("b", True), ("c", False), ("d", False)),
        "value_equals value_absent",
    ),
    "a list": ("a.json", todo(), todo().replace('"x", "y"', '"y", "z", "x"'), "value_equals"),
    "many records": ("a.json", todo(), todo(*[(str(n), True) for n in range(30)]), "value_equals"),
    "a shape": (
        "a.svg",
        SHAPES.format(1, ""),
        SHAPES.format(2, '<rect id="rect71" x="5" y="6"/>').replace("Hi", "Ho"),
        "value_equals text_equals",
    ),
    "an entry": (
        "a.zip",
        zipped({"a.txt": "x", "b.json": "[1]"}),
        zipped({"b.json": "[1]", "a.txt": "x", "c.txt": "y"}),
        "value_equals",
    ),
    "a picture": (
        "a.png",
        picture((8, 6), "red"),
        picture((4, 3), "red"),
        "image_matches value_equals",
    ),
}


def holding(name, content):
    return {"other.txt": "kept\n"} | ({} if content is None else {name: content})


@pytest.mark.parametrize("case", EDITS)
def test_a_draft_passes_the_end_fails_the_seed_and_leaves_no_survivor(judge, case):
    name, before, after, kinds = EDITS[case]
    seed, end = holding(name, before), holding(name, after)
    draft = judge.draft(seed, end)
    checks = draft["task"]["checks"]
    assert {each["kind"] for each in checks} == {*kinds.split(), "rest_unchanged"}, draft
    assert judge.grade(end, *checks, *draft["guards"], seed=seed)["reward"] == 1
    assert False in judge.outcomes(seed, *checks, seed=seed)
    trial = judge.mutate(seed, end, checks)
    assert trial["mutants"] >= 4 and trial["survivors"] == [], checks


@pytest.mark.parametrize(
    "case", ["a line", "a paragraph", "a total", "new rows", "records", "a shape"]
)
def test_a_loose_task_has_survivors_and_their_mends_close_it(judge, case):
    name, before, after, _ = EDITS[case]
    seed, end = {name: before}, {name: after}
    checks = judge.draft(seed, end)["task"]["checks"][:1]
    survivors = judge.mutate(seed, end, checks)["survivors"]
    assert any("other content" in survivor["what"] for survivor in survivors)
    for survivor in survivors:
        checks += [survivor["mend"]] * (survivor["mend"] not in checks)
    assert judge.grade(end, *checks, seed=seed)["reward"] == 1
    assert judge.mutate(seed, end, checks)["survivors"] == []


def test_a_draft_says_what_changed(judge):
    draft = judge.draft({"a": LIST}, {"a": LIST.replace("eggs", "ham")})
    (file,) = draft["files"]
    assert (file["file"], file["role"], file["change"]["kind"]) == ("a", "document", "lines")
    assert (file["change"]["added"], file["change"]["removed"]) == (["ham"], ["eggs"])
    assert draft["guards"] == [check("lines_present", "a", lines=["bread", "tea"])]
    assert "prompt" in judge.refusal("grade", task=draft["task"], home={})


def test_a_file_that_was_only_saved_again_gets_no_check(judge):
    draft = judge.draft({"a": LIST}, {"a": LIST.replace("\n", "\r\n")})
    assert draft["task"]["checks"] == []
    assert [note["code"] for note in draft["notes"]] == ["no_change"]


def test_a_new_look_is_checked_by_pointers(judge):
    body = "<w:p><w:r><w:t>a</w:t></w:r></w:p><w:p><w:r>{}<w:t>b</w:t></w:r></w:p>"
    seed, end = ({"a.docx": raw_docx(body.format(look))} for look in ["", "<w:rPr><w:b/></w:rPr>"])
    checks = judge.draft(seed, end)["task"]["checks"]
    italic = {"a.docx": raw_docx(body.format("<w:rPr><w:i/></w:rPr>"))}
    rewards = [judge.grade(home, *checks, seed=seed)["reward"] for home in [end, seed, italic]]
    assert rewards == [1, 0, 0]


def test_state_is_drafted_without_its_noise_and_mutated_only_where_it_is_checked(judge):
    state = "[A]\nfont={}\nwindow-width={}\nlastUsed={}\nother=1\n"
    seed = {".rc": state.format("Sans", 600, 1700000000), ".config/dconf/user": SETTINGS}
    end = {".rc": state.format("Serif", 700, 1800000000)}
    end[".config/dconf/user"] = SETTINGS.replace(b"Serif 12", b"Serif 14")
    checks = judge.draft(seed, end, role="application_state")["task"]["checks"]
    assert checks == [
        check("setting_equals", key="/org/example/app/font", value="Serif 14"),
        check("value_equals", ".rc", pointer="/groups/A/font", value="Serif"),
        REST,
    ]
    assert judge.mutate(seed, end, checks) == {"mutants": 4, "survivors": [], "variants": []}


def test_a_large_file_of_state_is_not_drafted_whole(judge):
    def settings(count):
        items = "".join(f'<item path="/option/{i}"><value>on</value></item>' for i in range(count))
        return {".app/settings.xml": f"<items>{items}</items>"}

    checks = judge.draft(settings(2), settings(500), role="application_state")["task"]["checks"]
    assert len(checks) > 1 and len(json.dumps(checks)) < 10_000


def test_noise_is_measured_by_a_twin(judge):
    def run(ticket, title="new"):
        record = {"title": title, "ticket": ticket}
        return {"a.json": json.dumps([{"title": "old"}, record]), "b": f"x\nTicket no. {ticket}\n"}

    seed = {"a.json": '[{"title": "old"}]', "b": "x\n"}
    end, twin = run("k7"), run("p2")
    checks = judge.draft(seed, end, twin=twin)["task"]["checks"]
    assert judge.grade(run("z9"), *checks, seed=seed)["reward"] == 1
    assert judge.mutate(seed, end, checks, twin=twin)["survivors"] == []
    assert judge.compare(seed, end, run("z9"), checks, twin=twin)["relation"] == "same"
    assert judge.compare(seed, end, run("z9"), checks)["relation"] == "different"
    assert judge.compare(seed, end, run("z9", "x"), checks, twin=twin)["relation"] == "different"


def test_a_moved_edit_is_a_variant_and_no_survivor(judge):
    trial = judge.mutate({"a": LIST}, {"a": LIST + "milk\n"}, [MILK, REST])
    assert trial["survivors"] == [] and "moved" in trial["variants"][0]["what"]


def test_checks_that_fail_the_end_are_not_called_tight(judge):
    members = {"seed": {"a": LIST}, "end": {"a": LIST}, "files": ["a"]}
    assert "must pass" in judge.refusal("mutate", task=task([MILK]), **members)


@pytest.mark.parametrize(
    ("other", "relation"),
    [
        (LIST.replace("\n", "\r\n") + "milk", "same"),
        ("milk\n" + LIST, "variant"),
        ("eggs\nbread\n\ntea\nmilk\n", "different"),
        (LIST + "milk\nmilk\n", "different"),
        ("milk\n", "different"),
        (b"PK\3\4", "different"),
    ],
)
def test_outcomes_are_compared_by_content(judge, other, relation):
    seed, end, other = {"a": LIST}, {"a": LIST + "milk\n"}, {"a": other}
    found = judge.compare(seed, end, other, [MILK])
    assert (found["relation"], bool(found["differences"])) == (relation, relation != "same")
    assert ("mend" in found) == (relation == "different")
    if "mend" in found:
        grades = [judge.grade(home, MILK, found["mend"], seed=seed) for home in [end, other]]
        assert [grade["results"][1]["passed"] for grade in grades] == [True, False]


def test_rows_that_were_added_in_another_order_are_a_variant(judge):
    def run(*titles, time):
        return {"n.db": database(NOTES + ADD_NOTES.format(*titles, time=time))}

    seed, end = {"n.db": database(NOTES)}, run("x", "y", time=1800000000)
    checks = judge.draft(seed, end)["task"]["checks"]
    relations = [
        judge.compare(seed, end, run(*titles, time=1800000009), checks)["relation"]
        for titles in ["xy", "yx", "xz"]
    ]
    assert relations == ["same", "variant", "different"]
