"""Counts wins, draws and losses against an opponent."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import Any

from gdrl.bridge.batch import Reason
from gdrl.training.evaluation.episodes import QuotaScorer
from gdrl.training.rollout.players import Episode
from gdrl.training.rollout.self_play import points_for


class MatchQuotaScorer(QuotaScorer):
    def __init__(self, agents: Sequence[int], episodes: int) -> None:
        super().__init__(agents, episodes)
        self._points: list[float] = []

    def ended(self, episode: Episode, reason: Reason, last_reward: float) -> None:
        super().ended(episode, reason, last_reward)
        if self.count > len(self._points):
            self._points.append(points_for(last_reward))

    def summary(self) -> dict[str, Any]:
        share = statistics.fmean(self._points)
        interval = None if self._only_repeats() else wilson_interval(share, len(self._points))
        return super().summary() | {
            "wins": self._points.count(1),
            "draws": self._points.count(0.5),
            "losses": self._points.count(0),
            "points": share,
            "points_interval": interval,
        }


def wilson_interval(share: float, count: int) -> list[float]:
    """At 95%. Draws lessen the spread, so with them it errs on the wide side."""
    weight = statistics.NormalDist().inv_cdf(0.975) ** 2 / count
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return [max(0.0, centre - margin), min(1.0, centre + margin)]
