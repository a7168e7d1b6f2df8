"""Named rewards, from each kind of game to each place that shows them."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import gdrl, metrics, param_flags, sets

from gdrl import training
from gdrl.bridge.batch import Reason
from gdrl.bridge.errors import GameError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.training.rollout.players import Episode
from gdrl.training.rollout.scorer import Scorer, joined, under
from gdrl.training.run.metrics import WINDOW, EpisodeAverages

TERMS = {"time": 7, "seen": 2, "death": -10, "bonus": 50, "other": 0.75}


@pytest.fixture(scope="module")
def trained(lab, tmp_path_factory):
    run = tmp_path_factory.mktemp("run")
    job = ["--env-path", lab, "--run-dir", run, "--timesteps", 2000, "--instances", 2]
    weights = sets(reward_weights={"time": 0.5, "other": 4, "deatg": 2, "gem": 2})
    return run, gdrl("train", *job, *param_flags(case="terms", agents=4), *weights)


def test_weighted_terms_add_up_to_the_return_wherever_they_show(trained):
    (run, output), weighted = trained, TERMS | {"time": 3.5, "other": 3}
    for line in metrics(run):
        assert under("rewards/", line) == pytest.approx(weighted, abs=4)
        assert sum(under("rewards/", line).values()) == pytest.approx(line["episode_return"])
    assert re.search(r"reward terms +bonus [\d.]+, death -10, time 3.5, other 3, seen 2\n", output)
    assert b"rewards/death" in next((run / "tensorboard").iterdir()).read_bytes()
    result = json.loads(gdrl("eval", run, "--episodes", 16, "--json"))
    assert (result["rewards"], result["mean_return"]) == (weighted, 48.5)


def test_a_weight_for_no_term_is_reported_once(trained):
    _, output = trained
    assert output.count("has paid no such term") == 2 and '"gem"' in output
    assert re.search(r'"deatg".* Did you mean death\?', output)


def test_terms_count_even_if_get_reward_ignores_the_variable(trained, lab):
    settings = {"params": {"case": "terms_own"}, "reward_weights": {"time": 1, "other": 1}}
    result = training.evaluate(trained[0], episodes=16, **settings)
    assert result["rewards"] == TERMS | {"other": 0.25}


@pytest.mark.parametrize("autoreset", ["same_step", "next_step"])
def test_each_term_comes_in_the_step_whose_reward_holds_it(lab, autoreset):
    with Pool(lab, PoolOptions(params={"case": "terms"}, autoreset=autoreset)) as pool:
        pool.reward_weights = dict.fromkeys(TERMS, 0) | {"seen": 1}
        (batch,), rewards = pool.reset(), []
        for _ in range(3):
            pool.send([{"go": np.zeros(len(batch.decisions))}])
            (batch,) = pool.receive()
            rewards.append((batch.endings or batch.decisions).rewards[0])
    assert rewards == [0, 2, 0]


def test_a_term_that_is_not_finite_stops_the_run(lab):
    with Pool(lab, PoolOptions(params={"case": "terms", "bonus": float("inf")})) as pool:
        pool.reset()
        with pytest.raises(GameError, match="must be finite"):
            for _ in range(7):
                pool.send([{"go": [0]}]), pool.receive()


def test_a_lesson_changes_the_weights_and_stop_when_waits_for_the_last(lab, tmp_path):
    lessons = [
        {"reward_weights": {"bonus": 0}, "until": {"rewards/time": 7}},
        {"reward_weights": {"time": 2}},
    ]
    job = ["train", "--env-path", lab, "--run-dir", tmp_path, "--resume"]
    job += [*param_flags(case="terms", agents=4), *sets(curriculum=lessons)]
    assert "which met stop_when" in gdrl(*job, *sets(stop_when={"episode_return": -5}))
    returns = {line["lesson"]: line["episode_return"] for line in metrics(tmp_path)}
    assert returns == {1: -0.25, 2: 6.75} and metrics(tmp_path)[-1]["step"] < 4000
    assert "is complete" in gdrl(*job)
    more = sets(stop_when={"episode_return": 7, "suces": 1}, checkpoint_seconds=1e-9)
    output = gdrl(*job, *more, "--timesteps", 9000, "--set=keep_checkpoints=all")
    assert output.count('stop_when waits for "suces"') == 1
    assert len(list(tmp_path.glob("checkpoints/step-*"))) > 5
    gdrl(*job, "--timesteps", 10_500, "--set=keep_checkpoints=2")
    assert len(list(tmp_path.glob("checkpoints/step-*"))) == 2


def test_a_python_game_names_its_terms_in_its_info(tmp_path):
    (game := tmp_path / "game.py").write_text(
        "import gymnasium\nfrom gdrl.engine_plugin.python import serve\n"
        "class Named(gymnasium.Wrapper):\n"
        "    def step(self, action):\n"
        "        return *self.env.step(action)[:4], {'reward_terms': {'upright': 0.25}}\n"
        "serve(Named(gymnasium.make('CartPole-v1')))\n"
    )
    with Pool(game, PoolOptions(action_repeat=2)) as pool:
        pool.reward_weights = {"upright": 10}
        pool.reset(), pool.send([{"action": [0]}])
        (batch,) = pool.receive()
    assert (batch.decisions.rewards[0], batch.decisions.terms) == (6.5, [{"upright": 5}])


_EPISODES = st.lists(st.dictionaries(st.sampled_from("abc"), st.integers(1, 9)), max_size=70)


@given(st.lists(st.tuples(_EPISODES, _EPISODES), min_size=1, max_size=4))
def test_a_term_is_averaged_over_all_episodes_also_those_without_it(lines):
    averages, played = EpisodeAverages({}, 1), []
    for policies in lines:
        scorers = [Scorer(), Scorer()]
        for scorer, episodes in zip(scorers, policies, strict=True):
            for terms in episodes:
                scorer.ended(Episode(0, sum(terms.values()), 1, terms), Reason.TERMINATED, 0)
            played += episodes
        line = averages.add(joined(scorer.take() for scorer in scorers))
        recent = played[-max(WINDOW, sum(map(len, policies))) :]
        for name, mean in under("rewards/", line).items():
            assert mean == pytest.approx(np.mean([terms.get(name, 0) for terms in recent]))
