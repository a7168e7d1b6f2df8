"""Matches the columns of two policies' networks by the keys that they stand for."""

from __future__ import annotations

from collections.abc import Sequence

from gdrl.bridge.spec import Space

#: A key, and the index of one of its values or choices.
Column = tuple[Space, int]


def columns_of(keys: Sequence[Space]) -> list[Column]:
    return [(key, index) for key in keys for index in range(key.choices or key.width)]


def continues(old: Space, new: Space) -> bool:
    """Whether `new` is that key still, perhaps with more values or choices at its end."""
    if old.key != new.key or old.dtype != new.dtype:
        return False
    if len(old.shape) == len(new.shape) == 1:
        return old.width <= new.width
    return old.shape == new.shape and old.choices <= new.choices


def matches(old: Sequence[Column], new: Sequence[Column]) -> tuple[list[int], list[int]]:
    """The places of the columns that both have: in the old list, and in the new."""
    places = {(key.key, index): (key, at) for at, (key, index) in enumerate(old)}
    pairs = [
        (found[1], at)
        for at, (key, index) in enumerate(new)
        if (found := places.get((key.key, index))) and continues(found[0], key)
    ]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
