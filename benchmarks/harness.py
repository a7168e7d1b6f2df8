"""What the benchmarks share: staging games, and taking measurements in turns."""

from __future__ import annotations

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gdrl.bridge.process.launcher import Game
from gdrl.engine_plugin.godot import addon, export
from gdrl.training.run.metrics import read

GAMES = Path(__file__).parent / "games"
#: The lines of a run's metrics that have a return.
Curve = list[dict[str, float]]


def gdrl(*words: object, python: str = sys.executable) -> str:
    command = [python, "-m", "gdrl.cli", *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def metrics(run: Path | str) -> list[dict[str, float]]:
    return list(read(Path(run, "metrics.jsonl")))


def learning_curve(run: Path | str) -> Curve:
    return [line for line in metrics(run) if "episode_return" in line]


def first_at(goal: float, curve: Curve) -> dict[str, float]:
    return next(line for line in curve if line["episode_return"] >= goal)


def mean_return(policy: Path, episodes: int, *flags: object) -> float:
    result = json.loads(gdrl("eval", policy, "--episodes", episodes, "--json", *flags))
    return float(result["mean_return"])


@dataclass(frozen=True)
class Attempt:
    seconds: float
    steps: int
    has_reached: bool


def train_until(
    goal: float, seconds: float, *flags: object, python: str = sys.executable
) -> Attempt:
    """Times `gdrl train` from the command until its metrics show that mean return."""
    with tempfile.TemporaryDirectory() as run:
        command = [python, "-m", "gdrl.cli", "train", "--run-dir", run, *map(str, flags)]
        began, lines, reached = time.perf_counter(), [], []
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as trainer:
            while trainer.poll() is None and not reached and time.perf_counter() - began < seconds:
                time.sleep(0.2)
                lines = metrics(run)
                reached = [line for line in lines if _has_reached(line, goal)]
            if trainer.returncode:
                raise subprocess.CalledProcessError(trainer.returncode, command)
            elapsed = time.perf_counter() - began
            trainer.terminate()
    steps = reached[0]["step"] if reached else max((line["step"] for line in lines), default=0)
    return Attempt(elapsed, int(steps), bool(reached))


def train_for(seconds: float, run: Path, *flags: object, python: str = sys.executable) -> None:
    """Stops `gdrl train` that long after the command, as Ctrl+C would."""
    command = [python, "-m", "gdrl.cli", "train", "--run-dir", run, "--timesteps", 10**9, *flags]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as trainer:
        try:
            trainer.wait(seconds)
        except subprocess.TimeoutExpired:
            trainer.terminate()


def _has_reached(line: Mapping[str, float], goal: float) -> bool:
    # The first episodes to end are the lucky short ones.
    return line["step"] >= 4096 and line.get("episode_return", goal - 1) >= goal


def stage(source: Path, project: Path) -> Path:
    addon.copy_files(source, project)
    addon.install(project)
    return project


def build(project: Path) -> Path:
    return export.build(project, project.with_name(project.name + export.build_suffix()))


def output_of(program: Path, seconds: float, **variables: str) -> str:
    command = [word for word in Game((str(program),)).command(60) if word != "--gdrl-fixed-fps"]
    variables = {**os.environ, **variables, "BENCHMARK_SECONDS": str(seconds)}
    return subprocess.check_output(command, env=variables, text=True, timeout=seconds * 20 + 60)


def numbers_in(output: str) -> dict[str, float]:
    """From lines of a name and a number."""
    pairs = re.findall(r"^(\w+) ([-+.\de]+) *$", output, re.M)
    return {name: float(number) for name, number in pairs}


def self_reported(program: Path, seconds: float, **variables: str) -> dict[str, float]:
    return numbers_in(output_of(program, seconds, **variables))


def alone(build: Path, seconds: float, **variables: str) -> float:
    return self_reported(build, seconds, **variables)["agent_steps_per_second"]


def stepping(env: Any, seconds: float) -> float:
    """Agent steps per second of a GameVecEnv that has been reset, under random actions."""
    actions = np.random.default_rng(0).uniform(-1, 1, (20, env.num_envs, *env.action_space.shape))
    steps, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < seconds:
        env.step(actions[steps % 20])
        steps += 1
    return float(steps * env.num_envs / elapsed)


def in_turns(measures: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Alternates, so that a busy moment of the machine touches every side. Gives medians."""
    samples: dict[str, list[float]] = {name: [] for name in measures}
    for _ in range(rounds):
        for name, measure in measures.items():
            samples[name].append(measure())
    medians = {name: statistics.median(values) for name, values in samples.items()}
    for name, values in samples.items():
        print(f"{name:<34}{medians[name]:>12,.0f}  ({min(values):,.0f} to {max(values):,.0f})")
    return medians
