"""Keeps the shortest known route to each distinct state, and chooses where to go on from."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gdrl.training.playtest.rollouts import Facts, Sample
from gdrl.training.playtest.routes import Route
from gdrl.training.playtest.setup import Place, Position
from gdrl.training.playtest.states import PLACES, Context, States, Value

MOST_CELLS = 20_000
#: A choice looks at no more candidates than this.
MOST_CANDIDATES = 2000
#: How often the choice begins with a rare place, and how often with a rare value of a variable.
BY_PLACE, BY_VALUE = 0.55, 0.3

_Key = TypeVar("_Key", bound=Hashable)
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


class Archive:
    """A visit is a rollout that came by. What has few visits is chosen most."""

    def __init__(self, states: States, cells: Iterable[Cell] = ()) -> None:
        self._states = states
        self._by_context: dict[Context, dict[Place, Cell]] = {}
        self._by_place: dict[str, dict[Place, list[Context]]] = {}
        self._by_value: dict[Value, list[Context]] = {}
        #: By a context, a value, or a level and a place.
        self._visits: Counter[Hashable] = Counter()
        self._size = 0
        self._rebuild(cells)

    def __len__(self) -> int:
        return self._size

    @property
    def cells(self) -> list[Cell]:
        return [cell for places in self._by_context.values() for cell in places.values()]

    def add(self, route: Route, samples: Sequence[Sample], doomed_from: float, cost: int) -> bool:
        """Doomed samples count as `cost` visits. Returns whether a place or a value was new."""
        visits: dict[Hashable, int] = {}
        known = self._breadth()
        facts, context = None, ("", ())
        for sample in samples:
            is_doomed = sample.tick >= doomed_from
            if sample.facts is not facts:
                facts, context = sample.facts, self._states.context(sample.facts)
                visits |= dict.fromkeys([context, *context[1]], 1)
            place = self._states.place(sample.position)
            cell = self._keep(
                Cell(route, sample.tick, sample.position, facts, is_doomed), context, place
            )
            visits[cell] = visits[context[0], place] = cost if is_doomed else 1
        for key, count in visits.items():
            if isinstance(key, Cell):
                key.visits += count
            else:
                self._visits[key] += count
        has_news = self._breadth() > known
        if self._size > MOST_CELLS:
            self._rebuild(self.by_worth()[: MOST_CELLS * 3 // 4])
        return has_news

    def choose(self, rng: random.Random) -> Cell:
        way = rng.random()
        if way < BY_PLACE:
            # A level that has just been found has few places, and would otherwise be outweighed.
            level = _draw(rng, list(self._by_place), lambda own: math.sqrt(self._rarity_of(own)))
            place = _draw(rng, list(self._by_place[level]), lambda own: self._rarity((level, own)))
            cells = {own: self._by_context[own][place] for own in self._by_place[level][place]}
            context = _draw(rng, list(cells), lambda own: _rarity_of_cell(cells[own]))
        else:
            contexts = list(self._by_context)
            if way < BY_PLACE + BY_VALUE:
                contexts = self._by_value[self._rare(rng, self._by_value)]
            context = _draw(rng, contexts, self._rarity)
            own = self._by_context[context]
            place = _draw(rng, list(own), lambda at: _rarity_of_cell(own[at]))
        cell = self._by_context[context][place]
        # It counts at once, so that the rollouts which are planned meanwhile go elsewhere.
        cell.visits += 1
        self._visits.update([context, (context[0], place), *context[1]])
        return cell

    def rekey(self) -> None:
        """Call this when what counts as distinct has changed."""
        self._rebuild(self.cells)

    def keep_only(self, is_kept: Callable[[Cell], bool]) -> None:
        self._rebuild(filter(is_kept, self.cells))

    def by_worth(self) -> list[Cell]:
        """First the quickest way to each value and to each place, and then the least visited."""
        values = (
            self._by_context[contexts[0]].values()
            for value, contexts in self._by_value.items()
            if not value[0].endswith(PLACES)
        )
        places = (
            [self._by_context[context][place] for context in contexts]
            for own in self._by_place.values()
            for place, contexts in own.items()
        )
        firsts = [
            [min(cells, key=lambda cell: cell.tick) for cells in own] for own in (values, places)
        ]
        ranked = (sorted(cells, key=lambda cell: cell.visits) for cells in (*firsts, self.cells))
        return list(dict.fromkeys(cell for cells in ranked for cell in cells))

    def _keep(self, new: Cell, context: Context, place: Place) -> Cell:
        if (cells := self._by_context.get(context)) is None:
            cells = self._by_context[context] = {}
            for value in context[1]:
                self._by_value.setdefault(value, []).append(context)
        if (cell := cells.get(place)) is None:
            cell = cells[place] = new
            self._by_place.setdefault(context[0], {}).setdefault(place, []).append(context)
            self._size += 1
        elif (new.is_doomed, new.tick) < (cell.is_doomed, cell.tick):
            cell.route, cell.tick, cell.is_doomed = new.route, new.tick, new.is_doomed
            cell.position, cell.facts = new.position, new.facts
        return cell

    def _rebuild(self, cells: Iterable[Cell]) -> None:
        self._by_context, self._by_place, self._by_value, self._size = {}, {}, {}, 0
        before, self._visits = self._visits, Counter()
        contexts: dict[int, Context] = {}
        for cell in list(cells):
            if (context := contexts.get(id(cell.facts))) is None:
                context = contexts[id(cell.facts)] = self._states.context(cell.facts)
            place = self._states.place(cell.position)
            kept = self._keep(cell, context, place)
            kept.visits = max(kept.visits, cell.visits)
            for key in context, (context[0], place):
                self._visits[key] = max(self._visits[key], before[key], cell.visits)
        for value, own in self._by_value.items():
            self._visits[value] = before[value] or sum(map(self._visits.__getitem__, own))

    def _breadth(self) -> int:
        values = sum(not value[0].endswith(PLACES) for value in self._by_value)
        return values + sum(map(len, self._by_place.values()))

    def _rare(self, rng: random.Random, keys: Mapping[_Key, object]) -> _Key:
        return _draw(rng, list(keys), self._rarity)

    def _rarity(self, key: Hashable) -> float:
        return 1 / (1 + self._visits[key])

    def _rarity_of(self, level: str) -> float:
        return sum(self._rarity((level, place)) for place in self._by_place[level])


def _rarity_of_cell(cell: Cell) -> float:
    return (0.3 if cell.is_doomed else 1) / (1 + cell.visits)


def _draw(rng: random.Random, items: Sequence[_Item], weight: Callable[[_Item], float]) -> _Item:
    if len(items) > MOST_CANDIDATES:
        items = rng.sample(items, MOST_CANDIDATES)
    return rng.choices(items, list(map(weight, items)))[0]


def farthest(cells: Sequence[Cell], most: int) -> list[Cell]:
    """The last state on each of the first few routes. To play it is to pass all the others."""
    last: dict[Route, Cell] = {}
    for cell in cells:
        if cell.route in last or len(last) < most:
            last[cell.route] = max(cell, last.get(cell.route, cell), key=lambda own: own.tick)
    return list(last.values())
