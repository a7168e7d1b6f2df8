"""When each policy updates, and where a run ends."""

import pytest
from support import newest, slow

from gdrl.training import train
from gdrl.training.learners.sb3.on_policy import OnPolicyTrainer


@pytest.fixture
def rollouts(monkeypatch):
    """By policy: the run's step at each update, its steps, and those played ahead before it."""
    learn, noted = OnPolicyTrainer.learn, {}

    def spy(trainer, trajectories, step):
        ahead = trainer.after_minibatch.func.__self__.step - step
        noted.setdefault(trainer.policy.name, []).append((step, sum(map(len, trajectories)), ahead))
        learn(trainer, trajectories, step)

    monkeypatch.setattr(OnPolicyTrainer, "learn", spy)
    return noted


def test_playing_ahead_for_one_policy_leaves_anothers_rollouts_as_they_are(lab, tmp_path, rollouts):
    job = {"params": {"agents": 2, "policies": True}, "instances": 1}
    job["hyperparameters"] = {"n_steps": 4, "batch_size": 4, "n_epochs": 1}
    job["policies"] = {"team1": {"hyperparameters": {"n_steps": 32, "n_epochs": 4}}}
    train(lab, run_dir=tmp_path, timesteps=192, **job)
    assert rollouts["team2"] == [(step, 4, 0) for step in range(8, 193, 8)]
    assert rollouts["team1"] == [(step, 32, 0) for step in (64, 128, 192)]


@pytest.mark.parametrize(
    ("trainer", "algorithm"), [("sb3", "ppo"), slow("rllib", "ppo"), slow("rllib", "impala")]
)
def test_a_rollout_far_longer_than_the_run_ends_with_it(lab, tmp_path, caplog, trainer, algorithm):
    job = {"trainer": trainer, "algorithm": algorithm, "params": {"agents": 4}, "instances": 1}
    train(lab, run_dir=tmp_path, timesteps=500, hyperparameters={"n_steps": 10**6}, **job)
    assert newest(tmp_path).step == 500 and "learned nothing" not in caplog.text
