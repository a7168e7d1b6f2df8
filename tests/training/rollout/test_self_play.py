"""Past selves, and their ratings."""

import numpy as np
import pytest
import torch
from support import gdrl, newest, sets, slow

from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.envs import catalog
from gdrl.training.config.schema import SelfPlay
from gdrl.training.rollout.players import ActionInfo, random_actions
from gdrl.training.rollout.sampler import Sampler
from gdrl.training.rollout.self_play import League, Opponent


def test_the_league_keeps_its_size_and_settles_on_the_rating_that_results_imply():
    league = League(SelfPlay(pool_size=3, snapshot_steps=10), np.random.default_rng(0))
    for step in range(0, 60, 5):
        league.update(step, dict, None)
    assert [opponent.step for opponent in league.opponents] == [0, 40, 50]
    for _ in range(200):
        league.rate(scores := {"results/0": [1, 1, 0.5, 0.5], "episode_return": [1]})
    assert league.rating == pytest.approx(1200 + 400 * np.log10(3), abs=1)
    assert list(scores) == ["episode_return"]


def test_a_past_self_plays_whole_episodes_however_often_the_opponent_changes(editor):
    players_of, rng = {}, np.random.default_rng(0)

    class Noting:
        def __init__(self, opponent):
            self.name = opponent and opponent.step

        def act(self, decisions, episodes):
            for episode in episodes:
                players_of.setdefault(episode, []).append(self.name)
            return ActionInfo(random_actions(pool.spec.policies[0], decisions, rng))

    options = PoolOptions(instances=2, seed=0, params={"arenas": 4})
    with Pool(catalog.example("tictactoe").runnable(), options) as pool:
        sampler = Sampler(pool, [Noting(None)], Noting)
        for step in range(100):
            sampler.set_opponent(Opponent(step, 0, {}, None))
            sampler.step()
        teams = {(pool.member(one.agent).team, own[0] is None) for one, own in players_of.items()}
    assert teams == {(0, True), (1, False)} and max(map(len, players_of.values())) > 3
    assert all(len(set(names)) == 1 for names in players_of.values())
    assert len({names[0] for names in players_of.values()}) > 10


@pytest.mark.parametrize("algorithm", ["ppo", slow("recurrent_ppo")])
def test_each_past_self_keeps_the_normaliser_that_it_had(editor, tmp_path, algorithm):
    job = ["train", "--example", "tictactoe", "--arenas", 4, "--run-dir", tmp_path, "--resume"]
    job += sets(algorithm=algorithm, normalize=True, self_play={"snapshot_steps": 200})
    gdrl(*job, "--timesteps", 600)
    before = newest(tmp_path).opponents
    gdrl(*job, "--timesteps", 1200)
    after = newest(tmp_path).opponents
    counts = [opponent.normalizer.count for opponent in after]
    assert counts == pytest.approx([opponent.step for opponent in after], abs=20)
    assert len(after) > len(before) > 2
    for earlier, later in zip(before, after, strict=False):
        np.testing.assert_equal(vars(earlier.normalizer), vars(later.normalizer))
        torch.testing.assert_close(earlier.weights, later.weights, rtol=0, atol=0)
