"""Checkpoints and replay buffers that are not what was written."""

import shutil
import zipfile

import pytest
from support import ROOT, newest

from gdrl.bridge.errors import ConfigError
from gdrl.training import evaluate, export_policy, plan
from gdrl.training.config.sources import from_flag
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.run import replay
from gdrl.training.run.folder import RunFolder


def copy_of(name, folder):
    return RunFolder(shutil.copytree(ROOT / "tests" / "stored" / name, folder / "run"))


def zero_some_weights(path):
    with zipfile.ZipFile(path) as archive:
        tensors = (own for own in archive.infolist() if "/data/" in own.filename)
        weights = archive.read(max(tensors, key=lambda own: own.file_size))
    content = path.read_bytes()
    path.write_bytes(content.replace(weights[:4096], bytes(len(weights[:4096])), 1))
    assert path.read_bytes() != content


@pytest.mark.parametrize("name", ["format-1-sb3", "format-2-sb3-q-lambda", "format-1-rllib"])
def test_every_reader_refuses_a_checkpoint_with_zeroed_weights(tmp_path, name):
    run = copy_of(name, tmp_path)
    zero_some_weights(file := run.newest_checkpoint())
    for read in (
        lambda: export_policy(run.path),
        lambda: evaluate(file),
        lambda: plan.make(None, [from_flag("", "init_from", str(file))], tmp_path / "new"),
        lambda: plan.make(None, [], run.path, resume=True),
    ):
        with pytest.raises(ConfigError, match=f"{file.name} is damaged"):
            read()


@pytest.mark.parametrize("earlier", [RunFolder.checkpoint_at, RunFolder.milestone_at])
def test_a_resume_takes_the_newest_sound_checkpoint(tmp_path, caplog, earlier):
    run = copy_of("format-1-sb3", tmp_path)
    sound = run.checkpoint_at(256).rename(earlier(run, 256))
    for step in (300, 400):
        zero_some_weights(shutil.copy(sound, run.checkpoint_at(step)))
    with pytest.raises(ConfigError, match=f"newest sound checkpoint is .*{sound.name}"):
        export_policy(run.path)
    assert plan.make(None, [], run.path, resume=True).resume
    assert run.checkpoint_steps() == [256] and newest(run.path).step == 256
    assert "step-000000000400.pt is damaged" in caplog.text and f"from {sound}" in caplog.text


@pytest.mark.parametrize(
    "harm", [zero_some_weights, lambda file: file.write_bytes(file.read_bytes()[:3000])]
)
def test_a_replay_buffer_goes_on_without_a_damaged_part(tmp_path, caplog, harm):
    run = copy_of("format-2-sb3-q-lambda", tmp_path)
    first = run.checkpoints / "replay-000000000064.pt"
    shutil.copy(first, run.checkpoints / "replay-000000000128.pt")
    harm(first)
    parts = replay.read(run, ObservationLayout.of(*newest(run.path).policies))
    assert [len(part["rewards"]) for part in parts] == [64]
    assert f"{first} is damaged, so the replay buffer goes on without its steps" in caplog.text
