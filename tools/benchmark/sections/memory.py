"""Anonymous memory, which unlike that of files is not shared between computers."""

from collections.abc import Iterator

from ..editor import Editor
from ..figures import Measure, Series, ours
from ..processes import anonymous_mib, carrels_own
from ..rig import Rig

SCREENSHOTS = 20  # enough to fill the driver's store of frames


def run(rig: Rig) -> Iterator[Measure]:
    with rig.server() as server:
        with server.start() as computer:
            computer.act("wait", ms=0, settle=True)
            idle = ours(anonymous_mib(computer.pids()))
        with Editor(server, rig.bundle) as editor:
            for _ in range(rig.count(SCREENSHOTS)):
                editor.turn_page()
                editor.act("screenshot")
            own = ours(anonymous_mib(carrels_own(server.pids())))
            in_use = Series("in use, with the editor", "other", [anonymous_mib(editor.pids())])
    yield Measure("An idle computer, with its actor and helper", "MiB", [idle, in_use]).at_most(48)
    yield Measure("carrel's own processes for a computer in use", "MiB", [own]).at_most(10)
