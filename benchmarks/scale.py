"""How training speeds up with more cores. It needs Linux.

python benchmarks/scale.py GAME --cores 2 4 8 16 [FLAG...]

Other flags go to `gdrl train`, as `--set device=cuda` does. The goal is the lowest of the last
returns in training. The seconds are those of training, after discovery and the start.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

from harness import Curve, first_at, learning_curve, train_for


def curve_on(cores: list[int], seconds: float, *flags: object) -> Curve:
    os.sched_setaffinity(0, cores)
    with tempfile.TemporaryDirectory() as run:
        train_for(seconds, Path(run), *flags)
        return learning_curve(run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("game", type=Path)
    parser.add_argument("--cores", type=int, nargs="+", required=True)
    parser.add_argument("--seconds", type=float, default=120)
    (asked, flags), usable = parser.parse_known_args(), sorted(os.sched_getaffinity(0))
    if max(asked.cores) > len(usable):
        parser.error(f"this machine has {len(usable)} cores")
    curves = {n: curve_on(usable[:n], asked.seconds, asked.game, *flags) for n in asked.cores}
    goal = min(curve[-1]["episode_return"] for curve in curves.values())
    for cores, curve in curves.items():
        last, reached = curve[-1], first_at(goal, curve)
        print(
            f"{cores:>3} cores: {last['step'] / last['seconds']:,.0f} steps a second, a return of "
            f"{goal:.3g} after {reached['seconds']:.0f} s, and {last['episode_return']:.3g} at last"
        )


if __name__ == "__main__":
    main()
