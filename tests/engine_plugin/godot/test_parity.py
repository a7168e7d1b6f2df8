"""A game that trains with no display, far faster than real time, is the game that people play."""

import shutil
import sys
import time

import numpy as np
import pytest
from support import LEVEL, need

from gdrl.bridge.process.launcher import Game, RenderMode
from gdrl.wrappers.gym import GameEnv

needs_xvfb = pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")


def observations(game, steps, **options):
    with GameEnv(game, action_repeat=1, seed=0, **LEVEL, **options) as env:
        env.reset()
        seen = [env.step(0)[0] for _ in range(steps)]
    return {key: np.array([obs[key] for obs in seen]) for key in seen[0]}


def test_the_window_has_the_projects_size_from_the_first_autoload_on(ordinary):
    with GameEnv(ordinary("start"), **LEVEL) as env:
        assert env.reset()[1]["views"] == [320, 180, 320]


@needs_xvfb
@pytest.mark.parametrize("mode", [RenderMode.NONE, RenderMode.CAMERAS])
def test_notifiers_and_enablers_do_what_the_renderer_makes_them_do(ordinary, mode):
    need("Xvfb")
    drawn = observations(Game.at(ordinary("screen"), render_mode=RenderMode.WINDOW), 90)
    ours = observations(Game.at(ordinary("screen"), render_mode=mode), 90)
    assert drawn["counts"][-1].min() >= 2 and len(np.unique(drawn["modes"])) == 2
    for key, values in drawn.items():
        np.testing.assert_array_equal(ours[key], values, key)


@needs_xvfb
@pytest.mark.parametrize("kind", ["build", "project"])
def test_a_game_that_calls_is_on_screen_is_drawn_and_told_why(ordinary, caplog, kind):
    need("Xvfb")
    game = ordinary("polls")
    seen = observations(game if kind == "build" else game.with_name("project"), 9)["seen"]
    assert seen.ravel().tolist() == [1] * 6 + [0] * 3
    assert "res://cases/polls.gd calls is_on_screen()" in caplog.text and "slower" in caplog.text


@needs_xvfb
def test_it_is_drawn_from_then_on_if_that_script_loads_later(ordinary):
    need("Xvfb")
    with GameEnv(ordinary("polls_later"), **LEVEL) as env:
        env.reset(), env.step(0)
        assert env.step(0)[4]["lost"]
        env.reset()
        assert [env.step(0)[0]["ticks"][0] for _ in range(3)][-1] >= 9


@pytest.mark.parametrize("kind", ["build", "project"])
def test_what_needs_a_display_is_said_and_a_comment_is_not(ordinary, caplog, kind):
    game = ordinary("window_size")
    observations(game if kind == "build" else game.with_name("project"), 1)
    assert "res://cases/window_size.gd uses window_get_size()" in caplog.text
    assert "is_on_screen" not in caplog.text


@pytest.mark.parametrize(
    ("sound", "finished"),
    [
        ({}, [30]),
        ({"kind": "AudioStreamPlayer2D"}, [30]),
        ({"kind": "AudioStreamPlayer3D"}, [30]),
        ({"pitch": 2}, [15]),
        ({"plays_at": [1, 21]}, [50]),
        ({"loops": True}, []),
    ],
)
def test_a_sound_lasts_as_long_in_game_time_as_it_does_for_a_person(ordinary, sound, finished):
    with GameEnv(ordinary("sound", Agent0=sound), action_repeat=10, **LEVEL) as env:
        env.reset()
        early = env.step(0)[4]
        time.sleep(0 if sound else 0.7)
        *_, last = (env.step(0)[4] for _ in range(6))
    assert early["playing"] and early["at"] == pytest.approx(sound.get("pitch", 1) / 6, abs=0.03)
    assert last["finished"] == pytest.approx(finished, abs=1) and last["playing"] == (not finished)


@pytest.mark.all_cores
def test_a_navigation_map_follows_its_regions_in_the_same_tick_every_time(ordinary):
    behind = observations(ordinary("navigation"), 300)["behind"][3:]
    assert np.ptp(behind) == 0 and behind[0] <= 10


@pytest.mark.all_cores
def test_the_first_observation_is_fresh_with_physics_on_its_own_thread(ordinary, tmp_path):
    project = shutil.copytree(ordinary("teleport").with_name("project"), tmp_path / "game")
    with (project / "project.godot").open("a") as settings:
        settings.write("\n[physics]\n2d/run_on_separate_thread=true\n")
    (project / ".godot" / "gdrl_imported").write_text("")
    with GameEnv(project, **LEVEL) as env:
        assert max(abs(env.reset()[0]["error"][0]) for _ in range(50)) < 0.01
