"""Puts a script's steps to the build under test. Each player yields one outcome for each step."""

import json
import os
import signal
import subprocess

from harness import Operator, apps

NO_DOCKER = {"REA_DOCKER_COMMAND": "/bin/false"}  # so that no answer depends on the host's engine
ASKED = ("tool", "arguments", "words", "server", "path", "body")


def expand(node, **names):
    if isinstance(node, str):
        for name, value in names.items():
            node = node.replace(f"${name}", str(value))
        return node
    if isinstance(node, list):
        return [expand(item, **names) for item in node]
    if isinstance(node, dict) and "$repeat" in node:
        return node["$repeat"] * node["times"]
    if isinstance(node, dict):
        return {name: expand(value, **names) for name, value in node.items()}
    return node


def label(step):
    return json.dumps([step[name] for name in ASKED if name in step])[:200]


def _outcome_of_call(reply):
    if "error" in reply:
        return {"refused": {"code": reply["error"]["code"]}}
    first, *others = reply["result"]["content"]
    fields = json.loads(first["text"])
    if not reply["result"].get("isError"):
        outcome = {"result": fields}
        if images := [block for block in others if block["type"] == "image"]:
            outcome["images"] = images
        return outcome
    error = fields["error"]
    codes = {name: value for name, value in error["details"].items() if name == "driver_code"}
    return {"refused": {"code": error["code"], **codes}}


def calls(wire, steps, scratch):
    computer_id = None
    for step in steps:
        arguments = expand(step["arguments"], ID=computer_id, TMP=scratch)
        params = {"name": step["tool"], "arguments": arguments}
        outcome = _outcome_of_call(wire.ask("tools/call", params))
        if step["tool"] == "start_build_computer" and "result" in outcome:
            computer_id = outcome["result"]["computer_id"]
            wire.processes()
        yield outcome


def _outcome_of_command(carrelctl, step):
    if step.get("endless"):
        with carrelctl.running(*step["words"]) as process:
            text = ""
            while not text.rstrip().endswith("}") and (line := process.stdout.readline()):
                text += line
        return {"output": json.loads(text or "null")}
    done = carrelctl(*step["words"], status=None, stdin=subprocess.DEVNULL)
    outcome = {"exit_code": done.returncode}
    if "--json" in step["words"] and done.stdout:
        outcome["output"] = json.loads(done.stdout)
    return outcome


def commands(wire, steps, scratch):
    computer = wire.start(apps.bundle(scratch / "written"), screen="640x480")
    for step in expand(steps, ID=computer.id, TMP=scratch):
        if step.get("server") == "stopped":
            os.kill(wire.pid, signal.SIGSTOP)
        try:
            outcome = _outcome_of_command(Operator(wire, NO_DOCKER | step.get("env", {})), step)
        finally:
            os.kill(wire.pid, signal.SIGCONT)
        yield outcome


def routes(driver, steps):
    for step in steps:
        headers = None if step.get("token", True) else {}
        status, answer = driver.request(step["path"], step["body"], headers)
        yield {"code": status, "answer": answer}
