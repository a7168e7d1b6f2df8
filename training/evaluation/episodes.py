"""Which episodes an evaluation counts, and what it says of them."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import Any

from gdrl.bridge.batch import Reason, Stats
from gdrl.training.rollout.players import Episode
from gdrl.training.rollout.scorer import TERM, Scorer, means, under

#: Student's t at 97.5%, where the series in `t_value` is not yet accurate.
_T_VALUES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}


class FinishedScorer(Scorer):
    """Counts an episode's stats only once it has finished."""

    def __init__(self) -> None:
        super().__init__()
        #: By agent, for the running episodes that count.
        self._stats: dict[int, list[Stats]] = {}

    def began(self, episode: Episode) -> None:
        self._stats[episode.agent] = []

    def recorded(self, episode: Episode, stats: Stats) -> None:
        self._stats.get(episode.agent, []).append(stats)

    def ended(self, episode: Episode, reason: Reason, last_reward: float) -> None:
        if (recorded := self._stats.pop(episode.agent, None)) is not None and reason != Reason.LOST:
            for stats in recorded:
                super().recorded(episode, stats)
            super().ended(episode, reason, last_reward)


class QuotaScorer(FinishedScorer):
    """Counts a fixed share of episodes for each agent, so that short ones are not over-counted."""

    def __init__(self, agents: Sequence[int], episodes: int) -> None:
        super().__init__()
        count = len(agents)
        self._owed = {a: episodes // count + (at < episodes % count) for at, a in enumerate(agents)}
        #: Agents that are owed episodes and have not begun the next, perhaps because they left.
        self._between: dict[int, None] = {}
        self._truncated = 0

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
            super().began(episode)

    def ended(self, episode: Episode, reason: Reason, last_reward: float) -> None:
        if episode.agent in self._stats:
            super().ended(episode, reason, last_reward)
            self._truncated += reason == Reason.TRUNCATED
            self._owed[episode.agent] += reason == Reason.LOST
            if self._owed[episode.agent] > 0:
                self._between[episode.agent] = None

    @property
    def count(self) -> int:
        return len(self.scores.get("episode_length", ()))

    def summary(self) -> dict[str, Any]:
        returns, averages = self.scores["episode_return"], means(self.scores)
        count, mean = len(returns), averages["episode_return"]
        spread = statistics.stdev(returns) if count > 1 else None
        return {
            "episodes": count,
            "mean_return": mean,
            "return_interval": interval_of(returns),
            "return_std": spread,
            "mean_length": averages["episode_length"],
            "truncated": self._truncated,
            **details(averages),
            "returns": returns,
        }


def details(averages: dict[str, float]) -> dict[str, dict[str, float]]:
    return {"stats": under("stats/", averages), "rewards": under(TERM, averages)}


def interval_of(values: Sequence[float]) -> list[float] | None:
    """Of their mean, by Student's t at 95%. None for a lone value."""
    if (count := len(values)) < 2:
        return None
    mean = statistics.fmean(values)
    margin = t_value(count - 1) * statistics.stdev(values) / math.sqrt(count)
    return [mean - margin, mean + margin]


def t_value(freedom: int) -> float:
    z = statistics.NormalDist().inv_cdf(0.975)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    series = z + sum(term / freedom ** (power + 1) for power, term in enumerate(terms))
    return _T_VALUES.get(freedom, series)
