"""The manual's examples run, and its reference keeps step with the source."""

import doctest
import json
import os
import re
import shutil
import subprocess
import sys
from unittest import mock

import pytest
from harness import BUILD, ROOT, apps
from harness.host import FORKING
from harness.made_bundles import EXAMPLES
from PIL import Image

README = ROOT / "README.md"
REFERENCE = ROOT / "docs/reference"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
SOURCE = "\n".join(
    path.read_text()
    for folder in ("actors", "mcp", "proto", "supervisor", "tools")
    for path in (ROOT / folder).rglob("*.[ch]")
)

UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "ms": 1, "s": 1000, "h": 3_600_000}
# A figure and its constant: "2 s <!-- LIMIT_A_MS -->", or "2 s (`LIMIT_A_MS`)".
TIED = re.compile(rf"(\d[\d,]*)(?: ({'|'.join(UNITS)}))? (?:<!-- |\(`)([A-Z0-9_]+)(?: -->|`\))")


@pytest.fixture(scope="module")
def described():
    return json.loads(subprocess.check_output([BUILD / "carrelctl", "describe"]))


def rows(page):
    """The cells of each row of the page's tables."""
    lines = re.findall(r"^\| (.*) \|$", page.read_text(), re.M)
    return [[cell.strip() for cell in line.split("|")] for line in lines]


def test_the_readmes_session(server):
    calls = re.findall(r"^(\w+_build_computer) +(\{.*\})$", README.read_text(), re.M)
    replies, identity = {}, {}
    for tool, arguments in calls:
        replies[tool] = server.call(tool, **identity, **json.loads(arguments))
        identity = {"computer_id": replies[tool]["computer_id"]}
    assert "Save" in [element["name"] for element in replies["inspect_build_computer"]["elements"]]
    assert replies["run_on_build_computer"]["stdout"] == "Héllo, 東京 😀"
    assert replies["close_build_computer"]["teardown"] == "local"


def test_the_demo(wire, criu, tmp_path):
    argv = [sys.executable, ROOT / "tools/demo.py", BUILD / "carrel", tmp_path / "demo.png"]
    output = subprocess.check_output(argv, env={**wire.env, "LANG": "C.UTF-8"}, text=True)
    assert f"claude mcp add carrel -- {BUILD / 'carrel'}" in output
    assert re.findall(r"reward (\d)", output) == ["1", "0"]
    assert Image.open(tmp_path / "demo.png").size == (1280, 800)


ELLIPSIS_AND_SPACES = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def type_into_python(block, names):
    test = doctest.DocTestParser().get_doctest(block, names, "the tutorial", None, 0)
    test.globs = names  # not a copy, or a function would not see what later blocks assign
    outcome = doctest.DocTestRunner().run(test, clear_globs=False)
    assert outcome.attempted and not outcome.failed


def type_into_shell(block):
    """Each command must succeed, and print what follows it. "..." stands for any text."""
    commands = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)
    script = "".join(f"{command}\nprintf '\\0'\n" for command, _ in commands)
    # The tutorial's one variable is carried to the next block.
    done = subprocess.run(["bash", "-ec", script + "printf %s $ID"], stdout=subprocess.PIPE)
    *outputs, os.environ["ID"] = done.stdout.decode().split("\0")
    assert done.returncode == 0, commands[len(outputs)]
    for (command, shown), output in zip(commands, outputs, strict=True):
        print(f"$ {command}\n{output}")
        assert doctest.OutputChecker().check_output(shown, output, ELLIPSIS_AND_SPACES), command


def follow(name, wire, tmp_path, monkeypatch):
    (tmp_path / "build").mkdir()
    (tmp_path / "tools").mkdir()
    shutil.copy(ROOT / "tools/mcp_stdio.py", tmp_path / "tools")
    for program in ("carrel", "carrelctl"):
        (tmp_path / "build" / program).symlink_to(FORKING / program)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    page, names = (ROOT / "docs/guide" / name).read_text(), {}
    with mock.patch.dict(os.environ, {**wire.env, "LANG": "C.UTF-8"}, clear=True):
        try:
            for kind, block in re.findall(r"^```(pycon|console)\n(.*?)^```", page, re.M | re.S):
                if kind == "pycon":
                    type_into_python(block, names)
                else:
                    type_into_shell(block)
        finally:
            if "carrel" in names:
                names["carrel"].process.communicate()
    assert names["carrel"].process.returncode == 0


def test_the_guide_to_building_a_task(wire, criu, tmp_path, monkeypatch):
    follow("tasks.md", wire, tmp_path, monkeypatch)


def test_the_tutorial(wire, tmp_path, monkeypatch):
    follow("first-session.md", wire, tmp_path, monkeypatch)
    assert Image.open("build/first.png").size == (1280, 800)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    cited = re.findall(r"docs/[\w/-]+\.md", SOURCE)
    assert broken + [path for path in cited if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    paths = [str(page.relative_to(ROOT)) for page in PAGES[1:]]
    assert [path for path in paths if f"({path})" not in README.read_text()] == []


def test_the_page_of_tools_is_what_the_descriptors_give():
    argv = [sys.executable, ROOT / "tools/reference.py", BUILD / "carrelctl"]
    assert (REFERENCE / "tools.md").read_text() == subprocess.check_output(argv, text=True), (
        "run: python3 tools/reference.py build/carrelctl > docs/reference/tools.md"
    )


def test_the_page_of_carrelctl_has_every_command():
    usage = subprocess.check_output([BUILD / "carrelctl", "--help"], text=True)
    listed = {row[0].split()[0].strip("`") for row in rows(REFERENCE / "carrelctl.md")}
    assert set(re.findall(r"^  ([a-z]+) ", usage, re.M)) - listed == set()


def test_the_page_of_settings_has_each_with_its_default_and_bounds(described):
    table = [row for row in rows(REFERENCE / "settings.md") if re.fullmatch("`[A-Z0-9_]+`", row[0])]
    listed = {row[0].strip("`"): row for row in table}
    assert set(listed) == set(described["settings"])
    for name, setting in described["settings"].items():
        _, default, values, _ = listed[name]
        if "default" in setting:
            assert default == f"`{setting['default']}`", name
        if "choices" in setting:
            assert re.findall("`(.*?)`", values) == setting["choices"].split("|"), name
        if "least" in setting:
            most = "or more" if setting["most"] == 2**63 - 1 else f"to {setting['most']:,}"
            assert values == f"{setting['least']:,} {most}", name


def constant(name):
    """The value of a #define that is a product of numbers and other constants."""
    texts = set(re.findall(rf"^#define {name} (.*?)(?: /\*.*)?$", SOURCE, re.M))
    assert len(texts) == 1, f"{name} is defined as {texts}"
    value = 1
    for factor in re.sub(r'\(size_t\)|[()"]', "", texts.pop()).split(" * "):
        value *= int(factor.rstrip("L")) if factor[0].isdigit() else constant(factor)
    return value


def test_each_limit_has_the_value_of_its_constant():
    wrong = []
    for page in PAGES:
        for figure, unit, name in TIED.findall(page.read_text()):
            stated = int(figure.replace(",", "")) * UNITS.get(unit, 1)
            if stated != constant(name) * (1000 if name.endswith("_S") else 1):
                wrong.append(f"{page.name}: {name} is not {figure} {unit}")
    assert wrong == []


def test_each_figure_on_the_page_of_limits_is_tied_to_a_constant():
    limits = [row[-1] for row in rows(REFERENCE / "limits.md") if row[-1] not in ("Limit", "---")]
    assert limits
    assert [
        cell for cell in limits if not TIED.search(cell) or re.search(r"\d", TIED.sub("", cell))
    ] == []


def test_users_pages_show_just_the_constants_that_errors_name():
    code = re.sub(r"/\*.*?\*/|'\\?.'", "", SOURCE, flags=re.S)
    texts = " ".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', code))
    named = set(re.findall(r"\bLIMIT_[A-Z0-9_]+", texts))

    def shown(page):
        return set(re.findall(r"\bLIMIT_[A-Z0-9_]+", re.sub("<!--.*?-->", "", page.read_text())))

    assert named and shown(REFERENCE / "limits.md") == named
    for page in PAGES:
        assert page.parent.name == "internals" or shown(page) <= named, page.name


class Members:
    """Calls tools, and notes the members of their results that no descriptor has."""

    ABOUT_A_COMPUTER = frozenset({"computer_id", "action_index"})

    def __init__(self, server, tools):
        self.server, self.tools = server, tools
        self.identity, self.seen, self.undescribed = {}, set(), set()

    def call(self, name, /, **arguments):
        tool = self.tools[name]
        if "computer_id" in tool["arguments"]["properties"]:
            arguments |= self.identity
        reply = self.server.call(name, **arguments)
        self.identity = self.identity or {"computer_id": reply["computer_id"]}
        chosen = next((v for v in map(str, arguments.values()) if v in tool["variants"]), None)
        self.seen.add((name, chosen))
        own = tool["result"]["properties"]
        of_variant = set(tool["variants"][chosen]["result"]["properties"]) if chosen else set()
        self.undescribed |= set(reply) - set(own) - of_variant - self.ABOUT_A_COMPUTER
        if "result" in own:
            shared = set(own["result"]["properties"])
            self.undescribed |= set(reply["result"]) - of_variant - shared
        return reply

    def act(self, action, **arguments):
        return self.call("act_on_build_computer", action=action, **arguments)


def test_results_have_no_member_that_the_descriptors_lack(servers, described, tmp_path):
    tools = described["tools"]
    (tmp_path / "rea/build-secrets").mkdir(parents=True)
    (tmp_path / "rea/build-secrets/word").write_text("a long word")
    (tmp_path / "rea/build-secrets/word").chmod(0o600)
    members = Members(servers(env={"XDG_CONFIG_HOME": tmp_path}), tools)
    source = {"kind": "bundle", "path": str(EXAMPLES / "editor")}
    members.call("start_build_computer", source=source, record=True, ports=[80])
    members.act("type_secret", secret="word", settle=True)
    members.act("screenshot", settle=True)
    members.act("screenshot", region=[0, 0, 600, 600])
    members.act("zoom", region=[0, 0, 60, 60])
    members.act("pointer")
    point = {"x": 300, "y": 300}
    for action, arguments in {
        "click": point,
        "move": point,
        "drag": {"path": [[300, 300], [320, 300]]},
        "scroll": {"direction": "down"},
        "type": {"text": "a"},
        "key": {"keys": "ctrl+s"},
        "key_down": {"keys": "shift"},
        "mouse_down": {},
        "wait": {"ms": 0},
        "mouse_up": {},
        "key_up": {},
        "focus": {"window": "Mousepad"},
        "set_clipboard": {"text": "a"},
        "tool": {"name": "count-lines"},
        "reset": {},
        "launch": {},
    }.items():
        members.act(action, **arguments, screenshot=True, settle=True)
    members.call("batch_on_build_computer", steps=[{"action": "screenshot"}])
    for what in tools["inspect_build_computer"]["variants"]:
        members.call("inspect_build_computer", what=what)
    members.call("run_on_build_computer", argv=["true"])
    paths = {"computer_path": "Documents", "host_path": str(tmp_path / "out")}
    members.call("copy_build_computer_files", direction="out", **paths)
    members.call("save_build_computer", path=str(tmp_path / "saved"))
    members.call("snapshot_build_computer", live=False)
    members.call("record_build_consent", kind="licence", subject="MIT", words="Yes.")
    members.call("start_build_capture")
    members.call("mark_build_checkpoint", name="seed")
    members.call("run_on_build_computer", argv=["touch", "new"])
    members.call("mark_build_checkpoint", name="end")
    task = {**members.call("stop_build_capture")["draft"]["task"], "prompt": "Touch it."}
    members.call("check_build_task", task={**task, "quiet_ms": 0})
    exported = str(tmp_path / "exported")
    members.call("export_build_environment", tasks=[{"task": task}], directory=exported)
    members.call("prove_build_task", bundle=exported)
    members.call("list_build_computers")
    members.call("close_build_computer")
    every = {(name, form) for name, tool in tools.items() for form in tool["variants"] or [None]}
    assert every - members.seen == set(), "add a call of each to this test"
    assert members.undescribed == set()


def test_the_members_that_an_action_seldom_has_are_described(server, described):
    members = Members(server, described["tools"])
    members.call("start_build_computer", source=apps.MOUSEPAD)
    members.act("key", keys="ctrl+A")
    assert members.undescribed == set()
