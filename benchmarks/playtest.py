"""How fast a playtest replays, and how much more of a game it reaches than random play does.

python benchmarks/playtest.py GAME...

Each GAME is a Godot project. Replay is timed beside the same level with no addon, both with no
input. Random play makes the search's own moves for the same time, always from the start.
"""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import functools
import os
import random
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import Future
from pathlib import Path

import harness

from gdrl.bridge.fleet import usable_cores
from gdrl.bridge.process import staging, user_data
from gdrl.bridge.process.godot import find_editor, import_if_needed
from gdrl.training.config.bot import Description
from gdrl.training.config.schema import Config, EnvConfig
from gdrl.training.playtest import explorer, preparation, routes
from gdrl.training.playtest.rollouts import Journal, Rollout
from gdrl.training.playtest.search import Progress, Search
from gdrl.training.playtest.target import Target
from gdrl.training.playtest.triage import Triage
from gdrl.training.playtest.workers import Workers

TICKS, ROUNDS = 6000, 3


def replay_speed(workers: Workers, progress: Progress, is_watched: bool) -> float:
    """The fresh start counts too."""
    moves, began = [*progress.start, *routes.wait(TICKS)], time.perf_counter()
    known, watched = ([], moves) if is_watched else (moves, routes.wait(1))
    (journal,) = workers.play([Rollout(progress.setup, 0, known, watched)])
    return journal.ticks / (time.perf_counter() - began)


def speed_alone(project: Path, scene: str, rate: int) -> float:
    """The launch is taken off."""
    seconds = []
    command = [find_editor(), "--path", project, "--scene", scene, "--headless"]
    with tempfile.TemporaryDirectory() as home:
        for ticks in 1, 2 * TICKS + 1:
            began = time.perf_counter()
            more = ["--disable-render-loop", "--fixed-fps", str(rate), "--quit-after", str(ticks)]
            variables = {**os.environ, **user_data.variables(Path(home))}
            subprocess.run([*command, *more], check=True, capture_output=True, env=variables)
            seconds.append(time.perf_counter() - began)
    return 2 * TICKS / (seconds[1] - seconds[0])


def places_by_search(workers: Workers, progress: Progress, seconds: float) -> int:
    deadline, triage = time.monotonic() + seconds, Triage(progress, workers)
    for journal in Search(progress, 0, (), "").journals(
        workers, lambda: time.monotonic() < deadline
    ):
        list(triage.examine(journal))
    return progress.coverage.places


def places_by_chance(workers: Workers, searched: Progress, seconds: float) -> int:
    """A round lasts until a reload, or a minute. Neither side counts what is beyond a fence."""
    setup, rng, deadline = searched.setup, random.Random(0), time.monotonic() + seconds
    coverage = Progress.begin(setup, [], []).coverage
    for name, level in searched.coverage.levels.items():
        coverage.levels[name] = dataclasses.replace(level, visits=Counter())
    options = searched.watching() | {"stops_early": True}

    def start() -> Future[list[Journal]]:
        bursts = (explorer.burst(rng, setup, setup.ticks(10) // setup.step) for _ in range(6))
        moves = [move for burst in bursts for move in burst]
        return workers.start(Rollout(setup, rng.randrange(99), searched.start, moves, (), options))

    under_way = [start() for _ in range(2 * workers.count)]
    while time.monotonic() < deadline:
        under_way.append(start())
        coverage.add(under_way.pop(0).result()[0], setup)
    return coverage.places


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, nargs="+", metavar="GAME")
    parser.add_argument("--minutes", type=float, default=5, help="for each side, or 0 for none")
    parser.add_argument("--instances", type=int, default=usable_cores())
    parser.add_argument("--scene", help="the level whose replay is timed, if any")
    asked = parser.parse_args()
    for game in asked.games:
        target = Target.of(Config(env=EnvConfig(path=str(game))), asked.instances)
        with contextlib.closing(Workers(target.game, target.options)) as workers:
            progress = preparation.prepare(target.staged, target.options, Description(), workers, 0)
            if asked.scene:
                plain = staging.staged_copy(game, "alone")
                import_if_needed(find_editor(), plain)
                measures = {
                    "alone": functools.partial(speed_alone, plain, asked.scene, workers.tick_rate),
                    "replay": functools.partial(replay_speed, workers, progress, False),
                    "watched": functools.partial(replay_speed, workers, progress, True),
                }
                speeds = harness.in_turns(measures, ROUNDS)
                for name in "replay", "watched":
                    print(f"{game.name}: {name} at {speeds[name] / speeds['alone']:.0%} of alone")
            if asked.minutes:
                found = places_by_search(workers, progress, 60 * asked.minutes)
                chance = places_by_chance(workers, progress, 60 * asked.minutes)
                ratio = found / max(chance, 1)
                print(
                    f"{game.name}: {found:,} places against {chance:,}, {ratio:.1f} times",
                    flush=True,
                )


if __name__ == "__main__":
    main()
