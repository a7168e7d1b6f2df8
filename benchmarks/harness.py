"""What the benchmarks share: staging games, and taking measurements in turns."""

from __future__ import annotations

import os
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from gdrl.bridge.launcher import Game
from gdrl.engine_plugin.godot import addon, export
from gdrl.training.metrics import read

GAMES = Path(__file__).parent / "games"


def gdrl(*words: object) -> str:
    command = [sys.executable, "-m", "gdrl.cli", *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def metrics(run: Path | str) -> list[dict[str, float]]:
    return list(read(Path(run, "metrics.jsonl")))


def stage(source: Path, project: Path) -> Path:
    addon.copy_files(source, project)
    addon.install(project)
    return project


def build(project: Path) -> Path:
    return export.build(project, project.with_name(project.name + export.build_suffix()))


def without_bridge(project: Path) -> Path:
    """Swaps the Sync node's script for one that plays at random."""
    shutil.copyfile(GAMES / "alone.gd", project / "alone.gd")
    scene = project / "main.tscn"
    scene.write_text(scene.read_text().replace("addons/gdrl/sync.gd", "alone.gd"))
    return project


def output_of(program: Path, seconds: float, **variables: str) -> str:
    command = [word for word in Game((str(program),)).command(60) if word != "--gdrl-fixed-fps"]
    variables = {**os.environ, **variables, "BENCHMARK_SECONDS": str(seconds)}
    return subprocess.check_output(command, env=variables, text=True, timeout=seconds * 20 + 60)


def self_reported(program: Path, seconds: float, **variables: str) -> dict[str, float]:
    """Runs a game that prints lines of a name and a number."""
    pairs = re.findall(r"^(\w+) ([-+.\de]+)$", output_of(program, seconds, **variables), re.M)
    return {name: float(number) for name, number in pairs}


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
