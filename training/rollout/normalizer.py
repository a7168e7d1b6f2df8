"""Running statistics that bring observations and rewards to a scale that networks learn from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

#: Normalisation adds this to the variance, and clips its result.
EPSILON, CLIP = 1e-6, 10.0


@dataclass
class Normalizer:
    """The mean and variance of each column, over all the rows that it has been shown."""

    mean: np.ndarray
    variance: np.ndarray
    count: float = 0.0

    @classmethod
    def empty(cls, width: int) -> Normalizer:
        return cls(np.zeros(width), np.ones(width))

    def update(self, rows: np.ndarray) -> None:
        mean = rows.sum(0, np.float64) / len(rows)
        self.merge(Normalizer(mean, np.square(rows - mean).sum(0) / len(rows), len(rows)))

    def merge(self, other: Normalizer) -> None:
        """Takes in the rows that `other` has been shown."""
        if total := self.count + other.count:
            share, shift = other.count / total, other.mean - self.mean
            variance = (1 - share) * (self.variance + share * shift**2) + share * other.variance
            self.mean, self.variance, self.count = self.mean + share * shift, variance, total

    def share(self, columns: slice, period: int) -> None:
        """Gives columns that lie a period apart one scale, and leaves their 0 where it is."""
        mean, variance = self.mean.copy(), self.variance.copy()
        squares = (variance[columns] + mean[columns] ** 2).reshape(-1, period)
        mean[columns], variance[columns] = 0, np.tile(squares.mean(0), len(squares))
        self.mean, self.variance = mean, variance

    def normalize(self, rows: np.ndarray) -> np.ndarray:
        return self.scale(rows - self.mean)

    def scale(self, rows: np.ndarray) -> np.ndarray:
        """Divides by the spread, and leaves 0 where it is."""
        scaled: np.ndarray = (rows / np.sqrt(self.variance + EPSILON)).astype(np.float32)
        np.minimum(np.maximum(scaled, -CLIP, out=scaled), CLIP, out=scaled)
        return scaled
