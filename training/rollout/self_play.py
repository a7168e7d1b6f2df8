"""Self-play: a pool of the policy's past selves, and Elo ratings among them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from gdrl.bridge.batch import Reason
from gdrl.training.config.schema import SelfPlay
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.players import Episode
from gdrl.training.rollout.scorer import Scorer, Scores

FIRST_RATING = 1200.0
#: The most that one batch of games against one opponent can move the rating.
MOST_POINTS = 64.0
_RESULTS = "results/"


@dataclass(frozen=True)
class Opponent:
    """The policy as it was at one step, with the rating and the normaliser that it had then."""

    step: int
    rating: float
    weights: dict[str, Any]
    normalizer: Normalizer | None


class League:
    """Keeps past selves, chooses among them, and rates the learner against them."""

    def __init__(self, settings: SelfPlay, rng: np.random.Generator) -> None:
        self.rating = FIRST_RATING
        #: Oldest first.
        self.opponents: list[Opponent] = []
        self._settings, self._rng = settings, rng

    def update(
        self, step: int, weights: Callable[[], dict[str, Any]], normalizer: Normalizer | None
    ) -> None:
        """Adds the present policy, if a snapshot is due."""
        if not self.opponents or step - self.opponents[-1].step >= self._settings.snapshot_steps:
            frozen = normalizer and dataclasses.replace(normalizer)
            self.opponents.append(Opponent(step, self.rating, weights(), frozen))
            # The untrained one stays: it visits positions that good players never reach.
            while len(self.opponents) > max(2, self._settings.pool_size):
                del self.opponents[1]

    def draw(self) -> Opponent:
        latest = self._rng.random() < self._settings.latest_share
        return self.opponents[-1 if latest else self._rng.integers(len(self.opponents))]

    def rate(self, scores: Scores) -> None:
        """Takes the results of games out of `scores`, and moves the rating by them."""
        results = {name: scores.pop(name) for name in list(scores) if name.startswith(_RESULTS)}
        for opponent in self.opponents:
            if games := results.get(f"{_RESULTS}{opponent.step}"):
                expected = 1 / (1 + 10 ** ((opponent.rating - self.rating) / 400))
                self.rating += min(MOST_POINTS, 16.0 * len(games)) * (fmean(games) - expected)


class MatchScorer(Scorer):
    """Also notes each episode as won, drawn or lost, against the opponent that it began with."""

    def __init__(self) -> None:
        super().__init__()
        #: The step of the past self that plays the episodes that begin now.
        self.opponent = 0
        self._opponent_of: dict[int, int] = {}

    def began(self, episode: Episode) -> None:
        super().began(episode)
        self._opponent_of[episode.agent] = self.opponent

    def ended(self, episode: Episode, reason: Reason, last_reward: float) -> None:
        super().ended(episode, reason, last_reward)
        opponent = self._opponent_of.pop(episode.agent)
        if reason != Reason.LOST:
            self.scores[f"{_RESULTS}{opponent}"].append(points_for(last_reward))


def points_for(last_reward: float) -> float:
    """1 for a win, a half for a draw and 0 for a loss."""
    return 0.5 if last_reward == 0 else float(last_reward > 0)
