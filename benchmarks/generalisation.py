"""Trains `maze` on few and on many levels, and plots success on those and on unseen ones."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import numpy as np
from harness import gdrl, metrics
from matplotlib.figure import Figure

COUNTS = (4, 16, 64, 256, 4096)


def success(levels: int, seed: int) -> list[float]:
    with tempfile.TemporaryDirectory() as run:
        sets = [f"--set=levels.train=0-{levels - 1}", "--set=levels.evaluate_steps=1e9"]
        gdrl("train", "--example", "maze", "--run-dir", run, "--seed", seed, *sets)
        last = metrics(run)[-1]
    result = [last[f"eval/{name}/stats/success"] for name in ("train", "test")]
    print(f"{levels} levels, seed {seed}: train {result[0]:.0%}, test {result[1]:.0%}", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--output", type=Path, default=Path("docs", "generalisation.png"))
    asked = parser.parse_args()
    results = 100 * np.array([[success(n, seed) for seed in range(asked.seeds)] for n in COUNTS])
    figure = Figure(figsize=(6.5, 3.6), dpi=110, layout="constrained")
    panel = figure.subplots()
    for index, label in enumerate(("levels trained on", "100 unseen levels")):
        own = results[..., index]
        panel.plot(COUNTS, own.mean(1), marker="o", label=label)
        panel.fill_between(COUNTS, own.min(1), own.max(1), alpha=0.2)
    panel.set(xscale="log", xlabel="levels in the train set", ylabel="success, %", ylim=(0, 103))
    panel.set_xticks(COUNTS, map(str, COUNTS))
    panel.set_title(f"maze, PPO: mean and range of {asked.seeds} seeds")
    panel.minorticks_off()
    panel.legend(frameon=False, loc="lower right")
    panel.grid(alpha=0.3)
    panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(asked.output)


if __name__ == "__main__":
    main()
