"""Returns to rarely seen states by replay, and explores from there."""

from __future__ import annotations

import collections
import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from gdrl.training.playtest import explorer, routes
from gdrl.training.playtest.archive import Archive, Cell
from gdrl.training.playtest.coverage import Coverage, Level
from gdrl.training.playtest.leads import Leads, Start
from gdrl.training.playtest.rollouts import Journal, Rollout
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
#: The share that tries other inputs in an area.
USES = 0.12
#: The weight of a level with no player, such as a menu, whose new buttons are all tried anyway.
MENU_WEIGHT = 0.1
#: The share that tries a shorter way to its state, and the steps between two waypoints for that.
SHORTCUTS, WAYPOINT_STEPS = 0.5, 10
#: Levels and aims are chosen by their yield, in which this many new places and values are ample.
AMPLE_NEWS, YIELD_RATE, LEAST_YIELD = 5, 0.1, 0.04
#: States this many seconds before a lost round are doomed.
DOOM_SECONDS = 1.5
#: A crash costs a new process, so what led to it counts as this many visits.
CRASH_VISITS = 30
#: After this many rollouts with no new place or value, more states count as distinct.
STALL = 150


#: What a state is chosen for: its rare place, its rare values, or an unreached area near it.
AIMS = "place", "values", "area"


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
        # Where all moves are taps, the game may be a puzzle about where its things are.
        refinement = int(bool(setup.controls.tapped) and not setup.controls.held)
        states, coverage = (
            States(setup, (), refinement),
            Coverage(scenes=dict.fromkeys(scenes, False)),
        )
        return cls(setup, start, states, Archive(states), coverage)

    def watching(self) -> dict[str, Any]:
        """The options of a rollout whose states are to be compared with the archive's."""
        is_3d = any(level.survey.get("is_3d") for level in self.coverage.levels.values())
        grid = self.states.counts_things * self.setup.place_size(2 + is_3d) / 2
        options = self.coverage.options(seeks_all_areas=bool(self.setup.controls.other))
        return options | {"ignored": sorted(self.states.noise), "grid": grid}

    def fence(self, level: str) -> None:
        """Keeps the search out of the void, where there would be no end of new places."""
        self.coverage.fence(level, self.setup)
        self.archive.keep_only(lambda own: self.coverage.encloses(own.facts.level, own.position))


class Search:
    def __init__(self, progress: Progress, seed: int, rules: Sequence[str], guide: str) -> None:
        self._progress, self._seed, self._rules, self._guide = progress, seed, rules, guide
        self._rng = random.Random(f"{seed}/{progress.rollouts}")
        self._planned = self._stalled = 0
        self._headings = explorer.Headings()
        #: By level and by aim: how much its last rollouts have found, from 0 to 1.
        self._yields: collections.defaultdict[str, float] = collections.defaultdict(lambda: 1.0)
        buttons = {path for cell in progress.archive.cells for path in cell.facts.buttons}
        self._leads = Leads(progress.setup, progress.states, buttons)

    def journals(self, workers: Workers, goes_on: Callable[[], bool]) -> Iterator[Journal]:
        """Takes results in the order of planning, so that timing never changes the search."""
        under_way: collections.deque[tuple[Start, Future[list[Journal]]]] = collections.deque()
        try:
            while goes_on():
                while len(under_way) < max(LEAST_UNDER_WAY, 2 * workers.count):
                    start, rollout = self._plan()
                    under_way.append((start, workers.start(rollout)))
                start, future = under_way.popleft()
                (journal,) = result_of(future)
                self._take(start, journal)
                yield journal
        finally:
            for _, future in under_way:
                future.cancel()

    def _plan(self) -> tuple[Start, Rollout]:
        progress, rng, setup = self._progress, self._rng, self._progress.setup
        self._planned += 1
        start = self._choose_start()
        known = start.route.moves(start.tick)
        steps = routes.ticks_in([*known, *start.moves]) // setup.step
        steps = min(max(steps, SHORTEST_BURST), LONGEST_BURST)
        held = [{}, *known, *start.moves][-1].get("hold", ())
        guide = self._guide if rng.random() < GUIDED else ""
        moves = [*start.moves, *explorer.burst(rng, setup, steps, held, start.favoured, guide)]
        options = progress.watching()
        options["stops_early"] = start.stops_early and rng.random() > BEYOND_RELOAD
        return start, Rollout(setup, start.route.seed, known, moves, self._rules, options)

    def _choose_start(self) -> Start:
        progress, rng = self._progress, self._rng
        if progress.inherited and self._planned % 3:
            cell = progress.inherited.pop(0)
            return Start(Route(cell.route.seed), 0, cell.route.moves(cell.tick), stops_early=False)
        if self._leads.waiting and self._planned % 2:
            return self._leads.waiting.popleft()
        if len(progress.archive) and rng.random() > NEW_SEEDS:
            return self._from_archive()
        seed = rng.randrange(1 << 31) if len(progress.archive) else self._seed
        return Start(Route(seed), 0, progress.start if self._planned % 4 else [])

    def _from_archive(self) -> Start:
        archive, rng, setup = self._progress.archive, self._rng, self._progress.setup
        level = self._choose_level()
        if rng.random() < USES and (use := self._leads.use(rng, level)):
            return use
        known = self._progress.coverage.levels.get(level, Level())
        aims = AIMS if known.unreached else AIMS[:-1]
        (aim,) = rng.choices(aims, [LEAST_YIELD + self._yields[own] for own in aims])
        goal = self._leads.goal(rng, level, known) if aim == "area" else ()
        by_place = aim == "place" or (aim == "area" and rng.random() < 0.3)
        cell = archive.choose(rng, level, by_place, goal)
        favoured = self._headings.towards(cell.position, goal)
        if rng.random() < SHORTCUTS and (found := archive.shortcut(rng, cell)):
            rest = routes.since(cell.route.moves(cell.tick), found[1])
            return Start(found[0].route, found[0].tick, rest, favoured, aim=aim)
        # A few steps back, the same place may be reached in a better way.
        back = rng.choice([0, 0, 0, 0, 2, 6]) * setup.step
        return Start(cell.route, max(cell.tick - back, 0), [], favoured, aim=aim)

    def _choose_level(self) -> str:
        levels, known = self._progress.archive.levels, self._progress.coverage.levels
        sizes = (1 if known.get(own, Level()).visits else MENU_WEIGHT for own in levels)
        weights = [
            size * (LEAST_YIELD + self._yields[own])
            for own, size in zip(levels, sizes, strict=True)
        ]
        return self._rng.choices(levels, weights)[0]

    def _take(self, start: Start, journal: Journal) -> None:
        progress, setup = self._progress, self._progress.setup
        progress.rollouts += 1
        progress.steps += max(journal.ticks // setup.step, 1)
        progress.coverage.add(journal, setup)
        self._headings.learn(journal)
        if progress.states.learn(journal.samples):
            progress.archive.rekey()
        began, longest = journal.rollout.watch_from, setup.ticks(LONGEST_ROUTE_SECONDS)
        moves = routes.until(journal.played(), journal.ticks - began)
        pairs = enumerate(itertools.pairwise(journal.samples))
        waypoints = [
            new
            for at, (old, new) in pairs
            if at % WAYPOINT_STEPS == 0 or old.facts.level != new.facts.level
        ]
        route = start.route.branch(began, moves, waypoints)
        is_fatal = journal.cause in ("crash", "hang")
        is_lost = is_fatal or journal.cause in ("round", "quit")
        doomed_from = journal.ticks - setup.ticks(DOOM_SECONDS) if is_lost else math.inf
        samples = [
            own for own in progress.coverage.in_world(journal.samples) if own.tick <= longest
        ]
        self._leads.note(route, journal, doomed_from)
        news = progress.archive.add(route, samples, doomed_from, CRASH_VISITS if is_fatal else 2)
        for key in start.aim, *(own.facts.level for own in journal.samples[:1]):
            self._yields[key] += (min(news / AMPLE_NEWS, 1) - self._yields[key]) * YIELD_RATE
        self._stalled = 0 if news else self._stalled + 1
        if self._stalled >= STALL and progress.states.refine():
            self._stalled = 0
            progress.archive.rekey()
