# mypy: allow-untyped-decorators
"""A bundle's tasks as samples, and their checks as a scorer."""

import os
from collections.abc import Sequence

from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState
from inspect_ai.util import SandboxEnvironmentSpec

from .. import dialects, read_tasks
from ..types import StartOptions
from ._sandbox import Desktop, current_computer


def samples(
    bundle: str | os.PathLike[str],
    tasks: Sequence[str] | None = None,
    *,
    url: str | None = None,
    start: StartOptions | None = None,
) -> list[Sample]:
    """One for each task, with its prompt and its sandbox."""
    desktop = Desktop(bundle=os.path.abspath(bundle), url=url, start=dict(start or {}))
    return [
        Sample(
            task["prompt"],
            id=f"{os.path.basename(desktop.bundle)}/{name}",
            metadata={"task": name},
            sandbox=SandboxEnvironmentSpec("carrel", desktop),
        )
        for name, task in read_tasks(bundle, tasks).items()
    ]


@scorer(metrics=[accuracy(), stderr()])
def graded() -> Scorer:
    """The task's reward, with the model's last words as its answer.

    A computer that cannot be graded makes the sample an error, and gives no score.
    """

    async def score(state: TaskState, target: Target) -> Score:
        answer = dialects.as_answer(state.output.completion)
        grade = await current_computer().check(answer=answer)
        found = "\n".join(check["description"] for check in grade.results if not check["passed"])
        return Score(value=grade.reward, answer=answer, explanation=found, metadata=dict(grade))

    return score
