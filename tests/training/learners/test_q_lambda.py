"""The scale of Q(λ)'s rewards, and the memory that an update takes."""

import tracemalloc

import numpy as np
import pytest
from policies import TOOL, random_trainer

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.trajectories import Trajectory


def trainer_for(width, **settings):
    policy = PolicySpec("p", (Space("seen", (width,)),), (TOOL,))
    return random_trainer("q_lambda", policy, settings, Normalizer.empty(width))[1]


def episode(rewards, width=1):
    steps = {
        "observations": np.ones((len(rewards), width), np.float32),
        "actions": np.zeros((len(rewards), 1), int),
        "explored": np.zeros(len(rewards), bool),
    }
    return Trajectory(0, steps, rewards, {"seen": np.ones(width)}, True, 0)


@pytest.mark.parametrize("prize", [1.0, -0.01, 500.0])
def test_a_very_rare_reward_is_scaled_to_ten_at_most(prize):
    trainer = trainer_for(1, learning_starts=10**6)
    for rewards in ([0.0] * 9999 + [prize], [0.0] * 10_000):
        trainer.learn([episode(rewards)], 1)
        assert trainer.model.reward_scale * abs(prize) == pytest.approx(10)


def test_the_scale_is_measured_anew_from_a_reweighted_buffer():
    trainer = trainer_for(1, learning_starts=10**6, gamma=0.5)
    trainer.learn([episode([1000.0] * 50)], 1)
    trainer.model.replay_buffer.clear()
    trainer.model.replay_buffer.add([episode([4.0, 1.0])])
    trainer.remeasure_rewards()
    trainer.learn([episode([4.0, 1.0])], 2)
    assert trainer.model.reward_scale == pytest.approx(1 / np.sqrt((4**2 + 3**2) / 2))


def test_an_update_holds_the_observations_of_one_minibatch_at_a_time():
    trainer = trainer_for(1000, buffer_size=64, batch_size=128)
    trainer.model.replay_buffer.add([episode([1.0] * 64, 1000)])
    trainer.model.train(1, 128)  # Torch imports much in its first update.
    tracemalloc.start()
    try:
        trainer.model.train(32, 128)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * 128 * 1000 * 4
