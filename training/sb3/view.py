"""The flat view of a game, as an SB3 environment."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces

from gdrl.bridge.batch import Arrays
from gdrl.bridge.spec import PolicySpec
from gdrl.training.flat import flatten, observation_space, to_bounds, unit_actions
from gdrl.wrappers._slots import Slots
from gdrl.wrappers._vec_env import SlotsVecEnv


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
