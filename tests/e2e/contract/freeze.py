"""Records the build that CARREL_BUILD names. See tools/freeze."""

import contextlib
import json
import os
import re
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Operator, Wire, alive, apps, wait_until
from harness.driver import computer_driver

from . import play, published, scripts, stored
from .shapes import shape_of

LINE_COLUMNS = 100
WRITTEN = Path(__file__).with_name("written")
FURNISH = """
mkdir -p 'Documents/año/深い folder'
echo 'Grüße' >'Documents/año/深い folder/note é.txt'
echo 'echo ran' >Documents/program
chmod +x Documents/program
ln -s 'año/深い folder/note é.txt' Documents/link
dconf write "$0" true
"""


def laid_out(node, indent="", taken=0):
    """JSON, with all that fits on one line left on one."""
    flat, inner = json.dumps(node, ensure_ascii=False), indent + " "
    if len(inner) + taken + len(flat) <= LINE_COLUMNS or not isinstance(node, dict | list):
        return flat
    if isinstance(node, list):
        lines = [laid_out(item, inner) for item in node]
    else:
        lines = [f"{json.dumps(k)}: {laid_out(v, inner, len(k) + 4)}" for k, v in node.items()]
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{flat[-1]}"


def write(path, node):
    path.write_text(laid_out(node) + "\n")


def write_script(path, steps, outcomes):
    pairs = zip(steps, outcomes, strict=True)
    write(path, [{**step, "outcome": shape_of(outcome)} for step, outcome in pairs])


@contextlib.contextmanager
def serving(expect_clean=True):
    wire = Wire()
    try:
        shutil.copytree(WRITTEN, wire.folder / "written", symlinks=True)
        yield wire
    finally:
        wire.stop()
        wire.finish(expect_clean)


def freeze_interfaces(out):
    manual = "".join(path.read_text() for path in (ROOT / "docs").rglob("*.md"))
    names = sorted(published.variables() & set(re.findall(r"\w+", manual)))
    write(out / "variables.json", {"names": names, "checked": scripts.CHECKED_VARIABLES})
    write(out / "flags.json", published.flags())
    with serving() as wire:
        write(out / "tools.json", published.tools(wire.ask("tools/list")["result"]))
        outcomes = play.calls(wire, scripts.CALLS, wire.folder)
        write_script(out / "calls.json", scripts.CALLS, outcomes)
    with serving() as wire:
        outcomes = play.commands(wire, scripts.COMMANDS, wire.folder)
        write_script(out / "commands.json", scripts.COMMANDS, outcomes)
    with tempfile.TemporaryDirectory() as folder, computer_driver(Path(folder), WRITTEN) as driver:
        write(out / "driver-card.json", published.card(driver))
        write(out / "driver-tools.json", published.driver_tools(driver))
        write_script(
            out / "driver-routes.json", scripts.ROUTES, play.routes(driver, scripts.ROUTES)
        )


def freeze_bundles_and_archive(out):
    shutil.copytree(WRITTEN, out / "written", symlinks=True)
    with serving() as wire:
        computer = wire.start(apps.opened(apps.MOUSEPAD), screen="640x480", record=True)
        assert computer.run("sh", "-ec", FURNISH, stored.SETTING)["exit_code"] == 0
        for name in ("saved", "saved.tar.gz"):
            path = str(wire.folder / name)
            computer.call("save_build_computer", path=path, arguments=["Documents/program"])
            shutil.move(path, out / name)
        shutil.copy(computer.close()["evidence"], out / "evidence.tar")
        homes = {}
        for name in ("saved", "saved.tar.gz", "written"):
            computer = wire.start(apps.bundle(out / name))
            homes[name] = stored.home(computer)
            computer.close()
        write(out / "bundles.json", homes)


def freeze_spool(out):
    """One recording has ended, and another is running, when the server and its actor are killed."""
    with serving(expect_clean=False) as wire:
        computer = wire.start(apps.opened(apps.MOUSEPAD), screen="640x480", record=True)
        computer.act("type", text="Grüße", settle=True)
        for word in ("stop", "start"):
            Operator(wire)("record", computer.id, word)
        computer.act("key", keys=["Home"])
        everyone, doomed = wire.processes(), [wire.pid, computer.pid_of("carrel-actor")]
        for how in (signal.SIGSTOP, signal.SIGKILL):
            for pid in doomed:
                os.kill(pid, how)
        wait_until(lambda: not any(map(alive, everyone)), "the end of the computer")
        shutil.copytree(wire.state_dir / "evidence" / computer.id, out / "spool" / computer.id)
        Operator(wire)("evidence", computer.id, wire.folder / "packed.tar")
        write(out / "spool.json", stored.evidence(wire.folder / "packed.tar")[1])


def main():
    version = published.output_of("carrel", "--version").split()[-1]
    final = Path(sys.argv[1] if sys.argv[1:] else ROOT / "tests/released" / version)
    if final.exists():
        sys.exit(f"freeze: {final} exists. Raise the version, or name another folder.")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "frozen"
        out.mkdir()
        freeze_interfaces(out)
        freeze_bundles_and_archive(out)
        freeze_spool(out)
        shutil.copytree(out, final, symlinks=True)
    print(f"freeze: wrote {final}")


if __name__ == "__main__":
    main()
