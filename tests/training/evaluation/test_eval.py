"""`gdrl eval` and `gdrl export`."""

import json
import os
import shutil
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from support import gdrl, need, param_flags

from gdrl.bridge.batch import Reason
from gdrl.envs import catalog
from gdrl.training.evaluation import video
from gdrl.training.evaluation.episodes import t_value
from gdrl.training.evaluation.matches import MatchQuotaScorer
from gdrl.training.rollout.players import Episode
from gdrl.wrappers.gym import GameEnv


@pytest.fixture(scope="module")
def run(lab, tmp_path_factory):
    """Its agents' episodes earn 13 in 1 step and 40 in 10."""
    folder = tmp_path_factory.mktemp("run")
    params = param_flags(agents=2, die_at=[3, 30])
    gdrl("train", "--env-path", lab, "--run-dir", folder, "--timesteps", 100, *params)
    return folder


def test_short_episodes_are_not_over_counted(run):
    result = json.loads(gdrl("eval", run, "--episodes", 10, "--json"))
    assert sorted(result["returns"]) == [13] * 5 + [40] * 5
    assert (result["mean_return"], result["mean_length"]) == (26.5, 5.5)
    assert result["return_interval"] == pytest.approx([26.5 - 10.18, 26.5 + 10.18], abs=0.01)
    assert result["stats"] == {"deaths": 1}
    assert "needs 2 episodes" in gdrl("eval", run / "policy.onnx", "--episodes", 1, "--sample")


@pytest.mark.parametrize(("freedom", "value"), [(1, 12.706), (6, 2.447), (30, 2.042), (999, 1.962)])
def test_the_interval_uses_students_t(freedom, value):
    assert t_value(freedom) == pytest.approx(value, abs=2e-3)


def test_agents_that_each_repeat_one_episode_give_no_interval():
    scorer = MatchQuotaScorer([0, 1], 6)
    for agent in [0, 1] * 3:
        scorer.began(episode := Episode(agent, total=agent))
        scorer.ended(episode, Reason.TERMINATED, agent)
    result = scorer.summary()
    assert (result["mean_return"], result["distinct_episodes"]) == (0.5, 2)
    assert result["return_interval"] is result["points_interval"] is None


def test_any_checkpoint_exports_with_no_game_and_scores_anywhere(run, lab, tmp_path):
    (checkpoint,) = (run / "checkpoints").glob("step-*")
    gdrl("export", shutil.copy(checkpoint, tmp_path), "-o", tmp_path / "new" / "mine.onnx")
    (file,) = (tmp_path / "new").iterdir()
    assert file.read_bytes() == (run / "policy.onnx").read_bytes()
    game = ["--env-path", lab, *param_flags(reset_after=9)]
    result = json.loads(gdrl("eval", file, *game, "--json"))
    assert (result["mean_return"], result["truncated"]) == (9, 100)


def test_what_cannot_be_scored_or_exported_is_explained(run, tmp_path):
    assert "has not ended after 50 steps" in gdrl(
        "eval", run, "--max-steps", 50, *param_flags(die_at=[]), code=1
    )
    assert "action push (1 value) is gone" in gdrl("eval", run, *param_flags(case="clock"), code=1)
    assert "There is no checkpoint" in gdrl("export", tmp_path, code=1)
    assert "does not exist" in gdrl("eval", tmp_path / "gone", code=1)
    assert "should end in .mp4 or .gif" in gdrl("eval", run, "--video", "film.avi", code=1)
    assert "is damaged" in gdrl("export", run / "config.yaml", cwd=tmp_path, code=1)


@pytest.fixture(scope="module")
def recall(editor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recall")
    gdrl("train", "--example", "recall", "--run-dir", folder, "--timesteps", 1)
    return folder


@pytest.mark.slow
def test_recall_is_solved_with_memory(editor, tmp_path):
    gdrl("train", "--example", "recall", "--run-dir", tmp_path, "--timesteps", 22_000)
    assert json.loads(gdrl("eval", tmp_path, "--json"))["stats"]["success"] > 0.95


def test_recall_cannot_be_solved_without_memory(editor):
    """Once the lamp is out, an agent sees the same whichever door is right."""
    seen = {}
    with GameEnv(catalog.example("recall").runnable(), params={"arenas": 1}) as env:
        for seed in range(8):
            lamp, steps = env.reset(seed=seed)[0]["lamp"].item(), []
            while not steps or not steps[-1][2]:
                steps.append(env.step(int(lamp > 0)))
            assert steps[-1][1] == 1
            while steps[0][0]["lamp"]:
                steps.pop(0)
            seen[lamp] = [obs["place"].tolist() for obs, *_ in steps if not obs["place"][1]]
    assert seen[1] == seen[-1] and len(seen[1]) > 5


@pytest.mark.parametrize("name", ["film.mp4", "film.gif"])
def test_a_video_shows_the_game_moving_even_with_no_display(recall, tmp_path, name):
    if sys.platform == "linux":
        need("Xvfb")
    blind = os.environ | {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    gdrl(
        "eval", recall, "--video", tmp_path / name, "--video-seconds", 1, "--episodes", 1, env=blind
    )
    header, *frames = imageio_ffmpeg.read_frames(str(tmp_path / name))
    first, last = (np.frombuffer(frame, np.uint8) for frame in (frames[2], frames[-1]))
    assert len(frames) / header["fps"] == pytest.approx(1, abs=0.15)
    assert first.std() > 10 and (first != last).mean() > 0.002


def test_without_ffmpeg_an_mp4_is_refused_with_the_command_and_a_gif_is_not(monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    video.check_name(Path("film.gif"))
    with pytest.raises(ValueError, match='-m pip install "imageio-ffmpeg'):
        video.check_name(Path("film.mp4"))
