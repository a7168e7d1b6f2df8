"""Counts a fixed share of episodes for each agent, so that short ones are not over-counted."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from gdrl.bridge.batch import Batch, Reason, Rows

#: Student's t at 97.5%, where the series in `_t_value` is not yet accurate.
_T_VALUES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}


class Scores:
    """For a fixed set of agents under same-step autoreset."""

    def __init__(self, agents: Sequence[int], episodes: int) -> None:
        count = len(agents)
        self.owed = np.array([episodes // count + (row < episodes % count) for row in range(count)])
        self.lengths_so_far = np.zeros(count, np.int64)
        self.returns: list[float] = []
        self._returns_so_far = np.zeros(count)
        self._row_of = {agent: row for row, agent in enumerate(agents)}
        self._lengths: list[int] = []
        self._truncated = 0
        self._stats: dict[str, list[float]] = defaultdict(list)

    def add(self, batch: Batch) -> None:
        decisions, endings = batch.decisions, batch.endings
        if len(decisions) != len(self.owed):
            return  # The environment is about to refuse this batch.
        self.lengths_so_far += 1
        if endings:
            self._take_stats(endings)
            for index, agent in enumerate(endings.ids.tolist()):
                if self.owed[row := self._row_of[agent]] > 0:
                    self.owed[row] -= 1
                    self.returns.append(float(self._returns_so_far[row] + endings.rewards[index]))
                    self._lengths.append(int(self.lengths_so_far[row]))
                    self._truncated += int(endings.reasons[index] == Reason.TRUNCATED)
        self._returns_so_far += decisions.rewards
        self._returns_so_far[decisions.began] = self.lengths_so_far[decisions.began] = 0
        self._take_stats(decisions)

    def summary(self) -> dict[str, Any]:
        count, mean = len(self.returns), statistics.fmean(self.returns)
        spread = statistics.stdev(self.returns) if count > 1 else None
        margin = None if spread is None else _t_value(count - 1) * spread / math.sqrt(count)
        return {
            "episodes": count,
            "mean_return": mean,
            "return_interval": None if margin is None else [mean - margin, mean + margin],
            "return_std": spread,
            "mean_length": statistics.fmean(self._lengths),
            "truncated": self._truncated,
            "stats": {name: statistics.fmean(values) for name, values in self._stats.items()},
            "returns": self.returns,
        }

    def _take_stats(self, part: Rows) -> None:
        for agent, stats in zip(part.ids.tolist(), part.stats or (), strict=False):
            if agent in self._row_of and self.owed[self._row_of[agent]] > 0:
                for name, values in stats.items():
                    self._stats[name] += values


def _t_value(freedom: int) -> float:
    z = statistics.NormalDist().inv_cdf(0.975)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    series = z + sum(term / freedom ** (power + 1) for power, term in enumerate(terms))
    return _T_VALUES.get(freedom, series)
