"""How far each example gets with its own config, on three seeds, beside its first episodes."""

from __future__ import annotations

import argparse
import json
import tempfile
import time

from harness import gdrl, metrics

from gdrl.envs import catalog


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="*", default=["chase", "platformer", "lookout"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], help="passed to gdrl train")
    asked = parser.parse_args()
    for name in asked.examples:
        catalog.example(name).runnable()
        for seed in range(asked.seeds):
            with tempfile.TemporaryDirectory() as run:
                began = time.perf_counter()
                settings = [f"--set={setting}" for setting in asked.set]
                gdrl("train", "--example", name, "--seed", str(seed), "--run-dir", run, *settings)
                command_seconds = time.perf_counter() - began
                lines = metrics(run)
                score = json.loads(gdrl("eval", run, "--episodes", "200", "--json"))
            first = next(line for line in lines if "episode_return" in line)
            print(
                f"{name}, seed {seed}: {lines[-1]['seconds']:.0f} s of training "
                f"({command_seconds:.0f} s in all), return {first['episode_return']:.2f} to "
                f"{score['mean_return']:.2f}, {score['stats']}",
                flush=True,
            )


if __name__ == "__main__":
    main()
