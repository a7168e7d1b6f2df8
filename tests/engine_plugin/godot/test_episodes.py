"""Time and episodes, in real Godot."""

import time

import numpy as np
import pytest

from gdrl.bridge.batch import Reason
from gdrl.bridge.errors import GameError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.wrappers.gym import GameEnv, GameVectorEnv
from gdrl.wrappers.sb3 import GameVecEnv

ENDINGS = {"agents": 3, "die_at": [4, 0, 6], "reset_after": 8}


def push(env, value=0.5):
    return env.step(np.full((env.num_envs, 1), value))


@pytest.mark.parametrize(("repeat", "total"), [(None, 30), (5, 50), (1, 10)])
def test_a_step_is_exactly_action_repeat_ticks(lab, repeat, total):
    with GameEnv(lab, action_repeat=repeat) as env:
        env.reset()
        assert sum(env.step([0])[1] for _ in range(10)) == total


def test_same_step_endings_have_true_final_observations_and_leak_no_reward(lab):
    with GameVecEnv(lab, params=ENDINGS) as env:
        env.reset()
        assert push(env)[1].tolist() == [3, 3, 3]
        obs, rewards, dones, infos = push(env)
        # Agent 0 dies in this step's first tick, and agent 2 in its last.
        assert rewards.tolist() == [11, 3, 13] and dones.tolist() == [True, False, True]
        assert [infos[row]["terminal_observation"]["place"][0] for row in (0, 2)] == [4, 6]
        assert infos[0]["ticks"] == 4 and infos[0]["stats"] == {"deaths": 1}
        assert not infos[0]["TimeLimit.truncated"]
        assert obs["place"][:, 0].tolist() == [0, 6, 0]
        assert obs["pushed"].tolist() == [[0, 0], [0.5, 2], [0, 0]]
        obs, rewards, dones, infos = push(env)
        assert rewards.tolist() == [3, 2, 3] and dones.tolist() == [False, True, False]
        assert infos[1]["TimeLimit.truncated"] and infos[1]["n_steps"] == 8
        assert infos[1]["terminal_observation"]["place"][0] == 8
        assert obs["place"][:, 0].tolist() == [3, 0, 3]
        assert "stats" not in infos[0]


def test_next_step_postpones_the_new_episode_by_one_decision(lab):
    with GameVectorEnv(lab, params=ENDINGS) as env:
        assert env.reset()[0]["episodes"][:, 0].tolist() == [1, 1, 1]
        push(env)
        obs, rewards, terminated, truncated, _ = push(env)
        assert obs["place"][:, 0].tolist() == [4, 6, 6] and rewards.tolist() == [11, 3, 13]
        assert terminated.tolist() == [True, False, True] and not truncated.any()
        obs, rewards, terminated, truncated, _ = env.step(np.array([[0.25], [0.75], [-1]]))
        assert obs["place"][:, 0].tolist() == [0, 8, 0] and rewards.tolist() == [0, 2, 0]
        assert obs["episodes"][:, 0].tolist() == [2, 1, 2]
        assert obs["pushed"].tolist() == [[0, 0], [0.75, 3], [0, 0]]
        assert truncated.tolist() == [False, True, False] and not terminated.any()


@pytest.mark.parametrize(
    ("params", "flags"),
    [
        ({"die_at": [2], "truncate": True}, (False, True)),
        ({"die_at": [3], "reset_after": 3}, (True, False)),
    ],
)
def test_a_game_may_truncate_and_a_death_beats_the_time_limit(lab, params, flags):
    with GameEnv(lab, params=params) as env:
        env.reset()
        assert env.step([0])[2:4] == flags


def test_a_get_reward_of_the_games_own_leaks_nothing_either(lab):
    with GameVecEnv(lab, params={"case": "dice"}) as env:
        env.reset()
        assert [env.step([action])[1][0] for action in (0, 3, 0)] == [3, 1, 3]


def test_a_seed_gives_the_same_start_whatever_was_played_between(lab):
    with GameEnv(lab, params={"case": "dice"}) as env:
        starts = []
        for seed, action in [(7, 1), (7, 2), (8, 0)]:
            obs, _ = env.reset(seed=seed)
            starts.append((obs["own"][0], obs["global"][0]))
            env.step(action)
    assert starts[0] == starts[1] and not set(starts[0]) & set(starts[2])


def test_an_episodes_rng_depends_on_seed_agent_and_number_alone(lab):
    def second_episodes(action):
        with GameVecEnv(lab, seed=3, instances=2, params={"case": "dice", "agents": 2}) as env:
            first = env.reset()["own"][:, 0]
            env.step([action] * 4)
            return [*first, *env.step([3] * 4)[0]["own"][:, 0]]

    starts = second_episodes(0)
    assert starts == second_episodes(2) and len(set(starts)) == 8


def test_the_launch_seed_is_in_force_before_the_scene_is_ready(lab):
    def drawn(seed):
        with GameEnv(lab, seed=seed, params={"case": "dice"}) as env:
            return env.reset()[0]["launch"].tolist()

    assert drawn(1) == drawn(1) and not set(drawn(1)) & set(drawn(2))


def test_options_overlay_params_until_the_next_reset(lab):
    with GameEnv(lab, params={"level": 1}) as env:
        assert env.reset(options={"level": np.int64(5)})[1]["level"] == 5
        assert env.reset()[1]["level"] == 1


def test_game_time_stands_still_while_python_thinks(lab):
    with GameEnv(lab, action_repeat=60, params={"case": "clock"}) as env:
        env.reset()
        for step in range(10):
            obs = env.step(0)[0]
            time.sleep(2 if step == 5 else 0)
    assert obs["counts"].tolist() == [10, 600, 600]


@pytest.mark.parametrize("rate", [49, 144])
def test_the_projects_tick_rate_is_kept_with_one_frame_a_tick(configure, rate):
    project = configure(f"[physics]\ncommon/physics_ticks_per_second={rate}")
    with GameEnv(project, action_repeat=1, params={"case": "clock"}) as env:
        start = env.reset()[0]
        for tick in range(1, 5 * rate + 1):
            obs = env.step(0)[0]
            assert (obs["counts"] - start["counts"])[1:].tolist() == [tick, tick]
    assert obs["times"] - start["times"] == pytest.approx([5, 5], abs=2e-5)


def test_observations_that_the_caller_keeps_are_never_overwritten(lab):
    with GameVecEnv(lab, params={"agents": 2}) as env:
        kept = [env.reset(), *(push(env)[0] for _ in range(5))]
    assert [obs["place"][0, 0] for obs in kept] == [0, 3, 6, 9, 12, 15]
    assert all(obs["place"].flags.writeable for obs in kept)


def test_agents_come_and_go_with_stable_ids_and_one_ending_each(lab):
    params = {"agents": 3, "free_at": [0, 5, 0], "spawn_at": [0, 0, 9]}
    with Pool(lab, PoolOptions(action_repeat=1, params=params)) as pool:
        (batch,), endings = pool.reset(), []
        for step in range(1, 12):
            pool.send([{"push": np.ones(len(batch.decisions))}])
            (batch,) = pool.receive()
            if ended := batch.endings:
                endings.append((step, *ended.ids, *ended.rewards, *ended.reasons))
    assert endings == [(5, 1, 1.0, Reason.TERMINATED)]
    assert batch.decisions.ids.tolist() == [0, 2, 3]
    assert batch.decisions.obs["pushed"][:, 1].tolist() == [11, 11, 2]


def test_a_reparented_agent_keeps_its_episode(lab):
    with GameVecEnv(lab, params={"move_at": [2]}) as env:
        env.reset()
        assert [push(env)[1][0] for _ in range(3)] == [3, 3, 3]


@pytest.mark.parametrize("adapter", [GameVecEnv, GameVectorEnv])
@pytest.mark.parametrize(("event", "words"), [("free_at", "Agent0 left"), ("spawn_at", "joined")])
def test_a_vector_env_refuses_agents_that_come_or_go(lab, adapter, event, words):
    with adapter(lab, params={"agents": 2, event: [2]}) as env:
        env.reset()
        with pytest.raises(GameError, match=words):
            push(env), push(env)


def test_any_number_of_resets_may_follow_each_other_within_a_tick(lab, caplog):
    with GameEnv(lab, max_restarts=0) as env:
        for _ in range(1500):
            env.reset()
        assert env.step(env.action_space.sample())[1] == 3
    assert not caplog.text
