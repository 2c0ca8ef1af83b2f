"""requirements.py fetch|examine FILE: gathers all that installing a requirements file needs.

To learn what a source package needs, pip runs its code. So the two commands take turns:

fetch    has the network. It runs pip's resolver, and stops it where it would run a package's code.
examine  has none. It runs that code, as an ordinary user, and notes the package's metadata, or what
         else must be fetched to build it. It exits with AGAIN unless there was nothing to examine.

pip has no interface for this, so a few of its functions are replaced. It is the base's own pip,
whose release is fixed.
"""

import json
import os
import pwd
import re
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from email import message_from_string
from pathlib import Path
from typing import Any, NoReturn

from pip._internal.build_env import BuildEnvironment
from pip._internal.cli.main import main as pip
from pip._internal.distributions.sdist import SourceDistribution
from pip._internal.operations import prepare
from pip._vendor.packaging.requirements import InvalidRequirement, Requirement

AGAIN = 75
FOLDER = Path("/run/build/downloads/python")
PACKAGES = FOLDER / "packages"
NOTES = FOLDER / "notes.json"
DOWNLOAD = ["download", "--disable-pip-version-check", "--no-cache-dir", "--no-input"]
DOWNLOAD += ["--prefer-binary", "--use-pep517", "--progress-bar=off"]

Answer = Callable[[dict[str, Any]], NoReturn]

notes: dict[str, Any] = {
    "wanted": [],  # lists of requirements that builds need, the most urgent last
    "fetched": [],  # such lists, once they are here
    "metadata": {},  # of source packages, by file name
    "unknown": None,  # the file to examine next
}


def fail(cause: str) -> NoReturn:
    print(f"ERROR: {cause}", file=sys.stderr, flush=True)
    os._exit(1)


def replace(owner: object, name: str, function: object) -> None:
    """A pip that has no such function would run packages' code unhindered."""
    if not hasattr(owner, name):
        fail(f"This base's pip has no {name}, which carrel needs")
    setattr(owner, name, function)


def run_pip(arguments: list[str], set_up: Callable[[Answer], None]) -> dict[str, Any]:
    """Runs pip in a child, which may end early with an answer. If pip fails, so do we."""
    with tempfile.TemporaryFile("w+") as channel:

        def answer(message: dict[str, Any]) -> NoReturn:
            json.dump(message, channel)
            channel.flush()
            os._exit(0)

        if (child := os.fork()) == 0:
            try:
                set_up(answer)
                os.chdir(tempfile.mkdtemp())
                if pip(DOWNLOAD + arguments) == 0:
                    answer({})
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1] != 0:
            sys.exit(1)
        channel.seek(0)
        return dict(json.load(channel))


def checked(requirements: Iterable[str]) -> list[str]:
    """They come from a package, and become pip's arguments while it has the network."""
    listed = sorted(requirements)
    for text in listed:
        try:
            if Requirement(text).url:
                fail(f"A build requires {text}, which is not a package of the index")
        except InvalidRequirement:
            fail(f"A build requires {text!r}, which is not a requirement")
    return listed


def want(requirements: Iterable[str]) -> None:
    listed = checked(requirements)
    if listed in notes["wanted"]:
        fail(f"Building {', '.join(listed)} requires the same to be built first")
    if listed and listed not in notes["fetched"]:
        notes["wanted"].append(listed)


def run_no_code(answer: Answer) -> None:
    unpack_url = prepare.unpack_url

    def unpack_and_keep(link: Any, *arguments: Any, **options: Any) -> Any:
        if link.scheme not in ("http", "https"):
            fail(f"A package requires {link}, which is not a package of the index")
        file: Any = unpack_url(link, *arguments, **options)
        kept = PACKAGES / Path(link.filename).name
        if not kept.exists():
            os.replace(shutil.copy(file.path, FOLDER / "part"), kept)
        return file

    def use_noted_metadata(self: Any, *arguments: Any, **options: Any) -> None:
        name = Path(self.req.link.filename).name
        if name not in notes["metadata"]:
            self.req.load_pyproject_toml()
            answer({"unknown": name, "requires": self.req.pyproject_requires or []})
        # pip takes the package's name from the folder's.
        package = re.sub(r"\W", "_", message_from_string(notes["metadata"][name]).get("Name", ""))
        folder = Path(tempfile.mkdtemp(), f"{package}.dist-info")
        folder.mkdir()
        (folder / "METADATA").write_text(notes["metadata"][name])
        self.req.metadata_directory = str(folder)

    replace(prepare, "unpack_url", unpack_and_keep)
    replace(SourceDistribution, "prepare_distribution_metadata", use_noted_metadata)


def fetch(file: str) -> int:
    while True:
        wanted = notes["wanted"][-1] if notes["wanted"] else None
        found = run_pip([f"--dest={PACKAGES}", *(wanted or ["--requirement", file])], run_no_code)
        if found:
            before = len(notes["wanted"])
            want(found["requires"])
            if len(notes["wanted"]) == before:
                notes["unknown"] = found["unknown"]
                return 0
        elif wanted:
            notes["fetched"].append(notes["wanted"].pop())
        else:
            return 0


def report_needs(answer: Answer) -> None:
    user = pwd.getpwnam("user")
    os.setgroups([])
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)
    os.environ["HOME"] = tempfile.mkdtemp()
    install = BuildEnvironment.install_requirements
    compare = BuildEnvironment.check_requirements
    make_metadata = SourceDistribution.prepare_distribution_metadata

    def install_if_fetched(self: Any, finder: Any, needs: Any, *rest: Any, **options: Any) -> None:
        if needs and sorted(needs) not in notes["fetched"]:
            answer({"requires": list(needs)})
        install(self, finder, needs, *rest, **options)

    def answer_metadata(self: Any, *arguments: Any, **options: Any) -> None:
        make_metadata(self, *arguments, **options)
        answer({"metadata": Path(self.req.metadata_directory, "METADATA").read_text()})

    replace(
        BuildEnvironment, "check_requirements", lambda self, needs: compare(self, checked(needs))
    )
    replace(BuildEnvironment, "install_requirements", install_if_fetched)
    replace(SourceDistribution, "prepare_distribution_metadata", answer_metadata)


def examine() -> int:
    name, notes["unknown"] = notes["unknown"], None
    if not name:
        return 0
    options = ["--no-deps", "--no-index", f"--find-links={PACKAGES}"]
    found = run_pip([*options, str(PACKAGES / name)], report_needs)
    if "metadata" in found:
        notes["metadata"][name] = str(found["metadata"])
    else:
        want(found["requires"])
    return AGAIN


def main(command: str, file: str) -> int:
    # An install that failed has run packages' code as root, and its downloads are kept.
    if FOLDER.is_symlink():
        FOLDER.unlink()
    if any(path.is_symlink() for path in FOLDER.rglob("*")):
        shutil.rmtree(FOLDER)
    PACKAGES.mkdir(parents=True, exist_ok=True)
    if NOTES.exists():
        notes.update(json.loads(NOTES.read_text()))
    status = fetch(file) if command == "fetch" else examine()
    (FOLDER / "part").write_text(json.dumps(notes))
    os.replace(FOLDER / "part", NOTES)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
