"""`gdrl train` on exported builds."""

import re
import signal
import sys

import numpy as np
import pytest
import torch
from ruamel.yaml import YAML
from support import (
    LEVEL,
    descendants,
    gdrl,
    guess,
    is_alive,
    metrics,
    newest,
    param_flags,
    slow,
    wait_until,
    weights,
)
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gdrl.bridge.fleet import usable_cores
from gdrl.envs import catalog
from gdrl.training import train


@pytest.mark.all_cores
@pytest.mark.draws_curve
def test_the_main_job_learns_chase_and_leaves_a_whole_run_folder(editor, tmp_path):
    chase = catalog.example("chase")
    job = ["--env-path", chase.runnable(), "--config", chase.config, "--timesteps", "5e4"]
    output = gdrl("train", *job, cwd=tmp_path)
    run = tmp_path / "runs" / "chase-1"
    lines = metrics(run)
    assert lines[0]["stats/catches"] < 0.3 and lines[-1]["stats/catches"] > 1.5
    assert len(lines) == 49 and lines[-1]["step"] == 49 * 1024
    board = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("run/episode_return")
    assert board[-1].value == pytest.approx(lines[-1]["episode_return"])
    assert (run / "curve.png").read_bytes().startswith(b"\x89PNG")
    resolved = YAML().load(run / "config.yaml")
    assert resolved["env"]["action_repeat"] == 8 and "Godot" in resolved["versions"]["engine"]
    assert len(list((run / "logs").iterdir())) == resolved["env"]["instances"]
    assert "steps/s" in output and "\x1b" not in output
    assert "gdrl train --run-dir runs/chase-1 --resume" in output


@pytest.mark.parametrize(
    ("algorithm", "keys", "steps"),
    [
        ("ppo", ["pick", "aim", "flip"], 12_000),
        ("a2c", ["pick", "flip"], 30_000),
        ("sac", ["aim"], 6000),
        ("td3", ["aim"], 6000),
        ("dqn", ["pick"], 6000),
    ],
)
@pytest.mark.slow
def test_each_algorithm_learns_with_its_defaults_and_resumes(lab, tmp_path, algorithm, keys, steps):
    gdrl(*guess(lab, tmp_path, *keys), "--set", f"algorithm={algorithm}", "--timesteps", steps)
    before = metrics(tmp_path)
    assert before[-1]["episode_return"] > 0.65  # Random play earns under 0.42.
    more = before[-1]["step"] + 500
    gdrl("train", "--run-dir", tmp_path, "--resume", "--timesteps", more, "--instances", 3)
    after = metrics(tmp_path)
    assert after[: len(before)] == before and after[-1]["step"] >= more
    assert after[len(before)]["episode_return"] > 0.6


@pytest.mark.parametrize(
    ("algorithm", "keys", "able"),
    [
        ("dqn", ["aim"], "ppo, a2c, sac, td3"),
        ("sac", ["pick"], "ppo, a2c, dqn"),
        ("td3", [], "ppo, a2c"),
    ],
)
def test_an_algorithm_that_cannot_take_the_actions_says_which_can(
    lab, tmp_path, algorithm, keys, able
):
    output = gdrl(*guess(lab, tmp_path / "run", *keys), "--set", f"algorithm={algorithm}", code=1)
    assert f"These can train this game: {able}" in output and not (tmp_path / "run").exists()


@pytest.mark.all_cores
@pytest.mark.parametrize("algorithm", ["ppo", slow("q_lambda")])
def test_the_same_seed_gives_the_same_weights(lab, tmp_path, algorithm):
    for name in "ab":
        job = [*guess(lab, tmp_path / name), f"--set=algorithm={algorithm}"]
        gdrl(*job, "--timesteps", 3000, "--seed", 3, "--instances", 2)
    first, second = (weights(tmp_path / name) for name in "ab")
    assert all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", slow("SIGTERM")])
def test_a_signal_saves_and_resume_carries_everything_on(lab, tmp_path, start_gdrl, stop):
    run = tmp_path / "run"
    schedule = ["--timesteps", "1e7", "--set", "hyperparameters.learning_rate=lin_1e-3"]
    trainer = start_gdrl(*guess(lab, run), *schedule)
    wait_until(lambda: "steps/s" in trainer.log.read_text())
    games = descendants(trainer.pid)
    assert "Another trainer" in gdrl("train", "--run-dir", run, "--resume", code=1)
    trainer.send_signal(getattr(signal, stop))
    assert trainer.wait(60) == 130 and not any(map(is_alive, games))
    saved = newest(run)
    assert "holds a run already" in gdrl(*guess(lab, run), code=1)
    gdrl("train", "--run-dir", run, "--resume", "--timesteps", saved.step + 2048)
    first = next(line for line in metrics(run) if line["step"] > saved.step)
    assert first["seconds"] > saved.seconds and first["episodes"] > saved.episodes["count"]
    assert first["train/learning_rate"] == pytest.approx(1e-3 * 1024 / (saved.step + 2048))
    seen = [point.normalizers["default_policy"].count for point in (saved, newest(run))]
    assert seen[1] - seen[0] == pytest.approx(2048, abs=128)


def test_the_learning_rate_cools_down_as_the_run_ends(lab, tmp_path):
    gdrl(*guess(lab, tmp_path), "--timesteps", 10_240, "--instances", 1)
    shares = {
        line["step"]: line["train/learning_rate"] / 3e-3 * (1 + line["step"] / 30_000) ** 0.5
        for line in metrics(tmp_path)
    }
    assert [share for step, share in shares.items() if step < 7000] == pytest.approx(
        [1] * 6, abs=0.01
    )
    assert shares[max(shares)] == pytest.approx(0.05, abs=0.001)


def test_resuming_explains_changed_spaces_and_a_finished_run(lab, tmp_path):
    gdrl(*guess(lab, tmp_path), "--timesteps", 100)
    resume = ["train", "--run-dir", tmp_path, "--resume"]
    (tmp_path / "policy.onnx").unlink()
    assert "To train on, add --timesteps" in gdrl(*resume) and (tmp_path / "policy.onnx").exists()
    config = (tmp_path / "config.yaml").read_text()
    output = gdrl(*resume, "--timesteps", "1e5", *param_flags(keys=["pick", "flip"]), code=1)
    assert "action aim (1 value) is gone; action flip (2 choices) is new" in output
    assert (tmp_path / "config.yaml").read_text() == config


def test_defaults_follow_the_number_of_agents_on_resuming(lab, tmp_path):
    job = ["--env-path", lab, "--run-dir", tmp_path, "--instances", 1]
    gdrl(
        "train",
        *job,
        "--timesteps",
        1,
        "--param",
        "agents=4",
        "--set",
        "hyperparameters.n_epochs=1",
    )
    gdrl("train", *job, "--timesteps", 2049, "--param", "agents=32", "--resume")
    settings = newest(tmp_path).config.hyperparameters
    assert (settings["n_steps"], settings["n_epochs"], newest(tmp_path).step) == (32, 1, 3072)


@pytest.mark.all_cores
@pytest.mark.parametrize(
    ("inputs", "given", "for_each_core"),
    [([], {}, 2), slow(["jump"], {"algorithm": "ppo"}, 4), (["jump"], {}, 1)],
)
def test_a_game_with_one_agent_gets_several_instances_for_each_core_unless_it_runs_ahead(
    ordinary, tmp_path, monkeypatch, inputs, given, for_each_core
):
    if usable_cores() < 2:
        pytest.skip("needs 2 cores")
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 2)
    monkeypatch.setattr("gdrl.training.config.memory.total", lambda: 8 << 30)
    brief = {**given, "timesteps": 1}
    run = train(
        ordinary("mortal", Agent0={"input_actions": inputs}), run_dir=tmp_path, **brief, **LEVEL
    )
    assert newest(run).config.env.instances == 2 * for_each_core


def test_a_game_with_no_endings_gets_a_hint_and_never_nan(lab, tmp_path):
    output = gdrl("train", "--env-path", lab, "--run-dir", tmp_path, "--timesteps", 1025)
    assert "No episode has ended yet. Does the game call end_episode()" in output
    assert "nan" not in (output + (tmp_path / "metrics.jsonl").read_text()).lower()
    assert "episode_return" not in metrics(tmp_path)[-1]


def test_metrics_hold_the_games_exact_returns_and_lengths(lab, tmp_path):
    params = param_flags(agents=4, die_at=[7] * 4)
    gdrl("train", "--env-path", lab, "--run-dir", tmp_path, "--timesteps", 100, *params)
    line = metrics(tmp_path)[-1]
    assert (line["episode_return"], line["episode_length"], line["stats/deaths"]) == (17, 3, 1)


def test_a_bad_value_ends_the_run_with_a_sound_checkpoint(lab, tmp_path):
    params = param_flags(case="values", fault="nan")
    output = gdrl("train", "--env-path", lab, "--run-dir", tmp_path, *params, code=1)
    assert 'Error: Agent Main/Agent0 sent nan for observation "stick"' in output
    assert np.isfinite(newest(tmp_path).normalizers["default_policy"].variance).all()


def test_a_missing_gpu_is_said_at_once(lab, tmp_path):
    assert "cannot find" in gdrl(*guess(lab, tmp_path), "--set", "device=cuda:99", code=1)


def test_a_run_says_where_its_time_went(lab, tmp_path):
    output = gdrl(*guess(lab, tmp_path), "--timesteps", 1, "--set", "hyperparameters.n_epochs=100")
    shares = {part: int(share) for part, share in re.findall(r"(\w+) (\d+)%", output)}
    assert list(shares) == ["game", "bridge", "policy", "update", "saving"]
    assert 98 <= sum(shares.values()) <= 102 and "Lower hyperparameters.n_epochs" in output
