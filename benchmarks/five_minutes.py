"""How far five minutes with no config take an ordinary game, between random and scripted play.

python benchmarks/five_minutes.py dodge PROJECT/train.tscn

The scene is that of a written agent, with its reward.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import gdrl, metrics
from scripted_players import SCRIPTS

from gdrl.wrappers.gym import GameEnv


def played(name: str, scene: Path, episodes: int, is_scripted: bool) -> float:
    """The mean return of that game's scripted player, or of random play."""
    returns = []
    with GameEnv(scene, seed=1000) as env:
        env.action_space.seed(0)
        for _ in range(episodes):
            (obs, _), script, total, is_over = env.reset(), SCRIPTS[name](), 0.0, False
            while not is_over:
                action = env.action_space.sample()
                if is_scripted:
                    action = dict(zip(action, map(np.array, script(obs)), strict=True))
                obs, reward, terminated, truncated, _ = env.step(action)
                total, is_over = total + float(reward), terminated or truncated
            returns.append(total)
    return statistics.mean(returns)


def trained(scene: Path, seed: int, seconds: float, episodes: int) -> tuple[float, int]:
    """The mean return of the exported policy, and the steps. The time counts from the command."""
    with tempfile.TemporaryDirectory() as run:
        flags = ["--env-path", str(scene), "--seed", str(seed), "--run-dir", run]
        command = [sys.executable, "-m", "gdrl.cli", "train", *flags]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as trainer:
            try:
                trainer.wait(seconds)
            except subprocess.TimeoutExpired:
                trainer.terminate()
        score = json.loads(gdrl("eval", run, "--episodes", episodes, "--json"))
        return score["mean_return"], int(metrics(run)[-1]["step"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=SCRIPTS)
    parser.add_argument("scene", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--episodes", type=int, default=100)
    asked = parser.parse_args()
    low, high = (played(asked.game, asked.scene, asked.episodes, own) for own in (False, True))
    print(f"Random play scores {low:.1f}, and the script {high:.1f}", flush=True)
    for seed in range(asked.seeds):
        score, steps = trained(asked.scene, seed, asked.seconds, asked.episodes)
        share = (score - low) / (high - low)
        print(f"Seed {seed}: {score:.1f} after {steps:,} steps, {share:.0%} of the way", flush=True)


if __name__ == "__main__":
    main()
