"""One decision of a 64x64 MLP (64 inputs, 2 actions) in an exported game, beside scalar loops."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import harness

from gdrl.engine_plugin.godot import export


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        noop = harness.stage(harness.GAMES / "noop", Path(scratch, "noop"))
        project = harness.stage(harness.GAMES / "mlp", Path(scratch, "mlp"))
        train = ["train", "--env-path", str(noop), "--timesteps", "1", "--run-dir", "run"]
        command = [sys.executable, "-m", "gdrl.cli", *train]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        shutil.copy(Path(scratch, "run", "policy.onnx"), project)
        shutil.copy(noop / "agent.gd", project)
        for kind in ("release", "debug"):
            output = Path(scratch, kind + export.build_suffix())
            times = harness.self_reported(export.build(project, output, kind == "release"), 1)
            if times["difference"] > 1e-4:
                sys.exit(f"The two ways disagree by {times['difference']}.")
            print(
                f"{kind}: {times['addon']:.0f} µs, against {times['scalar']:.0f} µs with scalar "
                f"loops: {times['scalar'] / times['addon']:.1f} times as fast. "
                f"{int(2000 / times['addon'])} agents decide in 2 ms."
            )


if __name__ == "__main__":
    main()
