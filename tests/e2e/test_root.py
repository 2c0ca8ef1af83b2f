"""A computer whose user may become root. test_isolation.py has what that root cannot do."""

import json

import pytest
from harness import ToolError, apps, failed_start, made_bundles, wait_until
from harness.tasks import refusal

RUN = "run_on_build_computer"


def bare(folder, **more):
    return apps.bundle(made_bundles.write(folder, bare=made_bundles.app(**more)))


def install_a_package(computer):
    assert computer.run("id", "-u")["stdout"] == "1000\n"
    script = """
        mkdir -p /tmp/p/DEBIAN /tmp/p/usr/bin && cd /tmp && cp /usr/bin/whoami p/usr/bin/new-program
        printf '%s: %s\\n' Package new Version 1 Architecture all Description new >p/DEBIAN/control
        dpkg-deb --build p && sudo apt-get install --yes ./p.deb >&2
        sudo rm -r /usr/share/fonts && sudo mkdir /usr/share/fonts && ls /usr/share/fonts >&2
    """
    done = computer.run("sh", "-ec", script)
    assert done["exit_code"] == 0, done
    assert computer.run("new-program", user="root")["stdout"] == "root\n"


def test_the_user_can_install_until_a_reset_to_the_start(server, tmp_path):
    computer = server.start(bare(tmp_path), root=True)
    install_a_package(computer)
    done = computer.run(
        "sh",
        "-c",
        "cat; echo $A $HOME $PWD; exit 7",
        user="root",
        stdin="in ",
        env={"A": "b"},
        cwd="/etc",
    )
    assert (done["stdout"], done["stderr"], done["exit_code"]) == ("in b /root /etc\n", "", 7)
    computer.act("reset", to="start")
    assert computer.run("test", "-e", "/usr/bin/new-program")["exit_code"] == 1
    assert computer.run("sudo", "true")["exit_code"] == 0


def test_and_when_an_ordinary_user_runs_carrel(as_nobody, servers):
    env, command = as_nobody
    install_a_package(servers(env=env, command=command).start(bare(env["HOME"] / "in"), root=True))


def test_roots_commands_end_at_their_timeout_and_at_a_cancel(server, tmp_path):
    computer = server.start(bare(tmp_path, root=True))

    def is_sleeping():
        return ["sleep", "603"] in server.processes().values()

    sleep = {"argv": ["sh", "-c", "sleep 603; true"], "user": "root"}
    assert computer.call(RUN, **sleep, timeout_s=0.5)["timed_out"]
    wait_until(lambda: not is_sleeping())
    call = server.begin(RUN, computer_id=computer.id, **sleep)
    wait_until(is_sleeping)
    call.cancel()
    wait_until(lambda: not is_sleeping())


def test_there_is_none_unless_it_is_asked_for(server, tmp_path):
    for computer in (
        server.start(bare(tmp_path / "a")),
        server.start(bare(tmp_path / "b", root=True), root=False),
    ):
        assert "root: true" in refusal(computer, RUN, argv=["id"], user="root")
        assert "NoNewPrivs:\t1" in computer.read("/proc/self/status")
        assert computer.run("id", "-u", user="user")["stdout"] == "1000\n"
    refused = failed_start(server, bare(tmp_path / "a"), root=True, provider="docker")
    assert refused.code == "capability_unavailable" and "local provider" in refused.message


def test_only_its_home_is_kept(server, tmp_path):
    computer = server.start(bare(tmp_path / "in"), root=True, warm=True)
    assert "with root" in computer.started["warnings"][0]
    with pytest.raises(ToolError, match="with root .* live: false"):
        computer.call("snapshot_build_computer")
    kept = computer.call("snapshot_build_computer", live=False)["snapshot_id"]
    copy = server.start({"kind": "snapshot", "snapshot_id": kept})
    assert copy.run("id", "-u", user="root")["stdout"] == "0\n"
    computer.call("save_build_computer", path=str(tmp_path / "saved"))
    assert json.loads((tmp_path / "saved/envs/bare/app.json").read_text())["root"]
