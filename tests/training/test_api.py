"""`gdrl.training`'s public functions."""

import json

import numpy as np
import pytest
import torch
from support import gdrl, metrics, newest, param_flags, weights

from gdrl import training
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.training import evaluate, export_policy, train

GUESS = {"case": "guess", "agents": 16}


def test_the_functions_give_what_the_commands_give_and_print_nothing(lab, tmp_path, capfd):
    (config := tmp_path / "ppo.yaml").write_text("seed: 1\nhyperparameters: {n_steps: 16}")
    threads = torch.get_num_threads()
    run = train(lab, config, run_dir=tmp_path / "a", timesteps=1e3, seed=np.int64(3), params=GUESS)
    assert run == tmp_path / "a" and torch.get_num_threads() == threads
    score = evaluate(run, episodes=20, seed=5)
    (file,) = export_policy(run, tmp_path / "mine.onnx")
    assert capfd.readouterr() == ("", "")
    job = ["--env-path", lab, "--config", config, "--timesteps", 1000, *param_flags(**GUESS)]
    gdrl("train", *job, "--seed", 3, "--run-dir", other := tmp_path / "b")
    torch.testing.assert_close(weights(run), weights(other), rtol=0, atol=0)
    assert score == json.loads(gdrl("eval", other, "--episodes", 20, "--seed", 5, "--json"))
    assert file.read_bytes() == (other / "policy.onnx").read_bytes()
    assert evaluate(file, lab, params=GUESS, episodes=20, seed=5) == score
    assert [row["level"] for row in evaluate(run, levels=range(2, 4))["levels"]] == [2, 3]
    before = metrics(run)
    assert train(run_dir=run, resume=True) == train(run_dir=run, resume=True, timesteps=1200) == run
    assert metrics(run)[:-1] == before


def test_a_run_that_a_fault_ends_is_saved_before_the_error_is_raised(lab, tmp_path):
    with pytest.raises(GameError, match="sent nan"):
        train(lab, {"env": {"params": {"case": "values", "fault": "nan"}}}, run_dir=tmp_path)
    assert newest(tmp_path).step > 0 and (tmp_path / "policy.onnx").exists()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: train("game", timestep=5), r"train\(\): timestep is not a setting. Did you mean"),
        (lambda: train("game", instances=0), r"train\(\): env.instances is 0"),
        (lambda: train("game", {"gamma": 1}), r"config given to train.*hyperparameters.gamma"),
        (lambda: train("game", example="chase"), "both env.path and env.example"),
        (lambda: evaluate("run", episodes=0), "episodes must be a whole number"),
        (lambda: export_policy("model.zip", env="game"), "Load an SB3 model first"),
        (lambda: export_policy(print), "It got a builtin_function"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(tmp_path, monkeypatch, call, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ConfigError, match=words):
        call()
    assert not any(tmp_path.iterdir())


def test_only_three_names_are_public():
    assert training.__all__ == ["evaluate", "export_policy", "train"]
