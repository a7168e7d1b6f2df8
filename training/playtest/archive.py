"""Keeps the shortest known route to each distinct state, and chooses where to go on from."""

from __future__ import annotations

import heapq
import itertools
import math
import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from gdrl.training.playtest.rollouts import Facts, Sample
from gdrl.training.playtest.routes import Route
from gdrl.training.playtest.setup import Place, Position
from gdrl.training.playtest.states import PLACES, Context, States, Value

MOST_CELLS = 20_000
#: A choice looks at no more candidates than this.
MOST_CANDIDATES = 2000
#: How often the choice of a context begins with a rare value.
BY_VALUE = 0.7
#: The choice of a place near a goal is among this many.
NEAREST = 12
#: A shortcut saves at least this share of a route, and is sought among this many of its states.
LEAST_SAVING, MOST_WAYPOINTS = 0.15, 100

#: A region is this many places across.
REGION = 4
#: A place where the round has always been lost counts as lying in a region with this many visits.
DOOMED_VISITS = 100

_Item = TypeVar("_Item")


@dataclass(eq=False, slots=True)
class Cell:
    """A state, which `route` reaches at `tick`."""

    route: Route
    tick: int
    position: Position
    facts: Facts
    #: The round was lost soon after it.
    is_doomed: bool = False
    visits: int = 0


@dataclass
class _Level:
    cells: dict[Context, dict[Place, Cell]] = field(default_factory=dict)
    by_place: dict[Place, list[Context]] = field(default_factory=dict)
    by_value: dict[Value, list[Context]] = field(default_factory=dict)
    #: By a context, a place or a value.
    visits: Counter[Hashable] = field(default_factory=Counter)
    #: Its places and values, apart from the arrangements of things.
    breadth: int = 0

    def rarity(self, key: Hashable) -> float:
        return 1 / (1 + self.visits[key])


class Archive:
    """A visit is a rollout that came by. What has few visits is chosen most."""

    def __init__(self, states: States, cells: Sequence[Cell] = ()) -> None:
        self._states = states
        self._levels: dict[str, _Level] = {}
        self._size = 0
        if cells:
            self._rebuild(cells)

    def __len__(self) -> int:
        return self._size

    @property
    def levels(self) -> list[str]:
        return list(self._levels)

    @property
    def cells(self) -> list[Cell]:
        groups = (own for level in self._levels.values() for own in level.cells.values())
        return [cell for places in groups for cell in places.values()]

    def add(self, route: Route, samples: Sequence[Sample], doomed_from: float, cost: int) -> int:
        """Doomed samples count as `cost` visits. Returns how many places and values were new."""
        cells: dict[Cell, int] = {}
        visits: dict[tuple[str, Hashable], int] = {}
        known = self._breadth()
        facts = Facts()
        context: Context = ()
        for sample in samples:
            is_doomed, place = sample.tick >= doomed_from, self._states.place(sample.position)
            if sample.facts is not facts:
                facts, context = sample.facts, self._states.context(sample.facts)
                visits |= {(facts.level, key): 1 for key in (context, *context)}
            cell = self._keep(Cell(route, sample.tick, sample.position, facts, is_doomed), context)
            cells[cell] = visits[facts.level, place] = cost if is_doomed else 1
        for cell, count in cells.items():
            cell.visits += count
        for (level, key), count in visits.items():
            self._levels[level].visits[key] += count
        news = self._breadth() - known
        if self._size > MOST_CELLS:
            self._rebuild(self.by_worth()[: MOST_CELLS * 3 // 4])
        return news

    def choose(self, rng: random.Random, name: str, by_place: bool, goal: Position = ()) -> Cell:
        """Returns a state of that level, which is near the goal if there is one."""
        level = self._levels[name]
        if by_place:
            places = level.by_place
            place = self._near(rng, places, goal) if goal else _on_frontier(rng, level)
            context = _context_at(rng, level, place)
        else:
            contexts: Iterable[Context] = level.cells
            if rng.random() < BY_VALUE:
                contexts = level.by_value[_draw(rng, level.by_value, level.rarity)]
            context = _draw(rng, contexts, level.rarity)
            cells = level.cells[context]
            place = (
                self._near(rng, cells, goal)
                if goal
                else _draw(rng, cells, lambda own: _worth(cells[own]))
            )
        cell = level.cells[context][place]
        # It counts at once, so that the rollouts which are planned meanwhile go elsewhere.
        cell.visits += 1
        level.visits.update([context, place, *context])
        return cell

    def shortcut(self, rng: random.Random, cell: Cell) -> tuple[Cell, int] | None:
        """A state that the cell's route passes, and that is now known to be reached much sooner.

        Returns it with the tick at which the route is there.
        """
        found = []
        for sample in itertools.islice(cell.route.waypoints_until(cell.tick), MOST_WAYPOINTS):
            level = self._levels.get(sample.facts.level, _Level())
            places = level.cells.get(self._states.context(sample.facts), {})
            if (known := places.get(self._states.place(sample.position))) and not known.is_doomed:
                found.append((sample.tick - known.tick, known, sample.tick))
        least = max(max((own[0] for own in found), default=0) / 2, LEAST_SAVING * cell.tick)
        found = [own for own in found if own[0] > least]
        return rng.choice(found)[1:] if found else None

    def quickest_at(self, sample: Sample) -> list[Cell]:
        """The quickest state in that place, and the one there that has the same context."""
        level, place = (
            self._levels.get(sample.facts.level, _Level()),
            self._states.place(sample.position),
        )
        cells = {context: level.cells[context][place] for context in level.by_place.get(place, ())}
        alike = cells.get(self._states.context(sample.facts))
        return [_quickest(cells.values()), *filter(None, [alike])] if cells else []

    def rekey(self) -> None:
        """Call this when what counts as distinct has changed."""
        self._rebuild(self.cells)

    def keep_only(self, is_kept: Callable[[Cell], bool]) -> None:
        self._rebuild(filter(is_kept, self.cells))

    def by_worth(self) -> list[Cell]:
        """First the quickest way to each value, then to each place, and then all the others."""
        values, places = [], []
        for level in self._levels.values():
            for value, contexts in level.by_value.items():
                if not value[0].endswith(PLACES):
                    values.append(_quickest(level.cells[contexts[0]].values()))
            for place, contexts in level.by_place.items():
                places.append(_quickest(level.cells[context][place] for context in contexts))
        ranked = (sorted(own, key=lambda cell: cell.visits) for own in (values, places, self.cells))
        return list(dict.fromkeys(cell for cells in ranked for cell in cells))

    def _near(self, rng: random.Random, places: Iterable[Place], goal: Position) -> Place:
        aim = self._states.place(goal)

        def distance(place: Place) -> float:
            return math.dist(place, aim) if len(place) == len(aim) else 1e9

        nearest = heapq.nsmallest(NEAREST, places, key=distance)
        return _draw(rng, nearest, lambda own: 1 / (1 + distance(own) - distance(nearest[0])) ** 2)

    def _keep(self, new: Cell, context: Context) -> Cell:
        if (level := self._levels.get(new.facts.level)) is None:
            level = self._levels[new.facts.level] = _Level()
        if (cells := level.cells.get(context)) is None:
            cells = level.cells[context] = {}
            for value in context:
                level.breadth += value not in level.by_value and not value[0].endswith(PLACES)
                level.by_value.setdefault(value, []).append(context)
        if (cell := cells.get(place := self._states.place(new.position))) is None:
            cell = cells[place] = new
            level.breadth += place not in level.by_place
            level.by_place.setdefault(place, []).append(context)
            self._size += 1
        elif (new.is_doomed, new.tick) < (cell.is_doomed, cell.tick):
            cell.route, cell.tick, cell.is_doomed = new.route, new.tick, new.is_doomed
            cell.position, cell.facts = new.position, new.facts
        return cell

    def _rebuild(self, cells: Iterable[Cell]) -> None:
        """It builds beside the old, so that Ctrl+C loses nothing."""
        new = Archive(self._states)
        contexts: dict[int, Context] = {}
        for cell in cells:
            if (context := contexts.get(id(cell.facts))) is None:
                context = contexts[id(cell.facts)] = self._states.context(cell.facts)
            kept = new._keep(cell, context)
            kept.visits = max(kept.visits, cell.visits)
            visits = new._levels[cell.facts.level].visits
            for key in context, self._states.place(cell.position):
                visits[key] = max(visits[key], cell.visits)
        for name, level in new._levels.items():
            before = self._levels.get(name, _Level()).visits
            for value, own in level.by_value.items():
                level.visits[value] = sum(level.visits[context] for context in own)
            for known in level.visits.keys() & before.keys():
                level.visits[known] = before[known]
        self._levels, self._size = new._levels, new._size

    def _breadth(self) -> int:
        return sum(level.breadth for level in self._levels.values())


def farthest(cells: Sequence[Cell], most: int) -> list[Cell]:
    """The last state on each of the first few routes. To play it is to pass all the others."""
    last: dict[Route, Cell] = {}
    for cell in cells:
        if cell.route in last or len(last) < most:
            last[cell.route] = max(cell, last.get(cell.route, cell), key=lambda own: own.tick)
    return list(last.values())


def _on_frontier(rng: random.Random, level: _Level) -> Place:
    """A rare place beside a common one, such as the top of a jump, seldom leads anywhere."""
    regions = {place: tuple(at // REGION for at in place) for place in level.by_place}
    visits: dict[Place, int] = {}
    for place, region in regions.items():
        visits[region] = max(visits.get(region, 0), level.visits[place])

    def weight(place: Place) -> float:
        is_doomed = all(level.cells[own][place].is_doomed for own in level.by_place[place])
        return level.rarity(place) / (1 + visits[regions[place]] + DOOMED_VISITS * is_doomed)

    return _draw(rng, regions, weight)


def _context_at(rng: random.Random, level: _Level, place: Place) -> Context:
    """Prefers those that are quick to return to."""
    cells = {context: level.cells[context][place] for context in level.by_place[place]}
    return _draw(rng, cells, lambda own: _worth(cells[own]) / (cells[own].tick + 1))


def _quickest(cells: Iterable[Cell]) -> Cell:
    return min(cells, key=lambda cell: cell.tick)


def _worth(cell: Cell) -> float:
    return (0.3 if cell.is_doomed else 1) / (1 + cell.visits)


def _draw(rng: random.Random, among: Iterable[_Item], weight: Callable[[_Item], float]) -> _Item:
    if len(items := list(among)) > MOST_CANDIDATES:
        items = rng.sample(items, MOST_CANDIDATES)
    return rng.choices(items, list(map(weight, items)))[0]
