"""Q(λ)'s targets, network and update, on trajectories that are written out here."""

import json
import subprocess
import sys
import tracemalloc
from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from policies import DIARY, TOOL, random_trainer
from support import GAMES, ROOT, gdrl

from gdrl.bridge.batch import Reason
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.learners.networks.distributions import (
    LONGEST_HOLD,
    held_epsilon_greedy,
    held_random_choices,
)
from gdrl.training.learners.q_lambda import novelty
from gdrl.training.learners.q_lambda.network import QNetwork
from gdrl.training.learners.q_lambda.targets import targets_of
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.players import Episode
from gdrl.training.rollout.trajectories import Trajectory


def trainer_for(width, normalize=True, **settings):
    torch.manual_seed(0)
    policy = PolicySpec("p", (Space("seen", (width,)),), (TOOL,))
    normalizer = Normalizer.empty(width) if normalize else None
    return random_trainer("q_lambda", policy, settings, normalizer)[1]


def trajectory(seen, rewards, ending, agent=0, first=True, explored=(), action=0):
    """`seen` ends with the final observation. `explored` lists the steps that were random."""
    seen = np.array(seen, np.float32).reshape(len(rewards) + 1, -1)
    steps = {
        "observations": seen[:-1],
        "actions": np.full((len(rewards), 1), action),
        "explored": np.isin(np.arange(len(rewards)), explored),
    }
    return Trajectory(agent, steps, rewards, {"seen": seen[-1]}, first, ending)


def episode(rewards, width=1):
    return trajectory(np.ones((len(rewards) + 1, width)), rewards, Reason.TERMINATED)


def learn(trainer, trajectories, step=None, pause=lambda: None):
    trainer.learn(trajectories, step or trainer.step + trainer.steps_per_update(), pause)


def targets(*rollouts, lambda_=0.5, reward_scale=1.0):
    """Of one slice over all their steps, with gamma 0.5, where an observation is its own value."""
    replay = trainer_for(1, normalize=False).replay
    for rollout in rollouts:
        replay.add(rollout)
    slices = replay.slices(200, len(replay))
    values = replay.raw("next_observations")[slices["rows"], 0]
    returns = targets_of(slices, values, 0.5, lambda_, reward_scale)
    return returns[:, slices["rows"][0].tolist().index(0)].tolist()


# With gamma and lambda at 0.5, a target is reward + (next value + next target) / 4.
# Where the trace stops, it is reward + next value / 2.
SEEN, REWARDS = [0, 8, 16, 32], [1.0, 2.0, 4.0]
#: Follows in the buffer, and must reach no target before it. Its own is 100.
OTHER = trajectory([64, 64], [100.0], Reason.TERMINATED, agent=1)
#: 4 + 0, then 2 + (16 + 4) / 4, then 1 + (8 + 7) / 4.
TERMINATED = [4.75, 7, 4]
#: 4 + 32 / 2, then 2 + (16 + 20) / 4, then 1 + (8 + 11) / 4.
BOOTSTRAPPED = [5.75, 11, 20]


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        (Reason.TERMINATED, TERMINATED),
        (Reason.TRUNCATED, BOOTSTRAPPED),
        (Reason.LOST, BOOTSTRAPPED),
        (None, BOOTSTRAPPED),
    ],
    ids=["termination", "truncation", "lost game", "cut"],
)
def test_only_a_termination_leaves_out_the_final_observations_value(ending, expected):
    assert targets([trajectory(SEEN, REWARDS, ending), OTHER]) == [*expected, 100]


def test_a_return_runs_on_across_a_cut_only_into_its_own_episode():
    start = trajectory(SEEN[:3], REWARDS[:2], None)
    rest = trajectory(SEEN[2:], REWARDS[2:], Reason.TERMINATED, first=False)
    assert targets([start], [rest]) == TERMINATED
    # 2 + 16 / 2, then 1 + (8 + 10) / 4.
    assert targets([start, OTHER], [rest]) == [5.5, 10, 100, 4]
    assert targets([start], [trajectory(SEEN[2:], REWARDS[2:], Reason.TERMINATED)]) == [5.5, 10, 4]


def test_a_return_stops_before_a_random_action():
    # The random step keeps its own trace. The one before it gets 1 + 8 / 2.
    assert targets([trajectory(SEEN, REWARDS, Reason.TERMINATED, explored=[1])]) == [5, 7, 4]


def test_lambda_leads_from_one_step_to_the_whole_episode_and_only_rewards_are_scaled():
    played = [trajectory(SEEN, REWARDS, Reason.TERMINATED)]
    assert targets(played, lambda_=0) == [1 + 4, 2 + 8, 4]
    assert targets(played, lambda_=1) == [1 + 1 + 1, 2 + 2, 4]
    assert targets(played, lambda_=0, reward_scale=3) == [3 + 4, 6 + 8, 12]


def test_the_update_finds_the_true_values_of_a_small_task():
    # In one room, choice 1 pays 1 and ends the episode. In the other, choice 2 pays 2 and leads
    # to the first as time runs out. Every other choice ends the episode with nothing.
    rooms = np.eye(2, dtype=np.float32)
    paid = {(0, 1): (1.0, Reason.TERMINATED), (1, 2): (2.0, Reason.TRUNCATED)}
    played = [
        trajectory(rooms[[room, 0]], [reward], ending, action=action)
        for room, action in np.ndindex(2, 3)
        for reward, ending in [paid.get((room, action), (0.0, Reason.TERMINATED))]
    ]
    settings = {"gamma": 0.5, "weight_decay": 0, "tau": 0.1, "learning_starts": 0}
    trainer = trainer_for(2, normalize=False, batch_size=48, gradient_steps=640, **settings)
    learn(trainer, played)
    network = trainer.module["averaged"]
    outputs = network({"seen": torch.from_numpy(rooms.repeat(3, axis=0))})
    values = network.output.value_of(outputs, np.tile(np.arange(3), 2)[:, None])
    assert values.tolist() == pytest.approx([0, 1, 0, 0, 0, 2 + 0.5 * 1], abs=0.02)


def test_steps_that_are_played_in_the_pauses_do_not_change_the_minibatches():
    def weights_after(plays):
        trainer = trainer_for(1, learning_starts=0, batch_size=16, gradient_steps=8)
        far = SimpleNamespace(obs={"seen": np.full((1, 1), 1000, np.float32)})
        played = [trajectory(SEEN, REWARDS, Reason.TRUNCATED)]
        learn(trainer, played, pause=lambda: plays and trainer.act(far, [Episode(0)]))
        assert trainer.normalizer.count == 8 * plays
        return trainer.module.state_dict()

    torch.testing.assert_close(weights_after(True), weights_after(False), rtol=0, atol=0)


def test_the_network_takes_each_observation_by_its_name_and_in_its_shape():
    eye, rng = Space("eye", (6, 5, 3), "uint8"), np.random.default_rng(0)
    spaces = Preprocessor(PolicySpec("p", (eye, *DIARY.observations), DIARY.actions), None)
    obs = {
        key.key: rng.integers(key.choices or 256, size=(4, *key.shape)).astype(key.dtype)
        for key in (*DIARY.observations, eye)
    }
    expected = {key: torch.from_numpy(own) for key, own in obs.items()}
    expected["room"] = torch.eye(5)[obs["room"]]
    network = QNetwork(spaces, [8], "silu")
    named = network.observations(spaces.layout.flatten(obs))
    torch.testing.assert_close(named, expected)
    # A value, five bins for each of three continuous columns, and three tools.
    assert network(named).shape == (4, 1 + 15 + 3)
    assert torch.equal(network(dict(reversed(expected.items()))), network(named))


@pytest.mark.parametrize("is_planned", [False, True])
@pytest.mark.parametrize("epsilon", [0.02, 0.5])
def test_random_choices_are_held_for_their_share_of_the_steps(epsilon, is_planned):
    episodes, rng = [Episode(agent) for agent in range(200)], np.random.default_rng(0)
    best = np.full((200, 1), -1)
    if is_planned:
        choices, is_random = held_random_choices(500, 200, [999], epsilon, rng)
        drawn = np.where(is_random, choices[..., 0], -1).T
    else:
        steps = (held_epsilon_greedy(best, [999], epsilon, episodes, rng) for _ in range(500))
        drawn = np.hstack(list(steps))
    assert (drawn >= 0).mean() == pytest.approx(epsilon, rel=0.1)
    holds = [len(list(run)) for row in drawn for choice, run in groupby(row) if choice >= 0]
    assert holds.count(1) / holds.count(2) == pytest.approx(4, rel=0.2) and LONGEST_HOLD in holds


def test_only_states_that_are_rarer_than_most_earn_a_bonus():
    # Counts of 64, 16 and 1 give 1/8, 1/4 and 1, over a root mean square of the root of 3/81.
    states = np.repeat([[0.1, 0.1], [0.1, 0.5], [-0.1, 0.1]], [64, 16, 1], axis=0)
    expected = np.repeat([0, 1 / 8, 7 / 8], [64, 16, 1]) * np.sqrt(27)
    assert novelty.bonuses(states) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("usual", "other", "ends", "need"),
    [(0, -1, True, 1), (0, -1, False, 0.5), (-0.1, 0, True, 0.5), (0, 1, False, 0.5)],
    ids=["deaths", "damage", "a cost for each step", "prizes"],
)
def test_the_bonus_gives_way_to_the_games_rewards_but_not_to_deaths(usual, other, ends, need):
    rewards, terminated = (np.repeat(own, [197, 3]) for own in ([usual, other], [False, ends]))
    assert novelty.need(rewards, terminated) == pytest.approx(need)


@pytest.mark.parametrize(("prize", "preferred"), [(0.0, 2), (1.0, 0)])
def test_a_rare_place_is_preferred_until_the_game_pays(prize, preferred):
    # Choice 2 is seldom taken, and leads somewhere else. The second number is no part of a place.
    rng = np.random.default_rng(0)
    played = [
        trajectory(
            [[0, 0], [action == 2, rng.normal()]],
            [prize * (action == 0)],
            Reason.TERMINATED,
            action=action,
        )
        for action in [0, 1] * 45 + [2] * 10
    ]
    settings = {"gamma": 0.5, "tau": 0.1, "learning_starts": 0, "position": {"seen": 1}}
    trainer = trainer_for(2, batch_size=64, gradient_steps=192, **settings)
    learn(trainer, played)
    trainer.learning, start = False, SimpleNamespace(obs={"seen": np.zeros((1, 2), np.float32)})
    values = trainer.act(start, [Episode(0)]).scores()[1]["tool"][0]
    assert values.argmax() == preferred and np.diff(np.sort(values))[-1] > 0.3


@pytest.mark.parametrize(("search_steps", "shipped"), [(10_000, 1), (0, 0)])
def test_a_search_finds_a_reward_that_luck_does_not_and_the_bot_learns_it(
    tmp_path, search_steps, shipped
):
    settings = {"search_steps": search_steps, "novelty_bonus": 0, "position": {"digit": 10}}
    settings |= {"exploration_steps": 500, "learning_starts": 500, "tau": 0.05}
    settings |= {"train_freq": 64, "batch_size": 64, "gradient_steps": 4}
    config = {"algorithm": "q_lambda", "timesteps": 6000, "hyperparameters": settings}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    game = ["--env-path", GAMES / "python" / "lock.py", "--instances", 1]
    gdrl("train", *game, "--config", tmp_path / "config.yaml", "--run-dir", tmp_path / "run")
    assert json.loads((tmp_path / "run" / "score.json").read_text())["mean_return"] == shipped


@pytest.mark.parametrize(("step", "updates"), [(512, 63), (60_000, 32), (10**6, 32)])
def test_early_samples_are_learned_from_twice_as_often(step, updates):
    trainer = trainer_for(1, learning_starts=0, policy_kwargs={"net_arch": []})
    trainer.set_step(step - 512)
    learn(trainer, [episode([1.0] * 16)], step)
    assert trainer.metrics["train/n_updates"] == updates


@pytest.mark.parametrize(
    ("step", "timesteps", "paid", "gamma"),
    [
        (0, 10**6, 1, 0.2),
        (20_000, 10**6, 1, 0.6),
        (40_000, 10**6, 1, 0.8),
        (3000, 6000, 1, 0.8),
        (0, 10**6, 0, 0.8),
    ],
)
def test_the_discount_rises_in_time_unless_rewards_are_rare(
    monkeypatch, step, timesteps, paid, gamma
):
    used = set()

    def noting(slices, values, gamma, *more):
        used.add(round(gamma, 2))
        return targets_of(slices, values, gamma, *more)

    monkeypatch.setattr("gdrl.training.learners.q_lambda.trainer.targets_of", noting)
    trainer = trainer_for(1, learning_starts=0, initial_gamma=0.2, gamma=0.8)
    trainer.config = trainer.config.model_copy(update={"timesteps": timesteps})
    trainer.set_step(step)
    learn(trainer, [episode([0, 0, 0, paid] * 4)], step + 16)
    assert used == {gamma}


@pytest.mark.parametrize("prize", [1.0, -0.01, 500.0])
def test_a_very_rare_reward_is_scaled_to_ten_at_most(prize):
    trainer = trainer_for(1, learning_starts=10**6)
    for rewards in ([0.0] * 9999 + [prize], [0.0] * 10_000):
        learn(trainer, [episode(rewards)])
        assert trainer.reward_scale * abs(prize) == pytest.approx(10)


def test_the_scale_is_measured_anew_from_a_reweighted_buffer():
    trainer = trainer_for(1, learning_starts=10**6, gamma=0.5)
    learn(trainer, [episode([1000.0] * 50)])
    trainer.replay.clear()
    trainer.replay.add([episode([4.0, 1.0])])
    trainer.remeasure_rewards()
    learn(trainer, [episode([4.0, 1.0])])
    assert trainer.reward_scale == pytest.approx(1 / np.sqrt((4**2 + 3**2) / 2))


def test_a_resume_takes_the_new_weight_decay():
    resumed = trainer_for(1, weight_decay=0.01)
    resumed.restore(trainer_for(1, weight_decay=0.5).state())
    groups = resumed.state()["parameters"]["policy.optimizer"]["param_groups"]
    assert [group["weight_decay"] for group in groups] == [0.01, 0]


def test_an_update_holds_the_observations_of_one_minibatch_at_a_time():
    trainer = trainer_for(
        1000, buffer_size=64, batch_size=128, learning_starts=0, gradient_steps=32
    )
    played = [episode([1.0] * 64, 1000)]
    learn(trainer, played)  # Torch imports much in its first update.
    tracemalloc.start()
    try:
        learn(trainer, played)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert trainer.metrics["train/n_updates"] == 64 and peak < 10 * 128 * 1000 * 4


@pytest.mark.slow
def test_training_loads_neither_sb3_nor_torchs_compiler(tmp_path):
    script = """
import sys
from gdrl.training import train
job = {"algorithm": "q_lambda", "instances": 1, "hyperparameters": {"learning_starts": 0}}
train(sys.argv[1], run_dir=sys.argv[2], timesteps=1, **job)
print("loaded:", sys.modules.keys() & {"stable_baselines3", "torch._dynamo", "torch"})
"""
    words = [sys.executable, "-c", script, ROOT / "tests/games/python/cart_pole.py", tmp_path]
    assert "loaded: {'torch'}" in subprocess.check_output(words, text=True)
