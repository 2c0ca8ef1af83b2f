"""OpenEnv's own server and client, with two sessions at once."""

import asyncio
import base64
import socket
import threading

import uvicorn
from carrel_desktop import read_tasks
from carrel_desktop.openenv import create_app
from harness.host import wait_until
from harness.python import EDITOR
from openenv.core.generic_client import GenericEnvClient

TASK = read_tasks(EDITOR)["swap-item"]


async def episode(url, actions):
    async with GenericEnvClient(base_url=url) as client:
        begun = await client.reset(task="swap-item", episode_id="mine")
        assert begun.observation["prompt"] == TASK["prompt"]
        assert base64.b64decode(begun.observation["screenshot"]).startswith(b"\x89PNG")
        results = [await client.step({"action": action}) for action in actions]
        assert await client.state() == {"episode_id": "mine", "step_count": len(actions)}
        return results


async def both(url):
    return await asyncio.gather(episode(url, [TASK["solution"], "done"]), episode(url, [7] * 3))


def test_each_session_has_its_own_episode_and_reward(python_place):
    server = uvicorn.Server(uvicorn.Config(create_app(EDITOR, max_steps=3), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        serving = threading.Thread(target=server.run, args=[[listening]])
        serving.start()
        try:
            wait_until(lambda: server.started, "the server")
            solved, lost = asyncio.run(both(f"http://127.0.0.1:{listening.getsockname()[1]}"))
        finally:
            server.should_exit = True
            serving.join()
    assert [(each.reward, each.done) for each in solved] == [(0, False), (1, True)]
    assert [(each.reward, each.done) for each in lost] == [(0, False), (0, False), (0, True)]
    assert "must be an object" in lost[0].observation["message"]
    assert lost[-1].observation["metadata"]["truncated"]
