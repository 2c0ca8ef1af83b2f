"""The Gymnasium environments, under Gymnasium's own checker."""

import json
from contextlib import closing

import pytest
from carrel_desktop import Carrel, CarrelError, dialects
from carrel_desktop.gym import Actions, DesktopEnv, DesktopVectorEnv
from gymnasium.utils.env_checker import check_env
from harness import tasks

ASK = tasks.task({"kind": "answer_equals", "value": 3}, prompt="How many? 何個?")
SOLVE = "pyautogui.write('milk\\n'); pyautogui.hotkey('ctrl', 's')"


@pytest.fixture
def bundle(python_place, tmp_path):
    tasks.editor(tmp_path / "bundle", add_milk=tasks.ADD_MILK, ask=ASK)
    return tmp_path / "bundle"


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes(bundle):
    with DesktopEnv(bundle, dialect="anthropic") as env:
        check_env(env)


@pytest.mark.parametrize("dialect", dialects.NAMES)
def test_a_sample_is_a_click(dialect):
    [step] = dialects.translate(Actions(dialect, (1280, 800)).sample(), dialect).steps
    assert step["action"] == "click"


def test_only_the_last_step_is_graded_and_a_lost_computer_never_is(bundle):
    with Carrel() as carrel, DesktopEnv(bundle, max_steps=3, carrel=carrel) as env:
        observation, info = env.reset(options={"task": "ask"})
        assert (observation["prompt"], info) == (ASK["prompt"], {"task": "ask"})
        observation, *ending, _ = env.step("gibberish")
        assert "not JSON" in observation["message"] and ending == [0, False, False]
        assert env.step({"action": "zoom", "region": [0, 0, 90, 9]})[0] in env.observation_space
        assert env.step(json.dumps({"action": "done", "answer": 3}))[1:4] == (1, True, False)
        with pytest.raises(RuntimeError, match="reset"):
            env.step("done")

        env.reset(options={"task": "add-milk"})
        [row] = carrel.list().computers
        carrel.call("close_build_computer", computer_id=row["computer_id"])
        with pytest.raises(CarrelError):
            env.step("done")


def test_a_vector_keeps_its_members_apart_and_resets_those_that_end(bundle):
    with closing(DesktopVectorEnv(bundle, 2, "add-milk", dialect="pyautogui", max_steps=2)) as envs:
        observations, _ = envs.reset(seed=1)
        assert observations["screenshot"].shape == (2, 800, 1280, 3)
        assert observations in envs.observation_space
        assert envs.step([SOLVE, "DONE"])[2].tolist() == [False, True]

        _, rewards, terminated, truncated, infos = envs.step(["pyautogui.screenshot()", SOLVE])
        assert (rewards.tolist(), truncated.tolist()) == ([1, 0], [True, False])
        assert not terminated.any() and infos["_score"].tolist() == [True, False]

        _, rewards, terminated, *_ = envs.step(["DONE", "DONE"])
        assert (rewards.tolist(), terminated.tolist()) == ([0, 0], [False, True])
