"""The Python client, on a server of its own and on a remote one."""

import asyncio
import inspect
import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tarfile
import threading
import typing
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import carrel_desktop as cd
import pytest
from carrel_desktop import AsyncCarrel, Carrel, _archive
from harness import BUILD, ROOT, apps, tasks, wait_until
from harness.host import FORKING
from harness.python import PACKAGE
from harness.remote import ALICE
from PIL import Image

METHOD_OF_TOOL = {
    "start_build_computer": Carrel.start,
    "list_build_computers": Carrel.list,
    "prove_build_task": Carrel.prove,
    "batch_on_build_computer": cd.Computer.batch,
    "inspect_build_computer": cd.Computer.inspect,
    "run_on_build_computer": cd.Computer.run,
    "copy_build_computer_files": cd.Computer.copy_in,
    "save_build_computer": cd.Computer.save,
    "snapshot_build_computer": cd.Computer.snapshot,
    "start_build_capture": cd.Computer.start_capture,
    "mark_build_checkpoint": cd.Computer.mark,
    "stop_build_capture": cd.Computer.stop_capture,
    "export_build_environment": cd.Computer.export,
    "check_build_task": cd.Computer.check,
    "record_build_consent": cd.Computer.record_consent,
}
# What the client fills in, or says by the choice of a method.
IMPLIED = {"computer_id", "request_key", "direction"}


@pytest.fixture(scope="module")
def tools():
    return json.loads(subprocess.check_output([BUILD / "carrelctl", "describe"]))["tools"]


@pytest.fixture
def bundle(tmp_path):
    tasks.editor(tmp_path / "bundle", add_milk=tasks.ADD_MILK)
    return tmp_path / "bundle"


@pytest.fixture(params=["local", "remote"])
def address(request, python_place, servers):
    """The arguments of a client. A remote one must leave its server with nothing."""
    if request.param == "local":
        yield {}
        return
    listener = servers(listen=True, command=[FORKING / "carrel"])
    yield {"url": listener.url, "token": ALICE}
    left = listener.alice.call("list_build_computers")
    assert (left["computers"], left["snapshots"], listener.alice.files()) == ([], [], [])


def parameters(method):
    """Whether each is required, by name."""
    found = {}
    for name, each in list(inspect.signature(method).parameters.items())[1:]:
        if each.kind is each.VAR_KEYWORD:
            found |= dict.fromkeys(typing.get_args(each.annotation)[0].__annotations__, False)
        else:
            found[name] = each.default is each.empty
    return found


def test_the_types_are_what_the_descriptors_give():
    written = subprocess.check_output(
        [sys.executable, PACKAGE / "write_types.py", BUILD / "carrelctl"]
    )
    assert (PACKAGE / "carrel_desktop/types.py").read_bytes() == written, (
        "run: python3 tools/python/write_types.py build/carrelctl"
        " > tools/python/carrel_desktop/types.py"
    )


def test_each_tool_has_a_method_with_its_arguments_and_choices(tools):
    assert set(tools) - set(METHOD_OF_TOOL) == {"act_on_build_computer", "close_build_computer"}
    for name, method in METHOD_OF_TOOL.items():
        schema = tools[name]["arguments"]
        described = {each: each in schema.get("required", []) for each in schema["properties"]}
        assert parameters(method) == {k: v for k, v in described.items() if k not in IMPLIED}, name
        for each, annotation in method.__annotations__.items():
            if choices := schema["properties"].get(each, {}).get("enum"):
                assert re.findall(r"'(\w+)'", str(annotation)) == choices, (name, each)


def test_each_action_has_a_method_with_its_arguments(tools):
    for action, variant in tools["act_on_build_computer"]["variants"].items():
        optional = f"{variant['optional']} {variant['shared']}".split()
        described = dict.fromkeys(optional, False) | dict.fromkeys(
            variant["required"].split(), True
        )
        assert parameters(getattr(cd.Computer, action)) == described, action


def test_each_error_code_has_an_exception():
    page = (ROOT / "docs/reference/errors.md").read_text().split("##")[0]
    codes = set(re.findall(r"^\| `(\w+)` \|", page, re.M)) - {"code"}
    ours = {kind.code for kind in cd.CarrelError.__subclasses__()}
    assert ours == codes | {"server_unavailable"}


def add_milk(computer):
    computer.key("ctrl+End")
    computer.type("milk\n")
    return computer.key("ctrl+s", settle=True, screenshot=True)


def test_an_episode_with_forks_and_evidence(address, bundle, criu, tmp_path):
    with (
        Carrel(**address) as carrel,
        carrel.start(bundle, task="add-milk", record=True) as computer,
    ):
        assert computer.prompt == "Add milk."
        frame = computer.screenshot(scale=0.5)
        assert Image.open(io.BytesIO(frame._repr_png_())).size == (frame.width, frame.height)
        assert (frame.width, frame._repr_jpeg_()) == (640, None)
        solved, untouched = computer.fork(2)
        assert add_milk(solved).frames[0].width == 1280
        assert [each.check().reward for each in (solved, untouched, computer)] == [1, 0, 0]
        assert carrel.list().snapshots == []
        computer.snapshot(live=False)  # left open, like the copies

        with pytest.raises(cd.InvalidRequest) as caught:
            computer.click(5000, 5)
        assert caught.value.code == "invalid_request"
        assert caught.value.details["driver_code"] == "out_of_bounds"

        computer.close(evidence=tmp_path / "evidence.tar")
        with tarfile.open(tmp_path / "evidence.tar") as tar:
            assert f"{computer.id}/trajectory.jsonl" in tar.getnames()
    with pytest.raises(cd.ServerUnavailable, match="closed"):
        solved.screenshot()


def test_paths_are_this_machines(address, bundle, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/deep/é 東.bin").write_bytes(bytes(range(256)))
    with Carrel(**address) as carrel, carrel.start(bundle) as computer:
        assert computer.copy_in(tmp_path / "in", "Documents/in").files == 1
        assert computer.copy_out("Documents/in", tmp_path / "out").host_path == f"{tmp_path}/out"
        assert (tmp_path / "out/deep/é 東.bin").read_bytes() == bytes(range(256))
        computer.copy_out(tasks.LIST, tmp_path / "list.tar")
        assert (tmp_path / "list.tar").read_text() == tasks.SEED[tasks.LIST]
        with pytest.raises(cd.InvalidRequest, match="exists"):
            computer.copy_out(tasks.OTHER, tmp_path / "list.tar")
        computer.save(tmp_path / "saved.tar.gz", paths=["Documents"])
        assert "Documents/in" in carrel.start(tmp_path / "saved.tar.gz").run(["find"]).stdout

        (bundle / "envs/notes/seed" / tasks.OTHER).write_text("changed")
        assert carrel.start(bundle).run(["cat", tasks.OTHER]).stdout == "changed"


@pytest.mark.slow
def test_a_task_is_captured_exported_witnessed_and_proved(address, bundle, criu, tmp_path):
    made = tmp_path / "made"
    with Carrel(**address) as carrel:
        with carrel.start(bundle) as computer:
            computer.start_capture()
            computer.mark("seed")
            add_milk(computer)
            computer.mark("end")
            task = tasks.named(computer.stop_capture().draft, "shown")
            assert computer.export([{"task": task}], made).directory == str(made)
        with carrel.start(made, task="shown") as computer:
            computer.check(stage="seed", directory=tmp_path / "witness")
            add_milk(computer)
            computer.check(stage="after_edit")
            add_milk(computer)
            computer.check(stage="near_miss")
            computer.reset()
            computer.check(stage="after_reset")
            computer.close(evidence=tmp_path / "evidence.tar")
        assert (tmp_path / "witness/witness.json").exists()
        assert carrel.prove(made, task="shown", runs=1).tasks[0]["verdict"] == "proved"


def test_asyncio_runs_computers_side_by_side_and_reports_progress(address, bundle):
    heard = []

    async def episode(carrel, text):
        async with await carrel.start(bundle, task="add-milk") as computer:
            await computer.batch(tasks.adding(text))
            return (await computer.check()).reward

    async def main():
        async with AsyncCarrel(**address, progress=heard.append) as carrel:
            rewards = await asyncio.gather(episode(carrel, "milk\n"), episode(carrel, "silk\n"))
            assert rewards == [1, 0]
            assert carrel.open_count == 0

            # A start that is given up leaves no computer.
            declaration = bundle / "envs/notes/app.json"
            app = json.loads(declaration.read_text())
            app["launch"]["command"] = ["sleep", "600"]
            declaration.write_text(json.dumps(app))
            heard.clear()
            starting = asyncio.create_task(carrel.start(bundle))
            await asyncio.to_thread(wait_until, lambda: heard, "progress")
            starting.cancel()
            while (await carrel.list()).computers:
                await asyncio.sleep(0.05)

    asyncio.run(asyncio.wait_for(main(), 300))


def test_a_close_ends_a_call_of_another_thread(address, python_place):
    with ThreadPoolExecutor(1) as threads:
        with Carrel(**address) as carrel:
            computer = carrel.start(apps.MOUSEPAD)
            waiting = threads.submit(computer.run, ["sleep", "59"])
            wait_until(lambda: ["sleep", "59"] in python_place.processes().values(), "the command")
        assert isinstance(waiting.exception(30), cd.Cancelled | cd.ServerUnavailable)


def test_a_lost_reply_is_asked_for_again_and_acts_once(listener):
    """Between the two is a relay, which drops the first reply to a command."""
    dropped = []

    def relay(client):
        with client, listener.connect() as server, suppress(OSError):
            while request := client.recv(2**16):
                while not request.endswith(b"}"):
                    request += client.recv(2**16)
                server.sendall(request.replace(front_name, listener.authority.encode()))
                reply = server.recv(2**20)
                while not reply.rstrip().endswith(b"}"):
                    reply += server.recv(2**20)
                if b"run_on_build_computer" in request and not dropped:
                    return dropped.append(reply)
                client.sendall(reply)

    def serve():
        with suppress(OSError):
            while True:
                threading.Thread(target=relay, args=[front.accept()[0]], daemon=True).start()

    started = listener.alice.start(apps.MOUSEPAD)
    with socket.create_server(("127.0.0.1", 0)) as front:
        front_name = b"127.0.0.1:%d" % front.getsockname()[1]
        threading.Thread(target=serve, daemon=True).start()
        with Carrel(f"http://{front_name.decode()}", token=ALICE) as carrel:
            argv = ["sh", "-c", "echo once >> count; cat count"]
            ran = carrel.call("run_on_build_computer", computer_id=started.id, argv=argv)
        front.shutdown(socket.SHUT_RDWR)
    assert dropped and ran.stdout == "once\n"


TRAINER = """
import os, sys, time
from carrel_desktop import Carrel
with Carrel() as carrel, carrel.start(sys.argv[1]) as computer:
    if (worker := os.fork()) == 0:  # as a data loader does
        os.setsid()
        os.read(0, 1)
        os._exit(0)
    print(worker, flush=True)
    computer.wait(60_000)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda each: each.name)
def test_a_trainer_that_is_ended_leaves_no_computer(python_place, bundle, ending):
    options = {"stdin": subprocess.PIPE, "start_new_session": True}
    with python_place.spawn("-c", TRAINER, bundle, **options) as trainer:
        worker = int(trainer.stdout.readline())
        assert any("mousepad" in argv for argv in python_place.processes().values())
        os.killpg(trainer.pid, ending)
        assert trainer.wait(30) == -ending
        wait_until(lambda: python_place.leftovers() == [worker], "all but the worker to end", 30)


def test_the_death_of_the_server_is_an_error_and_no_grade(python_place, bundle):
    with Carrel() as carrel:
        computer = carrel.start(bundle, task="add-milk")
        program = python_place.env["CARREL"]
        [server] = [pid for pid, argv in python_place.processes().items() if argv == [program]]
        os.kill(server, signal.SIGKILL)
        for attempt in (computer.check, lambda: computer.step("nonsense")):
            with pytest.raises(cd.ServerUnavailable, match="has ended"):
                attempt()


def test_each_way_to_miss_the_server_names_the_way_out(listener, tmp_path, monkeypatch):
    monkeypatch.delenv("CARREL_TOKEN", raising=False)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for arguments, way_out in [
            ({"env": {"CARREL": "", "PATH": str(tmp_path)}}, "apt install"),
            ({"env": {"CARREL": str(tmp_path / "typo")}}, "CARREL is '.*typo'"),
            ({"url": listener.url}, "CARREL_TOKEN"),
            ({"url": listener.url, "token": "wrong"}, "401"),
            ({"url": listener.authority, "token": ALICE}, "is no URL"),
            ({"url": f"http://127.0.0.1:{unheard.getsockname()[1]}", "token": ALICE}, "--listen"),
        ]:
            with pytest.raises(cd.CarrelError, match=way_out), Carrel(**arguments) as carrel:
                carrel.list()


@pytest.mark.parametrize("members", [["../escaped"], ["link>..", "link/escaped"]])
def test_a_downloaded_folder_cannot_write_outside_itself(tmp_path, members):
    with tarfile.open(tmp_path / "folder.tar", "w") as tar:
        for name, _, target in (member.partition(">") for member in members):
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE if target else tarfile.REGTYPE, target
            tar.addfile(entry)
    with pytest.raises((cd.ExecutionFailure, FileExistsError)):
        _archive.unpack(tmp_path / "folder.tar", tmp_path / "folder")
    assert not (tmp_path / "escaped").exists()
