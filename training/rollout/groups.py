"""Lines up the trajectories of a group's members, into the steps of the group as a whole."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gdrl.bridge.batch import Arrays, Reason
from gdrl.bridge.pool import Pool
from gdrl.training.rollout.players import Episode
from gdrl.training.rollout.returns import lambda_returns
from gdrl.training.rollout.trajectories import Trajectory, last_rows

#: The reward term under which the addon pays a group's reward to each member.
GROUP_TERM = "group"


class GroupRecorder:
    """Adds to each decision's record its group, its moment, and what the group has paid so far."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._moment = pool, 0
        self._numbers: dict[tuple[int, str] | None, int] = {None: -1}

    def record(self, episodes: Sequence[Episode]) -> Arrays:
        self._moment += 1
        groups = (self._pool.group_of(episode.agent) for episode in episodes)
        return {
            "group": np.array([self._numbers.setdefault(g, len(self._numbers)) for g in groups]),
            "moment": np.full(len(episodes), self._moment),
            "paid": np.array([episode.terms.get(GROUP_TERM, 0.0) for episode in episodes]),
        }


def shared_rewards(trajectories: Sequence[Trajectory]) -> np.ndarray:
    """The part of each step's reward that its group has paid."""
    return np.concatenate(
        [
            np.diff(one.steps["paid"], append=one.terms.get(GROUP_TERM, 0.0))
            * (one.steps["group"] >= 0)
            for one in trajectories
        ]
    )


@dataclass(frozen=True)
class GroupSteps:
    """A group step is the decisions that one group's members make together.

    They are numbered group by group, in order of time. A group plays on while any member does.
    """

    #: The rollout's rows that are of a member, and the group step of each.
    rows: np.ndarray
    steps: np.ndarray
    rewards: np.ndarray
    #: Whether the next group step is of the same episode.
    goes_on: np.ndarray
    #: The trajectories that were cut or truncated, and the group step at which each was.
    open_trajectories: np.ndarray
    open_steps: np.ndarray

    @classmethod
    def of(
        cls, trajectories: Sequence[Trajectory], steps: Arrays, shared: np.ndarray
    ) -> GroupSteps:
        """`steps` and `shared` have the trajectories' rows, end to end."""
        rows = np.flatnonzero(steps["group"] >= 0)
        keys = steps["group"][rows].astype(np.int64) << 40 | steps["moment"][rows]
        distinct, numbers = np.unique(keys, return_inverse=True)
        step_of = np.full(len(shared), -1)
        step_of[rows] = numbers
        last = last_rows(trajectories)
        is_ended = np.array([one.ending is not None for one in trajectories])
        lasts_the_step = ~np.isin(rows, last[is_ended])
        # A member that ended in mid-step was paid only until then, so others are believed first.
        rewards = np.zeros(len(distinct))
        order = np.lexsort((np.abs(shared[rows]), lasts_the_step))
        rewards[numbers[order]] = shared[rows][order]
        goes_on = np.zeros(len(distinct), bool)
        goes_on[numbers[~np.isin(rows, last)]] = True
        is_open = np.array([one.ending != Reason.TERMINATED for one in trajectories])
        cut = np.flatnonzero(is_open & (step_of[last] >= 0))
        return cls(rows, numbers, rewards, goes_on, cut, step_of[last[cut]])

    def lambda_returns(
        self, values: np.ndarray, final_values: np.ndarray, gamma: float, lambda_: float
    ) -> np.ndarray:
        """`final_values` are those of the open members' final observations, by group step."""
        after = np.zeros(len(values))
        after[self.open_steps] = final_values[self.open_steps]
        after = np.where(self.goes_on, np.roll(values, -1), after)
        return lambda_returns(self.rewards, after, self.goes_on, gamma, lambda_).astype(np.float32)
