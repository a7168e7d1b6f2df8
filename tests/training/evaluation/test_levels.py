"""Levels, drawn params and curricula."""

import json

import numpy as np
import pytest
import torch
from support import gdrl, metrics, newest, slow, weights

from gdrl.bridge.errors import ConfigError
from gdrl.training import train
from gdrl.training.config import levels
from gdrl.wrappers.gym import GameEnv

DRAWS = {"mass": {"uniform": [2, 3]}, "level": {"integers": [5, 7]}, "sky": {"choice": ["a", [1]]}}


def test_params_are_drawn_for_each_episode_from_the_seed_alone(lab):
    with GameEnv(lab, params={"case": "flawed", **DRAWS}) as env:
        plays = [[env.reset(seed=None if n else 4)[1]["params"] for n in range(40)] for _ in "ab"]
        assert env.reset(options={"level": 99})[1]["params"]["level"] == 99
        with pytest.raises(ConfigError, match="mass needs two numbers, the lower first"):
            env.reset(options={"mass": {"uniform": [3, 2]}})
    masses = np.array([own["mass"] for own in plays[0]])
    assert plays[0] == plays[1] and len(set(masses)) == 40 and (abs(masses - 2.5) <= 0.5).all()
    assert {own["level"] for own in plays[0]} == {5, 6, 7}
    assert {str(own["sky"]) for own in plays[0]} == {"a", "[1]"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [("3-5", [3, 4, 5]), ("3 .. 4", [3, 4]), ([9, "1-2", 1], [9, 1, 2]), ("7, 1_000", [7, 1000])],
)
def test_level_sets_as_people_write_them(given, expected):
    assert list(levels.parse(given)) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("levels: {train: 200}", "Write [200] or 0-199"),
        ("levels: {train: 0-9, test: [9]}", "no level in common"),
        ("levels: {train: 9-0}", "rising"),
        ("curriculum: [{params: {a: 1}}, {}]", "lesson 1 needs `until`"),
        ("curriculum:\n- until: {a: 1}\n- parms: {}", "line 3: curriculum.1.parms is not a"),
        ("env: {params: {a: 1}}\ncurriculum: [{params: {a: 2}}]", "env.params fixes a"),
        ("algorithm: sac\ndemos: rec", "cannot start from demos"),
        ("seed: 1\nray_address: auto", "line 2: ray_address needs the line `trainer: rllib`"),
    ],
)
def test_a_course_that_cannot_work_is_refused_before_launch(tmp_path, text, words):
    (tmp_path / "ppo.yaml").write_text(text)
    with pytest.raises(ConfigError) as caught:
        train(config=tmp_path / "ppo.yaml", run_dir=tmp_path / "run")
    assert words in str(caught.value)


def test_evaluation_reports_both_sets_and_changes_nothing_that_is_learned(editor, tmp_path):
    job = ["train", "--example", "maze", "--timesteps", 6000, "--set", "levels.train=0-2"]
    job += ["--set", "levels.evaluate_levels=5", "--instances", 2]
    for name, steps in (("often", 2000), ("once", 10**6)):
        gdrl(*job, "--run-dir", tmp_path / name, "--set", f"levels.evaluate_steps={steps}")
    often, once = (newest(tmp_path / name).normalizers for name in ("often", "once"))
    np.testing.assert_equal(vars(often["default_policy"]), vars(once["default_policy"]))
    torch.testing.assert_close(weights(tmp_path / "often"), weights(tmp_path / "once"))
    lines = metrics(tmp_path / "often")
    examined = [line["step"] // 2000 for line in lines if "eval/train/stats/success" in line]
    assert examined == [1, 2, 3]
    score = json.loads(
        gdrl("eval", tmp_path / "often", "--levels", "test", "--episodes", 5, "--json")
    )
    assert [row["level"] for row in score["levels"]] == list(range(100_000, 100_005))
    assert score["mean_return"] == pytest.approx(lines[-1]["eval/test/episode_return"])


@pytest.mark.parametrize("trainer", ["sb3", slow("rllib")])
def test_lessons_advance_at_their_threshold_and_survive_resuming(lab, tmp_path, trainer):
    (config := tmp_path / "ppo.yaml").write_text(f"""
trainer: {trainer}
env: {{instances: 1, params: {{agents: 2}}}}
hyperparameters: {{n_steps: 128}}
curriculum:
  - {{params: {{die_at: [2, 2]}}, until: {{deaths: 1, episode_return: 12}}}}
  - {{params: {{die_at: [3, 3]}}, until: {{episode_return: 99}}}}
  - params: {{die_at: [4, 4]}}
""")
    run = tmp_path / "run"
    output = gdrl(
        "train", "--env-path", lab, "--config", config, "--run-dir", run, "--timesteps", 700
    )
    gdrl("train", "--run-dir", run, "--resume", "--timesteps", 1000)
    lines = metrics(run)
    assert [line["lesson"] for line in lines] == [1, 2, 2, 2] and "Lesson 2 of 3" in output
    assert [lines[at]["episode_return"] for at in (0, 2, 3)] == [12, 13, 13]
    assert json.loads(gdrl("eval", run, "--episodes", 2, "--json"))["mean_return"] == 14
