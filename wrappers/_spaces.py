"""A game's spaces as Gymnasium's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import Space


def gym_space(space: Space) -> spaces.Space[Any]:
    if space.choices:
        return spaces.Discrete(space.choices)
    return spaces.Box(*space.bounds(), dtype=np.dtype(space.dtype).type)


def dict_space(keys: Sequence[Space]) -> spaces.Dict:
    # Pairs keep the declared order, where a dict would be sorted.
    return spaces.Dict([(space.key, gym_space(space)) for space in keys])


def action_space(keys: Sequence[Space]) -> spaces.Space[Any]:
    """A lone key stands for itself, which lets any algorithm take it."""
    return gym_space(keys[0]) if len(keys) == 1 else dict_space(keys)


def by_key(keys: Sequence[Space], action: Any) -> Mapping[str, Any]:
    if isinstance(action, Mapping):
        return action
    if len(keys) > 1:
        names = ", ".join(space.key for space in keys)
        raise ConfigError(f"This game's actions are a dict with the keys {names}.")
    return {keys[0].key: action}


class MixedBox(spaces.Box):
    """Continuous values and choices side by side. `choices` has 0 for each continuous column."""

    def __init__(self, low: np.ndarray, high: np.ndarray, choices: Sequence[int]) -> None:
        super().__init__(low, high, dtype=np.float32)
        self.choices = tuple(choices)


class FlatActions:
    """All keys in one array, in declared order, since SB3 takes no Dict of actions."""

    def __init__(self, keys: Sequence[Space]) -> None:
        self._keys = keys
        self.choices = [space.choices for space in keys for _ in range(space.width)]
        self.space = self._flat_space()

    def _flat_space(self) -> spaces.Space[Any]:
        if all(self.choices):
            lone = len(self.choices) == 1
            return spaces.Discrete(self.choices[0]) if lone else spaces.MultiDiscrete(self.choices)
        # Half a unit of margin gives each choice an equal share of the box.
        bounds = [
            ([-0.5], [space.choices - 0.5]) if space.choices else space.bounds()
            for space in self._keys
        ]
        low, high = (
            np.concatenate([np.ravel(part) for part in side], dtype=np.float32)
            for side in zip(*bounds, strict=True)
        )
        return MixedBox(low, high, self.choices) if any(self.choices) else spaces.Box(low, high)

    def join_masks(self, masks: Arrays, rows: int) -> np.ndarray:
        discrete = [space for space in self._keys if space.choices]
        parts = [masks.get(space.key, np.ones((rows, space.choices), bool)) for space in discrete]
        return np.concatenate([np.ones((rows, 0), bool), *parts], axis=1)

    def split(self, actions: Any, rows: int) -> Arrays:
        flat = np.asarray(actions)
        if flat.shape[:1] != (rows,) or flat.size != rows * len(self.choices):
            shape = (rows, *(self.space.shape or ()))
            raise ConfigError(f"Actions need the shape {shape}, not {flat.shape}.")
        if len(self._keys) == 1:
            return {self._keys[0].key: flat.reshape(rows, *self._keys[0].shape)}
        flat, start, parts = flat.reshape(rows, len(self.choices)), 0, {}
        for space in self._keys:
            part = flat[:, start : start + space.width].reshape(rows, *space.shape)
            if space.choices and isinstance(self.space, MixedBox):
                part = np.clip(np.rint(part), 0, space.choices - 1)
            parts[space.key] = part
            start += space.width
        return parts
