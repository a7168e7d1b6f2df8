import contextlib
import shutil
import subprocess

import pytest
from filelock import FileLock
from hypothesis import settings
from support import GAMES, missing

from gdrl.bridge import godot
from gdrl.bridge.errors import LaunchError
from gdrl.engine_plugin.godot import addon, export

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def editor():
    try:
        return godot.find_editor()
    except LaunchError:
        missing("Godot")


@pytest.fixture(scope="session")
def lab(editor, tmp_path_factory, worker_id):
    """The exported test game, built once for all workers."""
    home = tmp_path_factory.getbasetemp()
    home = (home if worker_id == "master" else home.parent) / "lab"
    build = home / f"lab{export.build_suffix()}"
    with FileLock(home.with_suffix(".lock")):
        if not build.exists():
            shutil.copytree(GAMES / "lab", home / "project", dirs_exist_ok=True)
            addon.install(home / "project")
            export.build(home / "project", build)
    return build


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
