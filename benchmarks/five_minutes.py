"""How far five minutes with no config take an ordinary game, between random and scripted play.

python benchmarks/five_minutes.py dodge PROJECT
python benchmarks/five_minutes.py orchard PROJECT/train.tscn
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
from pathlib import Path

from harness import mean_return, metrics, train_for
from scripted_players import SCRIPTS

from gdrl.bridge.pool import Pool
from gdrl.training.evaluation.evaluate import setup


def scripted(name: str, run: Path, episodes: int) -> float:
    """The mean return of that scripted player, in the game as the run has it."""
    _, config = setup(run, [])
    returns: list[float] = []
    with Pool(config.env.target(), config.pool_options(seed=config.seed)) as pool:
        (batch,), script, total = pool.reset(), SCRIPTS[name](), 0.0
        keys = [space.key for space in pool.spec.policies[0].actions]
        while len(returns) < episodes:
            choices = script({key: rows[0] for key, rows in batch.decisions.obs.items()})
            pool.send([{key: [choice] for key, choice in zip(keys, choices, strict=True)}])
            (batch,) = pool.receive()
            if batch.endings:
                returns.append(total + batch.endings.rewards[0])
                script, total = SCRIPTS[name](), 0.0
            total += batch.decisions.rewards[0]
    return statistics.mean(returns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=SCRIPTS)
    parser.add_argument("game", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=100)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = [Path(folder, str(seed)) for seed in range(asked.seeds)]
        for run in runs:
            train_for(300, run, asked.game, "--seed", run.name)
        low = mean_return(runs[0], asked.episodes, "--random")
        high = scripted(asked.name, runs[0], asked.episodes)
        print(f"Random play scores {low:.1f}, and the script {high:.1f}", flush=True)
        for run in runs:
            score, steps = mean_return(run, asked.episodes), metrics(run)[-1]["step"]
            share = (score - low) / (high - low)
            print(f"Seed {run.name}: {score:.1f} after {steps:,} steps, {share:.0%} of the way")


if __name__ == "__main__":
    main()
