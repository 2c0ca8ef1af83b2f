"""The command line."""

import argparse
import dataclasses
import json
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext, redirect_stdout
from pathlib import Path

from . import chart, machine, table, terminal
from .figures import Measure
from .rig import FAILURES, CannotRun, Rig
from .sections import SECTIONS


@dataclasses.dataclass
class Run:
    hardware: str
    peers: str
    measures: list[Measure] = dataclasses.field(default_factory=list)
    not_run: dict[str, str] = dataclasses.field(default_factory=dict)
    failed: bool = False


def parse_arguments() -> argparse.Namespace:
    listing = (f"  {name:<13}{s.summary}{' (--all)' * s.long}" for name, s in SECTIONS.items())
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        description="Measures carrel from an MCP client, beside its peers and floors.",
        epilog="\n".join(["sections:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help="run only these")
    add("--all", action="store_true", help="run the long sections too")
    add("--quick", action="store_true", help="tiny counts and sizes: a check, not a measurement")
    add("--json", action="store_true", help="print the run as JSON, and the report to stderr")
    add("--from", dest="saved", type=Path, metavar="FILE", help="take the run from such JSON")
    add("--page", type=Path, metavar="FILE", help="write this page's table, and its charts")
    add("--amend", action="store_true", help="with --page: change only the rows of this run")
    add(
        "--earlier", type=Path, metavar="FOLDER", help="an earlier version's build, to compare with"
    )
    add("--build", type=Path, default=Path("build"), help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"there is no section {name}; choose from {', '.join(SECTIONS)}")
    if arguments.page and not (arguments.page.is_file() and table.has_marks(arguments.page)):
        parser.error(f"{arguments.page} needs the lines {table.BEGIN} and {table.END}")
    return arguments


def measure_sections(rig: Rig, names: list[str], run: Run) -> Iterator[Measure]:
    for name in names:
        try:
            yield from SECTIONS[name].run(rig)
        except FAILURES as failure:
            run.not_run[name] = str(failure)
            run.failed |= not isinstance(failure, CannotRun)
            terminal.show_failure(name, str(failure))


def measure(arguments: argparse.Namespace) -> Run:
    build = arguments.build.resolve()
    caveat = ", with --quick: counts and sizes are smaller than titles say" * arguments.quick
    run = Run(machine.hardware() + caveat, machine.peers(build))
    usual = [name for name, section in SECTIONS.items() if arguments.all or not section.long]
    terminal.show_heading(run.hardware, run.peers)
    with tempfile.TemporaryDirectory(prefix="carrel-bench-") as scratch:
        rig = Rig(build, Path(scratch), arguments.quick, arguments.earlier)
        for found in measure_sections(rig, arguments.sections or usual, run):
            terminal.show_measure(found)
            run.measures.append(found)
    return run


def load(path: Path) -> Run:
    fields = json.loads(path.read_text())
    run = Run(**fields | {"measures": [Measure.from_json(m) for m in fields["measures"]]})
    terminal.show_heading(run.hardware, run.peers)
    for found in run.measures:
        terminal.show_measure(found)
    for name, reason in run.not_run.items():
        terminal.show_failure(name, reason)
    return run


def main() -> int:
    """A missed target is a finding. Only a section that breaks is a failure."""
    arguments = parse_arguments()
    with redirect_stdout(sys.stderr) if arguments.json else nullcontext():
        run = load(arguments.saved) if arguments.saved else measure(arguments)
        terminal.show_totals(run.measures)
    if arguments.json:
        print(json.dumps(dataclasses.asdict(run)))
    if arguments.page and arguments.amend:
        table.amend(arguments.page, run.measures)
    elif arguments.page:
        table.write(arguments.page, run.hardware, run.peers, run.measures)
        if times := chart.of_times(run.measures):
            arguments.page.with_suffix(".svg").write_text(times)
    if arguments.page and (rates := chart.of_rates(run.measures)):
        arguments.page.with_name("episodes.svg").write_text(rates)
    return int(run.failed)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that all is cleared away
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
