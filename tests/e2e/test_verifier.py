"""An export's files for agentenv. Its verifier is imported and awaited, as agentenv does it."""

import ast
import asyncio
import importlib.util
import json
import shutil
from contextlib import closing

import pytest
from harness import BUILD, apps
from harness.engine import Relay
from harness.tasks import LIST, OTHER, SEED, Capture, adding, named, put
from harness.token import token_of


def load(path):
    spec = importlib.util.spec_from_file_location("verify", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_the_verifier_grades_a_live_computer(server, tmp_path, monkeypatch):
    maker, bundle = server.start(apps.MOUSEPAD), tmp_path / "bundle"
    for path, text in SEED.items():
        put(maker, path, text)
    capture = Capture(maker, arguments=[f"/home/user/{LIST}"])
    capture.mark("seed")
    capture.do(adding("milk\n"), "end")
    exported = capture.export(bundle, named(capture.stop()["draft"], "milk", "Add 'milk'."))
    assert exported["limitations"] == []
    steps = {step["id"]: step for step in json.loads((bundle / "tasks/milk.json").read_text())}
    assert steps["task"]["prompt"] == "Add 'milk'."
    ast.parse((bundle / "envs/mousepad/mousepad_app.py").read_text())
    verifier = bundle / "artifacts" / steps["check"]["file_artifact_id"] / "verify.py"
    assert "milk\\n" not in verifier.read_text() and "lines_present" not in verifier.read_text()
    verify = load(shutil.copy(verifier, tmp_path)).verify  # agentenv runs a copy, elsewhere

    episode = server.start(apps.bundle(bundle))
    for name, value in {**server.env, "CARRELCTL": BUILD / "carrelctl"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("AGENTENV_CONTROL_TOKEN", token_of(episode))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with closing(Relay(episode.folder / "driver.sock")) as relay:
        url = relay.address.replace("tcp", "http")

        def results(*urls):
            return [row["result"] for row in asyncio.run(verify(f"{url}/mcp", *urls))]

        assert results() == [False, True]
        episode.batch(*adding("milk\n"))
        assert results() == results(url) == [True, True]
        put(episode, OTHER, "spoiled\n")
        assert results() == [True, False]
        shutil.rmtree(bundle / "checks")
        with pytest.raises(RuntimeError, match="CARREL_BUNDLE"):
            results()
