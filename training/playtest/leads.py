"""Keeps what is worth trying and would take chance long: new buttons, and areas to reach or use."""

from __future__ import annotations

import collections
import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass

from gdrl.training.playtest import explorer
from gdrl.training.playtest.coverage import Level
from gdrl.training.playtest.rollouts import Journal
from gdrl.training.playtest.routes import Move, Route
from gdrl.training.playtest.setup import Position, Setup
from gdrl.training.playtest.states import Context, States

MOST_WAITING = 500
#: An area is used in this many contexts at the most.
MOST_USES = 200


@dataclass(frozen=True)
class Start:
    """Where a rollout sets out from, and what it plays before its random moves."""

    route: Route
    tick: int
    moves: Sequence[Move]
    #: The inputs that those mostly hold.
    favoured: Sequence[str] = ()
    stops_early: bool = True
    #: What its state was chosen for, if that came from the archive.
    aim: str = ""


class Leads:
    def __init__(self, setup: Setup, states: States, buttons: set[str]) -> None:
        #: Clicks of new buttons, and the first use of each area.
        self.waiting: collections.deque[Start] = collections.deque(maxlen=MOST_WAITING)
        self._setup, self._states, self._buttons = setup, states, buttons
        #: By a level and an area: the contexts in which it was entered, and how often it was tried.
        self._uses: dict[tuple[str, str], dict[Context, Start | None]] = {}
        self._chosen: collections.Counter[tuple[str, str]] = collections.Counter()

    def note(self, route: Route, journal: Journal, doomed_from: float) -> None:
        for before, sample in itertools.pairwise(journal.samples):
            buttons = sample.facts.buttons
            if buttons == before.facts.buttons and not self._buttons.issuperset(buttons):
                self._buttons.update(buttons)
                clicks = (explorer.click(at, self._setup) for at in range(len(buttons)))
                self.waiting += (Start(route, sample.tick, [click]) for click in clicks)
        presses = [{"ticks": self._setup.step, "tap": [own]} for own in self._setup.controls.other]
        for tick, (level, area) in journal.timed("reached") if presses else ():
            inside = journal.sample_at(self._setup.whole_steps(tick))
            if inside and inside.facts.level == level and inside.tick < doomed_from:
                start, uses = (
                    Start(route, inside.tick, presses),
                    self._uses.setdefault((level, area), {}),
                )
                self.waiting += [start] * (not uses)
                if len(uses) < MOST_USES:
                    uses.setdefault(self._states.context(inside.facts), start if uses else None)

    def use(self, rng: random.Random, level: str) -> Start | None:
        """Presses the other inputs in an area, in a context where that has not been tried."""
        areas = [key for key, uses in self._uses.items() if key[0] == level and any(uses.values())]
        if not areas:
            return None
        uses = self._uses[self._choose(rng, areas)]
        context, start = next(pair for pair in reversed(uses.items()) if pair[1])
        uses[context] = None
        return start

    def goal(self, rng: random.Random, name: str, level: Level) -> Position:
        """The middle of an area that has never been reached."""
        box = level.unreached[self._choose(rng, [(name, area) for area in level.unreached])[1]]
        return tuple(box[axis] + box[3 + axis] / 2 for axis in range(2 + level.survey["is_3d"]))

    def _choose(self, rng: random.Random, areas: Sequence[tuple[str, str]]) -> tuple[str, str]:
        (area,) = rng.choices(areas, [1 / (1 + self._chosen[own]) for own in areas])
        self._chosen[area] += 1
        return area
