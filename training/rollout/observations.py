"""Turns a game's observations into flat rows, which are stored and normalised, and back again."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces

from gdrl.bridge.batch import Arrays
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.wrappers._spaces import ActionLayout, slices


@dataclass(frozen=True)
class SetOfThings:
    """An observation that has a row for each thing, the nearest first. An empty row is zeros."""

    key: Space
    row_width: int
    #: Its place among all numbers.
    columns: slice


@dataclass(frozen=True)
class ObservationLayout:
    """Where each observation lies in a row: first the numbers, then the pictures.

    A row of numbers alone is float32. A row with pictures is uint8, so that they take a quarter
    of the memory, and it holds each number as its four bytes.
    """

    number_keys: tuple[Space, ...]
    picture_keys: tuple[Space, ...]
    #: How many numbers and how many bytes of pictures there are. A choice counts as one-hot.
    numbers: int
    pixels: int

    @classmethod
    def of(cls, policy: PolicySpec) -> ObservationLayout:
        numbers = tuple(key for key in policy.observations if not key.is_picture)
        pictures = tuple(key for key in policy.observations if key.is_picture)
        return cls(numbers, pictures, *(sum(map(flat_width, keys)) for keys in (numbers, pictures)))

    @property
    def width(self) -> int:
        return self.bytes if self.pixels else self.numbers

    @property
    def bytes(self) -> int:
        return 4 * self.numbers + self.pixels

    def space(self, extra_columns: int = 0) -> spaces.Box:
        shape = (self.width + extra_columns,)
        if self.pixels:
            return spaces.Box(0, 255, shape, np.uint8)
        return spaces.Box(-math.inf, math.inf, shape, np.float32)

    def flatten(self, obs: Arrays) -> np.ndarray:
        numbers = [flat_columns(key, obs[key.key]) for key in self.number_keys]
        pictures = [flat_columns(key, obs[key.key]) for key in self.picture_keys]
        numbers = numbers or [pictures[0][:, :0]]
        return self.pack(np.concatenate(numbers, 1, dtype=np.float32), *pictures)

    def named(self, rows: np.ndarray) -> Arrays:
        """Takes rows apart into each key's values, in its shape. A choice stays one-hot."""
        parts = self.numbers_in(rows), rows[:, 4 * self.numbers :]
        return {
            key: parts[part][:, columns].reshape(len(rows), *shape)
            for key, part, columns, shape in self._places
        }

    @functools.cached_property
    def _places(self) -> list[tuple[str, int, slice, tuple[int, ...]]]:
        return [
            (key.key, part, columns, key.shape or (key.choices or 1,))
            for part, keys in enumerate((self.number_keys, self.picture_keys))
            for key, columns in zip(keys, slices(keys, flat_width).values(), strict=True)
        ]

    def sets_among(self, widths: Mapping[str, int]) -> list[SetOfThings]:
        """Takes the length of one row by key. It passes over keys that it has no such rows for."""
        places = slices(self.number_keys, flat_width)
        return [
            SetOfThings(key, widths[key.key], places[key.key])
            for key in self.number_keys
            if key.key in widths and not key.choices and key.width % widths[key.key] == 0
        ]

    def pack(self, numbers: np.ndarray, *pictures: np.ndarray) -> np.ndarray:
        if not self.pixels:
            return numbers
        return np.concatenate([np.ascontiguousarray(numbers).view(np.uint8), *pictures], 1)

    def numbers_in(self, rows: np.ndarray) -> np.ndarray:
        return rows[:, : 4 * self.numbers].copy().view(np.float32) if self.pixels else rows


def flat_width(key: Space) -> int:
    return key.choices or key.width


def flat_columns(key: Space, values: np.ndarray) -> np.ndarray:
    """A row for each agent. A choice becomes one-hot."""
    if key.choices:
        return np.equal(values[:, None], np.arange(key.choices))  # type: ignore[no-any-return]
    return values if values.ndim == 2 else values.reshape(len(values), key.width)


class Preprocessor:
    """Gives a policy's network its inputs: flat rows, normalised, and followed by any masks."""

    def __init__(
        self,
        policy: PolicySpec,
        normalizer: Normalizer | None,
        sets: Mapping[str, int] | None = None,
    ) -> None:
        self.layout, self.normalizer = ObservationLayout.of(policy), normalizer
        self.actions = ActionLayout(policy.actions, unit=True)
        self.masked = policy.masked
        self.sets = self.layout.sets_among(sets or {})

    def inputs(self, obs: Arrays, masks: Arrays, update: bool = False) -> np.ndarray:
        """With `update`, the normaliser first learns from these rows."""
        rows = self.normalize(self.layout.flatten(obs), update)
        if not self.masked:
            return rows
        return np.concatenate([rows, self.actions.join_masks(masks, len(rows))], 1)

    def normalize(self, rows: np.ndarray, update: bool = False) -> np.ndarray:
        if self.normalizer is None:
            return rows
        layout, numbers = self.layout, self.layout.numbers_in(rows)
        if update:
            self.normalizer.update(numbers)
            for own in self.sets:
                self.normalizer.share(own.columns, own.row_width)
        return layout.pack(self.normalizer.normalize(numbers), rows[:, 4 * layout.numbers :])
