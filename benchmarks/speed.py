"""Agent steps per second through GameVecEnv, beside the game alone and Godot RL Agents."""

from __future__ import annotations

import argparse
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import harness
import numpy as np

from gdrl.envs import catalog
from gdrl.wrappers.sb3 import GameVecEnv

first_observations: list[float] = []


def through_gdrl(build: Path, seconds: float) -> float:
    launched = time.perf_counter()
    with GameVecEnv(build, seed=0) as env:
        env.reset()
        first_observations.append(time.perf_counter() - launched)
        actions = np.random.default_rng(0).uniform(-1, 1, (1000, env.num_envs, 2))
        steps, began = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - began) < seconds:
            env.step(actions[steps % 1000])
            steps += 1
        return steps * env.num_envs / elapsed


def alone(build: Path, seconds: float) -> float:
    return harness.self_reported(build, seconds)["agent_steps_per_second"]


def through_incumbent(python: Path, build: Path, seconds: float) -> float:
    driver = Path(__file__).with_name("incumbent.py")
    output = subprocess.check_output([python, driver, build, str(seconds)], text=True, timeout=300)
    return float(output.split("agent_steps_per_second")[1].split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--incumbent-python", type=Path, help="a Python that has godot-rl")
    parser.add_argument("--incumbent-build", type=Path, help="games/noop, with that addon")
    asked = parser.parse_args()
    sources = {"noop": harness.GAMES / "noop", "chase": catalog.example("chase").folder}
    with tempfile.TemporaryDirectory() as scratch:
        measures = {}
        for name, source in sources.items():
            bridged = harness.build(harness.stage(source, Path(scratch, name)))
            bare = harness.without_bridge(harness.stage(source, Path(scratch, f"{name}_alone")))
            measures[f"{name}, gdrl"] = partial(through_gdrl, bridged, asked.seconds)
            measures[f"{name}, alone"] = partial(alone, harness.build(bare), asked.seconds)
        if asked.incumbent_python and asked.incumbent_build:
            theirs = asked.incumbent_python, asked.incumbent_build, asked.seconds
            measures["noop, Godot RL Agents"] = partial(through_incumbent, *theirs)
        speeds = harness.in_turns(measures, asked.rounds)
    print(f"chase: {speeds['chase, gdrl'] / speeds['chase, alone']:.0%} of the game alone")
    if incumbent := speeds.get("noop, Godot RL Agents"):
        print(f"noop: {speeds['noop, gdrl'] / incumbent:.1f} times Godot RL Agents")
    typical, worst = statistics.median(first_observations), max(first_observations)
    print(f"first observation: {typical:.2f} s after launch, at worst {worst:.2f} s")


if __name__ == "__main__":
    main()
