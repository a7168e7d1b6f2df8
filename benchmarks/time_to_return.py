"""The time and the steps from `gdrl train`, with no config, to a fixed return on a suite of games.

python benchmarks/time_to_return.py --beside PYTHON --examples FOLDER

PYTHON has another checkout of gdrl, which takes turns with this one. Each builds the games with its
own addon. FOLDER is `examples` of Godot RL Agents' examples. Without it, those games are left out.
"""

from __future__ import annotations

import argparse
import shutil
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import Attempt, gdrl, train_until

from gdrl.engine_plugin.godot import export


@dataclass(frozen=True)
class Task:
    goal: float
    is_our_example: bool = True
    flags: tuple[str, ...] = ()
    #: A file of the game, a text in it, and what replaces that.
    edit: tuple[str, str, str] | None = None


SUITE = {
    "chase": Task(5),
    "platformer": Task(8),
    "maze": Task(0.75),
    # No policy without a memory can play it.
    "recall": Task(0.9, flags=("--set", "algorithm=recurrent_ppo")),
    "BallChase": Task(250, is_our_example=False),
    "JumperHard": Task(500, is_our_example=False),
    # With its own time limit of an hour, only the planes that crash would ever report a return.
    "FlyBy": Task(
        400, is_our_example=False, edit=("Plane.tscn", "reset_after = 200000", "reset_after = 1000")
    ),
}


def build(python: str, name: str, examples: Path, folder: Path) -> Path:
    project, program = folder / name, folder / (name + export.build_suffix())
    if not program.exists():
        if SUITE[name].is_our_example:
            gdrl("new", project, "--example", name, python=python)
        else:
            shutil.copytree(examples / name, project)
            gdrl("addon", "install", project, python=python)
        if edit := SUITE[name].edit:
            file, old, new = project / edit[0], edit[1].encode(), edit[2].encode()
            file.write_bytes(file.read_bytes().replace(old, new))
        gdrl("build", project, "-o", program, python=python)
    return program


def summary(attempts: list[Attempt]) -> str:
    seconds, steps = ([getattr(one, part) for one in attempts] for part in ("seconds", "steps"))
    missed = sum(not one.has_reached for one in attempts)
    shortfall = f", of which {missed} stopped short of the goal" if missed else ""
    return (
        f"{statistics.median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f}), "
        f"{statistics.median(steps):,.0f} steps ({min(steps):,} to {max(steps):,}){shortfall}"
    )


def measure(name: str, pythons: list[str], folder: Path, asked: argparse.Namespace) -> float:
    """Prints each side's result, and returns the last side's median time over the first's."""
    task, sides = SUITE[name], list(enumerate(pythons))
    builds = [build(python, name, asked.examples, folder / str(side)) for side, python in sides]
    attempts: list[list[Attempt]] = [[] for _ in sides]
    for seed in range(asked.seeds):
        # Each side goes first in turn, so that a drift in the machine's speed favours neither.
        for side, python in sides[:: 1 if seed % 2 else -1]:
            flags = "--env-path", builds[side], "--seed", seed, *task.flags
            attempts[side].append(train_until(task.goal, asked.seconds, *flags, python=python))
    for label, own in zip(("this", "the other"), attempts, strict=False):
        print(f"{name} to {task.goal}, {label}: {summary(own)}", flush=True)
    medians = [statistics.median(one.seconds for one in own) for own in attempts]
    return medians[-1] / medians[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help=f"some of {', '.join(SUITE)}")
    parser.add_argument("--beside", metavar="PYTHON")
    parser.add_argument("--examples", type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=180, help="when a run is given up")
    parser.add_argument("--builds", type=Path, help="keeps the builds here for the next time")
    asked = parser.parse_args()
    games = asked.games or [name for name in SUITE if asked.examples or SUITE[name].is_our_example]
    pythons = [sys.executable, *filter(None, [asked.beside])]
    with tempfile.TemporaryDirectory() as scratch:
        ratios = {
            game: measure(game, pythons, asked.builds or Path(scratch), asked) for game in games
        }
    if asked.beside:
        for name, ratio in (
            ratios | {"Geometric mean": statistics.geometric_mean(ratios.values())}
        ).items():
            print(f"{name}: {ratio:.2f} times as soon")


if __name__ == "__main__":
    main()
