"""Weaker bots, and matches between bots."""

import itertools
import json
import re

import pytest
from support import gdrl, guess, param_flags, play_alone, sets

from gdrl import training
from gdrl.bridge.errors import LaunchError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.training.evaluation.difficulties import Candidates, Scored
from gdrl.training.evaluation.matches import wilson_interval
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.run import milestones
from gdrl.training.run.folder import RunFolder


@pytest.fixture(scope="module")
def run(lab, tmp_path_factory):
    """It learns to repeat a card, over more updates than there are milestones."""
    folder = tmp_path_factory.mktemp("run")
    slow = sets(hyperparameters={"n_steps": 8, "learning_rate": 2e-4}, env__instances=1)
    gdrl(*guess(lab, folder, "pick", "aim"), "--timesteps", 8000, *slow)
    return folder


def test_milestones_are_few_and_cover_every_stage_of_a_run(run):
    steps = RunFolder(run).milestone_steps()
    assert len(steps) == milestones.KEPT and steps[0] < 300 and steps[-1] >= 8000
    assert all(later / earlier <= 2 for earlier, later in itertools.pairwise(steps))


@pytest.mark.slow
def test_easy_medium_and_hard_score_what_export_says(run, lab, tmp_path):
    output = gdrl("export", run, "--difficulties", "--episodes", 64, "-o", tmp_path)
    said = dict(re.findall(r"(\w+)\.onnx, from step [\d,]+, which\s+scores\s+(\S+)\.", output))
    easy, medium, hard = (float(said[name]) for name in ("easy", "medium", "hard"))
    assert easy < medium < hard
    params = {"case": "guess", "agents": 16}
    result = training.evaluate(tmp_path / "medium.onnx", lab, episodes=64, params=params)
    assert result["mean_return"] == pytest.approx(medium, abs=1e-3)


def test_difficulties_are_distinct_and_evenly_spaced():
    def candidates(*scores):
        return Candidates([Scored(None, 0, score) for score in scores], "")

    chosen = candidates(-9, -8, -3.5, -1, 2, 4.5, 9, 9).by_difficulty()
    assert [one.score for one in chosen.values()] == [-3.5, 2, 9]
    assert [one.score for one in candidates(0, 8.9, 9).by_difficulty().values()] == [0, 8.9, 9]
    assert candidates(0, 4, 9).nearest(6).score == 4
    two = candidates(0, 9, 9).by_difficulty()
    assert {name: one.score for name, one in two.items()} == {"easy": 0, "hard": 9}


def test_the_score_falls_in_step_with_the_randomness(run):
    answer = gdrl("eval", run, "--randomness", "0,0.5,1", "--episodes", 1600, "--json")
    best, half, random = (row["mean_return"] for row in json.loads(answer)["difficulties"])
    assert best > random + 0.3 and half == pytest.approx((best + random) / 2, abs=0.04)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["eval", "--randomness", "50%"], "numbers from 0 to 1"),
        (["eval", "--reaction-delay", "0.2"], "whole ticks"),
        (["eval", "--opponent", "RUN"], "needs a game with team 0 and another"),
        (["export", "--difficulties", "-o", "bot.onnx"], "must be a folder"),
        (["export", "--difficulties", "--score", "1"], "do not go together"),
    ],
)
def test_what_makes_no_sense_is_refused(run, tmp_path, words, cause):
    command, *flags = (run if word == "RUN" else word for word in words)
    assert cause in gdrl(command, run, *flags, cwd=tmp_path, code=1)


@pytest.mark.parametrize(("delay", "seen"), [(0, [1, 2, 3]), (2, [1, 2, 3]), (3, [0, 1, 2])])
def test_a_learners_actions_arrive_late_by_the_delay(lab, delay, seen):
    """A step has 3 ticks, and the agent observes how many actions it has had."""
    with Pool(lab, PoolOptions(reaction_delays=[delay])) as pool:
        pool.reset()
        for count in seen:
            pool.send([{"push": [[count / 10]]}])
            assert pool.receive()[0].decisions.obs["pushed"][0, 1] == count


def test_a_policy_keeps_the_delay_that_it_learned_with(lab, tmp_path):
    params = {"case": "diary", "endless": True, "reset_after": 30, "ticks": 1000}
    job = ["--env-path", lab, "--run-dir", tmp_path, *param_flags(**params), "--instances", 1]
    gdrl("train", *job, "--reaction-delay", 2, "--timesteps", 1, "--set=hyperparameters.n_steps=8")
    assert PolicyFile.load(tmp_path / "policy.onnx").reaction_delay == 2
    output = play_alone(lab, tmp_path / "policy.onnx", params | {"ticks": 10}, 20)
    ((_, notes),) = json.loads(output.split("ANSWER ")[1].splitlines()[0])
    assert [note["tick"] for note in notes] == [2, 5, 8]


def test_a_game_that_cannot_delay_says_so(old_build):
    with pytest.raises(LaunchError, match="cannot delay its actions"):
        Pool(old_build, PoolOptions(reaction_delays=[2])).close()


def test_the_interval_of_points_is_wilsons():
    assert wilson_interval(0.5, 100) == pytest.approx([0.4038, 0.5962], abs=1e-4)
    assert wilson_interval(1, 10) == pytest.approx([0.7225, 1], abs=1e-4)
