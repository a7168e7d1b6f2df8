"""Finds states from which no try moves on or ends the round."""

from __future__ import annotations

import dataclasses
import random
from collections import Counter
from collections.abc import Hashable, Sequence

from gdrl.training.playtest import explorer, oracles, routes
from gdrl.training.playtest.findings import Finding
from gdrl.training.playtest.rollouts import Journal, Rollout, Sample
from gdrl.training.playtest.setup import Place, Position, Setup
from gdrl.training.playtest.states import States
from gdrl.training.playtest.workers import Workers

#: A player that gets this many places away, or this near to where the level began, has moved on.
FAR, NEAR_START = 20, 2
#: A part of the level with more places than this is no trap, though it may be hard to leave.
MOST_PLACES = 60
#: Play that stays in a spot for this many seconds in all makes it a suspect.
SUSPECT_SECONDS = 25.0
TRIES, MOST_TRIES, AT_ONCE = 24, 48, 4
#: A trap's position is where the player is after this many seconds with no input.
SETTLING = 2.0
TRY_SECONDS, WAIT_SECONDS = 15.0, 90.0


class Suspects:
    """Adds up the time that rollouts spend in a spot, or in a context, and never get away from."""

    def __init__(self, setup: Setup, states: States) -> None:
        self._setup, self._states = setup, states
        self._ticks: Counter[Hashable] = Counter()
        self._acquittals: Counter[Hashable] = Counter()

    def find(self, journal: Journal) -> Finding | None:
        setup, last = self._setup, journal.samples[-1]
        level = journal.last_level() if journal.cause == "time" and last.position else []
        is_near = [setup.places_between(own.position, last.position) < FAR / 2 for own in level]
        stay = level[len(level) - [*reversed(is_near), False].index(False) :]
        for sample in journal.samples[: len(journal.samples) - len(stay)]:
            self._ticks.pop(self._spot(sample), None)
        if not stay or len(self._ticks) > 100_000:
            return None
        is_still = all(own.position == last.position for own in stay[len(stay) // 2 :])
        keys = [
            self._spot(last),
            *[(last.facts.level, self._states.context(last.facts))] * is_still,
        ]
        for key in keys:
            self._ticks[key] += last.tick - stay[0].tick
            if self._ticks[key] > setup.ticks(SUSPECT_SECONDS) << 2 * self._acquittals[key]:
                self._acquittals[key] += 1
                return Finding.at(journal, last.tick, "stuck", "", "trapped")
        return None

    def _spot(self, sample: Sample) -> Hashable:
        return sample.facts.level, self._setup.place(sample.position, 4)


def confirmed(suspect: Finding, workers: Workers) -> Finding | None:
    """Tries to get out, each time from a place that the earlier tries have seldom been to."""
    setup, rng = suspect.setup, random.Random(0)
    steps = setup.ticks(TRY_SECONDS) // setup.step
    first = Rollout(setup, suspect.seed, [], [*suspect.moves, *explorer.burst(rng, setup, steps)])
    (journal,) = workers.play([first])
    if not (trap := _Trap.at(journal, suspect.ticks)) or not trap.holds(journal):
        return None
    tries, grew_at = 1, 0
    while tries < TRIES or tries - grew_at < 2 * AT_ONCE:
        starts = [trap.rare_route(rng) for _ in range(AT_ONCE)]
        rollouts = (
            Rollout(setup, suspect.seed, own, explorer.burst(rng, setup, steps)) for own in starts
        )
        known, tries = len(trap.visits), tries + AT_ONCE
        if tries > MOST_TRIES or not all(map(trap.holds, workers.play(rollouts))):
            return None
        grew_at = tries if len(trap.visits) > known else grew_at
    idle = Rollout(setup, suspect.seed, suspect.moves, routes.wait(setup.ticks(WAIT_SECONDS)))
    (journal,) = workers.play_in_new_process(idle)
    if not trap.holds(journal) or not (
        rest := journal.sample_at(suspect.ticks + setup.ticks(SETTLING))
    ):
        return None
    subject = "frozen" if trap.is_frozen else "trapped"
    what = "cannot move at all" if trap.is_frozen else "found no way out of this spot"
    message = f"In {tries} tries the player {what}, and the round never ended."
    found = dataclasses.replace(suspect, message=message, subject=subject)
    return dataclasses.replace(found, level=rest.facts.level, position=rest.position)


def arrival(suspect: Finding, journal: Journal) -> Finding | None:
    """The inputs up to where a journal comes to the same state. It is quick, and no proof."""
    last = journal.samples[-1] if journal.samples and journal.cause == "time" else None
    if not last or last.facts.level != suspect.level:
        return None
    level = journal.last_level()
    is_there = [suspect.setup.places_between(own.position, suspect.position) < 2 for own in level]
    if not (stay := [*reversed(is_there), False].index(False)):
        return None
    # Where a player freezes, it may have stood for a while before.
    tick = (
        level[-stay].tick if suspect.subject == "trapped" else journal.rollout.options["inputs_end"]
    )
    tick = min(tick + suspect.setup.ticks(0.5), journal.rollout.options["inputs_end"])
    return dataclasses.replace(suspect, moves=journal.moves_until(tick))


class _Trap:
    def __init__(self, setup: Setup, way_in: Sequence[Sample]) -> None:
        self.entry, self._setup, self._way_in = way_in[-1], setup, way_in
        self.visits: Counter[Place] = Counter()
        self.is_frozen = True
        self._routes: dict[Place, tuple[Journal, int]] = {}
        playing = [own for own in way_in if own.position]
        self._start = [
            own.position for own in playing if own.tick <= playing[0].tick + setup.ticks(1)
        ]
        away = (own.tick for own in reversed(playing) if self._distance(own.position) > 3)
        self._since = next(away, 0) - setup.ticks(oracles.NOTICE_SECONDS)

    @classmethod
    def at(cls, journal: Journal, tick: int) -> _Trap | None:
        way_in = (
            [own for own in journal.last_level() if own.tick <= tick] if journal.samples else []
        )
        return cls(journal.rollout.setup, way_in) if way_in and way_in[-1].position else None

    def holds(self, journal: Journal) -> bool:
        samples = [own for own in journal.samples if own.tick >= self.entry.tick]
        if journal.cause != "time" or len(journal.last_level()) < len(samples):
            return False
        for sample in samples:
            from_start = min(
                self._setup.places_between(sample.position, own) for own in self._start
            )
            if self._distance(sample.position) > FAR or from_start < NEAR_START:
                return False
        for sample in {id(own.facts): own for own in samples}.values():
            if oracles.has_noticed([*self._way_in, sample], self._since):
                return False
        places = {self._setup.place(own.position): own.tick for own in reversed(samples)}
        self.visits.update(places.keys())
        self._routes = {place: (journal, tick) for place, tick in places.items()} | self._routes
        self.is_frozen &= all(self._distance(own.position) < 0.1 for own in samples)
        return len(self.visits) <= MOST_PLACES

    def rare_route(self, rng: random.Random) -> list[routes.Move]:
        (place,) = rng.choices(list(self.visits), [1 / count for count in self.visits.values()])
        journal, tick = self._routes[place]
        return journal.moves_until(tick)

    def _distance(self, position: Position) -> float:
        return self._setup.places_between(position, self.entry.position)
