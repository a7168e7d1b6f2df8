"""What the metrics average, and which policy is kept as the best."""

import pytest
import torch
from support import gdrl, guess, metrics, newest, sets

from gdrl.training import train
from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.run.folder import RunFolder
from gdrl.training.run.metrics import EpisodeAverages


def test_a_stat_ages_out_once_a_hundred_episodes_have_not_recorded_it():
    averages = EpisodeAverages({}, agents=4)
    averages.add({"episode_return": [0.0], "stats/key": [1.0]})
    assert averages.add({"episode_return": [0.0] * 99})["stats/key"] == 1
    resumed = EpisodeAverages(averages.state(), agents=4)
    assert "stats/key" not in resumed.add({"episode_return": [0.0]})
    assert resumed.add({"stats/key": [3.0]})["stats/key"] == 3


@pytest.mark.parametrize("instances", [1, 2])
def test_a_lesson_is_judged_on_its_own_episodes_alone(lab, tmp_path, instances):
    # Only the first lesson records deaths, and its returns are the highest.
    lessons = [
        {"params": {"die_at": [5, 4]}, "until": {"deaths": 1}},
        {"params": {"die_at": [0, 0]}, "until": {"deaths": 1}},
        {},
    ]
    env = {"instances": instances, "params": {"agents": 2, "reset_after": 6}}
    settings = {"env": env, "curriculum": lessons, "hyperparameters": {"n_steps": 127}}
    first, *later = metrics(train(lab, run_dir=tmp_path, timesteps=1500, **settings))
    assert (first["lesson"], first["stats/deaths"]) == (1, 1) and len(later) > 1
    for line in later:
        assert (line["lesson"], line["episode_return"]) == (2, 6) and "stats/deaths" not in line
    best = Checkpoint.load(RunFolder(tmp_path).best)
    assert (best.lesson, best.score) == (1, 6)


@pytest.mark.slow
def test_best_has_the_weights_that_earned_the_peak_between_two_saves(lab, tmp_path):
    # So high a rate makes the return swing.
    settings = sets(hyperparameters={"n_steps": 16, "learning_rate": 0.05, "n_epochs": 10})
    job = [*settings, "--instances", 1, "--timesteps"]
    gdrl(*guess(lab, long := tmp_path / "long"), *job, 5000)
    best = Checkpoint.load(RunFolder(long).best)
    peak = max(reversed(metrics(long)), key=lambda line: line["episode_return"])
    assert (best.step, best.score) == (peak["step"], peak["episode_return"])
    assert 256 < best.step < newest(long).step
    saving = sets(checkpoint_seconds=1e-9, keep_checkpoints="all")
    gdrl(*guess(lab, twin := tmp_path / "twin"), *saving, *job, 5000)
    before = max(step for step in RunFolder(twin).checkpoint_steps() if step < best.step)
    earlier = Checkpoint.load(RunFolder(twin).checkpoint_at(before))
    torch.testing.assert_close(
        *(own.learner["default_policy"]["parameters"]["policy"] for own in (best, earlier))
    )
