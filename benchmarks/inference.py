"""What a 64x64 MLP (64 inputs, 2 actions) costs in an exported game.

It times one decision beside scalar loops, and then each tick of 200 bots at an action repeat of 8.
"""

from __future__ import annotations

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import harness

from gdrl.engine_plugin.godot import export


def frame_budget(game: Path, rounds: int = 7) -> None:
    ways = {"by default": {}, "all in one tick": {"BENCHMARK_ONE_TICK": "1"}}
    runs: dict[str, list[dict[str, float]]] = {way: [] for way in ways}
    for _ in range(rounds):
        for way, variables in ways.items():
            runs[way].append(harness.self_reported(game, 1, **variables))
    for way, own in runs.items():
        print(f"200 bots, {way}, in ms a tick:")
        for name in own[0]:
            times = [run[name] / 1000 for run in own]
            spread = f"{min(times):.2f} to {max(times):.2f}"
            print(f"  {name:<9}{statistics.median(times):6.2f}  ({spread})")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        noop = harness.stage(harness.GAMES / "noop", Path(scratch, "noop"))
        project = harness.stage(harness.GAMES / "mlp", Path(scratch, "mlp"))
        bots = harness.stage(harness.GAMES / "bots", Path(scratch, "bots"))
        train = ["train", "--env-path", noop, "--timesteps", 1, "--set=env.action_repeat=8"]
        harness.gdrl(*train, "--run-dir", Path(scratch, "run"))
        as_set = ["--set=algorithm=q_lambda", "--set=hyperparameters.policy_kwargs.sets.obs=8"]
        harness.gdrl(*train, *as_set, "--run-dir", Path(scratch, "sets"))
        shutil.copy(Path(scratch, "sets", "policy.onnx"), project / "sets.onnx")
        for game in (project, bots):
            shutil.copy(Path(scratch, "run", "policy.onnx"), game)
            shutil.copy(noop / "agent.gd", game)
        for kind in ("release", "debug"):
            output = Path(scratch, kind + export.build_suffix())
            times = harness.self_reported(export.build(project, output, kind == "release"), 1)
            if times["difference"] > 1e-4:
                sys.exit(f"The two ways disagree by {times['difference']}.")
            print(
                f"{kind}: {times['addon']:.0f} µs, against {times['scalar']:.0f} µs with scalar "
                f"loops: {times['scalar'] / times['addon']:.1f} times as fast. "
                f"{int(2000 / times['addon'])} agents decide in 2 ms. "
                f"As a set of 8 things: {times['sets']:.0f} µs."
            )
        frame_budget(export.build(bots, bots.with_suffix(export.build_suffix()), release=True))


if __name__ == "__main__":
    main()
