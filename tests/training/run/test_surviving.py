"""Runs that meet a kill, a full disk, or names that they cannot trust."""

import os
import random
import subprocess
import sys
import time

import forking
import psutil
import pytest
import torch
from support import (
    GDRL,
    ROOT,
    gdrl,
    guess,
    is_alive,
    metrics,
    newest,
    param_flags,
    saved_replay,
    slow,
    unshared,
    wait_until,
)

from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.run.folder import RunFolder

OFTEN = ["--set", "checkpoint_seconds=0.001", "--set", "hyperparameters.n_steps=8"]


def games_marked(mark):
    processes = psutil.process_iter(["environ"])
    marked = (one for one in processes if (one.info["environ"] or {}).get("LAB") == mark)
    return [one for one in marked if "GDRL_PORT" in one.info["environ"] and is_alive(one)]


@pytest.mark.skipif(sys.platform != "linux", reason="forks, to load torch once for all trainers")
@pytest.mark.parametrize("kills", [6, slow(30)])
def test_after_a_kill_at_any_moment_resume_works_and_no_game_is_left(
    lab, tmp_path, monkeypatch, kills
):
    monkeypatch.setenv("LAB", mark := f'{{"mark": {os.getpid()}}}')
    run, rng = RunFolder(tmp_path / "run"), random.Random(0)
    words = [*guess(lab, run.path), *OFTEN, "--timesteps", "1e8", "--resume"]
    reached = in_a_save = 0
    for kill in range(kills):
        trainer = forking.start(words)
        if kill % 3:
            wait_until(lambda t=trainer, r=reached: run.steps_done() > r or not t.is_alive())
        if kill % 3 == 2:
            while trainer.is_alive() and not any(run.checkpoints.glob(".*.part")):
                pass
        else:
            time.sleep(rng.uniform(0, 0.7))
        trainer.kill()
        trainer.join()
        assert trainer.exitcode == -9
        in_a_save += any(run.checkpoints.glob(".*.part"))
        wait_until(lambda: not games_marked(mark), 10)
        assert run.steps_done() >= reached
        reached = run.steps_done()
        for file in run.checkpoints.glob("*.pt"):
            assert Checkpoint.load(file).step <= reached
    assert in_a_save >= max(1, kills // 10)
    gdrl("train", "--run-dir", run.path, "--resume", "--timesteps", reached + 1000)
    steps = [line["step"] for line in metrics(run.path)]
    assert steps == sorted(set(steps)) and steps[-1] >= reached + 1000
    assert not any(run.path.rglob("*.part")) and len(run.checkpoint_steps()) == 5


def test_the_best_checkpoint_outlasts_pruning_and_resuming(lab, tmp_path):
    job = ["train", "--env-path", lab, "--run-dir", tmp_path, "--instances", 1, *OFTEN]
    gdrl(*job, *param_flags(agents=16, reset_after=9), "--timesteps", 256)
    gdrl(*job, *param_flags(reset_after=3), "--timesteps", 1024, "--resume")
    run = RunFolder(tmp_path)
    best = Checkpoint.load(run.best)
    assert (best.score, best.step, newest(tmp_path).score) == (9, 256, 3)
    assert run.checkpoint_steps()[0] > 256
    assert "matches" in gdrl("export", run.best, "-o", tmp_path / "best.onnx")


@pytest.mark.slow
def test_a_full_disk_costs_no_earlier_checkpoint(lab, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    program = [
        sys.executable,
        ROOT / "tests" / "programs" / "full_disk.py",
        disk,
        tmp_path / "copy",
    ]
    job = [*GDRL, *guess(lab, disk / "run"), *OFTEN, "--timesteps", "1e8"]
    small = unshared("--mount", f"mount -t tmpfs -o size=8m tmpfs '{disk}'")
    done = subprocess.run([*small, *program, *job], capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert "No space left on device.\n  What was saved before is whole" in done.stderr
    run = RunFolder(tmp_path / "copy")
    assert len(run.checkpoint_steps()) == 5
    assert all(Checkpoint.load(file) for file in run.checkpoints.iterdir())
    gdrl("train", "--run-dir", run.path, "--resume", "--timesteps", run.steps_done() + 100)


@pytest.mark.parametrize("trainer", ["sb3", slow("rllib")])
def test_an_off_policy_run_resumes_with_its_replay_buffer(lab, tmp_path, trainer):
    sets = ["--set", "algorithm=dqn", "--set", f"trainer={trainer}"]
    gdrl(*guess(lab, tmp_path, "pick"), *sets, "--timesteps", 1500)
    before = saved_replay(tmp_path)
    gdrl("train", "--run-dir", tmp_path, "--resume", "--timesteps", 4000)
    after = saved_replay(tmp_path)
    assert before["rewards"].numel() >= 1500 and after["rewards"].numel() >= 4000
    for name in ("observations", "actions", "rewards"):
        assert torch.equal(after[name][: len(before[name])], before[name])


@pytest.mark.parametrize("trainer", ["sb3", slow("rllib")])
def test_a_games_names_reach_neither_other_folders_nor_the_terminal(lab, tmp_path, trainer):
    name = "../../[red]$\\x\x1b[2J\u202e漢"
    params = param_flags(agents=2, policies=True, prefix=name, die_at=[4, 4])
    sets = ["--set", f"trainer={trainer}", "--set", "hyperparameters.n_steps=50"]
    run = tmp_path / "a" / "b" / "run"
    output = gdrl("train", "--env-path", lab, "--run-dir", run, "--timesteps", 100, *params, *sets)
    assert "../../[red]$\\x?[2J?漢1 actions" in output and "Warning" not in output
    assert len(list(run.glob("policy-*.onnx"))) == 2
    assert all(run in file.parents for file in tmp_path.rglob("*") if file.is_file())
    assert metrics(run)[-1][f"stats/{name}deaths"] == 1
