"""A count-based bonus for reaching rare states, which leads Q(λ) on where rewards are rare.

The counts are those within one draw from the replay buffer, so nothing has to be stored.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from gdrl.training.rollout.observations import ObservationLayout, flat_width
from gdrl.wrappers._spaces import slices

#: States are counted on a grid with this many cells to a standard deviation.
CELLS = 3
#: Where no position is named, the grid's axes are this many random mixtures of all observations.
RANDOM_AXES = 3
#: From this share of rewarded steps on, the game's own reward shows the way.
ENOUGH_REWARDS = 0.03


def grid_axes(layout: ObservationLayout, position: Mapping[str, int]) -> np.ndarray:
    """`position` says, by key, how many of an observation's first numbers make up a state."""
    places = slices(layout.number_keys, flat_width)
    numbers = np.arange(layout.numbers)
    named = [numbers[places[key]][:count] for key, count in position.items() if key in places]
    if named:
        return np.equal.outer(numbers, np.concatenate(named)).astype(np.float32)
    mixtures = np.random.default_rng(0).standard_normal((layout.numbers, RANDOM_AXES), np.float32)
    return mixtures / np.float32(np.sqrt(layout.numbers))


def cells(states: np.ndarray) -> np.ndarray:
    """Takes a row of normalised coordinates for each state, and numbers its cell of the grid."""
    numbers: np.ndarray = np.floor(CELLS * states).astype("i8") @ 1009 ** np.arange(states.shape[1])
    return numbers


def bonuses(states: np.ndarray) -> np.ndarray:
    """The commoner half get nothing, since a bonus at every step would keep a bot from its goal."""
    _, cell, counts = np.unique(cells(states), return_inverse=True, return_counts=True)
    rarity = 1 / counts[cell]
    scaled = np.sqrt(rarity / rarity.mean(), dtype=np.float32)
    above: np.ndarray = np.maximum(scaled - np.median(scaled), 0)
    return above


def need(rewards: np.ndarray, terminated: np.ndarray) -> float:
    """Is 1 where all steps earn the same, and falls to 0 as other rewards get common.

    A penalty that ends the episode does not count, since that alone teaches only to keep still.
    """
    usual = np.median(rewards)
    teaches = (rewards > usual) | ((rewards < usual) & ~terminated)
    return max(0.0, 1 - float(teaches.mean()) / ENOUGH_REWARDS)
