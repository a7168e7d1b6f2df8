"""Rescales the named terms of rewards."""

from __future__ import annotations

from collections.abc import Mapping

from gdrl.bridge.batch import Rows

#: The term for all of a reward that has no name.
OTHER = "other"


def apply_weights(part: Rows, weights: Mapping[str, float]) -> None:
    """Changes the rewards and their terms in place. A term that has no weight keeps its size."""
    rest = weights.get(OTHER, 1.0)
    given = part.rewards
    part.rewards = rest * given
    for row, terms in enumerate(part.terms or ()):
        if terms:
            unnamed = given[row] - sum(terms.values())
            terms.update({name: value * weights.get(name, 1.0) for name, value in terms.items()})
            part.rewards[row] = rest * unnamed + sum(terms.values())
