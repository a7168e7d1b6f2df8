"""Agent steps per second through GameVecEnv, by the number of agents and of instances."""

from __future__ import annotations

import argparse
import contextlib
import os
import tempfile
from functools import partial
from pathlib import Path

import harness
import psutil

from gdrl.envs import catalog
from gdrl.wrappers.sb3 import GameVecEnv


def compare(build: Path, sizes: list[tuple[int, int]], seconds: float, rounds: int) -> None:
    """Each size is instances, and agents in each if the game is the no-op one."""
    with contextlib.ExitStack() as running:
        measures, me = {}, psutil.Process()
        for instances, agents in sizes:
            os.environ["BENCHMARK_AGENTS"] = str(agents)
            others, before = set(me.children()), me.memory_info().rss
            env = running.enter_context(GameVecEnv(build, instances=instances, seed=0))
            env.reset()
            harness.stepping(env, 0.2)
            games = sum(game.memory_info().rss for game in set(me.children()) - others)
            name = f"{build.stem}, {instances} x {agents} agents"
            ours = me.memory_info().rss - before
            print(f"{name}: games {games / 1e6:.0f} MB, Python {ours / 1e6:+.1f} MB")
            measures[name] = partial(harness.stepping, env, seconds)
        harness.in_turns(measures, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.5)
    parser.add_argument("--rounds", type=int, default=11)
    asked = parser.parse_args()
    turns = asked.seconds, asked.rounds
    with tempfile.TemporaryDirectory() as scratch:
        noop = harness.build(harness.stage(harness.GAMES / "noop", Path(scratch, "noop")))
        compare(noop, [(1, 16), (1, 256), (1, 4096)], *turns)
    compare(catalog.example("chase").runnable(), [(count, 16) for count in (1, 2, 8, 32)], *turns)


if __name__ == "__main__":
    main()
