"""Which episodes an evaluation counts, and what it says of them."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import Any

from gdrl.bridge.batch import Reason, Stats
from gdrl.training.evaluation.traces import Trace
from gdrl.training.rollout.players import Episode
from gdrl.training.rollout.scorer import TERM, Scorer, means, under

#: Student's t at 97.5%, where the series in `t_value` is not yet accurate.
_T_VALUES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}
#: An agent that has played one episode this often, and no other, is taken to have no other.
_REPEATS = 3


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
        #: By agent, for the running episodes that count. A `TracedPlayer` fills them.
        self.traces: dict[int, Trace] = {}
        #: By agent, for its counted episodes.
        self._fingerprints: dict[int, list[int]] = {}
        #: For each episode in which the bot got stuck, the step at which it did.
        self._stuck_at: list[int] = []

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
            self.traces[agent] = Trace(episode)
            super().began(episode)

    def ended(self, episode: Episode, reason: Reason, last_reward: float) -> None:
        if episode.agent in self._stats:
            super().ended(episode, reason, last_reward)
            self._note(self.traces.pop(episode.agent), reason, last_reward)
            self._truncated += reason == Reason.TRUNCATED
            self._owed[episode.agent] += reason == Reason.LOST
            if self._owed[episode.agent] > 0:
                self._between[episode.agent] = None

    def give_up(self) -> None:
        """Counts the running episodes in which the bot is stuck, as truncated."""
        for trace in self.stuck_now():
            self.ended(trace.episode, Reason.TRUNCATED, 0.0)

    def stuck_now(self) -> list[Trace]:
        return [trace for trace in self.traces.values() if trace.stuck_since() is not None]

    @property
    def is_complete(self) -> bool:
        return not self.traces and not any(self._owed.values())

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
            "distinct_episodes": len(self._distinct()),
            "return_interval": None if self._only_repeats() else interval_of(returns),
            "return_std": spread,
            "mean_length": averages["episode_length"],
            "truncated": self._truncated,
            "unfinished": len(self.traces),
            "stuck": len(self._stuck_at),
            "stuck_at": statistics.median_low(self._stuck_at) if self._stuck_at else None,
            **details(averages),
            "stat_intervals": {
                name: interval_of(own) for name, own in under("stats/", self.scores).items()
            },
            "returns": returns,
        }

    def _note(self, trace: Trace, reason: Reason, last_reward: float) -> None:
        if reason == Reason.LOST:
            return
        fingerprint = hash((trace.fingerprint, last_reward))
        self._fingerprints.setdefault(trace.episode.agent, []).append(fingerprint)
        since = trace.stuck_since(is_terminated=reason == Reason.TERMINATED)
        if since is not None and last_reward <= 0:
            self._stuck_at.append(since)

    def _distinct(self) -> set[int]:
        return set().union(*self._fingerprints.values())

    def _only_repeats(self) -> bool:
        """Whether all episodes are one, or each agent has one of its own. They are no sample."""
        by_agent = self._fingerprints.values()
        each_repeats = all(len(own) >= _REPEATS and len(set(own)) == 1 for own in by_agent)
        return each_repeats or len(self._distinct()) == 1


def of_policies(names: Sequence[str], scorers: Sequence[QuotaScorer]) -> dict[str, Any]:
    """Several policies have their results under "policies". It is empty if none has an episode."""
    results = {name: own.summary() for name, own in zip(names, scorers, strict=True) if own.count}
    return {"policies": results} if results and names[1:] else results.get(names[0], {})


def details(averages: dict[str, float]) -> dict[str, dict[str, float]]:
    return {"stats": under("stats/", averages), "rewards": under(TERM, averages)}


def interval_of(values: Sequence[float]) -> list[float] | None:
    """Of their mean, by Student's t at 95%. None unless they differ, since it needs a spread."""
    if len(set(values)) < 2:
        return None
    count, mean = len(values), statistics.fmean(values)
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
