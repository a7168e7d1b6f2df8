"""How much sooner this gdrl learns than another, with no config.

python benchmarks/beside.py PYTHON GAME...

PYTHON has the other gdrl. Both train for the same time. The goal is the lower of their last returns
in training, and each side is timed until it first has that. Then their policies are scored.

A GAME is a project or a scene. One with a written agent gets each side's own addon. In one with
none, our addon's bot is the agent of both sides, so the other gdrl need not know about such games.
"""

from __future__ import annotations

import argparse
import json
import logging
import os
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from harness import Curve, first_at, gdrl, learning_curve, mean_return, train_for

from gdrl.bridge.process import staging
from gdrl.engine_plugin.godot import addon, staged
from gdrl.training.config.sources import read_bot


@dataclass(frozen=True)
class Side:
    python: str
    #: The flags that name the game and its agent.
    game: list[object]
    variables: dict[str, str] = field(default_factory=dict)


def sides_for(game: Path, other: str, folder: Path) -> tuple[Side, Side]:
    project = staged.project_at(game) or game
    if staged.has_sync(project):

        def with_own_addon(python: str, copy: Path) -> Side:
            addon.copy_files(project, copy)
            gdrl("addon", "install", copy, python=python)
            return Side(python, ["--env-path", copy / game.relative_to(project)])

        return with_own_addon(sys.executable, folder / "a"), with_own_addon(other, folder / "b")
    gdrl("discover", game, "-o", bot := folder / "bot.yaml")
    _, copy = staging.ready_to_run(staged.with_addon(project))
    variables = {"GDRL_BOT": json.dumps(read_bot(bot).model_dump())}
    ours = Side(sys.executable, ["--env-path", game, "--set", f"env.bot={bot}"])
    return ours, Side(other, ["--env-path", copy], variables)


def measure(
    side: Side, judge: Side, seed: int, cores: list[int], asked: argparse.Namespace
) -> tuple[Curve, float]:
    """Gives the curve of training, and the mean return of the exported policy."""
    if cores and sys.platform == "linux":
        os.sched_setaffinity(0, cores)
    os.environ.update(side.variables)
    with tempfile.TemporaryDirectory() as run:
        train_for(60 * asked.minutes, Path(run), *side.game, "--seed", seed, python=side.python)
        score = mean_return(Path(run, "policy.onnx"), asked.episodes, *judge.game)
        return learning_curve(run), score


def ratios(ours: Curve, theirs: Curve) -> dict[str, float]:
    goal = min(own[-1]["episode_return"] for own in (ours, theirs))
    we, they = first_at(goal, ours), first_at(goal, theirs)
    speed, their_speed = (own[-1]["step"] / own[-1]["seconds"] for own in (ours, theirs))
    return {
        "steps a second": speed / their_speed,
        "samples to the goal": we["step"] / they["step"],
        "time to the goal": we["seconds"] / they["seconds"],
    }


def compare(sides: tuple[Side, Side], seed: int, asked: argparse.Namespace) -> dict[str, float]:
    cores = sorted(os.sched_getaffinity(0)) if asked.at_once and sys.platform == "linux" else []
    half = len(cores) // 2
    with ProcessPoolExecutor(2 if half else 1, max_tasks_per_child=1) as processes:
        jobs = [
            processes.submit(measure, side, sides[0], seed, cores[at * half :][:half], asked)
            for at, side in enumerate(sides)
        ]
    results = [job.result() for job in jobs]
    found = ratios(*(curve for curve, _ in results))
    ends = (f"{score:.3g} after {curve[-1]['step']:,}" for curve, score in results)
    listed = ", ".join(f"{name} {ratio:.2f}" for name, ratio in found.items())
    print(f"  Seed {seed}: {' against '.join(ends)} steps; {listed}", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("games", type=Path, nargs="+", metavar="GAME")
    parser.add_argument("--minutes", type=float, default=5, help="at most 5")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--at-once", action="store_true", help="on half of the cores each (Linux)")
    asked, found = parser.parse_args(), []
    if asked.minutes > 5:
        parser.error("a game with no agent stops training after five minutes")
    logging.getLogger("gdrl").setLevel(logging.ERROR)
    for game in asked.games:
        print(game, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            sides = sides_for(game.absolute(), asked.python, Path(folder))
            found += [compare(sides, seed, asked) for seed in range(asked.seeds)]
    for name in found[0]:
        mean = statistics.geometric_mean(own[name] for own in found)
        print(f"Geometric mean, {name}: {mean:.2f}")


if __name__ == "__main__":
    main()
