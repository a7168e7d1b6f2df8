"""Runs that earlier releases stored. Add a folder for each new format, and never change one."""

import json
import shutil

import pytest
from support import ROOT, gdrl, metrics

RUNS = sorted((ROOT / "tests" / "stored").iterdir())


@pytest.mark.parametrize("stored", RUNS, ids=lambda folder: folder.name)
def test_a_stored_run_plays_exports_and_resumes(editor, tmp_path, stored):
    run = shutil.copytree(stored, tmp_path / "run")
    (checkpoint,) = (run / "checkpoints").iterdir()
    old, new = (gdrl("eval", source, "--json") for source in (run / "policy.onnx", checkpoint))
    assert json.loads(old)["returns"] == json.loads(new)["returns"]
    before = metrics(run)
    gdrl("train", "--run-dir", run, "--resume", "--timesteps", before[-1]["step"] + 1)
    assert metrics(run)[:-1] == before
