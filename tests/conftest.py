import contextlib
import gc
import json
import os
import shutil
import subprocess
import sys

import forking
import numpy as np
import pytest
from filelock import FileLock
from hypothesis import settings
from support import GAMES, GDRL, gdrl, missing, run_script

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot
from gdrl.engine_plugin.godot import addon, export
from gdrl.training.export.policy_file import open_session
from gdrl.training.run import curve

# As the command does it, for the tests that load torch themselves.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
CORES = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []


def pytest_configure(config):
    config.addinivalue_line("markers", "all_cores: is not kept to one core, as other tests are")
    config.addinivalue_line("markers", "draws_curve: its runs get a real curve.png")


def pytest_collection_finish():
    gc.freeze()  # Otherwise every full collection walks over all of torch.


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Keeps a test and its processes to one core, since the other cores run other tests.

    gdrl then starts one game instead of up to eight, and nothing polls while it waits.
    """
    if CORES:
        worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
        is_free = item.get_closest_marker("all_cores") or item.get_closest_marker("slow")
        os.sched_setaffinity(0, CORES if is_free else [CORES[worker % len(CORES)]])


@pytest.fixture(autouse=True)
def curves_only_where_marked(request, monkeypatch):
    """Drawing one takes longer than a short run's training."""
    if not any(map(request.node.get_closest_marker, ("draws_curve", "slow"))):
        monkeypatch.setenv(forking.NO_CURVES, "1")
        monkeypatch.setattr(curve, "draw", forking.draw_nothing)


@pytest.fixture(scope="session")
def editor():
    try:
        return godot.find_editor()
    except LaunchError:
        missing("Godot")


@pytest.fixture(scope="session")
def built(editor, tmp_path_factory, worker_id):
    """Exports a test game once for all workers. Its project lies beside the build."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared if worker_id == "master" else shared.parent

    def build(name, source, prepare):
        home = shared / name
        output = home / f"{name}{export.build_suffix()}"
        with FileLock(home.with_suffix(".lock")):
            if not output.exists():
                prepare(shutil.copytree(GAMES / source, home / "project", dirs_exist_ok=True))
                godot.skip_import(home / "project")
                export.build(home / "project", output)
                godot.skip_import(home / "project")
        return output

    return build


@pytest.fixture(scope="session")
def lab(built):
    return built("lab", "lab", addon.install)


@pytest.fixture(scope="session")
def ordinary_build(built):
    """A game that opens on a menu, and has an Input Map and an autoload."""
    return built("ordinary", "ordinary", addon.install)


@pytest.fixture
def ordinary(ordinary_build, monkeypatch):
    """Chooses that game's case, and properties of its nodes by their names. Gives its build."""

    def set_up(case, sync=(), **setup):
        setup = {"case": case, "Sync": {"action_repeat": 3, **dict(sync)}, **setup}
        monkeypatch.setenv("ORDINARY", json.dumps(setup))
        return ordinary_build

    return set_up


@pytest.fixture(scope="session")
def old_build(built):
    """A game with our stand-in for the Godot RL Agents addon."""
    return built("old", "old", lambda _: None)


@pytest.fixture(scope="session")
def migrated(built):
    return built("migrated", "old", lambda project: gdrl("addon", "install", project))


@pytest.fixture
def set_up_old(monkeypatch):
    return lambda **setup: monkeypatch.setenv("OLD", json.dumps(setup))


@pytest.fixture
def project(lab, tmp_path):
    """A copy of the test game's project that a test may edit. It counts as imported."""
    copy = shutil.copytree(lab.parent / "project", tmp_path / "my game")
    (copy / ".godot" / "gdrl_imported").write_text("")
    return copy


@pytest.fixture
def configure(project):
    """Adds project settings, which need no new import."""

    def add(text):
        with (project / "project.godot").open("a") as settings_file:
            settings_file.write(f"\n{text}\n")
        (project / ".godot" / "gdrl_imported").write_text("")
        return project

    return add


@pytest.fixture
def write_policy(tmp_path):
    from policies import export, random_checkpoint

    def write(kind, action_repeat=4):
        path = tmp_path / f"{kind}.onnx"
        path.write_bytes(export(random_checkpoint(kind, action_repeat)))
        return path

    return write


@pytest.fixture
def spawn(tmp_path):
    """Starts a process with its output in `.log`, and ends it after the test."""
    with contextlib.ExitStack() as cleanup:

        def start(*words, **options):
            log = tmp_path / f"process-{len(list(tmp_path.glob('process-*')))}.log"
            output = cleanup.enter_context(log.open("w"))
            options = {"stdout": output, "stderr": output, "cwd": tmp_path, **options}
            process = cleanup.enter_context(subprocess.Popen(list(map(str, words)), **options))
            cleanup.callback(process.kill)
            process.log = log
            return process

        yield start


@pytest.fixture
def start_gdrl(spawn, tmp_path):
    """Starts a command as `spawn` would. On Linux it is a fork, which has torch loaded."""
    with contextlib.ExitStack() as cleanup:

        def start(*words, env=None):
            if sys.platform != "linux":
                return spawn(*GDRL, *words, env=env)
            (log := tmp_path / f"process-{len(list(tmp_path.glob('process-*')))}.log").touch()
            process = forking.start(words, [log, log], tmp_path, env)
            cleanup.callback(process.kill)
            process.log = log
            return process

        yield start


@pytest.fixture
def in_godot(project, tmp_path):
    def run(jobs):
        (tmp_path / "jobs.json").write_text(json.dumps(jobs))
        return run_script(project, "infer.gd", tmp_path / "jobs.json")

    return run


@pytest.fixture
def assert_godot_agrees(in_godot):
    """Compares the addon's outputs with onnxruntime's."""

    def compare(model, feed):
        session = open_session(model, "The model")
        names, expected = [output.name for output in session.get_outputs()], session.run(None, feed)
        rows = [
            {name: np.ravel(values[row]).tolist() for name, values in feed.items()}
            for row in range(len(expected[0]))
        ]
        (answer,) = in_godot([{"model": model.hex(), "outputs": names, "rows": rows}])
        assert not isinstance(answer, str), answer
        for index, values in enumerate(expected):
            ours = np.array([row[index] for row in answer])
            np.testing.assert_allclose(ours, values.reshape(len(rows), -1), rtol=0, atol=1e-4)
        assert any(np.ptp(values, axis=0).any() for values in expected)

    return compare
