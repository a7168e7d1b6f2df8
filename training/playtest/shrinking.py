"""Makes a finding's inputs short and plain, by leaving out whatever it happens without."""

from __future__ import annotations

import dataclasses
import functools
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
#: Returns shorter findings that may or may not happen.
Propose = Callable[[Finding], Sequence[Finding]]
_Edit = Callable[[Sequence[Move]], list[Move]]


def shrunk(
    finding: Finding, propose: Propose, check: Check, has_time: Callable[[], bool]
) -> tuple[Finding, bool]:
    """Takes shortcuts, and then edits ever shorter stretches. Says whether it had time for all."""
    tries = 0

    def best_of(candidates: Iterator[Finding]) -> bool:
        """Returns false once there is nothing more to try."""
        nonlocal finding, tries
        if tries >= MOST_TRIES or not has_time():
            return False
        tries += len(batch := list(itertools.islice(candidates, AT_ONCE)))
        finding = min([finding, *filter(None, check(batch))], key=_length)
        return bool(batch)

    before = None
    while finding is not before and has_time():
        before, proposals = finding, iter(propose(finding))
        while finding is before and best_of(proposals):
            pass
    before = None
    while finding is not before:
        before = finding
        for part, edit, size in _passes(finding):
            # From the end, so that a change leaves the places of those that are yet to be tried.
            starts = iter(range(0, len(getattr(finding, part)), size)[::-1])
            while best_of(_edited(finding, part, edit, size, starts)):
                pass
    return finding, has_time()


def _passes(finding: Finding) -> Iterator[tuple[str, _Edit, int]]:
    """Each edits the stretches of that size, in a finding's `moves` or its `loop`."""
    count, controls = max(len(finding.moves), len(finding.loop), 1), finding.setup.controls
    parts = ("moves", "loop") if finding.loop else ("moves",)
    # An input that has no part in it goes at one stroke.
    for name in [*controls.rare, *controls.other, *controls.tapped, "click", "look", "pointer"]:
        yield from ((part, _without(name), count) for part in parts)
    for size in (count >> halvings for halvings in range(count.bit_length())):
        yield from ((part, edit, size) for edit in (_nothing, _straightened) for part in parts)
    yield "moves", functools.partial(_halved, finding.setup.step), 1


def _edited(
    finding: Finding, part: str, edit: _Edit, size: int, starts: Iterator[int]
) -> Iterator[Finding]:
    moves = getattr(finding, part)
    for start in starts:
        stretch = moves[start : start + size]
        if stretch and (changed := edit(stretch)) != stretch:
            edited = routes.merged([*moves[:start], *changed, *moves[start + size :]])
            if edited or part == "moves":
                yield dataclasses.replace(finding, **{part: edited})  # type: ignore[arg-type]


def _nothing(_: Sequence[Move]) -> list[Move]:
    return []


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


def _halved(step: int, moves: Sequence[Move]) -> list[Move]:
    return [{**move, "ticks": max(move["ticks"] // step // 2, 1) * step} for move in moves]


def _length(finding: Finding) -> tuple[int, int]:
    return finding.ticks, sum(len(str(move)) for move in finding.moves + finding.loop)
