"""What gdrl costs an ordinary game, which has one agent in each process.

python benchmarks/ordinary.py [PROJECT]

PROJECT has a train.tscn with its agent. Without it, the orchard example is used.
"""

from __future__ import annotations

import functools
import json
import re
import sys
import tempfile
import time
from pathlib import Path

from harness import GAMES, build, gdrl, in_turns, self_reported, stage

from gdrl.bridge.fleet import usable_cores
from gdrl.envs import catalog
from gdrl.wrappers.gym import GameEnv

SECONDS, ROUNDS = 3.0, 5


def prepared(source: Path, folder: Path) -> Path:
    """A build that opens on the agent's scene, and that plays by itself if it is asked to."""
    project = stage(source, folder / "game")
    (project / "alone.gd").write_bytes((GAMES / "ordinary_alone.gd").read_bytes())
    settings = (project / "project.godot").read_text(encoding="utf-8")
    settings = re.sub(r"run/main_scene=.*", 'run/main_scene="res://train.tscn"', settings)
    settings += '\n[autoload]\nAlone="*res://alone.gd"\n'
    (project / "project.godot").write_text(settings, encoding="utf-8")
    scene = (project / "train.tscn").read_text(encoding="utf-8")
    scene = scene.replace("reload_on_reset = true", "reload_on_reset = true\ncontrol_mode = 0")
    (project / "train.tscn").write_text(scene, encoding="utf-8")
    return build(project)


def steps(game: Path, instances: int) -> float:
    words = ["--env-path", game, "--instances", instances, "--seconds", SECONDS, "--json"]
    result = json.loads(gdrl("bench", *words))
    return float(result["agent_steps_per_second"] * instances / result["agents"])


def alone(game: Path, **variables: str) -> float:
    return self_reported(game, SECONDS, **variables)["steps_per_second"]


def microseconds_of_reset(game: Path) -> float:
    with GameEnv(game) as env:
        began = time.perf_counter()
        for _ in range(50):
            env.reset()
        return (time.perf_counter() - began) / 50 * 1e6


def main() -> None:
    source = Path(sys.argv[1]) if sys.argv[1:] else catalog.example("orchard").folder
    cores = usable_cores()
    with tempfile.TemporaryDirectory() as scratch:
        game = prepared(source, Path(scratch))
        counts = sorted({1, cores, 2 * cores, 4 * cores})
        print("Steps a second")
        speeds = in_turns(
            {
                "alone": functools.partial(alone, game),
                "alone, observing": functools.partial(alone, game, BENCHMARK_OBSERVE="1"),
                **{f"gdrl, {n} instance(s)": functools.partial(steps, game, n) for n in counts},
            },
            ROUNDS,
        )
        reload = in_turns({"microseconds of a reload": lambda: microseconds_of_reset(game)}, ROUNDS)
    for name, speed in speeds.items():
        print(f"{name:<34}{speed / speeds['alone']:>12.0%} of the game alone")
    fixed = 1e6 / speeds["gdrl, 1 instance(s)"] - 1e6 / speeds["alone, observing"]
    print(f"A step's fixed cost is {fixed:,.0f} microseconds.")
    print(f"A reload takes as long as {min(reload.values()) * speeds['alone'] / 1e6:.1f} steps.")


if __name__ == "__main__":
    main()
