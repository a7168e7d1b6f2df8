"""How far each example gets with its own config, and how soon, on three seeds.

With --beside, another installation of gdrl trains its own copy of the example in turns with this
one, so that the two can be compared on a machine whose speed drifts.
"""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import tempfile
import time

from harness import gdrl, metrics

#: How the examples with two sides are scored: each side against random play.
EVALUATIONS = {
    "tag": [["--random", "runner"], ["--random", "tagger"]],
    "tictactoe": [["--random-team", "1", "--episodes", "5000"]],
}


def measure(python: str, name: str, seed: int, settings: list[str]) -> float:
    """Trains and scores once, prints the result, and returns the seconds that the command took."""
    with tempfile.TemporaryDirectory() as run:
        began = time.perf_counter()
        job = ["--example", name, "--seed", seed, "--run-dir", run, *settings]
        advice = gdrl("train", *job, python=python).partition("Advice:")[2].partition("Next:")[0]
        seconds, lines = time.perf_counter() - began, metrics(run)
        scored = [line for line in lines if "episode_return" in line]
        first, last = scored[0]["episode_return"], scored[-1]["episode_return"]
        half = next(line for line in scored if line["episode_return"] >= (first + last) / 2)
        print(
            f"{name}, seed {seed}, {python}: {seconds:.0f} s, of which {lines[-1]['seconds']:.0f} "
            f"training. Return {first:.2f} to {last:.2f}, half way at {half['seconds']:.1f} s."
            + advice.rstrip()
        )
        for flags in EVALUATIONS.get(name, [[]]):
            score = json.loads(
                gdrl("eval", run, "--episodes", 200, *flags, "--json", python=python)
            )
            for policy, own in score.get("policies", {"": score}).items():
                if policy not in flags:
                    print(f"  {policy} scores {own['mean_return']:.2f}, {own['stats']}", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="*", default=["chase", "platformer", "lookout"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], help="passed to gdrl train")
    parser.add_argument("--beside", metavar="PYTHON", help="a Python that has another gdrl")
    asked = parser.parse_args()
    pythons = [sys.executable, *filter(None, [asked.beside])]
    settings = [f"--set={setting}" for setting in asked.set]
    for name in asked.examples:
        for python in pythons:  # This exports the example, which is no part of training.
            gdrl("bench", "--example", name, "--seconds", 0.1, python=python)
        rounds = [
            [measure(python, name, seed, settings) for python in pythons]
            for seed in range(asked.seeds)
        ]
        if asked.beside:
            ratio = statistics.median(ours / theirs for ours, theirs in rounds)
            print(f"{name} takes {ratio:.2f} of the other's time", flush=True)


if __name__ == "__main__":
    main()
