"""What `gdrl train GAME` gives with no flag: the game's own score, by the bot and by random play.

Each GAME is a Godot project with no agent. Several that train at once share the cores.
"""

from __future__ import annotations

import argparse
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness


def score(run: Path, episodes: int, *flags: str) -> str:
    result = json.loads(harness.gdrl("eval", run, "--episodes", episodes, "--json", *flags))
    interval = result["stat_intervals"]["score"]
    spread = "{:.3g} to {:.3g}".format(*interval) if interval else "always"
    return f"{result['stats']['score']:.3g} ({spread})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, nargs="+", metavar="GAME")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the runs are kept")
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--at-once", type=int, default=1)
    asked = parser.parse_args()

    def measure(game: Path) -> None:
        try:
            harness.gdrl("train", game, "--run-dir", run := asked.runs / game.name)
            chance, bot = (score(run, asked.episodes, *flags) for flags in (["--random"], []))
        except subprocess.CalledProcessError as failure:
            print(f"{game.name}: {failure.stderr[-1000:]}", flush=True)
            return
        steps = harness.metrics(run)[-1]["step"]
        print(f"{game.name}: {steps:,} steps, random play {chance}, bot {bot}", flush=True)

    with ThreadPoolExecutor(asked.at_once) as threads:
        list(threads.map(measure, asked.games))


if __name__ == "__main__":
    main()
