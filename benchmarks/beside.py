"""How much sooner this gdrl learns than another, with no config and on all cores.

python benchmarks/beside.py PYTHON GAME...

PYTHON has the other gdrl. Both train for the same time, in turns. The goal is the lower of their
last scores in training, and each side is timed until it first has that.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile

from harness import gdrl, metrics

Curve = list[dict[str, float]]


def curve(python: str, game: str, minutes: float, seed: int) -> Curve:
    with tempfile.TemporaryDirectory() as run:
        gdrl("train", game, "--minutes", minutes, "--seed", seed, "--run-dir", run, python=python)
        return [line for line in metrics(run) if "episode_return" in line]


def ratios(ours: Curve, theirs: Curve) -> dict[str, float]:
    goal = min(own[-1]["episode_return"] for own in (ours, theirs))
    we, they = (next(at for at in own if at["episode_return"] >= goal) for own in (ours, theirs))
    speed, their_speed = (own[-1]["step"] / own[-1]["seconds"] for own in (ours, theirs))
    return {
        "steps a second": speed / their_speed,
        "samples to the goal": we["step"] / they["step"],
        "time to the goal": we["seconds"] / they["seconds"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("games", nargs="+", metavar="GAME")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seeds", type=int, default=3)
    asked, found = parser.parse_args(), []
    for game in asked.games:
        for seed in range(asked.seeds):
            curves = [
                curve(own, game, asked.minutes, seed) for own in (sys.executable, asked.python)
            ]
            found.append(ratios(*curves))
            ends = (f"{own[-1]['episode_return']:.3g} after {own[-1]['step']:,}" for own in curves)
            listed = ", ".join(f"{name} {ratio:.2f}" for name, ratio in found[-1].items())
            print(f"{game}, seed {seed}: {' against '.join(ends)} steps; {listed}", flush=True)
    for name in found[0]:
        print(
            f"Geometric mean, {name}: {statistics.geometric_mean(own[name] for own in found):.2f}"
        )


if __name__ == "__main__":
    main()
