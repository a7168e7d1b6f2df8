"""Decides which states of a game count as distinct, from how its variables behave."""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from gdrl.training.playtest.rollouts import Facts, Sample
from gdrl.training.playtest.setup import Place, Position, Setup

#: A variable is noise if it has come back to an earlier value this often, and at this pace.
NOISE_RETURNS, NOISE_SECONDS = 20, 12.0
#: So is a text with more values than this.
MOST_TEXTS = 64
#: Up to this, each number is distinct. Beyond it, numbers are told apart by this ratio.
EXACT_UP_TO, RATIO = 12, 1.4
#: And one that changes in this share of the steps, as a clock does.
CLOCK_SHARE = 0.35
#: The variable for where the things of a kind are.
PLACES = ":@places"
SCREEN = "@screen"
#: With each refinement: whether the places of things count, and the scale of the player's places.
#: With the last, only clocks and moving things are noise.
REFINEMENTS = [(False, 1.0), (True, 1.0), (True, 0.5), (True, 0.25), (True, 0.25)]

Value = tuple[str, Any]
#: The values that count.
Context = tuple[Value, ...]


class States:
    def __init__(self, setup: Setup, noise: Sequence[str] = (), refinement: int = 0) -> None:
        self.noise, self.refinement, self._setup = set(noise), refinement, setup
        self._returns: Counter[str] = Counter()
        self._changes: Counter[str] = Counter()
        self._texts: defaultdict[str, set[object]] = defaultdict(set)
        #: By variable: the levels in which it has changed. By level: its samples.
        self._levels: defaultdict[str, set[str]] = defaultdict(set)
        self._samples: Counter[str] = Counter()

    @property
    def counts_things(self) -> bool:
        return REFINEMENTS[self.refinement][0]

    @property
    def _is_finest(self) -> bool:
        return self.refinement + 1 == len(REFINEMENTS)

    def refine(self) -> bool:
        """Returns false if there is nothing finer."""
        if self._is_finest:
            return False
        self.refinement += 1
        if self._is_finest:
            self.noise.clear()
        # The places of things were not read until now.
        for counts in self._samples, self._changes, self._returns:
            counts.clear()
        return True

    def place(self, position: Position) -> Place:
        return self._setup.place(position, REFINEMENTS[self.refinement][1])

    def context(self, facts: Facts) -> Context:
        named = (pair for pair in facts.variables.items() if pair[0] not in self.noise)
        values = sorted((name, _rounded(name, value)) for name, value in named)
        shown = facts.buttons if SCREEN in self.noise else (*facts.screen, *facts.buttons)
        return *values, (SCREEN, (facts.paused, *shown))

    def learn(self, samples: Sequence[Sample]) -> bool:
        """Returns whether more variables have turned out to be noise."""
        self._samples.update(sample.facts.level for sample in samples)
        earlier: defaultdict[str, set[object]] = defaultdict(set)
        for old, new in itertools.pairwise(sample.facts for sample in samples):
            if (old.level, old.loads) != (new.level, new.loads):
                earlier.clear()
            elif old is not new:
                self._note_changes(old, new, earlier)
        noise = set(filter(self._is_noise, {*self._changes, SCREEN} - self.noise))
        self.noise |= noise
        return bool(noise)

    def _note_changes(self, old: Facts, new: Facts, earlier: dict[str, set[object]]) -> None:
        if SCREEN not in self.noise:
            self._texts[SCREEN].add(new.screen)
        for name in {
            name for name, _ in old.variables.items() ^ new.variables.items()
        } - self.noise:
            before, value = old.variables.get(name), new.variables.get(name)
            earlier[name].add(before)
            is_like_clock = name.endswith(PLACES) or not isinstance(value or before, str)
            self._changes[name] += is_like_clock or not self._is_finest
            self._returns[name] += value in earlier[name] and not _is_counting(before, value)
            self._levels[name].add(new.level)
            if isinstance(value, str) and not self._is_finest:
                self._texts[name].add(value)

    def _is_noise(self, name: str) -> bool:
        if name == SCREEN:
            return len(self._texts[name]) > 4 * MOST_TEXTS
        samples = sum(self._samples[level] for level in self._levels[name])
        if self._changes[name] > max(NOISE_RETURNS, CLOCK_SHARE * samples):
            return True
        if name.endswith(PLACES) or self._is_finest:
            return False
        seconds = samples * self._setup.step / self._setup.tick_rate
        is_restless = self._returns[name] > max(NOISE_RETURNS, seconds / NOISE_SECONDS)
        return is_restless or len(self._texts[name]) > MOST_TEXTS


def _is_counting(old: object, new: object) -> bool:
    """A score goes up, and starts again from zero."""
    if type(new) is int:
        return new > (old if isinstance(old, int) else 0)
    return new is None and type(old) is int and old > 2


def _rounded(name: str, value: int | str) -> int | str:
    if isinstance(value, str) or abs(value) <= EXACT_UP_TO or name.endswith(PLACES):
        return value
    rank = EXACT_UP_TO + math.ceil(math.log(abs(value) / EXACT_UP_TO, RATIO))
    return rank if value > 0 else -rank
