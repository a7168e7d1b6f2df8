"""--scene and --game-arg, and games that open on a menu."""

import json
import os

import pytest
from support import LEVEL, free_port, gdrl, need, says

from gdrl.bridge.errors import ConfigError, GameError, LaunchError
from gdrl.wrappers.gym import GameEnv

ARGS = ["--level=3", "two words", "é", "--headless"]


def started(path, **options):
    with GameEnv(path, **options) as env:
        info = env.reset()[1]
    return info["scene"], info["menus"], info["args"]


@pytest.mark.parametrize("scene", ["res://level.tscn", "level.tscn", ".\\level"])
def test_a_build_starts_in_the_scene_and_never_enters_its_menu(ordinary, scene):
    assert started(ordinary("start"), scene=scene, args=ARGS) == ("res://level.tscn", 0, ARGS)


def test_a_project_takes_a_scene_or_is_named_by_one(ordinary):
    project = ordinary("start").with_name("project")
    assert started(project, scene=project / "level.tscn", args=ARGS) == (LEVEL["scene"], 0, ARGS)
    assert started(project / "level.tscn") == (LEVEL["scene"], 0, [])


def test_a_scene_that_is_not_there_is_named(ordinary, tmp_path):
    build = ordinary("start")
    with pytest.raises(LaunchError, match=r"The build has no scene res://levle.tscn"):
        GameEnv(build, scene="levle.tscn")
    with pytest.raises(LaunchError, match=r"Did you mean res://level.tscn"):
        GameEnv(build.with_name("project"), scene="levle.tscn")
    (tmp_path / "stray.tscn").touch()
    with pytest.raises(LaunchError, match="is in no Godot project"):
        GameEnv(tmp_path / "stray.tscn")


def test_a_game_that_cannot_take_a_scene_is_refused(old_build, set_up_old, tmp_path):
    set_up_old()
    with pytest.raises(LaunchError, match="cannot choose this game's scene"):
        GameEnv(old_build, scene="main.tscn")
    (tmp_path / "game.py").touch()
    with pytest.raises(ConfigError, match="Only a Godot game has scenes"):
        GameEnv(tmp_path / "game.py", scene="main.tscn")
    with pytest.raises(ConfigError, match="args must be a list"):
        GameEnv(old_build, args="--hard")


def test_a_run_and_a_recording_keep_their_scene_and_arguments(ordinary, tmp_path):
    game = ["--env-path", ordinary("mortal", {"reload_on_reset": True}), "--scene", "level.tscn"]
    game += ["--game-arg", "--hard", "--game-arg", "007"]
    gdrl("train", *game, "--timesteps", 1, "--run-dir", "run", cwd=tmp_path)
    assert "- --hard\n  - '007'" in (tmp_path / "run" / "config.yaml").read_text()
    scored = gdrl("eval", "run", "--episodes", 2, "--json", cwd=tmp_path)
    assert json.loads(scored)["returns"] == [15, 15]
    gdrl("record", *game, "--random", "--episodes", 2, cwd=tmp_path)
    assert gdrl("replay", "recordings", cwd=tmp_path).count("bit for bit") == 2
    assert json.loads(gdrl("bench", *game, "--seconds", 0.1, "--json"))["agents"] == 1


@pytest.mark.parametrize("sync_in", ["menu", "level"])
@pytest.mark.parametrize("launched", [True, False])
def test_training_goes_on_from_a_menu_to_the_level(ordinary, spawn, sync_in, launched):
    port = free_port()
    game = ordinary("start", {"port": port}, sync_in=sync_in, menu_ticks=30)
    if not launched:
        spawn(game, "--headless")
    with GameEnv(game if launched else None, port=port) as env:
        env.reset()
        assert env.step(0)[0]["ticks"] == 3


def test_a_trainer_may_come_after_the_menu_with_sync_has_gone(ordinary, spawn):
    port = free_port()
    says(
        spawn(ordinary("start", {"port": port}, sync_in="menu", menu_ticks=3), "--headless"), "wait"
    )
    with GameEnv(None, port=port) as env:
        env.reset()
        assert env.step(0)[0]["ticks"] == 3


def test_a_menu_that_never_ends_names_the_flag(ordinary):
    with pytest.raises(GameError, match=r"no agents.*\n.*--scene"):
        GameEnv(ordinary("start", sync_in="menu"))


def test_a_game_that_a_person_starts_goes_to_the_scene_and_needs_the_arguments(
    ordinary, spawn, caplog
):
    port, game = free_port(), ordinary("start")
    variables = os.environ | {"GDRL_PORT": str(port)}
    late = 'until grep -q "without the trainer" "$1"; do sleep 0.1; done; exec "$0" --headless -- a'
    wrong = spawn(game, "--headless", env=variables)
    spawn(need("sh"), "-c", late, game, wrong.log, env=variables)
    assert started(None, port=port, args=["a"], **LEVEL) == (LEVEL["scene"], 0, ["a"])
    assert "press Play again, or start it with: -- a" in caplog.text
