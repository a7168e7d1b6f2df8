"""The score that a run ends with, and what is said of a game with no chance in it."""

import json
import re

import pytest
from support import gdrl, guess, metrics, param_flags, sets

from gdrl.bridge.errors import GameError
from gdrl.training import evaluate, train
from gdrl.training.evaluation.traces import Trace
from gdrl.training.rollout.players import Episode

FORGED = "coin\nError: forged"
LEDGE = {"case": "ledge", "reset_after": 240, "pays_for_change": True, "name": FORGED}


@pytest.fixture(scope="module")
def trained(lab, tmp_path_factory):
    """The run, and what it printed. Its bot earns 1 with its best actions, and more by chance."""
    run = tmp_path_factory.mktemp("run")
    brief = sets(hyperparameters={"n_steps": 256}, env__instances=1)
    words = ["--env-path", lab, "--run-dir", run, "--timesteps", 1024, *param_flags(**LEDGE)]
    return run, gdrl("train", *words, *brief)


def test_a_run_ends_with_the_score_of_the_bot_as_it_ships_and_says_that_it_is_stuck(trained):
    run, output = trained
    assert metrics(run)[-1]["episode_return"] > 20
    assert re.search(r"shipped return +1 \(over 3 episode\(s\), all the same, ", output)
    assert "the bot gets stuck: in 3 of 3 episode(s), from about step " in output
    score = json.loads((run / "score.json").read_text())
    assert (score["step"], score["mean_return"], score["stuck"]) == (1024, 1, 3)
    assert re.search(rf"{run.name} .*, shipped return 1, training", gdrl("runs", run.parent))


def test_a_name_with_a_line_break_starts_no_line(trained):
    run, output = trained
    assert "coin\\nError: forged 1" in output and not re.search(r"^\s*Error", output, re.M)
    assert metrics(run)[-1]["rewards/coin\\nError: forged"] == 1


def test_no_interval_is_drawn_from_repeats_of_one_episode(trained):
    output = gdrl("eval", trained[0], "--episodes", 20)
    assert "none, since this is one episode played 20 times" in output
    assert re.search(r"stuck +in 20 of 20 episode", output)
    drawn = evaluate(trained[0], episodes=5, sample=True)
    low, high = drawn["return_interval"]
    assert 1 < low < high and (drawn["distinct_episodes"], drawn["stuck"]) == (5, 0)


def test_a_stuck_bot_is_named_in_a_game_with_no_time_limit_too(lab, tmp_path):
    settings = {"instances": 1, "hyperparameters": {"n_steps": 256}, "params": {"case": "ledge"}}
    run = train(lab, run_dir=tmp_path, timesteps=256, **settings)
    score = json.loads((run / "score.json").read_text())
    assert (score["episodes"], score["mean_return"], score["stuck"]) == (1, 1, 1)
    with pytest.raises(GameError, match=r"The bot is stuck from step [3-5] of an episode on"):
        evaluate(run, max_steps=100)


@pytest.mark.slow
def test_a_run_of_rllib_is_scored_too(lab, tmp_path):
    output = gdrl(*guess(lab, tmp_path), "--timesteps", 1, "--set", "trainer=rllib")
    assert json.loads((tmp_path / "score.json").read_text())["episodes"] == 20
    assert "Warning" not in output


def test_checkpoints_that_all_score_the_same_give_one_difficulty(trained, tmp_path):
    output = gdrl("export", trained[0], "--difficulties", "--episodes", 1, "-o", tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["hard.onnx"]
    assert re.search(r"score 1 +at step .*1,024", output)
    assert "has not written easy.onnx or medium.onnx" in output


@pytest.mark.parametrize(
    ("step", "if_truncated", "if_terminated"),
    [
        (lambda at: (at if at < 9 else 9 + at % 2, at % 2, 0), 10, 10),
        (lambda at: (at, min(at, 20), -0.1), 20, None),
        (lambda at: (at, at % 2, 0), None, None),
        (lambda at: (0, 0, 1), None, None),
    ],
    ids=["goes to and fro", "keeps one action", "explores", "is paid for staying"],
)
def test_what_counts_as_stuck(step, if_truncated, if_terminated):
    trace = Trace(Episode(0))
    for at in range(100):
        trace.add(*step(at))
    assert (trace.stuck_since(False), trace.stuck_since(True)) == (if_truncated, if_terminated)
