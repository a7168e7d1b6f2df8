"""Scripted players of three ordinary games, as the mark for a trained bot.

Each reads only what the bot observes, and presses the same actions. For Godot's two demos, that is
what discovery finds. `orchard` has the agent of its train.tscn.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping

import numpy as np

Observation = Mapping[str, np.ndarray]
#: Gives a choice for each entry of input_actions.
Script = Callable[[Observation], tuple[int, ...]]

#: The choice of an axis, such as left and right, by its direction.
AXIS = {0: 0, -1: 1, 1: 2}


def nearest(reading: np.ndarray, max_distance: float) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and velocities, in pixels, of what a NearestSensor2D sees."""
    rows = reading.reshape(-1, 5)
    rows = rows[rows[:, 0] > 0]
    return rows[:, 1:3] * max_distance, rows[:, 3:] * 500


def dodge_the_creeps() -> Script:
    """Takes the move that stays furthest from the creeps for a second, and likes the middle."""
    screen, times = np.array([480, 720]), np.arange(1, 11)[:, None] / 10

    def play(obs: Observation) -> tuple[int, ...]:
        here, rows = 720 * obs["player"][:2], obs["res://mob.tscn"].reshape(-1, 7)
        rows = rows[rows[:, 0] > 0]
        # Motion is the way in a step of 0.1 s, in units of 0.12 of the range.
        offsets, velocities = 720 * rows[:, 1:3], 720 * 1.2 * rows[:, 5:]
        creeps = here + offsets[:, None] + velocities[:, None] * times

        def worth(move: tuple[int, ...], seconds: float) -> float:
            velocity = 400 * np.array(move) / max(1, np.hypot(*move))
            path = np.clip(here + velocity * np.minimum(times, seconds), 0, screen)
            gaps = np.linalg.norm(creeps - path, axis=2) + 40 * times[:, 0]
            return float(gaps.min(initial=150) - 0.15 * np.linalg.norm(path[-1] - screen / 2))

        moves = itertools.product(AXIS, AXIS)
        best = max(moves, key=lambda move: max(worth(move, held) for held in (0.1, 0.3, 0.5)))
        return tuple(AXIS[direction] for direction in best)

    return play


def orchard() -> Script:
    """Runs under the lowest apple that it can still catch, and jumps at a barrel that is near."""

    def play(obs: Observation) -> tuple[int, ...]:
        apples = zip(*nearest(obs["NearestApples"], 300), strict=True)
        reachable = [(y, x) for (x, y), fall in apples if abs(x) - 24 < 260 * (20 - y) / fall[1]]
        goal = max(reachable)[1] if reachable else 320 - 640 * obs["position"][0]
        move = int(np.sign(goal)) if abs(goal) > 15 else 0
        for (x, _), (speed, _) in zip(*nearest(obs["NearestBarrels"], 300), strict=True):
            if x * speed < 0 and abs(x) < 30 + 0.25 * abs(speed - 260 * move):
                return AXIS[int(np.sign(x))], 1
            if x * speed > 0 and abs(x) < 80 and move * x > 0:
                move = 0
        return AXIS[move], 0

    return play


def platformer() -> Script:
    """Runs and jumps twice, over and over, and turns round when it is stuck."""
    past: list[float] = []
    direction = 1

    def play(obs: Observation) -> tuple[int, ...]:
        nonlocal direction
        past.append(800 * float(obs["player"][0]))
        if len(past) > 20 and np.ptp(past[-20:]) < 30:
            direction = -direction
            past.clear()
        return int(len(past) % 12 in (1, 2, 3, 5, 6, 7)), AXIS[direction], len(past) % 2

    return play


SCRIPTS = {"dodge": dodge_the_creeps, "orchard": orchard, "platformer": platformer}
