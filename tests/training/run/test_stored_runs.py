"""What earlier releases stored. Add a sample for each new format, and never change one."""

import json
import shutil

import pytest
from support import ROOT, gdrl, metrics

from gdrl.training.demos.recordings import Recording

RUNS = sorted((ROOT / "tests" / "stored").glob("format-*"))


@pytest.mark.parametrize("stored", RUNS, ids=lambda folder: folder.name)
def test_a_stored_run_plays_exports_and_resumes(editor, tmp_path, stored):
    run = shutil.copytree(stored, tmp_path / "run")
    (checkpoint,) = (run / "checkpoints").iterdir()
    old, new = (gdrl("eval", source, "--json") for source in (run / "policy.onnx", checkpoint))
    assert json.loads(old)["returns"] == json.loads(new)["returns"]
    before = metrics(run)
    gdrl("train", "--run-dir", run, "--resume", "--timesteps", before[-1]["step"] + 1)
    assert metrics(run)[:-1] == before


def test_a_stored_recording_opens_whole():
    recording = Recording.load(ROOT / "tests" / "stored" / "recording-format-1.npz")
    ((_, episode),) = recording.take.episodes(0)
    assert episode.terminated and episode.obs[-1]["exit"].tolist() == [0, 0]
    assert sum(episode.rewards) == pytest.approx(1 - 0.01 * len(episode.actions))
    assert recording.settings["env"]["example"] == "maze" and len(episode.actions) == 5
