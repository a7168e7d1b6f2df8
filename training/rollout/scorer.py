"""Gathers the returns, lengths and stats of episodes, for metrics and for evaluation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from gdrl.bridge.batch import Reason, Stats
from gdrl.training.rollout.players import Episode

#: Single values, by the name that their mean has in the metrics.
Scores = dict[str, list[float]]


class Scorer:
    """Scores the episodes of one policy. A subclass may choose which of them count."""

    def __init__(self) -> None:
        self.scores: Scores = defaultdict(list)
        #: Agents whose running episode is of an earlier lesson. It is counted, but not scored.
        self.outdated: set[int] = set()

    def began(self, episode: Episode) -> None:
        self.outdated.discard(episode.agent)

    def recorded(self, episode: Episode, stats: Stats) -> None:
        for name, values in () if episode.agent in self.outdated else stats.items():
            self.scores[f"stats/{name}"] += values

    def ended(self, episode: Episode, reason: Reason, last_reward: float) -> None:
        if reason == Reason.LOST:
            self.scores["episodes_lost"].append(1)
        elif episode.agent in self.outdated:
            self.scores["episodes_outdated"].append(1)
        else:
            self.scores["episode_return"].append(episode.total)
            self.scores["episode_length"].append(episode.length)

    def take(self) -> Scores:
        """Returns what has been gathered, and starts afresh."""
        scores, self.scores = dict(self.scores), defaultdict(list)
        return scores


def joined(parts: Iterable[Scores]) -> Scores:
    scores: Scores = {}
    for part in parts:
        for name, values in part.items():
            scores.setdefault(name, []).extend(values)
    return scores


def means(scores: Scores) -> dict[str, float]:
    return {name: fmean(values) for name, values in scores.items()}
