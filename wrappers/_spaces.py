"""A game's spaces as Gymnasium's."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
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
    """Continuous values and choices side by side. `choices` has 0 for each continuous column.

    Users' saved SB3 models refer to this class by its module and name.
    """

    def __init__(self, low: np.ndarray, high: np.ndarray, choices: Sequence[int]) -> None:
        super().__init__(low, high, dtype=np.float32)
        self.choices = tuple(choices)


class ActionLayout:
    """Where each action lies in a flat row, and in a network's outputs.

    A row has every key in declared order, since SB3 takes no Dict of actions. A network gives the
    means of all continuous keys, and then a score for each choice of each discrete key.
    With `unit`, a row's continuous values run from -1 to 1, whatever the game's bounds are.
    """

    def __init__(self, keys: Sequence[Space], unit: bool = False) -> None:
        self.keys, self._unit = keys, unit
        #: For each column of a row, its number of choices. A continuous one has 0.
        self.choices = [key.choices for key in keys for _ in range(key.width)]
        self.columns = slices(keys, lambda key: key.width)
        continuous_first = sorted(keys, key=lambda key: key.choices > 0)
        self.outputs = slices(continuous_first, lambda key: key.choices or key.width)
        self.space = self._flat_space()

    @property
    def one_hot_width(self) -> int:
        return sum(count or 1 for count in self.choices)

    def one_hot(self, rows: np.ndarray) -> np.ndarray:
        """Flat actions of a `unit` layout as a network reads them."""
        columns = [
            column[:, None] == np.arange(count) if count else column[:, None].clip(-1, 1)
            for column, count in zip(rows.reshape(len(rows), -1).T, self.choices, strict=True)
        ]
        return np.concatenate(columns, 1, dtype=np.float32)

    def choice_scores(self, outputs: np.ndarray) -> dict[str, np.ndarray]:
        """Each discrete key's part of a network's outputs, which end with those."""
        start = outputs.shape[1] - sum(self.choices)
        places = slices([key for key in self.keys if key.choices], lambda key: key.choices)
        return {key: outputs[:, start:][:, place] for key, place in places.items()}

    def _flat_space(self) -> spaces.Space[Any]:
        if all(self.choices):
            lone = len(self.choices) == 1
            return spaces.Discrete(self.choices[0]) if lone else spaces.MultiDiscrete(self.choices)
        # Half a unit of margin gives each choice an equal share of the box.
        bounds = [
            ([-0.5], [key.choices - 0.5]) if key.choices else self._bounds(key) for key in self.keys
        ]
        low, high = (
            np.concatenate([np.ravel(part) for part in side], dtype=np.float32)
            for side in zip(*bounds, strict=True)
        )
        return MixedBox(low, high, self.choices) if any(self.choices) else spaces.Box(low, high)

    def _bounds(self, key: Space) -> tuple[np.ndarray, np.ndarray]:
        return (-np.ones(key.shape), np.ones(key.shape)) if self._unit else key.bounds()

    def join_masks(self, masks: Arrays, rows: int) -> np.ndarray:
        """Every discrete key's mask side by side. A key that has none allows everything."""
        discrete = [key for key in self.keys if key.choices]
        parts = [masks.get(key.key, np.ones((rows, key.choices), bool)) for key in discrete]
        return np.concatenate([np.ones((rows, 0), bool), *parts], axis=1)

    def join(self, actions: Arrays) -> np.ndarray:
        """From the game's actions by key to rows."""
        parts = [
            (key.to_unit if self._unit else np.asarray)(actions[key.key]).reshape(-1, key.width)
            for key in self.keys
        ]
        return np.concatenate(parts, 1, dtype=np.float32)

    def split(self, actions: Any, rows: int) -> Arrays:
        """From rows to the game's actions by key."""
        flat = np.asarray(actions)
        if flat.shape[:1] != (rows,) or flat.size != rows * len(self.choices):
            shape = (rows, *(self.space.shape or ()))
            raise ConfigError(f"Actions need the shape {shape}, not {flat.shape}.")
        flat, parts = flat.reshape(rows, len(self.choices)), {}
        for key in self.keys:
            part = flat[:, self.columns[key.key]].reshape(rows, *key.shape)
            if key.choices and isinstance(self.space, MixedBox):
                part = np.clip(np.rint(part), 0, key.choices - 1)
            parts[key.key] = key.from_unit(part) if self._unit else part
        return parts


def slices(keys: Sequence[Space], width: Callable[[Space], int]) -> dict[str, slice]:
    """The columns of each key, when they lie side by side."""
    ends = itertools.accumulate(map(width, keys))
    return {key.key: slice(end - width(key), end) for key, end in zip(keys, ends, strict=True)}
