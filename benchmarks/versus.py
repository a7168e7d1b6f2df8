"""gdrl beside Godot RL Agents, in one run: agent steps per second, or seconds to a return.

OLD is a game exported with that tool's addon, and NEW the same after `gdrl addon install`.
ALONE is NEW with games/alone.gd as the script of its Sync node.
"""

from __future__ import annotations

import argparse
import itertools
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import harness


def theirs(python: Path, *words: object) -> dict[str, float]:
    command = [python, Path(__file__).with_name("incumbent.py"), *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=3600, check=True)
    return harness.numbers_in(done.stdout)


def their_speed(python: Path, build: Path, seconds: float) -> float:
    return theirs(python, "step", build, seconds)["agent_steps_per_second"]


def our_speed(build: Path, instances: int, seconds: float) -> float:
    from gdrl.wrappers.sb3 import GameVecEnv

    with GameVecEnv(build, instances=instances, seed=0) as env:
        env.reset()
        return harness.stepping(env, seconds)


def their_time(python: Path, way: str, build: Path, goal: float, seeds: Iterator[int]) -> float:
    began = time.time()
    result = theirs(python, way, build, next(seeds), goal)
    print(f"{way}: {result['reached_at'] - began:.1f} s, {result['steps']:,.0f} steps", flush=True)
    return result["reached_at"] - began


def our_time(build: Path, goal: float, seeds: Iterator[int]) -> float:
    attempt = harness.train_until(goal, 3600, "--env-path", build, "--seed", next(seeds))
    if not attempt.has_reached:
        raise SystemExit(f"gdrl did not reach {goal}.")
    print(f"gdrl: {attempt.seconds:.1f} s, {attempt.steps:,} steps", flush=True)
    return attempt.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="a Python that has godot-rl")
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--alone", type=Path)
    parser.add_argument("--reach", type=float, help="trains until this mean return")
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--rounds", type=int, help="7, or 3 seeds")
    asked = parser.parse_args()
    if asked.reach is None:
        measures = {
            "gdrl": partial(our_speed, asked.new, 1, asked.seconds),
            "Godot RL Agents": partial(their_speed, asked.python, asked.old, asked.seconds),
            "gdrl, two instances": partial(our_speed, asked.new, 2, asked.seconds),
        }
        if asked.alone:
            measures["alone"] = partial(harness.alone, asked.alone, asked.seconds)
    else:
        measures = {"gdrl": partial(our_time, asked.new, asked.reach, itertools.count())}
        for way in ("documented", "tuned"):
            job = asked.python, way, asked.old, asked.reach, itertools.count()
            measures[f"Godot RL Agents, {way}"] = partial(their_time, *job)
    medians = harness.in_turns(measures, asked.rounds or (7 if asked.reach is None else 3))
    ours = medians.pop("gdrl")
    for name, other in medians.items():
        print(f"gdrl / {name} = {ours / other:.2f}, and the reverse {other / ours:.2f}")


if __name__ == "__main__":
    main()
