"""`gdrl new --agent`, and the guide that is built around it."""

import json
import re
import subprocess

import pytest
from manual import commands
from support import gdrl

from gdrl.bridge.errors import ConfigError
from gdrl.engine_plugin.godot import addon, export
from gdrl.engine_plugin.godot.new_agent import guesses
from gdrl.engine_plugin.godot.new_agent.project import Node, Project
from gdrl.envs import catalog

ORCHARD = catalog.example("orchard").folder


def node(path, source="", **more):
    plain = {"dimensions": 2, "collides": True, "layers": 1, "is_button": False, "groups": []}
    rest = {"is_instance": False, "signals": [], "exported": []}
    return Node(path.rpartition("/")[2], path, source=source, **plain | rest | more)


def level(actions, *nodes):
    scenes = {"res://a.tscn": [node(".", collides=False), *nodes]}
    return guesses.level_of(Project("res://a.tscn", 60, 640, 360, actions.split(), scenes), None)


def presses(*arguments):
    return {player.node.path: player.input_actions for player in level(*arguments).players}


def test_opposite_actions_share_a_list_and_those_of_menus_are_left_out():
    code = 'Input.get_vector("MoveLeft", "MoveRight", "ui_up", "ui_down")\n"fire" "pause_game"'
    code += '\n# Input.is_action_pressed("old")\nInputEventMouseMotion relative'
    assert presses("MoveLeft MoveRight ui_up ui_down fire pause_game old", node("Hero", code)) == {
        "Hero": [["MoveLeft", "MoveRight"], ["ui_up", "ui_down"], "fire", {"mouse": 600}]
    }


def test_input_that_a_child_reads_belongs_to_its_body():
    gun = node("Hero/Gun", 'Input.is_action_pressed("fire")', collides=False)
    assert presses("fire jump", node("Hero", 'Input."jump"'), gun) == {"Hero": ["jump", "fire"]}


@pytest.mark.parametrize(
    ("code", "exported", "actions"),
    [
        ('Input. name + "_up"', ["", ""], "left_up right_up"),
        ('Input. "up" + suffix', ["_p1", "_p2"], "up_p1 up_p2 up"),
        ('Input. "p%d_up" % number', ["1", "2"], "p1_up p2_up"),
    ],
)
def test_two_players_each_get_their_own_actions(code, exported, actions):
    two = [
        node(name, code, exported=[own])
        for name, own in zip(("Left", "Right"), exported, strict=True)
    ]
    assert presses(actions, *two) == {"Left": actions.split()[:1], "Right": actions.split()[1:2]}


def test_with_no_player_in_sight_it_offers_the_input_map_or_says_that_there_is_none():
    assert presses("jump quit ui_accept") == {".": ["jump"]}
    with pytest.raises(ConfigError, match="no actions that a bot could press"):
        level("ui_accept")


def test_the_guide_leads_from_an_untouched_game_to_a_bot_in_its_build(editor, tmp_path):
    project = tmp_path / "my_game"
    addon.copy_files(ORCHARD, project)
    for file in (*project.glob("train*"), *project.glob("bot*"), project / "ppo.yaml"):
        file.unlink()
    settings = project / "project.godot"
    settings.write_text(settings.read_text() + "[physics]\ncommon/physics_ticks_per_second=120\n")
    before = {file: file.read_bytes() for file in project.iterdir()}
    new, check, train, *rest = (line[1:] for line in commands("add-a-bot", "sh"))

    assert '[["move_left", "move_right"], "jump"]' in gdrl(*new, cwd=tmp_path)
    assert [file for file, was in before.items() if file.read_bytes() != was] == [settings]
    scene, script = project / "train.tscn", project / "train_agent.gd"
    assert "action_repeat = 12" in scene.read_text() and "reset_after = 3600" in scene.read_text()
    assert "exists already" in gdrl(*new, cwd=tmp_path, code=1)

    script.write_text(re.sub(r"# (player\.\w+\.connect)", r"\1", script.read_text()))
    # The first command has imported the project, and these edits need no new import.
    (imported := project / ".godot" / "gdrl_imported").touch()
    findings = json.loads(gdrl(*check, "--steps", 20, "--json", cwd=tmp_path))["findings"]
    assert [one["subject"] for one in findings if one["level"] == "fault"] == []
    passed = {one["subject"] for one in findings if one["level"] == "ok"}
    assert {"display", "reset", "release"} <= passed
    assert "with Q_LAMBDA" in gdrl(*train, "--timesteps", 1, cwd=tmp_path)
    stored = (tmp_path / "runs" / "bot" / "config.yaml").read_text()
    assert "algorithm: q_lambda" in stored and "gamma: 0.97\n" in stored
    for words in rest:
        gdrl(*words, *(["--episodes", 2] if words[0] == "eval" else []), cwd=tmp_path)

    shipped = 'reload_on_reset = true\ncontrol_mode = 2\nonnx_model_path = "res://bot.onnx"'
    scene.write_text(scene.read_text().replace("reload_on_reset = true", shipped))
    wider = "window/size/window_width_override=1280"
    text = settings.read_text().replace('window/stretch/mode="canvas_items"', wider)
    settings.write_text(text.replace("menu.tscn", "train.tscn"))
    report = "print(action, get_viewport_rect().size.x, ' ', get_obs().position.x)"
    script.write_text(f"{script.read_text()}\n\nfunc set_action(action):\n\t{report}\n")
    imported.touch()
    build = export.build(project, tmp_path / "game.x86_64", release=True)
    command = [build, "--headless", "--fixed-fps", "60", "--quit-after", "63"]
    decisions = re.findall(
        r"input_0.*}(.*)", subprocess.check_output(command, text=True, timeout=60)
    )
    # The player starts at 320, which is half of the width that the bot learned in.
    assert len(decisions) == 11 and decisions[0] == "1280.0 0.5"
