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
from gdrl.training.playtest.search import DOOM_SECONDS

#: Seconds of play: for a first look, and for the proof. Nodes with a lifetime level off by then.
BRIEFLY, AT_LENGTH = 30.0, 300.0
CENSUS_SECONDS = 5.0
#: A census has this in place of a kind.
ORPHANS = "nodes outside the tree"
#: Of a kind, in this order: those that there are, and those that are out of play.
#: This many make a suspect. A leak has this many more in the end, or that rate in a first look.
SUSPECT, LEAKED = (300, 8), (2000, 100)


class Suspects:
    """Suspects a kind of node again when there are twice as many, or it was seen twice as often."""

    def __init__(self) -> None:
        self._acquitted: Counter[str] = Counter()
        self._sightings: Counter[str] = Counter()

    def find(self, journal: Journal) -> Iterator[Finding]:
        last = journal.ticks - journal.rollout.setup.ticks(DOOM_SECONDS) * (journal.cause != "time")
        for tick, census in [own for own in journal.timed("census") if own[0] <= last][-1:]:
            for kind, counts in census.items():
                excess = max(own / least for own, least in zip(counts, SUSPECT, strict=True))
                self._sightings[kind] += excess >= 1
                is_due = excess >= 1 and self._sightings[kind].bit_count() == 1
                if is_due or excess >= 2 ** self._acquitted[kind]:
                    doublings = math.floor(math.log2(excess)) + 1
                    self._acquitted[kind] = max(self._acquitted[kind], doublings)
                    suspect = Finding.at(journal, tick, "leak", "", kind)
                    for loop in _loops(suspect):
                        yield dataclasses.replace(suspect, loop=loop)


def _loops(suspect: Finding) -> Iterator[list[Move]]:
    """Doing nothing, the last presses on the spot, and the last moves as they were."""
    controls, ticks = suspect.setup.controls, suspect.setup.ticks(10)
    moves = routes.until(suspect.moves[::-1], ticks)[::-1]
    walking = {name for group in controls.held if len(group) > 1 for name in group}
    on_the_spot = [
        {**own, "hold": [n for n in own.get("hold", ()) if n not in walking]} for own in moves
    ]
    yield routes.wait(ticks)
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
