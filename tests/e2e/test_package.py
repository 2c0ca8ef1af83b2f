"""Installed copies of carrel, and the man pages and completion that go with them."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, LIBEXEC, ROOT, Operator, apps, need, wait_until

TEXT = "Installed, and typing: é 東京"
COMPLETION = ROOT / "tools/carrelctl/completion.bash"
one_build = pytest.mark.xdist_group("package")


def run(*command, **options) -> str:
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def section(help_text: str, heading: str) -> list[str]:
    return help_text.split(f"\n{heading}:\n")[1].split("\n\n")[0].splitlines()


def help_of(command: str) -> str:
    return run(BUILD / "carrelctl", command, "--help")


def synopses() -> list[str]:
    """Each command with its operands."""
    return [line.split("  ")[1] for line in section(run(BUILD / "carrelctl", "--help"), "Commands")]


def options_of(command: str) -> list[str]:
    """As in "-f, --follow" and "--port PORT", without --help."""
    return [line.strip().split("  ")[0] for line in section(help_of(command), "Options")][:-1]


def render(page: str) -> str:
    need(shutil.which("groff"), "groff")
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", ROOT / "docs/man" / page]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def complete(line: str, env=None, cwd=None) -> list[str]:
    """What bash offers at the end of "carrelctl <line>"."""
    words = [str(BUILD / "carrelctl"), *line.split(" ")]
    script = f"""source "$0"; COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}
        _carrelctl "${{COMP_WORDS[0]}}"; printf '%s\\n' "${{COMPREPLY[@]}}" """
    offers = run("bash", "-c", script, COMPLETION, env=env, cwd=cwd)
    return sorted(filter(None, offers.splitlines()))


def test_the_man_page_has_each_command_option_and_action():
    commands = render("carrelctl.1").split("\nCOMMANDS\n")[1].split("\nEXIT STATUS\n")[0]
    _, *pieces = re.split(r"^   (\S.*)\n", commands, flags=re.M)
    parts = dict(zip(pieces[::2], pieces[1::2], strict=True))
    assert list(parts) == synopses()
    for synopsis, part in parts.items():
        listed = re.findall(r"^ {7}((?:-\w, )?--[a-z-]+(?: [A-Z]+(?=\n))?)", part, re.M)
        assert listed == options_of(synopsis.split()[0]), synopsis
    for line in section(help_of("act"), "Actions"):
        assert f" {' '.join(line.split())}\n" in parts["act ID ACTION [ARGUMENT...]"]


def test_the_servers_man_page_has_each_tool(wire):
    tools = [tool["name"] for tool in wire.ask("tools/list")["result"]["tools"]]
    assert re.findall(r"^ {7}(\w+_build_\w+)$", render("carrel.1"), re.M) == tools


def test_completion_offers_each_command_and_its_options():
    commands = [synopsis.split()[0] for synopsis in synopses()]
    assert complete("") == sorted([*commands, "--help", "--version"])
    for command in commands:
        options = [re.search("--[a-z-]+", option)[0] for option in options_of(command)]
        assert complete(f"{command} --") == sorted([*options, "--help"])
    assert complete("nonsense ") == []


def test_completion_offers_ids_actions_and_files(wire, tmp_path):
    computer = wire.start(apps.MOUSEPAD, screen="640x480")
    (tmp_path / "a file").touch()
    for line, offers in {
        "log ": [computer.id],
        "log -f ": [computer.id],
        "log a ": [],
        "view --port ": [],
        "view --port 80 ": [computer.id],
        "view --port = 80 ": [computer.id],
        "close a b ": [computer.id],
        "act a s": ["scroll", "set_clipboard"],
        "record a ": ["start", "stop"],
        "screenshot a ": ["a file"],
        "check ": ["a file"],
        "images ": [],
    }.items():
        assert complete(line, wire.env, tmp_path) == offers, line


def do_the_main_job(servers, prefix: Path):
    server = servers(command=[prefix / "bin/carrel"], cwd="/")
    computer = server.start(apps.opened(apps.MOUSEPAD), record=True)
    computer.act("type", text=TEXT)
    computer.act("key", keys=["ctrl", "s"])
    wait_until(lambda: computer.inspect("elements", query="save button")["elements"], "the dialog")
    computer.act("wait", ms=0, settle=True)
    computer.act("type", text="note.txt\n")
    assert wait_until(lambda: computer.read("note.txt"), "the saved file") == TEXT

    ctl = Operator(server, program=prefix / "bin/carrelctl")
    row = ctl.row(computer.id)
    for program in "actor", "helper":
        running = Path(f"/proc/{row[f'{program}_pid']}/cmdline").read_text().split("\0")[0]
        assert running == str(prefix / f"libexec/carrel/carrel-{program}")
    assert Path(ctl.json("close", computer.id)[0]["evidence"]).exists()


def files_in(folder: Path) -> set[str]:
    found = {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}
    return {name for name in found if "__pycache__" not in name}


def test_an_install_has_every_part_and_runs_from_any_prefix(servers, tmp_path):
    prefix = tmp_path / "a prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix, umask=0o077)
    assert files_in(prefix / "libexec/carrel") == files_in(LIBEXEC)
    assert files_in(prefix / "share") >= {
        "bash-completion/completions/carrelctl",
        "doc/carrel/README.md",
        "man/man1/carrel.1.gz",
        "man/man1/carrelctl.1.gz",
    }
    manual = {name for name in files_in(ROOT / "docs") if not name.startswith("man/")}
    assert files_in(prefix / "share/doc/carrel/docs") == manual
    assert files_in(prefix / "lib") == {"systemd/system/carrel.service"}, "and nothing enables it"
    assert [path for path in prefix.glob("libexec/**/*") if not path.stat().st_mode & 0o004] == []
    do_the_main_job(servers, prefix)


@pytest.fixture(scope="module")
def released(tmp_path_factory) -> Path:
    """An installed prefix and a .deb, made from a clone of the last commit, which is then gone."""
    need((ROOT / ".git").exists(), "a git checkout", could_have=False)
    folder = tmp_path_factory.mktemp("released")
    clone, build = folder / "clone", folder / "clone/build"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    run("cmake", "-S", clone, "-B", build, "-G", "Ninja")
    run("cmake", "--build", build, "--target", "package", umask=0o077)
    run("cmake", "--install", build, "--prefix", folder / "prefix")
    (package,) = build.glob("carrel_*.deb")
    package.rename(folder / "carrel.deb")
    shutil.rmtree(clone)
    return folder


@pytest.mark.slow
@pytest.mark.timeout(1800)
@one_build
def test_an_install_from_a_clone_outlives_the_clone(released, servers):
    do_the_main_job(servers, released / "prefix")


@pytest.mark.slow
@pytest.mark.timeout(1800)
@one_build
def test_the_package_installs_and_runs(released, servers, tmp_path):
    package = released / "carrel.deb"
    depends = run("dpkg-deb", "--field", package, "Depends").strip()
    names = {each.split()[0] for each in depends.split(", ")}
    assert names >= {"libc6", "libjansson4", "libnng1", "mmdebstrap", "uidmap"}
    assert not [name for name in names if re.search("-dev$|asan|python", name)]
    assert "<<" not in depends, "it must not hold back an upgrade of the host"
    modes = {line.split()[0] for line in run("dpkg-deb", "--contents", package).splitlines()}
    assert modes == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"}
    run("dpkg-checkbuilddeps", "-d", depends, os.devnull)  # that this host meets them all

    # A scratch root has none of the dependencies. The programs find them on this host.
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    force = "--force-depends,not-root,bad-path,script-chrootless"
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/log", force]
    run(*dpkg, "--install", package)
    assert run(*dpkg, "--verify", "carrel") == ""
    assert files_in(root / "usr") == files_in(released / "prefix")
    do_the_main_job(servers, root / "usr")
    run(*dpkg, "--purge", "carrel")
    assert not (root / "usr").exists()
