"""Groups, curiosity, GAIL and the novelty bonus, on the test games that need them.

python benchmarks/signals.py [PART...]
"""

from __future__ import annotations

import argparse
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import build, gdrl, metrics, stage

LAB = Path(__file__).parents[1] / "tests" / "games" / "lab"
RESCUE = "--param=case=rescue --param=agents=16 --timesteps=2e4"
LABYRINTH = "--param=case=labyrinth --param=agents=32 --timesteps=1e5"
Q_LAMBDA = "--param=case=labyrinth --param=agents=16 --timesteps=4e4 --set=algorithm=q_lambda"
GAIL_ALONE = "--set=gail.game_weight=0 --set=demos.epochs=0 --demos=DEMOS"
#: By part: each side's flags.
PARTS = {
    "groups": {"plain": f"{RESCUE} --param=plain=true", "group": RESCUE},
    "curiosity": {"plain": LABYRINTH, "curiosity": f"{LABYRINTH} --set=curiosity=true"},
    "novelty": {
        "none": f"{Q_LAMBDA} --set=hyperparameters.novelty_bonus=0",
        "by default": Q_LAMBDA,
    },
    "pictures": {
        "plain": f"{LABYRINTH} --param=picture=true",
        "curiosity": f"{LABYRINTH} --param=picture=true --set=curiosity=true",
    },
    "gail": {
        "alone": f"{LABYRINTH} {GAIL_ALONE}",
        "alone, with a way to quit": f"{LABYRINTH} {GAIL_ALONE} --param=can_quit=true",
    },
}


def trained(lab: Path, flags: str, seed: int) -> dict[str, float]:
    """Gives the last line of a run's metrics."""
    with tempfile.TemporaryDirectory() as scratch:
        game = ["--env-path", lab, "--set=env.action_repeat=1", "--seed", seed]
        run, demos = Path(scratch, "run"), str(Path(scratch, "demos"))
        if "DEMOS" in flags:
            params = [word for word in flags.split() if word.startswith("--param")]
            gdrl("record", *game, *params, "--param=agents=1", "--episodes", 5, "-o", demos)
        own = [word.replace("DEMOS", demos) for word in flags.split()]
        gdrl("train", *game, *own, "--instances", 1, "--run-dir", run)
        return metrics(run)[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, default=3)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as cores:
        lab = build(stage(LAB, Path(scratch, "lab")))
        runs = {
            f"{part}, {side}": [cores.submit(trained, lab, flags, s) for s in range(asked.seeds)]
            for part in asked.parts
            for side, flags in PARTS[part].items()
        }
        for name, seeds in runs.items():
            lines = [seed.result() for seed in seeds]
            shares = (line.get("stats/opened", line.get("stats/success")) for line in lines)
            print(f"{name:<40}", "  ".join(f"{share:4.0%}" for share in shares), flush=True)


if __name__ == "__main__":
    main()
