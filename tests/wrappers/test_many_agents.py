"""Turns, masks, changing scenes, and PettingZoo."""

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test
from sb3_contrib import MaskablePPO

from gdrl.bridge.errors import GameError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.envs import catalog
from gdrl.wrappers.gym import GameEnv, GameVectorEnv
from gdrl.wrappers.pettingzoo import GameParallelEnv
from gdrl.wrappers.sb3 import GameVecEnv

MASKED = {"case": "masked", "keys": ["pick"]}


def test_only_the_mover_is_asked_and_both_get_the_result(editor):
    game = catalog.example("tictactoe").runnable()
    with Pool(game, PoolOptions(seed=0, params={"arenas": 1})) as pool:
        (batch,) = pool.reset()
        (first,), taken = batch.decisions.ids, []
        for turn, cell in enumerate([0, 3, 1, 4, 2]):
            asked = batch.decisions
            assert asked.ids.tolist() == [(first + turn) % 2] and batch.endings is None
            assert asked.began.tolist() == [turn < 2]
            assert np.flatnonzero(~asked.masks["cell"][0]).tolist() == sorted(taken)
            taken.append(cell)
            pool.send([{"cell": [cell]}])
            (batch,) = pool.receive()
    assert dict(zip(batch.endings.ids, batch.endings.rewards, strict=True)) == {
        first: 1,
        1 - first: -1,
    }
    assert batch.decisions.began.tolist() == [True] and batch.decisions.masks["cell"].all()


@pytest.mark.parametrize(
    ("mask", "words"),
    [
        ({"pick": [False] * 3}, 'Agent0 sent a mask for action "pick" that allows nothing'),
        ({"pick": [True]}, "It needs 3 bools"),
        ({"pik": [True] * 3}, 'a mask for "pik"'),
    ],
)
def test_a_bad_mask_is_a_clear_error(lab, mask, words):
    with (
        GameEnv(lab, params={**MASKED, "mask": mask}) as env,
        pytest.raises(GameError, match=words),
    ):
        env.reset()


def test_the_adapters_hand_masks_on(lab):
    with GameVectorEnv(lab, params={**MASKED, "agents": 4}) as env:
        obs, infos = env.reset()
        assert (infos["action_mask"].argmin(1) == (obs["card"] + 1) % 3).all()
    with GameVecEnv(lab, instances=2, params={**MASKED, "agents": 2}) as env:
        model = MaskablePPO("MultiInputPolicy", env, n_steps=32).learn(128)
        assert model.rollout_buffer.rewards.max() == 1


def test_a_reloaded_scene_ends_its_agents_and_brings_new_ones(lab):
    with Pool(lab, PoolOptions(params={"agents": 2, "reload_at": [4]})) as pool:
        (batch,), seen = pool.reset(), []
        for _ in range(4):
            pool.send([{"push": np.zeros(len(batch.decisions))}])
            (batch,) = pool.receive()
            ended = batch.endings and (sorted(batch.endings.ids), batch.endings.rewards.tolist())
            seen.append((ended, batch.decisions.ids.tolist()))
    assert seen == [
        (None, [0, 1]),
        (([0, 1], [1, 1]), [2, 3]),
        (None, [2, 3]),
        (([2, 3], [1, 1]), [4, 5]),
    ]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("game", ["tag", "masked"])
def test_game_parallel_env_passes_pettingzoos_test(lab, game):
    path = catalog.example("tag").runnable() if game == "tag" else lab
    with GameParallelEnv(path, seed=0, params={**MASKED, "agents": 3}) as env:
        # Otherwise no runner may be caught in the last match, and then nobody is new.
        for name in env.possible_agents:
            env.action_space(name).seed(0)
        parallel_api_test(env, num_cycles=300)
        assert len(env.possible_agents) > 36 if game == "tag" else len(env.possible_agents) == 3


def test_game_parallel_env_gives_each_agent_one_exact_episode(lab):
    with GameParallelEnv(
        lab, params={"agents": 2, "die_at": [4], "reset_after": 8, "policies": True}
    ) as env:
        env.reset()
        steps = [env.step({name: [0] for name in env.agents})[1:4] for _ in range(3)]
        assert env.agents == [] and set(env.reset()[0]) == {"team1_0", "team2_1"}
    assert [step[0] for step in steps] == [
        {"team1_0": 3, "team2_1": 3},
        {"team1_0": 11, "team2_1": 3},
        {"team2_1": 2},
    ]
    assert steps[1][1]["team1_0"] and steps[2][2]["team2_1"]
