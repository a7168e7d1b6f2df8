"""`gdrl sweep`."""

import re
import signal
import sys

import pytest
from support import gdrl, guess, metrics, says

from gdrl.bridge.errors import ConfigError
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.config.schema import Config
from gdrl.training.config.sources import combine, from_file, from_flag
from gdrl.training.experiments import search_space, sweep


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.slow
def test_a_sweep_prunes_resumes_and_writes_the_best_config(lab, tmp_path, start_gdrl):
    folder, space = tmp_path / "sweep", tmp_path / "space.yaml"
    space.write_text(
        "hyperparameters:\n  learning_rate: {choice: [1e-7, 2e-7, 3e-7, 4e-7, 1e-2]}\n"
    )
    job = ["sweep", *guess(lab, folder)[1:], "--space", space, "--instances", 1]
    job += ["--timesteps", 1500, "--set=hyperparameters={n_steps: 8, learning_rate: 1e-3}"]
    process = start_gdrl(*job)
    says(process, "Trial 2:")
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130 and "--resume --trials 20" in process.log.read_text()
    assert "has other settings" in gdrl(*job, "--seed", 1, "--resume", code=1)
    output = gdrl("sweep", "--run-dir", folder, "--resume", "--trials", 9)
    assert "Trial 2:" not in output and "Trial 6:" in output and "Trial 7:" not in output
    pruned = re.findall(r"Trial (\d): pruned, with learning_rate=.e-07", output)
    assert pruned and metrics(folder / f"trial-00{pruned[0]}")[-1]["step"] < 1000
    best = combine([from_file(folder / "best.yaml")])
    assert (best.hyperparameters["learning_rate"], best.env.params["case"]) == (1e-2, "guess")


@pytest.mark.parametrize("trainer", ALGORITHMS)
def test_every_algorithm_takes_every_value_of_its_default_space(trainer):
    for name, method in ALGORITHMS[trainer].items():
        space = search_space.default(Config(hyperparameters=method.resolve(16, {})))
        assert len(space) >= 2
        base = [from_flag("", "trainer", trainer), from_flag("", "algorithm", name)]
        for key, values in space.items():
            for value in values.extremes():
                combine([*base, from_flag("", key, value)])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hyperparameters.gama: {uniform: [0.9, 1]}", "Did you mean gamma?"),
        ("hyperparameters.gamma: {uniform: [0.9, 2]}", "less than or equal to 1"),
        ("hyperparameters.gamma: {uniform: [1, 0.9]}", "line 1.*lower number first"),
        ("hyperparameters.gamma: {uniforn: [0, 1]}", "Did you mean uniform?"),
        ("hyperparameters.gamma: 0.9", "line 1"),
        ("reward_weights.coin: {log_uniform: [1, 9]}", "with --metric"),
        ("", "names nothing"),
    ],
)
def test_a_mistake_in_the_space_is_found_before_any_trial(tmp_path, line, cause):
    (file := tmp_path / "space.yaml").write_text(line)
    game = [from_flag("", "env.example", "chase")]
    with pytest.raises(ConfigError, match=cause):
        sweep.plan(None, game, search_space.read(file), "episode_return")


def test_a_space_is_held_against_the_algorithm_that_the_game_chose():
    space = {"hyperparameters.n_epochs": search_space.Range(choice=[2, 4])}
    planned = sweep.plan(None, [from_flag("", "env.example", "orchard")], space, "episode_return")
    sweep.check_space(planned, "ppo")
    with pytest.raises(ConfigError, match=r"n_epochs is not a setting of q_lambda.\n.*=ppo$"):
        sweep.check_space(planned, "q_lambda")
