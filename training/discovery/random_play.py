"""Plays rounds at random, in several styles, to see what scores and what ends them."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Any

from gdrl.training.discovery.records import LOOK, POINTER, Input, Record, Steps, Trial
from gdrl.training.discovery.score import has_lost_health
from gdrl.training.discovery.trials import Trials

#: Seconds of game time: of a round, and of all rounds together.
ROUND, IN_ALL = 30.0, 240.0
#: A slow game, or one that wears the player down, also gets two long rounds to show its end.
SLOW_STEP, LONG_ROUND, LONG_ROUND_STEPS = 0.3, 150.0, 400
AT_ONCE, MOST_ROUNDS = 4, 40
SAMPLE_SECONDS = 0.2


def play(trials: Trials, start: Steps, controls: Sequence[Any], step: float) -> list[Record]:
    def rounds(seeds: range, seconds: float) -> list[Record]:
        inputs = (list(_inputs(controls, seed, step, seconds, trials.tick_rate)) for seed in seeds)
        played = trials.play(
            Trial(start, seconds, own, seed, max(SAMPLE_SECONDS, step), stops_at_end=True)
            for seed, own in zip(seeds, inputs, strict=True)
        )
        return [record for record in played if record.in_scene]

    records: list[Record] = []
    for first in range(0, MOST_ROUNDS, AT_ONCE):
        if sum(record.seconds for record in records) < IN_ALL:
            records += rounds(range(first, first + AT_ONCE), ROUND)
    is_endless = all(record.cause == "time" for record in records)
    if is_endless and (step >= SLOW_STEP or has_lost_health(records)):
        seconds = max(LONG_ROUND, LONG_ROUND_STEPS * step)
        records += rounds(range(MOST_ROUNDS, MOST_ROUNDS + 2), seconds)
    return records


def _inputs(
    controls: Sequence[Any], seed: int, step: float, seconds: float, tick_rate: int
) -> Iterator[Input]:
    """Each round has its own taste for each choice, and its own patience."""
    rng = random.Random(seed)
    times = [at * step for at in range(int(seconds / step))]
    forms = [next(iter(one.items())) if isinstance(one, dict) else ("", one) for one in controls]
    if any(form.startswith("pointer") for form, _ in forms):
        yield from ((time, POINTER, (rng.random(), rng.random())) for time in times)
    for form, value in forms:
        if form == "mouse":
            for time, turn in zip(times, _held(rng, [-1, -0.3, 0, 0.3, 1]), strict=False):
                yield time, LOOK, (turn * value * step, 0)
        elif form == "tap":
            names, rate = _names(value), rng.choice([0.1, 0.15, 0.3, 1.0] if step < 0.3 else [1.0])
            for time in (time for time in times if rng.random() < rate):
                yield time, (name := rng.choice(names)), 1
                yield time + 1 / tick_rate, name, 0
        elif not form.startswith("pointer"):
            chosen = itertools.pairwise(itertools.chain([None], _held(rng, [None, *_names(value)])))
            for time, (old, new) in zip(times, chosen, strict=False):
                yield from (
                    (time, own, int(own == new)) for own in (old, new) if own and old != new
                )


def _held(rng: random.Random, choices: Sequence[Any]) -> Iterator[Any]:
    tastes, patience = [0.2 + rng.random() ** 2 for _ in choices], rng.choice([2, 5, 12])
    while True:
        yield from rng.choices(choices, tastes) * rng.randint(1, 2 * patience)


def _names(value: Any) -> list[str]:
    return value if isinstance(value, list) else [value]
