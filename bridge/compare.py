"""Compares two runs of a game bit for bit, and describes the first difference."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gdrl.bridge.batch import Batch, Decisions, Endings, Rows
from gdrl.bridge.text import one_line


def difference(
    now: Sequence[Batch], before: Sequence[Batch], name_of: Callable[[int], str]
) -> str | None:
    """Describes the first difference, if any. Agents match by row, as ids are never reused."""
    for ours, theirs in zip(now, before, strict=True):
        for part, other, noun in (
            (ours.endings, theirs.endings, "episodes ended"),
            (ours.decisions, theirs.decisions, "agents decided"),
        ):
            counts = [len(side or ()) for side in (part, other)]
            if counts[0] != counts[1]:
                who = f" ({name_of(int(part.ids[0]))} among them)" if part else ""
                return one_line(f"{counts[0]} {noun}{who} instead of {counts[1]}")
            if part and other and (found := _first_difference(part, other, name_of)):
                return one_line(found)
    return None


def _first_difference(part: Rows, other: Rows, name_of: Callable[[int], str]) -> str | None:
    for (what, ours), (_, theirs) in zip(_columns(part), _columns(other), strict=True):
        if ours.tobytes() != theirs.tobytes():
            # By their bytes, so that 0.0 and -0.0 differ too.
            unequal = np.frombuffer(ours.tobytes(), "u1") != np.frombuffer(theirs.tobytes(), "u1")
            at = int(np.argmax(unequal)) // ours.itemsize
            row, index = divmod(at, ours.size // len(ours))
            where = f" at index {index}" if ours.ndim > 1 else ""
            values = f"{ours.flat[at]!s} instead of {theirs.flat[at]!s}"
            return f"agent {name_of(int(part.ids[row]))} had {values} for {what}{where}"
    return None


def _columns(part: Rows) -> Iterator[tuple[str, np.ndarray]]:
    yield from ((f'observation "{key}"', values) for key, values in part.obs.items())
    yield "its reward", part.rewards
    if isinstance(part, Endings):
        yield "being truncated", part.reasons
    elif isinstance(part, Decisions):
        yield from ((f'the mask of "{key}"', values) for key, values in part.masks.items())
