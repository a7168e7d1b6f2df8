"""Trains `chase` while a game is killed or frozen every 20 s, and watches for leaks.

python benchmarks/soak.py [--minutes 20]
"""

from __future__ import annotations

import argparse
import itertools
import json
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

import harness
import psutil

from gdrl.envs import catalog

EVERY_SECONDS = 20


def soak(trainer: psutil.Popen, build: Path, minutes: float) -> set[psutil.Process]:
    """Returns every process that the trainer was seen to have."""
    seen, rng = set(), random.Random(0)
    print("minute  harms  MB  descriptors  threads  processes")
    rounds = range(1, round(minutes * 60 / EVERY_SECONDS) + 1)
    for count, harm in zip(rounds, itertools.cycle(["kill", "suspend"])):
        time.sleep(EVERY_SECONDS)
        children = trainer.children(recursive=True)
        seen.update(children)
        if count % 6 == 0:
            usage = trainer.memory_info().rss >> 20, trainer.num_fds(), trainer.num_threads()
            print(f"{count * EVERY_SECONDS / 60:6.0f} {count:6}", *usage, len(children), flush=True)
        getattr(rng.choice([game for game in children if game.exe() == str(build)]), harm)()
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    minutes, build = parser.parse_args().minutes, catalog.example("chase").runnable()
    gdrl = [sys.executable, "-m", "gdrl.cli"]
    with tempfile.TemporaryDirectory() as run, tempfile.TemporaryFile("w+") as output:
        job = ["--example", "chase", "--run-dir", run, "--timesteps", "1e9", "--instances", "2"]
        job += ["--set", "env.timeout=5"]
        with psutil.Popen([*gdrl, "train", *job], stdout=output, stderr=output) as trainer:
            try:
                seen = soak(trainer, build, minutes)
                time.sleep(10)
            finally:
                trainer.send_signal(signal.SIGINT)
        output.seek(0)
        last = harness.metrics(run)[-1]
        score = json.loads(harness.gdrl("eval", run, "--json"))
        print("restarts", output.read().count("It is restarted"))
    print("steps", last["step"], "episodes", last["episodes"], "lost", last["episodes_lost"])
    print("return", score["mean_return"])
    print("processes left", sum(process.is_running() for process in seen))


if __name__ == "__main__":
    main()
