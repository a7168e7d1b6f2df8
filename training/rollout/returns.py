"""Discounted sums over trajectories: advantages, λ-returns, and the scale of rewards."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from gdrl.bridge.batch import Reason
from gdrl.training.rollout.normalizer import CLIP, Normalizer
from gdrl.training.rollout.trajectories import Trajectory, last_rows


def advantages(
    trajectories: Sequence[Trajectory],
    rewards: np.ndarray,
    values: np.ndarray,
    final_values: np.ndarray,
    gamma: float,
    gae_lambda: float,
) -> np.ndarray:
    """Generalised advantage estimates for the trajectories' steps, laid end to end.

    `final_values` has the value of each trajectory's final observation. It stands for the rest of
    an episode that was truncated, lost or cut, and counts as 0 only after a termination.
    """
    last = last_rows(trajectories)
    terminated = [trajectory.ending == Reason.TERMINATED for trajectory in trajectories]
    next_values, decay = np.roll(values, -1), np.full(len(values), gamma * gae_lambda)
    next_values[last], decay[last] = np.where(terminated, 0, final_values), 0
    errors = rewards + gamma * next_values - values
    backwards, advantage = [], 0.0
    for error, factor in zip(errors[::-1].tolist(), decay[::-1].tolist(), strict=True):
        advantage = error + factor * advantage
        backwards.append(advantage)
    return np.array(backwards[::-1], np.float32)


def lambda_returns(
    rewards: np.ndarray, next_values: np.ndarray, goes_on: np.ndarray, gamma: float, lambda_: float
) -> np.ndarray:
    """Mixes the returns over one step and over several. The first axis is time.

    `goes_on` says whether the step that follows in these arrays is the next of the same episode.
    `next_values` must be 0 after a termination.
    """
    returns: np.ndarray = rewards + gamma * next_values
    for step in reversed(range(len(returns) - 1)):
        returns[step] += goes_on[step] * gamma * lambda_ * (returns[step + 1] - next_values[step])
    return returns


class RewardScaler:
    """Divides rewards by the spread of their discounted sums, as SB3's `VecNormalize` does."""

    def __init__(self, gamma: float) -> None:
        self.normalizer = Normalizer.empty(1)
        self._gamma = gamma
        #: By agent, for episodes that go on.
        self._sums: dict[int, float] = {}

    def scale(self, trajectories: Sequence[Trajectory], rewards: np.ndarray) -> np.ndarray:
        """`rewards` has one for each of the trajectories' steps."""
        self.update(trajectories, rewards)
        return self.normalizer.scale(rewards)

    def factor(self, largest_reward: float) -> float:
        """Brings the root mean square of the discounted sums to 1. It is 1 before any reward.

        That nears 0 where rewards are rare, so the largest reward is scaled to `CLIP` at most.
        """
        typical = float(np.sqrt(self.normalizer.variance + self.normalizer.mean**2)[0])
        return 1 / (max(typical, largest_reward / CLIP) or 1.0)

    def update(self, trajectories: Sequence[Trajectory], rewards: np.ndarray | None = None) -> None:
        """`rewards` take the place of the trajectories' own."""
        sums, given = [], None if rewards is None else iter(rewards.tolist())
        for trajectory in trajectories:
            earlier = self._sums.pop(trajectory.agent, 0.0)
            total = 0.0 if trajectory.first else earlier
            for reward in itertools.islice(given or trajectory.rewards, len(trajectory)):
                total = self._gamma * total + reward
                sums.append(total)
            if trajectory.ending is None:
                self._sums[trajectory.agent] = total
        self.normalizer.update(np.array(sums)[:, None])
