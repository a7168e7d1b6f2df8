"""Games with no reset code: reload_on_reset, scenes that change, and agents that are replaced."""

import itertools
import subprocess

import numpy as np
import pytest
from support import LEVEL

from gdrl.bridge.errors import GameError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.players import random_player
from gdrl.wrappers.gym import GameEnv, GameVectorEnv
from gdrl.wrappers.pettingzoo import GameParallelEnv
from gdrl.wrappers.sb3 import GameVecEnv

RELOAD = {"reload_on_reset": True}
#: With input actions the addon acts as a tick ends, and otherwise as it begins.
PRESSES = {"input_actions": ["jump"]}
MOMENTS = pytest.mark.parametrize("more", [{}, PRESSES], ids=["start", "end"])


def episode(env, seed=None):
    """Returns its first observation, its return, and its last info."""
    first, total, ended = env.reset(seed=seed)[0], 0, False
    while not ended:
        _, reward, terminated, truncated, info = env.step(env.action_space.sample())
        total, ended = total + reward, terminated or truncated
    return (first["ticks"][0], *first["drawn"]), total, info


def play(pool):
    players = [random_player(one, np.random.default_rng(0)) for one in pool.spec.policies]
    return (batch for (batch,) in Collector(pool, players).play())


@MOMENTS
@pytest.mark.parametrize("how", ["end", "game_over", "vanish", "reload", "menu"])
def test_reload_on_reset_gives_whole_seeded_episodes_however_they_end(ordinary, how, more):
    with GameEnv(ordinary("mortal", RELOAD, Agent0={"how": how, **more}), **LEVEL) as env:
        played = [episode(env, seed) for seed in (5, None, None, 5, None)]
    starts, returns, infos = zip(*played, strict=True)
    assert returns == (15,) * 5 and all(start[0] == 0 for start in starts)
    assert starts[:2] == starts[3:] and len({start[1:] for start in starts[:3]}) == 3
    assert all(info["stats"] == {"truncated": 0, "in_tree": 1} for info in infos)
    assert len({info.get("root") for info in infos}) == 1


@pytest.mark.parametrize(
    ("how", "more"), [("reload", {}), ("menu", PRESSES), ("respawn", {}), ("replace", PRESSES)]
)
def test_the_agent_that_replaces_another_takes_its_place(ordinary, how, more):
    game, runs = ordinary("mortal", Agent0={"how": how, "dies_at": 20, **more}, menu_ticks=30), []
    for _ in range(2):
        with GameEnv(game, **LEVEL) as env:
            runs.append([episode(env, seed)[:2] for seed in (5, None, None)])
    assert runs[0] == runs[1] and len({start[1:] for start, _ in runs[0]}) == 3
    assert [start[0] + total for start, total in runs[0]] == [30] * 3
    assert max(start[0] for start, _ in runs[0]) <= 3


@pytest.mark.parametrize(
    ("sync", "how", "kind"),
    [
        (RELOAD, "end", "same_step"),
        (RELOAD, "end", "next_step"),
        ({}, "reload", "sb3"),
        ({}, "menu", "next_step"),
    ],
)
def test_vector_environments_keep_their_rows(ordinary, sync, how, kind):
    both = {"Agent0": {"how": how, "dies_at": 8}, "Agent1": {"dies_at": 99}}
    game = ordinary("mortal", sync, agents=2, menu_ticks=30, **both)
    options = {"instances": 2, **LEVEL, **({} if kind == "sb3" else {"autoreset_mode": kind})}
    with (GameVecEnv if kind == "sb3" else GameVectorEnv)(game, **options) as env:
        env.reset()
        steps = [env.step(np.zeros(4, int)) for _ in range(12)]
    ended = np.array([step[2] if kind == "sb3" else step[2] | step[3] for step in steps])
    assert (ended.all(1) == ended.any(1)).all() and ended[:, 0].sum() >= 3
    if sync:
        assert sum(step[1] for step in steps[:3]).tolist() == [18, 19, 18, 19]
        assert kind == "sb3" or steps[2][3].tolist() == [False, True, False, True]


def test_the_time_limit_reloads_too_and_on_episode_end_is_told(ordinary):
    with GameEnv(ordinary("mortal", RELOAD, Agent0={"reset_after": 4}), **LEVEL) as env:
        for _ in range(2):
            start, total, info = episode(env)
            assert (start[0], total, info["stats"]["truncated"]) == (0, 14, 1)


def test_agents_keep_their_names_over_reloads_in_pettingzoo(ordinary):
    with GameParallelEnv(ordinary("mortal", RELOAD, agents=2), **LEVEL) as env:
        for _ in range(3):
            assert list(env.reset()[0]) == ["shared_policy_0", "shared_policy_1"]
            while env.agents:
                env.step(dict.fromkeys(env.agents, 0))


def test_in_training_the_others_play_on_after_one_is_freed(ordinary):
    game = ordinary("mortal", RELOAD, agents=2, Agent0={"how": "vanish"}, Agent1={"dies_at": 11})
    with Pool(game, PoolOptions(**LEVEL)) as pool:
        deciding = [len(batch.decisions) for batch in itertools.islice(play(pool), 9)]
    assert deciding == [2, 2, 1, 1] * 2 + [2]


def test_a_game_that_leaves_its_level_for_good_is_an_error_with_the_remedy(ordinary):
    with (
        Pool(ordinary("mortal", Agent0={"how": "menu"}), PoolOptions(**LEVEL)) as pool,
        pytest.raises(GameError, match=r"All agents have left.*\n.*reload_on_reset"),
    ):
        list(play(pool))


def test_a_snapshot_is_restored_over_reloads(ordinary):
    with GameVecEnv(ordinary("mortal", RELOAD), **LEVEL) as env:
        env.reset()
        for _ in range(5):
            env.step([0])
        state, ahead = env.get_state(), [env.step([0])[0]["drawn"].tolist() for _ in range(4)]
        env.set_state(state)
        assert [env.step([0])[0]["drawn"].tolist() for _ in range(4)] == ahead


def test_the_scene_reloads_when_a_person_plays_too(ordinary):
    sync = RELOAD | {"control_mode": 0}
    game = ordinary("mortal", sync, Agent0={"how": "game_over"}, menu_ticks=1)
    command = [game, "--headless", "--fixed-fps", "60", "--quit-after", "40"]
    output = subprocess.check_output(command, text=True, stderr=subprocess.STDOUT, timeout=60)
    assert "LEVEL 4" in output and "ERROR" not in output and "leaked" not in output
