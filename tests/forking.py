"""Runs `gdrl` in a fork of a process that has loaded torch and Ray, which saves seconds."""

import atexit
import multiprocessing
import os
import signal
import sys
import tempfile
from multiprocessing import forkserver
from pathlib import Path
from unittest import mock

NO_CURVES = "TEST_DRAWS_NO_CURVES"


def draw_nothing(lines, title, path):
    path.touch()


class Command(getattr(multiprocessing.context, "ForkServerProcess", object)):
    """Has the methods of Popen that tests use. Windows has no fork server."""

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, seconds=None):
        self.join(seconds)
        assert not self.is_alive(), "waited in vain"
        return self.exitcode


def start(words, outputs=(), cwd=None, env=None):
    """`outputs` are files for stdout and stderr."""
    forkserver.set_forkserver_preload(["preloading"])
    # Ray reads these on import, and gdrl sets them before that to keep Ray on this machine.
    quiet = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with mock.patch.dict(os.environ, quiet, PYTHONPATH=os.pathsep.join(sys.path)):
        forkserver.ensure_running()
    surroundings = cwd or os.getcwd(), dict(env or os.environ), os.sched_getaffinity(0)
    process = Command(target=_be_gdrl, args=[words, outputs, *surroundings])
    process.start()
    return process


def run(words, **options):
    """Gives the exit code, stdout and stderr."""
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        process = start(words, outputs, **options)
        try:
            process.join()
        finally:
            process.kill()
        return process.exitcode, *(file.read_text() for file in outputs)


def _be_gdrl(words, outputs, cwd, env, cores):
    for descriptor, file in enumerate(outputs, 1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)  # A shell has its background jobs ignore it.
    os.sched_setaffinity(0, cores)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["gdrl", *map(str, words)]
    from gdrl.cli.main import main
    from gdrl.training.run import curve

    if NO_CURVES in env:
        curve.draw = draw_nothing
    try:
        main()
    finally:
        atexit._run_exitfuncs()  # A fork skips them, and Ray's processes would stay.
