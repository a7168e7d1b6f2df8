"""Self-play: a pool of the policy's past selves, and Elo ratings among them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import Any

import numpy as np

from gdrl.training.config import SelfPlay

FIRST_RATING = 1200.0
#: The most that one iteration's games against one opponent can move the rating.
MOST_POINTS = 64.0


class League:
    def __init__(self, settings: SelfPlay) -> None:
        self.rating = FIRST_RATING
        #: By the step at which each was taken. A snapshot keeps the rating that it had then.
        self.snapshots: dict[int, dict[str, Any]] = {}
        self._settings = settings

    def update(self, step: int, weights: Callable[[], dict[str, Any]]) -> None:
        if not self.snapshots or step - max(self.snapshots) >= self._settings.snapshot_steps:
            self.snapshots[step] = {"rating": self.rating, "weights": weights()}
            # The untrained one stays: it visits positions that good players never reach.
            while len(self.snapshots) > max(2, self._settings.pool_size):
                del self.snapshots[sorted(self.snapshots)[1]]

    def draw(self, rng: np.random.Generator) -> tuple[int, dict[str, Any]]:
        latest = rng.random() < self._settings.latest_share
        step = max(self.snapshots) if latest else int(rng.choice(list(self.snapshots)))
        return step, self.snapshots[step]["weights"]

    def rate(self, results: Iterable[tuple[int, float]]) -> None:
        scores = defaultdict(list)
        for opponent, score in results:
            scores[opponent].append(score)
        for opponent in scores.keys() & self.snapshots.keys():
            expected = 1 / (1 + 10 ** ((self.snapshots[opponent]["rating"] - self.rating) / 400))
            points = min(MOST_POINTS, 16.0 * len(scores[opponent]))
            self.rating += points * (fmean(scores[opponent]) - expected)
