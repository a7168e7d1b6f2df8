"""The environments, under their libraries' own checkers and wrappers."""

import asyncio

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector
from stable_baselines3 import DQN, PPO
from stable_baselines3.common import env_checker, vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from support import descendants

from gdrl.bridge.errors import ConfigError, GameError
from gdrl.wrappers._hybrid import HybridDistribution
from gdrl.wrappers.gym import GameEnv, GameVectorEnv
from gdrl.wrappers.sb3 import GameVecEnv, HybridPolicy

DEATHS = {"agents": 2, "die_at": [4, 7]}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("keys", [["pick"], ["aim"], ["pick", "aim"], ["pick", "flip"]])
def test_game_env_passes_both_checkers(lab, keys):
    with GameEnv(lab, params={"case": "guess", "keys": keys, "agents": 2}) as env:
        check_env(env)
        env_checker.check_env(env)
        assert env.reset()[0] in env.observation_space


def test_game_env_drives_the_first_agent_and_the_others_get_no_action(lab):
    with GameEnv(lab, params={"agents": 3, "die_at": [0, 1, 2], "policies": True}) as env:
        env.reset()
        assert [env.step([0.5])[1:4] for _ in range(3)] == [(3, False, False)] * 3
        env._pool.send_some({0: {"push": [1]}})
        first, *others = env._pool.receive()
    assert first.decisions.obs["pushed"].tolist() == [[1, 4]]
    assert not any(batch.decisions.obs["pushed"].any() for batch in others)


def test_game_env_under_wrappers_begins_each_episode_once(lab):
    wrappers = gymnasium.wrappers
    with wrappers.RecordEpisodeStatistics(GameEnv(lab, params={"die_at": [4]})) as env:
        for episode in (1, 2):
            assert env.reset()[0]["episodes"] == episode
            env.step([0])
            assert env.step([0])[4]["episode"]["r"] == 14
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step([0])


def test_dqn_runs_on_a_plain_game_env(lab):
    with GameEnv(lab, params={"case": "guess", "keys": ["pick"]}) as env:
        assert DQN("MultiInputPolicy", env, buffer_size=200).learn(150).num_timesteps >= 150


def test_gymnasiums_vector_wrappers_count_right(lab):
    with GameVectorEnv(lab, instances=2, params=DEATHS) as game:
        env = vector.RecordEpisodeStatistics(game)
        env = vector.NormalizeObservation(vector.FlattenObservation(env))
        env = vector.DictInfoToList(vector.NormalizeReward(env))
        env.reset(seed=0)
        returns = [set() for _ in range(4)]
        for _ in range(12):
            for row, info in enumerate(env.step(env.action_space.sample())[4]):
                returns[row] |= {info["episode"]["r"]} if "episode" in info else set()
    assert returns == [{14}, {17}, {14}, {17}]


def test_same_step_mode_puts_the_ending_in_the_infos(lab):
    with GameVectorEnv(lab, params=DEATHS, autoreset_mode="same_step") as env:
        assert env.metadata["autoreset_mode"] is gymnasium.vector.AutoresetMode.SAME_STEP
        env.reset()
        env.step(env.action_space.sample())
        obs, *_, infos = env.step(env.action_space.sample())
    assert obs in env.observation_space and infos["_final_obs"].tolist() == [True, False]
    assert infos["final_obs"][0]["place"] == 4 and infos["final_info"]["ticks"][0] == 4
    assert infos["ticks"].tolist() == [0, 6]


def test_sb3s_vector_wrappers_count_right(lab):
    with GameVecEnv(lab, params=DEATHS) as game:
        env = vec_env.VecCheckNan(vec_env.VecMonitor(game), raise_exception=True)
        env = vec_env.VecFrameStack(vec_env.VecNormalize(env), 2)
        model = PPO("MultiInputPolicy", env, n_steps=16, batch_size=16, seed=0).learn(64)
        returns, _ = evaluate_policy(model, env, 4, return_episode_rewards=True)
        assert sorted(returns) == [14, 14, 17, 17]
        assert not game.has_attr("action_masks")


@pytest.mark.filterwarnings("error::UserWarning")
def test_sb3_has_episode_statistics_with_no_monitor(lab):
    with GameVecEnv(lab, params=DEATHS) as env:
        model = PPO("MultiInputPolicy", env, n_steps=16, batch_size=16, seed=0).learn(32)
        assert {(own["r"], own["l"]) for own in model.ep_info_buffer} == {(14, 2), (17, 3)}
        returns, _ = evaluate_policy(model, env, 4, return_episode_rewards=True)
    assert sorted(returns) == [14, 14, 17, 17]


def test_sb3_seeds_and_options_apply_to_one_reset(lab):
    with GameVecEnv(lab, params={"case": "dice"}) as env:
        starts = []
        for seed in (7, None, 7):
            env.seed(seed) if seed else None
            starts.append(env.reset()["own"][0, 0])
    assert starts[0] == starts[2] != starts[1]
    with GameVecEnv(lab) as env:
        env.set_options({"level": 4})
        assert [(env.reset(), env.reset_infos[0]["level"])[1] for _ in range(2)] == [4, -1]


def test_the_hybrid_policy_trains_on_mixed_actions_and_awkward_keys(lab, tmp_path):
    with GameVecEnv(lab, params={"case": "values", "agents": 4}) as env:
        PPO(HybridPolicy, env, n_steps=16, seed=0).learn(128).save(tmp_path / "model")
        actions, _ = PPO.load(tmp_path / "model").predict(env.reset())
    assert (actions[:, [0, 3, 4]] % 1 == 0).all() and (actions[:, 1] % 1 != 0).any()


def test_the_hybrid_distribution_is_the_product_of_its_parts():
    torch.manual_seed(0)
    outputs, log_std = torch.randn(64, 7), torch.randn(2)
    ours = HybridDistribution([3, 0, 2, 0]).proba_distribution(outputs, log_std)
    normal = torch.distributions.Normal(outputs[:, :2], log_std.exp())
    first, second = (
        torch.distributions.Categorical(logits=part) for part in outputs[:, 2:].split(3, 1)
    )
    drawn = ours.sample()
    picks = first.log_prob(drawn[:, 0]) + second.log_prob(drawn[:, 2])
    assert torch.allclose(
        ours.log_prob(drawn), normal.log_prob(drawn[:, [1, 3]]).sum(1) + picks, atol=1e-5
    )
    entropy = normal.entropy().sum(1) + first.entropy() + second.entropy()
    assert torch.allclose(ours.entropy(), entropy, atol=1e-5)
    assert torch.equal(ours.mode()[:, 0], first.mode.float())


@pytest.mark.parametrize("adapter", [GameEnv, GameVectorEnv, GameVecEnv])
def test_each_works_inside_a_running_loop_and_closes_twice(lab, adapter):
    async def use():
        with adapter(lab) as env:
            env.reset()
            reward = env.step(np.zeros((1, 1)))[1]
        env.close()
        return env, reward

    before = descendants()
    env, reward = asyncio.run(use())
    assert reward == 3 and descendants() == before
    with pytest.raises(GameError, match="closed"):
        env.reset()


@pytest.mark.parametrize("adapter", [GameVectorEnv, GameVecEnv])
def test_several_policies_are_refused_at_the_handshake(lab, adapter):
    with pytest.raises(ConfigError, match=r"several policies .team1, team2.*\n.*gdrl train can"):
        adapter(lab, params={"agents": 2, "policies": True})
