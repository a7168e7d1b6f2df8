"""Builds that speak the protocol of Godot RL Agents."""

import json
import threading

import numpy as np
import pytest
from support import free_port, games_of, gdrl, metrics, need

from gdrl.bridge.errors import GameError
from gdrl.wrappers.gym import GameEnv, GameVectorEnv
from gdrl.wrappers.pettingzoo import GameParallelEnv
from gdrl.wrappers.sb3 import GameVecEnv

ACTION = {"push": [0.5, 0.0], "gear": 2}


@pytest.mark.parametrize("early", [False, True])
def test_it_is_recognised_stepped_and_explained_once(old_build, set_up_old, caplog, early):
    set_up_old(fall_at=9, early=early)
    with GameVecEnv(old_build, instances=2) as env:
        assert env.reset()["obs"].tolist() == [[3, 0, 0, 1]] * 4
        obs, rewards, dones, _ = env.step([[0.5, 0, 2], [-3, 0, 1]] * 2)
        assert obs["obs"].tolist() == [[7, 0.5, 2, 1], [7, -1, 1, 1]] * 2
        assert rewards.tolist() == [4] * 4 and not dones.any()
        obs, rewards, dones, infos = env.step(np.zeros((4, 3)))
    assert dones.tolist() == [True, False] * 2 and rewards.tolist() == [-6, 4] * 2
    assert infos[0]["terminal_observation"]["obs"][0] == 7 and obs["obs"][0, 0] == 2
    assert caplog.text.count("no final observations") == 1


def test_under_next_step_an_ended_agent_sits_out_with_no_action(old_build, set_up_old):
    set_up_old(fall_at=6)
    with GameVectorEnv(old_build, action_repeat=2) as env:
        env.reset()
        steps = [env.step({"push": np.ones((2, 2)), "gear": [1, 1]}) for _ in range(5)]
    assert [step[2][0] for step in steps] == [False, False, True, False, False]
    assert [step[1][0] for step in steps] == [2, 2, -8, 0, 2]
    assert steps[3][0]["obs"].tolist() == [[3, 0, 0, 1], [9, 1, 1, 1]]


def test_single_and_parallel_envs_serve_it_and_a_crash_is_survived(old_build, set_up_old):
    set_up_old(policies=True)
    with GameParallelEnv(old_build) as env:
        assert list(env.reset()[0]) == ["blue0_0", "blue1_1"]
        obs = env.step({"blue1_1": ACTION})[0]
        assert [own["obs"][2] for own in obs.values()] == [0, 2]
    set_up_old()
    with GameEnv(old_build) as env:
        env.reset()
        games_of(None, old_build)[0].kill()
        assert env.step(ACTION)[2:] == (False, True, {"lost": True})
        env.reset()
        assert env.step(ACTION)[0]["obs"].tolist() == [7, 0.5, 2, 1]


def test_its_pictures_are_channels_last_and_lose_an_undeclared_alpha(old_build, set_up_old):
    need("Xvfb")
    set_up_old(picture=True)
    expected = np.zeros((4, 6, 3))
    expected[0, 1, 0] = 255
    with GameEnv(old_build) as env:
        assert (env.reset()[0]["eye_2d"] == expected).all()
        assert "--headless" not in games_of(None, old_build)[0].cmdline()


@pytest.mark.parametrize(
    ("fault", "words"),
    [("nan", 'nan for observation "obs" at index 1, at step 2'), ("size", "bad observation obs")],
)
def test_its_values_are_validated(old_build, set_up_old, fault, words):
    set_up_old(fault=fault)
    with GameEnv(old_build) as env, pytest.raises(GameError, match=f"Agent 0 sent .*{words}"):
        env.reset(), env.step(ACTION), env.step(ACTION)


def test_it_connects_from_play(old_build, spawn, caplog):
    port = free_port()
    timer = threading.Timer(1, spawn, [old_build, "--headless", f"--port={port}"])
    timer.start()
    with GameEnv(None, port=port) as env:
        env.reset()
        assert env.step(ACTION)[1] == 4
    assert "its Sync node's own Speed Up" in caplog.text


@pytest.mark.slow
def test_the_old_command_line_trains_it_and_the_policy_plays_after_migrating(
    old_build, migrated, set_up_old, tmp_path
):
    set_up_old(style="counting", reset_after=21)
    flags = [f"--env_path={old_build.with_suffix('')}", "--n_parallel", 2, "--speedup=8"]
    flags += ["--experiment_name", "first", "--onnx_export_path", "out/model", "--timesteps", 100]
    assert "--speedup is not needed" in gdrl(*flags, "--linear_lr_schedule", cwd=tmp_path)
    run = tmp_path / "runs" / "first"
    assert metrics(run)[-1]["episodes"] > 0 and "lin_3e-4" in (run / "config.yaml").read_text()
    job = [tmp_path / "out" / "model.onnx", "--env-path", migrated, "--episodes", 2, "--json"]
    assert json.loads(gdrl("eval", *job))["truncated"] == 2
