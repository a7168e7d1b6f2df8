"""Defines a pool's saved state: what its games saved themselves, or the actions to replay."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gdrl.bridge.batch import Batch
from gdrl.bridge.spec import GameSpec

#: Past this many steps since a reset, actions are no longer kept, so that memory stays flat.
MAX_REPLAYED_STEPS = 50_000

#: For each policy an array for each key; and the rows that acted, unless all did.
StepActions = tuple[Sequence[Sequence[np.ndarray]], Sequence[np.ndarray] | None]


@dataclass
class Journal:
    """Records the options and the actions since the last reset, so that they can be replayed."""

    options: Mapping[str, Any] = field(default_factory=dict)
    moves: list[StepActions] | None = None

    def note(self, move: StepActions) -> None:
        if self.moves is not None:
            self.moves.append(move)
            if len(self.moves) > MAX_REPLAYED_STEPS:
                self.moves = None


@dataclass(frozen=True)
class Snapshot:
    """Holds what `Pool.set_state` needs to return to a step. Users may pickle it."""

    spec: GameSpec
    step: int
    #: For each instance, its last answer.
    answers: list[list[Batch]]
    #: For each instance, what its hooks saved. Empty if it has none.
    saved: list[bytes]
    #: For each instance, where its last reset began from.
    origins: list[Any]
    journal: Journal
    #: The return and the length of each running episode, for an environment that counts them.
    totals: np.ndarray | None = None
