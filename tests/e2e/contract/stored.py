"""Looking into bundles and evidence."""

import hashlib
import json
import tarfile

SETTING = "/org/xfce/mousepad/preferences/view/show-line-numbers"
LISTING = r"""
find Documents -type l -printf 'link %p to %l\n'
find Documents -type f -executable -printf 'executable %p\n'
find Documents -type f -exec sha256sum {} +
"""


def home(computer):
    """What a computer shows of the bundle that it started from."""
    return {
        "titles": computer.titles(),
        "files": sorted(computer.run("sh", "-ec", LISTING)["stdout"].splitlines()),
        "setting": computer.run("dconf", "read", SETTING)["stdout"],
    }


def evidence(path):
    """An archive's id, and all that it holds but the text of its page."""
    with tarfile.open(path) as archive:
        files = {item.name: archive.extractfile(item).read() for item in archive if item.isfile()}
    (computer_id,) = {name.split("/")[0] for name in files}
    files = {name.split("/", 1)[1]: content for name, content in files.items()}
    return computer_id, {
        "has_page": bool(files.pop("index.html")),
        "manifest": json.loads(files.pop("manifest.json")),
        "actions": [json.loads(line) for line in files.pop("actions.jsonl").splitlines()],
        "segments": {name: hashlib.sha256(video).hexdigest() for name, video in files.items()},
    }
