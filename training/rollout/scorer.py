"""Gathers the returns, lengths and stats of episodes, for metrics and for evaluation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import TypeVar

from gdrl.bridge.batch import Reason, Stats, Terms
from gdrl.bridge.rewards import OTHER
from gdrl.training.rollout.players import Episode

#: Single values, by the name that their mean has in the metrics.
Scores = dict[str, list[float]]
#: A reward term has a value for each episode_return, except for any zeros at the end.
TERM = "rewards/"

_Value = TypeVar("_Value")


class Scorer:
    """Scores the episodes of one policy. A subclass may choose which of them count."""

    def __init__(self) -> None:
        self.scores: Scores = defaultdict(list)
        #: Agents whose running episode is of an earlier lesson. It is counted, but not scored.
        self.outdated: set[int] = set()
        #: Whether the steps that come now were begun before the lesson changed.
        self.is_behind = False

    def began(self, episode: Episode) -> None:
        if self.is_behind:
            self.outdated.add(episode.agent)
        else:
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
            earlier = len(self.scores["episode_return"])
            for name, value in _with_other(episode).items():
                _pad(self.scores[TERM + name], earlier).append(value)
            self.scores["episode_return"].append(episode.total)
            self.scores["episode_length"].append(episode.length)

    def take(self) -> Scores:
        """Returns what has been gathered, and starts afresh."""
        scores, self.scores = dict(self.scores), defaultdict(list)
        return scores


def joined(parts: Iterable[Scores]) -> Scores:
    scores: Scores = {}
    for part in parts:
        earlier = len(scores.get("episode_return", ()))
        for name, values in part.items():
            _pad(scores.setdefault(name, []), earlier * name.startswith(TERM)).extend(values)
    for name, values in scores.items():
        _pad(values, len(scores.get("episode_return", ())) * name.startswith(TERM))
    return scores


def means(scores: Scores) -> dict[str, float]:
    return {name: fmean(values) for name, values in joined([scores]).items()}


def under(prefix: str, averages: Mapping[str, _Value]) -> dict[str, _Value]:
    """Such as the stats, by the names that the game gave them."""
    return {
        key.removeprefix(prefix): own for key, own in averages.items() if key.startswith(prefix)
    }


def weigh_alike(first: Mapping[str, float], second: Mapping[str, float]) -> bool:
    """Whether two sets of reward weights give the same rewards."""
    return all(first.get(name, 1.0) == second.get(name, 1.0) for name in {*first, *second})


def _with_other(episode: Episode) -> Terms:
    rest = episode.total - sum(episode.terms.values())
    is_rounding = abs(rest) <= 1e-9 * sum(map(abs, episode.terms.values()))
    return episode.terms if is_rounding else {**episode.terms, OTHER: rest}


def _pad(values: list[float], length: int) -> list[float]:
    values += [0.0] * (length - len(values))
    return values
