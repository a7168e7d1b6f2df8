"""Games that pause, quit or await."""

import re
import subprocess
import sys

import numpy as np
import pytest
from support import LEVEL, gdrl, need

from gdrl.bridge.errors import GameError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.process.screen import virtual_screen
from gdrl.wrappers.gym import GameEnv

CAUSES = {"tree": r"get_tree\(\).paused", "time": "time_scale is 0", "node": "Mode of Level/Agent0"}


@pytest.mark.parametrize(
    ("action_repeat", "more"), [(2, {}), (3, {"input_actions": ["jump"]})], ids=["start", "end"]
)
@pytest.mark.parametrize("how", CAUSES)
def test_a_pause_takes_no_step_and_none_of_the_time_limit(ordinary, how, action_repeat, more):
    game = ordinary("sleeper", Agent0={"how": how, "reset_after": 12, **more})
    with GameEnv(game, action_repeat=action_repeat, **LEVEL) as env:
        env.reset()
        steps = [env.step(env.action_space.sample()) for _ in range(12 // action_repeat)]
    assert [obs["ticks"][0] for obs, *_ in steps] == [*range(action_repeat, 13, action_repeat)]
    assert [step[3] for step in steps[-2:]] == [False, True]


@pytest.mark.parametrize("freed", [False, True])
def test_one_paused_agent_sits_out_while_another_plays(ordinary, freed):
    asleep = {"how": "node", "frames": 9, "reset_after": 9, "freed": freed}
    game = ordinary("sleeper", agents=2, Agent0=asleep, Agent1={"how": ""})
    with Pool(game, PoolOptions(**LEVEL)) as pool:
        (batch,), deciding = pool.reset(), []
        while not batch.endings:
            deciding.append(len(batch.decisions))
            pool.send([{"go": np.zeros(len(batch.decisions))}])
            (batch,) = pool.receive()
    assert deciding[:4] == [2, 2, 1, 1] and batch.endings.obs["ticks"] == (3 if freed else 9)


@pytest.mark.parametrize("how", CAUSES)
def test_a_pause_for_good_is_named(ordinary, how):
    with GameEnv(ordinary("sleeper", Agent0={"how": how, "frames": -1}), **LEVEL) as env:
        env.reset()
        with pytest.raises(GameError, match=f"paused for 60 s.*{CAUSES[how]}"):
            env.step(0), env.step(0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")
@pytest.mark.slow
def test_a_watched_game_may_pause_for_longer_than_the_timeout(ordinary, monkeypatch):
    need("Xvfb")
    with virtual_screen() as screen:
        monkeypatch.setenv("DISPLAY", screen["DISPLAY"])
        game = ordinary("sleeper", Agent0={"frames": 480})
        with GameEnv(game, watch=True, timeout=7, max_restarts=0, **LEVEL) as env:
            env.reset(), env.step(0)
            assert env.step(0)[0]["ticks"] == 6


def test_a_shipped_policy_does_not_decide_in_a_pause(ordinary, tmp_path):
    job = ["--env-path", ordinary("sleeper"), "--scene", "level.tscn", "--run-dir", tmp_path / "r"]
    gdrl("train", *job, "--timesteps", 1, "--instances", 1)
    sync = {"control_mode": 2, "onnx_model_path": str(tmp_path / "r" / "policy.onnx")}
    game = ordinary("sleeper", sync, sync_in="menu", menu_ticks=7, quits_after=5)
    output = subprocess.check_output(
        [game, "--headless", "--fixed-fps", "60"], text=True, timeout=60
    )
    assert re.findall(r"DECISION (\d+)", output) == ["0", "3", "6", "9", "12"]


def test_a_game_that_quits_past_the_addon_is_told_so(ordinary):
    with GameEnv(ordinary("mortal", Agent0={"how": "quit"}), max_restarts=0, **LEVEL) as env:
        env.reset()
        with pytest.raises(GameError, match=r"called quit\(\) .* not GDScript"):
            env.step(0), env.step(0)


@pytest.mark.parametrize("tick", [0, 2])
def test_an_await_in_get_obs_is_named(ordinary, tick):
    game = ordinary("awaits", Agent0={"where": "get_obs", "awaits_from": tick})
    with pytest.raises(GameError, match=r"awaits in get_obs\(\)"), GameEnv(game, **LEVEL) as env:
        env.reset(), env.step(0)


def test_an_await_in_on_episode_begin_is_named_once(ordinary, caplog):
    with GameEnv(ordinary("awaits", Agent0={"where": "on_episode_begin"}), **LEVEL) as env:
        env.reset(), env.reset()
    assert caplog.text.count("Level/Agent0 awaits in on_episode_begin()") == 1
