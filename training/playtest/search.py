"""Returns to rarely seen states by replay, and explores from there."""

from __future__ import annotations

import collections
import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from gdrl.training.playtest import explorer, routes
from gdrl.training.playtest.archive import Archive, Cell
from gdrl.training.playtest.coverage import Coverage
from gdrl.training.playtest.rollouts import Journal, Rollout, Sample
from gdrl.training.playtest.routes import Move, Route
from gdrl.training.playtest.setup import Setup
from gdrl.training.playtest.states import States
from gdrl.training.playtest.workers import Workers, result_of

#: A rollout is planned before the results of this many earlier ones are in, however soon they come.
LEAST_UNDER_WAY = 6
#: In steps. A burst is about as long as the route before it, so that replay takes half of the time.
SHORTEST_BURST, LONGEST_BURST = 80, 400
LONGEST_ROUTE_SECONDS = 600
#: The shares of rollouts: that begin with other random numbers, that play on after the scene has
#: been loaded anew, and that a given policy guides.
NEW_SEEDS, BEYOND_RELOAD, GUIDED = 0.02, 0.15, 0.3
#: States this many seconds before a lost round are doomed.
DOOM_SECONDS = 1.5
#: A crash costs a new process, so what led to it counts as this many visits.
CRASH_VISITS = 30
#: After this many rollouts with no new place or value, more states count as distinct.
STALL = 150


@dataclass
class Progress:
    """All that a later run needs to go on."""

    setup: Setup
    #: The way through the menus.
    start: list[Move]
    states: States
    archive: Archive
    coverage: Coverage
    #: The states of another version of the game. Their routes are yet to be played in this one.
    inherited: list[Cell] = field(default_factory=list)
    rollouts: int = 0
    steps: int = 0
    seconds: float = 0

    @classmethod
    def begin(cls, setup: Setup, start: list[Move], scenes: Sequence[str]) -> Progress:
        states, coverage = States(setup), Coverage(scenes=dict.fromkeys(scenes, False))
        return cls(setup, start, states, Archive(states), coverage)

    def fence(self, level: str) -> None:
        """Keeps the search out of the void, where there would be no end of new places."""
        self.coverage.fence(level, self.setup)
        self.archive.keep_only(lambda own: self.coverage.encloses(own.facts.level, own.position))


class Search:
    def __init__(self, progress: Progress, seed: int, rules: Sequence[str], guide: str) -> None:
        self._progress, self._seed, self._rules, self._guide = progress, seed, rules, guide
        self._rng = random.Random(f"{seed}/{progress.rollouts}")
        self._planned = self._stalled = 0
        self._buttons = {path for cell in progress.archive.cells for path in cell.facts.buttons}
        #: Each is a route, a tick, and the number of a button that is offered then.
        self._unclicked: collections.deque[tuple[Route, int, int]] = collections.deque(maxlen=500)

    def journals(self, workers: Workers, goes_on: Callable[[], bool]) -> Iterator[Journal]:
        """Takes results in the order of planning, so that timing never changes the search."""
        under_way: collections.deque[tuple[Route, Future[list[Journal]]]] = collections.deque()
        try:
            while goes_on():
                while len(under_way) < max(LEAST_UNDER_WAY, 2 * workers.count):
                    route, rollout = self._plan()
                    under_way.append((route, workers.start(rollout)))
                route, future = under_way.popleft()
                (journal,) = result_of(future)
                self._take(route, journal)
                yield journal
        finally:
            for _, future in under_way:
                future.cancel()

    def _plan(self) -> tuple[Route, Rollout]:
        progress, rng, setup = self._progress, self._rng, self._progress.setup
        self._planned += 1
        route, known, watched = Route(self._seed), [], []
        if progress.inherited and self._planned % 3:
            cell = progress.inherited.pop(0)
            route, watched = Route(cell.route.seed), cell.route.moves(cell.tick)
        elif self._unclicked and self._planned % 2:
            route, tick, button = self._unclicked.popleft()
            known, watched = route.moves(tick), [explorer.click(button, setup)]
        elif len(progress.archive) and rng.random() > NEW_SEEDS:
            cell = progress.archive.choose(rng)
            # A step or two back, the same place may be reached in a better way.
            back = rng.choice([0, 0, 0, 1, 3, 8]) * setup.step
            route, known = cell.route, cell.route.moves(max(cell.tick - back, 0))
        else:
            watched = progress.start * bool(self._planned % 4)
            route = Route(rng.randrange(1 << 31)) if len(progress.archive) else route
        steps = min(max(routes.ticks_in(known) // setup.step, SHORTEST_BURST), LONGEST_BURST)
        held = known[-1].get("hold", ()) if known else ()
        guide = self._guide if rng.random() < GUIDED else ""
        moves = [*watched, *explorer.burst(rng, setup, steps, held, guide)]
        options = progress.coverage.options() | {
            "ignored": sorted(progress.states.noise),
            "grid": progress.states.counts_things * self._grid(),
            "stops_early": rng.random() > BEYOND_RELOAD and len(watched) < 2,
        }
        return route, Rollout(setup, route.seed, known, moves, self._rules, options)

    def _take(self, parent: Route, journal: Journal) -> None:
        progress, setup = self._progress, self._progress.setup
        progress.rollouts += 1
        progress.steps += max(journal.ticks // setup.step, 1)
        progress.coverage.add(journal, setup)
        if progress.states.learn(journal.samples):
            progress.archive.rekey()
        began, longest = journal.rollout.watch_from, setup.ticks(LONGEST_ROUTE_SECONDS)
        route = parent.branch(began, routes.until(journal.played(), journal.ticks - began))
        is_fatal = journal.cause in ("crash", "hang")
        is_lost = is_fatal or journal.cause in ("round", "quit")
        doomed_from = journal.ticks - setup.ticks(DOOM_SECONDS) if is_lost else math.inf
        samples = [
            own
            for own in journal.samples
            if own.tick <= longest and progress.coverage.encloses(own.facts.level, own.position)
        ]
        self._note_buttons(route, samples)
        has_news = progress.archive.add(
            route, samples, doomed_from, CRASH_VISITS if is_fatal else 2
        )
        self._stalled = 0 if has_news else self._stalled + 1
        if self._stalled >= STALL and progress.states.refine():
            self._stalled = 0
            progress.archive.rekey()

    def _note_buttons(self, route: Route, samples: Sequence[Sample]) -> None:
        """Each screen with a new button gets each of its buttons clicked, and not by chance."""
        for before, sample in itertools.pairwise(samples):
            buttons = sample.facts.buttons
            if buttons == before.facts.buttons and not self._buttons.issuperset(buttons):
                self._buttons.update(buttons)
                self._unclicked += ((route, sample.tick, at) for at in range(len(buttons)))

    def _grid(self) -> float:
        surveys = (level.survey for level in self._progress.coverage.levels.values())
        return self._progress.setup.place_size(2 + any(own.get("is_3d") for own in surveys)) / 2
