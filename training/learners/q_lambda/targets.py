"""What Q(λ) learns towards: the λ-returns of slices of the replay buffer."""

from __future__ import annotations

import numpy as np

from gdrl.bridge.batch import Arrays
from gdrl.training.rollout.returns import lambda_returns


def targets_of(
    slices: Arrays,
    next_values: np.ndarray,
    gamma: float,
    lambda_: float,
    reward_scale: float = 1.0,
    bonuses: np.ndarray | float = 0.0,
) -> np.ndarray:
    """Gives each step's target. The first axis of each array is time.

    `next_values` has the value of the best action after each step. It stands for the rest of an
    episode that was truncated, or that the slice does not follow. After a termination it is 0.
    """
    next_values = np.where(slices["terminated"], 0, next_values)
    # What follows a random action says nothing of the choice before it.
    traced = slices["goes_on"][:-1] & ~slices["explored"][1:]
    rewards = reward_scale * slices["rewards"] + bonuses
    return lambda_returns(rewards, next_values, traced, gamma, lambda_)
