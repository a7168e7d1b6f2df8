"""The game as the learner sees it: one flat observation, and continuous actions in -1 to 1."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np
from gymnasium import spaces

from gdrl.bridge.batch import Arrays
from gdrl.bridge.spec import PolicySpec
from gdrl.wrappers._slots import Slots
from gdrl.wrappers._spaces import FlatActions
from gdrl.wrappers._vec_env import SlotsVecEnv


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
            parts.append(values.reshape(*values.shape[: -len(space.shape)], -1))
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def to_bounds(policy: PolicySpec, actions: Arrays) -> Arrays:
    return {space.key: space.from_unit(actions[space.key]) for space in policy.actions}


class LearnerEnv(SlotsVecEnv):
    """`policy` gives the order of keys, which on resuming is the checkpoint's."""

    def __init__(self, slots: Slots, policy: PolicySpec) -> None:
        self._policy = policy
        super().__init__(slots)
        self._actions = unit_actions(policy)
        self.action_space = self._actions.space

    def step_async(self, actions: np.ndarray) -> None:
        self._slots.send(to_bounds(self._policy, self._actions.split(actions, self.num_envs)))

    def _observation_space(self) -> spaces.Box:
        return observation_space(self._policy)

    def _present(self, obs: Arrays) -> Any:
        return flatten(self._policy, obs)
