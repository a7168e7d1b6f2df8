"""Whatever ends a command, short of a kill, its work is kept and nothing is left running."""

import json
import os
import re
import signal
import subprocess
import sys

import forking
import psutil
import pytest
from support import (
    GDRL,
    descendants,
    gdrl,
    guess,
    is_alive,
    newest,
    param_flags,
    says,
    slow,
    wait_until,
)

from gdrl.training import train
from gdrl.training.export.runs import current_exports
from gdrl.training.run.folder import RunFolder
from gdrl.training.run.metrics import Metrics
from gdrl.wrappers.gym import GameEnv

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals, forks and a pty")


def assert_saved(run):
    assert newest(run).step > 0 and current_exports(RunFolder(run))


@pytest.fixture
def fork(tmp_path):
    """Starts gdrl, whose stdout is then in `.out` and stderr in `.log`."""
    started = []

    def start(*words):
        files = [tmp_path / f"{name}-{len(started)}" for name in ("out", "log")]
        for file in files:
            file.touch()
        started.append(process := forking.start(words, files))
        process.out, process.log = files
        return process

    yield start
    for process in started:
        process.kill()


def stop(process, number=signal.SIGINT):
    os.kill(process.pid, number)
    process.join(30)
    assert process.exitcode == 130 and "Traceback" not in process.log.read_text()


def read_until(descriptor, words):
    seen = b""
    while words not in seen:
        seen += os.read(descriptor, 4096) or pytest.fail(seen.decode())


@pytest.mark.parametrize("is_terminal", [slow(False), True])
def test_a_closed_pipe_or_terminal_saves(lab, tmp_path, spawn, is_terminal):
    ours, theirs = os.openpty() if is_terminal else os.pipe()
    # Under nohup, a run rightly outlives its terminal.
    session = ["env", "--default-signal=HUP", "setsid", "--ctty"] if is_terminal else []
    job = [*guess(lab, run := tmp_path / "run"), "--timesteps", "1e8"]
    trainer = spawn(*session, *GDRL, *job, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    read_until(ours, b"steps/s")
    os.close(ours)
    assert trainer.wait(60) == 130
    assert_saved(run)


@pytest.mark.parametrize("name", ["SIGQUIT", "SIGUSR1"])
def test_each_signal_that_would_end_a_run_saves_it(lab, tmp_path, fork, name):
    trainer = fork(*guess(lab, run := tmp_path / "run"), "--timesteps", "1e8")
    wait_until(lambda: "steps/s" in trainer.out.read_text())
    stop(trainer, getattr(signal, name))
    assert_saved(run)


def test_signals_while_it_saves_and_exports_lose_nothing(lab, tmp_path, fork):
    trainer = fork(*guess(lab, run := tmp_path / "run"), "--timesteps", "1e8")
    wait_until(lambda: "steps/s" in trainer.out.read_text())
    while trainer.is_alive():
        trainer.terminate()
        trainer.join(0.02)
    assert_saved(run)


def test_an_unexpected_exception_saves_and_is_raised(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(Metrics, "add", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(lab, run_dir=tmp_path, env={"params": {"case": "guess", "agents": 16}})
    assert_saved(tmp_path)


def test_levels_are_evaluated_after_a_save_and_yield_to_ctrl_c(lab, tmp_path, fork):
    levels = {"train": "0-99999", "evaluate_levels": 100_000, "evaluate_steps": 1}
    job = [*guess(lab, run := tmp_path / "run"), "--instances", 1]
    trainer = fork(*job, "--set", f"levels={json.dumps(levels)}")
    wait_until(RunFolder(run).steps_done)
    wait_until(lambda: sum(one.name() == lab.name for one in descendants(trainer.pid)) == 2)
    stop(trainer)
    assert_saved(run)


def test_eval_shows_progress_and_on_ctrl_c_what_it_has_scored(lab, tmp_path, fork):
    run = tmp_path / "run"
    gdrl("train", "--env-path", lab, "--run-dir", run, "--timesteps", 1, *param_flags(die_at=[7]))
    scoring = fork("eval", run, "--episodes", 10**6, "--json")
    says(scoring, "of 1,000,000")
    stop(scoring)
    result = json.loads(scoring.out.read_text())
    shown = re.search(r"Episode ([\d,]+) of", scoring.log.read_text())[1].replace(",", "")
    assert result["interrupted"] and result["mean_return"] == 17
    assert result["episodes"] >= int(shown) > 0


def test_a_stopped_build_leaves_neither_the_editor_nor_its_preset(project, spawn):
    builder = spawn(*GDRL, "build", project)
    wait_until((project / "export_presets.cfg").exists)
    editors = wait_until(lambda: descendants(builder.pid))
    builder.terminate()
    assert builder.wait(30) == 130
    wait_until(lambda: not any(map(is_alive, editors)), 3)
    assert not (project / "export_presets.cfg").exists()


def test_a_process_that_the_game_started_ends_with_it_and_no_other(lab):
    with subprocess.Popen(["sleep", "60"]) as bystander:
        with GameEnv(lab, params={"case": "parent"}) as env:
            child = psutil.Process(env.reset()[1]["child"])
            assert is_alive(child)
        wait_until(lambda: not is_alive(child), 10)
        assert bystander.poll() is None
        bystander.kill()
