"""What sensors cost and read beside those of Godot RL Agents, and the speed of cameras."""

from __future__ import annotations

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

import harness
import numpy as np

from gdrl.cli.options import sources
from gdrl.envs import catalog
from gdrl.training.config.sources import combine
from gdrl.training.diagnostics.bench import bench

SENSORS = ["RaycastSensor2D", "RayCastSensor3D", "GridSensor2D", "GridSensor3D"]
SENSORS += ["PositionSensor2D", "PositionSensor3D"]


def readings(build: Path, sensor: str) -> np.ndarray:
    output = harness.output_of(build, 0, BENCHMARK_SENSOR=sensor)
    return np.array(json.loads(output.split("readings=")[1].splitlines()[0]))


def microseconds(build: Path, sensor: str, seconds: float) -> float:
    return harness.self_reported(build, seconds, BENCHMARK_SENSOR=sensor)["usec"]


def compare(builds: dict[str, Path], sensor: str, seconds: float, rounds: int) -> None:
    print(f"\n{sensor}: µs for one agent's decision, with its ticks")
    measures = {
        name: partial(microseconds, build, sensor, seconds) for name, build in builds.items()
    }
    measures["no sensor"] = partial(microseconds, builds["gdrl"], f"None{sensor[-2:]}", seconds)
    times = harness.in_turns(measures, rounds)
    if len(builds) > 1:
        ours, theirs = (times[name] - times["no sensor"] for name in builds)
        own, other = (readings(build, sensor) for build in builds.values())
        print(
            f"{theirs / ours:.1f} times as fast. Of {own.size:,} readings "
            f"({np.count_nonzero(own):,} not zero), {np.sum(abs(own - other) > 1e-4)} differ."
        )


def frames_per_second(project: Path, instances: int) -> float:
    config = combine(sources(None, None, env_path=project, instances=instances))
    return float(bench(config, 3)["agent_steps_per_second"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.5)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--incumbent-build", type=Path, help="games/sensors, with that addon")
    parser.add_argument("--only", nargs="*", default=[*SENSORS, "cameras"])
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        ours = harness.stage(harness.GAMES / "sensors", Path(scratch, "sensors"))
        builds = {"gdrl": harness.build(ours)}
        if asked.incumbent_build:
            builds["Godot RL Agents"] = asked.incumbent_build
        for sensor in filter(SENSORS.__contains__, asked.only):
            compare(builds, sensor, asked.seconds, asked.rounds)
        if "cameras" in asked.only:
            lookout = harness.stage(catalog.example("lookout").folder, Path(scratch, "lookout"))
            yard = lookout / "yard.tscn"
            yard.write_text(yard.read_text().replace("Vector2i(48, 24)", "Vector2i(64, 64)"))
            print("\nFrames a second, from 16 cameras of 64x64 in each instance")
            measure = partial(frames_per_second, harness.build(lookout))
            harness.in_turns({f"{n} instance(s)": partial(measure, n) for n in (1, 2)}, 3)


if __name__ == "__main__":
    main()
