"""Counts a fixed share of episodes for each agent, so that short ones are not over-counted."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from gdrl.bridge.batch import Reason, Stats
from gdrl.training.episodes import Episode, Follower

#: Student's t at 97.5%, where the series in `_t_value` is not yet accurate.
_T_VALUES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}


class Scores(Follower):
    def __init__(self, agents: Sequence[int], episodes: int) -> None:
        super().__init__()
        count = len(agents)
        self.wanted = episodes
        self.returns: list[float] = []
        self._owed = {a: episodes // count + (at < episodes % count) for at, a in enumerate(agents)}
        #: Agents that are owed episodes and have not begun the next, perhaps because they left.
        self._between: dict[int, None] = {}
        self._counted: set[int] = set()
        self._lengths: list[int] = []
        self._truncated = 0
        self._stats: dict[str, list[float]] = defaultdict(list)

    def began(self, episode: Episode) -> None:
        agent = episode.agent
        if agent not in self._owed:
            # A newcomer inherits the share of one who is gone.
            gone = next(iter(self._between), None)
            self._owed[agent] = 0
            if gone is not None:
                del self._between[gone]
                self._owed[agent] = self._owed.pop(gone)
        self._between.pop(agent, None)
        if self._owed[agent] > 0:
            self._owed[agent] -= 1
            self._counted.add(agent)

    def recorded(self, episode: Episode, stats: Stats) -> None:
        if episode.agent in self._counted:
            for name, values in stats.items():
                self._stats[name] += values

    def ended(self, episode: Episode, reason: int, last_reward: float) -> None:
        if episode.agent in self._counted:
            self._counted.remove(episode.agent)
            self.returns.append(episode.total)
            self._lengths.append(episode.length)
            self._truncated += reason == Reason.TRUNCATED
            if self._owed[episode.agent] > 0:
                self._between[episode.agent] = None

    def lost(self, episode: Episode) -> None:
        if episode.agent in self._counted:
            self._counted.remove(episode.agent)
            self._owed[episode.agent] += 1
            self._between[episode.agent] = None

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


def _t_value(freedom: int) -> float:
    z = statistics.NormalDist().inv_cdf(0.975)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    series = z + sum(term / freedom ** (power + 1) for power, term in enumerate(terms))
    return _T_VALUES.get(freedom, series)
