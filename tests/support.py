"""Helpers that the tests share."""

import importlib.util
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import forking
import numpy as np
import psutil
import pytest

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot
from gdrl.engine_plugin.emulators import mame
from gdrl.engine_plugin.emulators.n64 import core
from gdrl.envs.catalog import example
from gdrl.training.run.folder import RunFolder

ROOT = Path(__file__).parents[1]
GAMES = ROOT / "tests" / "games"
GDRL = [sys.executable, "-m", "gdrl.cli"]
#: For an environment of the `ordinary` fixture.
LEVEL = {"scene": "res://level.tscn"}
#: How gdrl describes a game that was killed. Windows only gives an exit code.
KILLED = "exited with code" if sys.platform == "win32" else "was killed by SIGKILL"
#: The commands that spend most of a short test on loading libraries.
FORKED = (
    *("train", "export", "eval", "record", "replay", "check", "compare", "sweep", "bench"),
    "playtest",
)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def missing(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is missing")


def need(program):
    return shutil.which(program) or missing(program)


def unshared(kind, setup):
    """The start of a command that runs in a namespace of its own, after a line of shell."""
    prefix = [need("unshare"), kind, "--map-root-user", "sh", "-c", f'{setup} && exec "$@"', "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        missing(f"The right to run unshare {kind}")
    return prefix


def loopback_only():
    need("ip")
    return unshared("--net", "ip link set lo up")


def gdrl(*words, code=0, **options):
    """Runs the command as a user would, and returns all that it printed."""
    if sys.platform == "linux" and words[0] in FORKED and "--ray-address" not in words:
        status, stdout, stderr = forking.run(words, **options)
    else:
        done = subprocess.run([*GDRL, *map(str, words)], capture_output=True, text=True, **options)
        status, stdout, stderr = done.returncode, done.stdout, done.stderr
    output = stdout + stderr
    assert status == code, output
    assert "Traceback" not in output, output
    return stdout if "--json" in words else output


def param_flags(**params):
    return [f"--param={key}={json.dumps(value)}" for key, value in params.items()]


def run_script(project, script, *arguments):
    """Runs a SceneTree script in real Godot, and returns the JSON that it printed as its answer."""
    words = ["--path", project, "--script", script, "--", *arguments]
    output = godot.run_editor(godot.find_editor(), words, 200).stdout
    assert "ANSWER " in output and "SCRIPT ERROR" not in output, output[-3000:]
    return json.loads(output.split("ANSWER ")[1].split("\n")[0], strict=False)


def play_alone(lab, policy, params, frames):
    """Runs the test game with a policy and no trainer, and returns all that it printed."""
    setup = {"Sync": {"control_mode": 2, "onnx_model_path": str(policy)}, "params": params}
    output = subprocess.check_output(
        [lab, "--headless", "--fixed-fps", "60", "--quit-after", str(frames)],
        env=os.environ | {"LAB": json.dumps(setup)},
        stderr=subprocess.STDOUT,
        text=True,
        timeout=100,
    )
    assert "ERROR" not in output, output
    return output


def metrics(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def descendants(pid=None):
    return psutil.Process(pid).children(recursive=True)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def guess(lab, run, *keys):
    """The words that train the lab's quickest game."""
    params = param_flags(case="guess", agents=16, keys=keys or ["pick", "aim"])
    return ["train", "--env-path", lab, "--run-dir", run, *params]


def newest(run):
    from gdrl.training.run.checkpoints import Checkpoint

    return Checkpoint.load(RunFolder(run).newest_checkpoint())


def weights(run):
    return newest(run).learner["default_policy"]["parameters"]["policy"]


def saved_replay(run):
    """A run's replay buffer, with its parts joined."""
    import torch

    from gdrl.training.rollout.observations import ObservationLayout
    from gdrl.training.run import replay

    parts = list(replay.read(RunFolder(run), ObservationLayout.of(*newest(run).policies)))
    names = set.intersection(*map(set, parts)) - {"successors"}
    return {name: torch.cat([part[name] for part in parts]) for name in names}


def in_game_feed(run, rows=20):
    """Observations like those that a run's only policy has seen."""
    from gdrl.training.export.checkpoints import trained_policies
    from gdrl.training.export.verify import typical_observations

    (trained,) = trained_policies(newest(run))
    return typical_observations(trained, np.random.default_rng(0), rows)


def sets(**settings):
    """Flags for config keys, in which __ stands for a dot."""
    return [f"--set={key.replace('__', '.')}={json.dumps(own)}" for key, own in settings.items()]


def says(process, words, times=1):
    return wait_until(lambda: process.log.read_bytes().count(words.encode()) >= times)


def games_of(pid, program):
    return [
        own for own in descendants(pid) if is_alive(own) and own.cmdline()[:1] == [str(program)]
    ]


def emulator_example(name):
    """The path of its profile."""
    try:
        if name in ("retro", "coinrun"):
            module = {"retro": "stable_retro", "coinrun": "envpool"}[name]
            importlib.util.find_spec(module) or missing(module)
        else:
            (mame.find_program if name == "mame" else core.find_core)()
        return example(name).runnable()
    except LaunchError as error:
        missing(f"{error}\nSo {name}")
