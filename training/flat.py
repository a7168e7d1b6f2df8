"""A game as learners see it: one flat observation, and continuous actions in -1 to 1."""

from __future__ import annotations

import dataclasses
import math

import numpy as np
from gymnasium import spaces

from gdrl.bridge.batch import Arrays
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.wrappers._spaces import FlatActions

#: Normalisation adds this to the variance, and clips its result.
EPSILON, CLIP = 1e-6, 10.0


@dataclasses.dataclass(frozen=True)
class Layout:
    """A flat observation has the numbers, which are normalised, and then each picture's bytes."""

    numbers: int
    pictures: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def of(cls, policy: PolicySpec) -> Layout:
        keys = policy.observations
        numbers = sum(key.choices or key.width for key in keys if not key.is_picture)
        return cls(numbers, tuple(key.shape for key in keys if key.is_picture))

    @property
    def width(self) -> int:
        return self.numbers + sum(map(math.prod, self.pictures))


def in_flat_order(policy: PolicySpec) -> list[Space]:
    return sorted(policy.observations, key=lambda space: space.is_picture)


def observation_space(policy: PolicySpec) -> spaces.Box:
    return spaces.Box(-np.inf, np.inf, (Layout.of(policy).width,), np.float32)


def normalise(rows: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The leading values of one row or many: as many as `mean` has."""
    scaled = (rows[..., : len(mean)] - mean) / np.sqrt(variance + EPSILON)
    result = rows.astype(np.float32)
    result[..., : len(mean)] = scaled.clip(-CLIP, CLIP)
    return result


def unit_actions(policy: PolicySpec) -> FlatActions:
    return FlatActions(
        [dataclasses.replace(key, low=(-1.0,), high=(1.0,)) for key in policy.actions]
    )


def flatten(policy: PolicySpec, obs: Arrays) -> np.ndarray:
    """One row or many. A discrete value becomes one-hot."""
    parts = []
    for space in in_flat_order(policy):
        values = obs[space.key]
        if space.choices:
            parts.append(values[..., None] == np.arange(space.choices))
        else:
            parts.append(values.reshape(*values.shape[: -len(space.shape)], space.width))
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def to_bounds(policy: PolicySpec, actions: Arrays) -> Arrays:
    return {space.key: space.from_unit(actions[space.key]) for space in policy.actions}
