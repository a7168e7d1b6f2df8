"""`get_state()` and `set_state()`, and arenas."""

import pickle

import numpy as np
import pytest

from gdrl.bridge import snapshots
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.wrappers.gym import GameEnv, GameVectorEnv
from gdrl.wrappers.pettingzoo import GameParallelEnv
from gdrl.wrappers.sb3 import GameVecEnv


@pytest.fixture(params=["flawed", "saving"], ids=["by replay", "by hooks"])
def params(request):
    return {"case": request.param, "global": True}


def test_a_state_brings_back_its_observation_and_all_later_episodes(lab, params):
    def go_on(env):
        steps = [env.step([0.1]) for _ in range(6)]
        assert steps[-1][2]
        return [step[0]["place"][0] for step in steps] + [
            env.reset()[0]["place"][0],
            env.step([0])[1],
        ]

    with GameEnv(lab, params=params, seed=3) as env, GameEnv(lab, params=params, seed=9) as other:
        env.reset(), env.step([1]), env.reset(options={"level": 2})
        obs = [env.step([0.5]) for _ in range(4)][-1][0]
        seen, obs["place"][:] = obs["place"].copy(), 0
        state = pickle.loads(pickle.dumps(env.get_state()))
        future = go_on(env)
        for own in (env, other, env):
            restored, info = own.set_state(state)
            assert restored["place"] == seen and info["params"]["level"] == 2
            assert go_on(own) == future


@pytest.mark.parametrize("adapter", [GameVectorEnv, GameVecEnv])
def test_vector_envs_restore_every_instance_across_endings(lab, params, adapter):
    actions = np.random.default_rng(0).uniform(-1, 1, (30, 4, 1))
    with adapter(lab, instances=2, params={**params, "agents": 2}) as env:
        env.reset()
        for taken in (10, 3):
            obs = [env.step(row) for row in actions[:taken]][-1][0]
            state = env.get_state()
            future = [env.step(row)[1].tolist() for row in actions]
            restored = env.set_state(state)
            assert (restored[0] if adapter is GameVectorEnv else restored)["place"].tolist() == obs[
                "place"
            ].tolist()
            assert [env.step(row)[1].tolist() for row in actions] == future


def test_a_parallel_env_gets_its_finished_agents_back(lab, params):
    with GameParallelEnv(lab, params={**params, "agents": 2}) as env:
        env.reset()
        obs = env.step({env.agents[1]: [1.0]})[0]
        state = env.get_state()
        while env.agents:
            env.step({})
        assert str(env.set_state(state)[0]) == str(obs) and len(env.agents) == 2


def test_a_game_that_does_not_repeat_is_never_restored_wrongly(lab, monkeypatch):
    with GameEnv(lab, params={"case": "flawed", "flaw": "unseeded"}) as env:
        env.reset()
        state = [env.step([0]) for _ in range(4)] and env.get_state()
        with pytest.raises(GameError, match="Replaying this state gave another: agent Main/Agent0"):
            env.set_state(state)
        monkeypatch.setattr(snapshots, "MAX_REPLAYED_STEPS", 2)
        env.reset(), env.step([0]), env.step([0]), env.step([0])
        with pytest.raises(ConfigError, match="Reset more often"):
            env.get_state()


@pytest.mark.parametrize("own_worlds", [False, True])
def test_arenas_are_copies_whose_agents_stay_the_same(lab, own_worlds):
    params = {"case": "crates", "own_worlds": own_worlds}
    with (
        GameVecEnv(lab, params=params) as usual,
        GameVecEnv(lab, params={**params, "arenas": 5}) as env,
    ):
        assert (usual.num_envs, env.num_envs) == (3, 5)
        first = env.reset()["crates"]
        obs, _, dones, _ = [env.step(np.ones((5, 1))) for _ in range(30)][-1]
    assert dones.all() and (obs["crates"] == first).all() == own_worlds
