"""Running statistics of observations, which several runners add to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gdrl.training import flat


@dataclass(frozen=True)
class Moments:
    mean: np.ndarray
    variance: np.ndarray
    count: float = 0.0

    @classmethod
    def none(cls, width: int) -> Moments:
        return cls(np.zeros(width), np.ones(width))

    @classmethod
    def of(cls, rows: np.ndarray) -> Moments:
        return cls(rows.mean(0, np.float64), rows.var(0, np.float64), len(rows))

    def __add__(self, other: Moments) -> Moments:
        if not (total := self.count + other.count):
            return self
        share, shift = other.count / total, other.mean - self.mean
        variance = (1 - share) * (self.variance + share * shift**2) + share * other.variance
        return Moments(self.mean + share * shift, variance, total)

    def normalise(self, rows: np.ndarray) -> np.ndarray:
        return flat.normalise(rows, self.mean, self.variance)
