"""A game as learners see it: one flat observation, and continuous actions in -1 to 1."""

from __future__ import annotations

import dataclasses

import numpy as np
from gymnasium import spaces

from gdrl.bridge.batch import Arrays
from gdrl.bridge.spec import PolicySpec
from gdrl.wrappers._spaces import FlatActions

#: Normalisation adds this to the variance, and clips its result.
EPSILON, CLIP = 1e-6, 10.0


def observation_space(policy: PolicySpec) -> spaces.Box:
    width = sum(space.choices or space.width for space in policy.observations)
    return spaces.Box(-np.inf, np.inf, (width,), np.float32)


def unit_actions(policy: PolicySpec) -> FlatActions:
    return FlatActions(
        [dataclasses.replace(key, low=(-1.0,), high=(1.0,)) for key in policy.actions]
    )


def flatten(policy: PolicySpec, obs: Arrays) -> np.ndarray:
    """One row or many. A discrete value becomes one-hot."""
    parts = []
    for space in policy.observations:
        values = obs[space.key]
        if space.choices:
            parts.append(values[..., None] == np.arange(space.choices))
        else:
            parts.append(values.reshape(*values.shape[: -len(space.shape)], space.width))
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def to_bounds(policy: PolicySpec, actions: Arrays) -> Arrays:
    return {space.key: space.from_unit(actions[space.key]) for space in policy.actions}
