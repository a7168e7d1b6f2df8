"""When each policy updates, what is played meanwhile, and where a run ends."""

import copy
from collections import defaultdict

import numpy as np
import pytest
import torch
from support import newest, slow

from gdrl.training import train
from gdrl.training.learners.local import OVERLAP
from gdrl.training.learners.sb3.on_policy import OnPolicyTrainer


@pytest.fixture
def rollouts(monkeypatch):
    """By policy: the run's step at each update, its steps, and those played ahead before it."""
    learn, noted = OnPolicyTrainer.learn, {}

    def spy(trainer, trajectories, step, pause):
        ahead = pause.func.__self__.step - step
        noted.setdefault(trainer.policy.name, []).append((step, sum(map(len, trajectories)), ahead))
        learn(trainer, trajectories, step, pause)

    monkeypatch.setattr(OnPolicyTrainer, "learn", spy)
    return noted


def test_playing_ahead_for_one_policy_leaves_anothers_rollouts_as_they_are(lab, tmp_path, rollouts):
    job = {"params": {"agents": 2, "policies": True}, "instances": 1}
    job["hyperparameters"] = {"n_steps": 4, "batch_size": 4, "n_epochs": 1}
    job["policies"] = {"team1": {"hyperparameters": {"n_steps": 32, "n_epochs": 4}}}
    train(lab, run_dir=tmp_path, timesteps=192, **job)
    assert rollouts["team2"] == [(step, 4, 0) for step in range(8, 193, 8)]
    assert rollouts["team1"] == [(step, 32, 0) for step in (64, 128, 192)]


def test_playing_ahead_leaks_no_steps_or_weights_between_policies(lab, tmp_path, monkeypatch):
    learn, agents, stale, weights = OnPolicyTrainer.learn, defaultdict(set), defaultdict(list), {}

    def spy(trainer, trajectories, step, pause):
        name, now = trainer.policy.name, trainer.module.state_dict()
        torch.testing.assert_close(now, weights.get(name, now), rtol=0, atol=0)
        inputs, actions, recorded = (
            torch.from_numpy(np.concatenate([one.steps[column] for one in trajectories]))
            for column in ("inputs", "actions", "log_probs")
        )
        agents[name] |= set(inputs[:, 0].tolist())  # This game shows each agent its number.
        is_stale = (trainer.evaluate_actions(inputs, actions)[0] - recorded).abs() > 1e-5
        stale[name].append(int(is_stale.sum()))
        learn(trainer, trajectories, step, pause)
        weights[name] = copy.deepcopy(trainer.module.state_dict())

    monkeypatch.setattr(OnPolicyTrainer, "learn", spy)
    (ledger := tmp_path / "ledger").touch()
    params = {"case": "ledger", "agents": 4, "policies": True, "ledger": ledger}
    job = {"normalize": False, "hyperparameters": {"n_steps": 32, "batch_size": 8}}
    train(lab, run_dir=tmp_path / "run", params=params, instances=1, timesteps=640, **job)
    first, last = stale
    assert agents[first].isdisjoint(agents[last]) and agents[first] | agents[last] == {1, 2, 3, 4}
    # Games step only in the last policy's update. So the other plays with its newest weights,
    # but for the decisions that awaited their rewards at the cut.
    assert max(stale[first]) <= len(agents[first]) < min(stale[last][1:-1])
    assert max(stale[last]) <= OVERLAP * 32 * 4


@pytest.mark.parametrize(
    ("trainer", "algorithm"), [("sb3", "ppo"), slow("rllib", "ppo"), slow("rllib", "impala")]
)
def test_a_rollout_far_longer_than_the_run_ends_with_it(lab, tmp_path, caplog, trainer, algorithm):
    job = {"trainer": trainer, "algorithm": algorithm, "params": {"agents": 4}, "instances": 1}
    train(lab, run_dir=tmp_path, timesteps=500, hyperparameters={"n_steps": 10**6}, **job)
    assert newest(tmp_path).step == 500 and "learned nothing" not in caplog.text
