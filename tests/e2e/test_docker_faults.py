"""The fault harness on the docker provider, which gets its engine and images from here."""

import os
import subprocess

import pytest
from harness import BUILD, need

pytestmark = pytest.mark.xdist_group("docker")


def commit_faults(docker_env, *options):
    need(os.getuid() == 0, "root, to look into containers")
    env = os.environ | {name: str(value) for name, value in docker_env.items()}
    command = [BUILD / "carrel-faults", "--docker", "--jobs", "4", *options]
    assert subprocess.run(command, env=env).returncode == 0


def test_some_faults_break_no_invariant(docker_env):
    commit_faults(docker_env, "--faults", "24")


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_many_faults_break_no_invariant(docker_env):
    commit_faults(docker_env, "--faults", "300")
