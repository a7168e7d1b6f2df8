"""Makes random moves. Each burst has its own tastes and its own patience."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gdrl.bridge.spec import Space
from gdrl.training.playtest import routes
from gdrl.training.playtest.rollouts import Journal
from gdrl.training.playtest.routes import Move
from gdrl.training.playtest.setup import Controls, Position, Setup

#: Of a game's agents, this many have actions of their own. The rest repeat those.
MOST_AGENTS = 8
#: During play, the game's side clicks a button for one in this many numbers.
CLICK_ODDS = 8
#: Of each rollout, for the headings.
LEARNED_MOVES = 20


class Headings:
    """Learns which way each held input moves the player."""

    def __init__(self) -> None:
        self._ways: dict[tuple[str, int], np.ndarray] = {}

    def learn(self, journal: Journal) -> None:
        positions = {sample.tick: sample.position for sample in journal.samples}
        tick = journal.rollout.watch_from
        for move in journal.moves[:LEARNED_MOVES]:
            old, new = positions.get(tick, ()), positions.get(tick := tick + move["ticks"], ())
            if 0 < journal.rollout.setup.places_between(old, new) < math.inf:
                way = np.subtract(new, old) / math.dist(new, old)
                for name in move.get("hold", ()):
                    self._ways[name, len(way)] = self._ways.get((name, len(way)), 0) + way

    def towards(self, position: Position, goal: Position) -> list[str]:
        """The inputs that lead more or less that way."""
        if len(position) != len(goal) or position == goal:
            return []
        aim = np.subtract(goal, position) / math.dist(goal, position)
        ways = {name: way for (name, size), way in self._ways.items() if size == len(aim)}
        return [name for name, way in ways.items() if way @ aim > 0.3 * np.linalg.norm(way)]


def burst(
    rng: random.Random,
    setup: Setup,
    steps: int,
    held: Sequence[str] = (),
    favoured: Sequence[str] = (),
    guide: str = "",
) -> list[Move]:
    """It is likely to go on with what is `held`. If `guide` names a policy, that mostly plays."""
    moves: list[Move] = []
    left, own = steps, _random_moves(rng, setup.controls, favoured or held, favoured)
    while left > 0:
        count, move = next(own)
        moves.append({"ticks": count * setup.step, **move})
        guided = rng.randint(1, 30) if guide else 0
        moves += [{"ticks": setup.step, "guide": guide}] * guided
        left -= count + guided
    return routes.until(moves, steps * setup.step)


def click(button: int, setup: Setup) -> Move:
    return {"ticks": setup.step, "any_click": button * CLICK_ODDS}


def _random_moves(
    rng: random.Random, controls: Controls, held: Sequence[str], favoured: Sequence[str]
) -> Iterator[tuple[int, Move]]:
    """Yields each with its length in steps."""
    only_taps = not (controls.held or controls.agents)
    patience = rng.choice([1, 1, 2, 4] if only_taps else [1, 2, 3, 6])
    tap_rate = rng.choice([0.3, 0.6, 1, 1] if only_taps else [0.1, 0.3, 0.6, 0.9])
    change_rate, other_rate = rng.choice([0.1, 0.3, 0.7]), rng.choice([0.05, 0.2, 0.5])
    rare_rate = rng.choice([0, 0, 0, 0.06])
    groups = [["", *group] for group in controls.held]
    tastes = [
        [0.05 + rng.random() ** 2 + 2 * (own in favoured) for own in group] for group in groups
    ]
    chosen = [next((name for name in group if name in held), "") for group in groups]
    spaces = [list(map(Space.parse, own)) for own in controls.agents[:MOST_AGENTS]]
    acts = [{space.key: _value(rng, space) for space in own} for own in spaces]
    again = ""
    while True:
        for at, group in enumerate(groups):
            if rng.random() < (change_rate if chosen[at] else 0.7):
                chosen[at] = rng.choices(group, tastes[at])[0]
        hold, tap = list(filter(None, chosen)), list[str]()
        for names, rate in (controls.tapped, tap_rate), (controls.other, other_rate):
            if names and rng.random() < rate:
                (hold if rng.random() < 0.15 else tap).append(rng.choice(names))
        # What has paused the game is likely to let it go on as well.
        if again and rng.random() < 0.3:
            tap, again = [*tap, again], ""
        elif controls.rare and rng.random() < rare_rate:
            tap.append(again := rng.choice(controls.rare))
        acts = [
            _changed(rng, *pair, max(change_rate, 0.3)) for pair in zip(acts, spaces, strict=True)
        ]
        move: Move = {"hold": hold, "tap": tap, "act": acts}
        if controls.pointer and rng.random() < 0.7:
            move["pointer"] = [round(rng.random(), 3), round(rng.random(), 3)]
        if controls.look and rng.random() < 0.3:
            move["look"] = [round(rng.uniform(-1, 1) * controls.look * own, 1) for own in (1, 0.2)]
        move = {key: value for key, value in move.items() if value}
        yield rng.randint(1, 2 * patience - 1), {**move, "any_click": rng.randrange(1 << 16)}


def _changed(
    rng: random.Random, action: Mapping[str, Any], spaces: Sequence[Space], rate: float
) -> dict[str, Any]:
    return {own.key: _value(rng, own) if rng.random() < rate else action[own.key] for own in spaces}


def _value(rng: random.Random, space: Space) -> int | list[float]:
    """A stick is often pushed all the way."""
    if space.choices:
        return rng.randrange(space.choices)
    bounds = zip(*(own.ravel().tolist() for own in space.bounds()), strict=True)
    return [round(rng.choice([low, high, rng.uniform(low, high)]), 3) for low, high in bounds]
