"""Makes a finding's inputs short and plain, by leaving out whatever it happens without."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence

from gdrl.training.playtest import routes
from gdrl.training.playtest.findings import Finding
from gdrl.training.playtest.routes import Move

#: It is fixed, so that the result does not depend on the number of cores.
AT_ONCE = 2
MOST_TRIES = 300

#: Returns each of the findings as it happens, or None.
Check = Callable[[Sequence[Finding]], Sequence[Finding | None]]
_Edit = Callable[[Sequence[Move]], list[Move]]


def shrunk(finding: Finding, check: Check, has_time: Callable[[], bool]) -> Finding:
    """Goes from long stretches of moves to single ones, and then again while that helps."""
    tries, before = 0, finding
    while True:
        for edit, size in _passes(finding):
            # From the end, so that a change leaves the places of those that are yet to be tried.
            starts = iter(range(0, len(finding.moves), size)[::-1])
            while batch := list(itertools.islice(_edited(finding, edit, size, starts), AT_ONCE)):
                if tries >= MOST_TRIES or not has_time():
                    return finding
                tries += len(batch)
                finding = min([finding, *filter(None, check(batch))], key=_length)
        if finding is before:
            return finding
        before = finding


def _passes(finding: Finding) -> Iterator[tuple[_Edit, int]]:
    count = max(len(finding.moves), 1)
    sizes = list(dict.fromkeys(max(count >> halvings, 1) for halvings in range(count.bit_length())))
    controls = finding.setup.controls
    # An input that has no part in it goes at one stroke.
    for name in [*controls.rare, *controls.other, *controls.tapped, "click", "look", "pointer"]:
        yield _without(name), count
    for size in sizes:
        yield (lambda _: []), size
        yield _straightened, size
    yield (lambda moves: _halved(moves, finding.setup.step)), 1


def _edited(finding: Finding, edit: _Edit, size: int, starts: Iterator[int]) -> Iterator[Finding]:
    for start in starts:
        part = finding.moves[start : start + size]
        if part and (changed := edit(part)) != part:
            moves = [*finding.moves[:start], *changed, *finding.moves[start + size :]]
            yield dataclasses.replace(finding, moves=routes.merged(moves))


def _without(name: str) -> _Edit:
    def stripped(move: Move) -> Move:
        pressed = {
            key: [own for own in move.get(key, ()) if own != name] for key in ("hold", "tap")
        }
        return {key: value for key, value in (move | pressed).items() if value and key != name}

    return lambda moves: list(map(stripped, moves))


def _straightened(moves: Sequence[Move]) -> list[Move]:
    """Holds throughout what the longest move holds."""
    longest = max(moves, key=lambda move: move["ticks"])
    held = {key: value for key, value in longest.items() if key in ("hold", "act")}
    return [{"ticks": routes.ticks_in(moves), **held}]


def _halved(moves: Sequence[Move], step: int) -> list[Move]:
    return [{**move, "ticks": max(move["ticks"] // step // 2, 1) * step} for move in moves]


def _length(finding: Finding) -> tuple[int, int]:
    return finding.ticks, sum(len(str(move)) for move in finding.moves)
