"""The example suite is valid, and each of its tasks is proved."""

import json
import re

import pytest
from harness import Operator
from harness.made_bundles import EXAMPLES

SUITE = EXAMPLES / "suite"
BUNDLES = sorted(path.name for path in SUITE.iterdir() if path.is_dir())
TASKS = sorted((path.parts[-3], path.stem) for path in SUITE.glob("*/checks/*.json"))
PROOF_TIMEOUT_S = 1800  # the first of a bundle builds its image


@pytest.mark.parametrize("bundle", BUNDLES)
def test_a_bundle_is_valid(server, bundle):
    done = Operator(server)("check", SUITE / bundle)
    assert done.stderr == ""
    assert "runs on debian-12" in done.stdout
    (listed,) = re.findall(r"^Tasks: (.*)", done.stdout, re.MULTILINE)
    assert listed.split() == [name for owner, name in TASKS if owner == bundle]


def test_it_has_24_tasks_over_six_apps_and_lists_them():
    declared = [json.loads(path.read_text()) for path in SUITE.glob("*/envs/*/app.json")]
    assert len(TASKS) >= 24
    assert len({app["install"]["packages"]["apt"][0] for app in declared}) >= 6
    assert any(len(list(SUITE.glob(f"{bundle}/envs/*"))) == 2 for bundle in BUNDLES)
    readme = (SUITE / "README.md").read_text()
    assert sorted(re.findall(r"^\| `(\S+)` \| `(\S+)` \|", readme, re.MULTILINE)) == TASKS


@pytest.mark.slow
@pytest.mark.timeout(PROOF_TIMEOUT_S)
@pytest.mark.parametrize(("bundle", "name"), TASKS)
def test_a_task_is_proved(forking, bundle, name):
    proof = forking().call("prove_build_task", bundle=str(SUITE / bundle), task=name, runs=2)
    (row,) = proof["tasks"]
    assert (row["verdict"], row["solved"]) == ("proved", 2), json.dumps(row, indent=1)
    assert row["mutants"] > 0
