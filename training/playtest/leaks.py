"""Finds nodes that pile up without bound, by playing the same moves over and over."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from gdrl.training.playtest import routes
from gdrl.training.playtest.findings import Finding
from gdrl.training.playtest.rollouts import Journal, Rollout
from gdrl.training.playtest.routes import Move

#: Seconds of play: for a first look, and for the proof. Nodes with a lifetime level off by then.
BRIEFLY, AT_LENGTH = 30.0, 300.0
CENSUS_SECONDS = 5.0
#: A census has this in place of a kind.
ORPHANS = "nodes outside the tree"
#: Of a kind, in this order: those that there are, and those that are out of play.
#: This many make a suspect. A leak has this many more in the end, or that rate in a first look.
SUSPECT, LEAKED = (300, 8), (2000, 100)


class Suspects:
    """Suspects a kind of node again only when there are twice as many."""

    def __init__(self) -> None:
        self._acquitted: Counter[str] = Counter()

    def find(self, journal: Journal) -> Iterator[Finding]:
        for census in journal.all("census")[-1:]:
            for kind, counts in census.items():
                excess = max(own / least for own, least in zip(counts, SUSPECT, strict=True))
                if excess >= 2 ** self._acquitted[kind]:
                    self._acquitted[kind] = math.floor(math.log2(excess)) + 1
                    suspect = Finding.at(journal, journal.ticks, "leak", "", kind)
                    for loop in _loops(journal):
                        yield dataclasses.replace(suspect, loop=loop)


def _loops(journal: Journal) -> Iterator[list[Move]]:
    """Doing nothing, the rollout's presses on the spot, and the rollout as it was."""
    controls, moves = journal.rollout.setup.controls, journal.moves_until(journal.ticks)
    moves = routes.until(moves[::-1], journal.rollout.setup.ticks(10))[::-1]
    walking = {name for group in controls.held if len(group) > 1 for name in group}
    on_the_spot = [
        {**own, "hold": [n for n in own.get("hold", ()) if n not in walking]} for own in moves
    ]
    yield routes.wait(journal.rollout.setup.ticks(10))
    if walking:
        yield routes.merged({key: own for key, own in move.items() if own} for move in on_the_spot)
    yield moves


def soak(suspect: Finding, seconds: float) -> Rollout:
    setup, ticks = suspect.setup, suspect.setup.ticks(seconds)
    moves = routes.until(suspect.loop * (ticks // routes.ticks_in(suspect.loop) + 1), ticks)
    options = {"census_ticks": setup.ticks(CENSUS_SECONDS), "seconds": seconds}
    return Rollout(setup, suspect.seed, suspect.moves, moves, options=options)


def shown_by(suspect: Finding, journal: Journal) -> Finding | None:
    if journal.cause not in ("time", "nodes"):
        return None
    censuses = [census.get(suspect.subject, [0, 0]) for census in journal.all("census")]
    share = journal.rollout.options["seconds"] / AT_LENGTH
    for counts, least in zip(zip(*censuses, strict=True), LEAKED, strict=False):
        if counts[-1] - counts[0] >= least * share and _keeps_growing(counts):
            seconds = (journal.ticks - suspect.ticks) / suspect.setup.tick_rate
            message = (
                f"Nodes pile up: the count of {suspect.subject} went from {counts[0]:,} to "
                f"{counts[-1]:,} in {seconds:.0f} s of play, and was still rising."
            )
            for kind in filter(None, journal.all("orphans") * (suspect.subject == ORPHANS)):
                message += f" Most are of {kind}. Is one removed, and never freed?"
            first = journal.samples[0]
            where = first.facts.level, first.position
            return dataclasses.replace(suspect, message=message, level=where[0], position=where[1])
    return None


def _keeps_growing(counts: Sequence[int]) -> bool:
    """Whether each quarter's least count is well above that of the quarter before."""
    size = len(counts) // 4
    lows = [min(counts[len(counts) - at * size :][:size]) for at in (4, 3, 2, 1)] if size else []
    rises = [later - earlier for earlier, later in itertools.pairwise(lows)]
    return bool(rises) and min(rises) > sum(rises) / 6
