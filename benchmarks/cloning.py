"""Steps and seconds until `maze` succeeds 90% of the time, with and without scripted demos."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from harness import gdrl, metrics

GOAL = 0.9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=100)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        demos = Path(scratch, "demos")
        expert = ["--param=expert=true", "--param=level={integers: [0, 9999]}"]
        gdrl("record", "--example", "maze", *expert, "--episodes", asked.episodes, "-o", demos)
        for seed in range(asked.seeds):
            for name, flags in (("from scratch", []), ("with demos", ["--demos", demos])):
                run = Path(scratch, f"{name}{seed}")
                job = ["--run-dir", run, "--seed", seed, "--timesteps", "6e4" if flags else "2e5"]
                gdrl("train", "--example", "maze", "--set=levels.evaluate_steps=1e9", *job, *flags)
                # The first episodes to end are the successes, since failures run out of time.
                settled = (line for line in metrics(run) if line["episodes"] >= 200)
                good = (line for line in settled if line.get("stats/success", 0) >= GOAL)
                line = next(good, None)
                result = (
                    f"{line['step']:,} steps, {line['seconds']:.0f} s" if line else "not reached"
                )
                print(f"seed {seed}, {name}: {result}", flush=True)


if __name__ == "__main__":
    main()
