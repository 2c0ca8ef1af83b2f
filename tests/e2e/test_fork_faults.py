"""The fault harness on snapshots, which gets from here a build whose guest CRIU can restore."""

import os
import subprocess

import pytest
from harness import BUILD, need
from harness.host import FORKING

pytestmark = pytest.mark.usefixtures("criu")


def commit_faults(*options):
    need(os.getuid() == 0, "root, to look into computers")
    command = [BUILD / "carrel-faults", "--forks", "--build", FORKING, "--jobs", "4", *options]
    assert subprocess.run(command).returncode == 0


def test_a_lap_of_faults_breaks_no_invariant():
    commit_faults()


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_many_faults_break_no_invariant():
    commit_faults("--faults", "200")
