"""Proposes shorter ways to a finding, from the states that its inputs pass."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from gdrl.training.playtest import routes
from gdrl.training.playtest.archive import Cell
from gdrl.training.playtest.findings import Finding
from gdrl.training.playtest.rollouts import Sample
from gdrl.training.playtest.search import Progress

#: In steps. Less is left to the edits of single moves.
LEAST_SAVING = 5
#: Two positions are the same if they lie in one square of this share of a place.
EXACTLY = 0.1
#: Of each sort of proposal.
MOST = 8


def proposals(finding: Finding, samples: Sequence[Sample], progress: Progress) -> list[Finding]:
    """The likeliest come first. None of them has been played."""
    samples = [own for own in samples if own.tick <= finding.ticks]
    sorts = _grafts(finding, samples, progress), _without_loops(finding, samples, progress)
    mixed = itertools.chain(*itertools.zip_longest(*sorts))
    return [own for own in mixed if own]


def _grafts(finding: Finding, samples: Sequence[Sample], progress: Progress) -> Iterator[Finding]:
    """Takes the archive's route to a state on the way, and the finding's own moves from there.

    A level is entered alike by any route, and the last steps have little time to go astray.
    """
    entries = [
        new for old, new in itertools.pairwise(samples) if old.facts.level != new.facts.level
    ]
    late = [samples[-back] for back in (1, 3, 6, 12, 24, 48, 96) if back <= len(samples)]
    found: dict[tuple[Cell, int], int] = {}
    for sample in [*entries, *late]:
        for cell in progress.archive.quickest_at(sample):
            found[cell, sample.tick] = sample.tick - cell.tick
    ranked = sorted(found, key=found.__getitem__, reverse=True)
    for cell, tick in ranked[: 2 * MOST]:
        if found[cell, tick] >= LEAST_SAVING * finding.setup.step:
            moves = [*cell.route.moves(cell.tick), *routes.since(finding.moves, tick)]
            yield dataclasses.replace(finding, seed=cell.route.seed, moves=routes.merged(moves))


def _without_loops(
    finding: Finding, samples: Sequence[Sample], progress: Progress
) -> Iterator[Finding]:
    """Leaves out a stretch that ends in the very state that it began in."""
    first: dict[object, int] = {}
    loops = []
    for sample in samples:
        place = finding.setup.place(sample.position, EXACTLY)
        key = sample.facts.level, place, progress.states.context(sample.facts)
        loops.append((first.setdefault(key, sample.tick), sample.tick))
    taken: list[tuple[int, int]] = []
    for start, end in sorted(loops, key=lambda own: own[0] - own[1]):
        if end - start < LEAST_SAVING * finding.setup.step or len(taken) == MOST:
            return
        if sum(start < own[1] and own[0] < end for own in taken) < 2:
            taken.append((start, end))
            moves = [*routes.until(finding.moves, start), *routes.since(finding.moves, end)]
            yield dataclasses.replace(finding, moves=routes.merged(moves))
