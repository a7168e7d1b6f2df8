"""Mirror images of a described game's steps, which Q(λ) learns from beside the real ones.

No game has to be symmetric for this. The network is told which steps are mirrored, so it learns
two games that are alike in most things, and only ever plays the real one.

The order of the observations is that of the addon's bot/sight.gd and bot/walls.gd.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.config.bot import Description, Sees
from gdrl.training.learners.networks.heads import AdvantageHead
from gdrl.training.rollout.normalizer import EPSILON
from gdrl.training.rollout.observations import ObservationLayout, flat_width
from gdrl.wrappers._spaces import slices

#: For each axis: the words that tell its two inputs apart.
OPPOSITES = (
    (("left", "right"), ("west", "east"), ("key:a", "key:d")),
    (("up", "down"), ("north", "south"), ("key:w", "key:s")),
)
#: The middle of the world, and how lopsided it is, are judged by about this many steps.
SAMPLED_STEPS = 1024
#: Beyond this `lopsidedness`, as in a level that leads one way, mirror images teach nothing.
MOST_LOPSIDED = 0.35


@dataclass(frozen=True)
class Mirror:
    """Turns one axis round."""

    axis: int
    #: For each number of an observation: the one that it takes, and with which sign.
    order: np.ndarray
    signs: np.ndarray
    #: Where an observation has the player's position along the axis.
    position: int
    #: For each column of a flat action: what each choice becomes, or else its value's sign.
    columns: Sequence[np.ndarray | int]

    def middle(self, rows: np.ndarray) -> float:
        """Halfway between the furthest places that the player has been in."""
        places = rows[:, self.position]
        return float(places.min() + places.max()) / 2

    def lopsidedness(self, rows: np.ndarray) -> float:
        """By how many standard deviations it shifts the mean of a number that it changes."""
        mirrored = self.observations(rows, self.middle(rows))
        spread = np.sqrt(rows.var(0) + mirrored.var(0) + EPSILON)
        shifts = np.abs(rows.mean(0) - mirrored.mean(0)) / spread
        return float(shifts.sum() / max(1, (rows != mirrored).any(0).sum()))

    def observations(self, rows: np.ndarray, middle: float) -> np.ndarray:
        mirrored: np.ndarray = rows.take(self.order, axis=1) * self.signs
        mirrored[:, self.position] += 2 * middle
        return mirrored

    def actions(self, rows: np.ndarray) -> np.ndarray:
        columns = [
            own * change if isinstance(change, int) else change[own.astype(int)]
            for own, change in zip(rows.T, self.columns, strict=True)
        ]
        return np.stack(columns, 1)


class MirroredDraw:
    """Says which slices of one draw from the replay buffer are mirrored, and mirrors their steps.

    `flags` has a row for each step, and a column for each axis.
    """

    def __init__(
        self,
        mirrors: Sequence[Mirror],
        stored: np.ndarray,
        shape: tuple[int, ...],
        rng: np.random.Generator,
    ) -> None:
        """`stored` are the buffer's observations. `shape` is steps by slices."""
        sample = stored[:: 1 + len(stored) // SAMPLED_STEPS]
        useful = [own for own in mirrors if own.lopsidedness(sample) <= MOST_LOPSIDED]
        self._mirrors = [(mirror, mirror.middle(sample)) for mirror in useful]
        by_slice = np.zeros((shape[1], len(OPPOSITES)), np.float32)
        for mirror in useful:
            by_slice[:, mirror.axis] = rng.integers(2, size=shape[1])
        self.flags = np.tile(by_slice, (shape[0], 1))

    def observations(self, rows: np.ndarray, steps: np.ndarray | slice) -> np.ndarray:
        """Changes these raw observations of those steps in place."""
        for mirror, middle in self._mirrors:
            chosen = np.flatnonzero(self.flags[steps, mirror.axis])
            rows[chosen] = mirror.observations(rows.take(chosen, axis=0), middle)
        return rows

    def choices(self, choices: np.ndarray, head: AdvantageHead) -> np.ndarray:
        """Takes those of all steps."""
        for mirror, _ in self._mirrors:
            mirrored = head.choices_of(mirror.actions(head.flat_actions(choices)))
            choices = np.where(self.flags[:, [mirror.axis]], mirrored, choices)
        return choices


def mirrors_of(bot: Description, policy: PolicySpec) -> list[Mirror]:
    """There is one for each axis along which a pair of inputs moves the player.

    Nothing says which side of a player that turns in 2D is its front, so that has none.
    """
    sees, controls = bot.sees, list(map(_form_and_value, bot.controls or ()))
    if not (sees and bot.player) or sees.board or (sees.turns and sees.dimensions == 2):
        return []
    return [
        _mirror(axis, sees, controls, policy)
        for axis in ((0, 1) if sees.dimensions == 2 else (0,))
        if any(isinstance(names, list) and _pairs(names, axis) for _, names in controls)
    ]


def _form_and_value(control: Any) -> tuple[str, Any]:
    form, value = next(iter(control.items())) if isinstance(control, dict) else ("", control)
    return form, [value] if isinstance(value, str) else value


def _pairs(names: Sequence[str], axis: int) -> list[tuple[int, int]]:
    lower = [name.lower() for name in names]
    return [
        (at, lower.index(partner))
        for at, name in enumerate(lower)
        for word, opposite in OPPOSITES[axis]
        if word in name and (partner := name.replace(word, opposite)) in lower
    ][:1]


def _swapped(names: Sequence[str], axis: int) -> np.ndarray:
    order = np.arange(len(names))
    for one, other in _pairs(names, axis):
        order[[one, other]] = other, one
    return order


def _mirror(
    axis: int, sees: Sees, controls: Sequence[tuple[str, Any]], policy: PolicySpec
) -> Mirror:
    layout = ObservationLayout.of(policy)
    order, signs = np.arange(layout.numbers), np.ones(layout.numbers, np.float32)
    places, dimensions = slices(layout.number_keys, flat_width), sees.dimensions
    # The player's position and motion, and the sine of its heading.
    signs[places["player"]][[axis, dimensions + axis, 2 * dimensions]] = -1
    for things in {own.kind: own for own in sees.things or ()}.values():
        rows = signs[places[things.kind]].reshape(things.count, -1)
        rows[:, 1 + axis : 1 + 3 * dimensions : dimensions] = -1
    if sees.walls:
        rays = order[places["walls"]]
        by_direction = rays[:, None] if dimensions == 2 else rays[1:].reshape(-1, 3)
        # The first points along x in 2D, and along z in 3D.
        turn = len(by_direction) // 2 if (dimensions, axis) == (2, 0) else 0
        by_direction[:] = by_direction[turn - np.arange(len(by_direction))]
    at = places["held"].start if "held" in places else 0
    for names in (value for form, value in controls if form in ("", "tap")):
        order[at : at + len(names)] = at + _swapped(names, axis)
        at += len(names)
    columns = [column for action in policy.actions for column in _columns(action, axis)]
    return Mirror(axis, order, signs, places["player"].start + axis, columns)


def _columns(action: Space, axis: int) -> list[np.ndarray | int]:
    """Goes by the action's own names, since a run keeps its order when a description changes."""
    names = action.inputs[0]
    if action.width == 2:  # Mouse look.
        return [-1 if own == axis else 1 for own in range(2)]
    if not action.choices:
        return [-1 if _pairs(names, axis) else 1]
    if names[0].startswith(f"pointer_{'xy'[axis]} "):
        return [np.arange(action.choices)[::-1]]
    return [np.array([0, *(1 + _swapped(names, axis))])]
