"""Describes a block of steps that a game plays by itself, and what comes back from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gdrl.bridge.batch import Arrays, Batch


@dataclass(frozen=True)
class Ahead:
    """Asks a game to play on after a step. Its arrays have the shape (steps, agents, ...).

    The agents of a step are counted in the order of its decisions.
    """

    actions: Arrays
    #: Where `actions` holds. Everywhere else the policy takes its best action.
    given: np.ndarray
    #: An exported policy. With none, the block ends where an agent has no action.
    policy: bytes | None = None


@dataclass(slots=True)
class Span:
    """Holds consecutive steps of a block, in which the same agents decide.

    Only its first step has endings. The decisions of all its steps lie end to end.
    """

    batch: Batch
    #: With a row for each decision.
    actions: Arrays
    given: np.ndarray
    #: The batch with the rewards as the game paid them, if they have been weighted since.
    unweighted: Batch | None = None
