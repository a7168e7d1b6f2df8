"""`gdrl addon install` on a Godot RL Agents project, and its scripts on gdrl's addon."""

import shutil

import numpy as np
import pytest
from support import GAMES, gdrl

from gdrl.engine_plugin.godot.migration import gdscript
from gdrl.wrappers.gym import GameEnv
from gdrl.wrappers.sb3 import GameVecEnv

OWN_SYNC = """extends "res://addons/godot_rl_agents/sync.gd"

var greeting = "hello"


func _initialize():
	super()
	greet()


func is_alone():
	return not connected


func greet():
	var connected = greeting
	print(connected)


func tell():
	print(is_alone())
"""


@pytest.fixture
def old(editor, tmp_path):
    return shutil.copytree(GAMES / "old", tmp_path / "my game")


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and ".godot" not in file.parts)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_it_keeps_a_backup_reports_with_lines_and_can_run_twice(old):
    (old / "own_sync.gd").write_bytes(OWN_SYNC.replace("\n", "\r\n").encode())
    (old / "hud.gd").write_text("extends Node\n\nfunc f():\n\treturn $Sync.connected\n")
    (old / "brain.gd").write_text("extends Node\n\n# ONNXModel\nvar model: ONNXModel\n")
    before = contents(old)
    planned = gdrl("addon", "install", old, "--dry-run")
    assert contents(old) == before
    output = gdrl("addon", "install", old)
    for words in (
        "own_sync.gd:6: _initialize is commented out",
        "own_sync.gd:11: is_alone is commented out: it needs the old Sync's connected",
        "own_sync.gd:20: tell is commented out",
        "hud.gd:4: gdrl's Sync has no connected",
        "brain.gd:4: set onnx_model_path",
        "controller.gd:4: team is now own_team",
    ):
        assert words in output and words in planned
    assert 'brain.gd:4: Could not find type "ONNXModel"' in output
    assert output.count("own_sync.gd:") == 4
    after = contents(old)
    assert b"\r\nfunc greet():\r\n" in after["own_sync.gd"] and b"uid=" not in after["main.tscn"]
    assert b"own_rng.seed = 5  # This comment's rng stays." in after["controller.gd"]
    assert after["feeler.gd"] == before["feeler.gd"] and "gdrl_backup/.gdignore" in after
    for name, content in before.items():
        kept = after.get(f"gdrl_backup/{name}".replace(".godot", ".godot.txt"), after.get(name))
        assert kept == content
    assert not (old / "addons" / "godot_rl_agents").exists()
    assert b"godot_rl_agents" not in after["project.godot"]
    gdrl("addon", "install", old)
    assert contents(old) == after


def test_an_upgrade_sets_aside_scripts_that_the_addon_no_longer_has(project):
    (project / "addons" / "gdrl" / "runtime" / "gone.gd").write_text("class_name Sync")
    (project / "addons" / "gdrl" / "sync.gd").write_text("extends Node")
    gdrl("addon", "install", project)
    assert (project / "gdrl_backup" / "addons" / "gdrl" / "runtime" / "gone.gd").exists()
    assert not (project / "addons" / "gdrl" / "runtime" / "gone.gd").exists()
    assert "control_mode" in (project / "addons" / "gdrl" / "sync.gd").read_text()


def test_a_rename_leaves_text_comments_and_node_paths_alone():
    text = 'team = $team/team.team % team  # team\nprint("team \\" team", teams, \'team\')'
    assert gdscript.renamed(text, "team", "x") == text.replace("team =", "x =").replace(
        ".team % team", ".x % x"
    )


@pytest.mark.parametrize(
    ("setup", "final", "reward", "truncated"),
    [
        ({"fall_at": 7}, 7, -8, False),
        ({"fall_at": 7, "style": "later"}, 7, -8, False),
        ({"reset_after": 7}, 7, 2, True),
        ({"reset_after": 8, "style": "counting"}, 7, 2, True),
    ],
)
def test_old_scripts_gain_final_observations_and_truncation(
    migrated, set_up_old, setup, final, reward, truncated
):
    set_up_old(**setup)
    with GameVecEnv(migrated) as env:
        assert env.reset()["obs"].tolist() == [[1, 0, 0, 1]] * 2
        assert not env.step(np.zeros((2, 3)))[2].any()
        obs, rewards, dones, infos = env.step(np.zeros((2, 3)))
    assert dones[0] and infos[0]["TimeLimit.truncated"] == truncated and rewards[0] == reward
    assert infos[0]["terminal_observation"]["obs"][0] == final and obs["obs"][0, 0] <= 2


def test_a_game_that_ignores_its_time_limit_is_never_truncated(migrated, set_up_old):
    set_up_old(reset_after=5, style="deaf", fall_at=70)
    with GameEnv(migrated) as env:
        _, info = env.reset()
        flags = [env.step({"push": [0, 0], "gear": 0})[2:4] for _ in range(5)]
    assert flags == [(False, False)] * 4 + [(True, False)]
    assert info == {"feelers": [-1, -1, -1], "agents": True}


@pytest.mark.parametrize(("place", "moved"), [(0, [0, 0]), (1, [1, 0]), (2, [1, 1])])
def test_agents_observe_at_syncs_place_in_the_tree_as_they_did(
    old_build, migrated, set_up_old, place, moved
):
    set_up_old(sync_at=place)
    for build in (old_build, migrated):
        with GameVecEnv(build) as env:
            env.reset()
            steps = [env.step(np.zeros((2, 3))) for _ in range(3)]
        assert [step[0]["obs"][:, 3].tolist() for step in steps] == [moved] * 3
        assert [step[1].tolist() for step in steps] == [[4, 4]] * 3


@pytest.mark.slow
def test_a_game_that_never_reads_needs_reset_is_told_once_and_has_a_way_out(
    migrated, set_up_old, caplog
):
    set_up_old(style="deaf", fall_at=70)
    with GameEnv(migrated) as env:
        for _ in range(3):
            env.reset(), env.step({"push": [0, 0], "gear": 0})
    assert caplog.text.count("does not read needs_reset") == 1
    assert "Sync.reload_on_reset" in gdrl("check", "--env-path", migrated, "--steps", 20, code=1)
    set_up_old(style="deaf", reset_after=10, Sync={"reload_on_reset": True})
    caplog.clear()
    with GameEnv(migrated) as env:
        starts = []
        for _ in range(3):
            starts.append(env.reset()[0]["obs"][0])
            assert [env.step({"push": [0, 0], "gear": 0})[3] for _ in range(3)] == [0, 0, 1]
    assert len(set(starts)) == 1 and not caplog.text


def test_an_ending_that_the_game_repeats_until_its_reset_counts_once(migrated, set_up_old):
    set_up_old(judge_at=9)
    with GameVecEnv(migrated) as env:
        env.reset()
        assert [env.step(np.zeros((2, 3)))[2][0] for _ in range(5)] == [0, 1, 0, 0, 1]
