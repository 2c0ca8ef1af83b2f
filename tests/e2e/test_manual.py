"""The README's examples run, and the manual keeps step with the source."""

import json
import re
import subprocess
import sys

from harness import BUILD, ROOT
from PIL import Image

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
SOURCE = "\n".join(
    path.read_text()
    for folder in ("actors", "mcp", "proto", "supervisor", "tools")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".c", ".h", ".py", ".sh")
)


def test_the_readmes_session(server):
    calls = re.findall(r"^(\w+_build_computer) +(\{.*\})$", PAGES[0].read_text(), re.MULTILINE)
    replies, identity = {}, {}
    for tool, arguments in calls:
        replies[tool] = server.call(tool, **identity, **json.loads(arguments))
        identity = {"computer_id": replies[tool]["computer_id"]}
    assert "Save" in [element["name"] for element in replies["inspect_build_computer"]["elements"]]
    assert replies["run_on_build_computer"]["stdout"] == "Héllo, 東京 😀"
    assert replies["close_build_computer"]["teardown"] == "local"


def test_the_demo(wire, tmp_path):
    argv = [sys.executable, ROOT / "tools/demo.py", BUILD / "carrel", tmp_path / "demo.png"]
    output = subprocess.check_output(argv, env={**wire.env, "LANG": "C.UTF-8"}, text=True)
    assert f"claude mcp add carrel -- {BUILD / 'carrel'}" in output
    assert Image.open(tmp_path / "demo.png").size == (1280, 800)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert [page.name for page in PAGES[1:] if page.name not in PAGES[0].read_text()] == []


def test_every_limit_is_in_the_manual_and_no_other():
    defined = set(re.findall(r"^#define (LIMIT_\w+)", SOURCE, re.MULTILINE))
    assert set(re.findall(r"\bLIMIT_[A-Z0-9_]+", MANUAL)) == defined
