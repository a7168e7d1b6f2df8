"""A run's config, its checkpoints and its replay buffer, when it goes on."""

import shutil

import pytest
import torch
from support import gdrl, guess, newest, sets

from gdrl.bridge.errors import ConfigError
from gdrl.training import train
from gdrl.training.config import memory
from gdrl.training.run import checkpoints, replay
from gdrl.training.run.folder import RunFolder


@pytest.fixture(scope="module")
def trained(lab, tmp_path_factory):
    run = tmp_path_factory.mktemp("trained")
    often = sets(checkpoint_seconds=0.001, hyperparameters={"n_steps": 8, "gamma": 0.5})
    gdrl(*guess(lab, run), *often, "--instances", 1, "--timesteps", 256)
    return run


@pytest.fixture
def run(trained, tmp_path):
    return RunFolder(shutil.copytree(trained, tmp_path / "run"))


def resume(path, code=0):
    return gdrl("train", "--run-dir", path, "--resume", "--timesteps", 257, code=code)


def test_a_config_that_is_cut_short_anywhere_is_refused_and_can_be_deleted(run):
    text = run.config.read_text()
    for end in range(0, text.index("versions"), 37):
        run.config.write_text(text[:end])
        with pytest.raises(ConfigError, match=r"(?s)config\.yaml.*delete it"):
            train(run_dir=run.path, resume=True)
    run.config.unlink()
    resume(run.path)
    assert newest(run.path).step == 384 and "gamma: 0.5" in run.config.read_text()


def test_an_edit_of_the_config_is_named(run):
    run.config.write_text(run.config.read_text().replace("gamma: 0.5", "gamma: 0.75"))
    output = " ".join(resume(run.path).split())
    assert "config.yaml differs" in output
    assert "wins: hyperparameters.gamma was 0.5, and is 0.75." in output


def test_a_named_checkpoint_is_resumed_only_if_it_is_the_newest(run):
    older = run.checkpoint_at(run.checkpoint_steps()[0])
    assert "resumes from its newest checkpoint" in resume(older, code=1)
    assert "differs" not in resume(run.checkpoint_at(256))
    assert newest(run.path).step == 384


def test_a_replay_buffer_is_sized_to_the_machine_or_refused(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "total", lambda: 1_600_000)
    job = {"algorithm": "dqn", "env": {"params": {"case": "guess", "keys": ["pick"]}}}
    with pytest.raises(ConfigError, match=r"Try --set hyperparameters\.buffer_size=10000$"):
        train(lab, run_dir=tmp_path / "no", hyperparameters={"buffer_size": 40_000}, **job)
    run = train(lab, run_dir=tmp_path / "run", timesteps=1, **job)
    assert newest(run).config.hyperparameters["buffer_size"] == 10_000
    assert not (tmp_path / "no").exists()


def test_a_save_adds_only_new_steps_and_drops_those_that_left_the_buffer(tmp_path):
    run = RunFolder(tmp_path)
    run.checkpoints.mkdir()
    for start in range(0, 100, 10):
        before = {file: file.stat().st_mtime_ns for file in run.checkpoints.iterdir()}
        replay.append(run, [{"rewards": torch.arange(start, start + 10)}], capacity=25)
        kept = sorted(run.checkpoints.iterdir())
        assert all(before[file] == file.stat().st_mtime_ns for file in kept[:-1])
    assert torch.cat([checkpoints.read(file)["rewards"] for file in kept]).tolist() == [
        *range(70, 100)
    ]
