"""Sample Factory, in the environment that `python dev.py sample-factory` makes."""

import re
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from support import ROOT, loopback_only, missing

from gdrl.envs import catalog
from gdrl.wrappers import sample_factory

PYTHON = ROOT / ".venv" / "sample-factory" / "bin" / "python"


@pytest.mark.slow
def test_the_manuals_script_learns_chase(editor, tmp_path):
    PYTHON.exists() or missing("The environment of Sample Factory")
    page = (ROOT / "docs" / "sample-factory.md").read_text()
    script, command = (re.search(rf"(?s)```{kind}\n(.*?)```", page)[1] for kind in ("py", "text"))
    chase = catalog.example("chase").runnable()
    (tmp_path / "train.py").write_text(script.replace("build.x86_64", str(chase)))
    words = [*loopback_only(), PYTHON, *command.split()[1:], "--seed=0"]
    output = subprocess.check_output(words, cwd=tmp_path, stderr=subprocess.STDOUT, text=True)
    returns = [float(own) for own in re.findall(r"Avg episode reward: \[\(0, '(.*?)'", output)]
    assert returns[0] < 1 and max(returns) > 4


@pytest.mark.parametrize("is_batched", [False, True])
def test_either_samplers_mixed_actions_reach_the_right_agents(lab, is_batched):
    options = {"params": {"case": "guess", "agents": 2}}
    config, place = SimpleNamespace(batched_sampling=is_batched), SimpleNamespace(env_id=1)
    with sample_factory._make(lab, options, "guess", config, place) as env:
        observations, _ = env.reset()
        assert all(own in env.observation_space for own in observations)
        seen = np.array([own["obs"] for own in observations])
        picks, aims = seen[:, :3].argmax(1), (seen[:, 3:4] - 1000) / 250 - 1
        _, rewards, terminated, _, infos = env.step(
            [picks, aims] if is_batched else list(map(list, zip(picks, aims, strict=True)))
        )
    assert rewards == pytest.approx([1, 1], abs=1e-4) and terminated.all()
    assert [info["episode_extra_stats"]["card"] for info in infos] == picks.tolist()
