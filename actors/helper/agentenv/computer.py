"""computer.py BUNDLE [TASK]: has agentenv deploy a computer, and keeps it while stdin is open.

Stdout gets lines of JSON: {"making": sandbox id} for each sandbox as agentenv begins it, then
either {"base_url", "mcp_url", "control_token", "sandbox_id"} or {"error"}. All else that is printed
goes to stderr. The end of stdin, SIGTERM and SIGINT cancel a deploy, or tear the computer down.
"""

import contextlib
import inspect
import json
import os
import re
import signal
import sys
import threading
from types import FrameType
from typing import Any

EXIT_TORN_DOWN = 0
EXIT_LEFTOVERS = 1
EXIT_NEVER_UP = 2

SANDBOX_FOLDER = re.compile(r"agent-env-(local-[0-9a-f]+)-")


class DeployError(Exception):
    pass


class Channel:
    """Takes stdout for itself, so that neither agentenv nor its children can write there."""

    def __init__(self) -> None:
        self.fd = os.dup(1)
        os.dup2(2, 1)

    def say(self, **members: str | None) -> None:
        with contextlib.suppress(OSError):
            os.write(self.fd, f"{json.dumps(members)}\n".encode())

    def notice_sandbox(self, event: str, arguments: tuple[Any, ...]) -> None:
        """agentenv tells a sandbox's id only after the deploy, which we may not live to see. But
        the first thing that it makes for one is a folder with the id in its name."""
        if event == "tempfile.mkdtemp" and (
            match := SANDBOX_FOLDER.match(os.path.basename(str(arguments[0])))
        ):
            self.say(making=match[1])


class Lifeline:
    """While agentenv deploys, its end is an interrupt, on which agentenv undoes its work."""

    def __init__(self) -> None:
        self.deploying = True
        self.ended = threading.Event()
        self.fd = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        signal.signal(signal.SIGTERM, self.on_signal)
        signal.signal(signal.SIGINT, self.on_signal)
        threading.Thread(target=self.watch, daemon=True).start()

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        self.ended.set()
        if self.deploying:
            self.deploying = False
            raise KeyboardInterrupt("stopped before the computer was up")

    def watch(self) -> None:
        while os.read(self.fd, 4096):
            pass
        if self.deploying:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        self.ended.set()


def show(line: str) -> None:
    with contextlib.suppress(OSError):
        print(line, file=sys.stderr, flush=True)


def deploy(bundle: str, task: str) -> Any:
    try:
        from agent_env.bundle import run_bundle
    except Exception as error:
        raise DeployError(f"agent_env does not import with {sys.executable}: {error}") from error
    # A release without this parameter builds for no other architecture anyway.
    native = {"emulate": False} if "emulate" in inspect.signature(run_bundle).parameters else {}
    return run_bundle(bundle, tasks=[task], keep=True, sandbox="local", on_progress=show, **native)


def find_computer(result: Any) -> dict[str, str | None]:
    if not result.runs:
        raise DeployError("the bundle ran no task")
    run = result.runs[0]
    if run.error is not None or run.failed_steps:
        raise DeployError(f"the task failed: {run.error or run.failed_steps}")
    for env in run.context.deployed_envs:
        if env.environment_url and env.mcp_url and getattr(env, "sandbox_id", None):
            return {
                "base_url": env.environment_url,
                "mcp_url": env.mcp_url,
                "control_token": getattr(env, "control_token", None),
                "sandbox_id": env.sandbox_id,
            }
    raise DeployError("the task deployed no computer")


def describe(error: BaseException) -> str:
    text = str(error) if isinstance(error, DeployError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:1500]


def tear_down(result: Any) -> bool:
    runs = result.teardown().runs
    left = [sandbox for run in runs if run.torn_down for sandbox in run.torn_down.still_up]
    if left:
        show(f"still up after the teardown: {left}")
    return not left


def main(bundle: str, task: str = "smoke") -> int:
    channel = Channel()
    sys.addaudithook(channel.notice_sandbox)
    lifeline = Lifeline()
    result = None
    try:
        try:
            result = deploy(bundle, task)
        finally:
            lifeline.deploying = False
        channel.say(**find_computer(result))
    except BaseException as error:
        channel.say(error=describe(error))
        # A failed task keeps its sandboxes too.
        return EXIT_NEVER_UP if result is None or tear_down(result) else EXIT_LEFTOVERS
    lifeline.ended.wait()
    return EXIT_TORN_DOWN if tear_down(result) else EXIT_LEFTOVERS


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
