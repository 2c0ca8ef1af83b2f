"""The benchmark's sections, in the order in which they run."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..figures import Measure
from ..rig import Rig
from . import (
    copying,
    docker,
    earlier,
    episodes,
    first_start,
    forks,
    grading,
    keyboard,
    lifecycle,
    memory,
    neighbours,
    output,
    ports,
    python,
    recording,
    remote,
    saving,
    scale,
    screen,
    senses,
    sizes,
    soak,
)


class Section(NamedTuple):
    run: Callable[[Rig], Iterator[Measure]]
    summary: str
    long: bool = False


SECTIONS = {
    "episodes": Section(episodes.run, "graded episodes in four apps, beside Docker", long=True),
    "screen": Section(screen.run, "screenshots and clicks, beside the peers"),
    "typing": Section(keyboard.run, "1,000 characters, beside the peers"),
    "start": Section(lifecycle.run_start, "the server's start, and a computer's start and close"),
    "bundle": Section(lifecycle.run_bundle, "a bundle's start and reset"),
    "take-over": Section(lifecycle.run_take_over, "from an actor's death to the next answer"),
    "memory": Section(memory.run, "a computer's anonymous memory"),
    "senses": Section(senses.run, "a settled menu, and the elements of an editor"),
    "recording": Section(recording.run, "what recording costs"),
    "copy": Section(copying.run, "memory while 1 GiB is copied"),
    "save": Section(saving.run, "a save of 10 times the files, and its memory"),
    "ports": Section(ports.run, "a forwarded port, beside plain loopback"),
    "grading": Section(grading.run, "a computer's grade, and large sheets beside openpyxl"),
    "python": Section(python.run_client, "a screenshot through the Python client"),
    "sizes": Section(sizes.run, "the largest screen and text"),
    "neighbours": Section(neighbours.run, "beside a frozen and a flooding computer"),
    "output": Section(output.run, "pings beside a computer that prints megabytes"),
    "scale": Section(scale.run, "1, 8 and 256 computers"),
    "http": Section(remote.run, "a screenshot over HTTP, beside stdio"),
    "spreadsheet": Section(senses.run_spreadsheet, "the elements of LibreOffice Calc", long=True),
    "forks": Section(forks.run, "snapshots, warm starts and spares of Calc and GIMP", long=True),
    "steps": Section(python.run_steps, "the processor time of a step over HTTP", long=True),
    "ray": Section(python.run_ray, "an episode on another node of Ray", long=True),
    "docker": Section(docker.run, "the docker provider", long=True),
    "earlier": Section(earlier.run, "a start, a click and typing, beside --earlier", long=True),
    "soak": Section(soak.run, "100,000 actions, and 1,000 starts and closes", long=True),
    "http-soak": Section(remote.run_soak, "128 computers, 32 clients, ten minutes", long=True),
    "first-start": Section(first_start.run, "a start with an empty cache", long=True),
}
