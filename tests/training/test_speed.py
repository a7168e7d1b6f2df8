"""What makes training fast must not change what is learned. benchmarks/ measures the speed."""

import os
import re
import sys

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from support import gdrl, guess

from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.process.pinning import Pinning
from gdrl.training.sb3.lean_ppo import Actor, LeanPPO
from gdrl.training.sb3.view import LearnerEnv
from gdrl.wrappers._slots import Slots
from gdrl.wrappers.sb3 import HybridPolicy


def learner_env(lab, **params):
    pool = Pool(lab, PoolOptions(seed=0, params=params))
    return LearnerEnv(Slots(pool), pool.spec.policies[0])


def test_lean_rollouts_are_sb3s_own_with_truncations_and_terminations(lab):
    buffers = []
    for algorithm in (PPO, LeanPPO):
        with learner_env(lab, agents=3, reset_after=12, die_at=[7, 99, 99]) as env:
            torch.manual_seed(0)
            model = algorithm(HybridPolicy, env, n_steps=10, batch_size=30, learning_rate=0)
            model.policy.log_std.data[:] = -20  # So that both take the same actions.
            model.train = lambda: None
            buffers.append(model.learn(60).rollout_buffer)
    theirs, ours = map(vars, buffers)
    assert 0 < ours["episode_starts"].mean() < 1
    for name in ("observations", "actions", "episode_starts", "rewards", "values", "advantages"):
        np.testing.assert_allclose(ours[name], theirs[name], atol=1e-4, err_msg=name)


@pytest.mark.parametrize("keys", [["aim"], ["pick"], ["pick", "flip"], ["pick", "aim", "flip"]])
def test_lean_actions_are_drawn_as_the_policy_draws_them(lab, keys):
    with learner_env(lab, case="guess", agents=1, keys=keys) as env:
        torch.manual_seed(0), np.random.seed(0)
        policy, obs = PPO(HybridPolicy, env).policy, env.reset().repeat(20_000, 0)
    for weights in policy.parameters():
        weights.data += torch.randn_like(weights) * 0.15
    ours, theirs = Actor(policy).draw(obs), policy(torch.from_numpy(obs))[0].numpy(force=True)
    for power in (1, 2):
        moments = [(own.reshape(ours.shape) ** power).mean(0) for own in (ours, theirs)]
        np.testing.assert_allclose(*moments, rtol=0.04, atol=0.03)


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="needs Linux, 2 cores")
@pytest.mark.parametrize("pinned_step", [0.001, 0.004])
def test_games_stay_on_cores_of_their_own_only_while_that_is_faster(spawn, pinned_step):
    pids = [spawn("sleep", 60).pid for _ in range(2)]
    pinning, seconds = Pinning(lambda: pids), {True: 0.0, False: 0.0}
    for _ in range(5000):
        one, other = map(os.sched_getaffinity, pids)
        pinned = one != os.sched_getaffinity(0)
        assert not (pinned and one & other)
        pinning.note(step := pinned_step if pinned else 0.002)
        seconds[pinned] += step
    assert 0.9 < seconds[pinned_step < 0.002] / sum(seconds.values()) < 1


def test_a_run_says_where_its_time_went(lab, tmp_path):
    output = gdrl(*guess(lab, tmp_path), "--timesteps", 1, "--set", "hyperparameters.n_epochs=100")
    shares = {part: int(share) for part, share in re.findall(r"(\w+) (\d+)%", output)}
    assert list(shares) == ["game", "bridge", "policy", "update", "saving"]
    assert 98 <= sum(shares.values()) <= 102 and "Lower hyperparameters.n_epochs" in output
